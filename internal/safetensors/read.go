// Package safetensors reads and writes floating-point tensors in the safetensors format:
// the length of a JSON header in 8 little-endian bytes, that header, and the tensors' bytes.
package safetensors

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/adjoint/adjoint/graph"
)

const (
	prefixBytes    = 8
	maxHeaderBytes = 100_000_000
	maxFileBytes   = 8 << 30
	maxRank        = 32
	maxElements    = math.MaxInt32
	metadataKey    = "__metadata__"
	chunkElements  = 1 << 14
)

// entry is what the header says of one tensor.
type entry struct {
	Type    string   `json:"dtype"`
	Shape   []int    `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`
}

// File is a file whose header has been read and agrees with the file's size.
type File struct {
	Metadata map[string]string
	entries  map[string]entry
	data     *io.SectionReader
}

// Open reads the header of a file of the given size. It allocates in proportion to the
// bytes that are there, whatever they claim.
func Open(r io.ReaderAt, size int64) (*File, error) {
	header, err := readHeader(r, size)
	if err != nil {
		return nil, err
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(header, &fields); err != nil {
		return nil, fmt.Errorf("the header is corrupt: %w", err)
	}
	start := prefixBytes + int64(len(header))
	f := &File{entries: make(map[string]entry, len(fields)), data: io.NewSectionReader(r, start, size-start)}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if name == metadataKey {
			err = json.Unmarshal(fields[name], &f.Metadata)
		} else {
			f.entries[name], err = parseEntry(fields[name])
		}
		if err != nil {
			return nil, fmt.Errorf("header entry %q: %w", name, err)
		}
	}
	if err := f.checkLayout(); err != nil {
		return nil, err
	}
	return f, nil
}

func readHeader(r io.ReaderAt, size int64) ([]byte, error) {
	var prefix [prefixBytes + 1]byte
	if size <= prefixBytes {
		return nil, fmt.Errorf("%d bytes are too few for a safetensors file", size)
	}
	if _, err := r.ReadAt(prefix[:], 0); err != nil {
		return nil, err
	}
	length := binary.LittleEndian.Uint64(prefix[:])
	switch opens := prefix[prefixBytes] == '{'; {
	case !opens && bytes.HasPrefix(prefix[:], []byte("PK\x03\x04")):
		return nil, errors.New("this is a zip archive, not a safetensors file; from PyTorch, save with safetensors.torch.save_file")
	case !opens:
		return nil, errors.New("this is not a safetensors file")
	case size > maxFileBytes:
		return nil, fmt.Errorf("the file has %d bytes, and the limit is %d GiB", size, maxFileBytes>>30)
	case length > maxHeaderBytes:
		return nil, fmt.Errorf("the header claims %d bytes, and the limit is %d", length, maxHeaderBytes)
	case int64(length) > size-prefixBytes:
		return nil, fmt.Errorf("the file is truncated: its header claims %d bytes, and %d are there", length, size-prefixBytes)
	}
	header := make([]byte, length)
	_, err := io.ReadFull(io.NewSectionReader(r, prefixBytes, int64(length)), header)
	return header, err
}

func parseEntry(text []byte) (e entry, err error) {
	if err := json.Unmarshal(text, &e); err != nil {
		return e, err
	}
	width := elementBytes(e.Type)
	if width == 0 {
		return e, fmt.Errorf("type %q is not one of F16, BF16, F32 and F64", e.Type)
	}
	if len(e.Shape) > maxRank {
		return e, fmt.Errorf("%d axes are more than the limit of %d", len(e.Shape), maxRank)
	}
	size, extent := int64(1), int64(1)
	for _, n := range e.Shape {
		if n < 0 || int64(n) > maxElements/extent {
			return e, fmt.Errorf("shape %v is negative or past the limit of %d elements", e.Shape, maxElements)
		}
		size, extent = size*int64(n), extent*int64(max(n, 1))
	}
	if from, to := e.Offsets[0], e.Offsets[1]; from < 0 || to < from || to-from != size*int64(width) {
		return e, fmt.Errorf("shape %v of %s does not fit bytes %d to %d", e.Shape, e.Type, from, to)
	}
	return e, nil
}

// checkLayout requires that the tensors cover the data with no gap and no overlap.
func (f *File) checkLayout() error {
	names := f.Names()
	slices.SortStableFunc(names, func(a, b string) int {
		p, q := f.entries[a].Offsets, f.entries[b].Offsets
		return cmp.Or(cmp.Compare(p[0], q[0]), cmp.Compare(p[1], q[1]))
	})
	var end int64
	for _, name := range names {
		offsets := f.entries[name].Offsets
		if offsets[0] != end {
			return fmt.Errorf("the file is corrupt: tensor %q starts at byte %d, not %d", name, offsets[0], end)
		}
		end = offsets[1]
	}
	switch size := f.data.Size(); {
	case end > size:
		return fmt.Errorf("the file is truncated: its tensors need %d bytes, and %d are there", end, size)
	case end < size:
		return fmt.Errorf("the file is corrupt: %d bytes follow its last tensor", size-end)
	}
	return nil
}

// Names returns the tensors' names, sorted.
func (f *File) Names() []string { return slices.Sorted(maps.Keys(f.entries)) }

// Elements returns the number of elements in all the tensors.
func (f *File) Elements() (n int64) {
	for _, e := range f.entries {
		n += (e.Offsets[1] - e.Offsets[0]) / int64(elementBytes(e.Type))
	}
	return n
}

// Shape returns a tensor's shape, and whether the file has that tensor.
func (f *File) Shape(name string) ([]int, bool) {
	e, ok := f.entries[name]
	return e.Shape, ok
}

// Tensor reads a tensor and converts it to a precision.
func (f *File) Tensor(name string, p graph.Precision) (*graph.Tensor, error) {
	e, ok := f.entries[name]
	if !ok {
		return nil, fmt.Errorf("the file has no tensor %q", name)
	}
	t := graph.Zeros(p, e.Shape...)
	if p == graph.Float32 {
		return t, readElements(f.bytesOf(name), e.Type, graph.Data[float32](t))
	}
	return t, readElements(f.bytesOf(name), e.Type, graph.Data[float64](t))
}

func (f *File) bytesOf(name string) io.Reader {
	offsets := f.entries[name].Offsets
	return io.NewSectionReader(f.data, offsets[0], offsets[1]-offsets[0])
}

// Verify compares the contents with the checksum that [Write] left. Other writers' files
// have none, and pass.
func (f *File) Verify() error {
	want, ok := f.Metadata[checksumKey]
	if !ok {
		return nil
	}
	sum := crc32.NewIEEE()
	hashMetadata(sum, f.Metadata)
	buffer := make([]byte, 4*chunkElements)
	for _, name := range f.Names() {
		if _, err := io.CopyBuffer(sum, f.bytesOf(name), buffer); err != nil {
			return err
		}
	}
	if formatChecksum(sum) != want {
		return fmt.Errorf("the file is corrupt: it does not match its checksum (after a deliberate edit, remove %q from the metadata)", checksumKey)
	}
	return nil
}

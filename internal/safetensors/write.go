package safetensors

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"maps"
	"slices"

	"github.com/adjoint/adjoint/graph"
)

// checksumKey holds the CRC-32 of the other metadata and the tensors, each in the order of their names.
const checksumKey = "adjoint.crc32"

// Write writes floating-point tensors and metadata, with a checksum for [File.Verify]. The
// same contents give the same bytes. It refuses what [Open] would refuse for its size.
func Write(w io.Writer, tensors map[string]*graph.Tensor, metadata map[string]string) error {
	if tensors[metadataKey] != nil {
		return fmt.Errorf("a tensor cannot be named %q", metadataKey)
	}
	names := slices.Sorted(maps.Keys(tensors))
	sum := crc32.NewIEEE()
	hashMetadata(sum, metadata)
	if err := writeTensors(sum, tensors, names); err != nil {
		return err
	}
	summed := map[string]string{checksumKey: formatChecksum(sum)}
	maps.Copy(summed, metadata)

	// With the widest first, every tensor is aligned for readers that map the file.
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(typeOf(tensors[b]), typeOf(tensors[a])) })
	fields := map[string]any{metadataKey: summed}
	var end int64
	for _, name := range names {
		t, start := tensors[name], end
		end += int64(t.Size()) * int64(elementBytes(typeOf(t)))
		fields[name] = entry{typeOf(t), t.Shape(), [2]int64{start, end}}
	}
	header, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	for len(header)%prefixBytes != 0 {
		header = append(header, ' ')
	}
	if size := prefixBytes + int64(len(header)) + end; len(header) > maxHeaderBytes || size > maxFileBytes {
		return fmt.Errorf("%d bytes with a header of %d are past the limits of %d GiB and %d", size, len(header), maxFileBytes>>30, maxHeaderBytes)
	}
	if _, err := w.Write(append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...)); err != nil {
		return err
	}
	return writeTensors(w, tensors, names)
}

func typeOf(t *graph.Tensor) string {
	if graph.Data[float32](t) != nil {
		return "F32"
	}
	return "F64"
}

func writeTensors(w io.Writer, tensors map[string]*graph.Tensor, names []string) (err error) {
	for _, name := range names {
		if t := tensors[name]; typeOf(t) == "F32" {
			err = writeElements(w, graph.Data[float32](t))
		} else {
			err = writeElements(w, graph.Data[float64](t))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func hashMetadata(sum hash.Hash32, metadata map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		if key != checksumKey {
			fmt.Fprintf(sum, "%s\x00%s\x00", key, metadata[key])
		}
	}
}

func formatChecksum(sum hash.Hash32) string { return fmt.Sprintf("%08x", sum.Sum32()) }

package data

import (
	"archive/zip"
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/klauspost/compress/flate"

	"github.com/adjoint/adjoint/graph"
)

const (
	npyMagic     = "\x93NUMPY"
	zipMagic     = "PK\x03\x04"
	maxNPYHeader = 10000 // NumPy's own limit
	maxNPYText   = 4096  // characters in one element
)

// ReadNPY reads a file that numpy.save wrote. Elements of float16 and float32 give a float32
// tensor; booleans, integers and float64 give a float64 one.
func ReadNPY(path string) (*graph.Tensor, error) {
	return readSource(path, func(src source) (*graph.Tensor, error) {
		array, err := decodeNPY(src)
		if err != nil {
			return nil, err
		}
		return array.tensor()
	})
}

// ReadNPZ reads every array of a file that numpy.savez or numpy.savez_compressed wrote, each
// as [ReadNPY] does.
func ReadNPZ(path string) (map[string]*graph.Tensor, error) {
	return readArchive(path, func(members npz) (map[string]*graph.Tensor, error) {
		names := members.names()
		arrays, err := members.decode(names...)
		if err != nil {
			return nil, err
		}
		tensors := make(map[string]*graph.Tensor, len(names))
		for i, name := range names {
			if tensors[name], err = arrays[i].tensor(); err != nil {
				return nil, fmt.Errorf("array %q: %w", name, err)
			}
		}
		return tensors, nil
	})
}

func decodeNPY(src source) (*ndarray, error) { return headerReader(npyHeader).readAll(src) }

func npyHeader(src source) (h arrayHeader, err error) {
	if !src.startsWith(npyMagic) {
		return h, errors.New("not a .npy file: numpy.save writes one")
	}
	text, err := readNPYHeader(src)
	if err != nil {
		return h, fmt.Errorf("reading the header: %w", err)
	}
	if h, err = parseNPYHeader(text); err != nil {
		return h, err
	}
	return h, h.check(src)
}

func readNPYHeader(r io.Reader) (string, error) {
	var start [len(npyMagic) + 2]byte
	if _, err := io.ReadFull(r, start[:]); err != nil {
		return "", err
	}
	version := start[len(npyMagic)]
	if version < 1 || version > 3 {
		return "", fmt.Errorf("version %d of the .npy format is unknown", version)
	}
	// Version 1 gives the length in two bytes, and later ones in four.
	var field [4]byte
	if _, err := io.ReadFull(r, field[:2*min(version, 2)]); err != nil {
		return "", err
	}
	length := binary.LittleEndian.Uint32(field[:])
	if length > maxNPYHeader {
		return "", fmt.Errorf("it claims %d bytes, and the limit is %d", length, maxNPYHeader)
	}
	text := make([]byte, length)
	_, err := io.ReadFull(r, text)
	return string(text), err
}

// npyEntry matches one entry of the header, which is a Python dictionary.
var npyEntry = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`['"](descr|fortran_order|shape)['"]\s*:\s*('[^']*'|"[^"]*"|True|False|\([^)]*\)|\[)`)
})

func parseNPYHeader(text string) (h arrayHeader, err error) {
	entries := map[string]string{}
	for _, entry := range npyEntry().FindAllStringSubmatch(text, -1) {
		entries[entry[1]] = entry[2]
	}
	damaged := fmt.Errorf("the header is damaged: %.200q", strings.TrimSpace(text))
	descr, order, shape := entries["descr"], entries["fortran_order"], entries["shape"]
	if descr == "" || (order != "True" && order != "False") || !strings.HasPrefix(shape, "(") {
		return h, damaged
	}
	h.columnMajor = order == "True"
	for _, field := range strings.FieldsFunc(shape, func(r rune) bool { return strings.ContainsRune("(), ", r) }) {
		n, err := strconv.Atoi(strings.TrimSuffix(field, "L")) // Python 2 wrote 3L
		if err != nil || n < 0 {
			return h, damaged
		}
		h.shape = append(h.shape, n)
	}
	h.dtype, err = parseDtype(strings.Trim(descr, `'"`))
	return h, err
}

func parseDtype(descr string) (dtype, error) {
	const mend = "save it with .astype(float), or labels with .astype(str)"
	code := strings.TrimLeft(descr, "<>|=")
	switch {
	case code == "[":
		return dtype{}, errors.New("the array has named fields; " + mend)
	case strings.HasPrefix(code, "O"):
		return dtype{}, errors.New("the array holds pickled Python objects; " + mend)
	case len(code) > 1:
		d := dtype{kind: code[0], bigEndian: descr[0] == '>'}
		d.size, _ = strconv.Atoi(code[1:])
		if slices.Contains(strings.Fields("b1 i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8"), code) {
			return d, nil
		}
		if d.isText() && d.size > 0 && d.size <= maxNPYText {
			if d.kind == 'U' {
				d.size *= 4
			}
			return d, nil
		}
	}
	return dtype{}, fmt.Errorf("elements of type %.40q are not supported; %s", descr, mend)
}

// npz holds the members of an archive by the names of their arrays.
type npz map[string]*zip.File

// readArchive gives the .npz file at path to read, and puts the path before any error.
func readArchive[T any](path string, read func(npz) (T, error)) (result T, err error) {
	file, size, err := openRegular(path)
	if err != nil {
		return result, err
	}
	defer file.Close()
	members, err := openNPZ(file, size)
	if err == nil {
		result, err = read(members)
	}
	if err != nil {
		return result, fmt.Errorf("%s: %w", path, err)
	}
	return result, nil
}

func openNPZ(r io.ReaderAt, size int64) (npz, error) {
	archive, err := zip.NewReader(r, size)
	if err != nil {
		return nil, fmt.Errorf("not a .npz file, or one that is cut short: %w", err)
	}
	archive.RegisterDecompressor(zip.Deflate, func(r io.Reader) io.ReadCloser {
		return flate.NewReader(bufio.NewReaderSize(r, 64<<10))
	})
	members, room := npz{}, uint64(size)
	for _, member := range archive.File {
		// Members that overlap would hold more than any file of this size can.
		if member.CompressedSize64 > room {
			return nil, errors.New("the file is damaged: its members claim more bytes than it has")
		}
		room -= member.CompressedSize64
		if name, ok := strings.CutSuffix(member.Name, ".npy"); ok && !strings.HasPrefix(name, macMetadata) {
			members[name] = member
		}
	}
	if len(members) == 0 {
		return nil, errors.New("a zip file with no .npy arrays in it: unpack it first")
	}
	return members, nil
}

func (members npz) names() []string { return slices.Sorted(maps.Keys(members)) }

// decode reads the named arrays in parallel.
func (members npz) decode(names ...string) ([]*ndarray, error) {
	arrays := make([]*ndarray, len(names))
	return arrays, inParallel(len(names), func(i int) error {
		return members.read(names[i], func(src source) (err error) {
			arrays[i], err = decodeNPY(src)
			return err
		})
	})
}

// read gives an array's bytes to use, and puts its name before any error.
func (members npz) read(name string, use func(source) error) error {
	member := members[name]
	r, err := member.Open()
	if err == nil {
		defer r.Close()
		err = use(source{bufio.NewReader(r), int64(member.CompressedSize64), member.Method != zip.Store})
	}
	if err != nil {
		return fmt.Errorf("array %q: %w", name, err)
	}
	return nil
}

// pair finds the arrays called x and y, in either letter case, with a suffix such as
// "_train". A name is empty if there is no such array.
func (members npz) pair(suffix string) (x, y string) {
	for _, name := range members.names() {
		switch strings.ToLower(name) {
		case "x" + suffix:
			x = name
		case "y" + suffix:
			y = name
		}
	}
	return x, y
}

// examples reads x and y, or else x_train and y_train, and then x_test and y_test if they are there.
func (members npz) examples(config arraysConfig) (*arraySet, error) {
	x, y := members.pair("")
	if x == "" {
		x, y = members.pair("_train")
	}
	if x == "" || y == "" {
		return nil, fmt.Errorf("arrays called x and y are needed, and the file has %.200q: save it with numpy.savez(file, x=..., y=...)", members.names())
	}
	names := []string{x, y}
	if x, y := members.pair("_test"); x != "" && y != "" {
		names = append(names, x, y)
	}
	arrays, err := members.decode(names...)
	if err != nil {
		return nil, err
	}
	return assemble(labelledPairs(arrays, names), config)
}

// readUnlabelled reads x, or else the only array.
func (members npz) readUnlabelled(use func(source) error) error {
	x, _ := members.pair("")
	if len(members) == 1 {
		x = members.names()[0]
	}
	if members[x] == nil {
		return fmt.Errorf("an array called x is needed, and the file has %.200q", members.names())
	}
	return members.read(x, use)
}

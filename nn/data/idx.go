package data

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// idxDtype returns the element type that the first three bytes of an IDX file name.
func idxDtype(start []byte) (d dtype, ok bool) {
	if len(start) < 3 || start[0] != 0 || start[1] != 0 {
		return d, false
	}
	d, ok = map[byte]dtype{
		0x08: {'u', 1, true}, 0x09: {'i', 1, true}, 0x0b: {'i', 2, true},
		0x0c: {'i', 4, true}, 0x0d: {'f', 4, true}, 0x0e: {'f', 8, true},
	}[start[2]]
	return d, ok
}

func decodeIDX(src source) (*ndarray, error) { return headerReader(idxHeader).readAll(src) }

func idxHeader(src source) (h arrayHeader, err error) {
	var start [4]byte
	if _, err := io.ReadFull(src, start[:]); err != nil {
		return h, fmt.Errorf("reading the header: %w", err)
	}
	d, ok := idxDtype(start[:])
	if !ok {
		return h, errors.New("not an IDX file")
	}
	sizes := make([]uint32, start[3])
	if err := binary.Read(src, binary.BigEndian, sizes); err != nil {
		return h, fmt.Errorf("reading the header: %w", err)
	}
	h.dtype = d
	for _, n := range sizes {
		if n > math.MaxInt32 {
			return h, fmt.Errorf("shape %v is too large: an array holds at most %d elements", sizes, maxArrayElements)
		}
		h.shape = append(h.shape, int(n))
	}
	return h, h.check(src)
}

// readIDX reads each images file and the labels beside it, all in parallel.
func readIDX(images ...string) ([]labelledArray, error) {
	var paths []string
	for _, path := range images {
		labels, err := idxLabelsBeside(path)
		if err != nil {
			return nil, err
		}
		paths = append(paths, path, labels)
	}
	arrays := make([]*ndarray, len(paths))
	err := inParallel(len(paths), func(i int) (err error) {
		arrays[i], err = readSource(paths[i], decodeIDX)
		return err
	})
	parts := labelledPairs(arrays, paths)
	for i := range parts {
		parts[i].classify = true
	}
	return parts, err
}

// idxLabelsBeside finds train-labels-idx1-ubyte, gzipped or not, beside train-images-idx3-ubyte.
func idxLabelsBeside(images string) (string, error) {
	folder, name := filepath.Split(images)
	if !strings.Contains(name, "images") {
		return "", fmt.Errorf("%s: name an IDX file with \"images\" in its name, which has one with \"labels\" beside it", images)
	}
	labels := folder + strings.NewReplacer("images", "labels", "idx2", "idx1", "idx3", "idx1", "idx4", "idx1").Replace(name)
	plain := strings.TrimSuffix(labels, ".gz")
	for _, path := range []string{labels, plain, plain + ".gz"} {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s has no labels file beside it: %s is missing", images, labels)
}

// idxImagesIn returns a folder's IDX images files: none, or the training file and perhaps a test file.
func idxImagesIn(folder string) ([]string, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	var train, test []string
	for _, entry := range entries {
		name := entry.Name()
		path := filepath.Join(folder, name)
		switch {
		case hidden(name) || !strings.Contains(name, "images") || !strings.Contains(name, "idx"):
		case slices.Contains(slices.Concat(train, test), strings.TrimSuffix(path, ".gz")): // also there unpacked
		case formatOf(path) != idxFormat:
		case strings.Contains(name, "t10k") || strings.Contains(name, "test"):
			test = append(test, path)
		default:
			train = append(train, path)
		}
	}
	if len(train) > 1 || len(test) > 1 {
		return nil, fmt.Errorf("%s holds several data sets: name one of %q", folder, append(train, test...))
	}
	return append(train, test...), nil
}

package data

import (
	"encoding/binary"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/adjoint/adjoint/graph"
)

func idxOf(code byte, elements any, shape ...uint32) []byte {
	file, _ := binary.Append([]byte{0, 0, code, byte(len(shape))}, binary.BigEndian, shape)
	file, _ = binary.Append(file, binary.BigEndian, elements)
	return file
}

func fourIDXFiles(t *testing.T) map[string][]byte {
	return map[string][]byte{
		"train-images-idx3-ubyte.gz": gzipOf(t, idxOf(8, []byte{0, 51, 102, 153, 204, 255}, 3, 1, 2)),
		"train-labels-idx1-ubyte":    idxOf(8, []byte{10, 2, 10}, 3),
		"t10k-images.idx3-ubyte":     idxOf(8, []byte{255, 0}, 1, 1, 2),
		"t10k-images.idx3-ubyte.gz":  gzipOf(t, idxOf(8, []byte{255, 0}, 1, 1, 2)),
		"t10k-labels.idx1-ubyte.gz":  gzipOf(t, idxOf(8, []byte{10}, 1)),
	}
}

func TestIDXFolderAndFile(t *testing.T) {
	folder := folderOf(t, fourIDXFiles(t))
	all, err := readArrays(t.Context(), folder, arraysConfig{})
	require.NoError(t, err)
	assert.Equal(t, []int{1, 2}, all.Shape)
	assert.Equal(t, []string{"2", "10"}, all.Classes)
	assert.Equal(t, []float64{1, 0, 1}, all.Targets)
	assert.Equal(t, []float64{1}, all.Test.Targets)
	x := graph.Zeros(graph.Float64, 2, 2)
	all.Fill(x, []int{2, 0})
	assert.Equal(t, []float64{0.8, 1, 0, 0.2}, x.Floats())

	one, err := readArrays(t.Context(), filepath.Join(folder, "train-images-idx3-ubyte.gz"), arraysConfig{})
	require.NoError(t, err)
	all.Test = nil
	assert.Equal(t, all, one)
}

func TestIDXElementTypes(t *testing.T) {
	for code, elements := range map[byte]any{
		0x09: []int8{-2, 3}, 0x0b: []int16{-2, 3}, 0x0c: []int32{-2, 3}, 0x0d: []float32{-2, 3}, 0x0e: []float64{-2, 3},
	} {
		parts := streamed(t, fileOf(t, "a", idxOf(code, elements, 1, 2)), arraysConfig{})
		assert.Equal(t, []float64{-2, 3}, parts[0].Raw(graph.Float64).Floats())
	}
}

func TestBadIDXFoldersAreRefusedCheaply(t *testing.T) {
	const images, labels = "train-images-idx3-ubyte.gz", "train-labels-idx1-ubyte"
	for message, change := range map[string]map[string][]byte{
		"shape [2] does not give one target for each of the 3 examples": {labels: idxOf(8, []byte{1, 2}, 2)},
		labels + ": the file is cut short":                              {labels: idxOf(8, []byte{1, 2}, 3)},
		labels + ": not an IDX file":                                    {labels: []byte("<html>")},
		images + ": reading the header":                                 {images: {}},
		images + ": the file is cut short":                              {images: gzipOf(t, idxOf(8, noiseBytes(99999), 60000, 28, 28))[:60000]},
		"[4294967295 2 2] is too large":                                 {images: idxOf(8, []byte{}, 1<<32-1, 2, 2)},
		"must count examples of shape [1 2]":                            {"t10k-images.idx3-ubyte": idxOf(8, []byte{1, 2, 3}, 1, 1, 3)},
		`the class "7" is not among`:                                    {"t10k-labels.idx1-ubyte": idxOf(8, []byte{7}, 1)},
		"several data sets":                                             {"more-images-idx3-ubyte": idxOf(8, []byte{1}, 1)},
		"train-labels-idx1-ubyte.gz is missing":                         {labels: nil},
	} {
		files := fourIDXFiles(t)
		maps.Copy(files, change)
		maps.DeleteFunc(files, func(_ string, content []byte) bool { return content == nil })
		folder := folderOf(t, files)
		requireCheapRefusal(t, message, func() error {
			_, err := readArrays(t.Context(), folder, arraysConfig{})
			return err
		})
	}
}

func FuzzIDX(f *testing.F) {
	fuzzArray(f, decodeIDX, idxOf(8, []byte{1, 2, 3, 4}, 2, 1, 2), gzipOf(f, idxOf(0x0d, []float32{1}, 1)))
}

func BenchmarkReadFashionMNIST(b *testing.B) {
	const folder = "/usr/share/datasets/fashion-mnist"
	if _, err := os.Stat(folder); err != nil {
		b.Skip("Debian's dataset-fashion-mnist is not installed")
	}
	b.ReportAllocs()
	for b.Loop() {
		_, err := readArrays(b.Context(), folder, arraysConfig{})
		require.NoError(b, err)
	}
}

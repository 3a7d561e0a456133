package data

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/adjoint/adjoint/graph"
)

func arrayFixture(t testing.TB, name string) []byte {
	content, err := os.ReadFile(filepath.Join("testdata", "arrays", name))
	require.NoError(t, err)
	return content
}

// folderOf writes files, by their paths within a new folder.
func folderOf(t testing.TB, files map[string][]byte) string {
	folder := t.TempDir()
	for name, content := range files {
		path := filepath.Join(folder, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, content, 0o644))
	}
	return folder
}

func fileOf(t testing.TB, name string, content []byte) string {
	return filepath.Join(folderOf(t, map[string][]byte{name: content}), name)
}

func npyOf(descr, shape string, elements any) []byte {
	header := fmt.Sprintf("{'descr': %s, 'fortran_order': False, 'shape': (%s), }\n", descr, shape)
	file := binary.LittleEndian.AppendUint16([]byte(npyMagic+"\x01\x00"), uint16(len(header)))
	file, _ = binary.Append(append(file, header...), binary.LittleEndian, elements)
	return file
}

func npzOf(t testing.TB, arrays map[string][]byte) []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for name, content := range arrays {
		w, err := archive.Create(name + ".npy")
		require.NoError(t, err)
		_, err = w.Write(content)
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return file.Bytes()
}

func gzipOf(t testing.TB, content []byte) []byte {
	var file bytes.Buffer
	w := gzip.NewWriter(&file)
	_, err := w.Write(content)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return file.Bytes()
}

func noiseBytes(n int) []byte {
	noise := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	return noise
}

// requireCheapRefusal checks that read fails with the message, and allocates little to find out.
func requireCheapRefusal(t *testing.T, message string, read func() error) {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err := read()
	runtime.ReadMemStats(&after)
	require.ErrorContains(t, err, message)
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(8<<20), message)
}

func TestEveryDtypeThatNumPyWrites(t *testing.T) {
	tensors, err := ReadNPZ(filepath.Join("testdata", "arrays", "dtypes.npz"))
	require.NoError(t, err)
	require.Len(t, tensors, 25)
	for name, tensor := range tensors {
		shape, want := []int{2, 3, 4}, make([]float64, 24)
		for i := range want {
			want[i] = map[byte]float64{'b': float64(i % 2), 'u': float64(i), 'i': float64(i - 12), 'f': float64(i - 12)}[name[0]]
		}
		switch name {
		case "scalar":
			shape, want = []int{}, []float64{2.5}
		case "empty":
			shape, want = []int{0, 3}, []float64{}
		}
		assert.Equal(t, shape, tensor.Shape(), name)
		assert.Equal(t, want, tensor.Floats(), name)
		assert.Equal(t, name[:2] == "f2" || name[:2] == "f4", graph.Data[float32](tensor) != nil, name)
	}
}

func TestOtherSpellingsOfNPY(t *testing.T) {
	for name, content := range map[string][]byte{
		"version 3": arrayFixture(t, "version3.npy"),
		"Python 2":  npyOf("'<f8'", "2L,", []float64{1.5, -2}),
		"gzipped":   gzipOf(t, npyOf(`"f8"`, "2,", []float64{1.5, -2})),
	} {
		tensor, err := ReadNPY(fileOf(t, "a.npy", content))
		require.NoError(t, err, name)
		assert.Equal(t, []float64{1.5, -2}, tensor.Floats(), name)
	}
}

func TestAnArrayThatCompressesWellArrivesWhole(t *testing.T) {
	want := make([]float32, 1<<20+3)
	for i := range want {
		want[i] = float32(i >> 12)
	}
	tensor, err := ReadNPY(fileOf(t, "a.npy", gzipOf(t, npyOf("'<f4'", fmt.Sprint(len(want)), want))))
	require.NoError(t, err)
	assert.True(t, slices.Equal(want, graph.Data[float32](tensor)))
}

func TestBadNPYFilesAreRefusedCheaply(t *testing.T) {
	none := []byte{}
	flipped := gzipOf(t, npyOf("'|u1'", "999,", noiseBytes(999)))
	flipped[len(flipped)/2] ^= 1
	for message, content := range map[string][]byte{
		"not a .npy file":                   []byte("1,2,3\n"),
		"version 9":                         []byte(npyMagic + "\x09\x00\x00\x00"),
		"claims 4294967295 bytes":           []byte(npyMagic + "\x02\x00\xff\xff\xff\xff"),
		"header: unexpected EOF":            npyOf("'<f8'", "", none)[:30],
		"header is damaged":                 npyOf("'<f8'", "-1,", none),
		"needs 8000000000 bytes":            npyOf("'<f8'", "1000000, 1000", none),
		"is too large":                      npyOf("'<f8'", "0, 65536, 65536", none),
		"33 axes":                           npyOf("'<f8'", strings.Repeat("1,", 33), 1.0),
		"ends before the 3 elements":        npyOf("'<f8'", "3,", []float64{1, 2}),
		"ends before the 90000000 elements": gzipOf(t, npyOf("'|u1'", "90000000,", noiseBytes(100000))),
		"holds more than the shape [1]":     npyOf("'<f8'", "1,", []float64{1, 2}),
		"invalid checksum":                  flipped,
		"pickled":                           npyOf("'|O'", "1,", none),
		"named fields":                      npyOf("[('a', '<f8')]", "1,", 1.0),
		`"<c16" are not supported`:          npyOf("'<c16'", "1,", []float64{1, 2}),
		`"<U0" are not supported`:           npyOf("'<U0'", "1000000000,", none),
		"text, not numbers":                 npyOf("'|S1'", "1,", []byte("a")),
	} {
		path := fileOf(t, "bad.npy", content)
		requireCheapRefusal(t, message, func() error {
			_, err := ReadNPY(path)
			assert.ErrorContains(t, err, path)
			return err
		})
	}
}

func TestNoCutOfAnArchiveIsTakenForWhole(t *testing.T) {
	whole := arrayFixture(t, "text.npz")
	for n := range len(whole) {
		_, err := openNPZ(bytes.NewReader(whole[:n]), int64(n))
		require.ErrorContains(t, err, "cut short")
	}
}

func TestAChangedByteInAnArchiveIsFound(t *testing.T) {
	file := arrayFixture(t, "text.npz")
	file[bytes.IndexByte(file, '\n')+20] ^= 1
	_, err := readArrays(t.Context(), fileOf(t, "a.npz", file), arraysConfig{})
	assert.ErrorContains(t, err, `array "X": the file is damaged: zip: checksum error`)
}

// fuzzArray checks that whatever decode accepts has as many elements as its shape says.
func fuzzArray(f *testing.F, decode func(source) (*ndarray, error), seeds ...[]byte) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		src, err := newSource(bytes.NewReader(file), int64(len(file)))
		if err != nil {
			return
		}
		if a, err := decode(src); err == nil {
			require.Equal(t, elementCount(a.shape), len(a.bytes)+len(a.f32)+len(a.f64)+len(a.text))
			_, err := a.tensor()
			require.Equal(t, a.text == nil, err == nil)
		}
	})
}

func FuzzNPY(f *testing.F) {
	fortran := bytes.Replace(npyOf("'>i2'", "2, 1, 3", make([]int16, 6)), []byte("False"), []byte("True "), 1)
	fuzzArray(f, decodeNPY, arrayFixture(f, "version3.npy"), fortran, npyOf("'<U1'", "2,", []int32{'a', 'é'}))
}

func FuzzNPZ(f *testing.F) {
	f.Add(arrayFixture(f, "text.npz"))
	f.Add(npzOf(f, map[string][]byte{"x": npyOf("'|u1'", "2, 1, 2", []byte{1, 2, 3, 4}), "y": npyOf("'|b1'", "2, 2", []byte{0, 1, 1, 0})}))
	f.Fuzz(func(t *testing.T, file []byte) {
		members, err := openNPZ(bytes.NewReader(file), int64(len(file)))
		if err != nil {
			return
		}
		if a, err := members.examples(arraysConfig{}); err == nil {
			require.Len(t, a.Targets, a.Len())
			require.Equal(t, a.Len()*a.Width(), a.Raw(graph.Float32).Size())
		}
	})
}

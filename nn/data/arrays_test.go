package data

import (
	"bytes"
	"math"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/adjoint/adjoint/graph"
)

func streamed(t testing.TB, path string, config arraysConfig) (parts []*arraySet) {
	for part, err := range streamArrays(t.Context(), path, config) {
		require.NoError(t, err)
		parts = append(parts, part)
	}
	return parts
}

func readXY(t *testing.T, x, y []byte, config arraysConfig) (*arraySet, error) {
	return readArrays(t.Context(), fileOf(t, "a.npz", npzOf(t, map[string][]byte{"x": x, "y": y})), config)
}

func TestTargetsOfAnArchive(t *testing.T) {
	x := npyOf("'|u1'", "3, 2", []byte{1, 2, 3, 4, 5, 6})
	for name, c := range map[string]struct {
		y              []byte
		given, classes []string
		targets        []float64
	}{
		"numbers":  {y: npyOf("'<f8'", "3,", []float64{0.5, 7, -1}), targets: []float64{0.5, 7, -1}},
		"a column": {y: npyOf("'<i4'", "3, 1", []int32{4, 5, 4}), targets: []float64{4, 5, 4}},
		"a row":    {y: npyOf("'<i4'", "1, 3", []int32{4, 5, 4}), targets: []float64{4, 5, 4}},
		"one-hot":  {y: npyOf("'|b1'", "3, 2", []byte{0, 1, 1, 0, 0, 1}), classes: []string{"0", "1"}, targets: []float64{1, 0, 1}},
		"text":     {y: npyOf("'|S2'", "3,", []byte("109\x0010")), classes: []string{"9", "10"}, targets: []float64{1, 0, 1}},
		"given classes": {
			y:     npyOf("'<f8'", "3,", []float64{7, math.Copysign(0, -1), 7}),
			given: []string{"0", "3", "07"}, classes: []string{"0", "3", "07"}, targets: []float64{2, 0, 2},
		},
	} {
		a, err := readXY(t, x, c.y, arraysConfig{Classes: c.given})
		require.NoError(t, err, name)
		assert.Equal(t, c.targets, a.Targets, name)
		assert.Equal(t, c.classes, a.Classes, name)
		assert.False(t, a.Pixels, "bytes of rank 2 are plain numbers")
	}
}

func TestTextLabelsFromNumPy(t *testing.T) {
	a, err := readArrays(t.Context(), filepath.Join("testdata", "arrays", "text.npz"), arraysConfig{})
	require.NoError(t, err)
	assert.Equal(t, []string{"dog", "猫"}, a.Classes)
	assert.Equal(t, []float64{1, 0, 1}, a.Targets)
	x := graph.Zeros(graph.Float32, 2, 2)
	a.Fill(x, []int{2, 0})
	assert.Equal(t, []float64{4, 5, 0, 1}, x.Floats())
}

func TestAnArchiveMayHoldItsTestSet(t *testing.T) {
	a, err := readArrays(t.Context(), fileOf(t, "mnist.npz", npzOf(t, map[string][]byte{
		"x_train": npyOf("'|u1'", "2, 1, 1", []byte{0, 255}), "y_train": npyOf("'|u1'", "2,", []byte{3, 4}),
		"x_test": npyOf("'|u1'", "1, 1, 1", []byte{9}), "y_test": npyOf("'|u1'", "1,", []byte{4}),
		"notes": npyOf("'|O'", "1,", []byte{}),
	})), arraysConfig{})
	require.NoError(t, err)
	assert.True(t, a.Pixels && a.Test.Pixels)
	assert.Equal(t, []float64{4}, a.Test.Targets)
	assert.Equal(t, []float64{9}, a.Test.Raw(graph.Float32).Floats())
}

func TestMismatchedArraysAreNamed(t *testing.T) {
	x, y := npyOf("'<f4'", "2, 2, 3", make([]float32, 12)), npyOf("'|u1'", "2,", []byte{0, 1})
	for message, c := range map[string]struct {
		x, y   []byte
		config arraysConfig
	}{
		"y: shape [3] does not give one target for each of the 2": {x: x, y: npyOf("'|u1'", "3,", []byte{0, 1, 0})},
		"row 1 is not one-hot":           {x: x, y: npyOf("'|u1'", "2, 2", []byte{0, 1, 1, 1})},
		"the target of row 1 is NaN":     {x: x, y: npyOf("'<f8'", "2,", []float64{0, math.NaN()})},
		"x: row 1 holds an infinite":     {x: npyOf("'<f8'", "2,", []float64{0, math.Inf(-1)}), y: y},
		"shape [0 3] holds no examples":  {x: npyOf("'<f8'", "0, 3", []byte{}), y: y},
		"must count examples of shape [": {x: x, y: y, config: arraysConfig{Shape: []int{3, 2}}},
		"is not of uint8":                {x: x, y: y, config: arraysConfig{Shape: []int{2, 3}, Pixels: true}},
	} {
		_, err := readXY(t, c.x, c.y, c.config)
		assert.ErrorContains(t, err, message)
	}
	_, err := readArrays(t.Context(), fileOf(t, "a.npz", npzOf(t, map[string][]byte{"arr_0": x, "arr_1": y})), arraysConfig{})
	assert.ErrorContains(t, err, `the file has ["arr_0" "arr_1"]`)
	_, err = readArrays(t.Context(), fileOf(t, "a.npy", x), arraysConfig{})
	assert.ErrorContains(t, err, "no targets")
}

func TestAStreamHoldsEveryRowOnce(t *testing.T) {
	pixels := noiseBytes(3000 * 784)
	var got []byte
	parts := streamed(t, fileOf(t, "a.npy", npyOf("'|u1'", "3000, 784", pixels)), arraysConfig{Shape: []int{28, 28}, Pixels: true})
	for _, part := range parts {
		assert.True(t, part.Pixels)
		for _, v := range graph.Data[float32](part.Raw(graph.Float32)) {
			got = append(got, byte(v))
		}
	}
	assert.Greater(t, len(parts), 1)
	assert.True(t, bytes.Equal(pixels, got))
}

func TestAStreamGivesRowsBeforeItHasReadTheRest(t *testing.T) {
	const rows, width = 3000, 1000
	numbers := make([]float32, rows*width)
	numbers[2500*width] = float32(math.Inf(1))
	x := npyOf("'<f4'", "3000, 1000", numbers)
	for name, file := range map[string][]byte{"a.npy": x, "a.npz": npzOf(t, map[string][]byte{"x": x})} {
		read, failure := 0, error(nil)
		for part, err := range streamArrays(t.Context(), fileOf(t, name, file), arraysConfig{}) {
			if failure = err; err == nil {
				read += part.Len()
			}
		}
		assert.Equal(t, 2*(streamedElements/width), read)
		assert.ErrorContains(t, failure, "row 2500 holds an infinite number")
	}
}

func TestPixelsAreNotTakenForNumbersOfAnotherScale(t *testing.T) {
	x, y := npyOf("'|u1'", "2, 1, 2", []byte{1, 2, 3, 4}), npyOf("'|u1'", "2,", []byte{0, 1})
	_, err := readXY(t, x, y, arraysConfig{Shape: []int{1, 2}})
	assert.ErrorContains(t, err, "on the scale of the training data")
}

func TestAnImageSizeThatDoesNotApplyIsPointedOut(t *testing.T) {
	d, err := Open(t.Context(), filepath.Join("testdata", "arrays", "text.npz"), Options{ImageSize: 32})
	require.NoError(t, err)
	assert.Contains(t, d.Notices[0], "--image-size resizes only image files")
}

func TestAStreamInFortranOrder(t *testing.T) {
	file := bytes.Replace(npyOf("'<f8'", "2, 3", []float64{1, 4, 2, 5, 3, 6}), []byte("False"), []byte("True "), 1)
	assert.Equal(t, []float64{1, 2, 3, 4, 5, 6}, streamed(t, fileOf(t, "a.npy", file), arraysConfig{})[0].Raw(graph.Float64).Floats())
}

func TestArraysAreToldFromTables(t *testing.T) {
	for name, content := range map[string][]byte{
		"npy": arrayFixture(t, "version3.npy"), "npz": arrayFixture(t, "text.npz"), "idx": gzipOf(t, idxOf(8, []byte{1}, 1)),
		"bmp": arrayFixture(t, "small.bmp"), "jpeg": arrayFixture(t, "cmyk.jpg"), "webp": arrayFixture(t, "lossy.webp"),
		"gif": arrayFixture(t, "palette.gif"), "png": arrayFixture(t, "exif2.png"), "empty.npz": {},
	} {
		assert.True(t, isArrays(fileOf(t, name, content)), name)
	}
	for _, content := range [][]byte{{}, []byte("BMI,age\n1,2\n"), []byte("GIF89a,b\n1,2\n"), gzipOf(t, []byte("a,b\n")), []byte("\x00\x00\xfe\xff")} {
		assert.False(t, isArrays(fileOf(t, "table", content)), "%q", content)
	}
	assert.False(t, isArrays("-"))
}

func TestDigits(t *testing.T) {
	digits, err := decodeDigits()
	require.NoError(t, err)
	counts := make([]int, len(digits.Classes))
	for _, class := range digits.Targets {
		counts[int(class)]++
	}
	assert.Equal(t, []int{178, 182, 177, 183, 181, 182, 181, 179, 174, 180}, counts)
	// The first row of the first digit is 0 0 5 13 9 1 0 0, in sixteenths.
	assert.Equal(t, []float64{0, 0, 80, 207, 143, 16, 0, 0}, digits.Raw(graph.Float64).Floats()[:8])
	x, rows := graph.Zeros(graph.Float32, 2, 64), []int{1796, 0}
	assert.Zero(t, testing.AllocsPerRun(5, func() { digits.Fill(x, rows) }))
	assert.ErrorContains(t, graph.Try(func() { digits.Fill(x, rows[:1]) }), "1 rows of 64")
}

package main

import (
	"encoding/xml"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// svgTexts parses an SVG file and returns the content of its text elements.
func svgTexts(t *testing.T, path string) []string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	var svg struct {
		Level   []string `xml:"g>text"`
		Upright []string `xml:"g>g>text"`
	}
	require.NoError(t, xml.Unmarshal(content, &svg))
	return append(svg.Level, svg.Upright...)
}

func TestLearningCurvesKeepUsersTextAsText(t *testing.T) {
	path := filepath.Join(t.TempDir(), "loss.SVG")
	loss := []curve{{"</text><a> & $x$", []float64{1, 2, 3}, []float64{0.7, 0.4, 0.3}}}
	require.NoError(t, plotLearning(path, "好瓜\x00\n\xff\uffff\"", loss))
	texts := svgTexts(t, path)
	assert.Subset(t, texts, []string{"好瓜\\x00\\n\ufffd\ufffd\"", "</text><a> & $x$", "epoch", "loss", "1", "2", "3"})
	assert.NotContains(t, texts, "1.5")
}

func TestLearningCurvesOfAnyValuesAreDrawn(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	for _, values := range [][]float64{{}, {0.5}, {0, 0}, {nan, nan}, {1, inf, 2}, {1e308, 1e300, -1e300}, {5e-324, 1e-320}} {
		path := filepath.Join(t.TempDir(), "loss.png")
		require.NoError(t, plotLearning(path, "", []curve{{"training", []float64{1, 2, 3}[:len(values)], values}}))
		file, err := os.Open(path)
		require.NoError(t, err)
		config, err := png.DecodeConfig(file)
		require.NoError(t, err)
		require.NoError(t, file.Close())
		assert.Equal(t, 1320, config.Width)
	}
}

func TestTicksAreRoundAndDistinct(t *testing.T) {
	for bounds, want := range map[[2]float64][]string{
		{0, 0.73}:               {"0.0", "0.1", "0.2", "0.3", "0.4", "0.5", "0.6", "0.7"},
		{-70, 90}:               {"-60", "-40", "-20", "0", "20", "40", "60", "80"},
		{-0.4, 45}:              {"0", "10", "20", "30", "40"},
		{-1.1e-13, 1.1e-13}:     {"-1e-13", "-5e-14", "0", "5e-14", "1e-13"},
		{1.7e9 - 1, 1.7e9 + 45}: {"1.7e+09", "1.70000001e+09", "1.70000002e+09", "1.70000003e+09", "1.70000004e+09"},
	} {
		var labels []string
		for _, tick := range (roundTicks{}).Ticks(bounds[0], bounds[1]) {
			labels = append(labels, tick.Label)
		}
		assert.Equal(t, want, labels)
	}
}

func TestPlotPathsAreCheckedFirst(t *testing.T) {
	folder := t.TempDir()
	assert.NoError(t, checkPlotPath(filepath.Join(folder, "a.PNG")))
	assert.ErrorAs(t, checkPlotPath(filepath.Join(folder, "a.jpg")), new(usageError))
	assert.ErrorIs(t, checkPlotPath(filepath.Join(folder, "absent", "a.svg")), os.ErrNotExist)
}

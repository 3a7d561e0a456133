package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// By hand: the slope is 0.9, the intercept 1.3 and the sum of squares 3.1.
const lineTable = "x,Y,note\n0,1,a\n1,3,b\n9,NA,c\n2,2,d\n3,5,e\n4,4.5,f\n"

func fitLine(t *testing.T, args ...string) outcome {
	return adjointReading(t, lineTable, append([]string{"fit", args[0], "-"}, args[1:]...)...)
}

func TestFitPrintsEstimatesAndErrors(t *testing.T) {
	path := filepath.Join(t.TempDir(), "line.csv")
	require.NoError(t, os.WriteFile(path, []byte(lineTable), 0o644))
	got := adjointJSON[struct {
		Parameters, Stderr map[string]float64
		RSS                float64
		Converged          bool
		Rows               int
	}](t, "fit", "-y = -(a + b*x)", path, "a=0", "b=-1/2")
	assert.InDeltaMapValues(t, map[string]float64{"a": 1.3, "b": 0.9}, got.Parameters, 1e-12)
	assert.InDelta(t, 3.1, got.RSS, 1e-12)
	assert.InDelta(t, math.Sqrt(3.1/3/10), got.Stderr["b"], 1e-12)
	assert.True(t, got.Converged)
	assert.Equal(t, 5, got.Rows)

	text := fitLine(t, "y = a + b*x", "a=0", "b=0")
	assert.Regexp(t, `\nb +0\.9 +0\.32146\n`, text.stdout)
	assert.Contains(t, text.stderr, "left out 1 of 6 rows because they lack a value, the first on line 4")
}

func TestFitSaysWhatWentWrong(t *testing.T) {
	for want, c := range map[string]struct {
		status int
		args   []string
	}{
		"cannot tell a and b apart":   {exitFailure, []string{"y = a*b*x", "a=1", "b=2"}},
		"did not converge in 1":       {exitFailure, []string{"y = exp(a*x)", "a=5", "--max-iterations", "1"}},
		"line 6: the residual is NaN": {exitFailure, []string{"y = sqrt(a - x)", "a=2.5"}},
		`"a"`:                         {exitFailure, []string{"y = k*note", "k=1"}},
		"as in b=1":                   {exitWrongCall, []string{"y = a + b*x", "a=0"}},
		"does not use the parameter":  {exitWrongCall, []string{"y = a*x", "a=0", "b=1"}},
		"starting value twice":        {exitWrongCall, []string{"y = a*x", "a=0", "a=1"}},
		"one finite number":           {exitWrongCall, []string{"y = a*x", "a=[1,2]"}},
		"starting value, as in":       {exitWrongCall, []string{"y = a*x"}},
		"^":                           {exitWrongCall, []string{"y = a*x + [1, 2]", "a=1"}},
		".svg or .png":                {exitWrongCall, []string{"y = a*x", "a=1", "--plot", "fit.jpg"}},
	} {
		got := fitLine(t, c.args...)
		assert.Equal(t, c.status, got.status, want)
		assert.Contains(t, got.stderr, want)
	}
	assert.Contains(t, fitLine(t, "y = exp(a*x)", "a=5", "--max-iterations=1", "--json").stdout, `"converged":false`)
}

func TestFitPlotsAnyEquation(t *testing.T) {
	path := filepath.Join(t.TempDir(), "fit.svg")
	for formula, labels := range map[string][]string{
		"y = a*(x<9)":       {"x", "y", "residual", "a = 3.1 ± 0.75"},
		"log(y) = a*x":      {"x", "left side"},
		"y = a*softmax(x)":  {"x"},
		"y = a":             {"fitted value"},
		"y = a*x + y/2":     {"fitted value"},
		"y = a/(x - 2.501)": {"x"},
	} {
		got := fitLine(t, formula, "a=1", "--plot", path)
		require.Zero(t, got.status, got.stderr)
		assert.Subset(t, svgTexts(t, path), append(labels, formula))
	}
}

func TestAPlotOfManyRowsStaysSmall(t *testing.T) {
	var table strings.Builder
	table.WriteString("x,y\n")
	for i := range 100_000 {
		fmt.Fprintf(&table, "%d,%d\n", i, i+i%7)
	}
	path := filepath.Join(t.TempDir(), "fit.svg")
	require.Zero(t, adjointReading(t, table.String(), "fit", "y = a*x", "-", "a=2", "--plot", path).status)
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Less(t, info.Size(), int64(1<<20))
}

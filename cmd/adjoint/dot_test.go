package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/dot/dottest"
	"github.com/adjoint/adjoint/nn"
)

func drawn(t *testing.T, args ...string) string {
	t.Helper()
	out := adjoint(t, append([]string{"dot"}, args...)...)
	require.Zero(t, out.status, out.stderr)
	require.Empty(t, out.stderr)
	return out.stdout
}

func drawnBoxes(t *testing.T, args ...string) string {
	t.Helper()
	return strings.Join(dottest.Read(drawn(t, args...)).Boxes, "\n") + "\n"
}

// untrainedModel saves a model and returns its path.
func untrainedModel(t *testing.T, config nn.MLPConfig) string {
	t.Helper()
	model, err := nn.NewMLP(config)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "model.safetensors")
	require.NoError(t, nn.Save(path, model))
	return path
}

func TestDotDrawsAFormula(t *testing.T) {
	boxes := func(flags ...string) string {
		return drawnBoxes(t, append([]string{"-x*y", "x=2", "y=3"}, flags...)...)
	}
	assert.Contains(t, boxes(), "x | value | 2 | grad | -3\ny | value | 3 | grad | -2\n")
	assert.Contains(t, boxes("--wrt", "y"), "x | value | 2\ny | value | 3 | grad | -2\n")
	assert.NotContains(t, boxes("--no-grad"), "grad")
	assert.Contains(t, boxes("--backward"), "grad x | −grad | value | -3\n")
	assert.Contains(t, boxes("--max-nodes", "3"), "2 nodes not shown")
	assert.Regexp(t, `ops fused.*grad x`, boxes("--compiled"))
	assert.NotContains(t, boxes("--compiled", "--wrt", "y"), "grad x")
	assert.NotContains(t, boxes("--compiled", "--no-grad"), "grad")
	assert.Contains(t, drawnBoxes(t, "1 + 2"), "value | 3")
	assert.Contains(t, drawnBoxes(t, "k = 3; k*x", "x=2"), "k | value | 3\n")
}

func TestDotDrawsAModel(t *testing.T) {
	for _, config := range []nn.MLPConfig{
		{Sizes: []int{5, 4, 3}, LayerNorm: true, Dropout: 0.5},
		{Sizes: []int{5, 1}, Precision: graph.Float64},
		{Sizes: []int{5, 4, 2}, Task: nn.Regress},
	} {
		path := untrainedModel(t, config)
		assert.Regexp(t, `0.weight \| shape \[\d 5\] \| value \| .* \| grad \| norm`, drawnBoxes(t, path))
		assert.Contains(t, dottest.Read(drawn(t, path)).Captions, "layer 1")
		assert.Equal(t, drawn(t, path), drawn(t, path))
		assert.NotRegexp(t, `0.weight \| shape.*grad`, drawnBoxes(t, path, "--wrt", "0.bias"))
		assert.NotRegexp(t, `grad|loss`, drawnBoxes(t, path, "--no-grad"))
		assert.Contains(t, drawnBoxes(t, path, "--backward"), "∂loss/∂0.weight")
		assert.Contains(t, drawnBoxes(t, path, "--compiled"), "grad 0.weight")
	}
}

func TestDotWritesFiles(t *testing.T) {
	for name, start := range map[string]string{"a.dot": "digraph", "a.gv": "digraph", "a.SVG": "<?xml", "a.png": "\x89PNG", "a.pdf": "%PDF"} {
		t.Run(name, func(t *testing.T) {
			if start != "digraph" {
				dottest.NeedGraphviz(t)
			}
			path := filepath.Join(t.TempDir(), name)
			out := adjoint(t, "dot", "x^2", "x=3", "-o", path)
			require.Zero(t, out.status, out.stderr)
			assert.Empty(t, out.stdout)
			content, err := os.ReadFile(path)
			require.NoError(t, err)
			assert.Equal(t, start, string(content[:len(start)]))
		})
	}
}

func TestDotSaysWhatIsWrong(t *testing.T) {
	model, folder := untrainedModel(t, nn.MLPConfig{Sizes: []int{2, 2}}), t.TempDir()
	t.Setenv("PATH", "")
	for _, c := range []struct {
		status int
		want   string
		args   []string
	}{
		{exitFailure, "apt install graphviz", []string{"x", "x=1", "-o", filepath.Join(folder, "a.svg")}},
		{exitFailure, "absent.safetensors", []string{"absent.safetensors"}},
		{exitFailure, "absent", []string{"x", "x=1", "-o", filepath.Join(folder, "absent", "a.dot")}},
		{exitWrongCall, "give a formula", nil},
		{exitWrongCall, "must end in .dot", []string{"x", "x=1", "-o", filepath.Join(folder, "a.jpg")}},
		{exitWrongCall, "no backward pass", []string{"x", "x=1", "--no-grad", "--backward"}},
		{exitWrongCall, "has shape [2]", []string{"x", "x=[1, 2]", "--backward"}},
		{exitWrongCall, "no variables", []string{"1 + 2", "--compiled"}},
		{exitWrongCall, "0.weight, 0.bias", []string{model, "--wrt", "w"}},
		{exitWrongCall, "0.weight, 0.bias", []string{model, "--wrt", "w", "--compiled"}},
		{exitWrongCall, "takes no values", []string{model, "x=1"}},
	} {
		out := adjoint(t, append([]string{"dot"}, c.args...)...)
		assert.Equal(t, c.status, out.status, c.args)
		assert.Contains(t, out.stderr, c.want)
		assert.NotContains(t, out.stderr, ".go:")
		assert.Empty(t, out.stdout)
	}
	left, err := os.ReadDir(folder)
	require.NoError(t, err)
	assert.Empty(t, left)
}

package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/adjoint/adjoint/nn"
	"github.com/adjoint/adjoint/nn/onnx"
)

func TestExport(t *testing.T) {
	const model = "../../nn/testdata/model-v1.safetensors"
	predictor, err := nn.Load(model)
	require.NoError(t, err)
	var want bytes.Buffer
	require.NoError(t, onnx.Write(&want, predictor))

	path := filepath.Join(t.TempDir(), "model.onnx")
	assert.Equal(t, outcome{0, "wrote " + path + "\n", ""}, adjoint(t, "export", model, "-o", path))
	assert.Equal(t, exitWrongCall, adjoint(t, "export", model).status)
	assert.Equal(t, exitFailure, adjoint(t, "export", "export.go", "-o", path).status)

	got, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, want.Bytes(), got, "a failed export leaves the earlier file")
}

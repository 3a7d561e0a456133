package main

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// check_onnx.py --save records the files that passed onnx.checker, and what ONNX Runtime made of them.
func TestWeWriteTheFilesThatONNXRuntimeRanAndPredictAsItDid(t *testing.T) {
	text, err := os.ReadFile("testdata/onnxruntime.json")
	require.NoError(t, err)
	var saved map[string]struct {
		SHA256      string
		Predictions []float64
	}
	require.NoError(t, json.Unmarshal(text, &saved))
	for name, s := range samples {
		stem := filepath.Join(t.TempDir(), name)
		got, err := s.write(stem)
		require.NoError(t, err)
		file, err := os.ReadFile(stem + ".onnx")
		require.NoError(t, err)
		sum := sha256.Sum256(file)
		assert.Equal(t, saved[name].SHA256, hex.EncodeToString(sum[:]), "%s.onnx has changed; run check_onnx.py --save", name)

		require.Len(t, got.Predictions, len(saved[name].Predictions), name)
		for i, want := range saved[name].Predictions {
			assert.InDelta(t, want, got.Predictions[i], 1e-5*max(1, math.Abs(want)), name)
		}
	}
}

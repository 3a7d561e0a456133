package onnx_test

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/nn"
	"github.com/adjoint/adjoint/nn/feature"
	"github.com/adjoint/adjoint/nn/onnx"
)

// internal/exchange tests the files themselves, against ONNX Runtime.

func ExampleWrite() {
	predictor, err := nn.Load("../testdata/model-v1.safetensors")
	if err != nil {
		log.Fatal(err)
	}
	var file bytes.Buffer
	if err := onnx.Write(&file, predictor); err != nil {
		log.Fatal(err)
	}
	fmt.Println("x has the columns", predictor.Encoder().FeatureNames())
	// Output: x has the columns [area town]
}

func TestRefusals(t *testing.T) {
	write := func(model nn.Model, encoder *feature.Encoder) error {
		predictor, err := nn.NewPredictor(model, encoder)
		require.NoError(t, err)
		return onnx.Write(io.Discard, predictor)
	}
	model, err := nn.NewMLP(nn.MLPConfig{Sizes: []int{1, 2, 1}})
	require.NoError(t, err)
	assert.ErrorContains(t, write(model.Layers(), nil), "only the built-in models")
	for _, c := range []feature.Column{{Name: "mass", Mean: 1e40, Scale: 1}, {Name: "mass", Scale: 1e-50}} {
		assert.ErrorContains(t, write(model, &feature.Encoder{Columns: []feature.Column{c}}), `column "mass"`)
	}
	model.Params()[3].Set(graph.NewTensor([]float64{math.NaN()}, 1))
	assert.ErrorContains(t, write(model, nil), "NaN")
}

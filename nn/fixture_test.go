package nn_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/nn"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func normal(seed uint64, p graph.Precision, shape ...int) *graph.Tensor {
	random := rand.New(rand.NewPCG(seed, 1))
	t := graph.Zeros(p, shape...)
	values := make([]float64, t.Size())
	for i := range values {
		values[i] = random.NormFloat64()
	}
	t.CopyFrom(graph.NewTensor(values, shape...))
	return t
}

// blobs returns rows whose class moves one input by distance.
func blobs(rows, inputs, classes int, distance float64) (x, y *graph.Tensor) {
	x, labels := normal(uint64(rows), graph.Float64, rows, inputs), make([]int32, rows)
	for row := range labels {
		labels[row] = int32(row % classes)
		graph.Data[float64](x)[row*inputs+row%classes] += distance
	}
	return x, graph.NewTensor(labels, rows)
}

func blobExamples(rows, inputs, classes int, distance float64) nn.Examples {
	return must(nn.NewExamples(blobs(rows, inputs, classes, distance)))
}

func mlp(sizes ...int) *nn.MLP { return must(nn.NewMLP(nn.MLPConfig{Sizes: sizes})) }

func train(t testing.TB, model nn.Model, examples nn.Examples, config nn.Config) *nn.History {
	t.Helper()
	history, err := nn.Train(t.Context(), model, examples, config)
	require.NoError(t, err)
	return history
}

func weights(model nn.Model) (all []float64) {
	for _, p := range model.Params() {
		all = append(all, p.Tensor().Floats()...)
	}
	return all
}

func nodes(g *graph.Graph, model nn.Model) (all []graph.Node) {
	for _, p := range model.Params() {
		all = append(all, g.Param(p))
	}
	return all
}

func evaluate(model nn.Model, examples nn.Examples) *nn.Metrics {
	return must(must(nn.NewPredictor(model, nil)).Evaluate(examples))
}

func sigmoid(z float64) float64 { return 1 / (1 + math.Exp(-z)) }

// branching is a model that reads a value, and so cannot be compiled.
type branching struct{ *nn.MLP }

func (b branching) Forward(x graph.Node) graph.Node {
	_ = x.Tensor()
	return b.MLP.Forward(x)
}

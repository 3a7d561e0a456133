package bench

import (
	"testing"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/nn"
	"github.com/adjoint/adjoint/ops"
)

// variety shows that the speed is general. Nothing is tuned on these.
var variety = []named{
	{"odd-batch-1", training{batch: 1, MLPConfig: nn.MLPConfig{Sizes: []int{100, 37, 3}}}},
	{"odd-batch-7", training{batch: 7, MLPConfig: nn.MLPConfig{Sizes: []int{100, 37, 3}}}},
	{"odd-batch-1000", training{batch: 1000, MLPConfig: nn.MLPConfig{Sizes: []int{100, 37, 3}}}},
	{"tanh", training{batch: 64, MLPConfig: nn.MLPConfig{Sizes: []int{120, 72, 72, 5}, Activation: nn.Tanh}}},
	{"gelu", training{batch: 200, MLPConfig: nn.MLPConfig{Sizes: []int{250, 500, 250, 20}, Activation: nn.GELU}}},
	{"squared-error", training{batch: 96, MLPConfig: nn.MLPConfig{Sizes: []int{13, 50, 50, 1}, Task: nn.Regress}}},
	{"float64", training{batch: 50, MLPConfig: nn.MLPConfig{Sizes: []int{200, 100, 10}, Precision: graph.Float64}}},
	{"dropout", training{batch: 100, MLPConfig: nn.MLPConfig{Sizes: []int{300, 200, 100, 10}, Dropout: 0.2}}},
	{"logreg-tall", training{batch: 100_000, MLPConfig: nn.MLPConfig{Sizes: []int{20, 1}}}},
	{"scalar-springs", scalars{size: 700, f: springs}},
}

func BenchmarkVariety(b *testing.B) { benchmarkEach(b, variety) }

// springs is the energy of a chain of Morse bonds in a periodic potential.
func springs(x []graph.Node) graph.Node {
	energy := x[0].Graph().Scalar("", 0)
	for i := range len(x) - 1 {
		bond := ops.Square(ops.Sub(1, ops.Exp(ops.Sub(x[i], x[i+1]))))
		energy = ops.Sub(ops.Add(energy, bond), ops.Cos(x[i]))
	}
	return energy
}

// BenchmarkSmallOp is the cost of one eager call, where the arithmetic is next to nothing.
func BenchmarkSmallOp(b *testing.B) {
	for _, op := range []struct {
		name string
		call func(x graph.Node) graph.Node
	}{
		{"add", func(x graph.Node) graph.Node { return ops.Add(x, x) }},
		{"sum", func(x graph.Node) graph.Node { return ops.Sum(x, 1) }},
		{"matmul", func(x graph.Node) graph.Node { return ops.MatMul(x, ops.Transpose(x)) }},
		{"softplus", ops.Softplus},
		{"log-softmax", func(x graph.Node) graph.Node { return ops.LogSoftmax(x, 1) }},
	} {
		b.Run(op.name, func(b *testing.B) {
			g, x := graph.New(), graph.NewParam("x", normal(seeded(), graph.Float64, 2, 5))
			repeat(b, func() {
				g.Reset()
				op.call(g.Param(x))
			})
		})
	}
}

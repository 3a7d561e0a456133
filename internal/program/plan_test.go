package program_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/program"
	"github.com/adjoint/adjoint/nn"
	"github.com/adjoint/adjoint/ops"
)

func summarise(t *testing.T, f graph.Func, in ...*graph.Tensor) program.Summary {
	return program.Summarise(func() {
		_, err := graph.Compile(f, graph.Float32).Run(in...)
		require.NoError(t, err)
	})
}

func summariseTraining(t *testing.T, batch int, sizes ...int) program.Summary {
	model, err := nn.NewMLP(nn.MLPConfig{Sizes: sizes})
	require.NoError(t, err)
	optimizer, err := nn.NewOptimizer(nn.Adam{}, model.Params())
	require.NoError(t, err)
	return summarise(t, func(in []graph.Node) []graph.Node {
		loss := ops.Mean(nn.CrossEntropy(model.Forward(in[0]), in[1]))
		optimizer.Minimize(loss)
		return []graph.Node{loss}
	}, graph.Zeros(graph.Float32, batch, sizes[0]), graph.NewTensor(make([]int32, batch), batch))
}

func TestScratchStaysNearTheLiveValues(t *testing.T) {
	for _, sizes := range [][]int{{32, 64, 32, 10}, {128, 784, 256, 128, 10}, {1000, 100, 37, 3}, {209, 3000, 1}, {256, 600, 700, 800, 10}, {64, 90, 90, 90, 90, 90, 90, 90, 5}} {
		s := summariseTraining(t, sizes[0], sizes[1:]...)
		t.Logf("batch and sizes %v: scratch is %.2f times the live values, and partial sums %.2f", sizes, float64(s.Scratch)/float64(s.Live), float64(s.Partials)/float64(s.Live))
		assert.LessOrEqual(t, 2*s.Scratch, 3*s.Live, "%v", sizes)
		assert.LessOrEqual(t, 16*s.Partials, sizes[0]*slices.Max(sizes[1:]), "%v: partial sums are small beside the batch", sizes)
	}
}

func TestTrainingNeedsFewBarriers(t *testing.T) {
	assert.Equal(t, 3, summariseTraining(t, 96, 700, 300, 100, 10).ParallelPhases, "a wide first layer, the rest, and the weights")
	assert.Equal(t, 1, summariseTraining(t, 300, 2000, 1).ParallelPhases, "a linear model reads its data once")
}

func TestElementwiseWorkFusesWithItsGradient(t *testing.T) {
	s := summarise(t, func(in []graph.Node) []graph.Node {
		y := ops.Sum(ops.Mul(ops.Sin(in[0]), ops.Softplus(in[0])))
		return append(graph.Grad(y, in[0]), y)
	}, graph.Zeros(graph.Float32, 1<<20))
	assert.Equal(t, 2, s.Steps)
	assert.Less(t, s.Scratch, 1<<16)
}

func TestAPolynomialsDerivativesNeedNoGeneralPower(t *testing.T) {
	const size = 1000
	w := graph.NewParam("w", graph.Zeros(graph.Float32, size))
	cost := func(exponent float64) float64 {
		return summarise(t, func(in []graph.Node) []graph.Node {
			x := in[0].Graph().Param(w)
			return graph.Grad(ops.Sum(ops.Mul(in[0], ops.Pow(x, exponent))), x)
		}, graph.Zeros(graph.Float32, size)).Cost
	}
	for _, exponent := range []float64{1, 2, 3} {
		assert.Less(t, cost(exponent), cost(1.7)/3, "exponent %v", exponent)
	}
}

func chain(x graph.Node) graph.Node {
	sum := x.Graph().Scalar("", 0)
	for i := range x.Size() - 1 {
		sum = ops.Add(sum, ops.Exp(ops.Mul(ops.Sub(ops.Index(x, i+1), ops.Index(x, i)), float64(i%7))))
	}
	return sum
}

func TestALoopOfScalarsBecomesVectorSteps(t *testing.T) {
	steps := func(n int) int {
		return summarise(t, func(in []graph.Node) []graph.Node { return graph.Grad(chain(in[0]), in[0]) }, graph.Zeros(graph.Float32, n)).Steps
	}
	assert.Equal(t, steps(700), steps(7000))
}

// BenchmarkCompile times recording, compiling and the first run.
func BenchmarkCompile(b *testing.B) {
	b.Run("mlp-step", func(b *testing.B) {
		model, err := nn.NewMLP(nn.MLPConfig{Sizes: []int{784, 256, 128, 10}})
		require.NoError(b, err)
		optimizer, err := nn.NewOptimizer(nn.Adam{}, model.Params())
		require.NoError(b, err)
		x, labels := graph.Zeros(graph.Float32, 128, 784), graph.NewTensor(make([]int32, 128), 128)
		for b.Loop() {
			_, err := graph.Compile(func(in []graph.Node) []graph.Node {
				optimizer.Minimize(ops.Mean(nn.CrossEntropy(model.Forward(in[0]), in[1])))
				return nil
			}, graph.Float32).Run(x, labels)
			require.NoError(b, err)
		}
	})
	recurrence := func(x graph.Node) graph.Node {
		y := ops.Index(x, 0)
		for i := range x.Size() {
			y = ops.Sin(ops.Add(ops.Mul(y, 0.5), ops.Square(ops.Index(x, i))))
		}
		return y
	}
	for name, f := range map[string]func(graph.Node) graph.Node{"sum": chain, "recurrence": recurrence} {
		for _, n := range []int{1e4, 1e5, 1e6} {
			b.Run(fmt.Sprintf("%s/%d-scalar-ops", name, n), func(b *testing.B) {
				x := graph.Zeros(graph.Float64, n/4)
				for b.Loop() {
					_, err := graph.Compile(func(in []graph.Node) []graph.Node { return graph.Grad(f(in[0]), in[0]) }).Run(x)
					require.NoError(b, err)
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/scalar-op")
			})
		}
	}
}

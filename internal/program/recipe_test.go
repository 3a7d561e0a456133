package program_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/ops"
)

func waves(rows, cols int) *graph.Tensor {
	values := make([]float64, rows*cols)
	for i := range values {
		values[i] = 2 + math.Sin(float64(i*i))
	}
	return graph.NewTensor(values, rows, cols)
}

// mixture applies ops that look alike, and differ only in an offset, a scalar or a shared argument.
func mixture(x graph.Node, scalar float64) graph.Node {
	first, second := ops.Index(x, 0), ops.Index(x, 1)
	return ops.Concat(0,
		ops.LogSoftmax(first, 0), ops.LogSoftmax(second, 0), ops.Mul(first, first), ops.Mul(first, second),
		ops.Pow(first, scalar), ops.Mul(first, scalar), ops.Clip(second, scalar, scalar+1), ops.Std(x, 0),
		ops.MatMul(ops.Sum(x, 1), x), ops.Exp(ops.Slice(first, 0, -1, math.MinInt, -1)))
}

func TestEagerBitsDoNotDependOnWhatRanBefore(t *testing.T) {
	used := graph.New(graph.Float32)
	for round := range 900 { // enough shapes to fill the cookbook several times
		x, scalar := waves(2+round%3, 2+round%200), float64(round%19)/4-1
		used.Reset()
		want := mixture(graph.New(graph.Float32).Tensor("x", x), scalar).Tensor()
		require.Equal(t, want, mixture(used.Tensor("x", x), scalar).Tensor(), "round %d", round)
	}
}

func TestAChangingScalarNeedsNoNewRecipe(t *testing.T) {
	g, x, scalar := graph.New(), waves(2, 5), 0.1
	assert.Zero(t, testing.AllocsPerRun(20, func() {
		g.Reset()
		scalar += 0.001
		mixture(g.Tensor("x", x), scalar)
	}))
}

func TestIntegersDoNotFollowARecipeForNumbers(t *testing.T) {
	g := graph.New()
	numbers, integers := g.Tensor("x", graph.NewTensor([]float64{1, 2}, 2)), g.Tensor("i", graph.NewTensor([]int32{1, 2}, 2))
	assert.False(t, ops.Concat(0, numbers, numbers).IsInteger())
	assert.True(t, ops.Concat(0, integers, integers).IsInteger())
	ops.Exp(numbers)
	require.ErrorContains(t, graph.Try(func() { ops.Exp(integers) }), "integer node")
}

func TestARecipeOutlivesItsFailure(t *testing.T) {
	g := graph.New()
	loss := func(label int32) float64 {
		return ops.CrossEntropy(g.Tensor("z", graph.Zeros(graph.Float64, 1, 4)), g.Tensor("y", graph.NewTensor([]int32{label}, 1))).Float()
	}
	require.ErrorContains(t, graph.Try(func() { loss(4) }), "label 4")
	assert.InDelta(t, math.Log(4), loss(3), 1e-15)
}

package ops_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/ops"
)

// eachUnaryOp visits the table's elementwise ops of one argument.
func eachUnaryOp(t *testing.T, test func(t *testing.T, f func(x graph.Node) graph.Node)) {
	tested := 0
	for name, row := range table {
		trial := row(&draw{Rand: rand.New(rand.NewPCG(0, 0)), shape: []int{2}})
		f := func(x graph.Node) graph.Node { return trial.f([]graph.Node{x}) }
		x := graph.New().Tensor("x", trial.at[0])
		// These rows wrap their op in arithmetic.
		wrapped := name == "StopGradient" || name == "ToFloat" || name == "ToInt" || name == "OneHot"
		if len(trial.at) == 1 && !wrapped && graph.IsElementwise(f(x), x) {
			t.Run(name, func(t *testing.T) { test(t, f) })
			tested++
		}
	}
	require.Greater(t, tested, 30)
}

// orders returns the value and the first three derivatives of an elementwise function.
func orders(f func(x graph.Node) graph.Node, p graph.Precision, at *graph.Tensor) (all [][]float64) {
	x := graph.New(p).Tensor("x", at)
	for y := f(x); len(all) < 4; y = graph.Grad(ops.Sum(y), x)[0] {
		all = append(all, y.Tensor().Floats())
	}
	return all
}

// What would overflow or cancel on the way does so much sooner in float32.
func TestFloat32FollowsFloat64OverItsWholeRange(t *testing.T) {
	points := []float32{0}
	for _, size := range []float32{1e-37, 1e-25, 1e-12, 1e-6, 1e-3, 0.4, 0.99999, 3.3, 7.7, 12.1, 20.3, 40.4, 85.5, 88.6, 89.3, 200.5, 1e6 + 0.5, 1e12, 1e18, 1e25, 3e38} {
		points = append(points, size, -size)
	}
	at := graph.NewTensor(points, len(points))
	eachUnaryOp(t, func(t *testing.T, f func(graph.Node) graph.Node) {
		single := orders(f, graph.Float32, at)
		for order, double := range orders(f, graph.Float64, at)[:3] {
			for i, want := range double {
				got, rounded := single[order][i], float64(float32(want))
				const subnormal = 0x1p-126
				if got != rounded && !(math.Abs(got-want) <= 5e-5*math.Abs(want)+subnormal) && !(math.IsNaN(got) && math.IsNaN(want)) {
					t.Errorf("derivative %d at %v is %v in float32 and %v in float64", order, points[i], got, want)
				}
			}
		}
	})
}

func TestAnUnselectedElementAddsNothingToAnyOrder(t *testing.T) {
	at := graph.NewTensor([]float64{math.NaN(), math.Inf(1), math.Inf(-1), 0, -1, 1, 1e308, 0.5}, 8)
	eachUnaryOp(t, func(t *testing.T, f func(graph.Node) graph.Node) {
		guarded := orders(func(x graph.Node) graph.Node { return ops.Where(ops.Equal(x, 0.5), f(ops.Sqrt(x)), 0) }, graph.Float64, at)
		plain := orders(func(x graph.Node) graph.Node { return f(ops.Sqrt(x)) }, graph.Float64, at)
		for order, got := range guarded {
			require.Equal(t, make([]float64, 7), got[:7], "derivative %d", order)
			require.InDelta(t, plain[order][7], got[7], 1e-12, "derivative %d", order)
		}
	})
}

// Some derivatives are ops of their own, whose rules are first used at the third order and the fourth.
func TestEveryOpToFourthOrder(t *testing.T) {
	for name, row := range table {
		trial := row(&draw{Rand: rand.New(rand.NewPCG(7, 0)), shape: []int{2, 2}})
		second := func(in []graph.Node) graph.Node {
			y := trial.f(in)
			for range 2 {
				var parts []graph.Node
				for _, grad := range graph.Grad(ops.Sum(ops.Sin(ops.Div(y, 4))), in...) {
					parts = append(parts, ops.Reshape(grad, grad.Size()))
				}
				y = ops.Concat(0, parts...)
			}
			return y
		}
		require.NoError(t, graph.CheckGrad(second, trial.at...), name)
	}
}

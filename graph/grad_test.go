package graph_test

import (
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/property"
	"github.com/adjoint/adjoint/ops"
)

func vector(values ...float64) *graph.Tensor { return graph.NewTensor(values, len(values)) }

func floats(n graph.Node) []float64 { return n.Tensor().Floats() }

func TestGradOfInnerAndUnrelatedNodes(t *testing.T) {
	g := graph.New()
	x, unused := g.Scalar("x", 3), g.Tensor("unused", vector(1, 2))
	square := ops.Square(x)
	y := ops.Mul(square, x)
	later := g.Scalar("later", 1)
	for range 2 {
		d := graph.Grad(y, x, square, y, unused, later, x)
		assert.Equal(t, "[27 3 1 [0 0] 0 27]", fmt.Sprint(d))
	}
}

func TestNestedGradientsKeepTheirVariablesApart(t *testing.T) {
	derivative := func(f func(graph.Node) graph.Node, at graph.Node) graph.Node {
		at = graph.Identity(at)
		return graph.Grad(f(at), at)[0]
	}
	outer := derivative(func(x graph.Node) graph.Node {
		return ops.Mul(x, derivative(func(y graph.Node) graph.Node { return ops.Add(x, y) }, x))
	}, graph.New().Scalar("x", 1))
	assert.Equal(t, 1.0, outer.Float())
}

func TestProductsWithJacobianAndHessian(t *testing.T) {
	g := graph.New()
	x, s := g.Tensor("x", vector(1, 2)), g.Scalar("s", 3)
	y := ops.Mul(ops.Square(x), s)
	assert.Equal(t, "[[[6 0] [0 12]] [1 4]]", fmt.Sprint(graph.Jacobian(y, x, s)))
	assert.Equal(t, "[[60 12] 14]", fmt.Sprint(graph.VJP(y, g.Tensor("", vector(10, 1)), x, s)))
	total := ops.Sum(y)
	assert.Equal(t, "[[6 0 2] [0 6 4] [2 4 0]]", graph.Hessian(total, x, s).String())
	v := []graph.Node{g.Tensor("", vector(1, 10)), g.Scalar("", 100)}
	assert.Equal(t, "[[206 460] 42]", fmt.Sprint(graph.HVP(total, []graph.Node{x, s}, v)))
	assert.True(t, graph.IsElementwise(y, x, s))
	assert.False(t, graph.IsElementwise(total, s))
}

func TestALongChainNeedsNoStack(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(1 << 20))
	g := graph.New()
	x := g.Scalar("x", 1)
	y := x
	for range 300_000 {
		y = ops.Add(y, x)
	}
	assert.Equal(t, 300_001.0, graph.Grad(y, x)[0].Float())
}

func BenchmarkScalarChain(b *testing.B) {
	for _, n := range []int{1e5, 1e6, 1e7} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				x := graph.New().Scalar("x", 1)
				y := x
				for range n / 2 {
					y = ops.Sin(ops.Add(y, x))
				}
				graph.Grad(y, x)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/scalar-op")
		})
	}
}

// counted is the identity, and counts the calls of its derivative.
type counted struct{ calls *int }

func (counted) Name() string                    { return "counted" }
func (counted) Compose(c graph.Call) graph.Node { return c.Arg(0) }
func (op counted) Derivative(_ graph.Call, _ int, d graph.Node) graph.Node {
	*op.calls++
	return d
}

func TestGradVisitsOnlyWhatLiesBetween(t *testing.T) {
	g, calls := graph.New(), 0
	count := func(x graph.Node) graph.Node { return graph.Apply(counted{&calls}, x) }
	x, other := count(g.Scalar("x", 1)), g.Scalar("other", 2)
	for range 1000 {
		count(x)
	}
	assert.Equal(t, 2.0, graph.Grad(ops.Mul(count(x), count(other)), x)[0].Float())
	assert.Equal(t, 1, calls)
}

// A chain of any views must pick what plain indexing picks, and count each pick in the gradient.
func TestViewsOfViews(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		const size = 24
		want := make([]float64, size)
		for i := range want {
			want[i] = float64(i)
		}
		x := graph.New().Tensor("x", graph.NewTensor(slices.Clone(want), 2, 3, 4))
		y := x
		for range rapid.IntRange(1, 4).Draw(t, "views") {
			shape := rapid.SliceOfN(rapid.IntRange(1, 4), 0, 3).Draw(t, "shape")
			strides := rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 1, 2, 3, 4, 6, 12, -1, -4}), len(shape), len(shape)).Draw(t, "strides")
			positions := []int{rapid.IntRange(0, len(want)-1).Draw(t, "offset") * rapid.IntRange(0, 1).Draw(t, "moved")}
			for axis, n := range shape {
				var next []int
				for _, p := range positions {
					for i := range n {
						next = append(next, p+i*strides[axis])
					}
				}
				positions = next
			}
			err := graph.Try(func() { y = graph.View(y, positions[0], shape, strides) })
			if slices.Min(positions) < 0 || slices.Max(positions) >= len(want) {
				require.ErrorContains(t, err, "reach outside")
				continue
			}
			require.NoError(t, err)
			picked := make([]float64, len(positions))
			for i, p := range positions {
				picked[i] = want[p]
			}
			want = picked
		}
		require.Equal(t, want, floats(y))
		gradient := make([]float64, size)
		for _, v := range want {
			gradient[int(v)] += 2 * v
		}
		require.Equal(t, gradient, floats(graph.Grad(ops.Sum(ops.Square(y)), x)[0]))
	})
}

func TestFindNonFinite(t *testing.T) {
	g := graph.New()
	x := g.Tensor("x", vector(4, -1, 0))
	root := ops.Sqrt(ops.Abs(x))
	assert.Nil(t, graph.FindNonFinite(x, root))
	for want, n := range map[string]graph.Node{
		"log(-1) gave NaN in the forward pass":                       ops.Sum(ops.Exp(ops.Transpose(ops.Log(x)))),
		"div(1, 0) gave +Inf in the forward pass":                    ops.Where(ops.Greater(x, 0), ops.Log(x), ops.Div(1, x)),
		"the derivative of sqrt(0) gave +Inf in the backward pass":   graph.Grad(ops.Sum(root), x)[0],
		"the input bad holds NaN":                                    ops.Add(x, g.Scalar("bad", math.NaN())),
		"mul(0, +Inf) gave NaN in the forward pass":                  ops.Mul(x, math.Inf(1)),
		"sum([1e+308 1e+308]) gave +Inf in the forward pass":         ops.Sum(g.Tensor("big", vector(1e308, 1e308))),
		"the derivative of pow(-1, 2) gave NaN in the backward pass": exponentSlope(g),
	} {
		assert.Equal(t, want, graph.FindNonFinite(n).String())
	}
}

func exponentSlope(g *graph.Graph) graph.Node {
	exponent := g.Scalar("p", 2)
	return graph.Grad(ops.Pow(-1, exponent), exponent)[0]
}

func allocatedBy(f func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

func TestReadingElementsThroughViewsIsLinear(t *testing.T) {
	const n = 2000
	g := graph.New()
	x := g.Tensor("x", graph.NewTensor(slices.Concat(make([]float64, n), slices.Repeat([]float64{4}, n)), 2, n))
	roots, sum := ops.Sqrt(x), g.Scalar("", 0)
	var row graph.Node
	for i := range n {
		row = ops.Index(roots, 1)
		sum = ops.Add(sum, ops.Add(ops.Index(row, i), ops.Mul(ops.Index(ops.Transpose(roots), i, 1), i)))
	}
	var d []graph.Node
	assert.Less(t, allocatedBy(func() { d = graph.Grad(sum, x, row) }), 4*n*n, "half a row of zeros for each read")
	want := make([]float64, 2*n)
	for i := range n {
		want[n+i] = float64(1+i) / 4
	}
	assert.Equal(t, want, floats(d[0]))
	assert.Equal(t, append(make([]float64, n-1), 1), floats(d[1]))
}

func TestGradCrossesGapsOfAnyLength(t *testing.T) {
	g := graph.New()
	x := g.Scalar("x", 1)
	y := x
	for i, gap := range []int{5000, 0, 1, 127, 128, 129, 20000, 256, 3000} {
		early := ops.Neg(x)
		for range gap {
			ops.Neg(x)
		}
		y = ops.Sub(y, ops.Sum(ops.Stack(0, early, early, early)))
		assert.Equal(t, float64(4+3*i), graph.Grad(y, x)[0].Float())
	}
}

func BenchmarkManyGradientsOnOneTape(b *testing.B) {
	for _, n := range []int{1e3, 1e5} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				x := graph.New().Scalar("x", 1)
				for i := range n {
					graph.Grad(ops.Sin(ops.Mul(x, i)), x)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/gradient")
		})
	}
}

func TestAStrideThatIsNeverTakenMayBeAnything(t *testing.T) {
	x := graph.New().Tensor("x", graph.Zeros(graph.Float64, 1<<17))
	d := graph.Grad(ops.Sum(graph.View(x, 7, []int{1}, []int{math.MaxInt})), x)[0]
	assert.Equal(t, 1.0, floats(d)[7])
}

func TestMuchRepeatedIndicesAddUpAccuratelyInFloat32(t *testing.T) {
	const n = 300_000
	g := graph.New(graph.Float32)
	x, groups := g.Tensor("x", graph.Zeros(graph.Float32, 2, 2, 2)), slices.Repeat([]int32{0, 1, 1}, n)
	picked := ops.Take(x, g.Tensor("groups", graph.NewTensor(groups, 3*n)), 1)
	d := graph.Grad(ops.Sum(ops.Mul(picked, g.Tensor("", graph.NewTensor([]float64{0.1, 0.2, 0.3, 0.4}, 2, 1, 2)))), x)[0]
	assert.InEpsilonSlice(t, []float64{0.1 * n, 0.2 * n, 0.2 * n, 0.4 * n, 0.3 * n, 0.4 * n, 0.6 * n, 0.8 * n}, floats(d), 2e-5)

	const rows, width = 20_000, 40 // wide enough to be cut by columns
	table := g.Tensor("table", graph.Zeros(graph.Float32, 2, width))
	picked = ops.Take(table, g.Tensor("groups", graph.NewTensor(groups[:3*rows], 3*rows)), 0)
	want := slices.Concat(slices.Repeat([]float64{0.1 * rows}, width), slices.Repeat([]float64{0.2 * rows}, width))
	assert.InEpsilonSlice(t, want, floats(graph.Grad(ops.Sum(ops.Mul(picked, 0.1)), table)[0]), 2e-5)
}

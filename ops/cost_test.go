package ops_test

import (
	"fmt"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/ops"
)

// Added one by one, float32 ones stop counting at 2²⁴.
func TestLongFloat32SumsKeepCounting(t *testing.T) {
	const n = 20_000_000
	ones, g := slices.Repeat([]float32{1}, 2*n), graph.New(graph.Float32)
	x := g.Param(graph.NewParam("ones", graph.NewTensor(ones, 2*n)))
	for _, c := range []struct {
		axis  int
		shape []int
	}{{0, []int{n}}, {0, []int{n, 2}}, {1, []int{2, n}}, {1, []int{1, n, 2}}} {
		means := ops.Mean(graph.View(x, 0, c.shape, nil), c.axis).Tensor().Floats()
		assert.Equal(t, slices.Repeat([]float64{1}, len(means)), means, "%+v", c)
	}
	half := ops.Slice(x, 0, 0, n, 1)
	assert.Equal(t, float64(n), ops.Index(ops.CumSum(half, 0), -1).Float())

	scale := g.Scalar("scale", 2)
	assert.Equal(t, float64(n), graph.Grad(ops.Sum(ops.Mul(half, scale)), scale)[0].Float())
}

func sumOfSquaresOneByOne(x graph.Node) graph.Node {
	total := x.Graph().Scalar("", 0)
	for i := range x.Size() {
		total = ops.Add(total, ops.Square(ops.Index(x, i)))
	}
	return total
}

// A tensor of zeros for each read would be 80 GB here.
func TestReadingElementsOneByOneIsLinear(t *testing.T) {
	const n = 100_000
	x := graph.New().Tensor("x", graph.NewTensor(slices.Repeat([]float64{3}, n), n))
	var gradient graph.Node
	allocated := bytesAllocatedBy(func() { gradient = graph.Grad(sumOfSquaresOneByOne(x), x)[0] })
	assert.Equal(t, slices.Repeat([]float64{6}, n), gradient.Tensor().Floats())
	assert.Less(t, allocated, uint64(10_000*n))
}

func bytesAllocatedBy(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func BenchmarkReadOneByOne(b *testing.B) {
	for _, n := range []int{1000, 10_000, 100_000, 1_000_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			g, data := graph.New(), graph.Zeros(graph.Float64, n)
			for b.Loop() {
				g.Reset()
				x := g.Tensor("x", data)
				graph.Grad(sumOfSquaresOneByOne(x), x)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/float64(n), "ns/element")
		})
	}
}

func BenchmarkHessianVectorProduct(b *testing.B) {
	for _, n := range []int{16, 256} {
		for _, product := range []bool{false, true} {
			b.Run(fmt.Sprintf("n=%d/product=%v", n, product), func(b *testing.B) {
				g, weights := graph.New(), graph.New().Uniform(n, n).Tensor()
				for b.Loop() {
					g.Reset()
					w := []graph.Node{g.Tensor("w", weights)}
					hidden := ops.Tanh(ops.Div(ops.MatMul(g.Tensor("x", weights), w[0]), n))
					if y := ops.Mean(ops.LogSumExp(ops.MatMul(hidden, w[0]), 1)); product {
						graph.HVP(y, w, w)
					} else {
						graph.Grad(y, w...)
					}
				}
			})
		}
	}
}

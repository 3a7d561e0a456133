package ops_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/ops"
)

func TestEachGroupOfANormHasItsOwnRange(t *testing.T) {
	for p, huge := range map[graph.Precision]float64{graph.Float32: 0x1p100, graph.Float64: 0x1p900} {
		g := graph.New(p)
		scales := []float64{1, huge, 1 / huge, 0, math.Inf(1)}
		x := ops.Mul(g.Tensor("", graph.NewTensor([]float64{3, -4}, 2, 1)), g.Tensor("", graph.NewTensor(scales, 5)))
		want := []float64{5, 5 * huge, 5 / huge, 0, math.Inf(1)}
		assert.Equal(t, want, ops.Norm(x, 0).Tensor().Floats())
		assert.Equal(t, want, ops.Norm(ops.Transpose(x), 1).Tensor().Floats())
		assert.Equal(t, want, ops.Norm(ops.Reshape(x, 2, 5, 1), 0, 2).Tensor().Floats())
	}
}

func TestNormsOfLongRows(t *testing.T) {
	for _, shape := range [][2]int{{1, 300_001}, {3, 70_001}, {401, 1003}, {5000, 7}} {
		rows, cols := shape[0], shape[1]
		values, want := make([]float64, rows*cols), make([]float64, rows)
		for i := range values {
			values[i] = math.Sin(float64(i))
			want[i/cols] = math.Hypot(want[i/cols], values[i])
		}
		x := graph.NewTensor(values, rows, cols)
		assert.InEpsilonSlice(t, want, ops.Norm(graph.New().Tensor("x", x), 1).Tensor().Floats(), 1e-12, "%v, eager", shape)
		out, err := graph.Compile(func(in []graph.Node) []graph.Node { return []graph.Node{ops.Norm(in[0], 1)} }).Run(x)
		require.NoError(t, err)
		assert.InEpsilonSlice(t, want, out[0].Floats(), 1e-12, "%v, compiled", shape)
	}
}

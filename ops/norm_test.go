package ops_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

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

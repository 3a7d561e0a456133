package program_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/ops"
)

// Whole numbers make every result exact.
func wholeNumbers(shape ...int) *graph.Tensor {
	t := graph.Zeros(graph.Float64, shape...)
	random := rand.New(rand.NewPCG(1, uint64(t.Size())))
	for i := range t.Size() {
		graph.Data[float64](t)[i] = float64(random.IntN(7) - 3)
	}
	return t
}

// These products are large enough to take the elementwise work that follows them block by block.
func TestWorkAfterALargeProductEqualsEager(t *testing.T) {
	const m, n, k = 400, 360, 200
	for name, update := range map[string]func(w, a, b, square graph.Node) graph.Node{
		"an update":      func(w, a, b, _ graph.Node) graph.Node { return ops.Sub(w, ops.Mul(ops.MatMul(a, b), 2)) },
		"a bias":         func(_, a, b, square graph.Node) graph.Node { return ops.Add(ops.MatMul(a, b), ops.Index(square, 1)) },
		"its own factor": func(w, _, _, square graph.Node) graph.Node { return ops.Add(ops.MatMul(w, square), 1) },
		"a factor that is made in the loop": func(w, _, _, square graph.Node) graph.Node {
			return ops.MatMul(ops.Abs(ops.MatMul(ops.Abs(w), square)), square)
		},
		"a result with a second reader": func(_, a, b, square graph.Node) graph.Node {
			c := ops.MatMul(a, b)
			return ops.Add(ops.MatMul(ops.Abs(c), square), c)
		},
		"the result's last column": func(_, a, b, _ graph.Node) graph.Node {
			c := ops.MatMul(a, b)
			return ops.Sub(c, ops.Reshape(ops.Index(ops.Transpose(c), n-1), m, 1))
		},
	} {
		in := []*graph.Tensor{wholeNumbers(m, k), wholeNumbers(k, n), wholeNumbers(n, n)}
		w := graph.NewParam("w", wholeNumbers(m, n))
		g := graph.New()
		want := update(g.Param(w), g.Tensor("a", in[0]), g.Tensor("b", in[1]), g.Tensor("square", in[2])).Tensor().Floats()
		_, err := graph.Compile(func(in []graph.Node) []graph.Node {
			g := in[0].Graph()
			g.Update(w, update(g.Param(w), in[0], in[1], in[2]))
			return nil
		}).Run(in...)
		require.NoError(t, err)
		require.True(t, slices.Equal(want, w.Tensor().Floats()), name)
	}
}

package program_test

import (
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/program"
	"github.com/adjoint/adjoint/ops"
)

// Large tensors take paths of their own. These tests hold them against plain loops.

// bothWays returns the first output of f, eagerly and compiled.
func bothWays(t *testing.T, p graph.Precision, f graph.Func, in ...*graph.Tensor) [2][]float64 {
	g := graph.New(p)
	var nodes []graph.Node
	for _, x := range in {
		nodes = append(nodes, g.Tensor("x", x))
	}
	out, err := graph.Compile(f, p).Run(in...)
	require.NoError(t, err)
	return [2][]float64{f(nodes)[0].Tensor().Floats(), out[0].Floats()}
}

func TestAResultTooLargeForTheCaches(t *testing.T) {
	const rows, cols = 2100, 2003
	x, row := wholeNumbers(rows, cols), wholeNumbers(cols)
	want := x.Floats()
	for i := range want {
		want[i] = 2*want[i] + graph.Data[float64](row)[i%cols]
	}
	f := func(in []graph.Node) []graph.Node { return []graph.Node{ops.Add(ops.Mul(in[0], 2), in[1])} }
	for _, got := range bothWays(t, graph.Float64, f, x, row) {
		require.True(t, slices.Equal(want, got))
	}
}

func TestAVarianceStoresNothingOfFullSize(t *testing.T) {
	x, mean, want := wholeNumbers(1000, 701), 0.0, 0.0
	for _, v := range x.Floats() {
		mean += v / float64(x.Size())
	}
	for _, v := range x.Floats() {
		want += (v - mean) * (v - mean) / float64(x.Size())
	}
	f := func(in []graph.Node) []graph.Node { return []graph.Node{ops.Std(in[0])} }
	for _, got := range bothWays(t, graph.Float64, f, x) {
		assert.InEpsilon(t, math.Sqrt(want), got[0], 1e-10)
	}
	assert.Less(t, summarise(t, f, x).Scratch, x.Size()/16)
}

func TestThreadsMergeALargePartialSum(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	const rows, cols = 1030, 8203
	x, weights := wholeNumbers(rows, cols), wholeNumbers(rows)
	want := make([]float64, cols)
	for i, v := range x.Floats() {
		want[i%cols] += v * (1 + graph.Data[float64](weights)[i/cols])
	}
	f := func(in []graph.Node) []graph.Node {
		return []graph.Node{ops.Add(ops.MatMul(in[1], in[0]), ops.Sum(in[0], 0))}
	}
	for _, threads := range []int{1, 2} {
		runtime.GOMAXPROCS(threads)
		for _, got := range bothWays(t, graph.Float32, f, x, weights) {
			require.True(t, slices.Equal(want, got))
		}
	}
}

func TestIntegersOfAnySizeMoveUnchanged(t *testing.T) {
	// As the bits of a float32, some of these are signalling NaNs.
	extremes := slices.Repeat([]int32{math.MinInt32, math.MaxInt32, -1, -1<<22 - 1, 0x7f800001, 0, 1<<24 + 1}, 3000)
	x := graph.NewTensor(extremes, 3000, 7)
	f := func(in []graph.Node) []graph.Node {
		column := ops.Reshape(ops.Transpose(in[0]), -1)
		return []graph.Node{ops.Slice(ops.Concat(0, column, column), 0, 0, len(extremes), 3000)}
	}
	for _, p := range []graph.Precision{graph.Float32, graph.Float64} {
		for _, got := range bothWays(t, p, f, x) {
			assert.Equal(t, x.Floats()[:7], got)
		}
	}
}

func TestAnOpWhoseRowsShareAValueWaitsForIt(t *testing.T) {
	const n = 257 // as many rows as classes, so that the positions of the classes can be cut like the rows
	z, labels, want := wholeNumbers(n, n), make([]int32, n), make([]float64, n)
	for row, logits := range slices.Collect(slices.Chunk(z.Floats(), n)) {
		labels[row] = int32(n - 1 - row)
		for _, v := range logits {
			want[row] += math.Exp(v - logits[labels[row]])
		}
		want[row] = math.Log(want[row])
	}
	f := func(in []graph.Node) []graph.Node { return []graph.Node{ops.CrossEntropy(in[0], in[1])} }
	for _, got := range bothWays(t, graph.Float64, f, z, graph.NewTensor(labels, n)) {
		assert.InDeltaSlice(t, want, got, 1e-12)
	}
}

func TestAChainOfLayersWorksInPlace(t *testing.T) {
	x, w := wholeNumbers(40, 30), wholeNumbers(30, 30)
	f := func(in []graph.Node) []graph.Node {
		first := ops.ReLU(ops.MatMul(in[0], in[1]))
		kept := ops.MatMul(first, in[1]) // which has two readers, so neither may overwrite it
		last := ops.MatMul(ops.Add(ops.MatMul(ops.Abs(kept), in[1]), kept), in[1])
		return []graph.Node{ops.MatMul(ops.Neg(ops.Slice(last, 0, 10, 40, 1)), in[1])} // nor may a reader of a part
	}
	program.EachPassOff(t, func(t *testing.T) {
		results := bothWays(t, graph.Float64, f, x, w)
		require.Equal(t, results[0], results[1])
	})
	layer := func(in []graph.Node) []graph.Node {
		return []graph.Node{ops.MatMul(ops.ReLU(ops.MatMul(in[0], in[1])), in[1])}
	}
	assert.Equal(t, x.Size(), summarise(t, layer, x, w).Scratch)
}

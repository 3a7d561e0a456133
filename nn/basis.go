package nn

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/finite"
	"github.com/adjoint/adjoint/ops"
)

// A basis lets a linear model be searched as if its inputs were centred, scaled and
// uncorrelated. The minimum is the same, but on raw columns it takes tens of iterations to
// find, not thousands.
type basis struct {
	mean, unit []float64 // of each input
	// root is the Cholesky factor of the inputs' correlations. It is empty where finding it
	// would take longer than it saves.
	root blas64.Triangular
}

func newBasis(t *training, all *sweep) *basis {
	curvature := 1.0
	if t.task == Classify {
		curvature = 0.1 // a typical p(1-p)
	}
	b := &basis{}
	for _, input := range all.inputMoments(t.model.(*MLP).inputs()) {
		mean, unit := input.mean, 1/math.Sqrt(input.variance()+t.l2/curvature)
		if !finite.Is(unit) || unit == 0 {
			mean, unit = 0, 1
		}
		b.mean, b.unit = append(b.mean, mean), append(b.unit, unit)
	}
	b.findRoot(t.examples, t.l2/curvature)
	return b
}

func (b *basis) findRoot(examples Examples, penalty float64) {
	const (
		mostInputs   = 2048
		rowsPerInput = 10
		fewestRows   = 2000
		// floor keeps directions in which the inputs hardly vary from being blown up.
		floor = 0.01
	)
	n := len(b.unit)
	rows := max(rowsPerInput*n, fewestRows)
	if n > mostInputs || examples.Len() < rows {
		return
	}
	g, sums := graph.New(), make([]float64, n*n)
	for batch := range newSweep(evenSample(examples, rows), graph.Float64).all {
		g.Reset()
		x := ops.Reshape(g.Tensor("x", graph.NewTensor(batch.in[0].Floats(), batch.in[0].Size())), batch.size, n)
		x = ops.Mul(ops.Sub(x, g.Tensor("mean", graph.NewTensor(b.mean, n))), g.Tensor("unit", graph.NewTensor(b.unit, n)))
		floats.AddScaled(sums, 1/float64(rows), ops.MatMul(ops.Transpose(x), x).Tensor().Floats())
	}
	for i, unit := range b.unit {
		own := sums[i*n+i] + penalty*unit*unit
		if penalty > 0 {
			// An input that is rare in the sample is no less common in the data. With no penalty,
			// this would pull redundant inputs away from their smallest weights.
			own = max(own, 1)
		}
		sums[i*n+i] = own + floor
	}
	if root, ok := lapack64.Potrf(blas64.Symmetric{N: n, Stride: n, Data: sums, Uplo: blas.Upper}); ok {
		b.root = root
	}
}

// solve multiplies each output's weights by the inverse of the root, or of its transpose.
func (b *basis) solve(transpose blas.Transpose, weights []float64) {
	if n := b.root.N; n > 0 {
		blas64.Trsm(blas.Right, transpose, 1, b.root, blas64.General{Rows: len(weights) / n, Cols: n, Stride: n, Data: weights})
	}
}

// split cuts a linear model's vector into its weights, output by output, and its biases.
func (b *basis) split(v []float64) (weights, biases []float64) {
	at := len(v) - len(v)/(len(b.unit)+1)
	return v[:at], v[at:]
}

// toParams turns a point of the search into parameters, in place.
func (b *basis) toParams(v []float64) {
	weights, biases := b.split(v)
	b.solve(blas.Trans, weights)
	for i, row := range slices.Collect(slices.Chunk(weights, len(b.unit))) {
		floats.Mul(row, b.unit)
		biases[i] -= floats.Dot(row, b.mean)
	}
}

// fromGradient turns the parameters' gradient into that of the search's point, in place.
func (b *basis) fromGradient(v []float64) {
	weights, biases := b.split(v)
	for i, row := range slices.Collect(slices.Chunk(weights, len(b.unit))) {
		floats.AddScaled(row, -biases[i], b.mean)
		floats.Mul(row, b.unit)
	}
	b.solve(blas.NoTrans, weights)
}

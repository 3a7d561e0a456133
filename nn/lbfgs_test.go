package nn_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/nn"
	"github.com/adjoint/adjoint/ops"
)

func TestRidgeRegressionSolvesTheNormalEquations(t *testing.T) {
	const rows, inputs, l2 = 5000, 4, 0.3
	x, y := blobs(rows, inputs, 3, 2)
	design := mat.NewDense(rows, inputs+1, slices.Repeat([]float64{1}, rows*(inputs+1)))
	design.Copy(mat.NewDense(rows, inputs, x.Floats()))
	var gram mat.Dense
	var moments, want mat.VecDense
	gram.Mul(design.T(), design)
	for i := range inputs {
		gram.Set(i, i, gram.At(i, i)+l2*rows)
	}
	moments.MulVec(design.T(), mat.NewVecDense(rows, y.Floats()))
	require.NoError(t, want.SolveVec(&gram, &moments))

	for p, tolerance := range map[graph.Precision]float64{graph.Float64: 1e-7, graph.Float32: 1e-3} {
		model := must(nn.NewLinearRegression(inputs, 1, p))
		assert.Equal(t, nn.Converged, train(t, model, must(nn.NewExamples(x, y)), nn.Config{L2: l2}).Stop)
		assert.InDeltaSlice(t, want.RawVector().Data, weights(model), tolerance)
	}
}

func TestLogisticRegressionFindsTheOddsRatio(t *testing.T) {
	examples := must(nn.NewExamples(
		graph.NewTensor([]float64{0, 0, 0, 0, 1, 1, 1}, 7, 1), graph.NewTensor([]int32{0, 0, 0, 1, 0, 1, 1}, 7)))
	for _, weight := range []float64{1, 5} {
		model := must(nn.NewLogisticRegression(1, 2, 0))
		history := train(t, model, examples, nn.Config{ClassWeights: []float64{1, weight}})
		assert.Equal(t, nn.Converged, history.Stop)
		assert.InDelta(t, math.Ln2*(4+3*weight)/7, history.Epochs[0].Loss, exact)
		assert.InDeltaSlice(t, []float64{math.Log(6), math.Log(weight / 3)}, weights(model), 1e-6)
	}
}

func TestSeparableClassesEndWithFiniteWeights(t *testing.T) {
	for _, classes := range []int{2, 3} {
		model, examples := must(nn.NewLogisticRegression(3, classes, 0)), blobExamples(30, 3, classes, 10)
		assert.Equal(t, nn.Separable, train(t, model, examples, nn.Config{}).Stop)
		assert.Equal(t, 1.0, evaluate(model, examples).Accuracy)
		assert.Equal(t, nn.Converged, train(t, model, examples, nn.Config{L2: 0.01}).Stop)
	}
}

func TestACategoryWithOneClassIsSeparableToo(t *testing.T) {
	x, y := blobs(500, 3, 2, 1)
	examples := must(nn.NewExamples(x, y))
	for row := range 500 {
		graph.Data[float64](x)[3*row+2] = 0
	}
	for _, c := range []struct {
		row  int
		want nn.Stop
	}{{1, nn.Separable}, {3, nn.Separable}, {4, nn.Converged}} {
		graph.Data[float64](x)[3*c.row+2] = 1
		assert.Equal(t, c.want, train(t, must(nn.NewLogisticRegression(3, 2, 0)), examples, nn.Config{}).Stop)
	}
}

func TestTheUnitsOfColumnsAndTargetsDoNotMatter(t *testing.T) {
	const rows = 200
	for _, scale := range []float64{1e-12, 1, 1e9} {
		x, y := normal(1, graph.Float64, rows, 4).Floats(), make([]float64, rows)
		for row := range y {
			v := x[4*row:]
			v[0], v[1], v[2], v[3] = 2000+v[0], 1e6*v[1], 1e-6*v[2], 7
			y[row] = scale * (3*v[0] + 2e-6*v[1] + 5e6*v[2] - 6000)
		}
		model := must(nn.NewLinearRegression(4, 1, 0))
		history := train(t, model, must(nn.NewExamples(graph.NewTensor(x, rows, 4), graph.NewTensor(y, rows))), nn.Config{})
		assert.Equal(t, nn.Converged, history.Stop)
		assert.Less(t, len(history.Epochs), 50)
		assert.InEpsilonSlice(t, []float64{3 * scale, 2e-6 * scale, 5e6 * scale}, weights(model)[:3], 1e-7)
	}
}

func TestCorrelatedColumnsDoNotSlowTheSearch(t *testing.T) {
	const rows, inputs = 2000, 40
	x, y := normal(1, graph.Float64, rows, inputs), make([]float64, rows)
	for row, v := range slices.Collect(slices.Chunk(graph.Data[float64](x), inputs)) {
		for i := 1; i < inputs; i++ {
			v[i] = 0.9*v[i-1] + 0.4*v[i]
		}
		y[row] = 3*v[0] - 2*v[1] + 5
	}
	model, want := must(nn.NewLinearRegression(inputs, 1, 0)), make([]float64, inputs+1)
	history := train(t, model, must(nn.NewExamples(x, graph.NewTensor(y, rows))), nn.Config{})
	want[0], want[1], want[inputs] = 3, -2, 5
	assert.InDeltaSlice(t, want, weights(model), 1e-7)
	assert.Less(t, len(history.Epochs), 20)
}

func TestRedundantColumnsShareTheirWeight(t *testing.T) {
	const rows = 4000
	x, y := normal(1, graph.Float64, rows, 3), make([]float64, rows)
	for row, v := range slices.Collect(slices.Chunk(graph.Data[float64](x), 3)) {
		v[0] *= float64(1 + row%2) // so that every other row is no fair sample
		v[2], y[row] = v[0]+v[1], v[0]+v[1]
	}
	all, model := must(nn.NewExamples(x, graph.NewTensor(y, rows))), must(nn.NewLinearRegression(3, 1, 0))
	train(t, model, all, nn.Config{})
	// The weights are the smallest in standard units, and so have no part along (1, 1, -1).
	w, columns := weights(model), mat.NewDense(rows, 3, x.Floats())
	variance := func(i int) float64 { return stat.Variance(mat.Col(nil, i, columns), nil) }
	assert.InDelta(t, 0, w[0]*variance(0)+w[1]*variance(1)-w[2]*variance(2), 1e-8)
}

func TestAnOverflowDuringTheLineSearchIsSteppedBackFrom(t *testing.T) {
	model := nn.NewLinear("rate", 1, 1, nn.Init{Gain: 1e-9, Precision: graph.Float64})
	poisson := func(z, y graph.Node) graph.Node { return ops.Sub(ops.Exp(z), ops.Mul(y, z)) }
	examples := must(nn.NewExamples(graph.NewTensor([]float64{0, 5000}, 2, 1), graph.NewTensor([]float64{1, 20}, 2, 1)))
	assert.Equal(t, nn.Converged, train(t, model, examples, nn.Config{Optimizer: nn.LBFGS{}, Loss: poisson}).Stop)
	assert.InEpsilon(t, math.Log(20)/5000, weights(model)[0], 1e-4)
}

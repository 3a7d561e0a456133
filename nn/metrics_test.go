package nn_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/nn"
	"github.com/adjoint/adjoint/nn/feature"
)

// passing returns a predictor whose one output is its one input.
func passing(task nn.Task, target feature.Target) *nn.Predictor {
	model := must(nn.NewMLP(nn.MLPConfig{Sizes: []int{1, 1}, Task: task, Precision: graph.Float64}))
	model.Params()[0].Set(graph.NewTensor([]float64{1}, 1, 1))
	encoder := feature.Plain(1)
	encoder.Target = target
	return must(nn.NewPredictor(model, encoder))
}

// The areas under the curves, and R² below, are scikit-learn's.
func TestBinaryMetrics(t *testing.T) {
	examples := must(nn.NewExamples(
		graph.NewTensor([]float64{-2, -1, -1, 0.5, 0.5, 0.5, 1, 40, 50}, 9, 1), graph.NewTensor([]int32{0, 0, 1, 0, 1, 1, 1, 0, 1}, 9)))
	target := feature.Target{Classes: []string{"no", "yes"}, Positive: 1}
	m := must(passing(nn.Classify, target).Evaluate(examples))
	assert.Equal(t, [][]int{{2, 2}, {1, 4}}, m.Confusion)
	assert.InDeltaSlice(t,
		[]float64{6.0 / 9, 5.0 / 9, math.Sqrt(2) / 9, 4.0 / 6, 4.0 / 5, 0.675, 0.7249999999999999, 4.8876604473486625},
		[]float64{m.Accuracy, m.Baseline, m.StandardError, m.Precision, m.Recall, m.AUC, m.AveragePrecision, m.Loss}, exact)
	assert.True(t, math.IsNaN(m.RMSE))

	target.Positive, target.Threshold = 0, 0.8
	m = must(passing(nn.Classify, target).Evaluate(examples))
	assert.Equal(t, [][]int{{1, 3}, {0, 5}}, m.Confusion)
	assert.InDeltaSlice(t, []float64{1, 0.25, 0.675, 0.6666666666666666}, []float64{m.Precision, m.Recall, m.AUC, m.AveragePrecision}, exact)

	m = must(passing(nn.Classify, target).Evaluate(nn.Subset(examples, []int{0, 1})))
	assert.True(t, math.IsNaN(m.AUC), "one class has no AUC")
}

func TestRegressionMetricsAreInTheTargetsUnits(t *testing.T) {
	examples := must(nn.NewExamples(graph.NewTensor([]float64{2.5, 0, 2, 8}, 4, 1), graph.NewTensor([]float64{3, -0.5, 2, 7}, 4)))
	m := must(passing(nn.Regress, feature.Target{Mean: 100, Scale: 10}).Evaluate(examples))
	assert.InDeltaSlice(t,
		[]float64{math.Sqrt(37.5), 0.9486081370449679, 18.75, math.Sqrt(729.6875), 37.5 / 4 / math.Sqrt(37.5)},
		[]float64{m.RMSE, m.R2, m.Loss, m.Baseline, m.StandardError}, exact)
}

func TestEvaluateNamesABadExample(t *testing.T) {
	p := passing(nn.Classify, feature.Target{})
	_, err := p.Evaluate(must(nn.NewExamples(graph.NewTensor([]float64{1, math.NaN()}, 2, 1), graph.NewTensor([]int32{0, 1}, 2))))
	assert.ErrorContains(t, err, "input 0 of example 1")
	_, err = p.Evaluate(must(nn.NewExamples(graph.NewTensor([]float64{1, 2}, 2, 1), graph.NewTensor([]int32{0, 7}, 2))))
	assert.ErrorContains(t, err, "example 1 (counting from 0) is 7")
}

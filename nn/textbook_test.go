package nn_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/floats"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/nn"
	"github.com/adjoint/adjoint/ops"
)

const exact = 1e-12

func TestLogisticUnitHasTheTextbookDerivatives(t *testing.T) {
	for _, y := range []float64{0, 1} {
		model := must(nn.NewLogisticRegression(3, 2, 0))
		w, x := []float64{0.4, -1.1, 0.7}, []float64{1.5, 0.2, -0.8}
		model.Params()[0].Set(graph.NewTensor(w, 1, 3))
		a := sigmoid(floats.Dot(w, x))
		wantW := floats.ScaleTo(make([]float64, 3), a-y, x)

		g := graph.New()
		z := model.Forward(g.Tensor("x", graph.NewTensor(x, 1, 3)))
		activation := ops.Sigmoid(z)
		written := ops.Neg(ops.Sum(ops.Add(ops.Mul(y, ops.Log(activation)), ops.Mul(1-y, ops.Log(ops.Sub(1, activation))))))
		assert.InDelta(t, -y/a+(1-y)/(1-a), graph.Grad(written, activation)[0].Tensor().Floats()[0], exact)

		builtIn := ops.Sum(nn.CrossEntropy(z, g.Tensor("y", graph.NewTensor([]int32{int32(y)}, 1))))
		for _, loss := range []graph.Node{written, builtIn} {
			assert.InDelta(t, -(y*math.Log(a) + (1-y)*math.Log(1-a)), loss.Float(), exact)
			d := graph.Grad(loss, z, g.Param(model.Params()[0]))
			assert.InDelta(t, a-y, d[0].Tensor().Floats()[0], exact)
			assert.InDeltaSlice(t, wantW, d[1].Tensor().Floats(), exact)
		}
	}
}

func TestOneStepOfBackpropagationIsTheTextbookRule(t *testing.T) {
	const inputs, hidden, outputs, eta = 3, 4, 2, 0.3
	model := must(nn.NewMLP(nn.MLPConfig{Sizes: []int{inputs, hidden, outputs}, Activation: nn.Sigmoid, Task: nn.Regress, Precision: graph.Float64}))
	params := model.Params()
	params[1].Set(normal(1, graph.Float64, hidden))
	params[3].Set(normal(2, graph.Float64, outputs))
	v, gamma, w, theta := params[0].Tensor().Floats(), params[1].Tensor().Floats(), params[2].Tensor().Floats(), params[3].Tensor().Floats()
	x, y := []float64{0.5, -1.2, 2}, []float64{1, 0}

	var b, e [hidden]float64
	for h := range b {
		b[h] = sigmoid(floats.Dot(v[h*inputs:][:inputs], x) + gamma[h])
	}
	for j := range outputs {
		yHat := sigmoid(floats.Dot(w[j*hidden:][:hidden], b[:]) + theta[j])
		gj := yHat * (1 - yHat) * (y[j] - yHat)
		for h := range b {
			e[h] += b[h] * (1 - b[h]) * w[j*hidden+h] * gj
			w[j*hidden+h] += eta * gj * b[h]
		}
		theta[j] += eta * gj
	}
	for h := range e {
		floats.AddScaled(v[h*inputs:][:inputs], eta*e[h], x)
		gamma[h] += eta * e[h]
	}

	train(t, model, must(nn.NewExamples(graph.NewTensor(x, 1, inputs), graph.NewTensor(y, 1, outputs))), nn.Config{
		Epochs: 1, BatchSize: 1, Optimizer: nn.SGD{LearningRate: eta},
		Loss: func(z, y graph.Node) graph.Node { return nn.SquaredError(ops.Sigmoid(z), y) },
	})
	for i, want := range [][]float64{v, gamma, w, theta} {
		assert.InDeltaSlice(t, want, params[i].Tensor().Floats(), exact, params[i].Name())
	}
}

func TestABatchsGradientIsTheMeanOfItsSamples(t *testing.T) {
	const rows = 7
	model := must(nn.NewMLP(nn.MLPConfig{Sizes: []int{4, 5, 3}, Activation: nn.Tanh, LayerNorm: true, Precision: graph.Float64}))
	x, y := blobs(rows, 4, 3, 1)
	gradient := func(lo, hi int) (all []float64) {
		g := graph.New()
		loss := ops.Mean(nn.CrossEntropy(model.Forward(g.Tensor("x", x.Rows(lo, hi))), g.Tensor("y", y.Rows(lo, hi))))
		for _, d := range graph.Grad(loss, nodes(g, model)...) {
			all = append(all, d.Tensor().Floats()...)
		}
		return all
	}
	mean := make([]float64, len(weights(model)))
	for row := range rows {
		floats.AddScaled(mean, 1.0/rows, gradient(row, row+1))
	}
	assert.InDeltaSlice(t, mean, gradient(0, rows), exact)
}

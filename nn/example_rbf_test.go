package nn_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/nn"
	"github.com/adjoint/adjoint/ops"
)

// RBF is a weighted sum of Gaussian bumps, whose centres and widths are learnt too.
type RBF struct {
	centres, logSharpness *graph.Param // (bumps, inputs) and (bumps)
	output                *nn.Linear
}

func (m RBF) Params() []*graph.Param {
	return append(m.output.Params(), m.centres, m.logSharpness)
}

func (m RBF) Forward(x graph.Node) graph.Node {
	g := x.Graph()
	offsets := ops.Sub(ops.Reshape(x, x.Shape()[0], 1, -1), g.Param(m.centres))
	distances := ops.Sum(ops.Square(offsets), 2)
	return m.output.Forward(ops.Exp(ops.Neg(ops.Mul(distances, ops.Exp(g.Param(m.logSharpness))))))
}

// A radial basis function network learns a sine wave.
func ExampleModel_rbf() {
	const rows = 60
	x, y := make([]float64, rows), make([]float64, rows)
	for i := range rows {
		x[i] = float64(i) / 10
		y[i] = math.Sin(x[i])
	}
	examples, _ := nn.NewExamples(graph.NewTensor(x, rows, 1), graph.NewTensor(y, rows, 1))

	model := RBF{
		centres:      graph.NewParam("centres", graph.NewTensor([]float64{0, 1.5, 3, 4.5, 6}, 5, 1)),
		logSharpness: graph.NewParam("log sharpness", graph.Zeros(graph.Float64, 5)),
		output:       nn.NewLinear("output", 5, 1, nn.Init{Precision: graph.Float64}),
	}
	if _, err := nn.Train(context.Background(), model, examples, nn.Config{Optimizer: nn.LBFGS{}, Epochs: 200}); err != nil {
		log.Fatal(err)
	}

	predictor, _ := nn.NewPredictor(model, nil)
	peaks, _ := predictor.Predict(graph.NewTensor([]float64{math.Pi / 2, 3 * math.Pi / 2}, 2, 1))
	fmt.Printf("%.2f\n", peaks.Floats())
	// Output: [1.00 -1.00]
}

package nn_test

import (
	"context"
	"fmt"
	"log"
	"math/bits"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/nn"
	"github.com/adjoint/adjoint/ops"
)

// Elman is a recurrent network that classifies sequences of shape (rows, steps, inputs).
type Elman struct{ input, memory, output *nn.Linear }

func (m Elman) Task() nn.Task { return nn.Classify }

func (m Elman) Params() []*graph.Param { return nn.Sequential{m.input, m.memory, m.output}.Params() }

func (m Elman) Forward(x graph.Node) graph.Node {
	steps := ops.Transpose(x, 1, 0, 2)
	state := ops.Tanh(m.input.Forward(ops.Index(steps, 0)))
	for t := 1; t < steps.Shape()[0]; t++ {
		state = ops.Tanh(ops.Add(m.input.Forward(ops.Index(steps, t)), m.memory.Forward(state)))
	}
	return m.output.Forward(state)
}

// An Elman network learns whether a sequence has an odd number of ones.
func ExampleModel_elman() {
	const steps, rows = 5, 1 << 5
	var x []float32
	var y []int32
	for row := range uint(rows) {
		for t := range steps {
			x = append(x, float32(row>>t&1))
		}
		y = append(y, int32(bits.OnesCount(row)%2))
	}
	examples, _ := nn.NewExamples(graph.NewTensor(x, rows, steps, 1), graph.NewTensor(y, rows))

	model := Elman{
		input:  nn.NewLinear("input", 1, 16, nn.Init{}),
		memory: nn.NewLinear("memory", 16, 16, nn.Init{}),
		output: nn.NewLinear("output", 16, 1, nn.Init{}),
	}
	config := nn.Config{Epochs: 400, Optimizer: nn.Adam{LearningRate: 0.02, ClipNorm: 1}, Schedule: nn.CosineDecay(400)}
	if _, err := nn.Train(context.Background(), model, examples, config); err != nil {
		log.Fatal(err)
	}

	predictor, _ := nn.NewPredictor(model, nil)
	metrics, _ := predictor.Evaluate(examples)
	fmt.Println(metrics.Confusion)
	// Output: [[16 0] [0 16]]
}

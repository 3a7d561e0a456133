package nn_test

import (
	"context"
	"math"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/nn"
	"github.com/adjoint/adjoint/ops"
)

// watched calls a function with the rows of each Fill.
type watched struct {
	nn.Examples
	mutex sync.Mutex
	see   func(rows []int)
}

func (w *watched) Fill(x, y *graph.Tensor, rows []int) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.see(rows)
	w.Examples.Fill(x, y, rows)
}

func TestEachEpochVisitsEveryRowOnceInANewOrder(t *testing.T) {
	var seen []int
	examples := &watched{Examples: blobExamples(23, 3, 2, 1), see: func(rows []int) { seen = append(seen, rows...) }}
	var reported []nn.Epoch
	history := train(t, mlp(3, 4, 1), examples, nn.Config{Epochs: 2, BatchSize: 5, Optimizer: nn.SGD{}, Progress: func(e nn.Epoch) { reported = append(reported, e) }})
	require.Len(t, seen, 46)
	assert.NotEqual(t, seen[:23], seen[23:])
	assert.ElementsMatch(t, seen[:23], seen[23:])
	assert.Len(t, slices.Compact(slices.Sorted(slices.Values(seen))), 23)
	assert.Equal(t, nn.Completed, history.Stop)
	assert.Equal(t, 2, history.Best)
	require.Len(t, reported, 2)
	assert.Equal(t, history.Epochs[1].Loss, reported[1].Loss)

	seen = nil
	train(t, mlp(3, 4, 1), examples, nn.Config{Epochs: 5, BatchSize: nn.FullBatch, Optimizer: nn.SGD{}})
	assert.Len(t, seen, 23, "a full batch is filled once")
}

func TestAnEpochsLossIsTheMeanDataLossOverRows(t *testing.T) {
	model, examples := mlp(3, 4, 3), blobExamples(23, 3, 3, 1)
	still := func(float64) float64 { return 0 }
	history := train(t, model, examples, nn.Config{Epochs: 1, BatchSize: 5, Schedule: still, L2: 10, Validation: examples})
	assert.InDelta(t, evaluate(model, examples).Loss, history.Epochs[0].Loss, 1e-6)
	assert.InDelta(t, history.Epochs[0].Loss, history.Epochs[0].ValidationLoss, 1e-6)
}

func TestEarlyStoppingKeepsTheBestWeights(t *testing.T) {
	model, validation := mlp(20, 64, 2), blobExamples(101, 20, 2, 1)
	history := train(t, model, blobExamples(100, 20, 2, 1), nn.Config{Validation: validation, Patience: 5, Optimizer: nn.Adam{LearningRate: 0.003}})
	assert.Equal(t, nn.StoppedEarly, history.Stop)
	assert.Less(t, history.Best, len(history.Epochs))
	best := history.Epochs[history.Best-1].ValidationLoss
	for _, epoch := range history.Epochs {
		assert.GreaterOrEqual(t, epoch.ValidationLoss, best)
	}
	assert.InDelta(t, best, evaluate(model, validation).Loss, 1e-6)
}

func TestValidationRowsTooFewToShowLearningDoNotKeepAnUntrainedModel(t *testing.T) {
	for seed := range graph.Seed(4) {
		history := train(t, mlp(100, 32, 1), blobExamples(100, 100, 2, 0), nn.Config{Seed: seed})
		assert.Less(t, history.Epochs[history.Best-1].Loss, history.Epochs[0].Loss-0.1, "seed %d", seed)
	}
}

func TestProgressIsReportedWithinEpochs(t *testing.T) {
	var done []float64
	train(t, mlp(3, 4, 1), blobExamples(8, 3, 2, 1), nn.Config{Epochs: 2, BatchSize: 6, StepProgress: func(epochs float64) { done = append(done, epochs) }})
	assert.Equal(t, []float64{0.75, 1, 1.75, 2}, done)
}

func TestTheZeroConfigLearns(t *testing.T) {
	for _, rows := range []int{12, 300} {
		for _, model := range []*nn.MLP{mlp(4, 16, 3), must(nn.NewLogisticRegression(4, 3, 0))} {
			train(t, model, blobExamples(rows, 4, 3, 5), nn.Config{})
			assert.Greater(t, evaluate(model, blobExamples(200, 4, 3, 5)).Accuracy, 0.85)
		}
	}
}

func TestTheDefaultRateFallsForManyInputsThatAreNotCentred(t *testing.T) {
	for inputs, want := range map[int]float64{100: 0.001, 12_000: 0.00005} {
		x := graph.NewTensor(slices.Repeat([]float32{0.5}, inputs), 1, inputs)
		model := mlp(inputs, 4, 1)
		train(t, model, must(nn.NewExamples(x, graph.NewTensor([]int32{1}, 1))), nn.Config{Epochs: 1})
		assert.InEpsilon(t, want, model.Params()[3].Tensor().Floats()[0], 1e-4, "Adam's first step is its rate")
	}
}

func TestAModelWithNoTaskIsAClassifierOfIntegerTargets(t *testing.T) {
	declared, examples := mlp(3, 4, 1), blobExamples(40, 3, 2, 1)
	train(t, declared, examples, nn.Config{Epochs: 2})
	for _, model := range []nn.Model{mlp(3, 4, 1).Layers(), must(nn.NewPredictor(mlp(3, 4, 1).Layers(), nil))} {
		train(t, model, examples, nn.Config{Epochs: 2})
		assert.Equal(t, weights(declared), weights(model))
		assert.Equal(t, evaluate(declared, examples).AUC, evaluate(model, examples).AUC)
	}
}

func TestValidationRowsAreWholeGroupsAndNeverTrainedOn(t *testing.T) {
	groups, visits := make([]int32, 100), make([]int, 100)
	for row := range groups {
		groups[row] = int32(row / 5)
	}
	examples := &watched{Examples: blobExamples(100, 3, 2, 1), see: func(rows []int) {
		for _, row := range rows {
			visits[row]++
		}
	}}
	history := train(t, mlp(3, 4, 1), examples, nn.Config{Groups: groups, Patience: 5})
	aside := 0
	for row, count := range visits {
		assert.Equal(t, visits[row/5*5], count)
		if count < len(history.Epochs) {
			aside++
		}
	}
	assert.Equal(t, 10, aside)
}

func TestAModelThatBranchesTrainsAndPredictsAsACompiledOne(t *testing.T) {
	for _, optimizer := range []nn.Method{nn.Adam{}, nn.LBFGS{}} {
		config := nn.MLPConfig{Sizes: []int{3, 5, 2}, Activation: nn.Tanh, Precision: graph.Float64}
		compiled, eager := must(nn.NewMLP(config)), branching{must(nn.NewMLP(config))}
		var predictions [][]float64
		for _, model := range []nn.Model{compiled, eager} {
			train(t, model, blobExamples(50, 3, 2, 1), nn.Config{Epochs: 4, Optimizer: optimizer, Validation: blobExamples(9, 3, 2, 1)})
			predictions = append(predictions, must(must(nn.NewPredictor(model, nil)).Predict(normal(1, graph.Float64, 7, 3))).Floats())
		}
		assert.InDeltaSlice(t, weights(compiled), weights(eager), 1e-10)
		assert.InDeltaSlice(t, predictions[0], predictions[1], 1e-10)
	}
}

func TestDropoutDrawsAfreshAtEachStep(t *testing.T) {
	dropping := must(nn.NewMLP(nn.MLPConfig{Sizes: []int{3, 50, 2}, Dropout: 0.5}))
	for _, model := range []nn.Model{dropping, branching{dropping}} {
		examples := blobExamples(8, 3, 2, 1)
		epochs := train(t, model, examples, nn.Config{Epochs: 2, Schedule: func(float64) float64 { return 0 }, Validation: examples}).Epochs
		assert.NotEqual(t, epochs[0].Loss, epochs[1].Loss)
		assert.Equal(t, epochs[0].ValidationLoss, epochs[1].ValidationLoss)
	}
}

func TestWeightsDoNotDependOnThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	examples := blobExamples(300, 400, 5, 1)
	var want []float64
	for _, threads := range []int{1, 2, 8} {
		runtime.GOMAXPROCS(threads)
		network := must(nn.NewMLP(nn.MLPConfig{Sizes: []int{400, 130, 64, 5}, Dropout: 0.1, LayerNorm: true}))
		train(t, network, examples, nn.Config{Epochs: 2, BatchSize: 128, Optimizer: nn.Adam{ClipNorm: 1}, L2: 1e-3})
		linear := must(nn.NewLogisticRegression(400, 5, 0))
		train(t, linear, examples, nn.Config{Epochs: 3})
		got := append(weights(network), weights(linear)...)
		if want == nil {
			want = got
		}
		require.True(t, slices.Equal(want, got), "%d threads", threads)
	}
}

func TestAnInterruptLeavesTheBestWeights(t *testing.T) {
	for _, optimizer := range []nn.Method{nn.Adam{}, nn.LBFGS{}} {
		ctx, cancel := context.WithCancel(t.Context())
		model := mlp(3, 4, 2)
		var want []float64
		history, err := nn.Train(ctx, model, blobExamples(100, 3, 2, 1), nn.Config{Optimizer: optimizer, Progress: func(nn.Epoch) {
			want = weights(model)
			cancel()
		}})
		assert.ErrorIs(t, err, context.Canceled)
		assert.Equal(t, nn.Interrupted, history.Stop)
		assert.Equal(t, 1, history.Best)
		assert.Equal(t, want, weights(model))
	}
}

func TestALossThatIsNotFiniteStopsWithItsCause(t *testing.T) {
	const rows = 40
	x, y := normal(1, graph.Float64, rows, 3), normal(2, graph.Float64, rows)
	with := func(t *graph.Tensor, at int, v float64) *graph.Tensor {
		values := t.Floats()
		values[at] = v
		return graph.NewTensor(values, t.Shape()...)
	}
	logarithm := func(z, _ graph.Node) graph.Node { return ops.Log(z) }
	for _, c := range []struct {
		want   string
		x, y   *graph.Tensor
		config nn.Config
	}{
		{"input 1 of example 7 (counting from 0) is NaN", with(x, 22, math.NaN()), y, nn.Config{}},
		{"target 0 of example 3 (counting from 0) is +Inf", x, with(y, 3, math.Inf(1)), nn.Config{Optimizer: nn.LBFGS{}}},
		{"learning rate is likely too high", x, y, nn.Config{Epochs: 50, Optimizer: nn.SGD{LearningRate: 100}}},
		{"inputs as large as 1e+06", with(x, 0, 1e6), y, nn.Config{Epochs: 50, BatchSize: nn.FullBatch, Optimizer: nn.SGD{}}},
		{"a weight is not finite", x, with(y, 0, 1e6), nn.Config{Epochs: 1, BatchSize: nn.FullBatch, Optimizer: nn.SGD{LearningRate: 1e37}}},
		{"log", x, y, nn.Config{Epochs: 1, Loss: logarithm}},
	} {
		model := must(nn.NewMLP(nn.MLPConfig{Sizes: []int{3, 8, 1}, Task: nn.Regress}))
		before := weights(model)
		history, err := nn.Train(t.Context(), model, must(nn.NewExamples(c.x, c.y)), c.config)
		assert.ErrorIs(t, err, nn.ErrNotFinite)
		assert.ErrorContains(t, err, c.want)
		assert.Equal(t, nn.Failed, history.Stop)
		assert.Equal(t, before, weights(model))
	}
}

func TestTrainingMistakes(t *testing.T) {
	examples := blobExamples(40, 3, 3, 1)
	numbers := must(nn.NewExamples(normal(1, graph.Float64, 2, 3), graph.NewTensor([]float64{1, 0.25}, 2)))
	for _, c := range []struct {
		want     string
		model    nn.Model
		examples nn.Examples
		config   nn.Config
	}{
		{"is 2, but the model's classes are 0 to 1", mlp(3, 4, 1), examples, nn.Config{}},
		{"is 2, but the model's classes are 0 to 1", mlp(3, 2), examples, nn.Config{}},
		{"example 1 (counting from 0) is 0.25", mlp(3, 4, 1), numbers, nn.Config{}},
		{"rows of 5 numbers", mlp(5, 4, 3), examples, nn.Config{}},
		{"no examples", mlp(3, 3), nn.Subset(examples, nil), nn.Config{}},
		{"no parameters", nn.ReLU, examples, nn.Config{}},
		{"negative", mlp(3, 3), examples, nn.Config{Epochs: -1}},
		{"learning rate", mlp(3, 3), examples, nn.Config{Optimizer: nn.Adam{LearningRate: math.NaN()}}},
		{"no batch size", mlp(3, 3), examples, nn.Config{Optimizer: nn.LBFGS{}, BatchSize: 8}},
		{"2 class weights", mlp(3, 3), examples, nn.Config{ClassWeights: []float64{1, 2}}},
		{"schedule", mlp(3, 3), examples, nn.Config{Schedule: nn.CosineDecay(0)}},
		{"cannot write", mlp(3, 3), examples, nn.Config{Checkpoint: t.TempDir()}},
	} {
		history, err := nn.Train(t.Context(), c.model, c.examples, c.config)
		assert.ErrorContains(t, err, c.want)
		assert.Empty(t, history.Epochs)
	}
}

func TestStepsAllocateNothing(t *testing.T) {
	allocations := func(rows int) float64 {
		model, examples := mlp(3, 4, 2), blobExamples(rows, 3, 2, 1)
		return testing.AllocsPerRun(1, func() { train(t, model, examples, nn.Config{Epochs: 1, BatchSize: 2, Schedule: nn.CosineDecay(1)}) })
	}
	assert.InDelta(t, allocations(20), allocations(2020), 100)
}

package nn_test

import (
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/nn"
	"github.com/adjoint/adjoint/nn/feature"
	"github.com/adjoint/adjoint/ops"
)

// counting counts how often its model is recorded.
type counting struct {
	*nn.MLP
	recordings atomic.Int32
}

func (c *counting) Forward(x graph.Node) graph.Node {
	c.recordings.Add(1)
	return c.MLP.Forward(x)
}

func TestEveryNumberOfRowsGivesTheSameAnswersFromFewPrograms(t *testing.T) {
	const rows = 600
	model, x := &counting{MLP: mlp(5, 8, 3)}, normal(1, graph.Float32, rows, 5)
	want := ops.Softmax(model.MLP.Forward(graph.New(graph.Float32).Tensor("x", x)), 1).Tensor()
	p := must(nn.NewPredictor(model, nil))
	for n := rows; n >= 0; n -= 1 + n/16 {
		got := must(p.Predict(x.Rows(rows-n, rows)))
		require.Equal(t, []int{n, 3}, got.Shape())
		require.InDeltaSlice(t, graph.Data[float32](want.Rows(rows-n, rows)), graph.Data[float32](got), 1e-6)
	}
	assert.LessOrEqual(t, model.recordings.Load(), int32(14))
}

func TestConcurrentPredictionsEqualSerialOnes(t *testing.T) {
	network := mlp(100, 200, 4)
	for _, model := range []nn.Model{network, branching{network}} {
		x, serial, shared := normal(1, graph.Float32, 80, 100), must(nn.NewPredictor(model, nil)), must(nn.NewPredictor(model, nil))
		var want [64]*graph.Tensor
		rows := func(i int) *graph.Tensor { return x.Rows(i, i+1+i%9) }
		for i := range want {
			want[i] = must(serial.Predict(rows(i)))
		}
		var callers sync.WaitGroup
		for i := range want {
			callers.Go(func() {
				for range 5 {
					assert.Equal(t, want[i].Floats(), must(shared.Predict(rows(i))).Floats())
				}
			})
		}
		callers.Wait()
	}
}

func TestTheHeapStaysFlat(t *testing.T) {
	p, row := must(nn.NewPredictor(mlp(4, 4, 2), nil)), normal(1, graph.Float32, 1, 4)
	heapAfter := func(predictions int) uint64 {
		for range predictions {
			must(p.Predict(row))
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return stats.HeapAlloc
	}
	before := heapAfter(10)
	assert.Less(t, heapAfter(50_000), before+50_000)
	runtime.KeepAlive(p)
}

func housePrices() *feature.Encoder {
	return &feature.Encoder{
		Columns: []feature.Column{{Name: "area", Fill: 80, Mean: 100, Scale: 20}, {Name: "town", Categories: []string{"a", "b"}}},
		Target:  feature.Target{Name: "price", Mean: 1e9, Scale: 4},
	}
}

func TestPreprocessingIsAppliedBothWays(t *testing.T) {
	model := must(nn.NewLinearRegression(3, 1, graph.Float32))
	model.Params()[0].Set(graph.NewTensor([]float64{1, 10, 20}, 1, 3))
	p := must(nn.NewPredictor(model, housePrices()))
	got := must(p.Predict(graph.NewTensor([]float64{140, 0, math.NaN(), 1, 100, feature.Unseen}, 3, 2)))
	assert.Equal(t, []float64{1e9 + 4*12, 1e9 + 4*19, 1e9}, graph.Data[float64](got))
	assert.Equal(t, nn.Answer{Values: []float64{1e9 + 4*19}}, must(p.PredictRecord(map[string]any{"area": nil, "town": "b"})))
	_, err := p.PredictRecord(map[string]any{"area": 3.0})
	assert.ErrorContains(t, err, "town")
	_, err = p.PredictRecord(map[string]any{"area": 1e300, "town": "a"})
	assert.Error(t, err)
}

func TestARecordsClassFollowsTheThreshold(t *testing.T) {
	for threshold, want := range map[float64]string{0: "yes", 0.9: "no"} {
		p := passing(nn.Classify, feature.Target{Classes: []string{"no", "yes"}, Positive: 1, Threshold: threshold})
		answer := must(p.PredictRecord(map[string]any{"1": 1.0}))
		assert.Equal(t, want, answer.Class)
		assert.InDeltaMapValues(t, map[string]float64{"no": sigmoid(-1), "yes": sigmoid(1)}, answer.Probabilities, exact)
	}
}

// embedding is a model of integers, with no task.
type embedding struct{ table *graph.Param }

func (e embedding) Params() []*graph.Param { return []*graph.Param{e.table} }
func (e embedding) Forward(x graph.Node) graph.Node {
	return ops.Sum(ops.Take(x.Graph().Param(e.table), x, 0), 1)
}

func TestIntegerRowsOfAnyLengthAndABadOneLeavesNoTrace(t *testing.T) {
	p := must(nn.NewPredictor(embedding{graph.NewParam("table", graph.NewTensor([]float64{1, 10}, 2))}, nil))
	_, err := p.Predict(graph.NewTensor([]int32{0, 0, 0, 9}, 4, 1))
	assert.Error(t, err)
	assert.Equal(t, []float64{1, 10, 1}, must(p.Predict(graph.NewTensor([]int32{0, 1, 0}, 3, 1))).Floats())
	assert.Equal(t, []float64{11, 20, 2}, must(p.Predict(graph.NewTensor([]int32{0, 1, 1, 1, 0, 0}, 3, 2))).Floats())
}

func TestPredictionMistakes(t *testing.T) {
	p := must(nn.NewPredictor(mlp(4, 3), nil))
	_, err := p.Predict(graph.Zeros(graph.Float32, 4))
	assert.ErrorContains(t, err, "[n 4], not [4]")
	assert.ErrorContains(t, p.PredictInto(graph.Zeros(graph.Float32, 2, 2), graph.Zeros(graph.Float32, 2, 4)), "shape [2 3] do not go into shape [2 2]")
	_, err = p.PredictRecord(nil)
	assert.ErrorContains(t, err, "no preprocessing")
	_, err = nn.NewPredictor(must(nn.NewLinearRegression(4, 1, 0)), housePrices())
	assert.ErrorContains(t, err, "makes 3 inputs, but the model takes 4")
	_, err = nn.NewPredictor(mlp(3, 1), housePrices())
	assert.ErrorContains(t, err, "the model is to classify")
}

package graph_test

import (
	"errors"
	"math"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/optimize"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/ops"
)

func compileOne(f func(x graph.Node) graph.Node, options ...graph.Option) *graph.Program {
	return graph.Compile(func(in []graph.Node) []graph.Node { return []graph.Node{f(in[0])} }, options...)
}

func runOne(t *testing.T, p *graph.Program, in ...*graph.Tensor) *graph.Tensor {
	out, err := p.Run(in...)
	require.NoError(t, err)
	return out[0]
}

func TestReadingALiveValueNamesTheLine(t *testing.T) {
	var line int
	_, err := compileOne(func(x graph.Node) graph.Node {
		assert.Equal(t, 3.0, ops.Sum(x.Graph().Tensor("", vector(1, 2))).Float(), "a constant can be read")
		_, _, line, _ = runtime.Caller(0)
		return ops.Mul(x, ops.Sum(x).Float())
	}).Run(vector(1))
	require.ErrorIs(t, err, graph.ErrLiveValue)
	e, _ := errors.AsType[*graph.Error](err)
	assert.Equal(t, line+1, e.Line)
	assert.ErrorContains(t, err, "ops.Where")
}

func TestEachRunDrawsAfreshWhatAnEagerGraphWould(t *testing.T) {
	dropout := func(x graph.Node) graph.Node { return ops.Dropout(ops.Add(x, 1), 0.25) }
	p, g, x := compileOne(dropout, graph.Training, graph.Seed(5)), graph.New(graph.Training, graph.Seed(5)), graph.Zeros(graph.Float64, 40000)
	first, second := runOne(t, p, x).Floats(), runOne(t, p, x).Floats()
	assert.NotEqual(t, first, second)
	assert.Equal(t, first, floats(dropout(g.Tensor("x", x))))
	g.Reset()
	again := dropout(g.Tensor("x", x))
	assert.Equal(t, second, floats(again))
	assert.InDelta(t, 1, ops.Mean(again).Float(), 0.01)
	p.Reseed(5)
	assert.Equal(t, first, runOne(t, p, x).Floats())
}

func TestReadsSeeTheValuesFromTheStartOfTheRun(t *testing.T) {
	for _, size := range []int{1, 4, 1 << 17} {
		values := make([]float64, size)
		for i := range values {
			values[i] = float64(i)
		}
		last := values[size-1]
		a, b := graph.NewParam("a", vector(values...)), graph.NewParam("b", graph.Zeros(graph.Float64, size))
		swap := compileOne(func(x graph.Node) graph.Node {
			g := x.Graph()
			g.Update(a, ops.Add(g.Param(b), ops.Slice(g.Param(a), 0, -1, math.MinInt, -1)))
			g.Update(b, g.Param(a))
			return ops.Add(ops.Slice(x, 0, -1, math.MinInt, -1), g.Param(a))
		})
		x := a.Tensor()
		require.NoError(t, swap.RunInto([]*graph.Tensor{x}, x))
		gotA, gotB := a.Tensor().Floats(), b.Tensor().Floats()
		for i, v := range x.Floats() {
			if v != last || gotA[i] != last-float64(i) || gotB[i] != float64(i) {
				t.Fatalf("size %d, element %d: the output is %v, a is %v and b is %v", size, i, v, gotA[i], gotB[i])
			}
		}
	}
}

func TestAFailedRunChangesNoParameter(t *testing.T) {
	steps := graph.NewParam("steps", graph.NewTensor([]float64{0}))
	p := graph.Compile(func(in []graph.Node) []graph.Node {
		g := in[0].Graph()
		g.Update(steps, ops.Add(g.Param(steps), 1))
		return []graph.Node{ops.CrossEntropy(in[0], in[1])}
	})
	logits := graph.Zeros(graph.Float64, 2, 3)
	_, err := p.Run(logits, graph.NewTensor([]int32{0, 3}, 2))
	require.ErrorContains(t, err, "label 3 is not one of the 3 classes")
	assert.Equal(t, "0", steps.Tensor().String())
	runOne(t, p, logits, graph.NewTensor([]int32{0, 2}, 2))
	assert.Equal(t, "1", steps.Tensor().String())
}

func TestIntegersPassThroughFloat32Exactly(t *testing.T) {
	indices := graph.NewTensor([]int32{math.MaxInt32 - 1<<24, -(1<<24 + 1), 0, -1}, 2, 2)
	p := compileOne(func(x graph.Node) graph.Node { return ops.Concat(0, ops.Transpose(x), x) }, graph.Float32)
	assert.Equal(t, "[[2130706431 0] [-16777217 -1] [2130706431 -16777217] [0 -1]]", runOne(t, p, indices).String())
}

func TestTheCacheOfShapesIsBounded(t *testing.T) {
	recorded := map[int]int{}
	p := compileOne(func(x graph.Node) graph.Node {
		recorded[x.Size()]++
		return ops.Sum(ops.Exp(x))
	})
	for range 2 {
		for size := range 100 {
			assert.Equal(t, []float64{float64(size)}, runOne(t, p, graph.Zeros(graph.Float32, size)).Floats())
			runOne(t, p, graph.Zeros(graph.Float64, 1000))
		}
	}
	assert.Equal(t, 2, recorded[10], "an idle shape is dropped")
	assert.Equal(t, 1, recorded[1000], "a busy one is kept")
}

func TestProgramsRunConcurrently(t *testing.T) {
	count := graph.NewParam("count", graph.NewTensor([]float64{0}))
	pure := compileOne(func(x graph.Node) graph.Node { return ops.Sum(ops.Exp(x)) })
	counting := compileOne(func(x graph.Node) graph.Node {
		x.Graph().Update(count, ops.Add(x.Graph().Param(count), 1))
		return x
	})
	var callers sync.WaitGroup
	for i := range 16 {
		callers.Go(func() {
			x := graph.Zeros(graph.Float64, 1+i%4*10000)
			for range 20 {
				out, err := pure.Run(x)
				if assert.NoError(t, err) {
					assert.Equal(t, []float64{float64(x.Size())}, out[0].Floats())
				}
				_, err = counting.Run(x)
				assert.NoError(t, err)
			}
		})
	}
	callers.Wait()
	assert.Equal(t, "320", count.Tensor().String())
}

func TestObjective(t *testing.T) {
	bowl := func(x graph.Node) graph.Node {
		return ops.Add(ops.Cosh(ops.Sub(ops.Index(x, 0), 2)), ops.Square(ops.Sub(ops.Index(x, 1), ops.Index(x, 0))))
	}
	for _, objective := range []func(func(graph.Node) graph.Node) optimize.Problem{graph.Objective[optimize.Problem], graph.CompiledObjective[optimize.Problem]} {
		result, err := optimize.Minimize(objective(bowl), []float64{0, 0}, nil, &optimize.Newton{})
		require.NoError(t, err)
		assert.InDeltaSlice(t, []float64{2, 2}, result.X, 1e-9)

		_, err = optimize.Minimize(objective(bowl), []float64{0}, nil, nil)
		require.ErrorContains(t, err, "position 1 is out of range")
		_, err = optimize.Minimize(objective(func(graph.Node) graph.Node { panic("broken") }), []float64{0}, nil, nil)
		require.ErrorContains(t, err, "broken")
		_, err = optimize.Minimize(objective(ops.Exp), []float64{0}, nil, nil)
		require.ErrorContains(t, err, "returns shape [1], not a scalar")
	}
}

func TestOutputsMayShareATensor(t *testing.T) {
	p := graph.Compile(func(in []graph.Node) []graph.Node {
		a, b := ops.CumSum(in[0], 0), ops.CumSum(ops.Neg(in[0]), 0)
		return []graph.Node{a, b, ops.MatMul(a, b)}
	})
	unwanted, product := vector(0, 0), graph.Zeros(graph.Float64)
	require.NoError(t, p.RunInto([]*graph.Tensor{unwanted, unwanted, product}, vector(1, 2)))
	assert.Equal(t, "-10", product.String())
}

func TestRecordingWaitsForAnUpdate(t *testing.T) {
	count := graph.NewParam("count", graph.Zeros(graph.Float64))
	p := compileOne(func(x graph.Node) graph.Node {
		before := x.Graph().Param(count)
		runtime.Gosched()
		x.Graph().Update(count, ops.Add(before, 1))
		return x
	})
	var callers sync.WaitGroup
	for caller := range 4 {
		callers.Go(func() {
			for size := range 200 {
				_, err := p.Run(graph.Zeros(graph.Float64, caller%2*size))
				assert.NoError(t, err)
			}
		})
	}
	callers.Wait()
	assert.Equal(t, "800", count.Tensor().String())
}

func TestEveryIntegerSurvivesFloat32(t *testing.T) {
	p := compileOne(func(x graph.Node) graph.Node { return x }, graph.Float32)
	for _, i := range []int32{math.MinInt32, -0x7f800001, 0x7f800001, math.MaxInt32} {
		assert.Equal(t, []int32{i}, graph.Data[int32](runOne(t, p, graph.NewTensor([]int32{i}))))
	}
}

func TestRunOnRefusesOutputsWhileRecordingToo(t *testing.T) {
	inner := compileOne(ops.Exp)
	_, err := compileOne(func(x graph.Node) graph.Node { inner.RunOn(x); return x }).Run(vector(1))
	require.ErrorContains(t, err, "would be lost")
}

// Each link of a chain waits in a temporary of the fused routine, and each later op takes two.
func TestManyValuesWaitInOneFusedRoutine(t *testing.T) {
	for links := 20; links <= 50; links += 2 {
		f := func(in []graph.Node) []graph.Node {
			chain := []graph.Node{in[0]}
			for i := range links {
				chain = append(chain, ops.Add(chain[i], 1))
			}
			out := []graph.Node{chain[links]}
			for i := 1; i < links; i += 2 {
				out = append(out, ops.Mul(chain[i], chain[i+1]))
			}
			return out
		}
		got, err := graph.Compile(f).Run(vector(0, 100))
		require.NoError(t, err)
		for i, want := range f([]graph.Node{graph.New().Tensor("x", vector(0, 100))}) {
			require.Equal(t, floats(want), got[i].Floats())
		}
	}
}

func TestMistakesAroundACompiledFunction(t *testing.T) {
	outside := graph.New().Scalar("outside", 1)
	_, err := compileOne(func(x graph.Node) graph.Node { return ops.Add(outside, x) }).Run(vector(1))
	require.ErrorContains(t, err, "pass the value as an input")

	var kept graph.Node
	p := compileOne(func(x graph.Node) graph.Node { kept = x; return x })
	err = p.RunInto([]*graph.Tensor{graph.NewTensor([]int32{0})}, vector(1))
	require.ErrorContains(t, err, "output 0 holds floats of shape [1], but its tensor holds integers of shape []")
	require.ErrorContains(t, graph.Try(func() { kept.Float() }), "return it as an output")
}

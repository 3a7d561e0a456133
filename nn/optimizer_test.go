package nn

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/ops"
)

// The references update one weight, as the papers write it.
func adamReference(a Adam) func(w, g float64) float64 {
	var m, v, t float64
	return func(w, g float64) float64 {
		t++
		m, v = a.Beta1*m+(1-a.Beta1)*g, a.Beta2*v+(1-a.Beta2)*g*g
		mHat, vHat := m/(1-math.Pow(a.Beta1, t)), v/(1-math.Pow(a.Beta2, t))
		return w*(1-a.LearningRate*a.WeightDecay) - a.LearningRate*mHat/(math.Sqrt(vHat)+a.Epsilon)
	}
}

func sgdReference(s SGD) func(w, g float64) float64 {
	var v float64
	return func(w, g float64) float64 {
		if s.ClipNorm > 0 {
			g = max(-s.ClipNorm, min(g, s.ClipNorm))
		}
		v = s.Momentum*v + g
		return w*(1-s.LearningRate*s.WeightDecay) - s.LearningRate*v
	}
}

func TestOptimizersFollowTheirFormulasEagerlyAndCompiled(t *testing.T) {
	tuned, heavy := Adam{0.05, 0.7, 0.9, 0.01, 0.2, 0}, SGD{0.1, 0.9, 0.2, 0.5}
	for _, compiled := range []bool{false, true} {
		for method, reference := range map[Method]func(w, g float64) float64{
			Adam{}: adamReference(Adam{0.001, 0.9, 0.999, 1e-8, 0, 0}),
			tuned:  adamReference(tuned),
			SGD{}:  sgdReference(SGD{LearningRate: 0.01}),
			&heavy: sgdReference(heavy),
		} {
			want := 1.0
			w := graph.NewParam("w", graph.NewTensor([]float64{want}, 1, 1))
			o, err := NewOptimizer(method, []*graph.Param{w})
			require.NoError(t, err)
			step := func(in []graph.Node) []graph.Node {
				o.Minimize(ops.Sum(ops.Square(ops.Sub(in[0].Graph().Param(w), in[0]))))
				return nil
			}
			program := graph.Compile(step)
			for i := range 50 {
				target := math.Sin(float64(i))
				want = reference(want, 2*(want-target))
				if compiled {
					_, err := program.Run(graph.NewTensor([]float64{target}))
					require.NoError(t, err)
				} else {
					step([]graph.Node{graph.New().Scalar("target", target)})
				}
				require.InDelta(t, want, first(w.Tensor()), 1e-13, "%+v, step %d", method, i)
			}
		}
	}
}

func TestClippingIsJointAndDecaySparesBiases(t *testing.T) {
	w, b := graph.NewParam("w", graph.NewTensor([]float64{1}, 1, 1)), graph.NewParam("b", graph.NewTensor([]float64{1}, 1))
	o, err := NewOptimizer(SGD{LearningRate: 1, WeightDecay: 0.5, ClipNorm: 1}, []*graph.Param{w, b})
	require.NoError(t, err)
	g := graph.New()
	o.Minimize(ops.Sum(ops.Add(ops.Mul(g.Param(w), 3), ops.Mul(g.Param(b), 4))))
	assert.InDelta(t, 0.5-0.6, first(w.Tensor()), 1e-15)
	assert.InDelta(t, 1-0.8, first(b.Tensor()), 1e-15)
}

func TestStateIsNeverSubnormalAndUnusedWeightsStayPut(t *testing.T) {
	for p, smallest := range map[graph.Precision]float64{graph.Float32: 0x1p-126, graph.Float64: 0x1p-1022} {
		for _, method := range []Method{Adam{Beta1: 0.6, Beta2: 0.6}, SGD{Momentum: 0.6}} {
			w := graph.NewParam("w", graph.Zeros(p, 3))
			o, err := NewOptimizer(method, []*graph.Param{w})
			require.NoError(t, err)
			g, grad := graph.New(p), []float64{1, -1e-20, 0}
			for range 1500 {
				g.Reset()
				o.Step(g.Tensor("grad", graph.NewTensor(grad, 3)))
				clear(grad)
				for _, state := range o.state {
					for _, v := range state.Tensor().Floats() {
						require.True(t, v == 0 || math.Abs(v) >= smallest, "%s is %v", state.Name(), v)
					}
				}
			}
			assert.Zero(t, w.Tensor().Floats()[2])
		}
	}
}

func TestAnEagerTrainingStepAllocatesNothing(t *testing.T) {
	for _, outputs := range []int{1, 10} {
		model, err := NewMLP(MLPConfig{Sizes: []int{64, 32, outputs}, Dropout: 0.1, LayerNorm: true})
		require.NoError(t, err)
		for _, method := range []Method{Adam{ClipNorm: 1}, SGD{Momentum: 0.9}} {
			for _, loss := range []Loss{CrossEntropy, func(z, _ graph.Node) graph.Node { return SquaredError(z, z) }} {
				o, err := NewOptimizer(method, model.Params())
				require.NoError(t, err)
				g, x, y := graph.New(graph.Float32, graph.Training), graph.Zeros(graph.Float32, 32, 64), graph.NewTensor(make([]int32, 32), 32)
				step := func() {
					g.Reset()
					o.SetLearningRate(1e-3)
					o.Minimize(ops.Mean(loss(model.Forward(g.Tensor("x", x)), g.Tensor("y", y))))
				}
				step()
				step()
				assert.Zero(t, testing.AllocsPerRun(20, step))
			}
		}
	}
}

func TestOptimizerMistakes(t *testing.T) {
	w := graph.NewParam("w", graph.Zeros(graph.Float64, 3))
	_, err := NewOptimizer(LBFGS{}, []*graph.Param{w})
	assert.ErrorContains(t, err, "only in Train")
	_, err = NewOptimizer(SGD{Momentum: 1}, []*graph.Param{w})
	assert.ErrorContains(t, err, "momentum")
	_, err = NewOptimizer(SGD{}, []*graph.Param{w, w})
	assert.ErrorContains(t, err, `two parameters are named "w"`)
	o, err := NewOptimizer(SGD{}, []*graph.Param{w})
	require.NoError(t, err)
	assert.ErrorContains(t, graph.Try(func() { o.Step() }), "as many gradients")
	assert.ErrorContains(t, graph.Try(func() { o.Step(graph.New().Scalar("g", 1)) }), "its gradient has shape []")
}

func TestSchedules(t *testing.T) {
	at := func(s Schedule, epochs ...float64) []float64 {
		for i, done := range epochs {
			epochs[i] = s(done)
		}
		return epochs
	}
	assert.InDeltaSlice(t, []float64{1, 0.5, 0, 0}, at(CosineDecay(4), 0, 2, 4, 6), 1e-15)
	assert.Equal(t, []float64{1, 1, 0.5, 0.25}, at(StepDecay(2, 0.5), 0, 1.9, 2, 5))
	assert.Equal(t, []float64{0.25, 1, 0.5}, at(Warmup(2, StepDecay(1, 0.5)), 0.5, 2, 3))
	assert.Equal(t, []float64{1}, at(Warmup(2, nil), 9))
}

package bench

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/nn"
	"github.com/adjoint/adjoint/ops"
)

// workload sets up one job, and returns a function that does one step of it.
type workload interface {
	compiled(tb testing.TB) func()
	eager(tb testing.TB) func()
}

type named struct {
	name string
	workload
}

var mnist = nn.MLPConfig{Sizes: []int{784, 256, 128, 10}}

var workloads = []named{
	{"logreg-small", training{batch: 569, MLPConfig: nn.MLPConfig{Sizes: []int{30, 1}}}},
	{"logreg-wide", training{batch: 209, MLPConfig: nn.MLPConfig{Sizes: []int{12288, 1}}}},
	{"mlp-tiny", training{batch: 32, MLPConfig: nn.MLPConfig{Sizes: []int{64, 32, 10}}}},
	{"mlp-mnist", training{batch: 128, MLPConfig: mnist}},
	{"mlp-wide", training{batch: 512, MLPConfig: nn.MLPConfig{Sizes: []int{1024, 2048, 2048, 10}}}},
	{"expr-1m", expression{size: 1 << 20}},
	{"predict-1", prediction{mnist}},
	{"scalar-chain", scalars{size: 1000, f: rosenbrock}},
}

func BenchmarkWorkload(b *testing.B) { benchmarkEach(b, workloads) }

func benchmarkEach(b *testing.B, workloads []named) {
	for _, w := range workloads {
		b.Run(w.name+"/compiled", func(b *testing.B) { repeat(b, w.compiled(b)) })
		b.Run(w.name+"/eager", func(b *testing.B) { repeat(b, w.eager(b)) })
	}
}

func repeat(b *testing.B, step func()) {
	step()
	b.ReportAllocs()
	for b.Loop() {
		step()
	}
}

func TestStepsAllocateNothing(t *testing.T) {
	for _, w := range workloads {
		if w.name == "mlp-wide" {
			continue // too slow for a test, and no different from the other networks
		}
		require.Zero(t, testing.AllocsPerRun(5, w.compiled(t)), "%s, compiled", w.name)
		require.Zero(t, testing.AllocsPerRun(5, w.eager(t)), "%s, eager", w.name)
	}
}

func normal(random *rand.Rand, p graph.Precision, shape ...int) *graph.Tensor {
	t := graph.Zeros(p, shape...)
	values := make([]float64, t.Size())
	for i := range values {
		values[i] = random.NormFloat64()
	}
	t.CopyFrom(graph.NewTensor(values, shape...))
	return t
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func runInto(tb testing.TB, p *graph.Program, out []*graph.Tensor, in ...*graph.Tensor) {
	if err := p.RunInto(out, in...); err != nil {
		tb.Fatal(err)
	}
}

// training is forward, loss, backward and update. A network takes Adam and rotates through 16
// batches. A model with no hidden layer takes gradient descent on one.
type training struct {
	nn.MLPConfig
	batch int
}

type trainer struct {
	model     *nn.MLP
	loss      nn.Loss
	optimizer *nn.Optimizer
	precision graph.Precision
	xs, ys    []*graph.Tensor
}

func (w training) setUp(tb testing.TB) (t trainer) {
	var err error
	t.model, err = nn.NewMLP(w.MLPConfig)
	require.NoError(tb, err)
	t.precision, t.loss = t.model.Config().Precision, nn.CrossEntropy
	method, batches := nn.Method(nn.Adam{LearningRate: 1e-4}), 16
	if len(w.Sizes) == 2 {
		method, batches = nn.SGD{LearningRate: 1e-3}, 1
	}
	t.optimizer, err = nn.NewOptimizer(method, t.model.Params())
	require.NoError(tb, err)
	random, outputs := seeded(), w.Sizes[len(w.Sizes)-1]
	for range batches {
		labels := make([]int32, w.batch)
		for i := range labels {
			labels[i] = random.Int32N(int32(max(2, outputs)))
		}
		y := graph.NewTensor(labels, w.batch)
		if w.Task == nn.Regress {
			y, t.loss = normal(random, t.precision, w.batch, outputs), nn.SquaredError
		}
		t.xs, t.ys = append(t.xs, normal(random, t.precision, w.batch, w.Sizes[0])), append(t.ys, y)
	}
	return t
}

func (t *trainer) step(x, y graph.Node) graph.Node {
	loss := ops.Mean(t.loss(t.model.Forward(x), y))
	t.optimizer.Minimize(loss)
	return loss
}

func (t *trainer) compile() *graph.Program {
	return graph.Compile(func(in []graph.Node) []graph.Node { return []graph.Node{t.step(in[0], in[1])} }, t.precision, graph.Training)
}

func (w training) compiled(tb testing.TB) func() {
	t, i := w.setUp(tb), 0
	step, loss := t.compile(), []*graph.Tensor{graph.Zeros(t.precision)}
	return func() {
		i = (i + 1) % len(t.xs)
		runInto(tb, step, loss, t.xs[i], t.ys[i])
	}
}

func (w training) eager(tb testing.TB) func() {
	t, i := w.setUp(tb), 0
	g := graph.New(t.precision, graph.Training)
	// Data that is used again and again enters as a Param, with no copy.
	xs := make([]*graph.Param, len(t.xs))
	for i, x := range t.xs {
		xs[i] = graph.NewParam("x", x)
	}
	return func() {
		i = (i + 1) % len(xs)
		g.Reset()
		t.step(g.Param(xs[i]), g.Tensor("y", t.ys[i]))
	}
}

// expression is the value and both gradients of a sum over two vectors.
type expression struct{ size int }

func formula(a, b graph.Node) graph.Node {
	wave := ops.Mul(ops.Tanh(ops.Add(ops.Mul(a, b), 0.5)), ops.Exp(ops.Mul(ops.Neg(a), a)))
	return ops.Sum(ops.Add(wave, ops.Log(ops.Add(1, ops.Mul(b, b)))))
}

func (w expression) compiled(tb testing.TB) func() {
	random := seeded()
	a, b := normal(random, graph.Float32, w.size), normal(random, graph.Float32, w.size)
	p := graph.Compile(func(in []graph.Node) []graph.Node {
		y := formula(in[0], in[1])
		return append(graph.Grad(y, in...), y)
	}, graph.Float32)
	out, err := p.Run(a, b)
	require.NoError(tb, err)
	return func() { runInto(tb, p, out, a, b) }
}

func (w expression) eager(testing.TB) func() {
	random, g := seeded(), graph.New(graph.Float32)
	a, b := graph.NewParam("a", normal(random, graph.Float32, w.size)), graph.NewParam("b", normal(random, graph.Float32, w.size))
	var gradients []graph.Node
	return func() {
		g.Reset()
		gradients = graph.AppendGrad(gradients[:0], formula(g.Param(a), g.Param(b)), g.Param(a), g.Param(b))
	}
}

// prediction is one row through a network.
type prediction struct{ nn.MLPConfig }

func (w prediction) setUp(tb testing.TB) (model *nn.MLP, row, out *graph.Tensor) {
	model, err := nn.NewMLP(w.MLPConfig)
	require.NoError(tb, err)
	return model, normal(seeded(), graph.Float32, 1, w.Sizes[0]), graph.Zeros(graph.Float32, 1, w.Sizes[len(w.Sizes)-1])
}

func (w prediction) compiled(tb testing.TB) func() {
	model, row, logits := w.setUp(tb)
	p := graph.Compile(func(in []graph.Node) []graph.Node { return []graph.Node{model.Forward(in[0])} }, graph.Float32)
	out := []*graph.Tensor{logits}
	return func() { runInto(tb, p, out, row) }
}

func (w prediction) eager(tb testing.TB) func() {
	model, row, logits := w.setUp(tb)
	g := graph.New(graph.Float32)
	return func() {
		g.Reset()
		model.Forward(g.Tensor("x", row)).CopyTo(logits)
	}
}

// scalars is the value and gradient of a function that is written one number at a time.
type scalars struct {
	size int
	f    func(x []graph.Node) graph.Node
}

func rosenbrock(x []graph.Node) graph.Node {
	sum := x[0].Graph().Scalar("", 0)
	for i := range len(x) - 1 {
		a, b := ops.Sub(x[i+1], ops.Mul(x[i], x[i])), ops.Sub(1, x[i])
		sum = ops.Add(sum, ops.Add(ops.Mul(ops.Mul(100, a), a), ops.Mul(b, b)))
	}
	return sum
}

func (w scalars) point() []float64 {
	point := make([]float64, w.size)
	for i := range point {
		point[i] = math.Sin(float64(i + 1))
	}
	return point
}

func (w scalars) compile() *graph.Program {
	return graph.Compile(func(in []graph.Node) []graph.Node {
		x := make([]graph.Node, w.size)
		for i := range x {
			x[i] = ops.Index(in[0], i)
		}
		y := w.f(x)
		return append(graph.Grad(y, in[0]), y)
	})
}

func (w scalars) compiled(tb testing.TB) func() {
	p, x := w.compile(), graph.NewTensor(w.point(), w.size)
	out, err := p.Run(x)
	require.NoError(tb, err)
	return func() { runInto(tb, p, out, x) }
}

func (w scalars) eager(testing.TB) func() {
	g, point, gradient := graph.New(), w.point(), make([]float64, w.size)
	x, d := make([]graph.Node, w.size), make([]graph.Node, w.size)
	return func() {
		g.Reset()
		for i, v := range point {
			x[i] = g.Scalar("x", v)
		}
		for i, n := range graph.AppendGrad(d[:0], w.f(x), x...) {
			gradient[i] = n.Float()
		}
	}
}

// BenchmarkPredictAfterAPause is a call that finds the worker asleep and the caches cooling.
func BenchmarkPredictAfterAPause(b *testing.B) {
	predict := prediction{mnist}.compiled(b)
	var latencies []time.Duration
	for b.Loop() {
		time.Sleep(2 * time.Millisecond)
		start := time.Now()
		predict()
		latencies = append(latencies, time.Since(start))
	}
	slices.Sort(latencies)
	b.ReportMetric(float64(latencies[len(latencies)/2]), "ns/op")
}

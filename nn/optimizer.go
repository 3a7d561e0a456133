package nn

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/finite"
	"github.com/adjoint/adjoint/ops"
)

// Method is a way to minimise a loss: [Adam], [SGD] or [LBFGS]. A zero field takes its default.
type Method interface{ validate() error }

// Adam is Kingma and Ba's method, as PyTorch has it.
type Adam struct {
	// LearningRate is 0.001 by default. [Train] takes less for an MLP with many inputs
	// that are not centred, such as the pixels of photos.
	LearningRate float64
	Beta1, Beta2 float64 // 0.9 and 0.999
	Epsilon      float64 // 1e-8
	// WeightDecay shrinks the weights, but not the biases, by LearningRate·WeightDecay of
	// themselves at each step, as AdamW does.
	WeightDecay float64
	// ClipNorm scales the gradients down whenever their joint norm is above it.
	ClipNorm float64
}

const defaultAdamRate = 0.001

// SGD is gradient descent. With a Momentum μ it steps along v = μv + gradient.
type SGD struct {
	LearningRate float64 // 0.01
	Momentum     float64
	// WeightDecay and ClipNorm are as in [Adam].
	WeightDecay, ClipNorm float64
}

func (a Adam) validate() error {
	return cmp.Or(
		checkAmount("the learning rate", a.LearningRate), checkShare("Beta1", a.Beta1), checkShare("Beta2", a.Beta2),
		checkAmount("Epsilon", a.Epsilon), checkAmount("the weight decay", a.WeightDecay), checkAmount("ClipNorm", a.ClipNorm))
}

func (s SGD) validate() error {
	return cmp.Or(
		checkAmount("the learning rate", s.LearningRate), checkShare("the momentum", s.Momentum),
		checkAmount("the weight decay", s.WeightDecay), checkAmount("ClipNorm", s.ClipNorm))
}

func checkAmount(name string, v float64) error {
	if v < 0 || !finite.Is(v) {
		return fmt.Errorf("%s must be finite and not negative, not %v", name, v)
	}
	return nil
}

func checkShare(name string, v float64) error {
	if !(v >= 0 && v < 1) {
		return fmt.Errorf("%s must be at least 0 and below 1, not %v", name, v)
	}
	return nil
}

// Optimizer updates parameters from their gradients, in an eager graph or inside a function
// for [graph.Compile]. Its own arithmetic always runs compiled, and in a steady loop it
// allocates nothing. It belongs to one goroutine.
type Optimizer struct {
	params       []*graph.Param
	precision    graph.Precision
	state        []*graph.Param // all that a checkpoint needs
	rate         *graph.Param
	rateValue    *graph.Tensor
	program      *graph.Program
	nodes, grads []graph.Node
}

// rule turns the gradients into the amounts to subtract from the parameters, and updates
// its own state.
type rule func(rate graph.Node, grads []graph.Node) []graph.Node

// NewOptimizer returns an optimizer for [Adam] or [SGD].
func NewOptimizer(method Method, params []*graph.Param) (*Optimizer, error) {
	precision, err := checkParams(params)
	if err != nil {
		return nil, err
	}
	o := &Optimizer{
		params: slices.Clone(params), precision: precision,
		rate: graph.NewParam("learning rate", graph.Zeros(precision)), rateValue: graph.Zeros(graph.Float64),
	}
	switch m := byValue(method).(type) {
	case Adam:
		o.SetLearningRate(cmp.Or(m.LearningRate, defaultAdamRate))
		o.compile(o.adam(m), m.WeightDecay, m.ClipNorm)
	case SGD:
		o.SetLearningRate(cmp.Or(m.LearningRate, 0.01))
		o.compile(o.sgd(m), m.WeightDecay, m.ClipNorm)
	default:
		return nil, errors.New("an Optimizer steps by Adam or SGD; LBFGS runs only in Train")
	}
	if err := method.validate(); err != nil {
		return nil, err
	}
	return o, nil
}

// byValue lets &Adam{}, which is a Method too, mean what Adam{} does.
func byValue(method Method) Method {
	switch m := method.(type) {
	case *Adam:
		return *m
	case *SGD:
		return *m
	case *LBFGS:
		return *m
	}
	return method
}

// Minimize takes one step down a scalar loss.
func (o *Optimizer) Minimize(loss graph.Node) {
	o.nodes = appendNodes(o.nodes[:0], loss.Graph(), o.params)
	o.grads = graph.AppendGrad(o.grads[:0], loss, o.nodes...)
	o.Step(o.grads...)
}

// Step takes one step from the parameters' gradients, in their order. In an eager graph
// the parameters' nodes are stale afterwards: reset it before the next step.
func (o *Optimizer) Step(grads ...graph.Node) {
	if len(grads) != len(o.params) {
		fail("step", "%d parameters need as many gradients, not %d", len(o.params), len(grads))
	}
	o.program.RunOn(grads...)
}

// LearningRate returns the rate of the next step.
func (o *Optimizer) LearningRate() float64 { return graph.Data[float64](o.rateValue)[0] }

// SetLearningRate sets the rate of later steps, those of compiled programs included.
func (o *Optimizer) SetLearningRate(rate float64) {
	graph.Data[float64](o.rateValue)[0] = rate
	o.rate.Set(o.rateValue)
}

func (o *Optimizer) compile(changes rule, weightDecay, clipNorm float64) {
	o.program = graph.Compile(func(grads []graph.Node) []graph.Node {
		for i, p := range o.params {
			if !slices.Equal(grads[i].Shape(), p.Shape()) {
				fail("step", "parameter %q has shape %v, but its gradient has shape %v", p.Name(), p.Shape(), grads[i].Shape())
			}
		}
		g := grads[0].Graph()
		rate := g.Param(o.rate)
		for i, change := range changes(rate, clip(grads, clipNorm)) {
			value := g.Param(o.params[i])
			if weightDecay > 0 && isWeight(o.params[i]) {
				value = ops.Mul(value, ops.Sub(1, ops.Mul(rate, weightDecay)))
			}
			g.Update(o.params[i], ops.Sub(value, change))
		}
		return nil
	}, o.precision)
}

// clip returns a new slice, which rules overwrite.
func clip(grads []graph.Node, limit float64) []graph.Node {
	clipped := slices.Clone(grads)
	if limit == 0 {
		return clipped
	}
	norms := make([]graph.Node, len(grads))
	for i, grad := range grads {
		norms[i] = ops.Norm(grad)
	}
	scale := ops.Div(limit, ops.Maximum(ops.Norm(ops.Stack(0, norms...)), limit))
	for i, grad := range grads {
		clipped[i] = ops.Mul(grad, scale)
	}
	return clipped
}

func (o *Optimizer) sgd(s SGD) rule {
	var velocities []*graph.Param
	if s.Momentum > 0 {
		velocities = o.newStateForEach("velocity")
	}
	return func(rate graph.Node, grads []graph.Node) []graph.Node {
		for i, direction := range grads {
			if s.Momentum > 0 {
				direction = o.accumulate(velocities[i], s.Momentum, direction)
			}
			grads[i] = ops.Mul(direction, rate)
		}
		return grads
	}
}

// adam keeps the moments as plain decaying sums, m/(1-β₁) and v·β₂/(1-β₂). Their scales
// and both bias corrections go into two scalars, which leaves the least to do for each element.
func (o *Optimizer) adam(a Adam) rule {
	beta1, beta2, epsilon := cmp.Or(a.Beta1, 0.9), cmp.Or(a.Beta2, 0.999), cmp.Or(a.Epsilon, 1e-8)
	steps, sums, squareSums := o.newState("steps"), o.newStateForEach("sum"), o.newStateForEach("squares")
	return func(rate graph.Node, grads []graph.Node) []graph.Node {
		g := rate.Graph()
		t := ops.Add(g.Param(steps), 1)
		g.Update(steps, t)
		// (βᵗ - 1) / (β - 1) is the total weight in a decaying sum.
		totalWeight := func(beta, scale float64) graph.Node {
			return ops.Mul(ops.Expm1(ops.Mul(t, math.Log(beta))), scale/(beta-1))
		}
		root := ops.Sqrt(totalWeight(beta2, beta2))
		stepSize, floor := ops.Div(ops.Mul(root, rate), totalWeight(beta1, 1)), ops.Mul(root, epsilon)
		for i, grad := range grads {
			sum := o.accumulate(sums[i], beta1, grad)
			squares := ops.Add(ops.Mul(ops.Add(ops.Square(grad), g.Param(squareSums[i])), beta2), o.tiny()*o.tiny())
			g.Update(squareSums[i], squares)
			grads[i] = ops.Mul(ops.Div(sum, ops.Add(ops.Sqrt(squares), floor)), stepSize)
		}
		return grads
	}
}

// accumulate updates a decaying sum. Adding and subtracting a tiny number rounds away what
// would otherwise decay into subnormal numbers, which are slow on many processors.
func (o *Optimizer) accumulate(state *graph.Param, decay float64, grad graph.Node) graph.Node {
	g := grad.Graph()
	sum := ops.Add(ops.Mul(g.Param(state), decay), grad)
	sum = ops.Sub(ops.Add(sum, o.tiny()), o.tiny())
	g.Update(state, sum)
	return sum
}

// tiny is far below any gradient that matters, and its square is still a normal number.
func (o *Optimizer) tiny() float64 {
	if o.precision == graph.Float32 {
		return 0x1p-62
	}
	return 0x1p-510
}

func (o *Optimizer) newState(name string, shape ...int) *graph.Param {
	p := graph.NewParam(name, graph.Zeros(o.precision, shape...))
	o.state = append(o.state, p)
	return p
}

func (o *Optimizer) newStateForEach(kind string) []*graph.Param {
	state := make([]*graph.Param, len(o.params))
	for i, p := range o.params {
		state[i] = o.newState(kind+"/"+p.Name(), p.Shape()...)
	}
	return state
}

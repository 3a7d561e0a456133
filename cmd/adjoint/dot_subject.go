package main

import (
	"math/rand/v2"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/nn"
	"github.com/adjoint/adjoint/ops"
	"github.com/adjoint/adjoint/ops/expr"
)

// A subject is a function to draw, with the inputs to draw it at.
type subject struct {
	precision graph.Precision
	names     []string
	inputs    []*graph.Tensor
	f         func(g *graph.Graph, values map[string]graph.Node) (evaluation, error)
}

func (s subject) apply(in []graph.Node) (evaluation, error) {
	values := map[string]graph.Node{}
	for i, name := range s.names {
		values[name] = in[i].Named(name)
	}
	return s.f(in[0].Graph(), values)
}

func (s subject) evaluate() (evaluation, error) {
	g, in := graph.New(s.precision), make([]graph.Node, len(s.inputs))
	for i, t := range s.inputs {
		in[i] = g.Tensor("", t)
	}
	return s.apply(in)
}

// formulaSubject takes arguments that evaluateFormula has accepted.
func formulaSubject(args, wrt []string) (s subject, err error) {
	if len(args) == 1 {
		return s, usageErrorf("a formula with no variables compiles to a constant, so --compiled has nothing to draw")
	}
	for _, arg := range args[1:] {
		name, value, err := parseAssignment(arg)
		if err != nil {
			return s, err
		}
		s.names, s.inputs = append(s.names, name), append(s.inputs, value)
	}
	formula, err := expr.Parse(args[0])
	s.f = func(g *graph.Graph, values map[string]graph.Node) (e evaluation, err error) {
		if e.result, err = formula.Apply(g, values); err == nil {
			e.wrt, err = pick(values, s.names, wrt)
		}
		return e, err
	}
	return s, err
}

// modelSubject is a model's loss on a random batch or, with no gradient, its outputs.
func modelSubject(args []string, flags dotFlags) (subject, error) {
	if len(args) > 1 {
		return subject{}, usageErrorf("a model takes no values, but %.40q follows it", args[1])
	}
	predictor, err := nn.Load(args[0])
	if err != nil {
		return subject{}, err
	}
	model := predictor.Model().(*nn.MLP) // Load makes no other kind
	s := randomBatch(model.Config(), predictor.Encoder() != nil && predictor.Encoder().Pixels)
	if flags.noGrad {
		s.names, s.inputs = s.names[:1], s.inputs[:1]
	}
	s.f = func(g *graph.Graph, values map[string]graph.Node) (e evaluation, err error) {
		outputs, loss := model.Forward(values[randomRows]).Named("logits"), nn.CrossEntropy
		if model.Task() == nn.Regress {
			outputs, loss = outputs.Named("outputs"), nn.SquaredError
		}
		if flags.noGrad {
			return evaluation{result: outputs}, nil
		}
		var names []string
		params := map[string]graph.Node{}
		for _, p := range model.Params() {
			names, params[p.Name()] = append(names, p.Name()), g.Param(p)
		}
		e.result = ops.Mean(loss(outputs, values[randomTargets])).Named("loss")
		e.wrt, err = pick(params, names, flags.wrt)
		return e, err
	}
	return s, nil
}

const randomRows, randomTargets = "random_x", "random_y"

// randomBatch makes up rows on the scale of the preprocessed ones, the same each time.
func randomBatch(config nn.MLPConfig, pixels bool) subject {
	const rows = 32
	random := rand.New(rand.NewPCG(1, 1))
	matrix := func(columns int, draw func() float64) *graph.Tensor {
		elements := make([]float64, rows*columns)
		for i := range elements {
			elements[i] = draw()
		}
		return graph.NewTensor(elements, rows, columns)
	}
	draw, outputs := random.NormFloat64, config.Sizes[len(config.Sizes)-1]
	if pixels {
		draw = random.Float64
	}
	s := subject{precision: config.Precision, names: []string{randomRows, randomTargets}, inputs: []*graph.Tensor{matrix(config.Sizes[0], draw)}}
	if config.Task == nn.Regress {
		s.inputs = append(s.inputs, matrix(outputs, random.NormFloat64))
		return s
	}
	labels := make([]int32, rows)
	for i := range labels {
		labels[i] = random.Int32N(int32(max(outputs, 2)))
	}
	s.inputs = append(s.inputs, graph.NewTensor(labels, rows))
	return s
}

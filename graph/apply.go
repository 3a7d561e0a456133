package graph

import (
	"slices"

	"github.com/adjoint/adjoint/internal/kernel"
	"github.com/adjoint/adjoint/internal/program"
)

// Apply runs an op on one or more nodes of a graph, and records it.
func Apply(op Op, args ...Node) Node {
	k, isKernel := op.(kernelOp)
	if !isKernel {
		return applyAny(op, args)
	}
	f, x, y := k.Kernel(), args[0], args[len(args)-1]
	g := x.g
	if g == nil || !g.owns(x) || !g.owns(y) {
		return applyAny(op, args)
	}
	a, b := &g.records[x.at], &g.records[y.at]
	if a.tensor != scalar || b.tensor != scalar {
		return applyAny(op, args)
	}
	if len(g.records) == cap(g.records) {
		return g.applyToScalars(op, f, args)
	}
	var value float64
	switch f {
	case kernel.Mul:
		value = a.value * b.value
	case kernel.Add:
		value = a.value + b.value
	case kernel.Sub:
		value = a.value - b.value
	case kernel.Neg:
		value, y.at = -a.value, none
	default:
		return g.applyToScalars(op, f, args)
	}
	return g.pushInRoom(op, g.round(value), x.at, y.at, isElementwise|isArithmetic)
}

func (g *Graph) applyToScalars(op Op, f kernel.Op, args []Node) Node {
	n := g.pushCall(op, args)
	r := &g.records[n.at]
	r.value, r.traits = g.round(f.At(g.records[r.a].value, g.records[r.b].value)), isElementwise
	if _, selects := op.(selector); !selects {
		r.traits |= isArithmetic
	}
	return n
}

func applyAny(op Op, args []Node) Node {
	name := op.Name()
	if len(args) == 0 {
		fail(name, "an op needs at least one argument")
	}
	g := graphOf(name, args[0], args[1:]...)
	n := g.pushCall(op, args)
	if g.deferring == 0 && g.applyByRecipe(op, name, n, args) {
		return n
	}
	switch op := op.(type) {
	case kernelOp:
		g.checkElementwise(name, args)
		g.records[n.at].traits |= isElementwise
		return g.finishChecked(name, n, g.list.Elementwise(op.Kernel(), g.tensorsOf(name, args)...))
	case loweredOp:
		return g.finish(n, op.Lower(g.list, g.tensorsOf(name, args)))
	case Composite:
		if _, ok := op.(elementwiseOp); ok {
			g.checkElementwise(name, args) // here, so that a mistake names this op and not one inside it
		}
		return g.compose(op, n)
	case Pointwise:
		return g.pointwise(op, n, args)
	case Opaque:
		return g.opaque(op, n, args)
	}
	panic(Errorf(name, "%T has no way to compute its value: make it a graph.Composite, Pointwise or Opaque", op))
}

// pushCall appends a record that has no value yet.
func (g *Graph) pushCall(op Op, args []Node) Node {
	switch len(args) {
	case 1:
		return g.push(op, 0, args[0].at, none, 0)
	case 2:
		return g.push(op, 0, args[0].at, args[1].at, 0)
	}
	first := index(len(g.longArgs))
	for _, arg := range args {
		g.longArgs = append(g.longArgs, arg.at)
	}
	return g.push(op, 0, first, index(len(g.longArgs)), hasLongArgs)
}

// finish gives a node its tensor, and computes that unless the graph is deferring.
func (g *Graph) finish(n Node, x program.Ref) Node {
	name := g.records[n.at].op.Name()
	checkedSize(name, x.Shape())
	return g.finishChecked(name, n, x)
}

func (g *Graph) finishChecked(name string, n Node, x program.Ref) Node {
	g.hold(n.at, x)
	if g.deferring == 0 {
		g.evaluate(name, n)
	}
	return n
}

// tensorsOf returns the nodes' tensors, in scratch memory.
func (g *Graph) tensorsOf(op string, nodes []Node) []program.Ref {
	g.refs = g.refs[:0]
	for _, n := range nodes {
		g.refs = append(g.refs, g.tensorOf(op, n.at))
	}
	return g.refs
}

// checkElementwise checks that the arguments are numbers that broadcast together.
func (g *Graph) checkElementwise(op string, args []Node) {
	var widest []program.Dim
	alike := true
	for _, arg := range args {
		g.requireFloat(op, arg)
		if dims := g.layoutOf(arg.at).Dims; len(dims) > 0 {
			alike, widest = alike && (widest == nil || program.SameShape(widest, dims)), dims
		}
	}
	if alike {
		return
	}
	shape := make([]int, 0, program.UsualRank)
	for _, arg := range args {
		var fits bool
		if shape, fits = program.BroadcastShape(shape, g.layoutOf(arg.at).Dims); !fits {
			fail(op, "shapes %s do not broadcast together", listShapes(args))
		}
	}
	checkedSize(op, shape)
}

func (g *Graph) requireFloat(op string, n Node) {
	if g.records[n.at].traits&isInteger != 0 {
		fail(op, "an integer node holds indices or labels; convert it with ops.ToFloat to compute with it")
	}
}

// compose records the ops that make up a composite one. They follow its record on the tape, but
// are nobody's arguments, so no backward pass visits them.
func (g *Graph) compose(op Composite, n Node) Node {
	reads := g.tensorReads
	result := g.composeDeferred(op, n)
	graphOf(op.Name(), n, result)
	if result.at == n.at {
		fail(op.Name(), "Compose returned Call.Result, which it is meant to compute")
	}
	elementwise, inner := isElementwise, &g.records[result.at]
	for at := int(n.at) + 1; at < len(g.records); at++ {
		if r := &g.records[at]; r.op != nil {
			elementwise &= r.traits
		}
	}
	if g.tensorReads == reads { // or Go code may have mixed the elements
		g.records[n.at].traits |= elementwise
	}
	if inner.tensor == scalar {
		g.records[n.at].value = inner.value
		return n
	}
	return g.finishChecked(op.Name(), n, g.tensors[inner.tensor])
}

func (g *Graph) composeDeferred(op Composite, n Node) Node {
	g.deferring++
	defer func() { g.deferring-- }()
	return op.Compose(Call{n})
}

func (g *Graph) pointwise(op Pointwise, n Node, args []Node) Node {
	g.checkElementwise(op.Name(), args)
	g.records[n.at].traits |= isElementwise
	if !slices.ContainsFunc(args, func(arg Node) bool { return g.records[arg.at].tensor != scalar }) {
		g.floats = g.floats[:0]
		for _, arg := range args {
			g.floats = append(g.floats, g.records[arg.at].value)
		}
		g.records[n.at].value = g.round(op.At(g.floats))
		return n
	}
	return g.finish(n, g.list.Pointwise(op, g.tensorsOf(op.Name(), args)))
}

func (g *Graph) opaque(op Opaque, n Node, args []Node) Node {
	shapes, copies := make([][]int, len(args)), make([][]int, len(args))
	for i, arg := range args {
		g.requireFloat(op.Name(), arg)
		shapes[i], copies[i] = arg.Shape(), arg.Shape()
	}
	shape, err := op.Shape(copies)
	if err != nil {
		fail(op.Name(), "arguments of shapes %s: %w", listShapes(args), err)
	}
	checkedSize(op.Name(), shape)
	return g.finish(n, g.list.Opaque(&opaqueCall{op, slices.Clone(shape), shapes}, shape, g.tensorsOf(op.Name(), args)))
}

// opaqueCall hands the executor's flat arrays to an op as tensors.
type opaqueCall struct {
	Opaque
	result []int
	args   [][]int
}

func (c *opaqueCall) Fill(result []float64, args [][]float64) {
	tensors := make([]*Tensor, len(args))
	for i, data := range args {
		tensors[i] = NewTensor(data, c.args[i]...)
	}
	c.Eval(NewTensor(result, c.result...), tensors)
}

package ops

import (
	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/kernel"
	"github.com/adjoint/adjoint/internal/program"
)

// Var returns the mean squared distance from the mean, along the axes or along all. Its
// derivative is 2(x - mean)/n.
func Var(x graph.Node, axes ...int) graph.Node {
	return graph.Apply(variance(alongAxes("var", x, axes)), x)
}

type variance along

func (variance) Name() string        { return "var" }
func (variance) Pure(program.Sealed) {}
func (op variance) Spread(c graph.Call, y graph.Node) graph.Node {
	return along(op).spread(y, c.Arg(0))
}
func (op variance) Compose(c graph.Call) graph.Node {
	return along(op).mean(Square(along(op).centre(c.Arg(0))))
}
func (op variance) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	a, x := along(op), c.Arg(0)
	return Mul(a.align(Div(Mul(d, 2), a.count(x)), x), a.centre(x))
}

// centre subtracts the mean. It first subtracts each group's first element, so that equal elements
// give exactly 0.
func (a along) centre(x graph.Node) graph.Node {
	shifted := a.lessFirst(x)
	return Sub(shifted, a.kept().mean(shifted))
}

func (a along) lessFirst(x graph.Node) graph.Node {
	if x.Size() == 0 {
		return x
	}
	return Sub(x, StopGradient(graph.View(x, 0, a.kept().reduced(x.Shape()), stridesOf(x.Shape()))))
}

// Std returns the square root of [Var]. Its derivative is (x - mean)/(n·std), and 0 where std is 0.
func Std(x graph.Node, axes ...int) graph.Node {
	return graph.Apply(deviation(alongAxes("std", x, axes)), x)
}

type deviation along

func (deviation) Name() string        { return "std" }
func (deviation) Pure(program.Sealed) {}
func (op deviation) Spread(c graph.Call, y graph.Node) graph.Node {
	return along(op).spread(y, c.Arg(0))
}
func (op deviation) Selects(c graph.Call, _ int) graph.Node {
	return along(op).align(c.Result(), c.Arg(0))
}
func (op deviation) Compose(c graph.Call) graph.Node {
	a, x := along(op), c.Arg(0)
	if x.Size() == 0 {
		return a.mean(x)
	}
	// Scaling keeps the squares in range. One reading of x gives both the scale and the mean.
	shifted := a.lessFirst(x)
	scale := safeScale(a.max(Abs(shifted)))
	scaled := Div(Sub(shifted, a.kept().mean(shifted)), a.align(scale, x))
	return Mul(Sqrt(a.mean(Square(scaled))), scale)
}
func (op deviation) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	a, x := along(op), c.Arg(0)
	return Mul(a.align(Div(d, a.count(x)), x), Div(a.centre(x), a.align(c.Result(), x)))
}

// Norm returns the Euclidean length along the axes, or along all, without overflow. Its derivative
// is x/norm, and 0 at the origin.
func Norm(x graph.Node, axes ...int) graph.Node {
	return graph.Apply(norm(alongAxes("norm", x, axes)), x)
}

type norm along

func (norm) Name() string                                    { return "norm" }
func (op norm) Spread(c graph.Call, y graph.Node) graph.Node { return along(op).spread(y, c.Arg(0)) }
func (op norm) Selects(c graph.Call, _ int) graph.Node       { return along(op).align(c.Result(), c.Arg(0)) }
func (op norm) Lower(l *program.List, args []program.Ref) program.Ref {
	if along(op).axes() == 0 {
		return l.Elementwise(kernel.Abs, args[0]) // a scalar
	}
	return along(op).lower(l, kernel.Square, args[0])
}
func (op norm) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	a, x := along(op), c.Arg(0)
	return Mul(a.align(d, x), Div(x, a.align(c.Result(), x)))
}

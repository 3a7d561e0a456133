package ops

import (
	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/kernel"
)

// Where returns a where condition is not 0, and b elsewhere. The derivative is 1 for the element that
// was chosen. The other adds nothing to a gradient, even where its own slope is NaN or infinite.
func Where[A, B Operand](condition graph.Node, a A, b B) graph.Node {
	g := condition.Graph()
	return graph.Apply(where{}, condition, nodeOn(g, a), nodeOn(g, b))
}

type where struct{ elementwise }

func (where) Name() string { return "where" }
func (where) Compose(c graph.Call) graph.Node {
	condition := c.Arg(0)
	return binary(flat(kernel.Or), binary(flat(kernel.Keep), condition, c.Arg(1)), binary(flat(kernel.Drop), condition, c.Arg(2)))
}
func (where) Selects(c graph.Call, i int) graph.Node {
	if i == 1 {
		return NotEqual(c.Arg(0), 0)
	}
	return Equal(c.Arg(0), 0)
}
func (where) Derivative(_ graph.Call, i int, d graph.Node) graph.Node {
	if i == 0 {
		return graph.Node{}
	}
	return d
}

// Maximum returns the greater of a and b, or NaN if either is. The derivative is 1 for the
// greater, and a tie shares it evenly.
func Maximum[A, B Operand](a A, b B) graph.Node { return binary(maximum{}, a, b) }

type maximum struct{}

func (maximum) Name() string                           { return "maximum" }
func (maximum) Kernel() kernel.Op                      { return kernel.Max }
func (maximum) Selects(c graph.Call, i int) graph.Node { return notLess(c.Arg(i), c.Arg(1-i)) }
func (maximum) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	return shareTies(c, d)
}

// Minimum returns the lesser of a and b, or NaN if either is. The derivative is 1 for the
// lesser, and a tie shares it evenly.
func Minimum[A, B Operand](a A, b B) graph.Node { return binary(minimum{}, a, b) }

type minimum struct{}

func (minimum) Name() string                           { return "minimum" }
func (minimum) Kernel() kernel.Op                      { return kernel.Min }
func (minimum) Selects(c graph.Call, i int) graph.Node { return notLess(c.Arg(1-i), c.Arg(i)) }
func (minimum) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	return shareTies(c, d)
}

// notLess differs from GreaterEqual in being true for NaN.
func notLess(a, b graph.Node) graph.Node { return Sub(1, Less(a, b)) }

func shareTies(c graph.Call, d graph.Node) graph.Node {
	return Mul(d, Sub(1, Mul(Equal(c.Arg(0), c.Arg(1)), 0.5)))
}

// Clip returns x limited to the range from lo to hi, and passes NaN through. The derivative is 1 for
// whichever of the three is returned, and for x when it lies on a bound.
func Clip[L, H Operand](x graph.Node, lo L, hi H) graph.Node {
	g := x.Graph()
	return graph.Apply(clip{}, x, nodeOn(g, lo), nodeOn(g, hi))
}

type clip struct{ elementwise }

func (clip) Name() string { return "clip" }
func (clip) Compose(c graph.Call) graph.Node {
	return Minimum(Maximum(c.Arg(0), c.Arg(1)), c.Arg(2))
}
func (clip) Selects(c graph.Call, i int) graph.Node {
	x, lo, hi := c.Arg(0), c.Arg(1), c.Arg(2)
	switch i {
	case 0:
		return Mul(notLess(x, lo), notLess(hi, x))
	case 1:
		return Mul(Less(x, lo), notLess(hi, lo))
	default:
		return Less(hi, Maximum(x, lo))
	}
}
func (clip) Derivative(_ graph.Call, _ int, d graph.Node) graph.Node {
	return d
}

// Abs returns |x|. Its derivative is the sign of x, which is 0 at 0.
func Abs(x graph.Node) graph.Node { return graph.Apply(abs{}, x) }

type abs struct{}

func (abs) Name() string      { return "abs" }
func (abs) Kernel() kernel.Op { return kernel.Abs }
func (abs) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	return Mul(d, Sign(c.Arg(0)))
}

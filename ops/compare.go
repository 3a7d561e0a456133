package ops

import (
	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/kernel"
)

// flat is a kernel that passes no gradient at all, not even a zero that could meet an infinity.
type flat kernel.Op

func (op flat) Name() string                                   { return kernel.Op(op).String() }
func (op flat) Kernel() kernel.Op                              { return kernel.Op(op) }
func (flat) Derivative(graph.Call, int, graph.Node) graph.Node { return graph.Node{} }

// Less returns 1 where a < b and 0 elsewhere. No gradient passes through it.
func Less[A, B Operand](a A, b B) graph.Node { return binary(flat(kernel.Less), a, b) }

// LessEqual returns 1 where a ≤ b and 0 elsewhere. No gradient passes through it.
func LessEqual[A, B Operand](a A, b B) graph.Node { return binary(flat(kernel.LessEqual), a, b) }

// Greater returns 1 where a > b and 0 elsewhere. No gradient passes through it.
func Greater[A, B Operand](a A, b B) graph.Node { return binary(mirrored(kernel.Less), a, b) }

// GreaterEqual returns 1 where a ≥ b and 0 elsewhere. No gradient passes through it.
func GreaterEqual[A, B Operand](a A, b B) graph.Node { return binary(mirrored(kernel.LessEqual), a, b) }

// mirrored is a comparison with its operands swapped. Messages and drawings show them as they were written.
type mirrored kernel.Op

func (op mirrored) Name() string {
	if kernel.Op(op) == kernel.Less {
		return "greater"
	}
	return "greater_equal"
}
func (mirrored) Elementwise()                                      {}
func (op mirrored) Compose(c graph.Call) graph.Node                { return binary(flat(op), c.Arg(1), c.Arg(0)) }
func (mirrored) Derivative(graph.Call, int, graph.Node) graph.Node { return graph.Node{} }

// Equal returns 1 where a = b and 0 elsewhere. No gradient passes through it.
func Equal[A, B Operand](a A, b B) graph.Node { return binary(flat(kernel.Equal), a, b) }

// NotEqual returns 1 where a ≠ b and 0 elsewhere. No gradient passes through it.
func NotEqual[A, B Operand](a A, b B) graph.Node { return binary(flat(kernel.NotEqual), a, b) }

// Sign returns -1, 0 or 1, and NaN for NaN. No gradient passes through it.
func Sign(x graph.Node) graph.Node { return graph.Apply(flat(kernel.Sign), x) }

// Floor rounds down to a whole number. No gradient passes through it.
func Floor(x graph.Node) graph.Node { return graph.Apply(flat(kernel.Floor), x) }

// Ceil rounds up to a whole number. No gradient passes through it.
func Ceil(x graph.Node) graph.Node { return graph.Apply(flat(kernel.Ceil), x) }

// StopGradient returns the value of x. No gradient passes through it.
func StopGradient(x graph.Node) graph.Node { return graph.Apply(stopGradient{}, x) }

type stopGradient struct{ elementwise }

func (stopGradient) Name() string { return "stop_gradient" }
func (stopGradient) Compose(c graph.Call) graph.Node {
	return c.Arg(0)
}
func (stopGradient) Derivative(_ graph.Call, _ int, _ graph.Node) graph.Node {
	return graph.Node{}
}

package ops

import (
	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/kernel"
)

// Add returns a + b. Both derivatives are 1.
func Add[A, B Operand](a A, b B) graph.Node { return binary(add{}, a, b) }

type add struct{}

func (add) Name() string      { return "add" }
func (add) Kernel() kernel.Op { return kernel.Add }
func (add) Derivative(_ graph.Call, _ int, d graph.Node) graph.Node {
	return d
}

// Sub returns a - b. The derivatives are 1 and -1.
func Sub[A, B Operand](a A, b B) graph.Node { return binary(sub{}, a, b) }

type sub struct{}

func (sub) Name() string      { return "sub" }
func (sub) Kernel() kernel.Op { return kernel.Sub }
func (sub) Derivative(_ graph.Call, i int, d graph.Node) graph.Node {
	if i == 0 {
		return d
	}
	return Neg(d)
}

// Mul returns a * b. The derivatives are b and a.
func Mul[A, B Operand](a A, b B) graph.Node { return binary(mul{}, a, b) }

type mul struct{}

func (mul) Name() string      { return "mul" }
func (mul) Kernel() kernel.Op { return kernel.Mul }
func (mul) Derivative(c graph.Call, i int, d graph.Node) graph.Node {
	return Mul(d, c.Arg(1-i))
}

// Div returns a / b. The derivatives are 1/b and -a/b².
func Div[A, B Operand](a A, b B) graph.Node { return binary(div{}, a, b) }

type div struct{}

func (div) Name() string      { return "div" }
func (div) Kernel() kernel.Op { return kernel.Div }
func (div) Derivative(c graph.Call, i int, d graph.Node) graph.Node {
	if i == 0 {
		return Div(d, c.Arg(1))
	}
	return Neg(Mul(Div(d, c.Arg(1)), c.Result())) // b² could overflow
}

// Neg returns -x. Its derivative is -1.
func Neg(x graph.Node) graph.Node { return graph.Apply(neg{}, x) }

type neg struct{}

func (neg) Name() string      { return "neg" }
func (neg) Kernel() kernel.Op { return kernel.Neg }
func (neg) Derivative(_ graph.Call, _ int, d graph.Node) graph.Node {
	return Neg(d)
}

// Square returns x². Its derivative is 2x.
func Square(x graph.Node) graph.Node { return graph.Apply(square{}, x) }

type square struct{}

func (square) Name() string      { return "square" }
func (square) Kernel() kernel.Op { return kernel.Square }
func (square) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	return Mul(d, Mul(c.Arg(0), 2))
}

// Sqrt returns √x. Its derivative is 1/(2√x), which is infinite at 0.
func Sqrt(x graph.Node) graph.Node { return graph.Apply(sqrt{}, x) }

type sqrt struct{}

func (sqrt) Name() string      { return "sqrt" }
func (sqrt) Kernel() kernel.Op { return kernel.Sqrt }
func (sqrt) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	return Div(d, Mul(Add(c.Result(), 0), 2)) // adding 0 turns the root of -0 into +0
}

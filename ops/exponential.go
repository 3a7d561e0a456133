package ops

import (
	"math"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/kernel"
)

// Exp returns eˣ, which is also its derivative.
func Exp(x graph.Node) graph.Node { return graph.Apply(exp{}, x) }

type exp struct{}

func (exp) Name() string      { return "exp" }
func (exp) Kernel() kernel.Op { return kernel.Exp }
func (exp) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	return Mul(d, c.Result())
}

// Expm1 returns eˣ - 1, accurately near 0. Its derivative is eˣ.
func Expm1(x graph.Node) graph.Node { return graph.Apply(expm1{}, x) }

type expm1 struct{}

func (expm1) Name() string      { return "expm1" }
func (expm1) Kernel() kernel.Op { return kernel.Expm1 }
func (expm1) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	return Mul(d, Exp(c.Arg(0)))
}

// Log returns the natural logarithm. Its derivative is 1/x.
func Log(x graph.Node) graph.Node { return graph.Apply(log{}, x) }

type log struct{}

func (log) Name() string      { return "log" }
func (log) Kernel() kernel.Op { return kernel.Log }
func (log) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	return overArgument(c, d)
}

// overArgument divides by a logarithm's argument. Adding 0 turns -0 into +0, where the domain is.
func overArgument(c graph.Call, d graph.Node) graph.Node { return Div(d, Add(c.Arg(0), 0)) }

// Log1p returns log(1 + x), accurately near 0. Its derivative is 1/(1 + x).
func Log1p(x graph.Node) graph.Node { return graph.Apply(log1p{}, x) }

type log1p struct{}

func (log1p) Name() string      { return "log1p" }
func (log1p) Kernel() kernel.Op { return kernel.Log1p }
func (log1p) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	return Div(d, Add(c.Arg(0), 1))
}

// Log2 returns the logarithm to base 2. Its derivative is 1/(x log 2).
func Log2(x graph.Node) graph.Node { return graph.Apply(log2{}, x) }

type log2 struct{}

func (log2) Name() string      { return "log2" }
func (log2) Kernel() kernel.Op { return kernel.Log2 }
func (log2) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	return overArgument(c, Mul(d, math.Log2E))
}

// Log10 returns the logarithm to base 10. Its derivative is 1/(x log 10).
func Log10(x graph.Node) graph.Node { return graph.Apply(log10{}, x) }

type log10 struct{}

func (log10) Name() string      { return "log10" }
func (log10) Kernel() kernel.Op { return kernel.Log10 }
func (log10) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	return overArgument(c, Mul(d, math.Log10E))
}

// LogAddExp returns log(eᵃ + eᵇ) without overflow. The derivatives are sigmoid(a - b) and
// sigmoid(b - a), and 0 where both arguments are -Inf.
func LogAddExp[A, B Operand](a A, b B) graph.Node { return binary(logAddExp{}, a, b) }

type logAddExp struct{ elementwise }

func (logAddExp) Name() string { return "logaddexp" }
func (logAddExp) Compose(c graph.Call) graph.Node {
	a, b := c.Arg(0), c.Arg(1)
	return Add(Maximum(a, b), Log1p(decay(binary(flat(kernel.Drop), Equal(a, b), Sub(a, b)))))
}
func (logAddExp) Selects(c graph.Call, _ int) graph.Node { return NotEqual(c.Result(), math.Inf(-1)) }
func (logAddExp) Derivative(c graph.Call, i int, d graph.Node) graph.Node {
	return Mul(d, Sigmoid(gap(c.Arg(i), c.Arg(1-i))))
}

// gap returns a - b, and 0 where they are the same infinity.
func gap(a, b graph.Node) graph.Node { return Where(Mul(Equal(a, b), isInf(a)), 0, Sub(a, b)) }

func isInf(x graph.Node) graph.Node { return Equal(Abs(x), math.Inf(1)) }

// decay returns exp(-|x|), which cannot overflow.
func decay(x graph.Node) graph.Node { return Exp(Neg(Abs(x))) }

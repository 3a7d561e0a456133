package ops

import (
	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/kernel"
)

// Sin returns the sine. Its derivative is cos x.
func Sin(x graph.Node) graph.Node { return graph.Apply(sin{}, x) }

type sin struct{}

func (sin) Name() string      { return "sin" }
func (sin) Kernel() kernel.Op { return kernel.Sin }
func (sin) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	return Mul(d, Cos(c.Arg(0)))
}

// Cos returns the cosine. Its derivative is -sin x.
func Cos(x graph.Node) graph.Node { return graph.Apply(cos{}, x) }

type cos struct{}

func (cos) Name() string      { return "cos" }
func (cos) Kernel() kernel.Op { return kernel.Cos }
func (cos) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	return Neg(Mul(d, Sin(c.Arg(0))))
}

// Tan returns the tangent. Its derivative is 1 + tan² x.
func Tan(x graph.Node) graph.Node { return graph.Apply(tan{}, x) }

type tan struct{}

func (tan) Name() string      { return "tan" }
func (tan) Kernel() kernel.Op { return kernel.Tan }
func (tan) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	return Mul(d, Add(Square(c.Result()), 1))
}

// Asin returns the arcsine. Its derivative is 1/√(1 - x²).
func Asin(x graph.Node) graph.Node { return graph.Apply(asin{}, x) }

type asin struct{}

func (asin) Name() string      { return "asin" }
func (asin) Kernel() kernel.Op { return kernel.Asin }
func (asin) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	return Mul(d, graph.Apply(asinSlope{}, c.Arg(0)))
}

// Acos returns the arccosine. Its derivative is -1/√(1 - x²).
func Acos(x graph.Node) graph.Node { return graph.Apply(acos{}, x) }

type acos struct{}

func (acos) Name() string      { return "acos" }
func (acos) Kernel() kernel.Op { return kernel.Acos }
func (acos) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	return Neg(asin{}.Derivative(c, 0, d))
}

// asinSlope is 1/√(1 - x²). The form that is accurate near ±1 has a derivative that cancels near 0.
type asinSlope struct{ elementwise }

func (asinSlope) Name() string { return "asin_slope" }
func (asinSlope) Compose(c graph.Call) graph.Node {
	return Div(1, Sqrt(Mul(Sub(1, c.Arg(0)), Add(1, c.Arg(0)))))
}
func (asinSlope) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	return Mul(d, Mul(Mul(c.Arg(0), c.Result()), Square(c.Result())))
}

// Atan returns the arctangent. Its derivative is 1/(1 + x²).
func Atan(x graph.Node) graph.Node { return graph.Apply(atan{}, x) }

type atan struct{}

func (atan) Name() string      { return "atan" }
func (atan) Kernel() kernel.Op { return kernel.Atan }
func (atan) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	return Mul(d, graph.Apply(atanSlope{}, c.Arg(0)))
}

// atanSlope is 1/(1 + x²), with a derivative that neither underflows nor overflows on the way.
type atanSlope struct{ elementwise }

func (atanSlope) Name() string { return "atan_slope" }
func (atanSlope) Compose(c graph.Call) graph.Node {
	return Div(1, Add(Square(c.Arg(0)), 1))
}
func (atanSlope) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	return Mul(d, Mul(Mul(weigh(c.Result(), c.Arg(0)), -2), c.Result()))
}

// Atan2 returns the angle of the point (x, y). The derivatives are x/(x² + y²) and -y/(x² + y²).
func Atan2[A, B Operand](y A, x B) graph.Node { return binary(atan2{}, y, x) }

type atan2 struct{}

func (atan2) Name() string      { return "atan2" }
func (atan2) Kernel() kernel.Op { return kernel.Atan2 }
func (atan2) Derivative(c graph.Call, i int, d graph.Node) graph.Node {
	length := hypot(c.Arg(0), c.Arg(1))
	if i == 1 {
		d = Neg(d)
	}
	return Mul(d, Where(isInf(length), 0, Div(Div(c.Arg(1-i), length), length)))
}

// hypot returns √(a² + b²) without overflow.
func hypot(a, b graph.Node) graph.Node {
	scale := safeScale(Maximum(Abs(a), Abs(b)))
	return Mul(scale, Sqrt(Add(Square(Div(a, scale)), Square(Div(b, scale)))))
}

// safeScale returns a magnitude as a constant to divide by: 1 where it is 0 or infinite.
func safeScale(magnitude graph.Node) graph.Node {
	return StopGradient(Where(Add(Equal(magnitude, 0), isInf(magnitude)), 1, magnitude))
}

// Sinh returns the hyperbolic sine. Its derivative is cosh x.
func Sinh(x graph.Node) graph.Node { return graph.Apply(sinh{}, x) }

type sinh struct{}

func (sinh) Name() string      { return "sinh" }
func (sinh) Kernel() kernel.Op { return kernel.Sinh }
func (sinh) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	return Mul(d, Cosh(c.Arg(0)))
}

// Cosh returns the hyperbolic cosine. Its derivative is sinh x.
func Cosh(x graph.Node) graph.Node { return graph.Apply(cosh{}, x) }

type cosh struct{}

func (cosh) Name() string      { return "cosh" }
func (cosh) Kernel() kernel.Op { return kernel.Cosh }
func (cosh) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	return Mul(d, Sinh(c.Arg(0)))
}

// Tanh returns the hyperbolic tangent. Its derivative is 1 - tanh² x, and is accurate in the tails.
func Tanh(x graph.Node) graph.Node { return graph.Apply(tanh{}, x) }

type tanh struct{}

func (tanh) Name() string      { return "tanh" }
func (tanh) Kernel() kernel.Op { return kernel.Tanh }
func (tanh) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	return Mul(d, Mul(sigmoidSlope(Mul(c.Arg(0), 2)), 4))
}

// Asinh returns the inverse hyperbolic sine. Its derivative is 1/√(1 + x²).
func Asinh(x graph.Node) graph.Node { return graph.Apply(asinh{}, x) }

type asinh struct{}

func (asinh) Name() string      { return "asinh" }
func (asinh) Kernel() kernel.Op { return kernel.Asinh }
func (asinh) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	return Mul(d, graph.Apply(asinhSlope{}, c.Arg(0)))
}

// asinhSlope is 1/√(1 + x²), which is 1/|x| to every digit long before x² overflows.
type asinhSlope struct{ elementwise }

func (asinhSlope) Name() string { return "asinh_slope" }
func (asinhSlope) Compose(c graph.Call) graph.Node {
	size := Abs(c.Arg(0))
	return Div(1, Maximum(Sqrt(Add(Square(Minimum(size, 0x1p30)), 1)), size))
}
func (asinhSlope) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	return Neg(Mul(d, Mul(weigh(c.Result(), c.Arg(0)), Square(c.Result()))))
}

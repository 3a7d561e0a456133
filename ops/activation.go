package ops

import (
	"math"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/kernel"
)

// Sigmoid returns σ(x) = 1/(1 + e⁻ˣ). Its derivative is σ(x)(1 - σ(x)), and is accurate in both tails.
func Sigmoid(x graph.Node) graph.Node { return graph.Apply(sigmoid{}, x) }

type sigmoid struct{}

func (sigmoid) Name() string      { return "sigmoid" }
func (sigmoid) Kernel() kernel.Op { return kernel.Sigmoid }
func (sigmoid) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	return Mul(d, sigmoidSlope(c.Arg(0)))
}

func sigmoidSlope(x graph.Node) graph.Node { return graph.Apply(logisticDensity{}, x) }

type logisticDensity struct{ elementwise }

func (logisticDensity) Name() string { return "sigmoid_slope" }
func (logisticDensity) Compose(c graph.Call) graph.Node {
	e := decay(c.Arg(0))
	return Div(e, Square(Add(e, 1)))
}
func (logisticDensity) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	return Neg(Mul(Mul(d, c.Result()), Tanh(Mul(c.Arg(0), 0.5))))
}

// ReLU returns max(x, 0), and passes NaN through. Its derivative is 1 above 0, and 0 at and below it.
func ReLU(x graph.Node) graph.Node { return graph.Apply(relu{}, x) }

type relu struct{ elementwise }

func (relu) Name() string { return "relu" }
func (relu) Compose(c graph.Call) graph.Node {
	return Maximum(c.Arg(0), 0)
}
func (relu) Selects(c graph.Call, _ int) graph.Node { return c.Result() }
func (relu) Derivative(_ graph.Call, _ int, d graph.Node) graph.Node {
	return d
}

// LeakyReLU returns x above 0 and slope·x elsewhere. Its derivative is 1 above 0 and slope elsewhere.
func LeakyReLU[S Operand](x graph.Node, slope S) graph.Node {
	number, _ := any(slope).(float64)
	return binary(leakyReLU{gentle: number > 1e-30 && number <= 1}, x, slope)
}

type leakyReLU struct {
	elementwise
	gentle bool // the slope is a number in (0, 1], so the greater of x and slope·x is the answer
}

func (leakyReLU) Name() string { return "leaky_relu" }
func (op leakyReLU) Compose(c graph.Call) graph.Node {
	x := c.Arg(0)
	if op.gentle {
		return Maximum(Mul(x, c.Arg(1)), x)
	}
	return Where(Less(0, x), x, Mul(x, c.Arg(1)))
}
func (leakyReLU) Derivative(c graph.Call, i int, d graph.Node) graph.Node {
	positive := Less(0, c.Arg(0))
	if i == 0 {
		return Where(positive, d, Mul(d, c.Arg(1)))
	}
	return Where(positive, 0, Mul(d, c.Arg(0)))
}

// ELU returns x above 0 and eˣ - 1 elsewhere. Its derivative is 1 above 0 and eˣ elsewhere.
func ELU(x graph.Node) graph.Node { return graph.Apply(elu{}, x) }

type elu struct{ elementwise }

func (elu) Name() string { return "elu" }
func (elu) Compose(c graph.Call) graph.Node {
	x := c.Arg(0)
	return Where(Less(0, x), x, Expm1(x))
}
func (elu) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	return Mul(d, Exp(Where(Less(0, c.Arg(0)), 0, c.Arg(0))))
}

// GELU returns x·Φ(x), where Φ is the normal distribution function. Its derivative is Φ(x) + x·φ(x).
func GELU(x graph.Node) graph.Node { return graph.Apply(gelu{}, x) }

type gelu struct{ elementwise }

func (gelu) Name() string { return "gelu" }
func (gelu) Compose(c graph.Call) graph.Node {
	return weigh(normalCDF(c.Arg(0)), c.Arg(0))
}
func (gelu) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	x := c.Arg(0)
	density := Mul(Exp(Mul(Square(x), -0.5)), 1/(math.Sqrt2*math.SqrtPi))
	return Mul(d, Add(normalCDF(x), weigh(density, x)))
}

func normalCDF(x graph.Node) graph.Node { return Mul(Erfc(Mul(x, -1/math.Sqrt2)), 0.5) }

// weigh returns weight·x for a weight that vanishes faster than x grows, so that 0·Inf is 0.
func weigh(weight, x graph.Node) graph.Node { return Where(weight, Mul(weight, x), 0) }

// SiLU returns x·σ(x). Its derivative is σ(x) + x·σ(x)(1 - σ(x)).
func SiLU(x graph.Node) graph.Node { return graph.Apply(silu{}, x) }

type silu struct{ elementwise }

func (silu) Name() string { return "silu" }
func (silu) Compose(c graph.Call) graph.Node {
	return weigh(Sigmoid(c.Arg(0)), c.Arg(0))
}
func (silu) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	x := c.Arg(0)
	return Mul(d, Add(Sigmoid(x), weigh(sigmoidSlope(x), x)))
}

// Softplus returns log(1 + eˣ), over the whole range. Its derivative is σ(x).
func Softplus(x graph.Node) graph.Node { return graph.Apply(softplus{}, x) }

type softplus struct{ elementwise }

func (softplus) Name() string { return "softplus" }
func (softplus) Compose(c graph.Call) graph.Node {
	return Add(Log1p(decay(c.Arg(0))), Maximum(c.Arg(0), 0))
}
func (softplus) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	return Mul(d, Sigmoid(c.Arg(0)))
}

// LogSigmoid returns log σ(x), over the whole range. Its derivative is σ(-x).
func LogSigmoid(x graph.Node) graph.Node { return graph.Apply(logSigmoid{}, x) }

type logSigmoid struct{ elementwise }

func (logSigmoid) Name() string { return "log_sigmoid" }
func (logSigmoid) Compose(c graph.Call) graph.Node {
	return Sub(Minimum(c.Arg(0), 0), Log1p(decay(c.Arg(0))))
}
func (logSigmoid) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	return Mul(d, Sigmoid(Neg(c.Arg(0))))
}

// Dropout zeroes each element with probability rate and scales the rest by 1/(1 - rate), on a graph
// in Training mode. On any other it returns x. Its derivative is that scale, or 0.
func Dropout(x graph.Node, rate float64) graph.Node {
	if !(rate >= 0 && rate < 1) {
		panic(graph.Errorf("dropout", "the rate is %v, but must be at least 0 and below 1", rate))
	}
	g := x.Graph()
	if g.Mode() != graph.Training || rate == 0 {
		return x
	}
	return graph.Apply(dropout{}, x, Mul(LessEqual(rate, g.Uniform(x.Shape()...)), 1/(1-rate)))
}

type dropout struct{ elementwise }

func (dropout) Name() string { return "dropout" }
func (dropout) Compose(c graph.Call) graph.Node {
	return weigh(c.Arg(1), c.Arg(0))
}
func (dropout) Selects(c graph.Call, _ int) graph.Node { return c.Arg(1) }
func (dropout) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	return Mul(d, c.Arg(1))
}

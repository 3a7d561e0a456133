package ops

import (
	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/kernel"
)

// Pow returns aᵇ. 0⁰ is 1, and a negative base works with a whole exponent. The derivatives are
// b·aᵇ⁻¹ and aᵇ·log a, and are 0 where a zero base makes aᵇ constant.
func Pow[A, B Operand](a A, b B) graph.Node { return binary(pow{}, a, b) }

type pow struct{}

func (pow) Name() string      { return "pow" }
func (pow) Kernel() kernel.Op { return kernel.Pow }
func (pow) Derivative(c graph.Call, i int, d graph.Node) graph.Node {
	a, b := c.Arg(0), c.Arg(1)
	if i == 0 {
		return Mul(d, slopeInBase(b, a, b))
	}
	return Mul(d, graph.Apply(slopeInExponent{}, a, b, c.Result()))
}

// slopeInBase returns k·aᵇ⁻¹.
func slopeInBase(k, a, b graph.Node) graph.Node { return graph.Apply(monomial{}, k, a, Sub(b, 1)) }

// monomial is k·aᵇ, and 0 where k is, even if aᵇ is infinite. That makes the derivatives of a
// polynomial right at 0 without hiding how they depend on the exponent.
type monomial struct{ elementwise }

func (monomial) Name() string { return "pow_slope" }
func (monomial) Compose(c graph.Call) graph.Node {
	return weigh(c.Arg(0), Pow(c.Arg(1), c.Arg(2)))
}
func (monomial) Derivative(c graph.Call, i int, d graph.Node) graph.Node {
	k, a, b := c.Arg(0), c.Arg(1), c.Arg(2)
	switch i {
	case 0:
		return Mul(d, Pow(a, b))
	case 1:
		return Mul(d, slopeInBase(Mul(k, b), a, b))
	default:
		return Mul(d, timesLog(c.Result(), a))
	}
}

// slopeInExponent is aᵇ·log a. Its third argument is aᵇ, which saves working that out again.
type slopeInExponent struct{ elementwise }

func (slopeInExponent) Name() string { return "pow_log" }
func (slopeInExponent) Compose(c graph.Call) graph.Node {
	a, b := c.Arg(0), c.Arg(1)
	return Where(Mul(Equal(a, 0), Equal(b, 0)), 0, timesLog(c.Arg(2), a))
}
func (slopeInExponent) Derivative(c graph.Call, i int, d graph.Node) graph.Node {
	a, b := c.Arg(0), c.Arg(1)
	switch i {
	case 0:
		return Mul(d, Add(Pow(a, Sub(b, 1)), timesLog(slopeInBase(b, a, b), a)))
	case 1:
		return Mul(d, timesLog(c.Result(), a))
	default:
		return graph.Node{}
	}
}

// timesLog returns power·log a, for a power of a, which vanishes faster than the logarithm grows.
func timesLog(power, a graph.Node) graph.Node {
	logarithm := Log(a)
	return Mul(power, Where(Mul(Equal(power, 0), isInf(logarithm)), 0, logarithm))
}

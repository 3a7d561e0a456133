package ops

import (
	"math"
	"slices"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/kernel"
)

// Erf returns the error function. Its derivative is 2·exp(-x²)/√π.
func Erf(x graph.Node) graph.Node { return graph.Apply(erf{}, x) }

type erf struct{}

func (erf) Name() string      { return "erf" }
func (erf) Kernel() kernel.Op { return kernel.Erf }
func (erf) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	return Mul(d, graph.Apply(erfSlope{}, c.Arg(0)))
}

type erfSlope struct{ elementwise }

func (erfSlope) Name() string { return "erf_slope" }
func (erfSlope) Compose(c graph.Call) graph.Node {
	return Mul(Exp(Neg(Square(c.Arg(0)))), 2/math.SqrtPi)
}
func (erfSlope) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	return Mul(d, Mul(weigh(c.Result(), c.Arg(0)), -2))
}

// Erfc returns 1 - erf x, accurately for large x. Its derivative is -2·exp(-x²)/√π.
func Erfc(x graph.Node) graph.Node { return graph.Apply(erfc{}, x) }

type erfc struct{}

func (erfc) Name() string      { return "erfc" }
func (erfc) Kernel() kernel.Op { return kernel.Erfc }
func (erfc) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	return Neg(erf{}.Derivative(c, 0, d))
}

// Lgamma returns log |Γ(x)|. Its derivative is the digamma function.
func Lgamma(x graph.Node) graph.Node { return graph.Apply(lgamma{}, x) }

type lgamma struct{}

func (lgamma) Name() string      { return "lgamma" }
func (lgamma) Kernel() kernel.Op { return kernel.Lgamma }
func (lgamma) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	return Mul(d, graph.Apply(polygamma(0), c.Arg(0)))
}

// polygamma is the derivative of that order of the digamma function.
type polygamma uint8

func (n polygamma) Name() string {
	if n == 0 {
		return "digamma"
	}
	return "polygamma"
}

func (n polygamma) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	return Mul(d, graph.Apply(n+1, c.Arg(0)))
}

func (n polygamma) At(args []float64) float64 {
	x, order := args[0], float64(n)
	sign := float64(2*int(n%2) - 1) // of the function for large x, from order 1 on
	if x <= 0 && x == math.Floor(x) {
		if n%2 == 1 || x == 0 {
			return sign * math.Inf(1)
		}
		return math.NaN()
	}
	if x < 0 {
		return -sign*n.At([]float64{1 - x}) - math.Pow(math.Pi, order+1)*cotangentDerivative(int(n), math.Pi*(x-math.Round(x)))
	}
	// The recurrence carries x up to where the asymptotic series has converged. Its terms after the
	// first, which may be huge, are summed as one fraction.
	sum := 0.0
	if x < 12+order {
		first, numerator, denominator := 1/(n.power(x)*x), 0.0, 1.0
		for x++; x < 12+order; x++ {
			term := n.power(x) * x
			numerator, denominator = numerator*term+denominator, denominator*term
			if denominator > 1e100 {
				numerator, denominator = numerator/denominator, 1
			}
		}
		sum = first + numerator/denominator
	}
	inverse := 1 / x
	series, term := inverse/2, (order+1)*inverse*inverse
	for i, coefficient := range &bernoulliOverFactorial {
		k := float64(2*i + 2)
		series += coefficient * term
		term *= (order + k) * (order + k + 1) * (inverse * inverse)
	}
	if n == 0 {
		return math.Log(x) - series - sum
	}
	return sign * math.Gamma(order+1) * (sum + n.power(inverse)*(1/order+series))
}

// bernoulliOverFactorial holds Bₖ/k! for k = 2, 4, and so on.
var bernoulliOverFactorial = [...]float64{
	1.0 / 6 / 2, -1.0 / 30 / 24, 1.0 / 42 / 720, -1.0 / 30 / 40320,
	5.0 / 66 / 3628800, -691.0 / 2730 / 479001600, 7.0 / 6 / 87178291200, -3617.0 / 510 / 20922789888000,
}

func (n polygamma) power(x float64) float64 {
	product := 1.0
	for range n {
		product *= x
	}
	return product
}

// cotangentDerivative returns derivative n of cot at x. Each is a polynomial in cot x.
func cotangentDerivative(n int, x float64) float64 {
	polynomial := []float64{0, 1}
	for range n {
		next := make([]float64, len(polynomial)+1)
		for power := 1; power < len(polynomial); power++ {
			next[power-1] -= float64(power) * polynomial[power]
			next[power+1] -= float64(power) * polynomial[power]
		}
		polynomial = next
	}
	cot, value := 1/math.Tan(x), polynomial[n+1]
	for _, coefficient := range slices.Backward(polynomial[:n+1]) {
		value = value*cot + coefficient
	}
	return value
}

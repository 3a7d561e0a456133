// Package exact computes elementary functions slowly, to far more digits than a float64
// holds. The generator fits its polynomials to them, and tests measure errors by them.
package exact

import (
	"math/big"
	"sync"
)

const precision = 256

// Number is an immutable finite number.
type Number struct{ value *big.Float }

func fresh() *big.Float { return new(big.Float).SetPrec(precision) }

// Of returns x.
func Of(x float64) Number { return Number{fresh().SetFloat64(x)} }

// Float returns the nearest float64.
func (x Number) Float() float64 {
	nearest, _ := x.value.Float64()
	return nearest
}

// Add returns x + y.
func (x Number) Add(y Number) Number { return Number{fresh().Add(x.value, y.value)} }

// Sub returns x - y.
func (x Number) Sub(y Number) Number { return Number{fresh().Sub(x.value, y.value)} }

// Mul returns x × y.
func (x Number) Mul(y Number) Number { return Number{fresh().Mul(x.value, y.value)} }

// Div returns x / y.
func (x Number) Div(y Number) Number { return Number{fresh().Quo(x.value, y.value)} }

// Plus returns x + y.
func (x Number) Plus(y float64) Number { return x.Add(Of(y)) }

// Times returns x × y.
func (x Number) Times(y float64) Number { return x.Mul(Of(y)) }

// Sqrt returns √x.
func (x Number) Sqrt() Number { return Number{fresh().Sqrt(x.value)} }

// Abs returns |x|.
func (x Number) Abs() Number { return Number{fresh().Abs(x.value)} }

func (x Number) exponent() int { return x.value.MantExp(nil) }

func (x Number) scaled(exponent int) Number { return Number{fresh().SetMantExp(x.value, exponent)} }

// series sums terms from first on, where term k is term k-1 times x times ratio(k).
func series(first, x Number, ratio func(k float64) (above, below float64)) Number {
	sum := first
	for k, term := 1.0, first; term.value.Sign() != 0 && term.exponent() > sum.exponent()-precision; k++ {
		above, below := ratio(k)
		term = term.Mul(x).Times(above).Div(Of(below))
		sum = sum.Add(term)
	}
	return sum
}

// oddPowers returns x + x·z/3 + x·z²/5 + …, which is atanh x for z = x² and atan x for z = -x².
func oddPowers(x, z Number) Number {
	return series(x, z, func(k float64) (float64, float64) { return 2*k - 1, 2*k + 1 })
}

// longPi has enough bits to reduce the largest float64. It is Gauss and Legendre's iteration.
var longPi = sync.OnceValue(func() *big.Float {
	long := func(x float64) *big.Float { return big.NewFloat(x).SetPrec(1024 + 2*precision) }
	a, b, t := long(1), long(0).Sqrt(long(0.5)), long(0.25)
	for i := range 11 {
		mean := long(0).Add(a, b)
		mean.SetMantExp(mean, -1)
		b.Sqrt(b.Mul(a, b))
		a.Sub(a, mean)
		t.Sub(t, a.SetMantExp(a.Mul(a, a), i))
		a = mean
	}
	return a.Quo(a.Mul(a, a), t)
})

// Pi returns π.
func Pi() Number { return Number{fresh().Set(longPi())} }

var ln2 = sync.OnceValue(func() Number { return logNearOne(Of(1)) })

func logNearOne(excess Number) Number {
	s := excess.Div(excess.Plus(2))
	return oddPowers(s, s.Mul(s)).Times(2)
}

// Log returns the natural logarithm.
func (x Number) Log() Number {
	n := x.Times(0.7).exponent()
	return logNearOne(x.scaled(-n).Plus(-1)).Add(ln2().Times(float64(n)))
}

// Log1p returns log(1 + x).
func (x Number) Log1p() Number {
	if x.exponent() < -2 {
		return logNearOne(x)
	}
	return x.Plus(1).Log()
}

// Exp returns eˣ.
func (x Number) Exp() Number {
	n, _ := x.Div(ln2()).value.Int64()
	r := x.Sub(ln2().Times(float64(n)))
	return series(Of(1), r, func(k float64) (float64, float64) { return 1, k }).scaled(int(n))
}

// Expm1 returns eˣ - 1.
func (x Number) Expm1() Number {
	if x.exponent() < -2 {
		return series(x, x, func(k float64) (float64, float64) { return 1, k + 1 })
	}
	return x.Exp().Plus(-1)
}

// withinTurn takes whole turns from x.
func (x Number) withinTurn() Number {
	turn := new(big.Float).SetMantExp(longPi(), 1)
	turns, _ := new(big.Float).Quo(x.value, turn).Int(nil)
	return Number{fresh().Sub(x.value, turn.Mul(turn, new(big.Float).SetInt(turns)))}
}

// Sin returns the sine.
func (x Number) Sin() Number {
	r := x.withinTurn()
	return series(r, r.Mul(r), func(k float64) (float64, float64) { return -1, 2 * k * (2*k + 1) })
}

// Cos returns the cosine.
func (x Number) Cos() Number {
	r := x.withinTurn()
	return series(Of(1), r.Mul(r), func(k float64) (float64, float64) { return -1, 2 * k * (2*k - 1) })
}

// Atan returns the arctangent.
func (x Number) Atan() Number {
	const halvings = 3
	for range halvings {
		x = x.Div(x.Mul(x).Plus(1).Sqrt().Plus(1))
	}
	return oddPowers(x, x.Mul(x).Times(-1)).scaled(halvings)
}

// Asin returns the arcsine.
func (x Number) Asin() Number { return x.Div(Of(1).Sub(x.Mul(x)).Sqrt().Plus(1)).Atan().Times(2) }

// Erf returns the error function.
func (x Number) Erf() Number {
	sum := series(x, x.Mul(x), func(k float64) (float64, float64) { return 2, 2*k + 1 })
	return sum.Times(2).Div(x.Mul(x).Exp().Mul(Pi().Sqrt()))
}

// Erfc returns 1 - erf x.
func (x Number) Erfc() Number {
	if x.Float() < 8 {
		return Of(1).Sub(x.Erf())
	}
	fraction := x
	for k := 60.0; k > 0; k-- {
		fraction = x.Add(Of(k / 2).Div(fraction))
	}
	return Of(1).Div(fraction.Mul(x.Mul(x).Exp()).Mul(Pi().Sqrt()))
}

// Lgamma returns log |Γ(x)|, to about 110 bits.
func (x Number) Lgamma() Number {
	product := Of(1)
	for ; x.Float() < 600; x = x.Plus(1) {
		product = product.Mul(x)
	}
	tail := Of(0)
	for _, divisor := range []float64{1188, -1680, 1260, -360, 12} { // Stirling's series
		tail = tail.Div(x.Mul(x)).Add(Of(1).Div(Of(divisor)))
	}
	return x.Plus(-0.5).Mul(x.Log()).Sub(x).Add(tail.Div(x)).Add(Pi().Times(2).Sqrt().Div(product.Abs()).Log())
}

package main

import (
	"math"

	"github.com/adjoint/adjoint/internal/kernel/exact"
)

// split returns m, from 0.75 to 1.5, and a whole e, with x = m·2ᵉ. Where log x is not
// finite, e + m is log x.
func split(x *value) (m, e *value) {
	f := x.f
	if f.asm.ISA == AVX512 {
		m = f.avx512("VGETMANT", "$15", x)
		return m, f.avx512("VGETEXP", "", x).sub(f.avx512("VGETEXP", "", m))
	}
	const boost = 64
	smallest, integers := f.c(f.by(0x1p-126, 0x1p-1022)), f.by(0x1p23, 0x1p52)
	normal := x
	if !f.usual {
		normal = where(x, LT, smallest, x.times(1<<boost), x)
	}
	shifted := normal.op(AddBits, f.bits(f.asm.Bits(1)-f.asm.Bits(0.75)))
	m = shifted.op(And, f.bits(1<<f.mantissaBits()-1)).op(AddBits, f.c(0.75))
	e = shifted.shift(-f.mantissaBits()).op(Or, f.c(integers))
	if f.usual {
		return m, e.sub(f.c(integers + f.bias()))
	}
	e = e.sub(where(x, LT, smallest, f.c(integers+f.bias()+boost), f.c(integers+f.bias())))
	e = where(x, LT, f.c(math.Inf(1)), e, x)
	return m, where(x, LE, f.c(0), where(x, EQ, f.c(0), f.c(math.Inf(-1)), f.nan()), e)
}

// atanhOver returns atanh(s) / s for z = s².
func atanhOver(z exact.Number) exact.Number {
	s := z.Sqrt()
	return s.Plus(1).Div(one.Sub(s)).Log().Div(s.Times(2))
}

// logNearOne uses log m = 2 atanh s, where s = (m-1) / (m+1). It starts from m-1, which
// is exact, so that the rounding of s reaches only a small correction.
func logNearOne(m *value) *value {
	excess := m.plus(-1)
	s := excess.div(m.plus(1))
	z := s.mul(s)
	p := z.polynomial("log", 0, 0.04, 0.5, func(z exact.Number) (value, weight exact.Number) {
		return atanhOver(z).Plus(-1).Times(2).Div(z), z.Times(0.5)
	})
	return excess.minusProduct(s, excess.minusProduct(z, p))
}

func ln(f *formula, x *value) *value {
	m, e := split(x)
	return e.mulAdd(f.c(math.Ln2), logNearOne(m))
}

func log2(f *formula, x *value) *value {
	m, e := split(x)
	return logNearOne(m).mulAdd(f.c(math.Log2E), e)
}

// shortParts splits x into a part whose product with any exponent is exact, and a positive rest.
func (f *formula) shortParts(x exact.Number) (short, rest *value) {
	unit := f.by(0x1p-16, 0x1p-42)
	leading := math.Floor(x.Float()/unit) * unit
	return f.c(leading), f.c(x.Plus(-leading).Float())
}

func log10(f *formula, x *value) *value {
	m, e := split(x)
	short, rest := f.shortParts(ln2.Div(exact.Of(10).Log()))
	return e.mulAdd(short, logNearOne(m).mulAdd(f.c(math.Log10E), e.mul(rest)))
}

func log1p(f *formula, x *value) *value {
	sum := x.plus(1)
	lost := x.sub(sum.plus(-1)).div(sum)
	if !f.usual {
		lost = where(lost, Unordered, lost, f.c(0), lost)
	}
	return where(x, EQ, f.c(0), x, ln(f, sum).add(lost))
}

func asinh(f *formula, x *value) *value {
	a, large := x.abs(), f.c(0x1p28)
	square := a.mul(a)
	excess := a.add(square.div(square.plus(1).op1(Sqrt).plus(1)))
	y := log1p(f, where(a, GT, large, a.plus(-1), excess))
	return where(a, GT, large, y.plus(math.Ln2), y).flippedBy(x)
}

// orderedSum returns a + b and what its rounding lost, where a is 0 or the larger.
func orderedSum(a, b *value) (sum, lost *value) {
	sum = a.add(b)
	return sum, a.sub(sum).add(b)
}

// exactProduct returns a×b and what its rounding gained.
func exactProduct(a, b *value) (product, gained *value) {
	product = a.mul(b)
	return product, product.minusProduct(a, b)
}

// longLog returns log x as a sum of two numbers, with a dozen more bits than one holds.
func longLog(x *value) (high, low *value) {
	f := x.f
	m, e := split(x)
	excess, sum := m.plus(-1), m.plus(1)
	sumLow := m.sub(sum.plus(-1))
	inverse := f.c(1).div(sum)
	s := excess.mul(inverse)
	sLow := excess.minusProduct(s, sum).minusProduct(s, sumLow).mul(inverse)

	// atanh s = s + s³/3 + s⁵·p, and only the first two terms need their low parts.
	// The order keeps few values alive, so that four vectors fit side by side.
	z := s.mul(s)
	low = z.mulAdd(z, z).mulAdd(sLow, sLow)
	third := f.parts(one.Div(exact.Of(3)), 2)
	low = low.minusProduct(z.minusProduct(s, s).mul(s), third[0])
	cube, cubeGain := exactProduct(z, s)
	low = low.minusProduct(cubeGain, third[0])
	p := z.polynomial("long log", 0, 0.04, f.by(0x1p-9, 0x1p-12), func(z exact.Number) (value, weight exact.Number) {
		return atanhOver(z).Plus(-1).Sub(z.Div(exact.Of(3))).Div(z.Mul(z)), z.Mul(z)
	})
	low = cube.mulAdd(p.mulAdd(z, third[1]), low)
	term, termGain := exactProduct(cube, third[0])
	low = low.sub(termGain)
	high, lost := orderedSum(s, term)
	low = low.add(lost)

	short, ln2Rest := f.shortParts(ln2)
	high, lost = orderedSum(e.mul(short), high.add(high))
	sum, low = orderedSum(high, low.mulAdd(f.c(2), e.mulAdd(ln2Rest, lost)))
	return where(low, Unordered, low, high, sum), low
}

func pow(f *formula, x, y *value) *value {
	high, low := longLog(x.abs())
	w, gain := exactProduct(y, high)
	low = where(w.abs(), LT, f.c(-f.expFloor()), gain.minusProduct(y, low), f.c(0))
	w = w.atLeast(f.expFloor()).atMost(f.expCeiling())
	n, parts := doublings(w), f.parts(ln2, 2)
	high, low = w.minusProduct(n, parts[0]), n.mulAdd(parts[1], low)
	r := high.sub(low)
	// The small terms go first, so that a power that is a float comes out as that float.
	power := scaled(high.sub(low.minusProduct(expCurvature(r, 0.125), r.mul(r))).plus(1), n)

	power = where(x.abs(), EQ, f.c(1), f.c(1), where(y, EQ, f.c(0), f.c(1), power))
	half := y.times(0.5)
	whole := where(half.op1(Round), EQ, half, power, power.flippedBy(x))
	negative := where(x, EQ, f.c(math.Inf(-1)), power, f.nan())
	return where(y.op1(Round), EQ, y, whole, where(x, LT, f.c(0), negative, power))
}

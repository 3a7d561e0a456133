package main

import (
	"math"

	"github.com/adjoint/adjoint/internal/kernel/exact"
)

var (
	one = exact.Of(1)
	ln2 = exact.Of(2).Log()
)

// rounder is the number whose addition leaves a small number's nearest integer in the lowest bits.
func (f *formula) rounder() float64 { return f.by(0x1.8p23, 0x1.8p52) }

// powerOfTwo returns 2ⁿ for a whole n that gives a normal number.
func powerOfTwo(n *value) *value { return n.plus(n.f.rounder() + n.f.bias()).shift(n.f.mantissaBits()) }

// scaled returns x·2ⁿ with one rounding, for a whole n of up to twice the normal range.
func scaled(x, n *value) *value {
	f := x.f
	if f.asm.ISA == AVX512 {
		return f.avx512("VSCALEF", "", x, n)
	}
	// The lowest bits are the sum of two factors' biased exponents.
	both := n.plus(f.rounder() + 2*f.bias())
	half := both.shift(-1)
	rest := both.op(SubBits, half)
	return x.mul(half.shift(f.mantissaBits())).mul(rest.shift(f.mantissaBits()))
}

// doublings returns the whole number nearest to x / ln 2.
func doublings(x *value) *value {
	f := x.f
	return x.mulAdd(f.c(math.Log2E), f.c(f.rounder())).plus(-f.rounder())
}

// reduceExp returns n and r, at most half of ln 2 in size, with eˣ = 2ⁿ·eʳ.
func reduceExp(x *value) (n, r *value) {
	n = doublings(x)
	return n, lessDoublings(x, n)
}

// lessDoublings returns x - n·ln 2.
func lessDoublings(x, n *value) *value {
	parts := x.f.parts(ln2, 2)
	return x.minusProduct(n, parts[0]).minusProduct(n, parts[1])
}

// expCurvature returns (eʳ - 1 - r) / r², closely enough for eʳ.
func expCurvature(r *value, roundings float64) *value {
	return r.polynomial("exp", -0.3467, 0.3467, roundings, func(r exact.Number) (value, weight exact.Number) {
		return r.Expm1().Sub(r).Div(r.Mul(r)), r.Mul(r).Div(r.Exp())
	})
}

func expNearZero(r *value) *value {
	return expCurvature(r, 0.5).mulAdd(r, r.f.c(1)).mulAdd(r, r.f.c(1))
}

func expm1NearZero(r *value) *value {
	p := r.polynomial("expm1", -0.3467, 0.3467, 0.5, func(r exact.Number) (value, weight exact.Number) {
		return r.Expm1().Sub(r).Div(r.Mul(r)), r.Mul(r).Div(r.Expm1())
	})
	return p.mul(r).mulAdd(r, r)
}

// Beyond these eˣ is 0 and infinity, even when halved.
func (f *formula) expFloor() float64   { return f.by(-105, -746) }
func (f *formula) expCeiling() float64 { return f.by(89.5, 710.6) }

// normalExp returns eˣ where that is a normal number.
func normalExp(x *value) *value {
	f := x.f
	if f.asm.ISA == AVX512 {
		return scaledExp(x, 0)
	}
	rounded := x.mulAdd(f.c(math.Log2E), f.c(f.rounder()))
	return expNearZero(lessDoublings(x, rounded.plus(-f.rounder()))).op(AddBits, rounded.shift(f.mantissaBits()))
}

// scaledExp returns eˣ·2ᵉ, for x from expFloor to expCeiling.
func scaledExp(x *value, e float64) *value {
	f := x.f
	if f.asm.ISA != AVX512 {
		n, r := reduceExp(x)
		if e != 0 {
			n = n.plus(e)
		}
		return scaled(expNearZero(r), n)
	}
	// AVX-512 can look up a table in a register, so it reduces x by sixteenths of ln 2.
	const steps = 16
	rounded := x.mulAdd(f.c(math.Log2E), f.c(f.rounder()/steps))
	r := lessDoublings(x, rounded.plus(-f.rounder()/steps))
	q := r.polynomial("fine exp", -0.35/steps, 0.35/steps, 0.25, func(r exact.Number) (value, weight exact.Number) {
		return r.Expm1().Div(r), r
	}).mul(r)
	power := lookup(rounded, func(i int) float64 { return ln2.Times(float64(i) / steps).Exp().Float() })
	return scaled(power.mulAdd(q, power), rounded.plus(e-f.rounder()/steps))
}

func exp(f *formula, x *value) *value {
	if f.usual {
		return normalExp(x)
	}
	return scaledExp(x.atLeast(f.expFloor()).atMost(f.expCeiling()), 0)
}

// quarterExpm1 returns (eˣ - 1) / 4, which is finite up to expCeiling.
func quarterExpm1(x *value) *value {
	n, r := reduceExp(x.atMost(x.f.expCeiling()))
	q, power := expm1NearZero(r), powerOfTwo(n.plus(-2))
	return power.mulAdd(q, power.plus(-0.25))
}

// unlessTiny returns x where it is too small to differ from y, which keeps signed zeros
// and subnormal numbers whole.
func unlessTiny(x, y *value) *value { return where(x.abs(), LT, x.f.c(x.f.epsilon()), x, y) }

func expm1(_ *formula, x *value) *value { return unlessTiny(x, quarterExpm1(x.atLeast(-40)).times(4)) }

func sigmoid(f *formula, x *value) *value {
	e := x.op(Or, f.signBit())
	if f.usual {
		e = normalExp(e)
	} else {
		e = scaledExp(e.atLeast(f.expFloor()), 0)
	}
	return where(x, LT, f.c(0), e, f.c(1)).div(e.plus(1))
}

func tanh(f *formula, x *value) *value {
	a := x.abs().atMost(f.by(10, 20))
	a = a.add(a)
	// The biased exponent of 2ⁿ falls out of the rounding.
	rounded := a.mulAdd(f.c(math.Log2E), f.c(f.rounder()+f.bias()))
	n := rounded.plus(-f.rounder() - f.bias())
	// ln 2 happens to lie very near a float32.
	for _, part := range f.parts(ln2, pick(f.asm, 1, 2)) {
		a = a.minusProduct(n, part)
	}
	q, power := expm1NearZero(a), rounded.shift(f.mantissaBits())
	e := power.mulAdd(q, power.plus(-1))
	return e.div(e.plus(2)).flippedBy(x)
}

func sinh(f *formula, x *value) *value {
	e := quarterExpm1(x.abs())
	return unlessTiny(x, e.div(e.plus(0.25)).mulAdd(f.c(0.5), e.add(e)).flippedBy(x))
}

func cosh(f *formula, x *value) *value {
	half := scaledExp(x.abs().atMost(f.expCeiling()), -1)
	return half.add(f.c(0.25).div(half))
}

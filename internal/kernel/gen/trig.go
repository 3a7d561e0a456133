package main

import (
	"math"

	"github.com/adjoint/adjoint/internal/kernel/exact"
)

// quarterTurns returns the sine and cosine of x less the nearest n quarter turns. The
// lowest bits of count are those of n + extra.
func quarterTurns(x *value, extra float64) (sin, cos, count *value) {
	f := x.f
	count = x.mulAdd(f.c(2/math.Pi), f.c(f.rounder()+extra))
	n, r := count.plus(-f.rounder()-extra), x
	for _, part := range f.parts(exact.Pi().Times(0.5), 3) {
		r = r.minusProduct(n, part)
	}
	const reach = 0.64 // a little over (π/4)², as n may be rounded the wrong way
	z := r.mul(r)
	sin = z.polynomial("sin", 0, reach, 0.25, func(z exact.Number) (value, weight exact.Number) {
		return z.Sqrt().Sin().Div(z.Sqrt()).Plus(-1).Div(z), z
	}).mul(z).mulAdd(r, r)
	cos = z.polynomial("cos", 0, reach, 0.25, func(z exact.Number) (value, weight exact.Number) {
		return z.Sqrt().Cos().Plus(-1).Div(z), z
	}).mulAdd(z, f.c(1))
	return sin, cos, count
}

// ifOdd chooses by the lowest bit of count.
func ifOdd(count, yes, no *value) *value {
	return where(count.op(Or, count.f.bits(1)), EQ, count, yes, no)
}

// declineHuge leaves to Go the arguments that three parts of π/2 cannot reduce.
func declineHuge(x, y *value) *value {
	return where(x.abs(), GT, x.f.c(x.f.by(0x1p18, 0x1p45)), x.f.declined(), y)
}

func shiftedSine(x *value, quarters float64) *value {
	sin, cos, count := quarterTurns(x, quarters)
	return ifOdd(count, cos, sin).flippedBy(count.shift(8*x.f.asm.Size - 2))
}

func sin(_ *formula, x *value) *value { return declineHuge(x, shiftedSine(x.abs(), 0).flippedBy(x)) }
func cos(_ *formula, x *value) *value { return declineHuge(x, shiftedSine(x.abs(), 1)) }

func tan(_ *formula, x *value) *value {
	sin, cos, count := quarterTurns(x.abs(), 0)
	return declineHuge(x, ifOdd(count, cos.neg(), sin).div(ifOdd(count, sin, cos)).flippedBy(x))
}

// slope returns the angle of a point in the first quadrant, given the smaller of its
// coordinates over the larger.
func slope(rise, run, ratio *value) *value {
	z := ratio.mul(ratio)
	angle := z.polynomial("atan", 0, 1, 0.5, func(z exact.Number) (value, weight exact.Number) {
		return z.Sqrt().Atan().Div(z.Sqrt()).Plus(-1).Div(z), z
	}).mul(z).mulAdd(ratio, ratio)
	return where(rise, GT, run, z.f.c(math.Pi/2).sub(angle), angle)
}

func atan(f *formula, x *value) *value {
	a := x.abs()
	return slope(a, f.c(1), a.atMost(1).div(a.atLeast(1))).flippedBy(x)
}

func atan2(f *formula, y, x *value) *value {
	rise, run := y.abs(), x.abs()
	ratio := run.op(Min, rise).div(rise.op(Max, run))
	ratio = where(rise, EQ, run, where(run, EQ, f.c(0), run, f.c(1)), ratio)
	angle := slope(rise, run, ratio)
	return where(f.c(1).flippedBy(x), LT, f.c(0), f.c(math.Pi).sub(angle), angle).flippedBy(y)
}

// smallArcsine returns asin a for a up to ½, and beyond that half of acos a.
func smallArcsine(a *value) *value {
	half := a.f.c(0.5)
	z := where(a, GT, half, half.minusProduct(a, half), a.mul(a))
	s := where(a, GT, half, z.op1(Sqrt), a)
	return z.polynomial("asin", 0, 0.25, 0.25, func(z exact.Number) (value, weight exact.Number) {
		return z.Sqrt().Asin().Div(z.Sqrt()).Plus(-1).Div(z), z
	}).mul(z).mulAdd(s, s)
}

func asin(f *formula, x *value) *value {
	a := x.abs()
	angle := smallArcsine(a)
	return where(a, GT, f.c(0.5), f.c(math.Pi/2).minusProduct(angle, f.c(2)), angle).flippedBy(x)
}

func acos(f *formula, x *value) *value {
	a := x.abs()
	angle := smallArcsine(a).flippedBy(x)
	outer := angle.mulAdd(f.c(2), where(x, LT, f.c(0), f.c(math.Pi), f.c(0)))
	return where(a, GT, f.c(0.5), outer, f.c(math.Pi/2).sub(angle))
}

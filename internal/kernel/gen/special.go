package main

import "github.com/adjoint/adjoint/internal/kernel/exact"

func erf(f *formula, x *value) *value {
	const border, middle = 1, 1.5
	limit := f.by(4, 6) // where erf rounds to 1
	a := x.abs().atMost(limit)
	logErfc := a.plus(-middle).polynomial("erf tail", border-middle, limit-middle, 0.5,
		func(t exact.Number) (value, weight exact.Number) {
			tail := t.Plus(middle).Erfc()
			// The floor keeps the fit sane where the tail is too small to matter.
			return tail.Log(), tail.Plus(8 * f.epsilon())
		})
	far := f.c(1).sub(normalExp(logErfc))
	near := a.mul(a).polynomial("erf", 0, border*border, 0.5, func(z exact.Number) (value, weight exact.Number) {
		return z.Sqrt().Erf().Div(z.Sqrt()).Plus(-1), one
	}).mulAdd(a, a)
	return where(a, GT, f.c(border), far, near).flippedBy(x)
}

// erfc uses erfc a = exp(-a²)·(1 + bump) / (1 + 2a), where bump is small and is a smooth
// function of a / (a + knee).
func erfc(f *formula, x *value) *value {
	knee, limit := f.by(2, 4), f.by(10.1, 27.3)
	a := x.abs().atMost(limit)
	u := a.div(a.plus(knee))
	bump := u.plus(-0.5).polynomial("erfc", -0.5, limit/(limit+knee)-0.5, 0.5,
		func(t exact.Number) (value, weight exact.Number) {
			u := t.Plus(0.5)
			a := u.Times(knee).Div(one.Sub(u))
			return a.Erfc().Mul(a.Mul(a).Exp()).Mul(a.Times(2).Plus(1)).Plus(-1).Div(u), u
		}).mul(u)
	w, gain := exactProduct(a, a.neg())
	n, parts := doublings(w), f.parts(ln2, 2)
	q := expm1NearZero(w.minusProduct(n, parts[0]).sub(n.mulAdd(parts[1], gain)))
	y := scaled(q.mulAdd(bump, bump).add(q).plus(1).div(a.mulAdd(f.c(2), f.c(1))), n)
	return where(x, LT, f.c(0), f.c(2).sub(y), y)
}

// lgamma steps down from x to the nearer of its zeros, 1 and 2, or for a large x uses
// Stirling's series. It leaves negative numbers to Go.
func lgamma(f *formula, x *value) *value {
	const large = 7.5
	n := x.op1(Round)
	t := x.sub(n)
	nearOne := t.polynomial("lgamma 1", -0.5, 0.5, 0.25, func(t exact.Number) (value, weight exact.Number) {
		ratio := t.Plus(1).Lgamma().Div(t.Mul(t.Plus(-1)))
		return ratio, one.Div(ratio)
	}).mul(t.mulAdd(t, t.neg()))
	nearTwo := t.polynomial("lgamma 2", -0.5, 0.5, 0.25, func(t exact.Number) (value, weight exact.Number) {
		ratio := t.Plus(2).Lgamma().Div(t)
		return ratio, one.Div(ratio)
	}).mul(t)
	y := where(n, LT, f.c(2), nearOne, nearTwo)

	product := where(n, EQ, f.c(0), x, f.c(1))
	for k := 1.0; k+1.5 < large; k++ {
		product = where(n, GE, f.c(k+2), product.mul(x.plus(-k)), product)
	}
	logarithm := ln(f, where(x, LT, f.c(large), product, x))
	y = where(n, EQ, f.c(0), y.sub(logarithm), y.add(logarithm))

	inverse := f.c(1).div(x)
	offset := exact.Pi().Times(2).Log().Plus(-1).Times(0.5)
	tail := inverse.mul(inverse).polynomial("stirling", 0, 1/(large*large), 0.25,
		func(z exact.Number) (value, weight exact.Number) {
			x := one.Div(z.Sqrt())
			return x.Lgamma().Sub(x.Plus(-0.5).Mul(x.Log().Plus(-1))).Sub(offset).Mul(x), z.Sqrt().Times(1 / large)
		}).mulAdd(inverse, f.c(offset.Float()))
	y = where(x, LT, f.c(large), y, x.plus(-0.5).mulAdd(logarithm.plus(-1), tail))
	return where(x, LT, f.c(0), f.declined(), y)
}

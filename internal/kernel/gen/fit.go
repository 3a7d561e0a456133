package main

import (
	"math"

	"github.com/adjoint/adjoint/internal/kernel/exact"
)

// A curve gives the value that a polynomial should take at x, and the relative change
// in the final result for each unit of error there.
type curve func(x exact.Number) (value, weight exact.Number)

// fit returns the coefficients, lowest first, of the shortest polynomial that follows
// the curve from lo to hi within the tolerance.
//
// It adds orthogonal polynomials one at a time, by least squares. The samples crowd
// towards the ends as Chebyshev's do, which brings the worst error close to the least.
func fit(lo, hi, tolerance float64, at curve) []float64 {
	const samples, maxTerms = 128, 40
	var xs, residual, weights vector
	for i := range samples {
		t := exact.Of((float64(i) + 0.5) / samples)
		x := t.Mul(t).Mul(t.Times(-2).Plus(3)).Times(hi - lo).Plus(lo)
		value, weight := at(x)
		xs, residual, weights = append(xs, x), append(residual, value.Mul(weight)), append(weights, weight)
	}
	// Each basis polynomial is held as its weighted samples and as its coefficients.
	basis, terms := []vector{weights}, []vector{zeros(maxTerms)}
	terms[0][0] = exact.Of(1)
	sum := zeros(maxTerms)
	for k := range maxTerms {
		share := residual.along(basis[k])
		residual, sum = residual.minus(basis[k], share), sum.minus(terms[k], share.Times(-1))
		if residual.largest() <= tolerance {
			return sum[:k+1].floats()
		}
		next, nextTerms := basis[k].times(xs), append(zeros(1), terms[k][:maxTerms-1]...)
		for j := max(k-1, 0); j <= k; j++ {
			share := next.along(basis[j])
			next, nextTerms = next.minus(basis[j], share), nextTerms.minus(terms[j], share)
		}
		basis, terms = append(basis, next), append(terms, nextTerms)
	}
	panic("no polynomial meets the tolerance")
}

type vector []exact.Number

func build(n int, element func(i int) exact.Number) vector {
	v := make(vector, n)
	for i := range v {
		v[i] = element(i)
	}
	return v
}

func zeros(n int) vector { return build(n, func(int) exact.Number { return exact.Of(0) }) }

func (v vector) times(w vector) vector {
	return build(len(v), func(i int) exact.Number { return v[i].Mul(w[i]) })
}

func (v vector) minus(w vector, scale exact.Number) vector {
	return build(len(v), func(i int) exact.Number { return v[i].Sub(w[i].Mul(scale)) })
}

// along returns the multiple of w that is nearest to v.
func (v vector) along(w vector) exact.Number { return v.times(w).sum().Div(w.times(w).sum()) }

func (v vector) sum() exact.Number {
	sum := exact.Of(0)
	for _, x := range v {
		sum = sum.Add(x)
	}
	return sum
}

func (v vector) floats() []float64 {
	floats := make([]float64, len(v))
	for i, x := range v {
		floats[i] = x.Float()
	}
	return floats
}

func (v vector) largest() (largest float64) {
	for _, x := range v.floats() {
		largest = max(largest, math.Abs(x))
	}
	return largest
}

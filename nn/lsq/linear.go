package lsq

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/adjoint/adjoint/internal/finite"
)

const (
	epsilon = 0x1p-52
	// rankTolerance is the least singular value that is not rounding, in a Jacobian with columns of length 1.
	rankTolerance = 1e-12
)

// A point is a set of parameters with the linear model of the residuals there. With J = QR,
// a step d leaves residuals of squared length |Rd + c|², plus a constant.
type point struct {
	at       []float64
	rss      float64
	triangle *mat.Dense
	r        mat.Matrix
	c        mat.Vector
	lengths  []float64 // of the Jacobian's columns
	// unit is the model with those lengths scaled to 1, so that the parameters' units do not matter.
	unit scaledModel
}

// newPoint takes the triangle of the Jacobian with the residuals as a last column. It
// returns nil if that is not finite.
func newPoint(at []float64, rss float64, triangle *mat.Dense) *point {
	if !allFinite(triangle.RawMatrix().Data) {
		return nil
	}
	n := len(at)
	p := &point{at: at, rss: rss, triangle: triangle, r: triangle.Slice(0, n, 0, n), c: mat.NewVecDense(n, mat.Col(nil, n, triangle)[:n])}
	for j := range n {
		p.lengths = append(p.lengths, floats.Norm(mat.Col(nil, j, p.r), 2))
	}
	p.unit = p.scaled(p.lengths, n)
	if rank := slices.IndexFunc(p.unit.values, func(v float64) bool { return v < rankTolerance }); rank >= 0 {
		p.unit.values, p.unit.c = p.unit.values[:rank], p.unit.c[:rank]
	}
	return p
}

// holding returns the point as it would be if these parameters were constants.
func (p *point) holding(parameters []int) *point {
	if p == nil || len(parameters) == 0 {
		return p
	}
	triangle := mat.DenseCopyOf(p.triangle)
	for _, j := range parameters {
		triangle.SetCol(j, make([]float64, len(p.at)+1))
	}
	return newPoint(p.at, p.rss, triangle)
}

func allFinite(values []float64) bool { return finite.FirstNot(values) < 0 }

func (p *point) rank() int { return len(p.unit.values) }

// gain is how much of the sum of squares the linear model promises to remove.
func (p *point) gain() float64 { return floats.Dot(p.unit.c, p.unit.c) }

// predict returns the sum of squares after a move, by the linear model.
func (p *point) predict(move []float64) float64 {
	var change mat.VecDense
	change.MulVec(p.r, mat.NewVecDense(len(move), move))
	return p.rss + 2*mat.Dot(&change, p.c) + mat.Dot(&change, &change)
}

// noise estimates the rounding error in the sum of squares.
func (p *point) noise() float64 {
	var inResiduals float64
	for j, length := range p.lengths {
		inResiduals += 4 * epsilon * length * math.Abs(p.at[j])
	}
	return 16*epsilon*p.rss + inResiduals*(inResiduals+math.Sqrt(p.rss))
}

// scaledModel is the linear model in the basis of the singular vectors of R/scale, without
// those that are only rounding.
type scaledModel struct {
	scale, values, c []float64
	v                *mat.Dense
}

func (p *point) scaled(scale []float64, rank int) scaledModel {
	m := scaledModel{scale: slices.Clone(scale), v: new(mat.Dense)}
	for j, s := range scale {
		if s == 0 {
			m.scale[j] = 1
		}
	}
	var a, u mat.Dense
	a.Apply(func(_, j int, v float64) float64 { return v / m.scale[j] }, p.r)
	var svd mat.SVD
	if !svd.Factorize(&a, mat.SVDFull) {
		panic("lsq: the SVD of a finite matrix did not converge")
	}
	svd.UTo(&u)
	svd.VTo(m.v)
	for i, value := range svd.Values(nil)[:rank] {
		if value > 0 {
			m.values, m.c = append(m.values, value), append(m.c, mat.Dot(u.ColView(i), p.c))
		}
	}
	return m
}

// A step is a move within the trust region.
type step struct {
	move   []float64
	length float64 // scaled
	gain   float64 // the fall in the sum of squares, by the linear model
}

func (s step) from(p *point) []float64 {
	return floats.AddTo(make([]float64, len(s.move)), p.at, s.move)
}

// step returns the best move whose scaled length is at most about radius.
func (m scaledModel) step(radius float64) step {
	z := make([]float64, len(m.values))
	var s step
	// Newton's method on 1/length, which is nearly linear in the damping and never overshoots from below (Moré, 1978).
	for damping, tries := 0.0, 0; tries < 100; tries++ {
		for i, value := range m.values {
			z[i] = -m.c[i] / (value + damping/value)
		}
		if s.length = floats.Norm(z, 2); s.length <= 1.01*radius {
			break
		}
		var slope float64
		for i, value := range m.values {
			share := z[i] / s.length
			slope += share * share / (value*value + damping)
		}
		damping = max(damping+(s.length/radius-1)/slope, 0x1p-1000)
	}
	s.move = make([]float64, len(m.scale))
	for i, value := range m.values {
		s.gain -= value * z[i] * (2*m.c[i] + value*z[i])
		for j := range s.move {
			s.move[j] += m.v.At(j, i) * z[i] / m.scale[j]
		}
	}
	return s
}

// undetermined reports whether parameter j can move, alone or with others, and change nothing.
func (p *point) undetermined(j int) bool {
	return floats.Norm(p.unit.v.RawRowView(j)[p.rank():], 2) > 1e-6
}

// covariance returns variance × (JᵀJ)⁻¹, with an infinite variance for each undetermined parameter.
func (p *point) covariance(variance float64) *mat.SymDense {
	n, m := len(p.at), p.unit
	covariance := mat.NewSymDense(n, nil)
	for j := range n {
		for k := j; k < n; k++ {
			var sum float64
			for i, value := range m.values {
				sum += m.v.At(j, i) * m.v.At(k, i) / (value * value)
			}
			switch {
			case !p.undetermined(j) && !p.undetermined(k):
				covariance.SetSym(j, k, variance*sum/m.scale[j]/m.scale[k])
			case j == k:
				covariance.SetSym(j, k, math.Inf(1))
			default:
				covariance.SetSym(j, k, math.NaN())
			}
		}
	}
	return covariance
}

package nn

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/ops"
)

// LBFGS is gonum's limited-memory quasi-Newton method, on all the rows at once and with
// dropout off. It suits smooth models in Float64. [Config.Epochs] limits its iterations.
type LBFGS struct {
	// Tolerance is how small every element of the gradient must become, in proportion to
	// the first gradient if that is below 1. The default, 1e-9, is in practice until
	// rounding hides any further fall of the loss. With the default and no Epochs, a search
	// past 400 iterations also ends once 20 of them lower the loss by under a millionth.
	Tolerance float64
}

func (l LBFGS) validate() error { return checkAmount("the tolerance", l.Tolerance) }

const (
	lbfgsMemory        = 20
	lbfgsMaxIterations = 2000
	// A line search that needs more tries than this is lost in rounding.
	lbfgsMaxTries = 100
	// Near a minimum the loss changes by the gradient's square, so in float64 rounding may
	// end the search anywhere below this gradient.
	flat = 1e-6
)

func (t *training) runLBFGS(method LBFGS) error {
	s := &search{surface: newSurface(t), tolerance: cmp.Or(method.Tolerance, 1e-9), mayStall: method.Tolerance == 0 && t.config.Epochs == 0}
	at := &optimize.Location{X: make([]float64, len(s.origin)), Gradient: make([]float64, len(s.origin))}
	if err := s.moveTo(at); err != nil {
		return err
	}
	if s.failed != nil {
		return t.diverge("the loss or its gradient", s.failed)
	}
	s.accept(at)
	err := s.run(at)
	if err == nil && s.separates() {
		t.history.Stop = Separable
	}
	s.setParams(s.origin, s.best)
	t.history.Best = len(t.history.Epochs)
	return err
}

type search struct {
	*surface
	tolerance float64
	mayStall  bool
	totals    []float64 // the objective at each accepted point
	// The last accepted point, its data loss and the largest element of its gradient.
	best            []float64
	loss, steepness float64
	// settled is the first point that looked like a minimum.
	settled []float64
}

func (s *search) accept(at *optimize.Location) {
	s.best, s.totals = append(s.best[:0], at.X...), append(s.totals, at.F)
	s.loss, s.steepness = s.dataLoss, floats.Norm(at.Gradient, math.Inf(1))
	if s.settled == nil && s.steepness <= flat {
		s.settled = slices.Clone(at.X)
	}
}

// run drives gonum's method by hand, so that the user's code stays on the user's goroutine.
func (s *search) run(at *optimize.Location) error {
	method := optimize.LinesearchMethod{
		NextDirectioner: &optimize.LBFGS{Store: lbfgsMemory},
		Linesearcher:    &optimize.Bisection{}, // which, unlike MoreThuente, steps back from an overflow
	}
	s.history.Stop = Converged
	start, tries := s.steepness, 0
	if start == 0 {
		return nil
	}
	for op, stuck := method.Init(at); stuck == nil && tries < lbfgsMaxTries; op, stuck = method.Iterate(at) {
		if s.ctx.Err() != nil {
			return s.interrupt()
		}
		// A gradient alone is only asked for where the loss just was, and came with it.
		if op&optimize.FuncEvaluation != 0 {
			if err := s.moveTo(at); err != nil {
				return err
			}
			tries++
		}
		if op != optimize.MajorIteration {
			continue
		}
		epoch, err := s.score(s.loss)
		if err != nil {
			return err
		}
		s.accept(at)
		tries = 0
		s.history.Epochs = append(s.history.Epochs, epoch)
		s.report(epoch)
		switch {
		case s.steepness <= s.tolerance*min(start, 1) || s.stalled():
		case epoch.Number == s.config.Epochs:
			s.history.Stop = Completed
		case epoch.Number == lbfgsMaxIterations && s.config.Epochs == 0:
			s.history.Stop = NotConverged
		default:
			continue
		}
		return nil
	}
	hidden := flat
	if s.precision == graph.Float32 {
		hidden = 1e-2
	}
	if s.steepness > hidden*max(start, 1) {
		s.history.Stop = NotConverged
	}
	return nil
}

// stalled reports whether a long search is only polishing digits that no data could fix.
func (s *search) stalled() bool {
	const patience, window, fall = 400, 20, 1e-6
	last := len(s.totals) - 1
	return s.mayStall && last > patience && s.totals[last-window]-s.totals[last] < fall*math.Abs(s.totals[last])
}

// separates reports whether an unpenalised linear classifier has no best weights. That is
// so if all rows together lose less than one on the boundary would. It is also so if only
// some rows can be separated, and then their logits kept growing after the loss had settled.
func (s *search) separates() bool {
	if !isLinear(s.model) || s.task != Classify || s.config.Loss != nil || s.l2 > 0 {
		return false
	}
	if s.loss*float64(s.examples.Len()) < math.Ln2 {
		return true
	}
	if s.settled == nil {
		return false
	}
	s.setParams(make([]float64, len(s.origin)), floats.SubTo(s.settled, s.best, s.settled))
	g := graph.New(s.precision)
	for b := range s.sweep.all {
		g.Reset()
		if ops.Max(ops.Abs(s.model.Forward(g.Tensor("x", b.in[0])))).Float() > 1 {
			return true
		}
	}
	return false
}

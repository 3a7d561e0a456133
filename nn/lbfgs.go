package nn

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"github.com/adjoint/adjoint/graph"
)

// LBFGS is gonum's limited-memory quasi-Newton method, on all the rows at once and with
// dropout off. It suits smooth models in Float64. [Config.Epochs] limits its iterations.
type LBFGS struct {
	// Tolerance is how small every element of the gradient must become. The default, 1e-9,
	// is in practice until rounding hides any further fall of the loss.
	Tolerance float64
}

func (l LBFGS) validate() error { return checkAmount("the tolerance", l.Tolerance) }

const (
	lbfgsMemory        = 20
	lbfgsMaxIterations = 2000
	// A line search that needs more tries than this is lost in rounding.
	lbfgsMaxTries = 40
)

// surface is the objective as a function of all parameters in one vector.
type surface struct {
	*training
	sweep    *sweep
	evaluate *function
	out      []*graph.Tensor
	dataLoss float64 // at the last point
	failed   *batch  // the batch that was not finite at the last point
}

func (t *training) runLBFGS(method LBFGS) error {
	s := &surface{training: t, sweep: newSweep(t.examples, t.precision)}
	s.evaluate = newFunction(func(in []graph.Node) []graph.Node {
		loss := t.dataLoss(in[0], in[1])
		total := t.withPenalty(loss)
		return graph.AppendGrad([]graph.Node{loss, total}, total, appendNodes(nil, loss.Graph(), t.params)...)
	}, t.precision)

	var start []float64
	for _, value := range t.kept {
		start = append(start, value.Floats()...)
	}
	at := &optimize.Location{X: start, Gradient: make([]float64, len(start))}
	if err := s.moveTo(at); err != nil {
		return err
	}
	if s.failed != nil {
		return t.diverge("the loss or its gradient", s.failed)
	}
	best := &optimize.Location{X: make([]float64, len(start)), Gradient: make([]float64, len(start))}
	err := s.search(at, best, cmp.Or(method.Tolerance, 1e-9))
	s.setParams(best.X)
	t.history.Best = len(t.history.Epochs)
	if err == nil && s.separates(best.F) {
		t.history.Stop = Separable
	}
	return err
}

// search drives gonum's method by hand, so that the user's code stays on the user's
// goroutine. It leaves the last accepted point in best.
func (s *surface) search(at, best *optimize.Location, tolerance float64) error {
	method := optimize.LinesearchMethod{
		NextDirectioner: &optimize.LBFGS{Store: lbfgsMemory},
		Linesearcher:    &optimize.MoreThuente{DecreaseFactor: 1e-4},
	}
	var loss float64
	accept := func() {
		copy(best.X, at.X)
		copy(best.Gradient, at.Gradient)
		best.F, loss = at.F, s.dataLoss
	}
	steepness := func() float64 { return floats.Norm(best.Gradient, math.Inf(1)) }
	accept()
	firstSteepness := steepness()
	if firstSteepness <= tolerance {
		s.history.Stop = Converged
		return nil
	}
	tries := 0
	for op, stuck := method.Init(at); stuck == nil && tries < lbfgsMaxTries; op, stuck = method.Iterate(at) {
		if s.ctx.Err() != nil {
			return s.interrupt()
		}
		if op != optimize.MajorIteration {
			if err := s.moveTo(at); err != nil {
				return err
			}
			tries++
			continue
		}
		epoch, err := s.score(loss)
		if err != nil {
			return err
		}
		accept()
		tries = 0
		s.history.Epochs = append(s.history.Epochs, epoch)
		s.report(epoch)
		switch {
		case steepness() <= tolerance:
			s.history.Stop = Converged
		case epoch.Number == s.config.Epochs:
			s.history.Stop = Completed
		case epoch.Number == lbfgsMaxIterations && s.config.Epochs == 0:
			s.history.Stop = NotConverged
		default:
			continue
		}
		return nil
	}
	// Near a minimum the loss changes by the gradient's square, which rounding hides first.
	hidden := 1e-6
	if s.precision == graph.Float32 {
		hidden = 1e-2
	}
	s.history.Stop = NotConverged
	if steepness() <= hidden*max(firstSteepness, 1) {
		s.history.Stop = Converged
	}
	return nil
}

// separates reports whether an unpenalised linear classifier has every row on its right
// side, which is so when all the rows together lose less than one on the boundary does.
func (s *surface) separates(loss float64) bool {
	return isLinear(s.model) && s.task == Classify && s.config.Loss == nil && s.l2 == 0 &&
		loss*float64(s.examples.Len()) < math.Ln2
}

func (s *surface) setParams(x []float64) {
	for i, p := range s.params {
		size := s.kept[i].Size()
		p.Set(graph.NewTensor(x[:size], p.Shape()...))
		x = x[size:]
	}
}

// moveTo sets the parameters to at.X, and fills in the objective and its gradient.
func (s *surface) moveTo(at *optimize.Location) error {
	s.setParams(at.X)
	s.dataLoss, at.F, s.failed = 0, 0, nil
	clear(at.Gradient)
	for b := range s.sweep.all {
		if err := s.evaluate.run(&s.out, b.in); err != nil {
			return s.explainMistake(b, err)
		}
		share, rest := s.sweep.share(b), at.Gradient
		s.dataLoss += share * first(s.out[0])
		at.F += share * first(s.out[1])
		for _, grad := range s.out[2:] {
			values := graph.Data[float64](grad)
			if values == nil {
				values = grad.Floats()
			}
			floats.AddScaled(rest[:len(values)], share, values)
			rest = rest[len(values):]
		}
		if !isFinite(at.F + floats.Sum(at.Gradient)) {
			at.F, s.failed = math.Inf(1), b
			break
		}
	}
	return nil
}

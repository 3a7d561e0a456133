package nn

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/finite"
)

// surface is the objective over all rows as a function of one vector, which is how far the
// parameters are from where they began.
type surface struct {
	*training
	sweep    *sweep
	evaluate *function
	out      []*graph.Tensor

	origin, point []float64
	basis         *basis // nil unless the model is linear

	// These are of the last point.
	dataLoss float64
	failed   *batch // where it was not finite
}

func newSurface(t *training) *surface {
	s := &surface{training: t, sweep: newSweep(t.examples, t.precision)}
	s.evaluate = newFunction(func(in []graph.Node) []graph.Node {
		loss := t.dataLoss(in[0], in[1])
		total := t.withPenalty(loss)
		return graph.AppendGrad([]graph.Node{loss, total}, total, appendNodes(nil, loss.Graph(), t.params)...)
	}, t.precision)
	for _, value := range t.kept {
		s.origin = append(s.origin, value.Floats()...)
	}
	if isLinear(t.model) {
		s.basis = newBasis(t, s.sweep)
	}
	return s
}

func (s *surface) setParams(origin, offset []float64) {
	s.point = append(s.point[:0], offset...)
	if s.basis != nil {
		s.basis.toParams(s.point)
	}
	floats.Add(s.point, origin)
	rest := s.point
	for i, p := range s.params {
		size := s.kept[i].Size()
		p.Set(graph.NewTensor(rest[:size], p.Shape()...))
		rest = rest[size:]
	}
}

// moveTo sets the parameters by at.X, and fills in the objective and its gradient.
func (s *surface) moveTo(at *optimize.Location) error {
	s.setParams(s.origin, at.X)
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
		if !finite.Is(at.F + floats.Sum(at.Gradient)) {
			at.F, s.failed = math.Inf(1), b
			break
		}
	}
	if s.basis != nil {
		s.basis.fromGradient(at.Gradient)
	}
	return nil
}

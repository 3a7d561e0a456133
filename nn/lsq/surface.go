package lsq

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/finite"
)

// A surface is a problem's sum of squares, as a function of the parameters.
type surface struct {
	problem Problem
	program *graph.Program // nil once the function turns out to read values
	eager   *graph.Graph
	in      []*graph.Tensor
	// last is the latest point that was visited, and probe the latest beside it.
	last, probe evaluation
}

// An evaluation is what linearize gives at some parameters.
type evaluation struct {
	at  []float64
	out []*graph.Tensor
}

func (e *evaluation) column(j int) []float64 { return graph.Data[float64](e.out[j]) }
func (e *evaluation) residuals() []float64   { return e.column(len(e.at)) }
func (e *evaluation) rss() float64           { return e.column(len(e.at) + 1)[0] }

func (e *evaluation) point() *point {
	columns := make([][]float64, len(e.at)+1)
	for j := range columns {
		columns[j] = e.column(j)
	}
	return newPoint(e.at, e.rss(), triangle(columns))
}

func newSurface(problem Problem) *surface {
	s := &surface{problem: problem, program: graph.Compile(problem.linearize), eager: graph.New()}
	for range problem.Parameters {
		s.in = append(s.in, graph.Zeros(graph.Float64))
	}
	for _, column := range problem.Data {
		s.in = append(s.in, graph.NewTensor(column, len(column)))
	}
	return s
}

func (s *surface) evaluate(e *evaluation, at []float64) (err error) {
	e.at = at
	for j, value := range at {
		graph.Data[float64](s.in[j])[0] = value
	}
	if s.program != nil {
		if e.out != nil {
			return s.program.RunInto(e.out, s.in...)
		}
		if e.out, err = s.program.Run(s.in...); !errors.Is(err, graph.ErrLiveValue) {
			return err
		}
		s.program = nil
	}
	return graph.Try(func() {
		e.out = e.out[:0]
		for _, node := range s.problem.linearize(s.eagerInputs()) {
			e.out = append(e.out, node.Tensor())
		}
	})
}

func (s *surface) eagerInputs() []graph.Node {
	s.eager.Reset()
	nodes := make([]graph.Node, len(s.in))
	for i, t := range s.in {
		name := fmt.Sprintf("data[%d]", i-len(s.problem.Parameters))
		if i < len(s.problem.Parameters) {
			name = s.problem.Parameters[i].Name
		}
		nodes[i] = s.eager.Tensor(name, t)
	}
	return nodes
}

func (s *surface) rssAt(at []float64) (float64, error) {
	if err := s.evaluate(&s.last, at); err != nil {
		return 0, err
	}
	return s.last.rss(), nil
}

// visit returns the sum of squares at some parameters and, if that is below the ceiling and
// has finite slopes, the point there.
func (s *surface) visit(at []float64, ceiling float64) (*point, float64, error) {
	rss, err := s.rssAt(at)
	if err != nil || !(rss < ceiling) || !allFinite(at) {
		return nil, rss, err
	}
	if p := s.last.point(); p != nil {
		return p, rss, nil
	}
	for j := range at {
		if err := s.mendSlopes(j); err != nil {
			return nil, 0, err
		}
	}
	return s.last.point(), rss, nil
}

// mendSlopes puts a difference quotient in place of each slope that is not finite. The chain
// rule meets 0 × Inf in harmless places: a dose of 0 in (x/c)^0.5, or an overflow in 1/(1+exp(b*x)).
func (s *surface) mendSlopes(j int) error {
	slopes, here := s.last.column(j), s.last.at[j]
	const relativeStep = 0x1p-26
	for _, direction := range []float64{1, -1} {
		if allFinite(slopes) {
			break
		}
		at := slices.Clone(s.last.at)
		at[j] += direction * relativeStep * cmp.Or(math.Abs(here), 1)
		if err := s.evaluate(&s.probe, at); err != nil {
			return err
		}
		before, after := s.last.residuals(), s.probe.residuals()
		for row := range min(len(before), len(after)) {
			if !finite.Is(slopes[row]) {
				slopes[row] = (after[row] - before[row]) / (at[j] - here)
			}
		}
	}
	return nil
}

func (s *surface) residualsAt(at []float64) ([]float64, error) {
	if !slices.Equal(at, s.last.at) {
		if err := s.evaluate(&s.last, at); err != nil {
			return nil, err
		}
	}
	return s.last.residuals(), nil
}

// start returns the first point, or says what is wrong with it.
func (s *surface) start() (*point, error) {
	at := make([]float64, len(s.problem.Parameters))
	for j, parameter := range s.problem.Parameters {
		at[j] = parameter.Start
	}
	p, _, err := s.visit(at, math.Inf(1))
	if err != nil {
		return nil, err
	}
	residuals := s.last.residuals()
	switch {
	case len(residuals) < len(at):
		return nil, fmt.Errorf("there are fewer rows (%d) than parameters to fit (%d)", len(residuals), len(at))
	case p != nil:
		return p, nil
	}
	if row := finite.FirstNot(residuals); row >= 0 {
		cause := fmt.Sprintf("the residual is %v at the starting values", residuals[row])
		err := graph.Try(func() {
			in := s.eagerInputs()
			if origin := graph.FindNonFinite(s.problem.Residuals(in[:len(at)], in[len(at):])); origin != nil {
				cause += ": " + origin.String()
			}
		})
		return nil, cmp.Or[error](err, &StartError{row, len(residuals), cause})
	}
	for j, parameter := range s.problem.Parameters {
		if row := finite.FirstNot(s.last.column(j)); row >= 0 && finite.Is(s.last.rss()) {
			return nil, &StartError{row, len(residuals), fmt.Sprintf("the slope by %s is not finite at the starting values", parameter.Name)}
		}
	}
	row := floats.MaxIdx(residuals)
	if lowest := floats.MinIdx(residuals); -residuals[lowest] > residuals[row] {
		row = lowest
	}
	return nil, &StartError{row, len(residuals), fmt.Sprintf("the residual is %g at the starting values, too large to square", residuals[row])}
}

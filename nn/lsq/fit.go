// Package lsq fits a formula, or any function of nodes, to data by nonlinear least squares.
//
// The method is Levenberg and Marquardt's, with a trust region and exact Jacobians, in
// float64. It has no tolerances to set: it goes on until rounding stops it.
package lsq

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/finite"
)

// DefaultMaxIterations is what a [Problem] with no limit of its own gets.
const DefaultMaxIterations = 5000

// These errors come with a [Result] that holds the best parameters found.
var (
	// ErrNotConverged means that the search ended before it reached a minimum.
	ErrNotConverged = errors.New("the fit did not converge")
	// ErrUndetermined means that other values of some parameters fit just as well.
	ErrUndetermined = errors.New("the fit is not unique")
)

// Parameter is an unknown number.
type Parameter struct {
	Name  string
	Start float64
}

// Problem is a sum of squares to minimise.
type Problem struct {
	// Residuals returns the values to square and add, in any shape. It gets a scalar for each
	// parameter and a vector for each column of Data.
	//
	// It is compiled, unless it reads values that depend on its arguments. Where only elementwise
	// ops lead from the parameters to its result, it is also called with the parameters broadcast
	// to that result's shape, so that one backward pass gives the whole Jacobian.
	Residuals  func(parameters, data []graph.Node) graph.Node
	Parameters []Parameter
	// Data is read in place.
	Data          [][]float64
	MaxIterations int
}

// Result is a fit. Its slices of parameters are in the order of the [Problem]'s.
type Result struct {
	Parameters []float64
	// Covariance is RSS / DegreesOfFreedom × (JᵀJ)⁻¹, and StandardErrors is the root of its
	// diagonal: infinite for an undetermined parameter, and NaN with no degrees of freedom.
	Covariance     *mat.SymDense
	StandardErrors []float64
	// Undetermined names the parameters that the data does not pin down.
	Undetermined []string

	Residuals         []float64
	RSS               float64 // the sum of their squares
	DegreesOfFreedom  int     // their number, less the Jacobian's rank
	ResidualDeviation float64 // the root of RSS / DegreesOfFreedom
	Iterations        int
	Converged         bool
}

// StartError reports a residual, or a slope, that is not finite at the starting values.
type StartError struct {
	Row   int // the first such residual, from 0
	Rows  int // the number of residuals
	Cause string
}

func (e *StartError) Error() string { return fmt.Sprintf("row %d: %s", e.Row, e.Cause) }

// Fit minimises the problem's sum of squares from its starting values, which decide the local
// minimum that it finds. With an error that wraps [ErrNotConverged] or [ErrUndetermined] it also
// returns a Result.
func Fit(ctx context.Context, problem Problem) (*Result, error) {
	if err := problem.validate(); err != nil {
		return nil, err
	}
	surface := newSurface(problem)
	start, err := surface.start()
	if err != nil {
		return nil, err
	}
	s, why, err := minimise(ctx, surface, start, cmp.Or(problem.MaxIterations, DefaultMaxIterations))
	if err != nil {
		return nil, err
	}
	residuals, err := surface.residualsAt(s.here.at)
	if err != nil {
		return nil, err
	}
	end := s.here
	result := &Result{
		Parameters: end.at, Residuals: residuals, RSS: end.rss, DegreesOfFreedom: len(residuals) - end.rank(),
		Iterations: s.iterations, Converged: why == converged,
	}
	variance := math.NaN()
	if result.DegreesOfFreedom > 0 {
		variance = end.rss / float64(result.DegreesOfFreedom)
	}
	result.ResidualDeviation, result.Covariance = math.Sqrt(variance), end.covariance(variance)
	var idle, tangled []string
	for j, parameter := range problem.Parameters {
		result.StandardErrors = append(result.StandardErrors, math.Sqrt(result.Covariance.At(j, j)))
		if !end.undetermined(j) {
			continue
		}
		result.Undetermined = append(result.Undetermined, parameter.Name)
		if end.lengths[j] == 0 {
			idle = append(idle, parameter.Name)
		} else {
			tangled = append(tangled, parameter.Name)
		}
	}
	// A parameter with no slope is on a plateau, which need not be a minimum.
	result.Converged = result.Converged && len(idle) == 0
	return result, explain(why, s.iterations, idle, tangled)
}

func explain(why stop, iterations int, idle, tangled []string) error {
	var errs []error
	switch {
	case len(idle) > 0:
		errs = append(errs, fmt.Errorf("%w: a small change in %s has no effect where it stopped; try other starting values", ErrNotConverged, list(idle, "or")))
	case why == stalled:
		errs = append(errs, fmt.Errorf("%w: after %d iterations no step lowers the residuals, though their slope is not zero; try other starting values", ErrNotConverged, iterations))
	case why == outOfIterations:
		errs = append(errs, fmt.Errorf("%w in %d iterations; try other starting values, or allow more", ErrNotConverged, iterations))
	}
	if len(tangled) > 0 {
		errs = append(errs, fmt.Errorf("%w: the data cannot tell %s apart; put a number in place of one, or try other starting values", ErrUndetermined, list(tangled, "and")))
	}
	return errors.Join(errs...)
}

func list(names []string, conjunction string) string {
	last := len(names) - 1
	if last == 0 {
		return names[0]
	}
	return strings.Join(names[:last], ", ") + " " + conjunction + " " + names[last]
}

func (p Problem) validate() error {
	switch {
	case p.Residuals == nil:
		return errors.New("the problem has no Residuals function")
	case len(p.Parameters) == 0:
		return errors.New("there are no parameters to fit")
	case p.MaxIterations < 0:
		return fmt.Errorf("the limit of %d iterations is negative", p.MaxIterations)
	}
	seen := map[string]bool{}
	for j, parameter := range p.Parameters {
		switch {
		case parameter.Name == "":
			return fmt.Errorf("parameter %d has no name", j)
		case seen[parameter.Name]:
			return fmt.Errorf("the parameter %s is given twice", parameter.Name)
		case !finite.Is(parameter.Start):
			return fmt.Errorf("the parameter %s starts at %v", parameter.Name, parameter.Start)
		}
		seen[parameter.Name] = true
	}
	return nil
}

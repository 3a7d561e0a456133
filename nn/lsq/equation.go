package lsq

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/ops"
	"github.com/adjoint/adjoint/ops/expr"
)

// Equation returns the problem of fitting a formula such as "y = a*exp(-k*x)", whose names are
// the columns and the parameters. A residual is the left side less the right. A mistake in the
// formula is an [*expr.Error].
func Equation(formula string, columns map[string][]float64, parameters ...Parameter) (Problem, error) {
	left, right, err := expr.ParseEquation(formula)
	if err != nil {
		return Problem{}, err
	}
	used := slices.Concat(left.Variables(), right.Variables())
	var names []string
	for _, parameter := range parameters {
		if _, ok := columns[parameter.Name]; ok {
			return Problem{}, fmt.Errorf("%s is both a column and a parameter", parameter.Name)
		}
		names = append(names, parameter.Name)
	}
	columnNames := slices.Sorted(maps.Keys(columns))
	known := slices.Concat(names, columnNames)
	if err := cmp.Or(left.CheckNames(known...), right.CheckNames(known...)); err != nil {
		return Problem{}, err
	}
	if at := slices.IndexFunc(names, func(name string) bool { return !slices.Contains(used, name) }); at >= 0 {
		return Problem{}, fmt.Errorf("the equation does not use the parameter %s", names[at])
	}
	problem := Problem{Parameters: parameters}
	for _, name := range columnNames {
		if !slices.Contains(used, name) {
			continue
		}
		if len(problem.Data) > 0 && len(columns[name]) != len(problem.Data[0]) {
			return Problem{}, fmt.Errorf("column %s has %d rows, but %s has %d", name, len(columns[name]), names[len(parameters)], len(problem.Data[0]))
		}
		names, problem.Data = append(names, name), append(problem.Data, columns[name])
	}
	problem.Residuals = func(parameters, data []graph.Node) graph.Node {
		values := map[string]graph.Node{}
		for i, node := range slices.Concat(parameters, data) {
			values[names[i]] = node
		}
		side := func(f *expr.Formula) graph.Node {
			node, err := f.Apply(parameters[0].Graph(), values)
			if err != nil {
				panic(&graph.Error{Op: "formula", Err: err})
			}
			return node
		}
		observed, fitted := side(left), side(right)
		if observed.Size() > 1 && fitted.Size() > 1 && !slices.Equal(observed.Shape(), fitted.Shape()) {
			panic(&graph.Error{Op: "equation", Err: fmt.Errorf("the left side has shape %v and the right %v", observed.Shape(), fitted.Shape())})
		}
		return ops.Sub(observed, fitted)
	}
	return problem, nil
}

package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/adjoint/adjoint/internal/finite"
	"github.com/adjoint/adjoint/nn/data"
	"github.com/adjoint/adjoint/nn/lsq"
	"github.com/adjoint/adjoint/ops/expr"
)

type fitFlags struct {
	table         data.TableOptions
	plot          string
	maxIterations int
	json          bool
}

func fitCommand() *cobra.Command {
	var flags fitFlags
	cmd := &cobra.Command{
		Use:   "fit 'y = FORMULA' DATA NAME=START...",
		Short: "Fit a formula to a table by least squares",
		Long: `Fit a formula to a table by least squares, and report each parameter with its standard error.

Names are the table's columns, or parameters, each of which needs a starting value. The last
statement is the equation, and its left side may be a formula too. Rows that lack a value are left out.`,
		Example: `  adjoint fit 'y = a*exp(-k*t) + c' decay.csv a=1 k=0.1 c=0 --plot decay.svg
  adjoint fit 'u = (x - m)/s; y = h*exp(-u^2/2)' peak.csv h=1 m=450 s=10
  adjoint fit 'y/sigma = (a + b*x)/sigma' weighted.csv a=0 b=1`,
		RunE: func(cmd *cobra.Command, args []string) error { return runFit(cmd, args, flags) },
	}
	cmd.Flags().StringVar(&flags.plot, "plot", "", "draw the data, the curve and the residuals to a .svg or .png `FILE`")
	cmd.Flags().IntVar(&flags.maxIterations, "max-iterations", lsq.DefaultMaxIterations, "give up after `N` steps")
	cmd.Flags().BoolVar(&flags.json, "json", false, "print the result as JSON")
	addTableFlags(cmd, &flags.table)
	return takesFormula(cmd)
}

// An equation is a formula with the parameters and the columns that it names.
type equation struct {
	text        string
	left, right *expr.Formula
	parameters  []lsq.Parameter
	columns     map[string][]float64
	line        func(row int) int // in the table's file
}

func runFit(cmd *cobra.Command, args []string, flags fitFlags) error {
	e, err := parseEquation(args)
	if err != nil {
		return err
	}
	if flags.maxIterations < 1 {
		return usageErrorf("--max-iterations must be at least 1")
	}
	if flags.plot != "" {
		if err := cmp.Or(checkApart([]file{{"DATA", args[1]}}, file{"--plot", flags.plot}), checkPlotPath(flags.plot)); err != nil {
			return err
		}
	}
	if err := e.readColumns(cmd, args[1], flags.table); err != nil {
		return err
	}
	problem, err := lsq.Equation(e.text, e.columns, e.parameters...)
	if err != nil {
		return usageError{err}
	}
	problem.MaxIterations = flags.maxIterations
	result, fitErr := lsq.Fit(cmd.Context(), problem)
	if result == nil {
		return e.placeError(fitErr, args[1])
	}
	if flags.json {
		err = printJSON(cmd.OutOrStdout(), fitJSON(e.parameters, result))
	} else {
		err = printFit(cmd.OutOrStdout(), e.parameters, result)
	}
	if err == nil && flags.plot != "" {
		err = plotFit(flags.plot, e, result)
	}
	return errors.Join(fitErr, err)
}

func parseEquation(args []string) (e *equation, err error) {
	if len(args) < 3 {
		return nil, usageErrorf("give an equation, a table and each parameter's starting value, as in 'y = a*x^b' data.csv a=1 b=2")
	}
	e = &equation{text: args[0], columns: map[string][]float64{}}
	if e.left, e.right, err = expr.ParseEquation(e.text); err != nil {
		return nil, err
	}
	for _, arg := range args[2:] {
		name, value, err := parseAssignment(arg)
		switch {
		case err != nil:
			return nil, err
		case e.isParameter(name):
			return nil, usageErrorf("%q is given a starting value twice", name)
		case value.Size() != 1 || !finite.Is(value.Floats()[0]):
			return nil, usageErrorf("%.40s: a starting value is one finite number", arg)
		}
		e.parameters = append(e.parameters, lsq.Parameter{Name: name, Start: value.Floats()[0]})
	}
	return e, nil
}

func (e *equation) isParameter(name string) bool {
	return slices.ContainsFunc(e.parameters, func(p lsq.Parameter) bool { return p.Name == name })
}

func (e *equation) readColumns(cmd *cobra.Command, path string, options data.TableOptions) error {
	table, err := data.ReadTable(cmd.Context(), path, options)
	if err != nil {
		return err
	}
	printNotices(cmd, table.Notices())
	for _, name := range slices.Concat(e.left.Variables(), e.right.Variables()) {
		if _, done := e.columns[name]; done || e.isParameter(name) {
			continue
		}
		column, err := table.Find(name)
		if err != nil {
			return usageErrorf("%w\nIf %s is a parameter, give it a starting value, as in %[2]s=1.", err, name)
		}
		if e.columns[name], err = table.Numbers(column); err != nil {
			return err
		}
		if !slices.ContainsFunc(e.columns[name], func(v float64) bool { return !math.IsNaN(v) }) {
			return fmt.Errorf("%s: column %q has no values", path, name)
		}
	}
	if len(e.columns) == 0 {
		return usageErrorf("the equation uses none of the table's columns: give starting values only to parameters")
	}
	e.dropIncompleteRows(cmd, table)
	return nil
}

func (e *equation) dropIncompleteRows(cmd *cobra.Command, table *data.Table) {
	incomplete := make([]bool, table.Len())
	for _, column := range e.columns {
		for row, v := range column {
			incomplete[row] = incomplete[row] || math.IsNaN(v)
		}
	}
	e.line = table.Line
	first := slices.Index(incomplete, true)
	if first < 0 {
		return
	}
	var kept []int
	for row, drop := range incomplete {
		if !drop {
			kept = append(kept, row)
		}
	}
	for name, column := range e.columns {
		for to, from := range kept {
			column[to] = column[from]
		}
		e.columns[name] = column[:len(kept)]
	}
	e.line = func(row int) int { return table.Line(kept[row]) }
	noticef(cmd, "left out %d of %d rows because they lack a value, the first on line %d", table.Len()-len(kept), table.Len(), table.Line(first))
}

// rows returns the length of the columns.
func (e *equation) rows() int {
	for _, column := range e.columns {
		return len(column)
	}
	return 0
}

// placeError points at the table's line, or at the place in the formula.
func (e *equation) placeError(err error, path string) error {
	if start, ok := errors.AsType[*lsq.StartError](err); ok && start.Rows == e.rows() {
		return fmt.Errorf("%s, line %d: %s; try other starting values, or leave out such rows", path, e.line(start.Row), start.Cause)
	}
	if mistake, ok := errors.AsType[*expr.Error](err); ok {
		return mistake
	}
	return err
}

type fitReport struct {
	Parameters       object[number] `json:"parameters"`
	StandardErrors   object[number] `json:"stderr"`
	RSS              number         `json:"rss"`
	Converged        bool           `json:"converged"`
	Iterations       int            `json:"iterations"`
	Rows             int            `json:"rows"`
	DegreesOfFreedom int            `json:"degrees_of_freedom"`
	Covariance       [][]number     `json:"covariance"`
	Undetermined     []string       `json:"undetermined,omitempty"`
}

func fitJSON(parameters []lsq.Parameter, result *lsq.Result) fitReport {
	report := fitReport{
		RSS: number(result.RSS), Converged: result.Converged, Iterations: result.Iterations,
		Rows: len(result.Residuals), DegreesOfFreedom: result.DegreesOfFreedom, Undetermined: result.Undetermined,
	}
	for j, parameter := range parameters {
		report.Parameters.add(parameter.Name, number(result.Parameters[j]))
		report.StandardErrors.add(parameter.Name, number(result.StandardErrors[j]))
		row := make([]number, len(parameters))
		for k := range row {
			row[k] = number(result.Covariance.At(j, k))
		}
		report.Covariance = append(report.Covariance, row)
	}
	return report
}

func printFit(w io.Writer, parameters []lsq.Parameter, result *lsq.Result) error {
	digits := func(v float64, n int) string { return strconv.FormatFloat(v, 'g', n, 64) }
	estimates := [][]string{{"parameter", "value", "standard error"}}
	for j, parameter := range parameters {
		value, spread := result.Parameters[j], result.StandardErrors[j]
		estimates = append(estimates, []string{parameter.Name, digits(value, digitsFor(value, spread, 8)), digits(spread, 5)})
	}
	if err := printTable(w, "lr", estimates); err != nil {
		return err
	}
	return printTable(w, "l", [][]string{
		{},
		{"rows", strconv.Itoa(len(result.Residuals))},
		{"residual sum of squares", digits(result.RSS, 8)},
		{"residual standard deviation", digits(result.ResidualDeviation, 5)},
		{"iterations", strconv.Itoa(result.Iterations)},
		{"converged", map[bool]string{true: "yes", false: "no"}[result.Converged]},
	})
}

// digitsFor returns at least so many significant digits, and enough to reach a value's standard error.
func digitsFor(value, spread float64, least int) int {
	if needed := math.Log10(math.Abs(value)/spread) + 2.5; needed > float64(least) {
		return int(min(needed, 12))
	}
	return least
}

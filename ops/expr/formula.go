// Package expr turns the text of a formula into nodes.
//
// A formula is parsed once and applied any number of times, in any graph, eagerly or while
// recording for [graph.Compile]. It has NumPy's notation and meaning:
//
//	z = x @ w + b; mean(bce_with_logits(z, y))
//
// Statements are separated by semicolons or line ends, "name = ..." names a step, and the last
// statement is the result. docs/ops.md lists the operators and functions.
//
// Formulas are outside data, so nothing here panics on one: every mistake is an [*Error] that
// points at its place.
package expr

import (
	"fmt"
	"maps"
	"slices"

	"github.com/adjoint/adjoint/graph"
)

// Formula is a parsed formula. It never changes, so goroutines may share it.
type Formula struct {
	text      string
	steps     []*step
	result    term
	variables []variable // the first use of each
}

// A step is a statement. The result, and each side of an equation, is a step with no name.
type step struct {
	name      string
	value     term
	needs     []*step
	variables []variable
}

// Parse reads a formula.
func Parse(text string) (f *Formula, err error) {
	defer locate(text, &err)
	p, last := parseSteps(text)
	result := p.statement(last)
	if result.name != "" {
		result = p.record(func() term { return stepValue{step: result} })
	}
	return newFormula(text, p.steps, result), nil
}

// ParseEquation reads a formula whose last statement is an equation, such as
// "u = b*x; log(y) = a + u". Each side comes with just the steps that it needs.
func ParseEquation(text string) (left, right *Formula, err error) {
	defer locate(text, &err)
	p, last := parseSteps(text)
	l, r := p.equation(last)
	return newFormula(text, neededBy(l, p.steps), l), newFormula(text, neededBy(r, p.steps), r), nil
}

func neededBy(result *step, steps []*step) []*step {
	needed := map[*step]bool{result: true}
	for _, s := range slices.Backward(append(slices.Clip(steps), result)) {
		if needed[s] {
			for _, earlier := range s.needs {
				needed[earlier] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(steps), func(s *step) bool { return !needed[s] })
}

func newFormula(text string, steps []*step, result *step) *Formula {
	f := &Formula{text: text, steps: steps, result: result.value}
	seen := map[string]bool{}
	for _, s := range append(slices.Clip(steps), result) {
		for _, v := range s.variables {
			if !seen[v.name] {
				seen[v.name] = true
				f.variables = append(f.variables, v)
			}
		}
	}
	return f
}

// Variables returns the names that need a value, in the order of their first use.
func (f *Formula) Variables() []string {
	names := make([]string, len(f.variables))
	for i, v := range f.variables {
		names[i] = v.name
	}
	return names
}

// CheckNames returns the error that Apply would give for a missing variable, if values had
// just these names.
func (f *Formula) CheckNames(names ...string) error {
	given := map[string]bool{}
	for _, name := range names {
		given[name] = true
	}
	for _, v := range f.variables {
		if !given[v.name] {
			return newError(f.text, v.place, fmt.Errorf("%q has no value%s", v.name, f.adviceFor(v.name, names)))
		}
	}
	return nil
}

func (f *Formula) adviceFor(missing string, given []string) string {
	known := slices.Sorted(slices.Values(given))
	for _, s := range f.steps {
		if s.name == missing {
			return " yet: a step is known only after its own statement"
		}
		known = append(known, s.name)
	}
	if _, ok := functions[missing]; ok {
		return fmt.Sprintf("; to call the function, write %s(...)", missing)
	}
	if missing == "e" {
		return "; for Euler's number, write exp(1)"
	}
	return suggestion(missing, append(known, slices.Sorted(maps.Keys(constants))...))
}

// Apply evaluates the formula in g, with a node of g for each variable. Other names in values
// are ignored. An integer node is converted wherever the formula needs a number.
func (f *Formula) Apply(g *graph.Graph, values map[string]graph.Node) (graph.Node, error) {
	result, _, err := f.ApplySteps(g, values)
	return result, err
}

// ApplySteps is Apply that also returns a node for each named step, in order. Each is a fresh
// node with the step's name, so it has a gradient of its own even when it only renames another.
func (f *Formula) ApplySteps(g *graph.Graph, values map[string]graph.Node) (result graph.Node, steps []graph.Node, err error) {
	return f.apply(g, values, maxGrowth)
}

func (f *Formula) apply(g *graph.Graph, values map[string]graph.Node, growth float64) (result graph.Node, steps []graph.Node, err error) {
	for _, v := range f.variables {
		if _, ok := values[v.name]; !ok {
			return graph.Node{}, nil, f.CheckNames(slices.Collect(maps.Keys(values))...)
		}
	}
	defer locate(f.text, &err)
	s := &scope{g: g, values: values, steps: make(map[*step]graph.Node, len(f.steps)), budget: budget{left: growth}}
	s.try(func() {
		for _, v := range f.variables {
			s.at = v.place
			s.free += extent(values[v.name].Shape())
		}
		named := make([]graph.Node, len(f.steps))
		for i, step := range f.steps {
			s.at = step.value.where()
			named[i] = graph.Identity(s.number(step.value)).Named(step.name)
			s.steps[step] = named[i]
		}
		result, steps = s.number(f.result), named
	})
	return result, steps, nil
}

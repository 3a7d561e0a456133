// Package oracle holds formulas with derivatives that were worked out independently, for tests.
//
//   - cases.jsonl: random formulas, with PyTorch's answers. generate.py writes it.
//   - edges.jsonl and corners.jsonl: masks, ties, empty axes and singular points, in closed form.
//   - extremes.jsonl: huge arguments and tiny tails, from 2,100-digit arithmetic. extremes.py writes it.
//
// If ADJOINT_ORACLE names a file from generate.py, its cases are tested too.
package oracle

import (
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"

	"github.com/adjoint/adjoint/graph"
)

//go:embed *.jsonl
var files embed.FS

// Result is a formula's value and derivatives, in the form that "adjoint grad --json" prints.
type Result struct {
	Value   Array
	Grad    map[string]Array
	Hessian Array // may be absent
}

// Case is a formula, a point, and the result expected there.
type Case struct {
	Name    string // its file and line
	Why     string
	Formula string
	Vars    Variables
	Result

	random bool
}

// Cases returns every case.
func Cases() ([]Case, error) {
	var all []Case
	for _, source := range []struct {
		path   string
		read   func(string) ([]byte, error)
		random bool
	}{
		{"cases.jsonl", files.ReadFile, true},
		{"edges.jsonl", files.ReadFile, false},
		{"corners.jsonl", files.ReadFile, false},
		{"extremes.jsonl", files.ReadFile, false},
		{os.Getenv("ADJOINT_ORACLE"), os.ReadFile, true},
	} {
		if source.path == "" {
			continue
		}
		text, err := source.read(source.path)
		if err != nil {
			return nil, err
		}
		for i, line := range bytes.Split(bytes.TrimSpace(text), []byte("\n")) {
			c := Case{Name: fmt.Sprintf("%s:%d", source.path, i+1), random: source.random}
			if err := json.Unmarshal(line, &c); err != nil {
				return nil, fmt.Errorf("%s: %w", c.Name, err)
			}
			all = append(all, c)
		}
	}
	return all, nil
}

// Check returns how a result differs from the expected one: by over 1e-9·max(1, |expected|) in
// a random case, and by over 1e-12·|expected| in any other, where zeros must therefore be exact.
func (c Case) Check(got Result) error {
	faults := []error{c.compare("value", c.Value, got.Value), c.compare("hessian", c.Hessian, got.Hessian)}
	for _, v := range c.Vars {
		faults = append(faults, c.compare("grad "+v.Name, c.Grad[v.Name], got.Grad[v.Name]))
	}
	if err := errors.Join(faults...); err != nil {
		return fmt.Errorf("%s: %s at %v (%s)\n%w", c.Name, c.Formula, c.Vars, c.Why, err)
	}
	return nil
}

func (c Case) compare(what string, want, got Array) error {
	if want.Tensor == nil {
		return nil
	}
	if got.Tensor == nil || !slices.Equal(want.Shape(), got.Shape()) {
		return fmt.Errorf("%s: want %v of shape %v, got %v", what, want, want.Shape(), got)
	}
	if !slices.EqualFunc(want.Floats(), got.Floats(), c.agree) {
		return fmt.Errorf("%s: want %v, got %v", what, want, got)
	}
	return nil
}

func (c Case) agree(want, got float64) bool {
	switch {
	case math.IsNaN(want):
		return math.IsNaN(got)
	case math.IsInf(want, 0):
		return got == want
	case c.random:
		return math.Abs(got-want) <= 1e-9*max(1, math.Abs(want))
	default:
		return math.Abs(got-want) <= 1e-12*math.Abs(want)
	}
}

// Variable is a name and its value.
type Variable struct {
	Name  string
	Value Array
	Text  string // the value as a formula
}

func (v Variable) String() string { return v.Name + "=" + v.Text }

// Variables are in the order of the Hessian's rows.
type Variables []Variable

// UnmarshalJSON reads an object's members in order.
func (vs *Variables) UnmarshalJSON(text []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	if _, err := decoder.Token(); err != nil {
		return err
	}
	for decoder.More() {
		name, err := decoder.Token()
		if err != nil {
			return err
		}
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return err
		}
		v := Variable{Name: fmt.Sprint(name), Text: string(bytes.ReplaceAll(value, []byte(`"`), nil))}
		if err := json.Unmarshal(value, &v.Value); err != nil {
			return err
		}
		*vs = append(*vs, v)
	}
	return nil
}

// Array is a tensor that JSON holds as nested lists, with "NaN", "Inf" and "-Inf" as strings.
type Array struct{ *graph.Tensor }

// UnmarshalJSON reads a number or nested lists.
func (a *Array) UnmarshalJSON(text []byte) error {
	if text[0] != '[' {
		v, err := strconv.ParseFloat(string(bytes.Trim(text, `"`)), 64)
		a.Tensor = graph.NewTensor([]float64{v})
		return err
	}
	var rows []Array
	if err := json.Unmarshal(text, &rows); err != nil {
		return err
	}
	var numbers []float64
	shape := []int{len(rows)}
	for _, row := range rows {
		numbers, shape = append(numbers, row.Floats()...), append(shape[:1], row.Shape()...)
	}
	return graph.Try(func() { a.Tensor = graph.NewTensor(numbers, shape...) })
}

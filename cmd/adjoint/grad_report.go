package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/adjoint/adjoint/graph"
)

type gradJSON struct {
	Value   nestedLists         `json:"value"`
	Grad    object[nestedLists] `json:"grad"`
	Hessian nestedLists         `json:"hessian,omitzero"`
	Steps   []stepJSON          `json:"steps,omitzero"`
}

type stepJSON struct {
	Name  string      `json:"name"`
	Value nestedLists `json:"value"`
	Grad  nestedLists `json:"grad"`
}

func (d derivatives) asJSON() gradJSON {
	result := gradJSON{Value: nestedLists{d.value}, Hessian: nestedLists{d.hessian}}
	for _, v := range d.variables {
		result.Grad.add(v.name, nestedLists{v.grad})
	}
	if d.steps != nil {
		result.Steps = make([]stepJSON, len(d.steps))
	}
	for i, s := range d.steps {
		result.Steps[i] = stepJSON{s.name, nestedLists{s.value}, nestedLists{s.grad}}
	}
	return result
}

// nestedLists is a float64 tensor as JSON holds it.
type nestedLists struct{ tensor *graph.Tensor }

var _ json.Marshaler = nestedLists{}

func (n nestedLists) MarshalJSON() ([]byte, error) {
	return appendLists(nil, n.tensor.Shape(), graph.Data[float64](n.tensor)), nil
}

func appendLists(text []byte, shape []int, numbers []float64) []byte {
	if len(shape) == 0 {
		return number(numbers[0]).appendTo(text)
	}
	text = append(text, '[')
	for i := range shape[0] {
		if i > 0 {
			text = append(text, ',')
		}
		size := len(numbers) / shape[0]
		text = appendLists(text, shape[1:], numbers[i*size:][:size])
	}
	return append(text, ']')
}

// Text has a row or a column for each element, up to this many.
const (
	maxGradRows    = 200
	maxGradColumns = 12
)

// An element is one number of a variable or a step.
type element struct {
	slope
	index int // within its slope
	flat  int // among all the slopes' elements
}

func (e element) label() string { return e.name + subscript(e.value.Shape(), e.index) }

func subscript(shape []int, index int) string {
	if len(shape) == 0 {
		return ""
	}
	positions := make([]string, len(shape))
	for axis, n := range slices.Backward(shape) {
		positions[axis], index = strconv.Itoa(index%n), index/n
	}
	return "[" + strings.Join(positions, ",") + "]"
}

func digitsAt(t *graph.Tensor, index int) string {
	v := graph.Data[float64](t)[index] + 0 // adding 0 turns -0 into 0
	return strings.TrimPrefix(strconv.FormatFloat(v, 'g', 10, 64), "+")
}

// A gradText gathers the tables of a report.
type gradText struct {
	tables [][][]string
	cut    bool
}

// elements returns at most limit elements, shared out so that a large tensor hides no other.
func (t *gradText) elements(slopes []slope, limit int) (shown []element) {
	total, flat := 0, 0
	for _, s := range slopes {
		total += s.value.Size()
	}
	if total > limit {
		limit = max(1, limit/len(slopes))
	}
	for _, s := range slopes {
		for i := range min(s.value.Size(), limit) {
			shown = append(shown, element{s, i, flat + i})
		}
		flat += s.value.Size()
	}
	t.cut = t.cut || len(shown) < total
	return shown
}

func (t *gradText) add(header []string, rows []element, cells func(row element) []string) {
	if len(rows) == 0 {
		return
	}
	table := [][]string{header}
	for _, row := range rows {
		table = append(table, append([]string{row.label()}, cells(row)...))
	}
	t.tables = append(t.tables, table)
}

func mapElements(elements []element, text func(element) string) []string {
	texts := make([]string, len(elements))
	for i, e := range elements {
		texts[i] = text(e)
	}
	return texts
}

func (t *gradText) addGradients(title string, slopes []slope) {
	t.add([]string{title, "value", "gradient"}, t.elements(slopes, maxGradRows), func(e element) []string {
		return []string{digitsAt(e.value, e.index), digitsAt(e.grad, e.index)}
	})
}

func (t *gradText) addJacobian(d derivatives) {
	columns := t.elements(slices.Concat(d.variables, d.steps), maxGradColumns)
	header := append([]string{"result", "value"}, mapElements(columns, func(c element) string { return "d/d" + c.label() })...)
	t.add(header, t.elements([]slope{{value: d.value}}, maxGradRows), func(row element) []string {
		partials := mapElements(columns, func(c element) string { return digitsAt(c.grad, row.index*c.value.Size()+c.index) })
		return append([]string{digitsAt(d.value, row.index)}, partials...)
	})
	t.add([]string{"step", "value"}, t.elements(d.steps, maxGradRows), func(e element) []string { return []string{digitsAt(e.value, e.index)} })
}

func (t *gradText) addHessian(d derivatives) {
	shown, width := t.elements(d.variables, maxGradColumns), d.hessian.Shape()[1]
	t.add(append([]string{"hessian"}, mapElements(shown, element.label)...), shown, func(row element) []string {
		return mapElements(shown, func(column element) string { return digitsAt(d.hessian, row.flat*width+column.flat) })
	})
}

func (d derivatives) print(cmd *cobra.Command) error {
	var t gradText
	switch {
	case len(d.value.Shape()) == 0:
		t.tables = append(t.tables, [][]string{{"value", digitsAt(d.value, 0)}})
		t.addGradients("variable", d.variables)
		t.addGradients("step", d.steps)
	case d.value.Size() == 0:
		t.tables = append(t.tables, [][]string{{"value", fmt.Sprintf("empty, of shape %v", d.value.Shape())}})
	default:
		t.addJacobian(d)
	}
	if d.hessian != nil {
		t.addHessian(d)
	}
	for i, table := range t.tables {
		if i > 0 {
			table = append([][]string{nil}, table...)
		}
		if err := printTable(cmd.OutOrStdout(), "lr", table); err != nil {
			return err
		}
	}
	if t.cut {
		noticef(cmd, "only the first elements of large values are shown; --json prints them all")
	}
	return nil
}

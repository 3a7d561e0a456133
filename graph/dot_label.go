package graph

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/adjoint/adjoint/internal/dot"
	"github.com/adjoint/adjoint/internal/finite"
)

// What a drawing writes on its boxes and arrows.

func (d *drawing) isConstant(at index) bool {
	r, f := &d.records[at], &d.facts[at]
	return r.op == nil && r.traits&isParam == 0 && (f.name == "" || f.isStep)
}

func (d *drawing) kindOf(at index) dot.Kind {
	switch r := &d.records[at]; {
	case d.facts[at].box == d.facts[d.root].box:
		return dot.Output
	case at >= d.forwardEnd && (r.op != nil || d.facts[at].name != ""), r.op != nil && r.origin != none:
		return dot.BackwardOp
	case r.op != nil:
		return dot.Op
	case r.traits&isParam != 0:
		return dot.Parameter
	case d.isConstant(at):
		return dot.Constant
	default:
		return dot.Input
	}
}

func (d *drawing) box(i int32) dot.Box {
	at := d.shown[i]
	n, f, value := d.node(at), d.facts[at], d.summarise(at)
	box := dot.Box{Kind: d.kindOf(at), Title: f.name, Rows: []dot.Row{{Label: "value", Text: value.text, Size: value.norm}}}
	var details []string
	switch {
	case d.records[at].op != nil:
		box.Title, details = d.opTitle(at)
	case f.name == "" && n.Rank() == 0:
		box.Title, box.Rows = value.text, nil
	case f.name == "":
		box.Title = "constant"
	}
	if n.IsInteger() {
		details = append(details, "integers")
	}
	if n.Rank() > 0 {
		details = append(details, shapeText(n.Shape()))
	}
	box.Detail = strings.Join(details, ", ")
	if f.gradient != none {
		box.Rows = append(box.Rows, d.gradientRow(i))
	}
	return box
}

func shapeText(shape []int) string { return fmt.Sprint("shape ", shape) }

// opTitle returns a title, and whatever it leaves unsaid of the op.
func (d *drawing) opTitle(at index) (title string, details []string) {
	name, op, formula := d.facts[at].name, d.records[at].op.Name(), d.formula(at)
	switch {
	case name == "":
		title = cmp.Or(formula, op)
	case formula == "" || !isShort(name):
		return name, []string{cmp.Or(formula, op)}
	default:
		title = name + " = " + formula
	}
	if formula != "" && !strings.HasPrefix(formula, op+"(") {
		details = []string{op}
	}
	return title, details
}

func (d *drawing) gradientRow(box int32) dot.Row {
	at := d.shown[box]
	gradient := d.summarise(d.facts[at].gradient)
	row := dot.Row{Label: "grad", Text: gradient.text, IsGradient: true, Size: gradient.norm}
	if !gradient.isListed && finite.Is(gradient.norm) {
		row.Text = "norm " + formatDigits(gradient.norm, 3)
	}
	if d.facts[at].uses < 2 {
		return row
	}
	if terms := d.terms(box); len(terms) > 1 {
		sum := formatNumber(terms[0])
		for _, term := range terms[1:] {
			sum += " + " + factor(term)
		}
		row.Text = sum + " = " + row.Text
	}
	return row
}

// factor is a number as it is written after an operator.
func factor(x float64) string {
	if x < 0 {
		return "(" + formatNumber(x) + ")"
	}
	return formatNumber(x)
}

func (d *drawing) arrow(i int) dot.Arrow {
	var a dot.Arrow
	var words []string
	e := d.operands[i]
	from, transposed := d.behind(e.arg)
	if d.formula(e.of) == "" { // which would say both
		if (Call{d.node(e.of)}).NumArgs() > 1 && !notations[d.records[e.of].op.Name()].commutes {
			words = append(words, ordinal(int(e.i)+1))
		}
		if transposed {
			words = append(words, "transposed")
		}
	}
	if f, ok := d.flowOn(e); ok && !d.withBackward {
		slope := "slope " + formatNumber(f.slope)
		if of, by := d.facts[e.of].name, d.facts[from].name; isShort(of) && isShort(by) && !d.isRepeated(e) {
			slope = partial(of, by) + " = " + formatNumber(f.slope)
		}
		switch a.Blocked = !f.selected; {
		case !f.passes:
			a.Gradient = "no gradient"
		case !f.selected:
			words, a.Gradient = append(words, slope), "not selected: 0"
		default:
			words = append(words, slope)
			a.Gradient = fmt.Sprintf("%s × %s = %s", formatNumber(f.incoming), factor(f.slope), formatNumber(f.carried))
		}
	}
	a.Text = strings.Join(words, ", ")
	return a
}

// isRepeated reports whether an op takes the edge's node twice, so that the slope is only part of a derivative.
func (d *drawing) isRepeated(e operand) bool {
	var pair [2]index
	args := d.args(e.of, &pair)
	return slices.Contains(args[:e.i], e.arg) || slices.Contains(args[e.i+1:], e.arg)
}

func ordinal(n int) string {
	if last := n % 10; last >= 1 && last <= 3 && n/10%10 != 1 {
		return strconv.Itoa(n) + [...]string{"st", "nd", "rd"}[last-1]
	}
	return strconv.Itoa(n) + "th"
}

// isShort reports whether a name can stand in a formula.
func isShort(name string) bool {
	return name != "" && utf8.RuneCountInString(name) <= 12 && !strings.ContainsAny(name, " \r\n")
}

package graph

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// A box's title is its node's formula, where that is short.

const (
	formulaDepth = 3
	formulaRunes = 24
)

// binding is how tightly a formula holds together.
type binding uint8

const (
	bindsAsComparison binding = iota
	bindsAsSum
	bindsAsProduct
	bindsAsNegation
	bindsAsPower
	bindsAsAtom
)

// notation is how an op of two arguments is written. With no operator, it is a call.
type notation struct {
	operator string
	binding  binding
	commutes bool
}

var notations = map[string]notation{
	"add":        {" + ", bindsAsSum, true},
	"sub":        {" − ", bindsAsSum, false},
	"mul":        {" × ", bindsAsProduct, true},
	"div":        {" / ", bindsAsProduct, false},
	"matmul":     {" @ ", bindsAsProduct, false},
	"pow":        {"^", bindsAsPower, false},
	"less":       {" < ", bindsAsComparison, false},
	"less_equal": {" ≤ ", bindsAsComparison, false},
	"equal":      {" == ", bindsAsComparison, true},
	"not_equal":  {" ≠ ", bindsAsComparison, true},
	"maximum":    {commutes: true},
	"minimum":    {commutes: true},
	"logaddexp":  {commutes: true},
}

// term is a formula as part of another.
type term struct {
	text    string
	binding binding
}

func (t term) within(b binding) string {
	if t.binding < b {
		return "(" + t.text + ")"
	}
	return t.text
}

func numberTerm(x float64) term {
	if x < 0 {
		return term{formatNumber(x), bindsAsComparison}
	}
	return term{formatNumber(x), bindsAsAtom}
}

// applied writes an op on its arguments.
func applied(op string, args []term) term {
	switch n := notations[op]; {
	case len(args) == 1 && op == "neg":
		return term{"−" + args[0].within(bindsAsPower), bindsAsNegation}
	case len(args) == 2 && n.operator != "":
		left := n.binding
		if left == bindsAsPower || left == bindsAsComparison {
			left++
		}
		return term{args[0].within(left) + n.operator + args[1].within(n.binding+1), n.binding}
	}
	texts := make([]string, len(args))
	for i, arg := range args {
		texts[i] = arg.text
	}
	return term{op + "(" + strings.Join(texts, ", ") + ")", bindsAsAtom}
}

// formula writes the op at an index in terms of names and numbers, or has no text if that is too long.
func (d *drawing) formula(at index, depth int) term {
	var pair [2]index
	r, args := &d.records[at], d.args(at, &pair)
	if depth == 0 || len(args) > 3 || at >= d.forwardEnd {
		return term{}
	}
	terms := make([]term, len(args))
	for i, arg := range args {
		if terms[i] = d.mention(arg, depth-1); terms[i].text == "" {
			return term{}
		}
	}
	t := applied(r.op.Name(), terms)
	if r.op == Op(subregion) && len(d.layoutOf(at).Dims) == 0 {
		t.text = terms[0].within(bindsAsAtom) + subscript(d.regions[r.region].Position(0), d.node(r.a).Shape())
	}
	if utf8.RuneCountInString(t.text) > formulaRunes {
		return term{}
	}
	return t
}

func (d *drawing) mention(at index, depth int) (t term) {
	at, transposed := d.behind(at)
	switch r, name := &d.records[at], d.facts[at].name; {
	case isShort(name):
		t = term{name, bindsAsAtom}
	case name != "":
	case r.op != nil:
		t = d.formula(at, depth)
	case r.tensor == scalar:
		t = numberTerm(r.value)
	}
	if transposed && t.text != "" {
		return term{t.within(bindsAsAtom) + "ᵀ", bindsAsAtom}
	}
	return t
}

// subscript writes a row-major position as [i, j, ...].
func subscript(position int, shape []int) string {
	positions := make([]string, len(shape))
	for axis := len(shape) - 1; axis >= 0; axis-- {
		positions[axis], position = strconv.Itoa(position%shape[axis]), position/shape[axis]
	}
	return "[" + strings.Join(positions, ", ") + "]"
}

package graph

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// A box's title is its node's formula, where that is short.

const (
	formulaDepth = 2
	formulaRunes = 26
	mostArgs     = 4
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
	"add":           {" + ", bindsAsSum, true},
	"sub":           {" − ", bindsAsSum, false},
	"mul":           {" × ", bindsAsProduct, true},
	"div":           {" / ", bindsAsProduct, false},
	"matmul":        {" @ ", bindsAsProduct, false},
	"pow":           {"^", bindsAsPower, false},
	"less":          {" < ", bindsAsComparison, false},
	"less_equal":    {" ≤ ", bindsAsComparison, false},
	"greater":       {" > ", bindsAsComparison, false},
	"greater_equal": {" ≥ ", bindsAsComparison, false},
	"equal":         {" == ", bindsAsComparison, true},
	"not_equal":     {" ≠ ", bindsAsComparison, true},
	"maximum":       {commutes: true},
	"minimum":       {commutes: true},
	"logaddexp":     {commutes: true},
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

func (t term) with(suffix string) term { return term{t.within(bindsAsAtom) + suffix, bindsAsAtom} }

func numberTerm(x float64) term {
	if x < 0 {
		return term{formatNumber(x), bindsAsComparison}
	}
	return term{formatNumber(x), bindsAsAtom}
}

// applied writes an op on its arguments.
func applied(op string, args []term) term {
	switch n := notations[op]; {
	case len(args) == 1 && op == "identity":
		return args[0]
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

// formula writes the op at an index in terms of names and numbers, with an ellipsis for what would
// make it too long. It has no text if that would leave the order of the arguments in doubt.
func (d *drawing) formula(at index) string {
	var pair [2]index
	args := d.args(at, &pair)
	if len(args) > mostArgs {
		return ""
	}
	for depth := formulaDepth; depth >= 0; depth-- {
		terms, unknown := make([]term, len(args)), 0
		for i, arg := range args {
			if terms[i] = d.mention(arg, depth); terms[i].text == "" {
				terms[i] = d.transposedAs(arg, term{"…", bindsAsAtom})
				unknown++
			}
		}
		text := d.written(at, terms).text
		if unknown <= min(1, len(args)-1) && utf8.RuneCountInString(text) <= max(formulaRunes, len(d.records[at].op.Name())+formulaRunes*3/4) {
			return text
		}
	}
	return ""
}

func (d *drawing) written(at index, args []term) term {
	r := &d.records[at]
	if r.op == Op(subregion) && len(d.layoutOf(at).Dims) == 0 {
		return args[0].with(subscript(d.regions[r.region].Position(0), d.node(r.a).Shape()))
	}
	return applied(r.op.Name(), args)
}

// mention writes a node as an argument, through so many levels of ops. It has no text if those are too few.
func (d *drawing) mention(arg index, depth int) term {
	var pair [2]index
	at, _ := d.behind(arg)
	switch r, f, args := &d.records[at], &d.facts[at], d.args(at, &pair); {
	case r.op == nil && r.tensor == scalar && (f.name == "" || at >= d.forwardEnd):
		return numberTerm(r.value)
	case isShort(f.name):
		return d.transposedAs(arg, term{f.name, bindsAsAtom})
	case f.isGradient:
		return d.transposedAs(arg, term{"grad", bindsAsAtom})
	case f.name != "" || r.op == nil || depth == 0 || len(args) > mostArgs:
		return term{}
	default:
		terms := make([]term, len(args))
		for i, inner := range args {
			if terms[i] = d.mention(inner, depth-1); terms[i].text == "" {
				return term{}
			}
		}
		return d.transposedAs(arg, d.written(at, terms))
	}
}

// transposedAs marks a term as transposed if the picture hides that op.
func (d *drawing) transposedAs(arg index, t term) term {
	if _, transposed := d.behind(arg); transposed {
		return t.with("ᵀ")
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

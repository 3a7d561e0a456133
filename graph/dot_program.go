package graph

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/adjoint/adjoint/internal/dot"
	"github.com/adjoint/adjoint/internal/program"
)

// WriteDOT draws the program as it is compiled for inputs of these shapes, in Graphviz's DOT
// language. Each box is one step, and lists the ops that were fused into it. A cluster is a loop
// that takes a few rows at a time through all of its steps. Inputs and outputs have the names that
// the function gives them with [Node.Named].
//
// It records the function afresh and does not run it, so no parameter changes.
func (p *Program) WriteDOT(w io.Writer, in ...*Tensor) (err error) {
	defer catch(&err)
	var d programDrawing
	naming := Program{settings: p.settings, f: func(in []Node) []Node {
		inputs := slices.Clone(in)
		out := p.f(in)
		d.inputs, d.outputs = portNames(inputs, "input"), portNames(out, "output")
		return out
	}}
	p.exclusive.Lock() // the function never runs twice at once
	defer p.exclusive.Unlock()
	_, g, signature := naming.record(in)
	d.Description, err = g.values.Describe(signature)
	check(drawOp, err)
	return d.draw().Write(w)
}

// portNames numbers the nodes that have no name of their own.
func portNames(nodes []Node, kind string) []string {
	names := make([]string, len(nodes))
	if len(nodes) == 0 {
		return names
	}
	given := map[index]string{}
	for _, l := range graphOf("Compile", nodes[0], nodes...).names {
		given[l.at] = l.text
	}
	for i, n := range nodes {
		if names[i] = given[n.at]; names[i] == "" || names[i] == "input" {
			names[i] = kind + strconv.Itoa(i)
		}
	}
	return names
}

// programDrawing is one picture of a compiled program, in the making.
type programDrawing struct {
	program.Description
	inputs, outputs []string

	names   []string  // of each value
	isOut   []bool    // likewise
	boxes   [][]int32 // the values in each
	carried []string  // the name of the value on each edge, where its box makes several
	picture dot.Graph
}

func (d *programDrawing) draw() *dot.Graph {
	d.picture = dot.Graph{Box: d.box, Arrow: d.arrow, Limit: dot.DefaultLimit, Columns: 7, Scopes: []dot.Scope{{}}}
	d.nameValues()
	p, boxOf := &d.picture, make([]int32, len(d.Values))
	addBox := func(scope int32, values ...int32) {
		for _, v := range values {
			boxOf[v] = int32(len(d.boxes))
		}
		d.boxes, p.Nodes = append(d.boxes, values), append(p.Nodes, dot.Node{Scope: scope})
	}
	for v, value := range d.Values {
		if value.Role != program.Computed && value.Role != program.Number {
			addBox(0, int32(v))
		}
	}
	ops, steps := 0, 0
	for _, loop := range d.Loops {
		scope := int32(0)
		if len(loop.Steps) > 1 && loop.Rows > 1 {
			scope, p.Scopes = int32(len(p.Scopes)), append(p.Scopes, dot.Scope{Name: "one loop over " + dot.Count(loop.Rows, "row")})
		}
		for _, step := range loop.Steps {
			addBox(scope, step...)
			d.addEdges(boxOf)
			ops, steps = ops+len(step), steps+1
		}
	}
	p.Notes = []string{fmt.Sprintf("Compiled to %s in %s. A fused step makes one pass over its elements.",
		dot.Count(ops, "op"), dot.Count(steps, "step"))}
	return p
}

func (d *programDrawing) nameValues() {
	d.names, d.isOut = make([]string, len(d.Values)), make([]bool, len(d.Values))
	for i, v := range d.Outputs {
		if v >= 0 {
			d.names[v], d.isOut[v] = d.outputs[i], true
		}
	}
	count, taken := map[string]int{}, map[string]bool{}
	for _, name := range slices.Concat(d.inputs, d.outputs) {
		taken[name] = true
	}
	for _, value := range d.Values {
		taken[value.Variable] = true
	}
	next := func(prefix string) (name string) {
		for name == "" || taken[name] {
			count[prefix]++
			name = prefix + strconv.Itoa(count[prefix])
		}
		return name
	}
	for v, value := range d.Values {
		switch value.Role {
		case program.Argument:
			d.names[v] = d.inputs[value.Input]
		case program.Parameter:
			d.names[v] = value.Variable
		case program.Table:
			d.names[v] = next("const")
		}
	}
	for _, loop := range d.Loops {
		for _, step := range loop.Steps {
			for _, v := range step {
				if d.names[v] = cmp.Or(d.Values[v].Variable, d.names[v]); d.names[v] == "" {
					d.names[v] = next("t")
				}
			}
		}
	}
}

// addEdges joins the last box to those whose values it reads, once for each.
func (d *programDrawing) addEdges(boxOf []int32) {
	p, to, edgeFrom, seen := &d.picture, int32(len(d.boxes)-1), map[int32]int{}, map[int32]bool{}
	for _, v := range d.boxes[to] {
		if d.isOut[v] || d.Values[v].Variable != "" {
			p.Outputs = append(p.Outputs, to)
		}
		for _, arg := range d.Values[v].Args {
			from := boxOf[arg.Value]
			if d.Values[arg.Value].Role == program.Number || from == to || seen[arg.Value] {
				continue
			}
			edge, known := edgeFrom[from]
			if seen[arg.Value] = true; !known {
				edge = len(p.Edges)
				edgeFrom[from], p.Edges, d.carried = edge, append(p.Edges, dot.Edge{From: from, To: to}), append(d.carried, "")
			}
			switch text := &d.carried[edge]; {
			case len(d.boxes[from]) == 1 || strings.HasSuffix(*text, "…"):
			case len(*text) > formulaRunes:
				*text += ", …"
			default:
				*text = strings.TrimPrefix(*text+", "+d.names[arg.Value], ", ")
			}
		}
	}
}

func (d *programDrawing) arrow(edge int) dot.Arrow { return dot.Arrow{Text: d.carried[edge]} }

func (d *programDrawing) box(i int32) dot.Box {
	const mostLines = 16
	values := d.boxes[i]
	last := values[len(values)-1]
	box := dot.Box{Title: d.names[last]}
	if shape := d.Values[last].Shape; len(shape) > 0 {
		box.Detail = shapeText(shape)
	}
	if role := d.Values[last].Role; role != program.Computed {
		box.Kind = map[program.Role]dot.Kind{program.Argument: dot.Input, program.Parameter: dot.Parameter, program.Table: dot.Constant}[role]
		return box
	}
	box.Kind, box.Title = dot.Op, d.Values[last].Op
	if len(values) > 1 {
		box.Kind, box.Title = dot.Fused, dot.Count(len(values), "op")+" fused"
	}
	for line, v := range values {
		if d.Values[v].Variable != "" {
			box.Kind = dot.Update
		} else if d.isOut[v] && box.Kind != dot.Update {
			box.Kind = dot.Output
		}
		switch left := len(values) - mostLines; {
		case left <= 1 || line < mostLines/2 || line >= mostLines/2+left:
			box.Rows = append(box.Rows, dot.Row{Label: d.names[v], Text: "= " + d.statement(d.Values[v])})
		case line == mostLines/2:
			box.Rows = append(box.Rows, dot.Row{Text: "… " + dot.Count(left, "more op") + " …"})
		}
	}
	return box
}

func (d *programDrawing) statement(v program.Value) string {
	var args []term
	for _, arg := range v.Args[:min(len(v.Args), mostArgs)] {
		t := term{d.names[arg.Value], bindsAsAtom}
		switch from := d.Values[arg.Value]; {
		case from.Role == program.Number:
			t = numberTerm(from.Number)
		case !isShort(t.text):
			t.binding = bindsAsComparison
		}
		switch {
		case arg.Part:
			t = t.with("[…]")
		case arg.Transposed:
			t = t.with("ᵀ")
		}
		args = append(args, t)
	}
	if len(v.Args) > mostArgs {
		args = append(args, term{text: "…"})
	}
	return applied(v.Op, args).text
}

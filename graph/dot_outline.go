package graph

import (
	"slices"

	"github.com/adjoint/adjoint/internal/dot"
)

// Which nodes a drawing has, and how they are joined and grouped.

// args returns the arguments of a node, in pair if they fit.
func (d *drawing) args(at index, pair *[2]index) []index { return d.argsOf(&d.records[at], pair) }

// reach marks the nodes and all that they depend on.
func (d *drawing) reach(nodes ...index) {
	d.facts = append(d.facts, make([]fact, len(d.records)-len(d.facts))...)
	var pair [2]index
	for stack := slices.Clone(nodes); len(stack) > 0; {
		at := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; !d.facts[at].reached {
			d.facts[at].reached = true
			for _, arg := range d.args(at, &pair) {
				d.facts[arg].uses++
				stack = append(stack, arg)
			}
		}
	}
}

// evaluateReached computes what a backward pass deferred. One at a time, that would be quadratic.
func (d *drawing) evaluateReached() {
	var tensors []Node
	for at, f := range d.facts {
		if f.reached && d.records[at].tensor != scalar {
			tensors = append(tensors, d.node(index(at)))
		}
	}
	d.evaluate(drawOp, tensors...)
}

// hideClutter lets a node's argument stand for it where nothing is lost: an identity that only
// names a step, and the transposing of a weight or of its gradient.
func (d *drawing) hideClutter(from index) {
	for at := from; int(at) < len(d.facts); at++ {
		r, f := &d.records[at], &d.facts[at]
		if !f.reached || r.op != Op(identity{}) && !d.transposesMatrix(at) {
			continue
		}
		switch arg := &d.facts[r.a]; {
		case r.op == Op(identity{}):
			if arg.uses == 1 && arg.name == "" && d.records[r.a].op != Op(identity{}) {
				f.hidden, arg.hidden = true, false
				arg.isStep, arg.name, arg.gradient = true, f.name, f.gradient
			}
		case f.name == "":
			f.hidden = f.uses > 0 && (d.records[r.a].op == nil || at >= d.forwardEnd)
		case at >= d.forwardEnd && f.uses == 0 && arg.name == "" && !arg.hidden:
			f.hidden, arg.name = true, "("+f.name+")ᵀ"
		}
	}
}

// transposesMatrix is also true of a single row or column, whose transposing is recorded as a reshape.
func (d *drawing) transposesMatrix(at index) bool {
	r := &d.records[at]
	if r.op != Op(transpose) && r.op != Op(reshape) {
		return false
	}
	to, from := d.layoutOf(at).Dims, d.layoutOf(r.a).Dims
	return len(to) == 2 && len(from) == 2 && to[0].Size == from[1].Size &&
		(r.op == Op(transpose) || min(from[0].Size, from[1].Size) == 1)
}

// behind returns the node that stands for one that may be hidden, and whether it is transposed.
func (d *drawing) behind(at index) (shown index, transposed bool) {
	for ; d.facts[at].hidden; at = d.records[at].a {
		transposed = transposed != d.transposesMatrix(at)
	}
	return at, transposed
}

// outline lists the picture's nodes, edges and scopes.
func (d *drawing) outline() {
	p, scopeOf := &d.picture, d.listScopes()
	var pair [2]index
	nodes, edges := 0, 0
	for _, f := range d.facts {
		if edges += int(f.uses); f.reached {
			nodes++
		}
	}
	d.shown, p.Nodes = make([]index, 0, nodes), make([]dot.Node, 0, nodes)
	d.operands, p.Edges = make([]operand, 0, edges), make([]dot.Edge, 0, edges)
	for at := range index(len(d.facts)) {
		switch f := &d.facts[at]; {
		case f.hidden:
			f.box = d.facts[d.records[at].a].box
		case f.reached:
			f.box, d.shown = int32(len(d.shown)), append(d.shown, at)
			p.Nodes = append(p.Nodes, dot.Node{Scope: scopeOf(at), Returning: at >= d.forwardEnd})
			for i, arg := range d.args(at, &pair) {
				p.Edges = append(p.Edges, dot.Edge{From: d.facts[arg].box, To: f.box})
				d.operands = append(d.operands, operand{at, arg, int32(i)})
			}
		}
	}
}

// listScopes returns the scope of each node. An op of the drawing's own backward pass is in the
// twin of the scope whose derivative it is part of.
func (d *drawing) listScopes() func(at index) int32 {
	p, scopes := &d.picture, make([]int32, d.forwardEnd)
	p.Scopes = []dot.Scope{{}}
	current, next := int32(0), 0
	for at := range scopes {
		for ; next < len(d.scopes) && int(d.scopes[next].at) <= at; next++ {
			if name := d.scopes[next].text; name != "" {
				p.Scopes = append(p.Scopes, dot.Scope{Name: name, Parent: current})
				current = int32(len(p.Scopes) - 1)
			} else {
				current = p.Scopes[current].Parent
			}
		}
		scopes[at] = current
	}
	twins := int32(len(p.Scopes) - 1)
	twin := func(s int32) int32 { return s + min(s, 1)*twins }
	if d.withBackward {
		for _, s := range p.Scopes[1:] {
			p.Scopes = append(p.Scopes, dot.Scope{Name: s.Name, Parent: twin(s.Parent)})
		}
	}
	return func(at index) int32 {
		if at < d.forwardEnd {
			return scopes[at]
		}
		for at >= d.forwardEnd {
			at = d.records[at].origin
		}
		return twin(scopes[at])
	}
}

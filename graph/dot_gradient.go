package graph

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/adjoint/adjoint/internal/dot"
)

// The gradients in a drawing: on its nodes, along its edges, and where they stop being finite.

// differentiate takes the gradient of every node between wrt and the root.
func (d *drawing) differentiate() {
	if len(d.wrt) == 0 {
		d.wrt = d.leaves(func(f fact) bool { return f.name != "" })
	}
	if len(d.wrt) == 0 {
		d.wrt = d.leaves(func(fact) bool { return true })
	}
	active := make([]bool, d.forwardEnd)
	for _, x := range d.wrt {
		if active[x.at] = true; x.IsInteger() {
			fail(drawOp, "an integer node has no gradient")
		}
	}
	nodes := make([]Node, 0, d.forwardEnd)
	var pair [2]index
	for at := range d.forwardEnd {
		if d.facts[at].reached && d.records[at].traits&isInteger == 0 &&
			(active[at] || slices.ContainsFunc(d.args(at, &pair), func(arg index) bool { return active[arg] })) {
			active[at], nodes = true, append(nodes, d.node(at))
		}
	}
	root, seed := d.node(d.root), Node{}
	if root.Rank() > 0 {
		seed = d.fill(1, root)
	}
	for i, gradient := range d.backward(drawOp, make([]Node, 0, len(nodes)), root, seed, nodes) {
		d.facts[nodes[i].at].gradient = gradient.at
	}
}

func (d *drawing) leaves(wanted func(fact) bool) (leaves []Node) {
	for at, f := range d.facts {
		if r := &d.records[at]; f.reached && r.op == nil && r.traits&isInteger == 0 && wanted(f) {
			leaves = append(leaves, d.node(index(at)))
		}
	}
	return leaves
}

// nameGradients names the nodes of the backward pass that are the gradients of named ones.
func (d *drawing) nameGradients() {
	const mostNames = 4 // a sum hands one gradient to all of its terms
	names := map[index][]string{}
	root, _ := d.behind(d.root)
	for at := d.forwardEnd - 1; at > none; at-- {
		f := d.facts[at]
		d.facts[f.gradient].isGradient = true
		if f.gradient != none && !f.hidden && (f.name != "" || at == root) && len(names[f.gradient]) <= mostNames {
			name := "grad " + f.name
			if output := d.facts[d.root].name; isShort(output) && isShort(f.name) {
				name = partial(output, f.name)
			}
			names[f.gradient] = append(names[f.gradient], strings.TrimSpace(name))
		}
	}
	for at, all := range names {
		if len(all) > mostNames {
			all[mostNames] = "…"
		}
		d.facts[at].name = strings.Join(all, " = ")
	}
}

func partial(of, by string) string { return "∂" + of + "/∂" + by }

// flow is the chain rule on one edge between scalars.
type flow struct {
	slope, incoming, carried float64
	passes                   bool // whether the op passes any gradient to this argument
	selected                 bool // whether this way to the output counts
}

// flowOn returns false for an edge that is not between two scalars with gradients.
func (d *drawing) flowOn(e operand) (flow, bool) {
	if !d.showsChainRule(e) {
		return flow{}, false
	}
	f := d.slopeOn(e)
	if f.incoming = d.node(d.facts[e.of].gradient).Float(); !f.passes || !f.selected {
		return f, true
	}
	f.carried = d.derivative(e, d.node(d.facts[e.of].gradient)).Float()
	// Zero times an infinite slope is NaN, unless something further on left this way out.
	if f.incoming == 0 && math.IsNaN(f.carried) && (!math.IsNaN(d.node(d.facts[e.arg].gradient).Float()) || !d.counts(e.of)) {
		f.carried, f.selected = 0, false
	}
	return f, true
}

func (d *drawing) showsChainRule(e operand) bool {
	return d.facts[e.of].gradient != none && d.facts[e.arg].gradient != none && d.joinsScalars(e)
}

func (d *drawing) joinsScalars(e operand) bool {
	return len(d.layoutOf(e.of).Dims) == 0 && len(d.layoutOf(e.arg).Dims) == 0
}

func (d *drawing) derivative(e operand, cotangent Node) Node {
	return d.records[e.of].op.Derivative(Call{d.node(e.of)}, int(e.i), cotangent)
}

func (d *drawing) slopeOn(e operand) flow {
	slope := d.derivative(e, d.Scalar("", 1))
	if slope.at == none {
		return flow{}
	}
	if s, ok := d.records[e.of].op.(selector); ok {
		if mask := s.Selects(Call{d.node(e.of)}, int(e.i)); mask.at != none && mask.Float() == 0 {
			return flow{passes: true}
		}
	}
	return flow{slope: slope.Float(), passes: true, selected: true}
}

// counts reports whether some way from a node to the root is selected all along.
func (d *drawing) counts(at index) bool {
	if root, _ := d.behind(d.root); !d.facts[root].counts {
		d.facts[root].counts = true
		for _, e := range slices.Backward(d.operands) {
			if arg, _ := d.behind(e.arg); d.facts[e.of].counts && d.facts[e.arg].gradient != none {
				d.facts[arg].counts = d.facts[arg].counts || !d.joinsScalars(e) || d.slopeOn(e).selected
			}
		}
	}
	return d.facts[at].counts
}

// terms returns what each use of a shared scalar adds to its gradient, if they are few.
func (d *drawing) terms(box int32) (terms []float64) {
	const mostTerms = 5
	for i, e := range d.picture.Edges {
		use := d.operands[i]
		if e.From != box || use.of >= d.forwardEnd || d.facts[use.of].gradient == none {
			continue
		}
		f, ok := d.flowOn(use)
		if !ok || len(terms) == mostTerms {
			return nil
		}
		if f.passes {
			terms = append(terms, f.carried)
		}
	}
	return terms
}

// findFault marks where a NaN or an infinity began: one that spoils the output, or else a
// gradient, or else the first on the tape.
func (d *drawing) findFault() {
	found, aside := d.traceFrom(d.root), ""
	for at := none; found == nil && at < d.forwardEnd; at++ {
		found = d.traceFrom(d.facts[at].gradient)
	}
	for i := 0; found == nil && i < len(d.shown) && d.shown[i] < d.forwardEnd; i++ {
		if at := d.shown[i]; !d.isConstant(at) {
			found, aside = d.traceFrom(at), "; the output is finite all the same"
		}
	}
	if found == nil || !d.facts[found.Node.at].reached {
		return
	}
	tag := "first " + formatNumber(found.Value)
	if found.Backward {
		tag += ", in its derivative"
	}
	d.picture.Fault = &dot.Fault{Node: d.facts[found.Node.at].box, Tag: tag, Account: account(found) + aside}
}

func (d *drawing) traceFrom(at index) *NonFinite {
	if at == none || d.measure(at).isFinite() {
		return nil
	}
	return FindNonFinite(d.node(at))
}

// account is the finding as a sentence, without arguments that are too long for a caption.
func account(found *NonFinite) string {
	const mostBytes = 120
	if text := found.String(); len(text) <= mostBytes || found.Op == "" {
		return text
	}
	if found.Backward {
		return fmt.Sprintf("the derivative of %s gave %v in the backward pass", found.Op, found.Value)
	}
	return fmt.Sprintf("%s gave %v in the forward pass", found.Op, found.Value)
}

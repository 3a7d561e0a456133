package graph

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/adjoint/adjoint/internal/finite"
	"github.com/adjoint/adjoint/internal/program"
)

// NonFinite says where a NaN or an infinity began.
type NonFinite struct {
	// Node is the result of the op, or the input that was not finite to begin with.
	Node Node
	// Op is the op's name, or "" for an input.
	Op string
	// Inputs are the op's arguments. For an elementwise op, they are just the elements in question.
	Inputs []*Tensor
	// Backward says that it was the op's derivative, and not its value.
	Backward bool
	// Value is the NaN or the infinity.
	Value float64
}

// String gives the finding as a sentence.
func (f *NonFinite) String() string {
	if f.Op == "" {
		if name := f.Node.Name(); name != "" {
			return fmt.Sprintf("the input %s holds %v", name, f.Value)
		}
		return fmt.Sprintf("a constant holds %v", f.Value)
	}
	inputs := make([]string, len(f.Inputs))
	for i, t := range f.Inputs {
		inputs[i] = t.String()
	}
	call := fmt.Sprintf("%s(%s)", f.Op, strings.Join(inputs, ", "))
	if f.Backward {
		return fmt.Sprintf("the derivative of %s gave %v in the backward pass", call, f.Value)
	}
	return fmt.Sprintf("%s gave %v in the forward pass", call, f.Value)
}

// FindNonFinite traces the first NaN or infinity in the nodes, which may be values or gradients, back
// to the op that first made it. It returns nil if all are finite. It reads the tape afterwards, so a
// healthy run pays nothing for it.
func FindNonFinite(nodes ...Node) *NonFinite {
	for _, n := range nodes {
		g := graphOf("FindNonFinite", n)
		if found, ok := g.firstNonFinite(n.at); ok {
			return g.traceBack(found)
		}
	}
	return nil
}

// element is one number of a node, by its row-major position.
type element struct {
	at       index
	position int
	value    float64
}

// firstNonFinite prefers a NaN, since an infinity may be harmless.
func (g *Graph) firstNonFinite(at index) (element, bool) {
	values := g.node(at).Tensor().Floats()
	position := slices.IndexFunc(values, math.IsNaN)
	if position < 0 {
		position = finite.FirstNot(values)
	}
	if position < 0 {
		return element{}, false
	}
	return element{at, position, values[position]}, true
}

// elementUnder returns the element of x that broadcasts to a position of wider.
func (g *Graph) elementUnder(x Node, wider index, position int) element {
	return g.elementAt(x, g.broadcastRegion(x, g.node(wider)).Position(position))
}

func (g *Graph) elementAt(x Node, position int) element {
	return element{x.at, position, View(x, position, nil, nil).Float()}
}

func (g *Graph) traceBack(e element) *NonFinite {
	defer g.rewind(g.mark())
	for {
		cause, ok := g.causeOf(e)
		// An infinite constant is there on purpose, so the fault is in what was done with it.
		if !ok || g.records[cause.at].op == nil && !math.IsNaN(cause.value) && g.node(cause.at).Name() == "" {
			return g.describe(e)
		}
		e = cause
	}
}

// causeOf returns an element of an argument that was not finite either, and that counted.
func (g *Graph) causeOf(e element) (cause element, found bool) {
	var pair [2]index
	r := g.records[e.at]
	if _, ok := r.op.(viewOp); ok {
		return g.elementAt(g.node(r.a), g.regions[r.region].Position(e.position)), true
	}
	for i, arg := range g.argsOf(&r, &pair) {
		var candidate element
		if r.traits&isElementwise == 0 {
			candidate, _ = g.firstNonFinite(arg)
		} else if g.isSelected(e, i) {
			candidate = g.elementUnder(g.node(arg), e.at, e.position)
		}
		if !finite.Is(candidate.value) && (!found || math.IsNaN(candidate.value) && !math.IsNaN(cause.value)) {
			cause, found = candidate, true
		}
	}
	return cause, found
}

func (g *Graph) isSelected(e element, i int) bool {
	op, call := g.records[e.at].op, Call{g.node(e.at)}
	s, ok := op.(selector)
	if !ok {
		return true
	}
	if op.Derivative(call, i, call.n).at == none {
		return false // the condition
	}
	mask := s.Selects(call, i)
	return mask.at == none || g.elementUnder(mask, e.at, e.position).value != 0
}

func (g *Graph) describe(e element) *NonFinite {
	var pair [2]index
	at := e.at
	for g.records[at].origin != none {
		at = g.records[at].origin
	}
	r := g.records[at]
	f := &NonFinite{Node: g.node(at), Backward: at != e.at, Value: e.value}
	if r.op == nil && f.Backward {
		f.Op, f.Inputs = "identity", []*Tensor{f.Node.Tensor()} // a leaf's pieces overflowed as they were summed
	}
	if r.op == nil {
		return f
	}
	f.Op = r.op.Name()
	oneElement := r.traits&isElementwise != 0 && program.SameShape(g.layoutOf(at).Dims, g.layoutOf(e.at).Dims)
	for _, arg := range g.argsOf(&r, &pair) {
		x := g.node(arg)
		if oneElement {
			x = View(x, g.elementUnder(x, at, e.position).position, nil, nil)
		}
		f.Inputs = append(f.Inputs, x.Tensor())
	}
	return f
}

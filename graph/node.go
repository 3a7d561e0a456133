package graph

import (
	"errors"
	"fmt"
	"slices"

	"github.com/adjoint/adjoint/internal/program"
)

// Node is a value on a graph: a small handle, passed by value, that is valid until the graph is
// reset. The zero Node is no value.
type Node struct {
	g          *Graph
	at         index
	generation uint32
}

func (g *Graph) owns(n Node) bool { return n.g == g && n.generation == g.generation }

// graphOf returns the one graph that the nodes are on.
func graphOf(op string, first Node, rest ...Node) *Graph {
	g := first.g
	if g == nil || !g.owns(first) {
		g.reject(op, first)
	}
	for _, n := range rest {
		if !g.owns(n) {
			g.reject(op, n)
		}
	}
	return g
}

func (g *Graph) reject(op string, n Node) {
	switch {
	case n.g == nil:
		fail(op, "a node is the zero Node, which holds no value")
	case n.g != g && (g.recording != nil || n.g.recording != nil):
		fail(op, "a node from outside a compiled function is mixed with one from inside; pass the value as an input, or make it a Param")
	case n.g != g:
		fail(op, "the nodes are on different graphs; copy a value across with Graph.Tensor, or share a Param")
	case g.recording != nil:
		fail(op, "a node was kept from a function that Compile has finished recording; return it as an output instead")
	default:
		fail(op, "a node is from before its graph's last Reset")
	}
}

// Graph returns the graph that n is on.
func (n Node) Graph() *Graph {
	if n.g == nil {
		n.g.reject("Graph", n)
	}
	return n.g
}

func (n Node) layout() program.Ref { return graphOf("Shape", n).layoutOf(n.at) }

func (g *Graph) layoutOf(at index) program.Ref {
	if tensor := g.records[at].tensor; tensor != scalar {
		return g.tensors[tensor]
	}
	return program.Ref{}
}

// Shape returns a copy of the sizes of the axes. It is empty for a scalar.
func (n Node) Shape() []int { return n.appendShape(make([]int, 0, program.UsualRank)) }

// appendShape stays out of line so that Shape inlines, and its result stays on the stack.
//
//go:noinline
func (n Node) appendShape(shape []int) []int { return n.layout().AppendShape(shape) }

// Rank returns the number of axes.
func (n Node) Rank() int { return len(n.layout().Dims) }

// Size returns the number of elements.
func (n Node) Size() int { return n.layout().Size() }

// IsInteger reports whether n holds indices or labels. Those have no gradient, and enter
// arithmetic only through ops.ToFloat.
func (n Node) IsInteger() bool { return graphOf("IsInteger", n).records[n.at].traits&isInteger != 0 }

// Float returns the value of a node with one element.
func (n Node) Float() float64 {
	if g := n.g; g != nil && g.owns(n) && g.records[n.at].tensor == scalar {
		return g.records[n.at].value
	}
	g := graphOf("Float", n)
	x := g.readable("Float", n)
	if x.Size() != 1 {
		fail("Float", "a node of shape %v is not one number; read it with Tensor", slices.Clone(x.Shape()))
	}
	g.evaluate("Float", n)
	return g.values.Element(x)
}

// Tensor returns a copy of the value, in the graph's precision or as int32.
func (n Node) Tensor() *Tensor {
	t := zerosOf(graphOf("Tensor", n).precision, n.Shape(), n.IsInteger())
	n.copyTo("Tensor", t)
	return t
}

// CopyTo copies the value into dst, which has the same shape, converting it if need be.
func (n Node) CopyTo(dst *Tensor) { n.copyTo("CopyTo", dst) }

func (n Node) copyTo(op string, dst *Tensor) {
	g := graphOf(op, n)
	requireTensor(op, dst)
	if !slices.Equal(n.Shape(), dst.shape) {
		fail(op, "a node of shape %v does not fit a tensor of shape %v", slices.Clone(n.Shape()), dst.shape)
	}
	if r := &g.records[n.at]; r.tensor == scalar {
		dst.data.CopyFrom(&program.Array{F64: []float64{r.value}})
		return
	}
	g.tensorReads++
	check(op, g.values.Read(&dst.data, g.readable(op, n)))
}

// readable returns the tensor of a node whose value is known now.
func (g *Graph) readable(op string, n Node) program.Ref {
	x := g.tensorOf(op, n.at)
	if g.recording != nil && g.list.IsLive(x) {
		check(op, ErrLiveValue)
	}
	return x
}

// tensorOf returns the value of a node as a tensor, whether or not it has been computed yet.
func (g *Graph) tensorOf(op string, at index) program.Ref {
	r := &g.records[at]
	if r.tensor == scalar {
		return g.list.Constant(r.value)
	}
	x := g.tensors[r.tensor]
	if v := g.list.Stale(x); v != nil {
		check(op, program.StaleError(v))
	}
	return x
}

// evaluate computes nodes that were deferred. Those of rank 0 become scalars in their records.
func (g *Graph) evaluate(op string, nodes ...Node) {
	g.refs = g.refs[:0]
	for _, n := range nodes {
		if tensor := g.records[n.at].tensor; tensor != scalar {
			g.refs = append(g.refs, g.tensors[tensor])
		}
	}
	if len(g.refs) == 0 {
		return
	}
	check(op, g.values.Eval(program.Draws{Seed: uint64(g.seed)}, g.refs...))
	for _, n := range nodes {
		if r := &g.records[n.at]; r.tensor != scalar && r.traits&(isInteger|isParam) == 0 && len(g.tensors[r.tensor].Dims) == 0 {
			r.value, r.tensor = g.values.Element(g.tensors[r.tensor]), scalar
		}
	}
}

// Named names the node, for drawings and messages, and returns it.
func (n Node) Named(name string) Node {
	g := graphOf("Named", n)
	g.names = append(g.names, label{n.at, name})
	return n
}

// Name returns the node's name, or "".
func (n Node) Name() string {
	for _, l := range slices.Backward(graphOf("Name", n).names) {
		if l.at == n.at {
			return l.text
		}
	}
	return ""
}

// String formats the value, or says why there is none.
func (n Node) String() string {
	var t *Tensor
	switch err := Try(func() { t = n.Tensor() }); {
	case err == nil:
		return t.String()
	case errors.Is(err, ErrLiveValue):
		return fmt.Sprintf("<live value of shape %v>", n.Shape())
	default:
		return fmt.Sprintf("<%v>", errors.Unwrap(err))
	}
}

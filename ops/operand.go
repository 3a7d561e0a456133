package ops

import (
	"slices"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/program"
)

// Operand is a node or a plain number. An op needs at least one node, to know its graph.
type Operand interface{ graph.Node | float64 | int }

func nodeOn[A Operand](g *graph.Graph, a A) graph.Node {
	switch a := any(a).(type) {
	case float64:
		return g.Scalar("", a)
	case int:
		return g.Scalar("", float64(a))
	default:
		return a.(graph.Node)
	}
}

func binary[A, B Operand](op graph.Op, a A, b B) graph.Node {
	if x, ok := any(a).(graph.Node); ok {
		if y, ok := any(b).(graph.Node); ok {
			return graph.Apply(op, x, y)
		}
		return graph.Apply(op, x, nodeOn(x.Graph(), b))
	}
	y, ok := any(b).(graph.Node)
	if !ok {
		panic(graph.Errorf(op.Name(), "both operands are plain numbers; make one a node with Graph.Scalar"))
	}
	return graph.Apply(op, nodeOn(y.Graph(), a), y)
}

// pure marks a composite op whose steps an eager graph may keep.
type pure struct{}

func (pure) Pure(program.Sealed) {}

// elementwise marks a composite op as such, so that its arguments are checked under its own name.
type elementwise struct{ pure }

func (elementwise) Elementwise() {}

// noGradient is the derivative of an op that passes none.
type noGradient struct{}

func (noGradient) Derivative(graph.Call, int, graph.Node) graph.Node { return graph.Node{} }

// shapeOf is for messages: it keeps the shapes of the healthy path off the heap.
func shapeOf(x graph.Node) []int { return slices.Clone(x.Shape()) }

func requireFloat(op string, x graph.Node) {
	if x.IsInteger() {
		panic(graph.Errorf(op, "an integer node holds indices or labels; convert it with ops.ToFloat to compute with it"))
	}
}

func requireInteger(op string, x graph.Node) {
	if !x.IsInteger() {
		panic(graph.Errorf(op, "indices and labels must be an integer node; make it from a tensor of int32, or with ops.ToInt"))
	}
}

// axisOf returns an axis of x, counted from the front.
func axisOf(op string, x graph.Node, axis int) int {
	rank := x.Rank()
	if axis < -rank || axis >= rank {
		panic(graph.Errorf(op, "shape %v has no axis %d", shapeOf(x), axis))
	}
	return (axis + rank) % rank
}

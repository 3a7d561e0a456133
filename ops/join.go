package ops

import (
	"slices"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/program"
)

// Concat joins tensors along an axis, on which alone their shapes may differ. Its derivative cuts the
// cotangent apart again.
func Concat(axis int, xs ...graph.Node) graph.Node { return concatenate("concat", axis, xs) }

func concatenate(op string, axis int, xs []graph.Node) graph.Node {
	if len(xs) == 0 {
		panic(graph.Errorf(op, "there is nothing to join"))
	}
	axis = axisOf(op, xs[0], axis)
	starts := make([]int, len(xs)+1)
	for i, x := range xs {
		first, own := xs[0].Shape(), x.Shape()
		if len(own) != len(first) || !slices.Equal(own[:axis], first[:axis]) || !slices.Equal(own[axis+1:], first[axis+1:]) {
			panic(graph.Errorf(op, "shapes %v and %v differ on other axes than %d", shapeOf(xs[0]), shapeOf(x), axis))
		}
		if x.IsInteger() != xs[0].IsInteger() {
			panic(graph.Errorf(op, "integer nodes cannot be joined to others; convert them with ops.ToFloat"))
		}
		starts[i+1] = starts[i] + own[axis]
	}
	return graph.Apply(&concat{op, axis, starts}, xs...)
}

type concat struct {
	name   string
	axis   int
	starts []int
}

func (op *concat) Name() string { return op.name }
func (*concat) MovesAll() bool  { return true }
func (op *concat) Lower(l *program.List, args []program.Ref) program.Ref {
	return l.Concat(args, op.axis)
}
func (op *concat) Derivative(_ graph.Call, i int, d graph.Node) graph.Node {
	return Slice(d, op.axis, op.starts[i], op.starts[i+1], 1)
}

// Stack joins tensors of one shape along a new axis. Its derivative cuts the cotangent apart again.
func Stack(axis int, xs ...graph.Node) graph.Node {
	parts := make([]graph.Node, len(xs))
	for i, x := range xs {
		if !slices.Equal(x.Shape(), xs[0].Shape()) {
			panic(graph.Errorf("stack", "shapes %v and %v differ", shapeOf(xs[0]), shapeOf(x)))
		}
		rank := x.Rank() + 1
		if axis < -rank || axis >= rank {
			panic(graph.Errorf("stack", "a stack of shape %v has no axis %d", shapeOf(x), axis))
		}
		parts[i] = Reshape(x, slices.Insert(x.Shape(), (axis+rank)%rank, 1)...)
	}
	return concatenate("stack", axis, parts)
}

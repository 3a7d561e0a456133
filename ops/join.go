package ops

import (
	"slices"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/program"
)

// Concat joins tensors along an axis, on which alone their shapes may differ. Its derivative cuts the
// cotangent apart again.
func Concat(axis int, xs ...graph.Node) graph.Node { return concatenate(0, axis, xs) }

func concatenate(how concat, axis int, xs []graph.Node) graph.Node {
	op := how.Name()
	if len(xs) == 0 {
		panic(graph.Errorf(op, "there is nothing to join"))
	}
	axis = axisOf(op, xs[0], axis)
	for _, x := range xs {
		first, own := xs[0].Shape(), x.Shape()
		if len(own) != len(first) || !slices.Equal(own[:axis], first[:axis]) || !slices.Equal(own[axis+1:], first[axis+1:]) {
			panic(graph.Errorf(op, "shapes %v and %v differ on other axes than %d", shapeOf(xs[0]), shapeOf(x), axis))
		}
		if x.IsInteger() != xs[0].IsInteger() {
			panic(graph.Errorf(op, "integer nodes cannot be joined to others; convert them with ops.ToFloat"))
		}
	}
	if how |= concat(axis); len(xs) <= fewParts {
		return graph.Apply(how, xs...)
	}
	starts := make([]int, len(xs))
	for i, x := range xs[:len(xs)-1] {
		starts[i+1] = starts[i] + x.Shape()[axis]
	}
	return graph.Apply(&longConcat{how, starts}, xs...)
}

// concat is an axis, with stacking set if Stack made it.
type concat uint8

const stacking concat = 1 << 7

func (op concat) axis() int { return int(op &^ stacking) }

func (op concat) Name() string {
	if op&stacking != 0 {
		return "stack"
	}
	return "concat"
}
func (concat) MovesAll() bool { return true }
func (op concat) Lower(l *program.List, args []program.Ref) program.Ref {
	return l.Concat(args, op.axis())
}
func (op concat) Derivative(c graph.Call, i int, d graph.Node) graph.Node {
	start := 0
	for earlier := range i {
		start += c.Arg(earlier).Shape()[op.axis()]
	}
	return op.part(d, start, c.Arg(i))
}

func (op concat) part(whole graph.Node, start int, like graph.Node) graph.Node {
	return Slice(whole, op.axis(), start, start+like.Shape()[op.axis()], 1)
}

// longConcat joins more than fewParts. It lists where they start, so that its derivative is linear.
type longConcat struct {
	concat
	starts []int
}

const fewParts = 16

func (op *longConcat) Derivative(c graph.Call, i int, d graph.Node) graph.Node {
	return op.part(d, op.starts[i], c.Arg(i))
}

// Stack joins tensors of one shape along a new axis. Its derivative cuts the cotangent apart again.
func Stack(axis int, xs ...graph.Node) graph.Node {
	parts := make([]graph.Node, 0, fewParts)
	for _, x := range xs {
		if !slices.Equal(x.Shape(), xs[0].Shape()) {
			panic(graph.Errorf("stack", "shapes %v and %v differ", shapeOf(xs[0]), shapeOf(x)))
		}
		rank := x.Rank() + 1
		if axis < -rank || axis >= rank {
			panic(graph.Errorf("stack", "a stack of shape %v has no axis %d", shapeOf(x), axis))
		}
		parts = append(parts, Reshape(x, slices.Insert(x.Shape(), (axis+rank)%rank, 1)...))
	}
	return concatenate(stacking, axis, parts)
}

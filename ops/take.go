package ops

import (
	"slices"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/program"
)

// Take picks positions along an axis, which the axes of the integer node indices replace. A negative
// position counts from the end, and one out of range is an error. Its derivative adds the cotangent
// into the positions picked, so repeats add up. That gradient has the size of x, so take all the
// indices in one call and not in a loop.
func Take(x, indices graph.Node, axis int) graph.Node {
	requireInteger("take", indices)
	axis = axisOf("take", x, axis)
	shape := x.Shape()
	outer, n, inner := program.Around(shape, axis, axis+1)
	lines := graph.View(indices, 0, []int{outer, indices.Size(), inner}, []int{0, 1, 0})
	picked := graph.Apply(gather(1), reshaped(x, []int{outer, n, inner}), lines)
	result := append(append(append(make([]int, 0, program.UsualRank), shape[:axis]...), indices.Shape()...), shape[axis+1:]...)
	return reshaped(picked, result)
}

// TakeAlongAxis picks, from each line of x along an axis, the positions in the same line of the integer
// node indices. The other axes broadcast. Positions and the derivative are as for [Take].
func TakeAlongAxis(x, indices graph.Node, axis int) graph.Node {
	requireInteger("take_along_axis", indices)
	axis = axisOf("take_along_axis", x, axis)
	from, to := x.Shape(), indices.Shape()
	fits := len(from) == len(to)
	for i := 0; fits && i < len(from); i++ {
		switch {
		case i == axis:
		case from[i] == 1:
			from[i] = to[i]
		default:
			fits, to[i] = to[i] == 1 || to[i] == from[i], from[i]
		}
	}
	if !fits {
		panic(graph.Errorf("take_along_axis", "shapes %v and %v do not agree on the axes other than %d", shapeOf(x), shapeOf(indices), axis))
	}
	if !slices.Equal(from, x.Shape()) {
		x = BroadcastTo(x, from...)
	}
	return graph.Apply(gather(axis), x, BroadcastTo(indices, to...))
}

type gather uint8

func (gather) Name() string   { return "take" }
func (gather) MovesAll() bool { return false }
func (axis gather) Lower(l *program.List, args []program.Ref) program.Ref {
	return l.Gather(args[0], args[1], int(axis))
}
func (axis gather) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	zeros := BroadcastTo(d.Graph().Scalar("", 0), c.Arg(0).Shape()...)
	return graph.Apply(scatterAdd(axis), d, c.Arg(1), zeros)
}

// scatterAdd is the transpose of gather. Its third argument gives the result's shape.
type scatterAdd uint8

func (scatterAdd) Name() string   { return "scatter_add" }
func (scatterAdd) MovesAll() bool { return true }
func (axis scatterAdd) Lower(l *program.List, args []program.Ref) program.Ref {
	return l.ScatterAdd(args[0], args[1], int(axis), args[2].Dims[axis].Size)
}
func (axis scatterAdd) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	return graph.Apply(gather(axis), d, c.Arg(1))
}

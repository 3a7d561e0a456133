package ops

import (
	"math"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/kernel"
	"github.com/adjoint/adjoint/internal/program"
)

// KeepDims goes among the axes of a reduction, and leaves the reduced axes in the result with size 1.
const KeepDims = math.MinInt32

// along is what a reduction works on: a set of axes, and whether to keep them, in one number. An op
// that small goes into an interface with no allocation.
type along uint64

func alongAxes(op string, x graph.Node, axes []int) along {
	requireFloat(op, x)
	var a along
	for _, axis := range axes {
		if axis == KeepDims {
			a |= 1
			continue
		}
		bit := along(2) << axisOf(op, x, axis)
		if a&bit != 0 {
			panic(graph.Errorf(op, "axis %d is named twice", axis))
		}
		a |= bit
	}
	if a.axes() == 0 {
		a |= 2<<x.Rank() - 2
	}
	return a
}

func (a along) axes() program.Axes { return program.Axes(a >> 1) }
func (a along) kept() along        { return a | 1 }

// count returns the number of elements of x in each group.
func (a along) count(x graph.Node) int {
	n := 1
	for axis, size := range x.Shape() {
		if a.axes().Has(axis) {
			n *= size
		}
	}
	return n
}

// reduced turns the shape of an argument into that of the result, in place.
func (a along) reduced(shape []int) []int {
	result := shape[:0]
	for axis, size := range shape {
		if !a.axes().Has(axis) {
			result = append(result, size)
		} else if a == a.kept() {
			result = append(result, 1)
		}
	}
	return result
}

func (a along) lower(l *program.List, op kernel.Op, x program.Ref) program.Ref {
	return l.Reshape(l.Reduce(op, x, a.axes()), a.reduced(x.Shape())...)
}

// align gives y, which has the shape of the result, axes that broadcast against x.
func (a along) align(y, x graph.Node) graph.Node {
	if y.Rank() == 0 {
		return y
	}
	return reshaped(y, a.kept().reduced(x.Shape()))
}

// spread copies y, which has the shape of the result, back over the groups of x.
func (a along) spread(y, x graph.Node) graph.Node { return BroadcastTo(a.align(y, x), x.Shape()...) }

func (a along) sum(x graph.Node) graph.Node  { return graph.Apply(sum(a), x) }
func (a along) mean(x graph.Node) graph.Node { return graph.Apply(mean(a), x) }
func (a along) max(x graph.Node) graph.Node  { return graph.Apply(greatest(a), x) }

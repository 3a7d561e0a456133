package ops

import (
	"math"
	"math/bits"
	"slices"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/kernel"
	"github.com/adjoint/adjoint/internal/program"
)

// Sum adds up x along the axes, or along all if none is given. An empty sum is 0. Its derivative is 1.
func Sum(x graph.Node, axes ...int) graph.Node {
	return graph.Apply(sum(alongAxes("sum", x, axes)), x)
}

type sum along

func (sum) Name() string   { return "sum" }
func (sum) MovesAll() bool { return true }
func (op sum) Lower(l *program.List, args []program.Ref) program.Ref {
	return along(op).lower(l, kernel.Add, args[0])
}
func (op sum) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	return along(op).spread(d, c.Arg(0))
}

// Mean averages x along the axes, or along all. An empty mean is NaN. Its derivative is 1/n.
func Mean(x graph.Node, axes ...int) graph.Node {
	return graph.Apply(mean(alongAxes("mean", x, axes)), x)
}

type mean along

func (mean) Name() string                                    { return "mean" }
func (mean) Pure(program.Sealed)                             {}
func (op mean) Spread(c graph.Call, y graph.Node) graph.Node { return along(op).spread(y, c.Arg(0)) }
func (op mean) Compose(c graph.Call) graph.Node {
	a, x := along(op), c.Arg(0)
	return Div(a.sum(x), a.count(x))
}
func (op mean) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	return op.Spread(c, Div(d, along(op).count(c.Arg(0))))
}

// Max returns the greatest element along the axes, or along all, and NaN if there is one. Its
// derivative is 1 for that element, and ties share it evenly.
func Max(x graph.Node, axes ...int) graph.Node {
	return graph.Apply(greatest(alongFilledAxes("max", x, axes)), x)
}

type greatest along

func (greatest) Name() string { return "max" }
func (op greatest) Spread(c graph.Call, y graph.Node) graph.Node {
	return along(op).spread(y, c.Arg(0))
}
func (op greatest) Lower(l *program.List, args []program.Ref) program.Ref {
	return along(op).lower(l, kernel.Max, args[0])
}
func (op greatest) Selects(c graph.Call, _ int) graph.Node { return along(op).isExtreme(c) }
func (op greatest) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	return along(op).shareAmongExtremes(c, d)
}

// Min returns the least element along the axes, or along all, and NaN if there is one. Its
// derivative is 1 for that element, and ties share it evenly.
func Min(x graph.Node, axes ...int) graph.Node {
	return graph.Apply(least(alongFilledAxes("min", x, axes)), x)
}

type least along

func (least) Name() string                                    { return "min" }
func (op least) Spread(c graph.Call, y graph.Node) graph.Node { return along(op).spread(y, c.Arg(0)) }
func (op least) Lower(l *program.List, args []program.Ref) program.Ref {
	return along(op).lower(l, kernel.Min, args[0])
}
func (op least) Selects(c graph.Call, _ int) graph.Node { return along(op).isExtreme(c) }
func (op least) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	return along(op).shareAmongExtremes(c, d)
}

func alongFilledAxes(op string, x graph.Node, axes []int) along {
	a := alongAxes(op, x, axes)
	if a.count(x) == 0 {
		panic(graph.Errorf(op, "shape %v has no element along those axes", shapeOf(x)))
	}
	return a
}

func (a along) isExtreme(c graph.Call) graph.Node {
	x := c.Arg(0)
	return Add(Equal(x, a.align(c.Result(), x)), NotEqual(x, x))
}

func (a along) shareAmongExtremes(c graph.Call, d graph.Node) graph.Node {
	return a.spread(Div(d, a.sum(a.isExtreme(c))), c.Arg(0))
}

// Prod multiplies x along the axes, or along all. An empty product is 1. Its derivative is the
// product of the other elements, zeros included.
func Prod(x graph.Node, axes ...int) graph.Node {
	return graph.Apply(prod(alongAxes("prod", x, axes)), x)
}

type prod along

func (prod) Name() string                                    { return "prod" }
func (op prod) Spread(c graph.Call, y graph.Node) graph.Node { return along(op).spread(y, c.Arg(0)) }
func (op prod) Lower(l *program.List, args []program.Ref) program.Ref {
	return along(op).lower(l, kernel.Mul, args[0])
}
func (op prod) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	a, x := along(op), c.Arg(0)
	others := x
	if x.Size() > 0 {
		// The axes in question move to the end, and become one.
		var rest, own []int
		for axis := range x.Rank() {
			if a.axes().Has(axis) {
				own = append(own, axis)
			} else {
				rest = append(rest, axis)
			}
		}
		order, back := slices.Concat(rest, own), make([]int, x.Rank())
		for i, axis := range order {
			back[axis] = i
		}
		moved := Transpose(x, order...)
		others = Transpose(Reshape(productsOfOthers(Reshape(moved, -1, a.count(x))), moved.Shape()...), back...)
	}
	return Mul(a.align(d, x), others)
}

// productsOfOthers pairs the halves of each row, over and over. With no division, it is right to
// any order where there are zeros.
func productsOfOthers(x graph.Node) graph.Node {
	rows, n := x.Shape()[0], x.Shape()[1]
	ones := func(n int) graph.Node { return BroadcastTo(x.Graph().Scalar("", 1), rows, n) }
	switch {
	case n == 1:
		return ones(1)
	case n%2 == 1:
		unit := max(2, 1<<bits.Len(uint(n))/8) // so that the next few halves are even too
		return Slice(productsOfOthers(Concat(1, x, ones(unit-n%unit))), 1, 0, n, 1)
	}
	half := func(start int) graph.Node { return graph.View(x, start, []int{rows, n / 2}, []int{n, 1}) }
	left, right := half(0), half(n/2)
	outside := productsOfOthers(Mul(left, right))
	return Concat(1, Mul(outside, right), Mul(outside, left))
}

// CumSum returns the running sums along an axis. Its derivative is the running sums from the other end.
func CumSum(x graph.Node, axis int) graph.Node {
	requireFloat("cumsum", x)
	return graph.Apply(cumSum(axisOf("cumsum", x, axis)), x)
}

type cumSum uint8

func (cumSum) Name() string   { return "cumsum" }
func (cumSum) MovesAll() bool { return true }
func (axis cumSum) Lower(l *program.List, args []program.Ref) program.Ref {
	return l.CumSum(args[0], int(axis))
}
func (axis cumSum) Derivative(_ graph.Call, _ int, d graph.Node) graph.Node {
	reverse := func(x graph.Node) graph.Node { return Slice(x, int(axis), -1, math.MinInt, -1) }
	return reverse(CumSum(reverse(d), int(axis)))
}

// ArgMax returns, as an integer node, the first position of the greatest element along an axis, or
// of a NaN. It has no derivative.
func ArgMax(x graph.Node, axis int) graph.Node {
	alongFilledAxes("argmax", x, []int{axis})
	return graph.Apply(argMax(axisOf("argmax", x, axis)), x)
}

type argMax uint8

func (argMax) Name() string { return "argmax" }
func (axis argMax) Lower(l *program.List, args []program.Ref) program.Ref {
	return l.Reshape(l.ArgMax(args[0], int(axis)), slices.Delete(args[0].Shape(), int(axis), int(axis)+1)...)
}
func (argMax) Derivative(graph.Call, int, graph.Node) graph.Node { return graph.Node{} }

package ops

import (
	"slices"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/program"
)

// These ops move no data. The derivative of each moves the cotangent back to where the elements came from.

// stridesOf turns a shape into its row-major strides, in place.
func stridesOf(shape []int) []int {
	stride := 1
	for axis, size := range slices.Backward(shape) {
		shape[axis], stride = stride, stride*size
	}
	return shape
}

// reshaped records nothing if x has the shape already.
func reshaped(x graph.Node, shape []int) graph.Node {
	if slices.Equal(x.Shape(), shape) {
		return x
	}
	return graph.View(x, 0, shape, nil)
}

// Reshape gives the elements of x another shape, in which one size may be -1 for whatever fits. Its
// derivative reshapes the cotangent back.
func Reshape(x graph.Node, shape ...int) graph.Node {
	sizes, free, known := append(make([]int, 0, program.UsualRank), shape...), slices.Index(shape, -1), 1.0
	for axis, size := range shape {
		if axis != free {
			known *= float64(size)
		}
	}
	if free >= 0 && known > 0 {
		sizes[free] = int(float64(x.Size()) / known)
		known *= float64(sizes[free])
	}
	if known != float64(x.Size()) || slices.ContainsFunc(sizes, func(size int) bool { return size < 0 }) {
		panic(graph.Errorf("reshape", "shape %v has %d elements, which do not fit shape %v", shapeOf(x), x.Size(), slices.Clone(shape)))
	}
	return graph.View(x, 0, sizes, nil)
}

// Transpose puts the axes of x in the given order, or reverses them if none is given. Its derivative
// puts those of the cotangent back.
func Transpose(x graph.Node, axes ...int) graph.Node {
	from, steps, shape, strides := x.Shape(), stridesOf(x.Shape()), x.Shape(), x.Shape()
	var seen program.Axes
	for i := range from {
		axis := len(from) - 1 - i
		if i < len(axes) {
			axis = axisOf("transpose", x, axes[i])
		}
		shape[i], strides[i], seen = from[axis], steps[axis], seen|1<<axis
	}
	if len(axes) > 0 && len(axes) != len(from) || seen != 1<<len(from)-1 {
		panic(graph.Errorf("transpose", "%v is not an order of all the axes of shape %v", slices.Clone(axes), shapeOf(x)))
	}
	return graph.View(x, 0, shape, strides)
}

// BroadcastTo repeats x to fill a shape, by NumPy's rule. Its derivative sums the cotangent over the repeats.
func BroadcastTo(x graph.Node, shape ...int) graph.Node {
	from, steps, strides := x.Shape(), stridesOf(x.Shape()), make([]int, 0, program.UsualRank)
	added := len(shape) - len(from)
	for axis, size := range shape {
		switch own := axis - added; {
		case own < 0 || from[own] == 1:
			strides = append(strides, 0)
		case from[own] == size:
			strides = append(strides, steps[own])
		}
	}
	if added < 0 || len(strides) < len(shape) {
		panic(graph.Errorf("broadcast_to", "shape %v does not broadcast to %v", shapeOf(x), slices.Clone(shape)))
	}
	return graph.View(x, 0, shape, strides)
}

// Index returns x[i, j, ...]: the part at those positions of the first axes. A negative position counts
// from the end. Its derivative is 1 for that part, and the rest adds nothing to a gradient.
func Index(x graph.Node, positions ...int) graph.Node {
	shape, strides, offset := x.Shape(), stridesOf(x.Shape()), 0
	if len(positions) > len(shape) {
		panic(graph.Errorf("index", "shape %v has too few axes for %d positions", shapeOf(x), len(positions)))
	}
	for axis, i := range positions {
		n := shape[axis]
		if i < -n || i >= n {
			panic(graph.Errorf("index", "position %d is out of range for axis %d of shape %v", i, axis, shapeOf(x)))
		}
		offset += (i + n) % n * strides[axis]
	}
	return graph.View(x, offset, shape[len(positions):], nil)
}

// Slice returns start:stop:step along an axis, as NumPy does: a negative position counts from the end,
// and one out of range is moved to the nearest end, so math.MaxInt and math.MinInt leave an end open.
// Its derivative is 1 for that part, and the rest adds nothing to a gradient.
func Slice(x graph.Node, axis, start, stop, step int) graph.Node {
	axis = axisOf("slice", x, axis)
	if step == 0 {
		panic(graph.Errorf("slice", "the step is 0"))
	}
	shape, strides := x.Shape(), stridesOf(x.Shape())
	n, direction := shape[axis], 1
	if step < 0 {
		direction = -1
	}
	clamp := func(i int) int {
		if i < 0 {
			i += n
		}
		return min(max(i, min(0, direction)), n+min(0, direction))
	}
	start, stop, step = clamp(start), clamp(stop), min(max(step, -n-1), n+1)
	shape[axis] = max(0, (stop-start+step-direction)/step)
	offset := start * strides[axis]
	strides[axis] *= step
	return graph.View(x, offset, shape, strides)
}

package graph

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/adjoint/adjoint/internal/program"
)

const (
	maxRank     = 32
	maxElements = math.MaxInt32
)

// checkedSize returns the number of elements in a shape that is within the limits.
func checkedSize(op string, shape []int) int {
	if len(shape) > maxRank {
		fail(op, "a tensor has at most %d axes, not %d", maxRank, len(shape))
	}
	size, extent := 1, 1
	for _, n := range shape {
		if n < 0 {
			fail(op, "shape %v has a negative size", slices.Clone(shape))
		}
		if n > maxElements || int64(extent)*int64(n) > maxElements {
			fail(op, "shape %v is too large: a tensor holds at most %d elements", slices.Clone(shape), maxElements)
		}
		size, extent = size*n, extent*max(n, 1)
	}
	return size
}

// broadcastsTo reports whether repeating x can give it the shape of y.
func broadcastsTo(x, y Node) bool {
	from, to := x.layout().Dims, y.layout().Dims
	return len(from) <= len(to) && slices.EqualFunc(from, to[len(to)-len(from):], func(a, b program.Dim) bool {
		return a.Size == 1 || a.Size == b.Size
	})
}

// listShapes formats the nodes' shapes for a message.
func listShapes(nodes []Node) string {
	shapes := make([]string, len(nodes))
	for i, n := range nodes {
		shapes[i] = fmt.Sprint(n.Shape())
	}
	return strings.Join(shapes, " and ")
}

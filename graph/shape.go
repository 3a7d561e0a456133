package graph

import (
	"fmt"
	"math"
	"slices"
	"strings"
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

// listShapes formats the nodes' shapes for a message.
func listShapes(nodes []Node) string {
	shapes := make([]string, len(nodes))
	for i, n := range nodes {
		shapes[i] = fmt.Sprint(n.Shape())
	}
	return strings.Join(shapes, " and ")
}

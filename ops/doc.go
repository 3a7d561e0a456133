// Package ops holds the operations on the nodes of a [graph.Graph]. Each runs at once and is
// recorded, works in both precisions, and is differentiable to any order.
//
// Broadcasting, axes and matrix products follow NumPy, with rank 0, size 0 and negative axes. An op
// of two operands takes a plain number on either side:
//
//	y := ops.Add(ops.Mul(3, x), 1)
//
// An element that is not selected, by [Where], [Maximum], [ReLU], an index or the like, adds nothing
// to a gradient, even where its own slope is NaN or infinite. Any other 0 × Inf is NaN.
//
// A mistake, such as shapes that do not broadcast, panics with a [*graph.Error].
package ops

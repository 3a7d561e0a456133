// Package graph records operations on scalars and tensors as they run, and replays them in
// reverse to get gradients. The operations themselves are in package ops.
//
//	g := graph.New()
//	x := g.Scalar("x", 3)
//	y := ops.Mul(x, ops.Sin(x)) // runs now, and is recorded
//	dx := graph.Grad(y, x)[0]   // a node like any other, so it has a gradient too
//
// Go's own if, for and recursion work, since every value is there as soon as it is made. For
// work that repeats, [Compile] records a function once and replays it, fused and in parallel.
//
// # Ownership
//
// A [Graph] and its nodes belong to one goroutine. Recorded values never change: data is copied
// into a graph and out of it. A [Param] is the exception. It outlives graphs and enters them
// without a copy, so its node cannot be used once it has been updated.
//
// # Panics
//
// A mistake in code that builds a graph, such as unequal shapes, panics with an [*Error] that
// names the op and the caller's line, as a bad slice index does. [Try] and [Program.Run] return
// that error instead.
package graph

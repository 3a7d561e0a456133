package graph

import (
	"github.com/adjoint/adjoint/internal/kernel"
	"github.com/adjoint/adjoint/internal/program"
)

// The few ops that the backward sweep itself needs.

// Identity returns a new node with the value of x. A gradient with respect to it counts only the
// paths through it, so a function that differentiates its own arguments wraps them first.
func Identity(x Node) Node { return Apply(identity{}, x) }

type identity struct{}

func (identity) Name() string                          { return "identity" }
func (identity) Compose(c Call) Node                   { return c.Arg(0) }
func (identity) Derivative(_ Call, _ int, d Node) Node { return d }

// add sums the cotangents that reach a node along different paths.
type add struct{}

func (add) Name() string                          { return "add" }
func (add) Kernel() kernel.Op                     { return kernel.Add }
func (add) Derivative(_ Call, _ int, d Node) Node { return d }

// keep is its second argument where its first, a mask, is not 0, and is 0 elsewhere.
type keep struct{}

func (keep) Name() string               { return "keep" }
func (keep) Kernel() kernel.Op          { return kernel.Keep }
func (keep) Selects(c Call, _ int) Node { return c.Arg(0) }
func (keep) Derivative(_ Call, i int, d Node) Node {
	if i == 0 {
		return Node{}
	}
	return d
}

// stretch broadcasts x to the shape of like, which x must broadcast to.
func (g *Graph) stretch(x, like Node) Node {
	if program.SameShape(g.layoutOf(x.at).Dims, g.layoutOf(like.at).Dims) {
		return x
	}
	return g.view(x, g.broadcastRegion(x, like))
}

// broadcastRegion returns the region that repeats x to fill the shape of like.
func (g *Graph) broadcastRegion(x, like Node) program.Ref {
	return g.list.Broadcast(program.Ref{Dims: g.list.RowMajor(x.Shape()...)}, like.Shape())
}

func (g *Graph) fill(value float64, like Node) Node { return g.stretch(g.Scalar("", value), like) }

// unbroadcast sums x down to the shape of like.
func (g *Graph) unbroadcast(x, like Node) Node {
	from, to := g.layoutOf(x.at).Dims, g.layoutOf(like.at).Dims
	if program.SameShape(from, to) {
		return x
	}
	axes := program.Axes(0)
	for axis := range from {
		if own := axis - (len(from) - len(to)); own < 0 || to[own].Size == 1 {
			axes |= 1 << axis
		}
	}
	sum := g.list.Reduce(kernel.Add, g.tensorOf("sum", x.at), axes)
	return g.finish(g.push(sumTo{}, 0, x.at, none, 0), g.list.Reshape(sum, like.Shape()...))
}

type sumTo struct{}

func (sumTo) Name() string                          { return "sum" }
func (sumTo) MovesAll() bool                        { return true }
func (sumTo) Derivative(c Call, _ int, d Node) Node { return c.n.g.stretch(d, c.Arg(0)) }

// scatter adds each part into its region of a tensor of zeros. The regions are those in the
// graph's table from first on.
func (g *Graph) scatter(shape []int, parts []Node, first int) Node {
	n := g.pushCall(scatterAdd{}, parts)
	g.records[n.at].region = int32(first)
	return g.finish(n, g.list.Scatter(shape, g.tensorsOf("scatter", parts), g.regions[first:][:len(parts)]))
}

type scatterAdd struct{}

func (scatterAdd) Name() string   { return "scatter" }
func (scatterAdd) MovesAll() bool { return true }
func (scatterAdd) Derivative(c Call, i int, d Node) Node {
	g := c.n.g
	return g.view(d, g.regions[int(g.records[c.n.at].region)+i])
}

package graph

import (
	"slices"

	"github.com/adjoint/adjoint/internal/program"
)

// Grad returns the gradient of the scalar y with respect to each of wrt, in that node's shape. Any
// node will do, leaf or not, and one that y does not depend on gets zeros.
//
// Gradients are returned and never stored, so nothing needs zeroing. They are nodes like any
// other: take Grad of one for a second derivative.
func Grad(y Node, wrt ...Node) []Node { return AppendGrad(make([]Node, 0, len(wrt)), y, wrt...) }

// AppendGrad is [Grad] for loops that must not allocate: it appends the gradients to dst.
func AppendGrad(dst []Node, y Node, wrt ...Node) []Node {
	g := graphOf("Grad", y, wrt...)
	requireScalar("Grad", y)
	return g.backward("Grad", dst, y, Node{}, wrt)
}

func requireScalar(op string, y Node) {
	if y.Rank() != 0 {
		fail(op, "the output has shape %v and is not a scalar; reduce it with ops.Sum or ops.Mean, or use VJP or Jacobian", slices.Clone(y.Shape()))
	}
}

// VJP returns the vector-Jacobian product: the gradient of sum(y * cotangent) with respect to each
// of wrt, with the cotangent, which has the shape of y, held fixed.
func VJP(y, cotangent Node, wrt ...Node) []Node {
	g := graphOf("VJP", y, wrt...)
	graphOf("VJP", y, cotangent).requireFloat("VJP", cotangent)
	if !program.SameShape(y.layout().Dims, cotangent.layout().Dims) {
		fail("VJP", "the output and its cotangent have shapes %s", listShapes([]Node{y, cotangent}))
	}
	return g.backward("VJP", nil, y, cotangent, wrt)
}

// HVP returns the product of the Hessian of the scalar y with the vector v, in one part for each
// of wrt. It costs a few gradients, and never forms the Hessian.
func HVP(y Node, wrt, v []Node) []Node {
	g := graphOf("HVP", y, slices.Concat(wrt, v)...)
	requireScalar("HVP", y)
	if len(v) != len(wrt) {
		fail("HVP", "there are %d variables, but the vector has %d parts", len(wrt), len(v))
	}
	for i, part := range v {
		if g.requireFloat("HVP", part); !program.SameShape(wrt[i].layout().Dims, part.layout().Dims) {
			fail("HVP", "variable %d and its part of the vector have shapes %s", i, listShapes([]Node{wrt[i], part}))
		}
	}
	if len(wrt) == 0 {
		return nil
	}
	return VJP(g.flatten(Grad(y, wrt...)), g.flatten(v), wrt...)
}

// flatten joins nodes into one vector.
func (g *Graph) flatten(nodes []Node) Node {
	if len(nodes) == 1 {
		return View(nodes[0], 0, []int{nodes[0].Size()}, nil)
	}
	first, size := len(g.regions), 0
	for _, n := range nodes {
		g.regions = append(g.regions, program.Ref{Offset: int32(size), Dims: g.list.RowMajor(n.Shape()...)})
		size += n.Size()
	}
	return g.scatter([]int{size}, nodes, first)
}

// Jacobian returns the derivative of every element of y with respect to each of wrt, with the axes
// of y first. It takes one backward pass for each element of y, and leaves the graph as it was.
func Jacobian(y Node, wrt ...Node) []*Tensor {
	g := graphOf("Jacobian", y, wrt...)
	jacobians := make([]*Tensor, len(wrt))
	for i, x := range wrt {
		jacobians[i] = Zeros(g.precision, slices.Concat(y.Shape(), x.Shape())...)
	}
	rows, start := y.Size(), g.mark()
	defer g.rewind(start)
	var gradients []Node
	for row := range rows {
		gradients = g.backward("Jacobian", gradients[:0], View(y, row, nil, nil), Node{}, wrt)
		for i, gradient := range gradients {
			flat := Tensor{shape: []int{rows, wrt[i].Size()}, data: jacobians[i].data}
			View(gradient, 0, []int{1, gradient.Size()}, nil).copyTo("Jacobian", flat.Rows(row, row+1))
		}
		g.rewind(start)
	}
	return jacobians
}

// Hessian returns the second derivatives of the scalar y as a square matrix over all the elements
// of wrt, flattened and in the order given. It leaves the graph as it was.
func Hessian(y Node, wrt ...Node) *Tensor {
	g := graphOf("Hessian", y, wrt...)
	requireScalar("Hessian", y)
	defer g.rewind(g.mark())
	size := 0
	for _, x := range wrt {
		size += x.Size()
	}
	hessian, row := Zeros(g.precision, size, size), 0
	for _, gradient := range Grad(y, wrt...) {
		for element, start := 0, g.mark(); element < gradient.Size(); element++ {
			second := g.flatten(Grad(View(gradient, element, nil, nil), wrt...))
			View(second, 0, []int{1, size}, nil).copyTo("Hessian", hessian.Rows(row, row+1))
			g.rewind(start)
			row++
		}
	}
	return hessian
}

// IsElementwise reports whether every op on the way from wrt to y is elementwise. Each element of y
// then depends only on the elements of wrt that broadcast to it, so one backward pass can give a
// whole Jacobian.
func IsElementwise(y Node, wrt ...Node) bool {
	g := graphOf("IsElementwise", y, wrt...)
	s := g.startSweep(y, wrt)
	defer s.end()
	var pair [2]index
	for _, at := range s.order {
		r := &g.records[at]
		if r.traits&isElementwise == 0 && slices.ContainsFunc(g.argsOf(r, &pair), s.isActive) {
			return false
		}
	}
	return true
}

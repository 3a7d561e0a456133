package graph

import (
	"slices"

	"github.com/adjoint/adjoint/internal/program"
)

// View picks elements out of x without a copy. Counting those of x in row-major order, the
// result's element at (i, j, ...) is number offset + i*strides[0] + j*strides[1] + ... Strides may
// be zero or negative, and nil means row-major.
//
// Reshaping, transposing, slicing and broadcasting in package ops are all views. So are a
// diagonal and the sliding windows of a convolution, which need no derivative of their own.
func View(x Node, offset int, shape, strides []int) Node {
	g := graphOf("view", x)
	size := checkedSize("view", shape)
	region := program.Ref{}
	switch {
	case strides == nil:
		region.Dims = g.list.RowMajor(shape...)
	case len(strides) == len(shape):
		region.Dims = g.list.Strided(shape, strides)
	default:
		fail("view", "shape %v has %d axes, but there are %d strides", slices.Clone(shape), len(shape), len(strides))
	}
	if size > 0 {
		region.Offset = int32(offset)
	}
	if size > 0 && (offset != int(region.Offset) || !isWithin(region, x.Size())) {
		fail("view", "offset %d, shape %v and strides %v reach outside shape %v", offset, slices.Clone(shape), slices.Clone(strides), slices.Clone(x.Shape()))
	}
	return g.view(x, region)
}

func isWithin(region program.Ref, size int) bool {
	overflows := func(d program.Dim) bool {
		return d.Size > 1 && (d.Stride > size/(d.Size-1) || d.Stride < -size/(d.Size-1))
	}
	if slices.ContainsFunc(region.Dims, overflows) {
		return false
	}
	lo, hi := region.Reach()
	return lo >= 0 && hi < size
}

func (g *Graph) view(x Node, region program.Ref) Node {
	op := classify(g.layoutOf(x.at), region)
	n := g.push(op, g.records[x.at].value, x.at, none, 0)
	if op == subregion {
		g.records[n.at].traits |= isSubregion
	}
	g.records[n.at].region, g.regions = int32(len(g.regions)), append(g.regions, region)
	if g.records[x.at].tensor == scalar && len(region.Dims) == 0 {
		return n
	}
	return g.finishChecked(op.Name(), n, g.list.View(g.tensorOf(op.Name(), x.at), region))
}

// viewOp is the kind of a view. All but the last use every element, and so have a derivative
// that is cheaper than scattering.
type viewOp uint8

const (
	reshape viewOp = iota
	transpose
	broadcast
	subregion
)

func (op viewOp) Name() string { return [...]string{"reshape", "transpose", "broadcast", "index"}[op] }

func (viewOp) MovesAll() bool { return true }

func classify(x, region program.Ref) viewOp {
	if region.Offset != 0 || region.Size() < x.Size() || region.Size() == 0 {
		return subregion
	}
	if region.IsContiguous() {
		return reshape
	}
	inPlace, permuted, stride := len(region.Dims) >= len(x.Dims), region.Size() == x.Size(), 1
	for axis, d := range slices.Backward(x.Dims) {
		if own := (program.Dim{Size: d.Size, Stride: stride}); d.Size > 1 {
			inPlace = inPlace && region.Dims[axis+len(region.Dims)-len(x.Dims)] == own
			permuted = permuted && slices.Contains(region.Dims, own)
		}
		stride *= d.Size
	}
	moving := 1 // elements along the axes that do not just repeat
	for _, d := range region.Dims {
		if d.Stride != 0 {
			moving *= d.Size
		}
	}
	switch {
	case permuted:
		return transpose
	case inPlace && moving == x.Size():
		return broadcast
	default:
		return subregion
	}
}

// Derivative is not called for a subregion: the sweep scatters all of a node's regions at once.
func (op viewOp) Derivative(c Call, _ int, d Node) Node {
	g, shape := c.n.g, c.Arg(0).Shape()
	switch op {
	case reshape:
		return View(d, 0, shape, nil)
	case transpose:
		region := g.regions[g.records[c.n.at].region]
		from, back := g.list.RowMajor(d.Shape()...), g.list.RowMajor(shape...)
		for axis, own := range back {
			if i := slices.Index(region.Dims, own); own.Size > 1 {
				back[axis].Stride = from[i].Stride
			}
		}
		n := g.view(d, program.Ref{Dims: back})
		// The gradient of a weight that was used transposed must come out in the weight's own layout.
		if product, ok := g.list.TransposedProduct(g.tensorOf(op.Name(), d.at)); ok && len(shape) == 2 {
			g.hold(n.at, product)
		}
		return n
	default:
		return d // and the sweep undoes the broadcasting
	}
}

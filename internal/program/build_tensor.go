package program

import (
	"math/bits"
	"slices"

	"github.com/adjoint/adjoint/internal/kernel"
)

// Axes is a set of axes: bit i stands for axis i.
type Axes uint64

// Has reports whether axis is in the set.
func (a Axes) Has(axis int) bool { return a>>axis&1 != 0 }

// Around returns the numbers of elements before, within and after the axes from lo up to hi.
func Around(shape []int, lo, hi int) (outer, n, inner int) {
	outer, n, inner = 1, 1, 1
	for axis, size := range shape {
		switch {
		case axis < lo:
			outer *= size
		case axis < hi:
			n *= size
		default:
			inner *= size
		}
	}
	return outer, n, inner
}

// Reduce folds x along axes with Add, Mul, Max or Min, or takes the Euclidean length for Square.
// It leaves the axes with size 1.
func (l *List) Reduce(op kernel.Op, x Ref, axes Axes) Ref {
	shape := x.Shape()
	for axes != 0 {
		lo := bits.TrailingZeros64(uint64(axes))
		hi := lo
		for ; hi < len(shape) && (axes.Has(hi) || shape[hi] == 1); hi++ {
			axes &^= 1 << hi
		}
		outer, n, inner := Around(shape, lo, hi)
		for axis := lo; axis < hi; axis++ {
			shape[axis] = 1
		}
		switch {
		case n == 0 && op == kernel.Mul:
			x = l.Fill(1, shape)
		case outer*n*inner == 0:
			x = l.Fill(0, shape)
		case op == kernel.Square:
			x = l.length(l.Reshape(l.contiguous(x), outer, n, inner), x)
		case n > 1:
			x = l.fold(op, l.Reshape(l.contiguous(x), outer, n, inner))
		}
	}
	return l.Reshape(l.alias(x), shape...)
}

// fold reduces the middle one of three axes.
func (l *List) fold(op kernel.Op, x Ref) Ref {
	in, result := l.add(reduce, l.RowMajor(x.Dims[0].Size, 1, x.Dims[2].Size), x)
	in.op = op
	return result
}

// length takes lengths along the middle axis of x, which is original as three axes.
func (l *List) length(x, original Ref) Ref {
	var sums Ref
	if x.Dims[1].Size > 1 && x.Dims[2].Size == 1 {
		sums = l.fold(kernel.Square, x)
	} else {
		sums = l.Reduce(kernel.Add, l.Reshape(l.Elementwise(kernel.Square, original), x.Shape()...), 1<<1)
	}
	l.enter(root, runRoot[float32], runRoot[float64])
	_, result := l.add(root, l.RowMajor(sums.Shape()...), x, l.contiguous(sums))
	return result
}

// CumSum returns the running sums of x along an axis.
func (l *List) CumSum(x Ref, axis int) Ref {
	l.enter(cumSum, runCumSum[float32], runCumSum[float64])
	return l.along(cumSum, x, axis, x.Dims[axis].Size)
}

// ArgMax returns the first greatest position along an axis, which it leaves with size 1.
func (l *List) ArgMax(x Ref, axis int) Ref {
	l.enter(argMax, runArgMax[float32], runArgMax[float64])
	result := l.along(argMax, x, axis, 1)
	l.instrs[result.base].integer = true
	return result
}

// Gather reads x along an axis at indices, whose shape is that of x on the other axes.
func (l *List) Gather(x, indices Ref, axis int) Ref {
	l.enter(gather, runGather[float32], runGather[float64])
	return l.typedAs(l.along(gather, x, axis, indices.Dims[axis].Size, indices), x)
}

// ScatterAdd adds x into zeros at indices, of the shape of x, along an axis of length n.
func (l *List) ScatterAdd(x, indices Ref, axis, n int) Ref {
	l.enter(scatterAdd, runScatterAdd[float32], runScatterAdd[float64])
	return l.along(scatterAdd, x, axis, n, indices)
}

// along appends an instruction that turns each line of x along an axis into one of length n.
func (l *List) along(k kind, x Ref, axis, n int, indices ...Ref) Ref {
	shape := x.Shape()
	outer, length, inner := Around(shape, axis, axis+1)
	shape[axis] = n
	if outer*n*inner == 0 {
		return l.Fill(0, shape)
	}
	args := append(make([]Ref, 0, 2), l.Reshape(l.contiguous(x), outer, length, inner))
	for _, at := range indices {
		args = append(args, l.Reshape(at, outer, at.Dims[axis].Size, inner))
	}
	if k == gather && outer == 1 {
		// Each index becomes a line of its own, so that the work can be split.
		args[0], args[1] = l.Broadcast(args[0], []int{n, length, inner}), l.Reshape(args[1], n, 1, inner)
		outer, n = n, 1
	}
	_, result := l.add(k, l.RowMajor(outer, n, inner), args...)
	return l.Reshape(result, shape...)
}

// Product multiplies (batch..., m, k) by (batch..., k, n), broadcasting the batch axes.
func (l *List) Product(a, b Ref) Ref {
	l.multiplier = productMaker{}
	return l.product(a, b)
}

func (l *List) product(a, b Ref) Ref {
	rankA, rankB := len(a.Dims), len(b.Dims)
	m, k, n := a.Dims[rankA-2].Size, a.Dims[rankA-1].Size, b.Dims[rankB-1].Size
	batch, _ := BroadcastShape(a.Shape()[:rankA-2], b.Dims[:rankB-2])
	shape := append(append(make([]int, 0, UsualRank), batch...), m, n)
	switch {
	case k == 0 || slices.Contains(shape, 0):
		return l.Fill(0, shape)
	case k == 1:
		return l.Elementwise(kernel.Mul, a, b)
	case len(batch) > 0 && b.Size() == k*n:
		return l.Reshape(l.product(l.Reshape(a, a.Size()/k, k), l.Reshape(b, k, n)), shape...)
	}
	a = l.stretch(l.matrix(a), append(batch, m, k))
	b = l.stretch(l.matrix(b), append(batch, k, n))
	_, result := l.add(product, l.RowMajor(shape...), a, b)
	return result
}

// matrix returns x, or a copy, with matrices that are contiguous along one of their axes.
func (l *List) matrix(x Ref) Ref {
	rows, cols := x.Dims[len(x.Dims)-2], x.Dims[len(x.Dims)-1]
	fits := func(along, across Dim) bool {
		return along.Size > 1 && along.Stride == 1 && (across.Size == 1 || across.Stride > 0)
	}
	if x.runsBackward() || !fits(rows, cols) && !fits(cols, rows) {
		x = l.contiguous(x)
	}
	x.Dims = l.dims.clone(x.Dims)
	last := x.Dims[len(x.Dims)-2:]
	for i, d := range last {
		if d.Size == 1 {
			last[i].Stride = last[1-i].Size
		}
	}
	return x
}

// TransposedProduct returns the transpose of x as a product of its own, Bᵀ·Aᵀ, if x is a
// product A·B. Where x is not needed, that lays the result out as wanted for nothing.
func (l *List) TransposedProduct(x Ref) (Ref, bool) {
	in := &l.instrs[x.base]
	if len(x.Dims) != 2 || !slices.Equal(x.Dims, in.shape) {
		return x, false
	}
	transpose := func(x Ref) Ref {
		x.Dims = l.dims.clone(x.Dims)
		slices.Reverse(x.Dims)
		return x
	}
	switch {
	case in.kind == product:
		return l.product(transpose(in.args[1]), transpose(in.args[0])), true
	case in.kind == elementwise && in.op == kernel.Mul && in.args[0].Dims[1].Stride == 0 && in.args[1].Dims[0].Stride == 0:
		return l.Elementwise(kernel.Mul, transpose(in.args[0]), transpose(in.args[1])), true // a column times a row
	default:
		return x, false
	}
}

// Concat joins parts along an axis.
func (l *List) Concat(parts []Ref, axis int) Ref {
	shape := parts[0].Shape()
	for _, part := range parts[1:] {
		shape[axis] += part.Dims[axis].Size
	}
	whole, regions, at := l.RowMajor(shape...), l.refs.take(len(parts)), 0
	for i, part := range parts {
		regions[i] = Ref{Dims: l.dims.clone(whole), Offset: int32(at * whole[axis].Stride)}
		regions[i].Dims[axis].Size = part.Dims[axis].Size
		at += part.Dims[axis].Size
	}
	return l.assemble(join, whole, parts, regions)
}

// Scatter adds each part into its region of a tensor of zeros.
func (l *List) Scatter(shape []int, parts []Ref, regions []Ref) Ref {
	return l.assemble(scatter, l.RowMajor(shape...), parts, l.refs.clone(regions))
}

func (l *List) assemble(k kind, shape []Dim, parts []Ref, regions []Ref) Ref {
	if (Ref{Dims: shape}).Size() == 0 {
		return l.View(parts[0], Ref{Dims: shape})
	}
	in, result := l.add(k, shape, parts...)
	in.regions = regions
	return l.typedAs(result, parts[0])
}

// Opaque calls f on whole arguments.
func (l *List) Opaque(f ArrayFunction, shape []int, args []Ref) Ref {
	if slices.Contains(shape, 0) {
		return l.Fill(0, shape)
	}
	whole := l.refs.take(len(args))
	for i, x := range args {
		whole[i] = l.contiguous(x)
	}
	l.routines[opaque] = runOpaque
	in, result := l.add(opaque, l.RowMajor(shape...), whole...)
	in.function = f
	return result
}

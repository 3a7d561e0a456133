package program

import "slices"

// UsualRank sizes buffers for shapes, so that they stay on the stack.
const UsualRank = 8

// Dim is one axis of a tensor. Stride is the distance between neighbours, in elements.
type Dim struct{ Size, Stride int }

// Ref is a tensor: elements picked out of the result of an instruction. Reshaping, transposing,
// slicing and broadcasting make a new Ref and no instruction. A region is a Ref that has no
// instruction of its own, and picks from whatever it is applied to.
//
// It is as large as the compiler will keep in registers, which eager ops rely on for their speed.
type Ref struct {
	Dims   []Dim // never changed in place
	Offset int32
	base   id
}

// Size returns the number of elements.
func (x Ref) Size() int {
	size := 1
	for _, d := range x.Dims {
		size *= d.Size
	}
	return size
}

// AppendShape appends the sizes of the axes to shape. Inlined, it would only make binaries larger.
//
//go:noinline
func (x Ref) AppendShape(shape []int) []int {
	for _, d := range x.Dims {
		shape = append(shape, d.Size)
	}
	return shape
}

// Shape returns the sizes of the axes.
func (x Ref) Shape() []int { return x.AppendShape(make([]int, 0, UsualRank)) }

// IsContiguous reports whether the elements follow one another in row-major order.
func (x Ref) IsContiguous() bool {
	stride := 1
	for _, d := range slices.Backward(x.Dims) {
		if d.Size != 1 && d.Stride != stride {
			return false
		}
		stride *= d.Size
	}
	return true
}

// Reach returns the lowest and the highest position of a tensor that is not empty.
func (x Ref) Reach() (lo, hi int) {
	lo, hi = int(x.Offset), int(x.Offset)
	for _, d := range x.Dims {
		lo += min(0, (d.Size-1)*d.Stride)
		hi += max(0, (d.Size-1)*d.Stride)
	}
	return lo, hi
}

// Position returns where element number i is, counting in row-major order.
func (x Ref) Position(i int) int {
	if len(x.Dims) == 0 {
		return int(x.Offset)
	}
	at := int(x.Offset)
	for axis := len(x.Dims) - 1; axis > 0; axis-- {
		d := x.Dims[axis]
		at, i = at+i%d.Size*d.Stride, i/d.Size
	}
	return at + i*x.Dims[0].Stride
}

// isUniform reports whether every element is the same one.
func (x Ref) isUniform() bool {
	return !slices.ContainsFunc(x.Dims, func(d Dim) bool { return d.Size != 1 && d.Stride != 0 })
}

// repeats reports whether x is broadcast along some axis.
func (x Ref) repeats() bool {
	return slices.ContainsFunc(x.Dims, func(d Dim) bool { return d.Size != 1 && d.Stride == 0 })
}

func (x Ref) runsBackward() bool {
	return slices.ContainsFunc(x.Dims, func(d Dim) bool { return d.Size != 1 && d.Stride < 0 })
}

func (x Ref) equal(y Ref) bool {
	return x.base == y.base && x.Offset == y.Offset && slices.Equal(x.Dims, y.Dims)
}

// SameShape reports whether two tensors have axes of the same sizes.
func SameShape(a, b []Dim) bool {
	return slices.EqualFunc(a, b, func(a, b Dim) bool { return a.Size == b.Size })
}

// RowMajor returns the axes of a contiguous tensor.
func (l *List) RowMajor(shape ...int) []Dim {
	dims, stride := l.dims.take(len(shape)), 1
	for i, size := range slices.Backward(shape) {
		dims[i] = Dim{size, stride}
		stride *= size
	}
	return dims
}

// Strided returns axes of the given sizes and strides.
func (l *List) Strided(shape, strides []int) []Dim {
	dims := l.dims.take(len(shape))
	for i, size := range shape {
		dims[i] = Dim{Size: size}
		if size > 1 { // any other stride is never taken, and may be large enough to overflow
			dims[i].Stride = strides[i]
		}
	}
	return dims
}

// Broadcast stretches x to a shape, by NumPy's rule.
func (l *List) Broadcast(x Ref, shape []int) Ref {
	dims, added := l.dims.take(len(shape)), len(shape)-len(x.Dims)
	for i, size := range shape {
		dims[i] = Dim{Size: size}
		if i >= added && x.Dims[i-added].Size != 1 {
			dims[i].Stride = x.Dims[i-added].Stride
		}
	}
	x.Dims = dims
	return x
}

// Fill returns a tensor of one repeated value.
func (l *List) Fill(value float64, shape []int) Ref { return l.Broadcast(l.Constant(value), shape) }

// Reshape gives the elements of x another shape of the same size.
func (l *List) Reshape(x Ref, shape ...int) Ref {
	return l.View(x, Ref{Dims: l.RowMajor(shape...)})
}

// View picks a region out of x, as if x were a flat array in row-major order.
func (l *List) View(x Ref, region Ref) Ref {
	if region.Size() == 0 {
		return l.typedAs(l.Fill(0, region.Shape()), x)
	}
	if !x.IsContiguous() {
		if composed, ok := l.Compose(x, region); ok {
			return composed
		}
		x = l.contiguous(x)
	}
	return Ref{region.Dims, x.Offset + region.Offset, x.base}
}

// Compose expresses a region of x in x's own strides. That works when walking each axis of
// the region stays within one axis of x, with no carry into the next.
func (l *List) Compose(x, region Ref) (Ref, bool) {
	type axis struct {
		Dim
		step, lo, hi int // the row-major stride, and the least and greatest position reached
	}
	axes, step, offset := make([]axis, 0, UsualRank), x.Size(), int(x.Offset)
	for _, d := range mergeAxes(make([]Dim, 0, UsualRank), x.Dims) {
		step /= d.Size
		at := int(region.Offset) / step % d.Size
		axes, offset = append(axes, axis{d, step, at, at}), offset+at*d.Stride
	}
	dims := l.dims.take(len(region.Dims))
	for i, d := range region.Dims {
		dims[i] = Dim{Size: d.Size}
		if d.Size == 1 || d.Stride == 0 {
			continue
		}
		a := &axes[slices.IndexFunc(axes, func(a axis) bool { return a.step <= max(d.Stride, -d.Stride) })]
		moves := d.Stride / a.step
		a.lo, a.hi = a.lo+min(0, moves*(d.Size-1)), a.hi+max(0, moves*(d.Size-1))
		if d.Stride%a.step != 0 || a.lo < 0 || a.hi >= a.Size {
			return Ref{}, false
		}
		dims[i].Stride = moves * a.Stride
	}
	return Ref{dims, int32(offset), x.base}, true
}

// mergeAxes appends the fewest axes that walk the same elements as dims in the same order.
func mergeAxes(merged, dims []Dim) []Dim {
	for _, d := range dims {
		switch last := len(merged) - 1; {
		case d.Size == 1:
		case last >= 0 && merged[last].Stride == d.Size*d.Stride:
			merged[last] = Dim{merged[last].Size * d.Size, d.Stride}
		default:
			merged = append(merged, d)
		}
	}
	return merged
}

// squeeze leaves out the axes of size 1.
func (l *List) squeeze(dims []Dim) []Dim {
	isUnit := func(d Dim) bool { return d.Size == 1 }
	if !slices.ContainsFunc(dims, isUnit) {
		return dims
	}
	return slices.DeleteFunc(l.dims.clone(dims), isUnit)
}

// contiguous returns x, or a copy of it, with its elements one after another.
func (l *List) contiguous(x Ref) Ref {
	if x.IsContiguous() || x.Size() == 0 {
		return x
	}
	shape := l.RowMajor(x.Shape()...)
	x.Dims = l.squeeze(x.Dims)
	_, result := l.add(compact, l.squeeze(shape), x)
	result.Dims = shape
	return l.typedAs(result, x)
}

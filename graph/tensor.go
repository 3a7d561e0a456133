package graph

import (
	"fmt"
	"slices"

	"github.com/adjoint/adjoint/internal/kernel"
	"github.com/adjoint/adjoint/internal/program"
)

// Element is a type that a [Tensor] can hold. Indices and class labels are int32.
type Element interface{ float32 | float64 | int32 }

// Tensor is an array of any rank in row-major order. It is plain data and belongs to no graph.
type Tensor struct {
	shape []int
	data  program.Array
}

// NewTensor wraps data, without a copy, as a tensor of the given shape. No shape means a
// scalar. It panics with an [*Error] if the shape does not fit the data.
func NewTensor[T Element](data []T, shape ...int) *Tensor {
	t := &Tensor{shape: slices.Clone(shape)}
	switch size := checkedSize("tensor", t.shape); {
	case size == len(data):
	case len(shape) == 0:
		fail("tensor", "no shape means a scalar, but the data has %d elements; for a vector, pass len(data) as the shape", len(data))
	default:
		fail("tensor", "shape %v holds %d elements, but the data has %d", t.shape, size, len(data))
	}
	if data == nil {
		data = []T{}
	}
	*program.Field[T](&t.data) = data
	return t
}

// isMade reports whether t came from a constructor.
func (t *Tensor) isMade() bool {
	return t != nil && (t.data.F32 != nil || t.data.F64 != nil || t.data.Ints != nil)
}

func requireTensor(op string, t *Tensor) {
	if !t.isMade() {
		fail(op, "a tensor is nil or the zero Tensor; make it with NewTensor or Zeros")
	}
}

// Zeros returns a tensor of zeros, aligned in memory as the kernels like it.
func Zeros(p Precision, shape ...int) *Tensor {
	size := checkedSize("zeros", shape)
	if p == Float32 {
		return NewTensor(kernel.Aligned[float32](size), shape...)
	}
	return NewTensor(kernel.Aligned[float64](size), shape...)
}

// Data returns the tensor's own elements, not a copy, or nil if they are not of type T.
func Data[T Element](t *Tensor) []T { return *program.Field[T](&t.data) }

// Shape returns a copy of the tensor's shape.
func (t *Tensor) Shape() []int { return append(make([]int, 0, program.UsualRank), t.shape...) }

// Size returns the number of elements.
func (t *Tensor) Size() int { return t.data.Len() }

// Floats returns a copy of the elements as float64, whatever their type.
func (t *Tensor) Floats() []float64 {
	floats := program.Array{F64: make([]float64, t.Size())}
	floats.CopyFrom(&t.data)
	return floats.F64
}

// Rows returns the part from lo up to hi of the first axis. It shares the tensor's elements.
func (t *Tensor) Rows(lo, hi int) *Tensor {
	if len(t.shape) == 0 || lo < 0 || hi < lo || hi > t.shape[0] {
		fail("rows", "rows %d to %d are not within shape %v", lo, hi, t.shape)
	}
	rows := &Tensor{shape: slices.Clone(t.shape)}
	rows.shape[0] = hi - lo
	width := t.Size() / max(t.shape[0], 1)
	rows.data = t.data.Slice(lo*width, hi*width)
	return rows
}

// CopyFrom overwrites the elements with those of src, which has the same shape, and
// converts them if the types differ.
func (t *Tensor) CopyFrom(src *Tensor) {
	requireTensor("copy", t)
	requireTensor("copy", src)
	if !slices.Equal(t.shape, src.shape) {
		fail("copy", "shapes %v and %v differ", t.shape, src.shape)
	}
	t.data.CopyFrom(&src.data)
}

// String formats the tensor as nested lists, with the middle of each long axis left out.
func (t *Tensor) String() string { return string(t.appendBlock(nil, t.shape, 0, t.Size())) }

func (t *Tensor) appendBlock(text []byte, shape []int, at, size int) []byte {
	const edge = 5
	switch {
	case len(shape) > 0:
	case t.data.F32 != nil:
		return fmt.Append(text, t.data.F32[at])
	case t.data.F64 != nil:
		return fmt.Append(text, t.data.F64[at])
	default:
		return fmt.Append(text, t.data.Ints[at])
	}
	text = append(text, '[')
	for i, n := 0, shape[0]; i < n; i++ {
		if i > 0 {
			text = append(text, ' ')
		}
		if i == edge && n > 2*edge {
			text, i = append(text, "... "...), n-edge
		}
		text = t.appendBlock(text, shape[1:], at+i*(size/n), size/n)
	}
	return append(text, ']')
}

func zerosOf(p Precision, shape []int, integer bool) *Tensor {
	if integer {
		return NewTensor(make([]int32, checkedSize("tensor", shape)), shape...)
	}
	return Zeros(p, shape...)
}

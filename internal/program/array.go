package program

import (
	"math"
	"unsafe"

	"github.com/adjoint/adjoint/internal/kernel"
)

// Element is a type that an [Array] holds.
type Element interface{ float32 | float64 | int32 }

// Array is the elements of a tensor outside a list. Exactly one field is not nil.
type Array struct {
	F32  []float32
	F64  []float64
	Ints []int32
}

// Field returns the field of a that holds elements of type T.
func Field[T Element](a *Array) *[]T {
	if field, ok := any(&a.F32).(*[]T); ok {
		return field
	}
	if field, ok := any(&a.F64).(*[]T); ok {
		return field
	}
	return any(&a.Ints).(*[]T)
}

// Len returns the number of elements.
func (a *Array) Len() int { return len(a.F32) + len(a.F64) + len(a.Ints) }

// CopyFrom overwrites a with src, converting as Go does.
func (a *Array) CopyFrom(src *Array) {
	switch {
	case a.F32 != nil:
		convertArray(a.F32, src)
	case a.F64 != nil:
		convertArray(a.F64, src)
	default:
		convertArray(a.Ints, src)
	}
}

func convertArray[T Element](dst []T, src *Array) {
	if same := *Field[T](src); same != nil {
		copy(dst, same)
		return
	}
	convert(dst, src.F32)
	convert(dst, src.F64)
	convert(dst, src.Ints)
}

// convert has many callers, and inlining its loops would only make the binary larger.
//
//go:noinline
func convert[To, From Element](dst []To, src []From) {
	for ; len(src) >= 4 && len(dst) >= 4; dst, src = dst[4:], src[4:] {
		dst[0], dst[1], dst[2], dst[3] = To(src[0]), To(src[1]), To(src[2]), To(src[3])
	}
	for i, v := range src {
		dst[i] = To(v)
	}
}

const signBit = 1 << 31

// encode stores an integer in a T, so that the executor has one kind of buffer. A float32
// cannot count past 2²⁴, so there the integer becomes the bits.
func encode[T kernel.Float](i int) T {
	if bytesOf[T]() == 8 {
		return T(i)
	}
	if i < 0 {
		return T(math.Float32frombits(signBit | uint32(^i)))
	}
	return T(math.Float32frombits(uint32(i)))
}

func decode[T kernel.Float](v T) int {
	if bytesOf[T]() == 8 {
		return int(v)
	}
	bits := math.Float32bits(float32(v))
	if bits&signBit != 0 {
		return ^int(bits &^ signBit)
	}
	return int(bits)
}

// decodeUnsigned is a quicker decode, which gives a huge number for a negative one.
func decodeUnsigned[T kernel.Float](v T) uint {
	if unsafe.Sizeof(v) == 8 {
		return uint(int(v))
	}
	return uint(math.Float32bits(float32(v)))
}

func bytesOf[T kernel.Float]() int { return int(unsafe.Sizeof(T(0))) }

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

// Slice returns the elements from lo up to hi, with no copy.
func (a *Array) Slice(lo, hi int) Array {
	switch {
	case a.F32 != nil:
		return Array{F32: a.F32[lo:hi]}
	case a.F64 != nil:
		return Array{F64: a.F64[lo:hi]}
	default:
		return Array{Ints: a.Ints[lo:hi]}
	}
}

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

func (a *Array) set(i, value int) {
	switch {
	case a.Ints != nil:
		a.Ints[i] = int32(value)
	case a.F32 != nil:
		a.F32[i] = float32(value)
	default:
		a.F64[i] = float64(value)
	}
}

// convert has many callers, and inlining its loops would only make the binary larger.
//
//go:noinline
func convert[To, From kernel.Word](dst []To, src []From) {
	i := 0
	for ; i+8 <= len(src); i += 8 {
		to, from := (*[8]To)(dst[i:i+8]), (*[8]From)(src[i:i+8])
		to[0], to[1], to[2], to[3] = To(from[0]), To(from[1]), To(from[2]), To(from[3])
		to[4], to[5], to[6], to[7] = To(from[4]), To(from[5]), To(from[6]), To(from[7])
	}
	for ; i < len(src); i++ {
		dst[i] = To(src[i])
	}
}

// encode stores an integer in a T, so that the executor has one kind of buffer. A float32 cannot
// count past 2²⁴, so the int32 becomes the low bits. Steps only ever move such an element.
func encode[T kernel.Float](i int) T {
	if unsafe.Sizeof(T(0)) == 8 {
		return T(math.Float64frombits(uint64(uint32(i))))
	}
	return T(math.Float32frombits(uint32(i)))
}

// decodeUnsigned gives a huge number for a negative one.
func decodeUnsigned[T kernel.Float](v T) uint {
	if unsafe.Sizeof(v) == 8 {
		return uint(math.Float64bits(float64(v)))
	}
	return uint(math.Float32bits(float32(v)))
}

func decode[T kernel.Float](v T) int { return int(int32(decodeUnsigned(v))) }

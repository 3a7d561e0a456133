package program

import (
	"unsafe"

	"github.com/adjoint/adjoint/internal/kernel"
)

// memory is elements in a list's precision. Only steps look inside it, so all else is compiled once
// and not once for each precision.
type memory []byte

func elementsOf[T number](m memory) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(m))), uintptr(len(m))/unsafe.Sizeof(T(0)))
}

func memoryOf[T Element](elements []T) memory {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(elements))), uintptr(len(elements))*unsafe.Sizeof(T(0)))
}

func (m memory) overlaps(other memory) bool {
	if len(m) == 0 || len(other) == 0 {
		return false
	}
	address := func(p *byte) uintptr { return uintptr(unsafe.Pointer(p)) }
	return address(&m[0]) <= address(&other[len(other)-1]) && address(&other[0]) <= address(&m[len(m)-1])
}

// precision is the bytes in an element.
type precision int

const single, double precision = 4, 8

func (p precision) bytes(elements int) int { return elements * int(p) }

// words returns how many float64 would hold so many elements.
func (p precision) words(elements int) int { return (p.bytes(elements) + 7) / 8 }

func (p precision) zeros(elements int) memory {
	return memoryOf(kernel.Aligned[float64](p.words(elements)))[:p.bytes(elements)]
}

// array returns the numbers in m, with no copy.
func (p precision) array(m memory) Array {
	if p == single {
		return Array{F32: elementsOf[float32](m)}
	}
	return Array{F64: elementsOf[float64](m)}
}

// share returns the memory of an array, or nil if that has to be converted.
func (p precision) share(a *Array) memory {
	switch {
	case p == double:
		return memoryOf(a.F64)
	case a.Ints != nil:
		return memoryOf(a.Ints)
	default:
		return memoryOf(a.F32)
	}
}

// load fills dst from an array, and encodes integers.
func (p precision) load(dst memory, src *Array) {
	switch numbers := p.array(dst); {
	case src.Ints == nil:
		numbers.CopyFrom(src)
	case p == single:
		copy(dst, memoryOf(src.Ints))
	default:
		convert(elementsOf[uint64](dst), elementsOf[uint32](memoryOf(src.Ints)))
	}
}

// unload fills an array from src, which holds encoded integers or numbers.
func (p precision) unload(dst *Array, src memory, integer bool) {
	switch {
	case !integer:
		numbers := p.array(src)
		dst.CopyFrom(&numbers)
	case p == single:
		dst.CopyFrom(&Array{Ints: elementsOf[int32](src)})
	default:
		for i, v := range elementsOf[float64](src) {
			dst.set(i, decode(v))
		}
	}
}

// element returns element i of m, which holds encoded integers or numbers.
func (p precision) element(m memory, i int, integer bool) float64 {
	if p == single {
		return valueOf(elementsOf[float32](m)[i], integer)
	}
	return valueOf(elementsOf[float64](m)[i], integer)
}

func valueOf[T kernel.Float](v T, integer bool) float64 {
	if integer {
		return float64(decode(v))
	}
	return float64(v)
}

func (p precision) setFirst(m memory, value float64) {
	if p == single {
		elementsOf[float32](m)[0] = float32(value)
	} else {
		elementsOf[float64](m)[0] = value
	}
}

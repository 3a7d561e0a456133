package program

import (
	"unsafe"

	"github.com/adjoint/adjoint/internal/kernel"
)

// memory is elements in a list's precision. Only steps look inside it, so all else is compiled once
// and not once for each precision.
type memory []byte

func elementsOf[T kernel.Float](m memory) []T {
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

// share returns the memory of an array, or nil if that holds another type.
func (p precision) share(a *Array) memory {
	if p == single {
		return memoryOf(a.F32)
	}
	return memoryOf(a.F64)
}

// load fills dst from an array, and encodes integers.
func (p precision) load(dst memory, src *Array) {
	switch numbers := p.array(dst); {
	case src.Ints == nil || p == double:
		numbers.CopyFrom(src)
	case !anyNegative(src.Ints):
		copy(dst, memoryOf(src.Ints))
	default:
		for i, v := range src.Ints {
			numbers.F32[i] = encode[float32](int(v))
		}
	}
}

func anyNegative(ints []int32) bool {
	var union int32
	for ; len(ints) >= 8; ints = ints[8:] {
		union |= ints[0] | ints[1] | ints[2] | ints[3] | ints[4] | ints[5] | ints[6] | ints[7]
	}
	for _, v := range ints {
		union |= v
	}
	return union < 0
}

// unload fills an array from src, which holds encoded integers or numbers.
func (p precision) unload(dst *Array, src memory, integer bool) {
	numbers := p.array(src)
	if !integer || p == double {
		dst.CopyFrom(&numbers)
		return
	}
	for i, v := range numbers.F32 {
		switch n := decode(v); {
		case dst.Ints != nil:
			dst.Ints[i] = int32(n)
		case dst.F32 != nil:
			dst.F32[i] = float32(n)
		default:
			dst.F64[i] = float64(n)
		}
	}
}

// element returns element i of m, which holds encoded integers or numbers.
func (p precision) element(m memory, i int, integer bool) float64 {
	switch {
	case p == double:
		return elementsOf[float64](m)[i]
	case integer:
		return float64(decode(elementsOf[float32](m)[i]))
	default:
		return float64(elementsOf[float32](m)[i])
	}
}

func (p precision) setFirst(m memory, value float64) {
	if p == single {
		elementsOf[float32](m)[0] = float32(value)
	} else {
		elementsOf[float64](m)[0] = value
	}
}

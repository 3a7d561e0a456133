package program

import "github.com/adjoint/adjoint/internal/kernel"

// memory is elements in a list's precision.
type memory = kernel.Floats

// precision adds arrays and integers to what the kernels know of a precision.
type precision struct{ kernel.Precision }

var single, double = precision{kernel.Single}, precision{kernel.Double}

// arrayOf returns the numbers in m, with no copy.
func arrayOf(m memory) Array {
	if m.Precision() == kernel.Single {
		return Array{F32: kernel.Elements[float32](m)}
	}
	return Array{F64: kernel.Elements[float64](m)}
}

// share returns the memory of an array, or nil if that has to be converted.
func (p precision) share(a *Array) memory {
	switch {
	case p == double:
		return kernel.FloatsOf(a.F64)
	case a.Ints != nil:
		return kernel.FloatsOf(a.Ints)
	default:
		return kernel.FloatsOf(a.F32)
	}
}

// load fills dst from an array, and encodes integers.
func (p precision) load(dst memory, src *Array) {
	switch numbers := arrayOf(dst); {
	case src.Ints == nil:
		numbers.CopyFrom(src)
	case p == single:
		dst.CopyFrom(kernel.FloatsOf(src.Ints))
	default:
		convert(kernel.Elements[uint64](dst), kernel.Elements[uint32](kernel.FloatsOf(src.Ints)))
	}
}

// unload fills an array from src, which holds encoded integers or numbers.
func (p precision) unload(dst *Array, src memory, integer bool) {
	switch {
	case !integer:
		numbers := arrayOf(src)
		dst.CopyFrom(&numbers)
	case p == single:
		dst.CopyFrom(&Array{Ints: kernel.Elements[int32](src)})
	default:
		for i, v := range kernel.Elements[float64](src) {
			dst.set(i, decode(v))
		}
	}
}

// element returns element i of m, which holds encoded integers or numbers.
func (p precision) element(m memory, i int, integer bool) float64 {
	switch {
	case !integer:
		return m.At(i)
	case p == single:
		return float64(kernel.Elements[int32](m)[i])
	default:
		return float64(decode(m.At(i)))
	}
}

// convertMemory overwrites dst with the numbers in src, whatever their precisions.
func convertMemory(dst, src memory) {
	to, from := arrayOf(dst), arrayOf(src)
	to.CopyFrom(&from)
}

package kernel

import "unsafe"

// Float is an element type that the kernels compute in.
type Float interface{ float32 | float64 }

// Precision is the bytes in an element.
type Precision int

// The precisions.
const (
	Single Precision = 4
	Double Precision = 8
)

// PrecisionOf returns the precision of a type.
func PrecisionOf[T Float]() Precision { return Precision(unsafe.Sizeof(T(0))) }

// index numbers the precisions, for tables.
func (p Precision) index() int { return int(p) >> 3 & 1 }

// Within returns how many elements fit so many bytes.
func (p Precision) Within(bytes int) int { return bytes >> (2 + p.index()) }

// Bytes returns the size of so many elements.
func (p Precision) Bytes(n int) int { return n * int(p) }

// ahead returns the address n elements on, which the caller has checked.
func (p Precision) ahead(at unsafe.Pointer, n int) unsafe.Pointer { return unsafe.Add(at, p.Bytes(n)) }

// Floats is a []float32 or a []float64. Code that only passes elements on takes one of these and
// is not generic, since generic code is in each binary twice.
type Floats struct {
	first     unsafe.Pointer
	n         int
	precision Precision
}

// Word is a type that [Floats] can be seen as: a number, or the bits of one.
type Word interface {
	Float | int32 | uint32 | uint64
}

// FloatsOf returns the same memory as a slice.
func FloatsOf[T Word](s []T) Floats {
	return Floats{unsafe.Pointer(unsafe.SliceData(s)), len(s), Precision(unsafe.Sizeof(T(0)))}
}

// Elements returns the same memory as f, whose elements have the size of a T.
func Elements[T Word](f Floats) []T {
	if f.precision != Precision(unsafe.Sizeof(T(0))) && f.n > 0 {
		panic("kernel: elements of another size")
	}
	return unsafe.Slice((*T)(f.first), f.n)
}

// As returns the first n elements of another precision that lie in the memory of f.
func (f Floats) As(p Precision, n int) Floats {
	return Floats{f.first, p.Within(f.precision.Bytes(f.n)), p}.Upto(n)
}

// Len returns the number of elements.
func (f Floats) Len() int { return f.n }

// Precision returns that of the elements.
func (f Floats) Precision() Precision { return f.precision }

// IsNil reports whether f is the zero value or a nil slice.
func (f Floats) IsNil() bool { return f.first == nil }

const outOfRange = "kernel: an element is out of range"

// From is f[i:].
func (f Floats) From(i int) Floats {
	if uint(i) < uint(f.n) {
		f.first = unsafe.Add(f.first, i*int(f.precision))
	} else if i != f.n {
		panic(outOfRange)
	}
	f.n -= i
	return f
}

// Upto is f[:n].
func (f Floats) Upto(n int) Floats {
	if uint(n) > uint(f.n) {
		panic(outOfRange)
	}
	f.n = n
	return f
}

// at is &f[i].
func (f Floats) at(i int) unsafe.Pointer {
	if uint(i) >= uint(f.n) {
		panic(outOfRange)
	}
	return unsafe.Add(f.first, i*int(f.precision))
}

// At is f[i].
func (f Floats) At(i int) float64 {
	at := f.at(i)
	if f.precision == Single {
		return float64(*(*float32)(at))
	}
	return *(*float64)(at)
}

// Set is f[i] = value.
func (f Floats) Set(i int, value float64) {
	if at := f.at(i); f.precision == Single {
		*(*float32)(at) = float32(value)
	} else {
		*(*float64)(at) = value
	}
}

func (f Floats) bytes() []byte { return unsafe.Slice((*byte)(f.first), f.precision.Bytes(f.n)) }

// CopyFrom is copy(f, src).
func (f Floats) CopyFrom(src Floats) { copy(f.bytes(), src.bytes()) }

// Overlaps reports whether two share memory.
func (f Floats) Overlaps(other Floats) bool {
	return f.n > 0 && other.n > 0 && uintptr(f.first) <= uintptr(other.at(other.n-1)) && uintptr(other.first) <= uintptr(f.at(f.n-1))
}

const cacheLine = 64

// Zeros returns n zeros that start on a cache line.
//
//go:noinline
func (p Precision) Zeros(n int) Floats {
	padded := FloatsOf(make([]float64, n>>(1-p.index())+cacheLine/8+1))
	return padded.From(int(-uintptr(padded.first)%cacheLine)/8).As(p, n)
}

// Aligned is [Precision.Zeros] for a known type.
func Aligned[T Float](n int) []T { return Elements[T](PrecisionOf[T]().Zeros(n)) }

// Scratch returns at least n elements for one thread to write again and again, from kept if that has them.
func (p Precision) Scratch(kept *Floats, n int) Floats {
	if kept.n < n || kept.precision != p {
		// A processor fetches ahead of its writes, and would take a neighbour's memory from another thread.
		const page = 4096
		*kept = p.Zeros(n + p.Within(page)).Upto(n)
	}
	return *kept
}

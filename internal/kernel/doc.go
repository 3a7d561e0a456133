// Package kernel holds the vector and matrix kernels and the worker pool. It
// works on slices and knows nothing of graphs.
//
// Every kernel runs on the calling goroutine. Callers split work with [Parallel].
package kernel

import "unsafe"

// Float is an element type that the kernels compute in.
type Float interface{ float32 | float64 }

const cacheLine = 64

func sizeOf[T Float]() int { return int(unsafe.Sizeof(T(0))) }

// Aligned returns n zeros that start on a cache line.
//
//go:noinline
func Aligned[T Float](n int) []T {
	size := sizeOf[T]()
	padded := make([]T, n+cacheLine/size)
	skip := int(-uintptr(unsafe.Pointer(&padded[0]))%cacheLine) / size
	return padded[skip : skip+n : skip+n]
}

// Private returns n aligned zeros that one thread will write again and again. A processor fetches
// ahead of its writes, and would take a neighbour's memory from another thread each time.
func Private[T Float](n int) []T {
	const page = 4096
	return Aligned[T](n + page/sizeOf[T]())[:n:n]
}

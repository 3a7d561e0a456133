package program

import "github.com/adjoint/adjoint/internal/kernel"

// thread is one thread's own memory.
type thread struct {
	err   error // which the caller reads
	_     apart
	frame *frame
	local memory
	// Scratch, in the frame's precision and in float64.
	spare, wide memory
	lists       [][]float64
	// chunk is the part of the loop in hand, and firstSlab says that this slab starts it.
	chunk     int
	firstSlab bool
	operands  [kernel.MaxOperands]kernel.Operand
	machine   kernel.Machine
	workspace kernel.Workspace
}

// scratchOf returns n elements of a thread's scratch, which hold whatever they did.
func scratchOf[T kernel.Float](kept *memory, n int) []T {
	return kernel.Elements[T](kernel.PrecisionOf[T]().Scratch(kept, n))[:n]
}

// place is where a step finds a tensor: at offset + row*stride in a buffer.
type place struct{ buffer, offset, stride int }

// localBuffer stands for the thread's own memory.
const localBuffer = -1

func (t *thread) find(p place, row int) (buffer memory, at int) {
	if p.buffer == localBuffer {
		return t.local, p.offset
	}
	return t.frame.buffers[p.buffer], p.offset + row*p.stride
}

// from returns the memory of a tensor from a row on.
func (t *thread) from(p place, row int) memory {
	buffer, at := t.find(p, row)
	return buffer.From(at)
}

func locate[T kernel.Float](t *thread, p place, row int) ([]T, int) {
	buffer, at := t.find(p, row)
	return kernel.Elements[T](buffer), at
}

// slice is from, for a step that reads elements itself.
//
//go:noinline
func slice[T kernel.Float](t *thread, p place, row int) []T {
	return kernel.Elements[T](t.from(p, row))
}

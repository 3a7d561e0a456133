package program

import (
	"fmt"

	"github.com/adjoint/adjoint/internal/kernel"
)

// frame is the memory of one run. Every thread reads it, and each write costs them a wait, so a
// field is written only when it changes.
type frame struct {
	_         apart
	precision precision
	buffers   []memory
	partials  memory    // of products, for each chunk
	sums      []float64 // of reductions, for each chunk
	draws     Draws
	threads   []*thread
	localSize int
	phase     *phase
	_         apart
	loader    loader
}

// apart keeps fields that different threads write out of one pair of cache lines.
type apart [128]byte

func (f *frame) setDraws(draws Draws) {
	if f.draws != draws {
		f.draws = draws
	}
}

// frameSizes is the elements that a program needs of each kind of a frame's memory.
type frameSizes struct {
	scratch        int
	local          int // in each thread, for values that live for one slab
	partials, sums int
}

// reserve makes room for a program's slabs and partial results.
func (f *frame) reserve(sizes *frameSizes) {
	if sizes.local > f.localSize {
		f.localSize = sizes.local
		for _, t := range f.threads {
			f.precision.Scratch(&t.local, sizes.local)
		}
	}
	if sizes.partials > f.partials.Len() {
		f.partials = f.precision.Zeros(sizes.partials)
	}
	if sizes.sums > len(f.sums) {
		f.sums = kernel.Aligned[float64](sizes.sums)
	}
}

func (f *frame) addThread() {
	t := &thread{frame: f}
	if f.threads = append(f.threads, t); f.localSize > 0 {
		f.precision.Scratch(&t.local, f.localSize)
	}
}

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
	return kernel.Elements[T](kernel.Precision(bytesOf[T]()).Scratch(kept, n))[:n]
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

// StepError is a failure that depends on the values, such as an index out of range.
type StepError struct {
	Op  string
	Err error
}

func (e *StepError) Error() string { return fmt.Sprintf("%s: %v", e.Op, e.Err) }

// Panic carries the panic of a [Function] back to the goroutine that started the run.
type Panic struct{ Value any }

func (p *Panic) Error() string { return fmt.Sprint(p.Value) }

func (t *thread) fail(op, format string, args ...any) {
	if t.err == nil {
		t.err = &StepError{op, fmt.Errorf(format, args...)}
	}
}

func (t *thread) catch() {
	if cause := recover(); cause != nil && t.err == nil {
		t.err = &Panic{cause}
	}
}

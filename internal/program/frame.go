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
			t.local = f.newLocal()
		}
	}
	if f.precision.bytes(sizes.partials) > len(f.partials) {
		f.partials = f.precision.zeros(sizes.partials)
	}
	if sizes.sums > len(f.sums) {
		f.sums = kernel.Aligned[float64](sizes.sums)
	}
}

// thread is one thread's own memory.
type thread struct {
	frame *frame
	local memory
	wide  []float64
	lists [][]float64
	// chunk is the part of the loop in hand, and firstSlab says that this slab starts it.
	chunk     int
	firstSlab bool
	worker    any // the *worker that this is part of
	_         apart
	err       error // which the caller reads
	_         apart
}

// worker is a thread as a step sees it, in the step's precision.
type worker[T kernel.Float] struct {
	thread
	spare     []T
	operands  [kernel.MaxOperands]kernel.Operand[T]
	machine   kernel.Machine[T]
	workspace kernel.Workspace[T]
}

// reserve makes a thread's scratch at least n long.
func reserve[T kernel.Float](scratch *[]T, n int) {
	if len(*scratch) < n {
		*scratch = kernel.Private[T](max(n, 2*len(*scratch)))
	}
}

func workerOf[T kernel.Float](t *thread) *worker[T] { return t.worker.(*worker[T]) }

func (f *frame) addThread() {
	var t *thread
	if f.precision == single {
		t = newThread[float32]()
	} else {
		t = newThread[float64]()
	}
	t.frame, t.local, f.threads = f, f.newLocal(), append(f.threads, t)
}

func (f *frame) newLocal() memory {
	if f.localSize == 0 {
		return nil
	}
	return memoryOf(kernel.Private[float64](f.precision.words(f.localSize)))
}

func newThread[T kernel.Float]() *thread {
	w := new(worker[T])
	w.worker = w
	return &w.thread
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

func (w *worker[T]) locate(p place, row int) ([]T, int) {
	buffer, at := w.find(p, row)
	return elementsOf[T](buffer), at
}

func (w *worker[T]) slice(p place, row int) []T {
	buffer, at := w.find(p, row)
	return elementsOf[T](buffer)[at:]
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

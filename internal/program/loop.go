package program

import (
	"fmt"

	"github.com/adjoint/adjoint/internal/kernel"
)

// step is an instruction, or a fused group of them, ready to run on the rows from lo up to hi.
type step[T kernel.Float] interface {
	Run(w *worker[T], lo, hi int)
}

// partialStep is a step that is cut by depth, and leaves a partial result for each chunk.
type partialStep[T kernel.Float] interface {
	step[T]
	// Merge folds one chunk's partial result into another's, and Finish makes chunk 0's the result.
	Merge(w *worker[T], into, from int)
	Finish(w *worker[T])
}

// leadingStep is a step that may take the next one along with it.
type leadingStep[T kernel.Float] interface {
	// RunThen runs both steps, or reports that it cannot and runs neither.
	RunThen(w *worker[T], next step[T], lo, hi int) bool
}

// loop takes a slab of rows through all of its steps before it starts on the next slab.
type loop[T kernel.Float] struct {
	steps []linkedStep[T]
	pace
}

// linkedStep is a step, and the same step again in each other part that it plays.
type linkedStep[T kernel.Float] struct {
	step    step[T]
	leader  leadingStep[T]
	partial partialStep[T]
}

// pace is how a loop is shared among threads and cut into slabs.
type pace struct {
	rows  int
	slab  int // rows taken at a time
	grain int // threads' shares are multiples of this many rows
	// chunks is the fixed number of parts, a power of 2, of a loop with partial results. In any other loop it is
	// 0, the cut does not change the answer, and each thread takes one part.
	chunks int
	shares int // the most threads that are worth using
}

// phase is loops that do not depend on one another. Threads meet only between phases.
type phase[T kernel.Float] struct {
	loops  []loop[T]
	shares int
}

// frame is the memory of one run.
type frame[T kernel.Float] struct {
	buffers  [][]T
	partials []T       // of products, for each chunk
	sums     []float64 // of reductions, for each chunk
	draws    Draws
	workers  []*worker[T]
	// localSize is how much memory each worker needs for values that live for one slab.
	localSize int
	phase     *phase[T]
}

// worker is one thread's own memory.
type worker[T kernel.Float] struct {
	*frame[T]
	local []T
	spare []T
	wide  []float64
	lists [][]float64
	// chunk is the part of the loop in hand, and firstSlab says that this slab starts it.
	chunk     int
	firstSlab bool
	err       error
	operands  [kernel.MaxOperands]kernel.Operand[T]
	machine   kernel.Machine[T]
	workspace kernel.Workspace[T]
}

// place is where a step finds a tensor: at offset + row*stride in a buffer.
type place struct{ buffer, offset, stride int }

// localBuffer stands for the worker's own memory.
const localBuffer = -1

func (w *worker[T]) locate(p place, row int) (buffer []T, at int) {
	if p.buffer == localBuffer {
		return w.local, p.offset
	}
	return w.buffers[p.buffer], p.offset + row*p.stride
}

func (w *worker[T]) slice(p place, row int) []T {
	buffer, at := w.locate(p, row)
	return buffer[at:]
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

func (w *worker[T]) fail(op, format string, args ...any) {
	if w.err == nil {
		w.err = &StepError{op, fmt.Errorf(format, args...)}
	}
}

func (f *frame[T]) run(p *phase[T]) error {
	shares := 1
	if p.shares > 1 {
		shares = min(p.shares, kernel.Threads())
	}
	for len(f.workers) < shares {
		f.workers = append(f.workers, &worker[T]{frame: f, local: kernel.Aligned[T](f.localSize)})
	}
	if shares == 1 {
		f.workers[0].runShare(p, 0, 1)
	} else {
		f.phase = p
		kernel.Parallel(f, shares)
	}
	var err error
	for _, w := range f.workers[:shares] {
		if w.err != nil && err == nil {
			err = w.err
		}
		if err != nil {
			w.err = nil
		}
	}
	for i := range p.loops {
		if l := &p.loops[i]; l.chunks > 0 {
			f.workers[0].finishChunks(l, min(shares, l.shares))
		}
	}
	return err
}

// Do runs one thread's share of the phase in hand.
func (f *frame[T]) Do(share, shares int) { f.workers[share].runShare(f.phase, share, shares) }

func (w *worker[T]) runShare(p *phase[T], share, shares int) {
	next := 0 // loops too small for all threads take turns
	for i := range p.loops {
		l := &p.loops[i]
		part, parts := share, min(shares, l.shares)
		if parts < shares {
			part, next = (share+shares-next)%shares, (next+parts)%shares
		}
		switch {
		case part >= parts:
		case l.chunks == 0:
			w.runPart(l, part, parts)
		default:
			w.runChunks(l, part, parts)
		}
	}
}

// Partial results are merged in a fixed binary tree, so the bits do not depend on the threads. A
// thread merges the subtrees that are all its own, while they are in its cache.

func (l *pace) partOf(chunk, parts int) int { return chunk * parts / l.chunks }

func (w *worker[T]) runChunks(l *loop[T], part, parts int) {
	for chunk := range l.chunks {
		if l.partOf(chunk, parts) != part {
			continue
		}
		w.chunk = chunk
		w.runPart(l, chunk, l.chunks)
		for width := 2; (chunk+1)%width == 0 && l.partOf(chunk+1-width, parts) == part; width *= 2 {
			w.merge(l, chunk+1-width, width)
		}
	}
}

func (w *worker[T]) finishChunks(l *loop[T], parts int) {
	for width := 2; width <= l.chunks; width *= 2 {
		for first := 0; first < l.chunks; first += width {
			if l.partOf(first, parts) != l.partOf(first+width-1, parts) {
				w.merge(l, first, width)
			}
		}
	}
	for _, s := range l.steps {
		if s.partial != nil {
			s.partial.Finish(w)
		}
	}
}

// merge joins the two halves of a subtree.
func (w *worker[T]) merge(l *loop[T], first, width int) {
	for _, s := range l.steps {
		if s.partial != nil {
			s.partial.Merge(w, first, first+width/2)
		}
	}
}

func (w *worker[T]) runPart(l *loop[T], part, parts int) {
	start, end := 0, l.rows
	if parts > 1 {
		start, end = l.boundary(part, parts), l.boundary(part+1, parts)
	}
	for lo := start; lo < end; lo += l.slab {
		w.firstSlab = lo == start
		hi := lo + min(l.slab, end-lo)
		for i := 0; i < len(l.steps); i++ {
			s := l.steps[i].step
			if p := l.steps[i].leader; p != nil && i+1 < len(l.steps) && p.RunThen(w, l.steps[i+1].step, lo, hi) {
				i++
				continue
			}
			s.Run(w, lo, hi)
		}
	}
}

// boundary returns the first row of a part. No part is empty while parts ≤ rows/grain.
func (l *pace) boundary(part, parts int) int {
	if part == parts {
		return l.rows
	}
	even := int(int64(l.rows) * int64(part) / int64(parts))
	return (even + l.grain/2) / l.grain * l.grain
}

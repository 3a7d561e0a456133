package program

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/adjoint/adjoint/internal/kernel"
)

// Executable is a compiled program. This interface and [Run] are all that a graph knows of the executor.
type Executable interface {
	// Start begins a run. Runs that update no variable may overlap.
	Start() Run
}

// Run is one run of an [Executable]: set every input and output, then call Finish once.
type Run interface {
	SetInput(i int, a *Array)
	SetOutput(i int, a *Array)
	// Finish runs the program. If it fails, no variable has changed.
	Finish(draws Draws) error
}

// The first buffers of a frame. Inputs and outputs follow, then the variables and arrays.
const (
	scratchBuffer = iota
	constantBuffer
	firstPort
)

type executable[T kernel.Float] struct {
	phases  []phase[T]
	common  [][]T // the buffers that all runs share
	inputs  int
	integer []bool // for each output
	updated [][]T
	// The sizes of a frame's memory.
	sizes struct{ scratch, local, partials, sums int }

	// The pool may drop what it holds, so the first idle run is kept here.
	idle atomic.Pointer[cpuRun[T]]
	pool sync.Pool
}

// cpuRun is a frame with what it takes to get the caller's arrays in and out of it.
type cpuRun[T kernel.Float] struct {
	frame[T]
	*executable[T]
	// An input or output that cannot be used in place goes through a staging buffer.
	staging [][]T
	results []*Array // of the outputs that do
}

func (x *executable[T]) Start() Run {
	if r := x.idle.Swap(nil); r != nil {
		return r
	}
	if r, ok := x.pool.Get().(*cpuRun[T]); ok {
		return r
	}
	r := &cpuRun[T]{executable: x, staging: make([][]T, x.inputs+len(x.integer)), results: make([]*Array, len(x.integer))}
	r.buffers = slices.Clone(x.common)
	r.reserve(x.sizes.local, x.sizes.partials, x.sizes.sums)
	r.buffers[scratchBuffer] = kernel.Aligned[T](x.sizes.scratch)
	return r
}

func (r *cpuRun[T]) stage(port, size int) []T {
	if r.staging[port] == nil {
		r.staging[port] = kernel.Aligned[T](size)
	}
	return r.staging[port]
}

func (r *cpuRun[T]) SetInput(i int, a *Array) {
	buffer := *Field[T](a)
	if buffer == nil || overlapsAny(buffer, r.updated) {
		buffer = r.stage(i, a.Len())
		load(buffer, a)
	}
	r.buffers[firstPort+i] = buffer
}

// SetOutput follows SetInput and goes in order, since an output may be the memory of an input or of
// an earlier output.
func (r *cpuRun[T]) SetOutput(i int, a *Array) {
	buffer := *Field[T](a)
	if buffer == nil || r.integer[i] || overlapsAny(buffer, r.buffers[firstPort:][:r.inputs+i]) {
		buffer, r.results[i] = r.stage(r.inputs+i, a.Len()), a
	}
	r.buffers[firstPort+r.inputs+i] = buffer
}

func overlapsAny[T kernel.Float](buffer []T, others [][]T) bool {
	const notWorthLooking = 64 // staging is cheap beside so many comparisons
	if len(others) > notWorthLooking && len(buffer) < len(others) {
		return true
	}
	for _, other := range others {
		if overlap(buffer, other) {
			return true
		}
	}
	return false
}

func (r *cpuRun[T]) Finish(draws Draws) error {
	r.draws = draws
	err := r.runAll(r.phases)
	for i, a := range r.results {
		if a != nil && err == nil {
			unload(a, r.staging[r.inputs+i], r.integer[i])
		}
	}
	clear(r.results)
	clear(r.buffers[firstPort:][:len(r.staging)])
	if !r.idle.CompareAndSwap(nil, r) {
		r.pool.Put(r)
	}
	return err
}

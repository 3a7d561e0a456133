package program

import (
	"slices"
	"sync"
	"sync/atomic"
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

type executable struct {
	precision precision
	phases    []phase
	common    []memory // the buffers that all runs share
	inputs    int
	integer   []bool // for each output
	updated   []memory
	sizes     frameSizes

	// The pool may drop what it holds, so the first idle run is kept here.
	idle atomic.Pointer[cpuRun]
	pool sync.Pool
}

// cpuRun is a frame with what it takes to get the caller's arrays in and out of it.
type cpuRun struct {
	frame   frame
	program *executable
	// An input or output that cannot be used in place goes through a staging buffer.
	staging []memory
	results []*Array // of the outputs that do
}

func (x *executable) Start() Run {
	if r := x.idle.Swap(nil); r != nil {
		return r
	}
	if r, ok := x.pool.Get().(*cpuRun); ok {
		return r
	}
	r := &cpuRun{program: x, staging: make([]memory, x.inputs+len(x.integer)), results: make([]*Array, len(x.integer))}
	r.frame.precision, r.frame.buffers = x.precision, slices.Clone(x.common)
	r.frame.reserve(&x.sizes)
	r.frame.buffers[scratchBuffer] = x.precision.Zeros(x.sizes.scratch)
	return r
}

func (r *cpuRun) stagingFor(port, size int) memory {
	if r.staging[port].IsNil() {
		r.staging[port] = r.frame.precision.Zeros(size)
	}
	return r.staging[port]
}

func (r *cpuRun) SetInput(i int, a *Array) {
	buffer := r.frame.precision.share(a)
	if buffer.IsNil() || overlapsAny(buffer, r.program.updated) {
		buffer = r.stagingFor(i, a.Len())
		r.frame.load(buffer, a)
	}
	r.frame.buffers[firstPort+i] = buffer
}

// SetOutput follows SetInput and goes in order, since an output may be the memory of an input or of
// an earlier output.
func (r *cpuRun) SetOutput(i int, a *Array) {
	buffer := r.frame.precision.share(a)
	if buffer.IsNil() || r.program.integer[i] != (a.Ints != nil) || overlapsAny(buffer, r.frame.buffers[firstPort:][:r.program.inputs+i]) {
		buffer, r.results[i] = r.stagingFor(r.program.inputs+i, a.Len()), a
	}
	r.frame.buffers[firstPort+r.program.inputs+i] = buffer
}

func overlapsAny(buffer memory, others []memory) bool {
	const notWorthLooking = 64 // staging is cheap beside so many comparisons
	if len(others) > notWorthLooking && buffer.Len() < len(others) {
		return true
	}
	for _, other := range others {
		if buffer.Overlaps(other) {
			return true
		}
	}
	return false
}

func (r *cpuRun) Finish(draws Draws) error {
	r.frame.setDraws(draws)
	err := r.frame.runAll(r.program.phases)
	for i, a := range r.results {
		if a != nil && err == nil {
			r.frame.precision.unload(a, r.staging[r.program.inputs+i], r.program.integer[i])
		}
	}
	clear(r.results)
	clear(r.frame.buffers[firstPort:][:len(r.staging)])
	if !r.program.idle.CompareAndSwap(nil, r) {
		r.program.pool.Put(r)
	}
	return err
}

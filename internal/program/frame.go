package program

import "github.com/adjoint/adjoint/internal/kernel"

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

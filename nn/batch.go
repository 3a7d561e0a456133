package nn

import (
	"iter"
	"slices"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/kernel"
)

const (
	// Small batches are filled several at a time, up to this many elements, which stay in cache.
	groupElements   = 1 << 15
	maxGroupBatches = 16
	// elementsPerPart is the least that is worth another thread's filling.
	elementsPerPart = 1 << 13
)

// batch is room for a fixed number of examples.
type batch struct {
	examples Examples
	in       []*graph.Tensor // x and y
	size     int
	rows     []int // which examples it holds
	// Each thread fills one part: the rows that it will read, where a program splits them too.
	parts []batchPart
}

type batchPart struct {
	x, y   *graph.Tensor
	lo, hi int
}

func newBatch(examples Examples, size, parts int, p graph.Precision) *batch {
	x, y := examples.NewBatch(size, p)
	b := &batch{examples: examples, in: []*graph.Tensor{x, y}, size: size}
	parts = min(parts, size)
	for i := range parts {
		lo, hi := size*i/parts, size*(i+1)/parts
		b.parts = append(b.parts, batchPart{x.Rows(lo, hi), y.Rows(lo, hi), lo, hi})
	}
	return b
}

// batches cuts lists of rows into batches of one size and a shorter last one.
type batches struct {
	size       int
	full, last []*batch
	// Batches that are kept are filled only once, since the rows never change.
	kept, filled bool

	filling  []*batch
	panicked []any // by thread
}

// newBatches makes room for passes over so many rows.
func newBatches(examples Examples, rows, size int, keep bool, p graph.Precision) *batches {
	size = min(size, rows)
	width, count := inputWidth(examples, p), rows/size
	if !keep {
		count = min(count, maxGroupBatches, max(groupElements/width/size, 1))
	}
	parts := max(min(kernel.Threads(), count*size*width/elementsPerPart), 1)
	b := &batches{size: size, kept: keep, panicked: make([]any, parts)}
	for range count {
		b.full = append(b.full, newBatch(examples, size, parts, p))
	}
	if rest := rows % size; rest > 0 {
		b.last = append(b.last, newBatch(examples, rest, parts, p))
	}
	return b
}

func inputWidth(examples Examples, p graph.Precision) int {
	x, _ := examples.NewBatch(1, p)
	return max(x.Size(), 1)
}

// over yields batches that hold the rows in turn.
func (b *batches) over(rows []int) iter.Seq[*batch] {
	return func(yield func(*batch) bool) {
		for len(rows) > 0 {
			group := b.full[:min(len(b.full), len(rows)/b.size)]
			if len(group) == 0 {
				group = b.last
			}
			for _, one := range group {
				one.rows, rows = rows[:one.size], rows[one.size:]
			}
			if !b.filled {
				b.fill(group)
			}
			for _, one := range group {
				if !yield(one) {
					return
				}
			}
		}
		b.filled = b.kept
	}
}

func (b *batches) fill(group []*batch) {
	b.filling = group
	kernel.Parallel(b, len(group[0].parts))
	for _, cause := range b.panicked {
		if cause != nil {
			panic(cause)
		}
	}
}

// Do fills one thread's parts. A panic in the user's code is carried back to the user's goroutine.
func (b *batches) Do(thread, threads int) {
	if threads > 1 {
		defer func() {
			if cause := recover(); cause != nil {
				b.panicked[thread] = cause
			}
		}()
	}
	for _, one := range b.filling {
		part := &one.parts[thread]
		one.examples.Fill(part.x, part.y, one.rows[part.lo:part.hi])
	}
}

const (
	sweepElements = 1 << 18 // in one batch, so that it is still in cache when it is used
	minSweepRows  = 32
	maxSweepRows  = 2048
	keptElements  = 1 << 22 // data up to this size is filled only once
)

// sweep visits all examples in order, any number of times, in bounded memory.
type sweep struct {
	rows    []int
	batches *batches
}

func newSweep(examples Examples, p graph.Precision) *sweep {
	rows, width := examples.Len(), inputWidth(examples, p)
	size := min(max(sweepElements/width, minSweepRows), maxSweepRows)
	return &sweep{countFrom(make([]int, rows), 0), newBatches(examples, rows, size, rows <= keptElements/width, p)}
}

func (s *sweep) all(yield func(*batch) bool) { s.batches.over(s.rows)(yield) }

// share returns the part of all rows that a batch holds.
func (s *sweep) share(b *batch) float64 { return float64(len(b.rows)) / float64(len(s.rows)) }

// inputMoments describes each of the inputs, of which a row has width.
func (s *sweep) inputMoments(width int) []moments {
	inputs := make([]moments, width)
	for b := range s.all {
		for row := range slices.Chunk(b.in[0].Floats(), width) {
			for i, v := range row {
				inputs[i].add(v)
			}
		}
	}
	return inputs
}

package nn

import (
	"slices"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/kernel"
)

// elementsPerPart is the least that is worth another thread's filling.
const elementsPerPart = 1 << 13

// batch is room for a fixed number of examples.
type batch struct {
	examples Examples
	in       []*graph.Tensor // x and y
	rows     []int           // which examples it holds
	parts    []batchPart
}

type batchPart struct {
	x, y     *graph.Tensor
	lo, hi   int
	panicked any
}

func newBatch(examples Examples, rows int, p graph.Precision) *batch {
	x, y := examples.NewBatch(rows, p)
	b := &batch{examples: examples, in: []*graph.Tensor{x, y}}
	if parts := min(kernel.Threads(), x.Size()/elementsPerPart, rows); parts > 1 {
		for i := range parts {
			lo, hi := rows*i/parts, rows*(i+1)/parts
			b.parts = append(b.parts, batchPart{x: x.Rows(lo, hi), y: y.Rows(lo, hi), lo: lo, hi: hi})
		}
	}
	return b
}

// fill keeps rows, which must not change while the batch is in use.
func (b *batch) fill(rows []int) {
	b.rows = rows
	if b.parts == nil {
		b.examples.Fill(b.in[0], b.in[1], rows)
		return
	}
	kernel.Parallel(b, len(b.parts))
	for i := range b.parts {
		if cause := b.parts[i].panicked; cause != nil {
			panic(cause)
		}
	}
}

// Do fills one part. A panic in the user's code is carried back to the user's goroutine.
func (b *batch) Do(share, _ int) {
	part := &b.parts[share]
	defer func() {
		if cause := recover(); cause != nil {
			part.panicked = cause
		}
	}()
	b.examples.Fill(part.x, part.y, b.rows[part.lo:part.hi])
}

// batches cuts a list of rows into batches of one size and a shorter last one.
type batches struct {
	size       int
	full, last *batch
}

func newBatches(examples Examples, rows, size int, p graph.Precision) batches {
	size = min(size, rows)
	b := batches{size: size, full: newBatch(examples, size, p)}
	if rest := rows % size; rest > 0 {
		b.last = newBatch(examples, rest, p)
	}
	return b
}

// next fills a batch from the start of rows.
func (b *batches) next(rows []int) *batch {
	if len(rows) < b.size {
		b.last.fill(rows)
		return b.last
	}
	b.full.fill(rows[:b.size])
	return b.full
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
	kept    []*batch
	batches batches
}

func newSweep(examples Examples, p graph.Precision) *sweep {
	x, _ := examples.NewBatch(1, p)
	width := max(x.Size(), 1)
	size := min(max(sweepElements/width, minSweepRows), maxSweepRows)
	s := &sweep{rows: countFrom(make([]int, examples.Len()), 0)}
	if len(s.rows) > keptElements/width {
		s.batches = newBatches(examples, len(s.rows), size, p)
		return s
	}
	for at := 0; at < len(s.rows); at += size {
		rows := s.rows[at:min(at+size, len(s.rows))]
		b := newBatch(examples, len(rows), p)
		b.fill(rows)
		s.kept = append(s.kept, b)
	}
	return s
}

func (s *sweep) all(yield func(*batch) bool) {
	for i, at := 0, 0; at < len(s.rows); i++ {
		var b *batch
		if s.kept != nil {
			b = s.kept[i]
		} else {
			b = s.batches.next(s.rows[at:])
		}
		if !yield(b) {
			return
		}
		at += len(b.rows)
	}
}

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

package program

import "github.com/adjoint/adjoint/internal/kernel"

// step is an instruction, or a fused group of them, ready to run on the rows from lo up to hi.
type step interface {
	Run(t *thread, lo, hi int)
}

// partialStep is a step that is cut by depth, and leaves a partial result for each chunk.
type partialStep interface {
	step
	// Merge folds one chunk's partial result into another's, and Finish makes chunk 0's the result.
	Merge(t *thread, into, from int, of portion)
	Finish(t *thread, of portion)
}

// portion is one of some equal parts of an array.
type portion struct{ part, parts int }

var entire = portion{0, 1}

// bounds cuts n elements between cache lines.
func (p portion) bounds(n int) (lo, hi int) {
	size := padded((n + p.parts - 1) / p.parts)
	return min(p.part*size, n), min((p.part+1)*size, n)
}

// leadingStep is a step that may take the next one along with it.
type leadingStep interface {
	// RunThen runs both steps, or reports that it cannot and runs neither.
	RunThen(t *thread, next step, lo, hi int) bool
}

// loop takes a slab of rows through all of its steps before it starts on the next slab.
type loop struct {
	steps []linkedStep
	pace
}

// linkedStep is a step, and the same step again in each other part that it plays.
type linkedStep struct {
	step    step
	leader  leadingStep
	partial partialStep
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
type phase struct {
	loops   []loop
	shares  int
	partial int // the elements of its loops' partial results
}

func (f *frame) runAll(phases []phase) error {
	for i := range phases {
		if err := f.run(&phases[i]); err != nil {
			return err
		}
	}
	return nil
}

func (f *frame) run(p *phase) error {
	shares := 1
	if p.shares > 1 {
		shares = min(p.shares, kernel.Threads())
	}
	for len(f.threads) < shares {
		f.addThread()
	}
	if shares == 1 {
		f.threads[0].runShare(p, 0, 1)
	} else {
		if f.phase != p {
			f.phase = p
		}
		kernel.Parallel(f, shares)
	}
	var err error
	for _, t := range f.threads[:shares] {
		if t.err != nil && err == nil {
			err = t.err
		}
		if err != nil {
			t.err = nil
		}
	}
	switch {
	case shares > 1 && p.partial >= largePartial:
		kernel.Parallel((*merging)(f), shares)
	case p.partial > 0:
		f.threads[0].finishChunks(p, shares, entire)
	}
	return err
}

// merging is a frame whose threads each finish a portion of the partial results.
type merging frame

func (f *merging) Do(share, shares int) {
	f.threads[share].finishChunks(f.phase, shares, portion{share, shares})
}

// Do runs one thread's share of the phase in hand.
func (f *frame) Do(share, shares int) { f.threads[share].runShare(f.phase, share, shares) }

func (t *thread) runShare(p *phase, share, shares int) {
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
			t.runPart(l, part, parts)
		default:
			t.runChunks(l, part, parts)
		}
	}
}

// Partial results are merged in a fixed binary tree, so the bits do not depend on the threads. A
// thread merges the subtrees that are all its own, while they are in its cache.

func (l *pace) partOf(chunk, parts int) int { return chunk * parts / l.chunks }

func (t *thread) runChunks(l *loop, part, parts int) {
	for chunk := range l.chunks {
		if l.partOf(chunk, parts) != part {
			continue
		}
		t.chunk = chunk
		t.runPart(l, chunk, l.chunks)
		for width := 2; (chunk+1)%width == 0 && l.partOf(chunk+1-width, parts) == part; width *= 2 {
			t.merge(l, chunk+1-width, width, entire)
		}
	}
}

// finishChunks merges what so many threads have left.
func (t *thread) finishChunks(p *phase, shares int, of portion) {
	for i := range p.loops {
		l := &p.loops[i]
		parts := min(shares, l.shares)
		for width := 2; width <= l.chunks; width *= 2 {
			for first := 0; first < l.chunks; first += width {
				if l.partOf(first, parts) != l.partOf(first+width-1, parts) {
					t.merge(l, first, width, of)
				}
			}
		}
		for _, s := range l.steps {
			if s.partial != nil {
				s.partial.Finish(t, of)
			}
		}
	}
}

// merge joins the two halves of a subtree.
func (t *thread) merge(l *loop, first, width int, of portion) {
	for _, s := range l.steps {
		if s.partial != nil {
			s.partial.Merge(t, first, first+width/2, of)
		}
	}
}

func (t *thread) runPart(l *loop, part, parts int) {
	start, end := 0, l.rows
	if parts > 1 {
		start, end = l.boundary(part, parts), l.boundary(part+1, parts)
	}
	for lo := start; lo < end; lo += l.slab {
		t.firstSlab = lo == start
		hi := lo + min(l.slab, end-lo)
		for i := 0; i < len(l.steps); i++ {
			s := l.steps[i].step
			if p := l.steps[i].leader; p != nil && i+1 < len(l.steps) && p.RunThen(t, l.steps[i+1].step, lo, hi) {
				i++
				continue
			}
			s.Run(t, lo, hi)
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

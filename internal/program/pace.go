package program

import "math/bits"

const (
	slabBytes      = 256 << 10 // what the second-level cache keeps of data that streams through it
	nearSlabBytes  = 32 << 10  // and the first-level one, which suits light steps that fetch ahead
	matrixSlabRows = 64        // a product needs this many rows to pay for reading its other operand
	largeOperand   = 512 << 10 // and many more, if that operand has more bytes than this
	lightWork      = 8         // the cost for each element read or written, up to which a loop waits on memory
	largePartial   = 1 << 13   // so many elements of partial results are merged, and then used, by all threads
	mostChunks     = 64
	mostShares     = 1 << 10
)

// workload adds up what decides a loop's pace.
type workload struct {
	cost        float64
	rowElements int // elements that one row reads or writes
	partial     int // elements of partial results
	leastSlab   int
	grain       int
	// longRuns says that a step relies on the processor to fetch ahead, or has much to set up.
	longRuns bool
}

// count adds an instruction. stored says that its result reaches memory.
func (w *workload) count(l *List, in *instr, s split, stored bool) {
	w.cost += in.cost()
	w.longRuns = w.longRuns || in.kind == product || in.kind == compact || in.regions != nil || s.way == byColumns
	if s.way == byDepth {
		w.partial += in.size
	} else if stored {
		w.rowElements += in.size / s.rows
	}
	for i, x := range in.args {
		// The gradient's product reads the rows that the forward one has just read.
		if l.instrs[x.base].kind.isLeaf() && in.argStride(s, i) != 0 && (s.way != byDepth || w.rowElements == 0) {
			w.rowElements += x.Size() / s.rows
		}
	}
	if in.kind != product || len(in.shape) > 2 || s.rows == 1 {
		return
	}
	m, n, k := in.matrixSizes()
	unit := in.extent(s.way) / s.rows
	grain, cols := l.multiplier.grain(l, in)
	other := n * k
	switch s.way {
	case byColumns:
		grain, other = cols, m*k
	case byDepth:
		grain, other = 1, m*n
	}
	w.grain = max(w.grain, (grain+unit-1)/unit)
	least := 4
	if min(m, n) > 1 {
		least = matrixSlabRows
		if bytes := l.precision.Bytes(other); bytes > largeOperand {
			least *= 16
		} else if bytes > slabBytes {
			least *= 2
		}
	}
	w.leastSlab = max(w.leastSlab, (least+unit-1)/unit)
}

// set paces a loop of some steps.
func (l *pace) set(w workload, rows, steps int, p precision) {
	l.rows, l.slab, l.grain, l.chunks = rows, rows, 1, 0
	l.shares = sharesFor(w.cost)
	if l.shares == 1 && w.partial == 0 && steps == 1 {
		return
	}
	switch {
	case rows >= 4096:
		l.grain = 128
	case rows >= 64:
		l.grain = max(w.grain, 8)
	}
	l.shares = max(1, min(l.shares, rows/l.grain))
	if w.partial > 0 {
		// Partial results must stay small beside the data that they sum up.
		worthwhile := int(min(float64(w.rowElements)*float64(rows)/float64(32*w.partial), mostChunks))
		if w.leastSlab > 0 {
			worthwhile = min(worthwhile, rows/(2*w.leastSlab))
		}
		l.chunks = 1 << (bits.Len(uint(min(l.shares, max(2, worthwhile)))) - 1)
		l.shares = l.chunks
	}
	if steps == 1 {
		return
	}
	room := nearSlabBytes
	if w.longRuns || w.cost > lightWork*float64(rows)*float64(w.rowElements) {
		room = slabBytes
	}
	slab := max(p.Within(room)/max(w.rowElements, 1), w.leastSlab, 1)
	unit := l.grain
	if slab <= unit {
		unit = max(w.leastSlab, 1)
	}
	slab = (slab + unit - 1) / unit * unit
	l.slab = min(rows, slab)
}

func sharesFor(cost float64) int {
	if cost < 2*shareCost {
		return 1
	}
	return int(min(cost/shareCost, mostShares))
}

package program

import (
	"slices"

	"github.com/adjoint/adjoint/internal/kernel"
)

// split cuts an instruction's work into equal rows, which threads share and which are taken a
// slab at a time. It depends on shapes alone, and so does the order of every sum.
type split struct {
	rows int // 1 if the work is not cut, 0 while undecided
	way  way
}

type way uint8

const (
	byRows    way = iota // along the first axes of the result
	byColumns            // along the last axis of a product, a reduction or a scatterAdd
	byDepth              // along the summed axis, with a partial result for each chunk of rows
)

var whole = split{rows: 1}

// Costs are counted in cheap operations on one element, about a hundred to the nanosecond.
const (
	cheapOp     = 2       // an element that is loaded, added to and stored
	shareCost   = 1 << 16 // the least work that pays for handing it to another thread
	scalarCost  = 64      // an element that plain Go handles
	longSum     = 1024    // a sum of this many terms is worth cutting by depth
	largeWeight = 1 << 17 // a weight of this many elements is worth a barrier, to keep it on its threads
)

func (in *instr) cost() float64 {
	size := float64(in.size)
	switch in.kind {
	case elementwise:
		return opCost(in.op) * size
	case compact, join, scatter:
		return 8 * size
	case reduce:
		return 3 * float64(in.args[0].Size())
	case product:
		_, _, k := in.matrixSizes()
		return size*float64(k)*0.6 + float64(in.args[0].Size()) + float64(in.args[1].Size())
	case opaque:
		return 0 // never shared out
	case cumSum, argMax, scatterAdd:
		return scalarCost * float64(max(in.size, in.args[0].Size()))
	default:
		return scalarCost * size
	}
}

func opCost(op kernel.Op) float64 {
	switch {
	case op == kernel.Pow || op == kernel.Atan2 || op == kernel.Lgamma:
		return 50
	case op == kernel.Div || op == kernel.Sqrt:
		return 5
	case op >= kernel.Exp:
		return 10
	default:
		return cheapOp
	}
}

func (in *instr) matrixSizes() (m, n, k int) {
	a, last := in.args[0].Dims, len(in.shape)-1
	return in.shape[last-1].Size, in.shape[last].Size, a[last].Size
}

// way returns how the instruction is best cut.
func (l *List) way(in *instr) way {
	switch in.kind {
	case reduce:
		switch dims := in.args[0].Dims; {
		case dims[0].Size > 1:
			return byRows
		case dims[1].Size >= longSum:
			return byDepth
		case dims[2].Size >= 32:
			return byColumns
		}
	case scatterAdd:
		if in.shape[0].Size == 1 && in.shape[2].Size >= 32 {
			return byColumns
		}
	case product:
		if len(in.shape) == 2 {
			return l.productWay(in)
		}
	}
	return byRows
}

// productWay keeps down what every thread must read whole: B by rows, A by columns, and by
// depth a partial C. Rows win a close call, since later work can follow them in cache, and
// a weight's gradient is then made on the thread that owns those rows of the weight.
func (l *List) productWay(in *instr) way {
	m, n, k := in.matrixSizes()
	a, b := in.args[0], in.args[1]
	depthIsOuter := a.Dims[1].Stride >= m
	if n >= m {
		depthIsOuter = b.Dims[0].Stride >= n
	}
	isWeight := l.instrs[b.base].weight
	switch {
	case depthIsOuter && k/16 >= in.size/(m+n)+1:
		return byDepth
	case m == 1 && k >= 128 && !l.instrs[a.base].kind.isLeaf() && in.cost() > shareCost/4 && sharesFor(in.cost()) == 1:
		return byDepth // too small for a barrier of its own, but it can follow the threads that make A
	case n/3 > m/2 && (m < 16 || isWeight && (k*n >= largeWeight || l.instrs[a.base].kind.isLeaf())):
		return byColumns
	default:
		return byRows
	}
}

// extent returns the length of the axis that a way cuts. Any divisor of it is a number of rows.
func (in *instr) extent(w way) int {
	switch {
	case in.kind == opaque || len(in.shape) == 0 || in.regions != nil && !in.partsFollowRows():
		return 1
	case in.kind == elementwise || in.kind == compact:
		extent := in.size
		for _, x := range in.args {
			extent = min(extent, leadingAxis(x.Dims).Size)
		}
		return extent
	case w == byColumns:
		return in.shape[len(in.shape)-1].Size
	case w == byDepth:
		return in.args[0].Dims[1].Size
	default:
		return in.shape[0].Size
	}
}

// partsFollowRows reports whether a join or a scatter has large parts that can be cut along the
// first axis of its result.
func (in *instr) partsFollowRows() bool {
	const largePart = 4096
	width := in.shape[0].Stride
	return in.size >= largePart*len(in.regions) && !slices.ContainsFunc(in.regions, func(region Ref) bool {
		if crossesRows(region, width) {
			region.Dims = region.Dims[1:]
		}
		lo, hi := region.Reach()
		return lo/width != hi/width
	})
}

// crossesRows reports whether the first axis of a region steps forward by whole rows.
func crossesRows(region Ref, width int) bool {
	return len(region.Dims) > 0 && region.Dims[0].Stride > 0 && region.Dims[0].Stride%width == 0
}

// leadingAxis merges as many of the first axes as can be walked with one stride.
func leadingAxis(dims []Dim) Dim {
	merged := mergeAxes(make([]Dim, 0, UsualRank), dims)
	if len(merged) == 0 {
		return Dim{Size: 1}
	}
	return merged[0]
}

// naturalSplit is how an instruction is cut when its neighbours do not suggest a number of rows.
func (l *List) naturalSplit(in *instr) split {
	w := l.way(in)
	if in.kind == elementwise && len(in.shape) > 1 && in.shape[0].Size >= 64 {
		return split{in.shape[0].Size, w} // the same for all of a shape, whatever they broadcast
	}
	return split{in.extent(w), w}
}

// argStride returns how far argument i moves from one row to the next: 0 if it is read whole.
func (in *instr) argStride(s split, i int) int {
	if s.rows == 1 || in.regions != nil {
		return 0
	}
	dims := in.args[i].Dims
	axis := dims[0]
	switch {
	case in.kind == elementwise || in.kind == compact:
		axis = leadingAxis(dims)
	case in.kind != product && s.way == byColumns:
		axis = dims[2]
	case in.kind == reduce && s.way == byDepth:
		axis = dims[1]
	case in.kind != product || len(dims) > 2:
	case s.way == byDepth:
		axis = dims[1-i]
	case s.way == byRows && i == 0, s.way == byColumns && i == 1:
		axis = dims[i]
	default:
		return 0
	}
	return axis.Size / s.rows * axis.Stride
}

// writesRows reports whether each row of the split writes one contiguous run of the result.
func (in *instr) writesRows(s split) bool {
	return s.way == byRows || s.way == byColumns && in.size == in.extent(byColumns)
}

// feeds reports whether each row of the consumer reads, through argument i, only what the same
// row of the producer wrote. The two can then run in one loop with no barrier between them.
func feeds(producer *instr, made split, consumer *instr, used split, i int) bool {
	if made.rows != used.rows {
		return false
	}
	return made.rows == 1 || producer.writesRows(made) &&
		consumer.argStride(used, i) == producer.size/made.rows && !consumer.args[i].runsBackward()
}

package kernel

import (
	"math/bits"
)

// Product is a plan for C = A·B, where A is m × k and B is k × n. It fixes all that
// decides the order of additions: the family of tiles, and the depth of a block.
type Product[T Float] struct {
	tiles *tileFamily[T]
	// swapped computes Cᵀ = Bᵀ·Aᵀ, and then a and b describe Bᵀ and Aᵀ.
	swapped bool
	dots    bool
	a, b    Strides
	// A block of B, depth × width, stays in the second-level cache.
	depth, width int
}

// blocking describes each instruction set's usual processors, in bytes.
var blocking = [isaCount]struct{ vector, depth, cache int }{
	isaGo:     {0, 1 << 10, 128 << 10},
	isaAVX2:   {32, 2 << 10, 192 << 10},
	isaAVX512: {64, 2 << 10, 512 << 10},
	isaNEON:   {16, 2 << 10, 256 << 10},
}

const (
	// Up to fewRows, packing B costs more than it saves.
	fewRows = 24
	// streams is the number of long rows that prefetchers can follow at once.
	streams = 8
	// Rows that start within shortRow bytes of each other read as one stream.
	shortRow = 512
)

// PlanProduct picks the method for a whole product. Each operand has no negative stride,
// and has a stride of 1 along one of its axes. Planning is quick and allocates nothing.
func PlanProduct[T Float](m, n, k int, a, b Strides) Product[T] {
	s := productShape{m, n, k, a, b}.normalised()
	lanes := max(1, blocking[active].vector/sizeOf[T]())
	if s.n == 1 && s.m > 1 {
		s = s.transposed()
		return planProduct[T](s, true, s.dotCost(lanes) < s.broadcastCost(lanes))
	}
	broadcasting, dotting := s.broadcastCost(lanes), s.dotCost(lanes)
	if t := s.transposed(); s.n < lanes && t.broadcastCost(lanes)+scatterCost*float64(m)*float64(n) < min(broadcasting, dotting) {
		return planProduct[T](t, true, false)
	}
	return planProduct[T](s, false, dotting < broadcasting)
}

func planProduct[T Float](s productShape, swapped, dots bool) Product[T] {
	size, blocks := sizeOf[T](), &blocking[active]
	kind, depth := broadcast, blocks.depth/size
	switch {
	case dots && s.m == 1:
		kind, depth = rowDot, 32*depth
	case dots:
		kind, depth = dot, 2*depth
	case s.m == 1:
		kind = rowBroadcast
	}
	if !dots && s.m <= fewRows && s.b.Col == 1 && s.b.Row*size > shortRow && s.b.Row > blocks.cache/size/max(s.k, 1) {
		depth = streams * min(s.m, 2)
	}
	// A shallow last block would be wasteful, so the blocks are about equal.
	if s.k > depth {
		depth = roundUp(ceilDiv(s.k, ceilDiv(s.k, depth)), streams*min(depth/streams, 2))
	} else {
		depth = max(s.k, 1)
	}
	tiles := &activeProducts[T]().families[kind]
	width := max(tiles.cols, (blocks.cache/size/depth)&-tiles.cols)
	return Product[T]{tiles, swapped, dots, s.a, s.b, depth, width}
}

// Grain returns the numbers of rows and of columns whose multiples Run is best at.
func (p *Product[T]) Grain() (rows, cols int) {
	if p.swapped {
		return p.tiles.cols, p.tiles.rows
	}
	return p.tiles.rows, p.tiles.cols
}

func ceilDiv(n, by int) int { return (n + by - 1) / by }

// roundUp rounds n up to a multiple of a power of two.
func roundUp(n, to int) int { return (n + to - 1) & -to }

type productShape struct {
	m, n, k int
	a, b    Strides
}

// normalised makes the axes of size 1 contiguous.
func (s productShape) normalised() productShape {
	if s.m == 1 {
		s.a.Row = 1
	}
	if s.n == 1 {
		s.b.Col = 1
	}
	if s.k == 1 {
		s.a.Col, s.b.Row = 1, 1
	}
	return s
}

func (s productShape) transposed() productShape {
	return productShape{s.n, s.m, s.k, Strides{s.b.Col, s.b.Row}, Strides{s.a.Col, s.a.Row}}
}

// Costs are rough counts of cycles, on a core that starts two multiply-adds in each.
const (
	scatterCost  = 1.5 // to move one element of Cᵀ into C
	foldCost     = 2.0 // to add up the lanes of one sum
	packCallCost = 60.0
	fmaLatency   = 4.0
)

func vectorsIn(n, lanes int) float64 {
	return float64((n + lanes - 1) >> bits.TrailingZeros(uint(lanes)))
}

func transposeCost(rows, cols, lanes int) float64 {
	return packCallCost + vectorsIn(rows, lanes)*vectorsIn(cols, lanes)*float64(lanes)*2.5
}

func (s productShape) broadcastCost(lanes int) float64 {
	sums := float64(s.m) * vectorsIn(s.n, lanes)
	perTerm := sums / 2
	if s.m == 1 || s.n <= lanes {
		perTerm = sums * 2 / 3 // A load for each multiply-add.
	}
	cost := float64(s.k)*max(perTerm, fmaLatency/2) + sums
	if s.b.Col != 1 {
		cost += transposeCost(s.k, s.n, lanes)
	}
	return cost
}

func (s productShape) dotCost(lanes int) float64 {
	perVector := 0.5
	if s.m == 1 {
		perVector = 2.0 / 3
	}
	cost := float64(s.m) * float64(s.n) * (vectorsIn(s.k, lanes)*perVector + foldCost)
	if s.a.Col != 1 {
		cost += transposeCost(s.m, s.k, lanes)
	}
	if s.b.Row != 1 {
		cost += transposeCost(s.k, s.n, lanes)
	}
	return cost
}

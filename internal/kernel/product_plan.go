package kernel

import (
	"math"
	"math/bits"
)

// Product is a plan for C = A·B, where A is m × k and B is k × n. It fixes all that
// decides the order of additions: the family of tiles, and the depth of a block.
type Product struct {
	precision Precision
	tiles     *tileFamily
	// swapped computes Cᵀ = Bᵀ·Aᵀ, and then a and b describe Bᵀ and Aᵀ.
	swapped bool
	dots    bool
	a, b    Strides
	// A block of B, depth × width, stays in the second-level cache.
	depth, width int
	// A is packed from so many columns of C on, and B from so many rows.
	packAFrom, packBFrom int
}

// blocking describes each instruction set's usual processors, in bytes.
var blocking = [isaCount]struct{ vector, depth, cache int }{
	isaGo:     {0, 1 << 10, 128 << 10},
	isaAVX2:   {32, 2 << 10, 192 << 10},
	isaAVX512: {64, 4 << 10, 512 << 10},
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
func PlanProduct(precision Precision, m, n, k int, a, b Strides) (p Product) {
	p.precision = precision
	s := productShape{m, n, k, a, b}
	s.normalise()
	// A single column of C is also a single row of Cᵀ, where it fills whole vectors.
	swapped := n == 1 && m > 1
	if swapped {
		s.transpose()
	}
	model := newCostModel(precision)
	broadcasting, dotting := model.broadcast(&s), model.dot(&s)
	if moving, best := model.transpose(m, n), min(broadcasting, dotting)*swapMargin; s.m > 1 && moving < best {
		s.transpose()
		if moving+model.broadcast(&s) < best {
			p.set(&s, true, false)
			return p
		}
		s.transpose()
	}
	p.set(&s, swapped, dotting < broadcasting)
	return p
}

// set chooses the tiles and the blocks for a shape that is already swapped if it is to be.
func (p *Product) set(s *productShape, swapped, dots bool) {
	cache, depth := p.precision.Within(blocking[active].cache), p.precision.Within(blocking[active].depth)
	kind := broadcast
	switch {
	case dots && s.m == 1:
		kind, depth = rowDot, 16*depth
		if s.n == 1 && activeTiles(p.precision, loneDot).compute != nil {
			kind = loneDot
		}
	case dots:
		kind = dot
	case s.m == 1:
		kind = rowBroadcast
	}
	// A large B that is used only a few times is best read along its rows, a few at once.
	if !dots && s.m <= fewRows && s.b.Col == 1 && s.b.Row > p.precision.Within(shortRow) && s.b.Row*s.k > cache {
		depth = streams * min(s.m, 2)
	}
	if s.k > depth {
		// A shallow last block would be wasteful, so the blocks are about equal.
		depth = min(depth, roundUp(ceilDiv(s.k, ceilDiv(s.k, depth)), 2*streams))
	} else {
		depth = max(s.k, 1)
	}
	p.tiles, p.swapped, p.dots, p.a, p.b = activeTiles(p.precision, kind), swapped, dots, s.a, s.b
	p.depth, p.width = depth, max(p.tiles.cols, cache>>bits.Len(uint(depth-1))&-p.tiles.cols)

	// Tiles need some operands packed. Others gain by it when they are used many times, and
	// are too spread out to stay in cache.
	p.packAFrom, p.packBFrom = math.MaxInt, math.MaxInt
	switch {
	case s.a.Col != 1 && dots:
		p.packAFrom = 0
	case s.a.Col*depth > cache/2:
		p.packAFrom = 2*p.tiles.cols + 1
	}
	switch {
	case dots && s.b.Row != 1, !dots && s.b.Col != 1:
		p.packBFrom = 0
	case kind == broadcast && s.b.Row*depth > cache:
		p.packBFrom = fewRows + 1
	}
}

// Grain returns the numbers of rows and of columns whose multiples Run is best at.
func (p *Product) Grain() (rows, cols int) {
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

// normalise makes the axes of size 1 contiguous.
func (s *productShape) normalise() {
	if s.m == 1 {
		s.a.Row = 1
	}
	if s.n == 1 {
		s.b.Col = 1
	}
	if s.k == 1 {
		s.a.Col, s.b.Row = 1, 1
	}
}

func (s *productShape) transpose() {
	s.m, s.n = s.n, s.m
	s.a.Row, s.a.Col, s.b.Row, s.b.Col = s.b.Col, s.b.Row, s.a.Col, s.a.Row
}

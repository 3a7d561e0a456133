package kernel

import "math/bits"

// costModel gives rough counts of cycles, for a core that starts two multiply-adds and
// two loads in each. They depend on shapes alone, as the choice of method must.
type costModel struct {
	lanes int
	// The elements that fit the first-level cache, and that overflow the second.
	near, far float64
}

const (
	fullRate  = 0.5  // a multiply-add
	loadRate  = 0.75 // a multiply-add that needs a load of its own
	termCost  = 2    // what the last, small tile waits on its own sums
	storeCost = 2
	foldCost  = 1.25 // to add up the lanes of one sum
	// Dot tiles are slowed by rows that straddle cache lines or that come from afar.
	dotPenalty = 1.2

	// Computing Cᵀ must save a fair part of the time, since callers split it less well.
	swapMargin = 0.97

	packCallCost = 80
	// To transpose one vector, and the extra for a large operand, which each thread may pack anew.
	shuffleCost, farCost = 2, 8
)

func newCostModel(p Precision) costModel {
	blocks := &blocking[active]
	return costModel{max(1, p.Within(blocks.vector)), float64(p.Within(16 << 10)), float64(p.Within(4 * blocks.cache))}
}

func (c costModel) vectors(n int) float64 {
	return float64((n + c.lanes - 1) >> bits.TrailingZeros(uint(c.lanes)))
}

func (c costModel) transpose(rows, cols int) float64 {
	cost := packCallCost + c.vectors(rows)*c.vectors(cols)*float64(c.lanes)*shuffleCost
	if float64(rows)*float64(cols) > c.near {
		cost += c.vectors(max(rows, cols)) * float64(min(rows, cols)) * farCost
	}
	return cost
}

func (c costModel) broadcast(s *productShape) float64 {
	sums, rate := float64(s.m)*c.vectors(s.n), fullRate
	if s.m == 1 || s.n <= c.lanes {
		rate = loadRate
	}
	cost := sums*storeCost + float64(s.k)*(sums*rate+termCost)
	if s.b.Col != 1 {
		cost += c.transpose(s.k, s.n)
	}
	return cost
}

func (c costModel) dot(s *productShape) float64 {
	rate := fullRate
	switch {
	case s.m == 1:
		rate = loadRate
	case s.k&(c.lanes-1) != 0, float64(s.k)*float64(s.n) > c.far:
		rate *= dotPenalty
	}
	cost := float64(s.m) * float64(s.n) * (c.vectors(s.k)*rate + foldCost)
	if s.a.Col != 1 {
		cost += c.transpose(s.m, s.k)
	}
	if s.b.Row != 1 {
		cost += c.transpose(s.k, s.n)
	}
	return cost
}

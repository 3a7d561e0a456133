package expr

import (
	"math"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/ops"
)

// A subscript is what square brackets hold after a value: a cut for each leading axis.
type subscript struct {
	place
	cuts []cut
}

// A cut is an index, in bounds[0], or a slice with its start, stop and step, nil where left out.
type cut struct {
	place
	isSlice bool
	bounds  [3]term
}

func (sub subscript) applyTo(x graph.Node, s *scope) graph.Node {
	if len(sub.cuts) > x.Rank() {
		failf(sub.cuts[x.Rank()].place, "too many indices for a value of shape %v", x.Shape())
	}
	axis := 0
	for _, c := range sub.cuts {
		s.at = c.place
		if c.isSlice {
			x = c.slice(x, axis, s)
			axis++
		} else if _, fixed := c.bounds[0].(literal); fixed && axis == 0 {
			x = ops.Index(x, s.whole(c.bounds[0]))
		} else {
			index := s.indices(c.bounds[0])
			// NumPy gives a list here several meanings, and a mask cannot be told from indices 0 and 1.
			if index.Rank() > 0 {
				failf(c.place, "an index is one number; use take for a list of indices, or where for a mask")
			}
			x = ops.Take(x, index, axis)
		}
	}
	return x
}

func (c cut) slice(x graph.Node, axis int, s *scope) graph.Node {
	bound := func(i, open int) int {
		if c.bounds[i] == nil {
			return open
		}
		return s.whole(c.bounds[i])
	}
	first, last, step := 0, math.MaxInt, bound(2, 1)
	if step < 0 {
		first, last = math.MaxInt, math.MinInt
	}
	return ops.Slice(x, axis, bound(0, first), bound(1, last), step)
}

package graph

import (
	"math/bits"
	"slices"

	"github.com/adjoint/adjoint/internal/program"
)

// sweep is one backward pass. It walks the tape from the output down, and at each node hands the
// cotangent, the output's derivative with respect to that node, on to the node's arguments.
//
// A mask travels beside the cotangent. It is 0 at the elements that a where, a maximum, an index
// or the like left out. Those add nothing, even where their own slope is NaN or infinite.
type sweep struct {
	*Graph
	order    []index   // the nodes that the output depends on, last first
	adjoints []adjoint // for each node of the tape; all zero between sweeps
	reached  []uint64  // a bit for each node, while order is made
	pieces   []piece
	parts    []Node
	outer    index // the graph's origin when the sweep began
}

// adjoint is what has reached a node so far.
type adjoint struct {
	cotangent index
	mask      index // none if every element counts
	pieces    int32 // the last of the node's pieces, counting from 1
	active    bool  // whether the node depends on one that a gradient is wanted for
}

// piece is the cotangent of a region of a node. Holding pieces back and scattering them all at
// once keeps n reads of single elements linear in n.
type piece struct {
	view     index
	previous int32
}

// backward appends to dst the cotangent of each of wrt, given that of y. The zero Node stands for 1.
func (g *Graph) backward(op string, dst []Node, y, seed Node, wrt []Node) []Node {
	g.requireFloat(op, y)
	for _, x := range wrt {
		if g.records[x.at].traits&isInteger != 0 {
			fail(op, "an integer node has no gradient")
		}
	}
	first := len(dst)
	dst = g.sweepDown(dst, y, seed, wrt)
	if g.deferring == 0 {
		g.evaluate(op, dst[first:]...)
	}
	return dst
}

func (g *Graph) sweepDown(dst []Node, y, seed Node, wrt []Node) []Node {
	s := g.startSweep(y, wrt)
	defer s.end()
	if g.origin = y.at; seed.at == none {
		seed = g.Scalar("", 1)
	}
	if s.isActive(y.at) {
		s.adjoints[y.at].cotangent = seed.at
	}
	for _, at := range s.order {
		g.origin = at
		if s.adjoints[at].pieces != 0 {
			s.gatherPieces(at)
		}
		if s.adjoints[at].cotangent != none && g.records[at].op != nil {
			s.visit(at)
		}
	}
	for _, x := range wrt {
		if cotangent := s.adjoints[x.at].cotangent; cotangent != none {
			dst = append(dst, g.node(cotangent))
		} else {
			g.origin = x.at
			dst = append(dst, g.fill(0, x))
		}
	}
	return dst
}

// visit applies the chain rule at one node.
func (s *sweep) visit(at index) {
	var pair [2]index
	g, r, own := s.Graph, &s.records[at], s.adjoints[at]
	op, call, d := r.op, Call{g.node(at)}, g.node(own.cotangent)
	args, onScalars := g.argsOf(r, &pair), r.tensor == scalar && r.traits&isElementwise != 0
	selects, isSelector := op.(selector)
	if !onScalars && op == Op(subregion) {
		s.addPiece(args[0], at)
		return
	}
	if onScalars && g.records[d.at].tensor != scalar && g.recording == nil {
		g.evaluate(op.Name(), d) // so that a chain of scalars stays out of the tensor machinery
	}
	for i, arg := range args {
		if !s.adjoints[arg].active {
			continue
		}
		cotangent := op.Derivative(call, i, d)
		if cotangent.at == none {
			continue
		}
		if onScalars && own.mask == none && !isSelector && g.owns(cotangent) && g.records[cotangent.at].tensor == scalar {
			s.accumulate(arg, cotangent.at, none)
			continue
		}
		if s.checkAnswer(call, i, cotangent); cotangent.Size() == 0 {
			continue // nothing was used, and a sum of 0 could still meet an infinite slope
		}
		mask := s.carryMask(call, i, own.mask)
		if isSelector {
			mask = s.intersect(mask, selects.Selects(call, i))
		}
		_, onlyMoved := op.(mover)
		if mask.at != none && !onlyMoved && (cotangent != d || mask.at != own.mask) {
			cotangent = Apply(keep{}, mask, cotangent)
		}
		if x := g.node(arg); mask.at != none && s.usesMask(arg) {
			s.accumulate(arg, g.unbroadcast(cotangent, x).at, g.unbroadcast(g.stretch(mask, cotangent), x).at)
		} else {
			s.accumulate(arg, g.unbroadcast(cotangent, x).at, none)
		}
	}
}

func (s *sweep) accumulate(at, cotangent, mask index) {
	a := &s.adjoints[at]
	if a.cotangent == none {
		a.cotangent, a.mask = cotangent, mask
		return
	}
	a.cotangent = Apply(add{}, s.node(a.cotangent), s.node(cotangent)).at
	if mask == none || a.mask == none {
		a.mask = none
	} else if mask != a.mask {
		a.mask = Apply(add{}, s.node(a.mask), s.node(mask)).at
	}
}

// carryMask turns the mask of an op's result into one for the cotangent of argument i.
func (s *sweep) carryMask(c Call, i int, mask index) Node {
	r := &s.records[c.n.at]
	if r.traits&isElementwise != 0 {
		return s.node(mask)
	}
	op := r.op
	switch m, isMover := op.(mover); {
	case isMover && !s.usesMask(c.Arg(i).at):
	case isMover && mask != none:
		return op.Derivative(c, i, s.node(mask))
	case isMover && !m.MovesAll():
		return op.Derivative(c, i, s.fill(1, c.n))
	}
	if spreads, ok := op.(reducer); ok && mask != none {
		return spreads.Spread(c, s.node(mask))
	}
	return Node{}
}

func (s *sweep) intersect(a, b Node) Node {
	switch {
	case a.at == none:
		return b
	case b.at == none:
		return a
	default:
		return Apply(keep{}, a, b)
	}
}

// usesMask reports whether a mask would go any further from a node.
func (s *sweep) usesMask(at index) bool {
	switch s.records[at].op.(type) {
	case mover, reducer:
		return true
	default:
		return s.records[at].traits&isElementwise != 0
	}
}

func (s *sweep) checkAnswer(c Call, i int, cotangent Node) {
	name := s.records[c.n.at].op.Name()
	graphOf(name, c.n, cotangent).requireFloat(name, cotangent)
	shape := cotangent.Shape()
	if wider, ok := program.BroadcastShape(cotangent.Shape(), c.Arg(i).layout().Dims); !ok || !slices.Equal(wider, shape) {
		fail(name, "argument %d and what Derivative returned for it have shapes %s", i, listShapes([]Node{c.Arg(i), cotangent}))
	}
}

func (s *sweep) addPiece(at, view index) {
	if a := &s.adjoints[at]; a.active {
		s.pieces = append(s.pieces, piece{view, a.pieces})
		a.pieces = int32(len(s.pieces))
	}
}

// gatherPieces scatters the cotangents of a node's regions into one of its own shape.
func (s *sweep) gatherPieces(at index) {
	x, first := s.node(at), len(s.regions)
	for p := s.adjoints[at].pieces; p != 0; p = s.pieces[p-1].previous {
		s.regions = append(s.regions, s.regions[s.records[s.pieces[p-1].view].region])
	}
	scatter := func(partOf func(view index) Node) index {
		s.parts = s.parts[:0]
		for p := s.adjoints[at].pieces; p != 0; p = s.pieces[p-1].previous {
			s.parts = append(s.parts, partOf(s.pieces[p-1].view))
		}
		return s.scatter(x.Shape(), s.parts, first).at
	}
	cotangent, mask := scatter(func(view index) Node { return s.node(s.adjoints[view].cotangent) }), none
	if s.usesMask(at) {
		mask = scatter(func(view index) Node {
			if mask := s.adjoints[view].mask; mask != none {
				return s.node(mask)
			}
			return s.fill(1, s.node(view))
		})
	}
	s.accumulate(at, cotangent, mask)
}

// startSweep finds the nodes between wrt and y. Sweeps nest, since a derivative may take a gradient.
func (g *Graph) startSweep(y Node, wrt []Node) *sweep {
	if len(g.sweeps) == 0 {
		g.sweeps = append(g.sweeps, &sweep{Graph: g})
	}
	s := g.sweeps[len(g.sweeps)-1]
	g.sweeps, s.outer = g.sweeps[:len(g.sweeps)-1], g.origin
	g.deferring++
	s.adjoints, s.reached = program.Lengthen(s.adjoints, len(g.records)), program.Lengthen(s.reached, len(g.records)/64+1)
	lowest := y.at
	for _, x := range wrt {
		lowest = min(lowest, x.at)
	}
	s.findAncestors(y.at, lowest)
	for _, x := range wrt {
		s.adjoints[x.at].active = s.reached[x.at/64]>>(x.at%64)&1 != 0
	}
	clear(s.reached[lowest/64 : y.at/64+1])
	for _, at := range slices.Backward(s.order) {
		switch r := &g.records[at]; {
		case r.traits&isInteger != 0:
		case r.traits&hasLongArgs != 0 && slices.ContainsFunc(g.longArgs[r.a:r.b], s.isActive),
			r.traits&hasLongArgs == 0 && (s.adjoints[r.a].active || s.adjoints[r.b].active):
			s.adjoints[at].active = true
		}
	}
	return s
}

func (s *sweep) isActive(at index) bool { return s.adjoints[at].active }

// findAncestors lists what top depends on, down to lowest. It skips the rest 64 nodes at a time.
func (s *sweep) findAncestors(top, lowest index) {
	reached, records := s.reached, s.records
	reach := func(at index) {
		if at >= lowest {
			reached[uint32(at)/64] |= 1 << (uint32(at) % 64)
		}
	}
	reach(top)
	for word := top / 64; word >= lowest/64; word-- {
		for below := ^uint64(0); reached[word]&below != 0; {
			bit := bits.Len64(reached[word]&below) - 1
			at := word*64 + index(bit)
			below, s.order = 1<<(bit&63)-1, append(s.order, at)
			if r := &records[at]; r.traits&hasLongArgs == 0 {
				reach(r.a)
				reach(r.b)
			} else {
				for _, arg := range s.longArgs[r.a:r.b] {
					reach(arg)
				}
			}
		}
	}
}

func (s *sweep) end() {
	for _, at := range s.order {
		s.adjoints[at] = adjoint{}
	}
	s.order, s.pieces = s.order[:0], s.pieces[:0]
	s.origin, s.sweeps = s.outer, append(s.sweeps, s)
	s.deferring--
}

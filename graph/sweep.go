package graph

import (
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
	reached  []bool    // for each node, while order is made
	pieces   []piece
	parts    []Node
	outer    index // the graph's origin when the sweep began
}

// adjoint is what has reached a node so far.
type adjoint struct {
	cotangent index
	mask      index // none if every element counts
	pieces    int32 // the last of the node's pieces, counting from 1
	wanted    bool  // whether a gradient is wanted for the node
	active    bool  // whether it is or depends on one that is wanted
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
	s.visitAll()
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

// visitAll applies the chain rule at each node in turn: it hands the node's cotangent on to each argument.
func (s *sweep) visitAll() {
	var pair [2]index
	g, adjoints := s.Graph, s.adjoints
	for _, at := range s.order {
		own := &adjoints[at]
		if g.origin = at; own.pieces != 0 && !s.forwardPieces(at) {
			s.gatherPieces(at)
		}
		r := &g.records[at]
		if own.cotangent == none || r.op == nil {
			continue
		}
		if r.traits&isSubregion != 0 {
			s.addPiece(r.a, at, g.regions[r.region])
			continue
		}
		op, plain := r.op, r.traits&isArithmetic != 0 && own.mask == none
		for i, arg := range g.argsOf(r, &pair) {
			a := &adjoints[arg]
			if !a.active {
				continue
			}
			switch cotangent := op.Derivative(Call{g.node(at)}, i, g.node(own.cotangent)); {
			case cotangent.at == none:
			case !plain || g.records[cotangent.at].tensor != scalar:
				s.passMasked(Call{g.node(at)}, i, cotangent)
			case a.cotangent == none:
				a.cotangent = cotangent.at
			case g.records[a.cotangent].tensor == scalar: // accumulate, without the cost of Apply
				sum := g.round(g.records[a.cotangent].value + g.records[cotangent.at].value)
				a.cotangent, a.mask = g.push(add{}, sum, a.cotangent, cotangent.at, isElementwise|isArithmetic).at, none
			default:
				s.accumulate(arg, cotangent.at, none)
			}
		}
	}
}

// passMasked masks a cotangent, and then undoes the broadcasting of argument i.
func (s *sweep) passMasked(c Call, i int, cotangent Node) {
	if s.checkAnswer(c, i, cotangent); cotangent.Size() == 0 {
		return // nothing was used, and a sum of 0 could still meet an infinite slope
	}
	g, x, op, own := s.Graph, c.Arg(i), s.records[c.n.at].op, &s.adjoints[c.n.at]
	mask := s.carryMask(c, i, own.mask, cotangent)
	if selects, ok := op.(selector); ok {
		mask = s.intersect(mask, selects.Selects(c, i))
	}
	_, onlyMoved := op.(mover)
	if mask.at != none && !onlyMoved && (cotangent.at != own.cotangent || mask.at != own.mask) {
		cotangent = Apply(keep{}, mask, cotangent)
	}
	if mask.at != none && s.usesMask(x.at) {
		mask = g.unbroadcast(g.stretch(mask, cotangent), x)
	} else {
		mask = Node{}
	}
	cotangent = g.unbroadcast(cotangent, x)
	if r := &g.records[x.at]; r.traits&isArithmetic != 0 && g.recording == nil {
		g.evaluate(op.Name(), cotangent) // so that a chain of scalars stays out of the tensor machinery
	}
	s.accumulate(x.at, cotangent.at, mask.at)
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
func (s *sweep) carryMask(c Call, i int, mask index, cotangent Node) Node {
	r := &s.records[c.n.at]
	if r.traits&isElementwise != 0 {
		switch {
		case mask == none || broadcastsTo(s.node(mask), cotangent):
			return s.node(mask)
		case broadcastsTo(cotangent, s.node(mask)):
			return s.unbroadcast(s.node(mask), cotangent) // the rule has summed its answer itself
		default:
			return Node{}
		}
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
	if !broadcastsTo(c.Arg(i), cotangent) {
		fail(name, "argument %d and what Derivative returned for it have shapes %s", i, listShapes([]Node{c.Arg(i), cotangent}))
	}
}

// startSweep finds the nodes between wrt and y. Sweeps nest, since a derivative may take a gradient.
func (g *Graph) startSweep(y Node, wrt []Node) *sweep {
	if len(g.sweeps) == 0 {
		g.sweeps = append(g.sweeps, &sweep{Graph: g})
	}
	s := g.sweeps[len(g.sweeps)-1]
	g.sweeps, s.outer = g.sweeps[:len(g.sweeps)-1], g.origin
	g.deferring++
	s.adjoints, s.reached = program.Lengthen(s.adjoints, len(g.records)), program.Lengthen(s.reached, len(g.records))
	lowest := y.at
	for _, x := range wrt {
		lowest = min(lowest, x.at)
	}
	s.findAncestors(y.at, lowest)
	for _, x := range wrt {
		s.adjoints[x.at].wanted, s.adjoints[x.at].active = s.reached[x.at], s.reached[x.at]
	}
	adjoints, reached, records := s.adjoints, s.reached, s.records
	for i := len(s.order) - 1; i >= 0; i-- {
		at := s.order[i]
		reached[at] = false
		switch r := &records[at]; {
		case r.traits&isInteger != 0:
		case r.traits&hasLongArgs != 0:
			adjoints[at].active = adjoints[at].active || slices.ContainsFunc(g.longArgs[r.a:r.b], s.isActive)
		case adjoints[r.a].active || adjoints[r.b].active:
			adjoints[at].active = true
		}
	}
	return s
}

func (s *sweep) isActive(at index) bool { return s.adjoints[at].active }

// findAncestors lists what top depends on, down to lowest, and marks those as reached.
func (s *sweep) findAncestors(top, lowest index) {
	reached, records, order := s.reached, s.records, s.order
	reach := func(at index) {
		if at >= lowest {
			reached[at] = true
		}
	}
	reach(top)
	for at := top; at >= lowest; at-- {
		if !reached[at] {
			at = s.skipGap(at, lowest, order)
			continue
		}
		order = append(order, at)
		if r := &records[at]; r.traits&hasLongArgs == 0 {
			reach(r.a)
			reach(r.b)
		} else {
			for _, arg := range s.longArgs[r.a:r.b] {
				reach(arg)
			}
		}
	}
	s.order = order
}

// skipGap passes over other work on the tape, from a node that has not been reached down to the
// last one that has not. It takes long strides until asking the nodes found so far is quicker.
func (s *sweep) skipGap(at, lowest index, found []index) index {
	const stride = 128
	for strides := 0; at-lowest >= stride && [stride]bool(s.reached[at-stride:at]) == [stride]bool{}; strides++ {
		if strides > len(found) {
			return max(lowest, s.lastArgBelow(at, found)+1)
		}
		at -= stride
	}
	for at > lowest && !s.reached[at-1] {
		at--
	}
	return at
}

func (g *Graph) lastArgBelow(end index, nodes []index) (last index) {
	var pair [2]index
	for _, at := range nodes {
		for _, arg := range g.argsOf(&g.records[at], &pair) {
			if arg < end {
				last = max(last, arg)
			}
		}
	}
	return last
}

func (s *sweep) end() {
	for _, at := range s.order {
		s.adjoints[at] = adjoint{}
	}
	s.order, s.pieces = s.order[:0], s.pieces[:0]
	s.origin, s.sweeps = s.outer, append(s.sweeps, s)
	s.deferring--
}

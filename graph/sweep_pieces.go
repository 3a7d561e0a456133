package graph

import "github.com/adjoint/adjoint/internal/program"

// piece is the cotangent of a region of a node. Holding pieces back and scattering them all at
// once keeps n reads of single elements linear in n.
type piece struct {
	region   program.Ref
	view     index // the node that has the cotangent
	previous int32
}

func (s *sweep) addPiece(at, view index, region program.Ref) {
	if a := &s.adjoints[at]; a.active {
		s.pieces = append(s.pieces, piece{region, view, a.pieces})
		a.pieces = int32(len(s.pieces))
	}
}

// forwardPieces hands a few small pieces of a view on to the node that it is a view of, and reports
// whether it did. Otherwise each x[i][j] in a loop would cost a whole row of zeros.
func (s *sweep) forwardPieces(at index) bool {
	const pieceCost = 16 // in elements
	r, own := &s.records[at], &s.adjoints[at]
	if _, isView := r.op.(viewOp); !isView || own.wanted || own.cotangent != none {
		return false
	}
	outer, count, before := s.regions[r.region], len(s.pieces), s.adjoints[r.a].pieces
	budget := outer.Size() / 2
	for p := own.pieces; p != 0; p = s.pieces[p-1].previous {
		region, ok := s.pieces[p-1].region, false
		if budget -= region.Size() + pieceCost; budget > 0 && region.Size() > 0 {
			region, ok = s.list.Compose(outer, region)
		}
		if !ok {
			s.pieces, s.adjoints[r.a].pieces = s.pieces[:count], before
			return false
		}
		s.addPiece(r.a, s.pieces[p-1].view, region)
	}
	return true
}

// gatherPieces scatters the cotangents of a node's regions into one of its own shape.
func (s *sweep) gatherPieces(at index) {
	x, first := s.node(at), len(s.regions)
	for p := s.adjoints[at].pieces; p != 0; p = s.pieces[p-1].previous {
		s.regions = append(s.regions, s.pieces[p-1].region)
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

package kernel

import (
	"math"
	"unsafe"
)

// After a ReLU or a dropout, and in the gradients that come back through them, half of A or more is 0.
// The sparse tile skips those terms. It adds the others in the order of the broadcast tiles and gives
// the same bits, so which of them runs is a matter of speed alone.

const (
	// The tile takes a block of B, sparseTerms × sparseVectors, that fits the first-level cache.
	sparseTerms, sparseVectors = 64, 8
	// Each block serves at least leastSparseRows of A, and at most mostSparseRows at a time.
	leastSparseRows, mostSparseRows = 32, 128
	// The tile stops paying where about 2 in 3 of A are not 0.
	samples, mostNonzeroSamples = 96, 60
	// If this many samples hold no 0, A is taken as dense. Each may have to come from another core.
	firstSamples = 12
)

// sparseFunc adds terms to rows of sums, which it reads at from and writes at to.
type sparseFunc func(to, from, a, b unsafe.Pointer, args *tileArgs)

type sparseArgs struct {
	aBytes, toBytes, fromBytes int    // from one row to the next
	wanted                     uint64 // a bit for each term
	forced                     uint64 //nolint:unused // by assembly
	last                       bool   // whether to is C
}

// noSums is a row of zeros.
var noSums [sparseVectors * cacheLine]byte

func (f *tileFamily) sparseCols() int { return sparseVectors << f.unitShift }

// suitsSparseTile samples an m × k block of A.
func (p *Product) suitsSparseTile(a Floats, m, n, k int) bool {
	if p.tiles.sparse == nil || m < leastSparseRows || k < sparseTerms || n < p.tiles.sparseCols() {
		return false
	}
	nonzero := 0
	for i := range uint64(samples) {
		// Multiples of irrational numbers spread the samples over both axes from the start.
		row, term := int(uint64(uint32(i*0xc13fa9a9))*uint64(m)>>32), int(uint64(uint32(i*0x91e10da5))*uint64(k)>>32)
		if a.At(row*p.a.Row+term*p.a.Col) != 0 {
			nonzero++
		}
		if i+1 == firstSamples && nonzero == firstSamples {
			return false
		}
	}
	return nonzero <= mostNonzeroSamples
}

// sparseTileReadsInPlace reports whether the rows of B are aligned, and spread over the cache's sets.
func (p *Product) sparseTileReadsInPlace(b Floats) bool {
	stride := p.precision.Bytes(p.b.Row)
	return (uintptr(b.first)|uintptr(stride))%cacheLine == 0 && stride%(2*sparseVectors*cacheLine) != 0
}

// cover computes an m × n block of C, with the sparse tile where that was chosen and fits.
func (p *Product) cover(w *Workspace, c, a, b unsafe.Pointer, m, n int) {
	args, cols, left := &w.args, p.tiles.sparseCols(), 0
	if w.sparse && args.k >= sparseTerms {
		for ; left+cols <= n; left += cols {
			p.sweepSparse(w, p.precision.ahead(c, left), a, p.precision.ahead(b, left>>p.tiles.colShift*args.bNext), m)
		}
	}
	if left < n {
		p.tiles.sweep(args, p.precision.ahead(c, left), a, p.precision.ahead(b, left>>p.tiles.colShift*args.bNext), m, n-left)
	}
}

func (p *Product) sweepSparse(w *Workspace, c, a, b unsafe.Pointer, m int) {
	args, s, cols, size := &w.args, &w.args.sparse, p.tiles.sparseCols(), int(p.precision)
	from, to := unsafe.Pointer(&noSums), p.precision.Scratch(&w.sums, m*cols).first
	args.down, *s = m, sparseArgs{aBytes: args.aRow * size, toBytes: cols * size}
	for done := 0; done < args.k; done += sparseTerms {
		// The last block is a whole one too, less the terms that are done.
		first := min(done, args.k-sparseTerms)
		s.wanted = math.MaxUint64 << (done - first)
		if s.last = done+sparseTerms >= args.k; s.last {
			to, s.toBytes = c, args.cRow*size
		}
		p.tiles.sparse(to, from, p.precision.ahead(a, first), p.precision.ahead(b, first*args.bRow), args)
		from, s.fromBytes = to, cols*size
	}
}

package program

import "github.com/adjoint/adjoint/internal/kernel"

// loader copies an array into a frame's memory. Threads share a large one, which leaves each
// part in the cache of the thread that is likely to read it.
type loader struct {
	precision precision
	dst       memory
	src       Array
}

func (f *frame) load(dst memory, src *Array) {
	// Indices count as converted, since the steps that read them are shared from a small size on.
	const convertCost = 16
	cost := cheapOp
	if src.Ints != nil || f.precision.share(src).IsNil() {
		cost = convertCost
	}
	shares := sharesFor(float64(cost) * float64(src.Len()))
	if shares == 1 {
		f.precision.load(dst, src)
		return
	}
	f.loader = loader{f.precision, dst, *src}
	kernel.Parallel(&f.loader, min(shares, kernel.Threads()))
	f.loader = loader{}
}

func (l *loader) Do(share, shares int) {
	lo, hi := portion{share, shares}.bounds(l.src.Len())
	part := l.src.Slice(lo, hi)
	l.precision.load(l.dst.Upto(hi).From(lo), &part)
}

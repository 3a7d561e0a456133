package kernel

// Workspace holds the buffers that products pack their operands into. The zero value
// is ready for use, by one goroutine at a time.
type Workspace struct {
	args    tileArgs
	then    epilogueRun
	a, b, c Floats
	sparse  bool            // whether the product in hand skips the zeros of A
	sums    Floats          // of the sparse tile
	_       [cacheLine]byte // Threads' workspaces often lie side by side.
}

const (
	// maxRows is the number of rows of A that share one packing of B.
	maxRows = 1536
	// rowsPerCall keeps an assembly call, which nothing can preempt, to about 0.1 ms.
	rowsPerCall = 96
	// swappedRows is the number of rows of C that a swapped product computes at once.
	swappedRows = 512
)

// Run computes an m × n block of the product over k terms, all three at least 1, from
// slices that start at the block. It adds to c if accumulate is set. For a given k, an
// element's bits do not depend on which block of rows and columns it is computed in.
func (p *Product) Run(w *Workspace, c Floats, cStride int, a, b Floats, m, n, k int, accumulate bool) {
	if p.swapped {
		if n > 1 || cStride != 1 {
			p.runSwapped(w, c, cStride, a, b, m, n, k, accumulate)
			return
		}
		a, b, m, n = b, a, 1, m
	}
	p.run(w, c, cStride, a, b, m, n, k, accumulate)
}

// runSwapped computes Cᵀ in the workspace.
func (p *Product) runSwapped(w *Workspace, c Floats, cStride int, a, b Floats, m, n, k int, accumulate bool) {
	for top := 0; top < m; top += swappedRows {
		for left := 0; left < n; left += maxRows {
			rows, cols := min(swappedRows, m-top), min(maxRows, n-left)
			block, stride := c.From(top*cStride+left), p.precision.paddedStride(rows)
			transposed := p.precision.Scratch(&w.c, cols*stride)
			if accumulate {
				transpose(transposed, stride, block, cStride, rows, cols)
			}
			p.run(w, transposed, stride, b.From(left*p.a.Row), a.From(top*p.b.Col), cols, rows, k, accumulate)
			transpose(block, cStride, transposed, stride, cols, rows)
		}
	}
}

func (p *Product) run(w *Workspace, c Floats, cStride int, a, b Floats, m, n, k int, accumulate bool) {
	// The tiles check no bounds.
	if c.precision&a.precision&b.precision != p.precision {
		panic("kernel: a product's operands differ in precision")
	}
	_, _, _ = c.at((m-1)*cStride+n-1), a.at((m-1)*p.a.Row+(k-1)*p.a.Col), b.at((k-1)*p.b.Row+(n-1)*p.b.Col)
	args := &w.args
	args.cRow, args.add, args.fetching = cStride, accumulate, false
	w.sparse = p.suitsSparseTile(a, m, n, k)
	if w.sparse || k > p.depth || n > p.width || m > rowsPerCall || n >= p.packAFrom || m >= p.packBFrom || w.then.active() {
		p.runBlocks(w, c, a, b, m, n, k)
		return
	}
	args.k = k
	p.inPlace(args)
	p.tiles.sweep(args, c.first, a.first, b.first, m, n)
}

// inPlace has the tiles read both operands where they lie.
func (p *Product) inPlace(args *tileArgs) {
	args.aRow, args.aCol = p.a.Row, p.a.Col
	args.bRow, args.bCol, args.bNext = p.b.Row, p.b.Col, p.tiles.cols*p.b.Col
}

// runBlocks works through blocks of B that stay in cache while the rows of A pass over them.
func (p *Product) runBlocks(w *Workspace, c, a, b Floats, m, n, k int) {
	args, accumulate := &w.args, w.args.add
	packsA, packsB, band := n >= p.packAFrom, m >= p.packBFrom, rowsPerCall
	width, unit := p.width, p.tiles.cols
	if w.then.active() {
		width /= 2 // the epilogue's streams take half of the cache
	}
	if w.sparse {
		packsA, packsB, band = p.a.Col != 1, packsB || !p.sparseTileReadsInPlace(b), mostSparseRows
		unit = p.tiles.sparseCols()
	}
	width = max(unit, width&-unit)
	p.inPlace(args)
	for top := 0; top < m; top += maxRows {
		rows := min(maxRows, m-top)
		for term := 0; term < k; term += p.depth {
			args.k, args.add = min(p.depth, k-term), accumulate || term > 0
			blockA := a.From(top*p.a.Row + term*p.a.Col)
			if packsA {
				blockA = p.packA(w, blockA, rows)
			}
			for left := 0; left < n; left += width {
				cols := min(width, n-left)
				blockB := b.From(term*p.b.Row + left*p.b.Col)
				if packsB {
					blockB = p.packB(w, blockB, cols)
					args.next[0] = p.blockAfter(b, term, left, width, n, k)
					args.fetching = args.next[0].rows > 0
				}
				if term+args.k == k && w.then.active() {
					p.finishBlock(w, c, blockA, blockB, top, left, rows, cols)
					continue
				}
				for i := 0; i < rows; i += band {
					p.cover(w, c.at((top+i)*args.cRow+left), blockA.at(i*args.aRow), blockB.at(0), min(band, rows-i), cols)
				}
			}
		}
	}
}

// blockAfter returns the block of B that is packed next, if there is one.
func (p *Product) blockAfter(b Floats, term, left, width, n, k int) lookahead {
	if left += width; left >= n {
		term, left = term+p.depth, 0
	}
	if term >= k {
		return lookahead{}
	}
	first, terms, cols := b.From(term*p.b.Row+left*p.b.Col), min(p.depth, k-term), min(width, n-left)
	if p.b.Col == 1 {
		return lookAheadTo(first, p.b.Row, terms, cols)
	}
	return lookAheadTo(first, p.b.Col, cols, terms)
}

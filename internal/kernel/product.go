package kernel

// Workspace holds the buffers that products pack their operands into. The zero value
// is ready for use, by one goroutine at a time.
type Workspace[T Float] struct {
	args    tileArgs
	a, b, c []T
	_       [cacheLine]byte // Threads' workspaces often lie side by side.
}

const (
	// maxRows is the number of rows of A that share one packing of B.
	maxRows = 1536
	// rowsPerCall keeps an assembly call, which nothing can preempt, to about 0.1 ms.
	rowsPerCall = 96
	// swappedBlock is the side of the block of Cᵀ that a swapped product computes at once.
	swappedBlock = 1024
)

// Run computes an m × n block of the product over k terms, all three at least 1, from
// slices that start at the block. It adds to c if accumulate is set. For a given k, an
// element's bits do not depend on which block of rows and columns it is computed in.
func (p *Product[T]) Run(w *Workspace[T], c []T, cStride int, a, b []T, m, n, k int, accumulate bool) {
	switch {
	case !p.swapped:
		p.run(w, c, cStride, a, b, m, n, k, accumulate)
	case n == 1 && cStride == 1:
		p.run(w, c, m, b, a, 1, m, k, accumulate)
	default:
		p.runSwapped(w, c, cStride, a, b, m, n, k, accumulate)
	}
}

// runSwapped computes Cᵀ in the workspace.
func (p *Product[T]) runSwapped(w *Workspace[T], c []T, cStride int, a, b []T, m, n, k int, accumulate bool) {
	for top := 0; top < m; top += swappedBlock {
		rows := min(swappedBlock, m-top)
		block, stride := c[top*cStride:], paddedStride[T](rows)
		transposed := grown(&w.c, n*stride)
		if accumulate {
			Copy(transposed, stride, block, 0, Strides{1, cStride}, n, rows)
		}
		p.run(w, transposed, stride, b, a[top*p.b.Col:], n, rows, k, accumulate)
		Copy(block, cStride, transposed, 0, Strides{1, stride}, rows, n)
	}
}

// run works through blocks of B that stay in cache while the rows of A pass over them.
func (p *Product[T]) run(w *Workspace[T], c []T, cStride int, a, b []T, m, n, k int, accumulate bool) {
	// The tiles check no bounds.
	_, _, _ = c[(m-1)*cStride+n-1], a[(m-1)*p.a.Row+(k-1)*p.a.Col], b[(k-1)*p.b.Row+(n-1)*p.b.Col]
	packA, packB := p.packing(m, n)
	args := &w.args
	args.cRow = cStride
	for top := 0; top < m; top += maxRows {
		rows := min(maxRows, m-top)
		for term := 0; term < k; term += p.depth {
			args.k, args.add = min(p.depth, k-term), 0
			if accumulate || term > 0 {
				args.add = 1
			}
			blockA := a[top*p.a.Row+term*p.a.Col:]
			args.aRow, args.aCol = p.a.Row, p.a.Col
			if packA {
				blockA = p.packA(w, blockA, rows)
			}
			for left := 0; left < n; left += p.width {
				cols := min(p.width, n-left)
				blockB := b[term*p.b.Row+left*p.b.Col:]
				args.bRow, args.bCol, args.bNext = p.b.Row, p.b.Col, p.tiles.cols*p.b.Col
				if packB {
					blockB = p.packB(w, blockB, cols)
				}
				for i := 0; i < rows; i += rowsPerCall {
					p.tiles.sweep(args, c[(top+i)*cStride+left:], blockA[i*args.aRow:], blockB, min(rowsPerCall, rows-i), cols)
				}
			}
		}
	}
}

// packing says which operands to copy: those that the tiles cannot read as they lie, and
// those that are used many times and are too spread out to stay in cache.
func (p *Product[T]) packing(m, n int) (a, b bool) {
	if p.dots {
		return p.a.Col != 1, p.b.Row != 1
	}
	cache := blocking[active].cache / sizeOf[T]()
	return n > 2*p.tiles.cols && p.a.Col*p.depth > cache/2, p.b.Col != 1 || m > fewRows && p.b.Row*p.depth > cache
}

// packA copies a block of A into contiguous rows.
func (p *Product[T]) packA(w *Workspace[T], a []T, rows int) []T {
	args := &w.args
	args.aRow, args.aCol = paddedStride[T](args.k), 1
	packed := grown(&w.a, rows*args.aRow)
	Copy(packed, args.aRow, a, 0, p.a, rows, args.k)
	return packed
}

// packB copies a block of B into contiguous columns for dot tiles, and otherwise into
// panels as wide as a tile.
func (p *Product[T]) packB(w *Workspace[T], b []T, cols int) []T {
	args, panel := &w.args, p.tiles.cols
	if p.dots {
		args.bRow, args.bCol = 1, paddedStride[T](args.k)
		args.bNext = panel * args.bCol
		packed := grown(&w.b, cols*args.bCol)
		Copy(packed, args.bCol, b, 0, Strides{p.b.Col, p.b.Row}, cols, args.k)
		return packed
	}
	args.bRow, args.bCol = min(panel, roundUp(cols, 1<<p.tiles.unitShift)), 1
	args.bNext = args.k * args.bRow
	packed := grown(&w.b, args.k*roundUp(cols, panel))
	step := args.k
	if p.b.Col == 1 {
		step = 2 * streams
	}
	for term := 0; term < args.k; term += step {
		for left := 0; left < cols; left += panel {
			Copy(packed[left*args.k+term*args.bRow:], args.bRow, b, term*p.b.Row+left*p.b.Col, p.b, min(step, args.k-term), min(panel, cols-left))
		}
	}
	return packed
}

// paddedStride returns room for n elements in an odd number of cache lines, which spreads
// rows over all of a cache's sets.
func paddedStride[T Float](n int) int {
	line := cacheLine / sizeOf[T]()
	return roundUp(n, line) | line
}

func grown[T Float](buffer *[]T, n int) []T {
	if len(*buffer) < n {
		*buffer = Aligned[T](n)
	}
	return *buffer
}

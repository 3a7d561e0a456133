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
			transpose(transposed, stride, block, cStride, rows, n)
		}
		p.run(w, transposed, stride, b, a[top*p.b.Col:], n, rows, k, accumulate)
		transpose(block, cStride, transposed, stride, n, rows)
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

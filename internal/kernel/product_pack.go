package kernel

// packA copies a block of A into contiguous rows.
func (p *Product[T]) packA(w *Workspace[T], a []T, rows int) []T {
	args := &w.args
	args.aRow, args.aCol = paddedStride[T](args.k), 1
	packed := grown(&w.a, rows*args.aRow)
	transpose(packed, args.aRow, a, p.a.Col, args.k, rows)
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
		transpose(packed, args.bCol, b, p.b.Row, args.k, cols)
		return packed
	}
	args.bRow, args.bCol = min(panel, roundUp(cols, 1<<p.tiles.unitShift)), 1
	args.bNext = args.k * args.bRow
	packed := grown(&w.b, args.k*roundUp(cols, panel))
	if p.b.Col != 1 {
		for left := 0; left < cols; left += panel {
			transpose(packed[left*args.k:], args.bRow, b[left*p.b.Col:], p.b.Col, min(panel, cols-left), args.k)
		}
		return packed
	}
	activeProducts[T]().cutPanels(&packed[0], &b[0], args.bNext, p.b.Row, args.k, cols>>p.tiles.colShift)
	if whole := cols & -panel; whole < cols {
		Copy(packed[whole*args.k:], args.bRow, b, whole, p.b, args.k, cols-whole)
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
		*buffer = Private[T](n)
	}
	return *buffer
}

// transpose sets dst[j*dstStride+i] to src[i*srcStride+j], for i below rows and j below
// cols. Both are at least 1, and no stride is negative.
func transpose[T Float](dst []T, dstStride int, src []T, srcStride, rows, cols int) {
	_, _ = dst[(cols-1)*dstStride+rows-1], src[(rows-1)*srcStride+cols-1]
	table := activeProducts[T]()
	for left := 0; left < cols; left += stripLength {
		for top := 0; top < rows; top += table.stripRows {
			table.transposeStrip(&dst[left*dstStride+top], &src[top*srcStride+left], dstStride, srcStride,
				min(table.stripRows, rows-top), min(stripLength, cols-left))
		}
	}
}

// stripLength bounds the rows of dst that a transposition fills side by side.
const stripLength = 512

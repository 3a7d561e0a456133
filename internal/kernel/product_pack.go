package kernel

// packA copies a block of A into contiguous rows.
func (p *Product) packA(w *Workspace, a Floats, rows int) Floats {
	args := &w.args
	args.aRow, args.aCol = p.precision.paddedStride(args.k), 1
	packed := p.precision.Scratch(&w.a, rows*args.aRow)
	transpose(packed, args.aRow, a, p.a.Col, args.k, rows)
	return packed
}

// packB copies a block of B into contiguous columns for dot tiles, and otherwise into
// panels as wide as a tile.
func (p *Product) packB(w *Workspace, b Floats, cols int) Floats {
	args, panel := &w.args, p.tiles.cols
	if p.dots {
		args.bRow, args.bCol = 1, p.precision.paddedStride(args.k)
		args.bNext = panel * args.bCol
		packed := p.precision.Scratch(&w.b, cols*args.bCol)
		transpose(packed, args.bCol, b, p.b.Row, args.k, cols)
		return packed
	}
	args.bRow, args.bCol = min(panel, roundUp(cols, 1<<p.tiles.unitShift)), 1
	args.bNext = args.k * args.bRow
	packed := p.precision.Scratch(&w.b, args.k*roundUp(cols, panel))
	if p.b.Col != 1 {
		for left := 0; left < cols; left += panel {
			transpose(packed.From(left*args.k), args.bRow, b.From(left*p.b.Col), p.b.Col, min(panel, cols-left), args.k)
		}
		return packed
	}
	activeProducts(p.precision).cutPanels(packed.at(0), b.at(0), args.bNext, p.b.Row, args.k, cols>>p.tiles.colShift)
	if whole := cols & -panel; whole < cols {
		Copy(packed.From(whole*args.k), args.bRow, b, whole, p.b, args.k, cols-whole)
	}
	return packed
}

// paddedStride returns room for n elements in an odd number of cache lines, which spreads
// rows over all of a cache's sets.
func (p Precision) paddedStride(n int) int {
	line := p.Within(cacheLine)
	return roundUp(n, line) | line
}

// transpose sets dst[j*dstStride+i] to src[i*srcStride+j], for i below rows and j below
// cols. Both are at least 1, and no stride is negative.
func transpose(dst Floats, dstStride int, src Floats, srcStride, rows, cols int) {
	_, _ = dst.at((cols-1)*dstStride+rows-1), src.at((rows-1)*srcStride+cols-1)
	table := activeProducts(dst.precision)
	for left := 0; left < cols; left += stripLength {
		for top := 0; top < rows; top += table.stripRows {
			table.transposeStrip(dst.at(left*dstStride+top), src.at(top*srcStride+left), dstStride, srcStride,
				min(table.stripRows, rows-top), min(stripLength, cols-left))
		}
	}
}

// stripLength bounds the rows of dst that a transposition fills side by side.
const stripLength = 512

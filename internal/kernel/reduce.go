package kernel

import (
	"sync"
	"unsafe"
)

// folds are the reduction kernels of one instruction set. If ahead is 1, longRows prefetches.
// Only AVX2 has fourRows, which folds four rows into one result.
type folds struct {
	shortRows, longRows, fourRows, columns func(dst, src unsafe.Pointer, rows, cols, stride, op, ahead int)
}

// foldNumbers are the numbers by which the kernels know their ops.
var foldNumbers = [...]int{Add: 0, Mul: 1, Max: 2, Min: 3, Square: 4}

var foldTable [2][isaCount]folds // by precision

func activeFolds(p Precision) *folds { return &foldTable[p.index()][active] }

// These keep every chain of additions short, which keeps sums accurate, and every call too.
const (
	shortRowVectors = 32
	longRowVectors  = 2048
	columnHeight    = 128
	columnWidth     = 4096
	columnParts     = 16
)

// ReduceRows folds each row of the contiguous rows × cols matrix src into dst[row].
// op is Add, Mul, Max or Min, or Square for a sum of squares, and cols is at least 1. A float32 sum of
// any length is as accurate as a pairwise one. A row's result does not depend on the other rows.
func ReduceRows(op Op, dst, src Floats, rows, cols int) {
	if rows <= 0 {
		return
	}
	_, _ = dst.at(rows-1), src.From((rows-1)*cols).at(cols-1)
	longest := longRowVectors * max(src.precision.lanes(), 1)
	switch {
	case cols == 1 && op != Square:
		dst.CopyFrom(src.Upto(rows))
	case cols > longest:
		for row := range rows {
			reduceLongRow(op, dst.From(row), src.From(row*cols), cols, longest)
		}
	case active == isaGo:
		for row := range rows {
			dst.Set(row, foldPlain(op, src.From(row*cols).Upto(cols)))
		}
	default:
		kernel := activeFolds(src.precision).longRows
		if cols <= shortRowVectors*src.precision.lanes() {
			kernel = activeFolds(src.precision).shortRows
		}
		band, ahead := bandOf(rows, cols), 0
		if src.n >= src.precision.Within(StreamBytes) {
			ahead = 1
		}
		for row := 0; row < rows; row += band {
			kernel(dst.at(row), src.at(row*cols), min(band, rows-row), cols, cols, foldNumbers[op], ahead)
		}
	}
}

// reduceLongRow folds a row that is too long for one call into dst[0]. Where it can, it reads the
// quarters side by side, since memory feeds four distant streams faster than one.
func reduceLongRow(op Op, dst, row Floats, n, longest int) {
	fourRows := activeFolds(row.precision).fourRows
	if fourRows == nil {
		reduceByHalves(op, dst, row, n, longest, func(part Floats, cols int) { ReduceRows(op, dst, part, 1, cols) })
		return
	}
	quarter := (n / 4) &^ (depth*row.precision.lanes() - 1)
	reduceByHalves(op, dst, row, quarter, longest/4, func(part Floats, cols int) {
		fourRows(dst.at(0), part.at(0), 4, cols, quarter, foldNumbers[op], 0)
	})
	if rest := n - 4*quarter; rest > 0 {
		quarters := dst.At(0)
		ReduceRows(op, dst, row.From(4*quarter), 1, rest)
		dst.Set(0, op.Join().At(quarters, dst.At(0)))
	}
}

// reduceByHalves halves a row until its parts are short enough for fold, and joins the results in dst[0],
// where fold leaves them.
func reduceByHalves(op Op, dst, row Floats, n, longest int, fold func(part Floats, cols int)) {
	if n <= longest {
		fold(row, n)
		return
	}
	half := roundUp(n/2, longest)
	reduceByHalves(op, dst, row, half, longest, fold)
	first := dst.At(0)
	reduceByHalves(op, dst, row.From(half), n-half, longest, fold)
	dst.Set(0, op.Join().At(first, dst.At(0)))
}

// Join returns the op that combines two results of a reduction by op.
func (op Op) Join() Op {
	if op == Square {
		return Add
	}
	return op
}

// ReduceColumns is ReduceRows along the other axis: it folds src[row*stride+col]
// over the rows into dst[col]. dst and src do not overlap, and op is not Square.
func ReduceColumns(op Op, dst, src Floats, rows, cols, stride int) {
	if cols <= 0 {
		return
	}
	if stride == 1 && cols == 1 {
		ReduceRows(op, dst, src, 1, rows)
		return
	}
	_, _ = dst.at(cols-1), src.From((rows-1)*stride).at(cols-1)
	var partials Floats
	if rows > leafHeight() {
		buffer := partialsPool.Get().(*Floats)
		defer partialsPool.Put(buffer)
		n := 0
		for height := leafHeight(); height < rows; height *= columnParts {
			n += columnParts * partialStride(min(cols, columnWidth))
		}
		partials = Double.Scratch(buffer, n).As(src.precision, n)
	}
	for col := 0; col < cols; col += columnWidth {
		reduceByParts(op, dst.Upto(min(col+columnWidth, cols)).From(col), src.From(col), rows, stride, partials)
	}
}

var partialsPool = sync.Pool{New: func() any { return new(Floats) }}

// partialStride starts each row of partial results on a cache line.
func partialStride(cols int) int { return roundUp(cols, 16) }

func leafHeight() int {
	if active == isaGo {
		return columnParts
	}
	return columnHeight
}

// reduceByParts folds parts of the rows into partials, and then folds those.
func reduceByParts(op Op, dst, src Floats, rows, stride int, partials Floats) {
	if height := leafHeight(); rows > height {
		for height*columnParts < rows {
			height *= columnParts
		}
		parts, width := 0, partialStride(dst.n)
		for top := 0; top < rows; top, parts = top+height, parts+1 {
			part := partials.From(parts * width).Upto(dst.n)
			reduceByParts(op, part, src.From(top*stride), min(height, rows-top), stride, partials.From(columnParts*width))
		}
		src, rows, stride = partials, parts, width
	}
	if active != isaGo {
		activeFolds(src.precision).columns(dst.at(0), src.at(0), rows, dst.n, stride, foldNumbers[op], 0)
		return
	}
	dst.CopyFrom(src)
	for row := 1; row < rows; row++ {
		foldRowPlain(op, dst, src.From(row*stride))
	}
}

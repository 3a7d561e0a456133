package kernel

import (
	"sync"
	"unsafe"
)

// folds are the reduction kernels of one instruction set. If ahead is 1, longRows prefetches.
type folds[T Float] struct {
	shortRows, longRows, columns func(dst, src *T, rows, cols, stride, op, ahead int)
}

// foldNumbers are the numbers by which the kernels know their ops.
var foldNumbers = [...]int{Add: 0, Mul: 1, Max: 2, Min: 3}

var (
	folds32 [isaCount]folds[float32]
	folds64 [isaCount]folds[float64]
)

func activeFolds[T Float]() *folds[T] {
	if sizeOf[T]() == 4 {
		return (*folds[T])(unsafe.Pointer(&folds32[active]))
	}
	return (*folds[T])(unsafe.Pointer(&folds64[active]))
}

// These keep every chain of additions short, which keeps sums accurate, and every call too.
const (
	shortRowVectors = 32
	longRowVectors  = 2048
	columnHeight    = 128
	columnWidth     = 4096
	columnParts     = 16
)

// ReduceRows folds each row of the contiguous rows × cols matrix src into dst[row].
// op is Add, Mul, Max or Min, and cols is at least 1. A float32 sum of any length is
// as accurate as a pairwise one. A row's result does not depend on the other rows.
func ReduceRows[T Float](op Op, dst, src []T, rows, cols int) {
	if rows <= 0 {
		return
	}
	_, _ = dst[rows-1], src[(rows-1)*cols:][cols-1]
	longest := longRowVectors * max(lanes[T](), 1)
	switch {
	case cols == 1:
		copy(dst, src[:rows])
	case cols > longest:
		for row := range rows {
			reduceByHalves(op, dst[row:], src[row*cols:][:cols], longest)
		}
	case active == isaGo:
		for row := range rows {
			dst[row] = foldPlain(op, src[row*cols:][:cols])
		}
	default:
		kernel := activeFolds[T]().longRows
		if cols <= shortRowVectors*lanes[T]() {
			kernel = activeFolds[T]().shortRows
		}
		band, ahead := bandOf(rows, cols), 0
		if cap(src) >= StreamBytes/sizeOf[T]() {
			ahead = 1
		}
		for row := 0; row < rows; row += band {
			kernel(&dst[row], &src[row*cols], min(band, rows-row), cols, cols, foldNumbers[op], ahead)
		}
	}
}

// reduceByHalves folds a very long row into dst[0].
func reduceByHalves[T Float](op Op, dst, row []T, longest int) {
	half := (len(row)/2 + longest - 1) &^ (longest - 1)
	ReduceRows(op, dst, row, 1, half)
	first := dst[0]
	ReduceRows(op, dst, row[half:], 1, len(row)-half)
	dst[0] = T(op.At(float64(first), float64(dst[0])))
}

// ReduceColumns is ReduceRows along the other axis: it folds src[row*stride+col]
// over the rows into dst[col]. dst and src do not overlap.
func ReduceColumns[T Float](op Op, dst, src []T, rows, cols, stride int) {
	if cols <= 0 {
		return
	}
	if stride == 1 && cols == 1 {
		ReduceRows(op, dst, src, 1, rows)
		return
	}
	_, _ = dst[cols-1], src[(rows-1)*stride:][cols-1]
	var partials []T
	if rows > leafHeight() {
		buffer := partialsPool.Get().(*[]float64)
		defer partialsPool.Put(buffer)
		n := 0
		for height := leafHeight(); height < rows; height *= columnParts {
			n += columnParts * partialStride(min(cols, columnWidth))
		}
		if len(*buffer) < n {
			*buffer = Private[float64](n)
		}
		partials = unsafe.Slice((*T)(unsafe.Pointer(&(*buffer)[0])), n)
	}
	for col := 0; col < cols; col += columnWidth {
		reduceByParts(op, dst[col:min(col+columnWidth, cols)], src[col:], rows, stride, partials)
	}
}

var partialsPool = sync.Pool{New: func() any { return new([]float64) }}

// partialStride starts each row of partial results on a cache line.
func partialStride(cols int) int { return roundUp(cols, 16) }

func leafHeight() int {
	if active == isaGo {
		return columnParts
	}
	return columnHeight
}

// reduceByParts folds parts of the rows into partials, and then folds those.
func reduceByParts[T Float](op Op, dst, src []T, rows, stride int, partials []T) {
	if height := leafHeight(); rows > height {
		for height*columnParts < rows {
			height *= columnParts
		}
		parts, width := 0, partialStride(len(dst))
		for top := 0; top < rows; top, parts = top+height, parts+1 {
			part := partials[parts*width:][:len(dst)]
			reduceByParts(op, part, src[top*stride:], min(height, rows-top), stride, partials[columnParts*width:])
		}
		src, rows, stride = partials, parts, width
	}
	if active != isaGo {
		activeFolds[T]().columns(&dst[0], &src[0], rows, len(dst), stride, foldNumbers[op], 0)
		return
	}
	copy(dst, src)
	for row := 1; row < rows; row++ {
		eachPair(op, dst, dst, src[row*stride:])
	}
}

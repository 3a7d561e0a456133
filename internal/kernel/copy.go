package kernel

import "unsafe"

// Strides are the distances, in elements, between a matrix's rows and between its columns.
type Strides struct{ Row, Col int }

// moves are the routines that copy a matrix with a column stride of 0 or 1. They need
// none of a Machine's memory.
var moves = [2][2]Step{{Load(Splat, 0), Store(Vector, 1)}, {Load(Vector, 0), Store(Vector, 1)}}

// Below this many elements a plain loop beats setting up a kernel.
const fewElements = 24

// Copy copies a rows × cols matrix, bit for bit, from src[at] onwards into rows of dst
// that are dstStride apart. The strides of src may be zero or negative.
func Copy(dst Floats, dstStride int, src Floats, at int, from Strides, rows, cols int) {
	if rows <= 0 || cols <= 0 {
		return
	}
	down, across := (rows-1)*from.Row, (cols-1)*from.Col
	_, _ = src.at(at+min(down, 0)+min(across, 0)), src.at(at+max(down, 0)+max(across, 0))
	_ = dst.From((rows - 1) * dstStride).at(cols - 1)
	if dstStride == cols && (cols == 1 || from.Row == cols*from.Col) {
		if cols == 1 {
			from.Col = from.Row
		}
		rows, cols, from.Row = 1, rows*cols, 0
	}
	vectors, streams := active != isaGo && rows*cols > fewElements, 2*rows*cols >= dst.precision.Within(StreamBytes)
	// Go's copy beats AVX2's machine on long rows, whose ends need a second pass.
	hasLongRows := active == isaAVX2 && cols >= depth*dst.precision.lanes()
	switch {
	case from.Col == 1 && rows == 1:
		dst.Upto(cols).CopyFrom(src.From(at))
	case vectors && uint(from.Col) <= 1 && from.Row >= 0 && (from.Col == 0 || streams || !hasLongRows):
		operands := [...]Operand{{src.From(at), from.Row}, {dst, dstStride}}
		var links [3]link
		routine := moves[from.Col]
		if streams {
			routine[0], routine[1] = routine[0].Streaming(), routine[1].Streaming()
		}
		coverGrid(&sweep{precision: dst.precision, routine: routine[:], operands: unsafe.Pointer(&operands), links: &links[0]}, rows, cols)
	case from.Col == 1 && cols > 8:
		for row := range rows {
			dst.From(row * dstStride).Upto(cols).CopyFrom(src.From(at + row*from.Row))
		}
	case vectors && from.Row == 1 && from.Col > 0 && min(rows, cols) > 4:
		transpose(dst, dstStride, src.From(at), from.Col, cols, rows)
	default:
		copyByBlocks(dst, dstStride, src, at, from, rows, cols)
	}
}

// copyByBlocks keeps what it has fetched in cache, whichever way the strides run.
func copyByBlocks(dst Floats, dstStride int, src Floats, at int, from Strides, rows, cols int) {
	const side, narrow = 128, 8
	gather := gatherStrided[float64]
	if dst.precision == Single {
		gather = gatherStrided[float32]
	}
	if cols < narrow && rows > cols {
		for top := 0; top < rows; top += side {
			for col := range cols {
				gather(dst.at(top*dstStride+col), dstStride, src.at(at+top*from.Row+col*from.Col), from.Row, min(side, rows-top))
			}
		}
		return
	}
	width := cols
	if rows > 1 && max(from.Row, -from.Row) < max(from.Col, -from.Col) {
		width = side
	}
	for left := 0; left < cols; left += width {
		for row := range rows {
			first, step, n := left, 1, min(width, cols-left)
			if from.Col < 0 && from.Row > 0 { // processors fetch ahead best when reads go one way
				first, step = left+n-1, -1
			}
			gather(dst.at(row*dstStride+first), step, src.at(at+row*from.Row+first*from.Col), step*from.Col, n)
		}
	}
}

// gatherStrided copies n strided elements, the quarters side by side, as in reduceLongRow.
// Its caller has checked the bounds, which would otherwise take most of its time.
func gatherStrided[T Float](to unsafe.Pointer, dstStride int, from unsafe.Pointer, srcStride, n int) {
	dstStride, srcStride = dstStride*int(PrecisionOf[T]()), srcStride*int(PrecisionOf[T]())
	move := func(dst, src int) { *(*T)(unsafe.Add(to, dst)) = *(*T)(unsafe.Add(from, src)) }
	quarter := n / 4
	for i := 4 * quarter; i < n; i++ {
		move(i*dstStride, i*srcStride)
	}
	dstQuarter, srcQuarter := quarter*dstStride, quarter*srcStride
	dstLast, srcLast := 3*dstQuarter, 3*srcQuarter
	for range quarter {
		move(0, 0)
		move(dstQuarter, srcQuarter)
		move(2*dstQuarter, 2*srcQuarter)
		move(dstLast, srcLast)
		to, from = unsafe.Add(to, dstStride), unsafe.Add(from, srcStride)
	}
}

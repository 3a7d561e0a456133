package kernel

// ReduceRows folds each row of the contiguous rows × cols matrix src into dst[row].
// op is Add, Mul, Max or Min, and cols is at least 1. A float32 sum of any length is
// as accurate as a pairwise one. A row's result does not depend on the other rows.
func ReduceRows[T Float](op Op, dst, src []T, rows, cols int) {
	for row := range rows {
		dst[row] = fold(op, src[row*cols:], cols, 1)
	}
}

// ReduceColumns is ReduceRows along the other axis: it folds src[row*stride+col]
// over the rows into dst[col].
func ReduceColumns[T Float](op Op, dst, src []T, rows, cols, stride int) {
	for col := range cols {
		dst[col] = fold(op, src[col:], rows, stride)
	}
}

func fold[T Float](op Op, src []T, n, stride int) T {
	total := float64(src[0])
	for i := 1; i < n; i++ {
		total = op.At(total, float64(src[i*stride]))
	}
	return T(total)
}

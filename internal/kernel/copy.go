package kernel

// Strides are the distances, in elements, between a matrix's rows and between its columns.
type Strides struct{ Row, Col int }

// Copy copies a rows × cols matrix, bit for bit, from src[at] onwards into rows of dst
// that are dstStride apart. The strides of src may be zero or negative.
func Copy[T Float](dst []T, dstStride int, src []T, at int, from Strides, rows, cols int) {
	for row := range rows {
		for col := range cols {
			dst[row*dstStride+col] = src[at+row*from.Row+col*from.Col]
		}
	}
}

package nn

import (
	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/finite"
	"github.com/adjoint/adjoint/internal/kernel"
)

func isInteger(t *graph.Tensor) bool { return graph.Data[int32](t) != nil }

// firstNonFinite returns the position of a NaN or an infinity, or -1.
func firstNonFinite(t *graph.Tensor) int {
	if data := graph.Data[float32](t); data != nil {
		return finite.FirstNot(data)
	}
	return finite.FirstNot(graph.Data[float64](t))
}

// first returns the first element of a tensor of floats.
func first(t *graph.Tensor) float64 {
	if data := graph.Data[float32](t); data != nil {
		return float64(data[0])
	}
	return graph.Data[float64](t)[0]
}

// rowSize returns the number of elements in each row.
func rowSize(shape []int) int {
	size := 1
	for _, n := range shape[1:] {
		size *= n
	}
	return size
}

// roomForRows returns zeros for so many rows like t's, which are integers if t's are.
func roomForRows(t *graph.Tensor, rows int, p graph.Precision) *graph.Tensor {
	shape := t.Shape()
	shape[0] = rows
	if isInteger(t) {
		return graph.NewTensor(make([]int32, rows*rowSize(shape)), shape...)
	}
	return graph.Zeros(p, shape...)
}

// gather fills dst with the given rows of src, converted to its type.
func gather(dst, src *graph.Tensor, rows []int) {
	width := dst.Size() / max(len(rows), 1)
	if data := graph.Data[int32](dst); data != nil {
		convertRows(data, graph.Data[int32](src), rows, width)
	} else if data := graph.Data[float32](dst); data != nil {
		gatherFloats[float32, float64](data, src, rows, width)
	} else {
		gatherFloats[float64, float32](graph.Data[float64](dst), src, rows, width)
	}
}

func gatherFloats[Same, Other kernel.Float](dst []Same, src *graph.Tensor, rows []int, width int) {
	if same := graph.Data[Same](src); same != nil {
		kernel.GatherRows(dst, same, rows, width)
	} else {
		convertRows(dst, graph.Data[Other](src), rows, width)
	}
}

func convertRows[D, S graph.Element](dst []D, src []S, rows []int, width int) {
	if width == 1 {
		for i, row := range rows {
			dst[i] = D(src[row])
		}
		return
	}
	for i, row := range rows {
		convert(dst[i*width:], src[row*width:][:width])
	}
}

func convert[D, S graph.Element](dst []D, src []S) {
	dst = dst[:len(src)]
	for i, v := range src {
		dst[i] = D(v)
	}
}

// countFrom fills rows with start, start+1 and so on.
func countFrom(rows []int, start int) []int {
	for i := range rows {
		rows[i] = start + i
	}
	return rows
}

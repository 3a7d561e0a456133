package data

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/kernel"
)

// Arrays is a set of examples that all have one shape: images, or the rows of an array.
// Pixels are held as bytes until [Arrays.Fill] asks for them.
type Arrays struct {
	// Shape is that of one example. An image is [height width] or [height width channels].
	Shape []int
	// Pixels reports that the examples are bytes, which Fill divides by 255.
	Pixels bool
	// Targets has one number for each example: an index into Classes where there are any,
	// and otherwise the number in the file.
	Targets []float64
	// Classes is set when the file says that the targets are classes (they are folders, text,
	// one-hot rows or IDX labels).
	Classes []string
	// Names holds the path of each image file.
	Names []string
	// Test is the test set that came with the data, if any.
	Test *Arrays
	// Notices are remarks for the user, such as which files were skipped.
	Notices []string

	x *ndarray
}

// Len returns the number of examples.
func (a *Arrays) Len() int { return a.x.shape[0] }

// Width returns the number of elements in one example.
func (a *Arrays) Width() int { return elementCount(a.Shape) }

func elementCount(shape []int) int {
	count := 1
	for _, n := range shape {
		count *= n
	}
	return count
}

// Fill overwrites x, a float32 or float64 tensor of len(rows) × Width elements, with those
// examples. Pixels are divided by 255. It allocates nothing, and is safe for concurrent use.
func (a *Arrays) Fill(x *graph.Tensor, rows []int) {
	if single := graph.Data[float32](x); single != nil {
		fillExamples(single, a, rows)
	} else {
		fillExamples(graph.Data[float64](x), a, rows)
	}
}

func fillExamples[T float32 | float64](dst []T, a *Arrays, rows []int) {
	width := a.Width()
	if len(dst) != len(rows)*width {
		panic(&graph.Error{Op: "fill", Err: fmt.Errorf("%d rows of %d numbers do not fit a tensor of %d floats", len(rows), width, len(dst))})
	}
	if a.Pixels {
		kernel.GatherPixels(dst, a.x.bytes, rows, width)
		return
	}
	for i, row := range rows {
		copyElements(dst[i*width:][:width], a.x, row*width)
	}
}

// Raw returns a copy of every example, as [Len, Width], with the numbers that the file
// holds: pixels run from 0 to 255, which is how a saved model takes them.
func (a *Arrays) Raw(p graph.Precision) *graph.Tensor {
	t := graph.Zeros(p, a.Len(), a.Width())
	if p == graph.Float32 {
		copyElements(graph.Data[float32](t), a.x, 0)
	} else {
		copyElements(graph.Data[float64](t), a.x, 0)
	}
	return t
}

// newArrays takes the first axis of x as the examples, and checks them against the config.
func newArrays(x *ndarray, config arraysConfig) (*Arrays, error) {
	switch {
	case x.text != nil:
		return nil, fmt.Errorf("the array of shape %v holds text, not numbers", x.shape)
	case len(x.shape) == 0 || elementCount(x.shape) == 0:
		return nil, fmt.Errorf("an array of shape %v holds no examples", x.shape)
	}
	a := &Arrays{Shape: x.shape[1:], Pixels: x.bytes != nil && len(x.shape) >= 3, x: x}
	if len(a.Shape) == 0 {
		a.Shape = []int{1}
	}
	if config.Shape != nil {
		if !sameLayout(a.Shape, config.Shape) {
			return nil, fmt.Errorf("the array has shape %v, but its first axis must count examples of shape %v", x.shape, config.Shape)
		}
		if config.Pixels && x.bytes == nil {
			return nil, fmt.Errorf("pixels are needed, but the array of shape %v is not of uint8: save it as bytes from 0 to 255", x.shape)
		}
		a.Shape, a.Pixels = slices.Clone(config.Shape), config.Pixels
	}
	if at := max(firstInfinite(x.f32), firstInfinite(x.f64)); at >= 0 {
		return nil, fmt.Errorf("row %d holds an infinite number", at/a.Width())
	}
	return a, nil
}

// sameLayout allows axes of size 1 and flattening, which do not move any element.
func sameLayout(a, b []int) bool {
	isOne := func(n int) bool { return n == 1 }
	a, b = slices.DeleteFunc(slices.Clone(a), isOne), slices.DeleteFunc(slices.Clone(b), isOne)
	return slices.Equal(a, b) || (min(len(a), len(b)) == 1 && elementCount(a) == elementCount(b))
}

func firstInfinite[T float32 | float64](values []T) int {
	for i, v := range values {
		if math.IsInf(float64(v), 0) {
			return i
		}
	}
	return -1
}

// className writes a number as a table would: 3, not 3.0.
func className(label float64) string { return strconv.FormatFloat(label+0, 'f', -1, 64) }

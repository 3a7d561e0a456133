package data

import (
	"fmt"
	"math"
	"slices"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/kernel"
)

// An arraySet is a set of examples that all have one shape: images, or the rows of an array.
// Pixels are held as bytes until Fill asks for them.
type arraySet struct {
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
	Test *arraySet
	// Notices are remarks for the user, such as which files were skipped.
	Notices []string

	x *ndarray
}

// Len returns the number of examples.
func (a *arraySet) Len() int { return a.x.shape[0] }

// Width returns the number of elements in one example.
func (a *arraySet) Width() int { return elementCount(a.Shape) }

func elementCount(shape []int) int {
	count := 1
	for _, n := range shape {
		count *= n
	}
	return count
}

// Fill overwrites x, a float32 or float64 tensor of len(rows) × Width elements, with those
// examples. Pixels are divided by 255. It allocates nothing, and is safe for concurrent use.
func (a *arraySet) Fill(x *graph.Tensor, rows []int) {
	if single := graph.Data[float32](x); single != nil {
		fillExamples(single, a, rows)
	} else {
		fillExamples(graph.Data[float64](x), a, rows)
	}
}

func fillExamples[T float32 | float64](dst []T, a *arraySet, rows []int) {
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
func (a *arraySet) Raw(p graph.Precision) *graph.Tensor {
	t := graph.Zeros(p, a.Len(), a.Width())
	if p == graph.Float32 {
		copyElements(graph.Data[float32](t), a.x, 0)
	} else {
		copyElements(graph.Data[float64](t), a.x, 0)
	}
	return t
}

// describeArrays takes the first axis of an array as the examples, and checks them against the
// config. The result has no elements yet.
func describeArrays(shape []int, isText, isBytes bool, config arraysConfig) (*arraySet, error) {
	switch {
	case isText:
		return nil, fmt.Errorf("the array of shape %v holds text, not numbers", shape)
	case len(shape) == 0 || elementCount(shape) == 0:
		return nil, fmt.Errorf("an array of shape %v holds no examples", shape)
	}
	a := &arraySet{Shape: shape[1:], Pixels: isBytes && len(shape) >= 3}
	if len(a.Shape) == 0 {
		a.Shape = []int{1}
	}
	if config.Shape != nil {
		if !sameLayout(a.Shape, config.Shape) {
			return nil, fmt.Errorf("the array has shape %v, but its first axis must count examples of shape %v", shape, config.Shape)
		}
		if config.Pixels && !isBytes {
			return nil, fmt.Errorf("pixels are needed, but the array of shape %v is not of uint8: save it as bytes from 0 to 255", shape)
		}
		if a.Pixels && !config.Pixels {
			return nil, fmt.Errorf("the array of shape %v is uint8 pixels, but the model was not trained on such: save it as floats, on the scale of the training data", shape)
		}
		a.Shape, a.Pixels = slices.Clone(config.Shape), config.Pixels
	}
	return a, nil
}

// checkFinite allows NaN, which is a missing value. The file has so many rows before these.
func (a *arraySet) checkFinite(rowsBefore int) error {
	if at := max(firstInfinite(a.x.f32), firstInfinite(a.x.f64)); at >= 0 {
		return fmt.Errorf("row %d holds an infinite number", rowsBefore+at/a.Width())
	}
	return nil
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

package nn

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/adjoint/adjoint/graph"
)

// Examples are rows of inputs with their targets. They can be held in any form, such as
// bytes for pixels and indices for categories, since only a batch at a time becomes tensors.
type Examples interface {
	// Len returns the number of rows.
	Len() int
	// NewBatch returns inputs and targets with room for so many rows on their first axis.
	// Class numbers are int32, and floats have the given precision.
	NewBatch(rows int, p graph.Precision) (x, y *graph.Tensor)
	// Fill overwrites x and y, which have room for exactly these rows, with them. Several
	// goroutines call it at once, and the same rows always give the same numbers.
	Fill(x, y *graph.Tensor, rows []int)
}

// NewExamples returns the rows of two tensors, without a copy. The targets y are class
// numbers from 0, best as int32, or the numbers to learn.
func NewExamples(x, y *graph.Tensor) (Examples, error) {
	if x == nil || y == nil {
		return nil, errors.New("examples need both inputs and targets")
	}
	xShape, yShape := x.Shape(), y.Shape()
	if len(xShape) == 0 || len(yShape) == 0 || xShape[0] != yShape[0] {
		return nil, fmt.Errorf("inputs of shape %v and targets of shape %v do not have the same number of rows", xShape, yShape)
	}
	return &tensorExamples{x, y, xShape[0]}, nil
}

type tensorExamples struct {
	x, y *graph.Tensor
	rows int
}

func (e *tensorExamples) Len() int { return e.rows }

func (e *tensorExamples) NewBatch(rows int, p graph.Precision) (x, y *graph.Tensor) {
	return roomForRows(e.x, rows, p), roomForRows(e.y, rows, p)
}

func (e *tensorExamples) Fill(x, y *graph.Tensor, rows []int) {
	gather(x, e.x, rows)
	gather(y, e.y, rows)
}

// Subset returns a view of some rows, in the order given. It panics with a [*graph.Error]
// if one is out of range.
func Subset(examples Examples, rows []int) Examples {
	for _, row := range rows {
		if row < 0 || row >= examples.Len() {
			fail("subset", "row %d is not among %d examples", row, examples.Len())
		}
	}
	if outer, ok := examples.(*subset); ok {
		return &subset{outer.Examples, outer.appendRows(make([]int, 0, len(rows)), rows)}
	}
	return &subset{examples, slices.Clone(rows)}
}

type subset struct {
	Examples
	rows []int
}

var rowBuffers = sync.Pool{New: func() any { return new([]int) }}

func (s *subset) Len() int { return len(s.rows) }

func (s *subset) Fill(x, y *graph.Tensor, rows []int) {
	buffer := rowBuffers.Get().(*[]int)
	*buffer = s.appendRows((*buffer)[:0], rows)
	s.Examples.Fill(x, y, *buffer)
	rowBuffers.Put(buffer)
}

func (s *subset) appendRows(dst, rows []int) []int {
	for _, row := range rows {
		dst = append(dst, s.rows[row])
	}
	return dst
}

// evenSample returns at most so many of the examples, evenly spaced.
func evenSample(examples Examples, most int) Examples {
	rows := make([]int, min(examples.Len(), most))
	for i := range rows {
		rows[i] = int(int64(i) * int64(examples.Len()) / int64(len(rows)))
	}
	return Subset(examples, rows)
}

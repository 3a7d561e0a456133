package nn

import (
	"errors"
	"fmt"
	"slices"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/nn/feature"
)

// chunkSizes are the only numbers of rows that a predictor compiles for. More rows go in
// several chunks, and a chunk that is not full repeats its last row.
var chunkSizes = [...]int{1, 2, 4, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256}

// chunk is one caller's room for inputs and results.
type chunk struct {
	x   *graph.Tensor
	in  [1]*graph.Tensor // during a run: x, or the caller's rows if they need no change
	out []*graph.Tensor
	// outShape is out's shape, and rowShape that of the raw rows that x was made for.
	outShape, rowShape []int
}

// Predict answers for raw rows, whose first axis counts them: numbers in their own units,
// a category as its index, NaN for a missing value, pixels from 0 to 255. Without
// preprocessing they go to the model as they are.
//
// A classifier gives each row a probability for every class, and a regression gives values
// in the target's units. The result is float32 if the rows are, and otherwise float64.
func (p *Predictor) Predict(rows *graph.Tensor) (*graph.Tensor, error) { return p.run(nil, rows) }

// PredictInto is [Predictor.Predict] into a tensor of floats that has the result's shape.
// It allocates nothing.
func (p *Predictor) PredictInto(out, rows *graph.Tensor) error {
	if out == nil || isInteger(out) {
		return errors.New("predictions need a tensor of floats to go into")
	}
	_, err := p.run(out, rows)
	return err
}

func (p *Predictor) run(out, rows *graph.Tensor) (*graph.Tensor, error) {
	if rows == nil {
		return nil, errors.New("there are no rows to predict from")
	}
	shape := rows.Shape()
	switch {
	case len(shape) == 0:
		return nil, errors.New("rows need an axis that counts them, but they are a scalar")
	case p.features > 0 && (len(shape) < 2 || rowSize(shape) != p.features):
		return nil, fmt.Errorf("the model takes rows of shape [n %d], not %v", p.features, slices.Clone(shape))
	}
	job := prediction{p, rows, out, shape[0]}
	err := job.runCompiled(shape[1:])
	if errors.Is(err, graph.ErrLiveValue) {
		err = job.runEager(shape[1:])
	}
	if err != nil {
		return nil, err
	}
	return job.out, nil
}

// prediction is one call's work.
type prediction struct {
	*Predictor
	rows, out *graph.Tensor
	count     int
}

func (p *prediction) runCompiled(rowShape []int) error {
	if p.predict.branches.Load() {
		return graph.ErrLiveValue
	}
	// With no rows, one chunk still runs, to find the result's shape.
	for at := 0; at == 0 || at < p.count; {
		n := min(p.count-at, chunkSizes[len(chunkSizes)-1])
		i, _ := slices.BinarySearch(chunkSizes[:], n)
		c, _ := p.scratch[i].Get().(*chunk)
		if c == nil || !slices.Equal(c.rowShape, rowShape) || isInteger(c.x) != p.takesIntegers() {
			c = p.newChunk(chunkSizes[i], rowShape)
		}
		c.in[0] = p.rows
		if p.encoder != nil || p.count != chunkSizes[i] {
			c.in[0] = c.x
			p.encode(c.x, chunkSizes[i], at, n)
		}
		err := p.predict.runCompiled(&c.out, c.in[:])
		c.in[0] = nil
		if err != nil {
			return err
		}
		if err := p.collect(c, at, n); err != nil {
			return err
		}
		p.scratch[i].Put(c)
		at += max(n, 1)
	}
	return nil
}

// runEager gives a model that branches on values exactly the caller's rows.
func (p *prediction) runEager(rowShape []int) error {
	size := max(p.count, 1)
	c := p.newChunk(size, rowShape)
	p.encode(c.x, size, 0, p.count)
	if err := p.predict.runEager(&c.out, []*graph.Tensor{c.x}); err != nil {
		return err
	}
	return p.collect(c, 0, p.count)
}

func (p *prediction) takesIntegers() bool { return p.encoder == nil && isInteger(p.rows) }

func (p *prediction) newChunk(size int, rowShape []int) *chunk {
	c := &chunk{rowShape: slices.Clone(rowShape)}
	if p.encoder != nil {
		c.x = graph.Zeros(p.precision, size, p.inputs)
	} else {
		c.x = roomForRows(p.rows, size, p.precision)
	}
	return c
}

// encode fills x, which has room for size rows, with n rows from at.
func (p *prediction) encode(x *graph.Tensor, size, at, n int) {
	if n == 0 {
		return
	}
	width, rawWidth := x.Size()/size, p.rows.Size()/p.count
	lo, hi := at*rawWidth, (at+n)*rawWidth
	if data := graph.Data[float32](x); data != nil {
		encodeRange(p.encoder, data[:n*width], p.rows, lo, hi)
		repeatRow(data[(n-1)*width:], width)
	} else if data := graph.Data[float64](x); data != nil {
		encodeRange(p.encoder, data[:n*width], p.rows, lo, hi)
		repeatRow(data[(n-1)*width:], width)
	} else {
		data := graph.Data[int32](x)
		copy(data, graph.Data[int32](p.rows)[lo:hi])
		repeatRow(data[(n-1)*width:], width)
	}
}

// repeatRow fills data with its first row.
func repeatRow[T graph.Element](data []T, width int) {
	for at := width; at < len(data); at += width {
		copy(data[at:], data[:width])
	}
}

// encodeRange converts src's elements from lo to hi, through an encoder if there is one.
func encodeRange[D float32 | float64](encoder *feature.Encoder, dst []D, src *graph.Tensor, lo, hi int) {
	if same := graph.Data[D](src); same != nil && encoder == nil {
		copy(dst, same[lo:hi])
	} else if data := graph.Data[float32](src); data != nil {
		encodeSlice(encoder, dst, data[lo:hi])
	} else if data := graph.Data[float64](src); data != nil {
		encodeSlice(encoder, dst, data[lo:hi])
	} else {
		encodeSlice(encoder, dst, graph.Data[int32](src)[lo:hi])
	}
}

func encodeSlice[D float32 | float64, S graph.Element](encoder *feature.Encoder, dst []D, src []S) {
	if encoder != nil {
		feature.Encode(encoder, dst, src)
	} else {
		convert(dst, src)
	}
}

// collect copies a chunk's first n results to the rows from at.
func (p *prediction) collect(c *chunk, at, n int) error {
	if c.outShape == nil {
		c.outShape = c.out[0].Shape()
	}
	width := rowSize(c.outShape)
	if p.out == nil {
		p.out = p.newOut(c.outShape, width)
	} else if shape := p.out.Shape(); len(shape) == 0 || shape[0] != p.count || !slices.Equal(shape[1:], c.outShape[1:]) {
		return fmt.Errorf("predictions of shape %v do not go into shape %v", append([]int{p.count}, c.outShape[1:]...), slices.Clone(shape))
	}
	if data := graph.Data[float32](p.out); data != nil {
		decodeRange(p.Predictor, data[at*width:][:n*width], c.out[0])
	} else {
		decodeRange(p.Predictor, graph.Data[float64](p.out)[at*width:][:n*width], c.out[0])
	}
	return nil
}

func (p *prediction) newOut(chunkShape []int, width int) *graph.Tensor {
	shape := append(make([]int, 0, 8), chunkShape...)
	shape[0] = p.count
	if graph.Data[float32](p.rows) != nil {
		return graph.NewTensor(make([]float32, p.count*width), shape...)
	}
	return graph.NewTensor(make([]float64, p.count*width), shape...)
}

// decodeRange fills dst from the start of src, in the target's units.
func decodeRange[D float32 | float64](p *Predictor, dst []D, src *graph.Tensor) {
	encodeRange(nil, dst, src, 0, len(dst))
	if p.task == Regress && p.encoder != nil {
		for i, v := range dst {
			dst[i] = D(p.encoder.Target.Decode(float64(v)))
		}
	}
}

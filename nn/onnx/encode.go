package onnx

import (
	"cmp"
	"math"

	"github.com/adjoint/adjoint/nn/feature"
)

// encode does what [feature.Encode] does. It works on all columns at once, with a constant
// for each, so a wide table needs no more nodes than a narrow one.
func (b *builder) encode(x value, e *feature.Encoder, kind elementType) value {
	if e.Pixels {
		return b.op("Div", b.cast(x, kind), b.vector(kind, 255))
	}
	missing := b.test("IsNaN", x)
	numbers := b.standardise(b.cast(x, kind), missing, e.Columns)

	var sources, slots, isText []float64
	anyText := false
	for i, c := range e.Columns {
		anyText = anyText || c.IsText()
		for slot := range c.Inputs() {
			sources, slots, isText = append(sources, float64(i)), append(slots, float64(slot)), append(isText, choose(c.IsText(), 1, 0))
		}
	}
	if !anyText {
		return numbers
	}
	hot := b.test("Equal", b.columns(b.slots(x, missing, e.Columns), sources), b.vector(typeFloat, slots...))
	return b.op("Where", b.vector(typeBool, isText...), b.cast(hot, kind), b.columns(numbers, sources))
}

func (b *builder) standardise(x, missing value, columns []feature.Column) value {
	for _, c := range columns {
		if size := math.Abs(c.Mean) + c.Scale; !c.IsText() && (size > math.MaxFloat32 || c.Scale < 0x1p-126) {
			b.failf("column %q has mean %g and scale %g, which float32 cannot hold; change its units and train again", c.Name, c.Mean, c.Scale)
		}
	}
	// The mean comes off in two parts: rounded to float32, that of a timestamp is a minute out.
	coarse := b.each(x.kind, columns, func(c feature.Column) float64 { return float64(float32(c.Mean)) })
	fine := b.each(x.kind, columns, func(c feature.Column) float64 { return c.Mean - float64(float32(c.Mean)) })
	scale := b.each(x.kind, columns, func(c feature.Column) float64 { return cmp.Or(c.Scale, 1) })
	fill := b.each(x.kind, columns, func(c feature.Column) float64 { return (c.Fill - c.Mean) / cmp.Or(c.Scale, 1) })
	return b.op("Where", missing, fill, b.op("Div", b.op("Sub", b.op("Sub", x, coarse), fine), scale))
}

// slots gives which of its column's inputs each category turns on, or -1 for none.
func (b *builder) slots(x, missing value, columns []feature.Column) value {
	count := b.each(typeFloat, columns, func(c feature.Column) float64 { return float64(len(c.Categories)) })
	other := b.each(typeFloat, columns, func(c feature.Column) float64 { return choose(c.Pooled, len(c.Categories), -1) })
	blank := b.each(typeFloat, columns, func(c feature.Column) float64 { return choose(c.Blank, c.Inputs()-1, -1) })
	isIndex := b.test("Equal", b.op("Floor", b.op("Abs", x)), x)
	listed := b.test("And", isIndex, b.test("Less", x, count))
	return b.op("Where", missing, blank, b.op("Where", listed, x, other))
}

func (b *builder) each(kind elementType, columns []feature.Column, number func(feature.Column) float64) value {
	values := make([]float64, len(columns))
	for i, c := range columns {
		values[i] = number(c)
	}
	return b.vector(kind, values...)
}

func choose(condition bool, yes, no int) float64 {
	if condition {
		return float64(yes)
	}
	return float64(no)
}

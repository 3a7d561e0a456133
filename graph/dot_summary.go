package graph

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// measures are what one or two passes over a node's elements find.
type measures struct {
	least, greatest float64 // of those that are finite
	norm            float64 // NaN unless all are
	nans, infs      int
}

func (m measures) isFinite() bool { return m.nans+m.infs == 0 }

func (d *drawing) measure(at index) measures {
	if r := &d.records[at]; r.tensor == scalar {
		return measuresOf([]float64{r.value})
	}
	defer d.values.Rewind(d.values.Mark())
	elements, err := d.values.Borrow(d.tensorOf(drawOp, at))
	switch check(drawOp, err); {
	case elements.F32 != nil:
		return measuresOf(elements.F32)
	case elements.Ints != nil:
		return measuresOf(elements.Ints)
	default:
		return measuresOf(elements.F64)
	}
}

func measuresOf[T Element](elements []T) measures {
	m := measures{least: math.Inf(1), greatest: math.Inf(-1)}
	for _, element := range elements {
		switch x := float64(element); {
		case x >= m.least && x <= m.greatest:
		case math.IsNaN(x):
			m.nans++
		case math.IsInf(x, 0):
			m.infs++
		default:
			m.least, m.greatest = min(m.least, x), max(m.greatest, x)
		}
	}
	// Gradients that vanish or explode are the ones whose squares would leave the range.
	if scale := max(-m.least, m.greatest); !m.isFinite() {
		m.norm = math.NaN()
	} else if scale > 0 {
		squares := 0.0
		for _, element := range elements {
			x := float64(element) / scale
			squares += x * x
		}
		m.norm = min(scale*math.Sqrt(squares), math.MaxFloat64)
	}
	return m
}

// summary is a node's value in a few words.
type summary struct {
	text     string
	isListed bool // whether the text has every element
	norm     float64
}

func (d *drawing) summarise(at index) summary {
	const mostListed = 4
	n, m := d.node(at), d.measure(at)
	s := summary{isListed: n.Size() <= mostListed, norm: m.norm}
	switch {
	case s.isListed:
		s.text = listElements(n.Tensor().Floats(), n.Shape())
	case m.nans > 0 && m.infs > 0:
		s.text = fmt.Sprintf("%d NaN, %d Inf of %d", m.nans, m.infs, n.Size())
	case m.nans > 0:
		s.text = fmt.Sprintf("%d NaN of %d", m.nans, n.Size())
	case m.infs > 0:
		s.text = fmt.Sprintf("%d Inf of %d", m.infs, n.Size())
	case m.least == m.greatest:
		s.text = "all " + formatNumber(m.least)
	default:
		s.text = formatDigits(m.least, 3) + " to " + formatDigits(m.greatest, 3)
	}
	return s
}

func listElements(elements []float64, shape []int) string {
	switch {
	case len(elements) == 0:
		return "[]"
	case len(shape) == 0:
		return formatNumber(elements[0])
	}
	parts, each := make([]string, shape[0]), len(elements)/shape[0]
	for i := range parts {
		parts[i] = listElements(elements[i*each:][:each], shape[1:])
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

var shortExponent = strings.NewReplacer("e-0", "e-", "e+0", "e", "e+", "e")

func formatNumber(x float64) string { return formatDigits(x, 4) }

// formatDigits rounds to so many significant digits, but writes numbers under a million in full.
func formatDigits(x float64, digits int) string {
	switch size := math.Abs(x); {
	case x == 0:
		return "0" // and not -0
	case size >= math.Pow10(digits-1) && size < 1e6:
		return strconv.FormatFloat(x, 'f', 0, 64)
	default:
		return shortExponent.Replace(strconv.FormatFloat(x, 'g', digits, 64))
	}
}

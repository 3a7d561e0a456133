package graph

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// summary is a node's value in a few numbers.
type summary struct {
	listed          string // every element, if they are few
	least, greatest float64
	norm            float64 // finite if all the elements are
	size            int
	nans, infs      int
}

func (s summary) isFinite() bool { return s.nans+s.infs == 0 }

func (d *drawing) summarise(at index) summary {
	r := &d.records[at]
	if r.tensor == scalar {
		return summaryOf([]float64{r.value}, nil)
	}
	defer d.values.Rewind(d.values.Mark())
	elements, err := d.values.Borrow(d.tensorOf(drawOp, at))
	check(drawOp, err)
	switch shape := d.layoutOf(at).Shape(); {
	case elements.F32 != nil:
		return summaryOf(elements.F32, shape)
	case elements.Ints != nil:
		return summaryOf(elements.Ints, shape)
	default:
		return summaryOf(elements.F64, shape)
	}
}

func summaryOf[T Element](elements []T, shape []int) summary {
	const mostListed = 4
	s := summary{least: math.Inf(1), greatest: math.Inf(-1), size: len(elements)}
	if s.size <= mostListed {
		s.listed = listElements(elements, shape)
	}
	for _, element := range elements {
		switch x := float64(element); {
		case math.IsNaN(x):
			s.nans++
		case math.IsInf(x, 0):
			s.infs++
		default:
			s.least, s.greatest = min(s.least, x), max(s.greatest, x)
		}
	}
	// Gradients that vanish or explode are the ones whose squares would leave the range.
	if scale := max(-s.least, s.greatest); scale > 0 {
		for _, element := range elements {
			x := float64(element) / scale
			s.norm += x * x
		}
		s.norm = min(scale*math.Sqrt(s.norm), math.MaxFloat64)
	}
	if !s.isFinite() {
		s.norm = math.NaN()
	}
	return s
}

func listElements[T Element](elements []T, shape []int) string {
	switch {
	case len(elements) == 0:
		return "[]"
	case len(shape) == 0:
		return formatNumber(float64(elements[0]))
	}
	parts, each := make([]string, shape[0]), len(elements)/shape[0]
	for i := range parts {
		if parts[i] = listElements(elements[i*each:][:each], shape[1:]); len(shape) == 1 && shape[0] > 2 {
			parts[i] = formatDigits(float64(elements[i]), 3)
		}
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

func (s summary) text() string {
	switch {
	case s.listed != "":
		return s.listed
	case s.nans > 0 && s.infs > 0:
		return fmt.Sprintf("%d NaN, %d Inf of %d", s.nans, s.infs, s.size)
	case s.nans > 0:
		return fmt.Sprintf("%d NaN of %d", s.nans, s.size)
	case s.infs > 0:
		return fmt.Sprintf("%d Inf of %d", s.infs, s.size)
	case s.least == s.greatest:
		return "all " + formatNumber(s.least)
	default:
		return formatDigits(s.least, 3) + " to " + formatDigits(s.greatest, 3)
	}
}

func formatNumber(x float64) string { return formatDigits(x, 4) }

// formatDigits rounds to so many significant digits, but writes numbers under a million in full.
func formatDigits(x float64, digits int) string {
	switch size := math.Abs(x); {
	case x == 0:
		return "0" // and not -0
	case size >= math.Pow10(digits-1) && size < 1e6:
		return strconv.FormatFloat(x, 'f', 0, 64)
	default:
		return strings.NewReplacer("e-0", "e-", "e+0", "e", "e+", "e").Replace(strconv.FormatFloat(x, 'g', digits, 64))
	}
}

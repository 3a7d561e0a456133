package feature

import (
	"cmp"
	"math"
	"slices"

	"github.com/adjoint/adjoint/internal/finite"
)

const (
	// MaxCategories is how many of a column's commonest categories get an input of their own.
	MaxCategories = 100
	// medianSample is how many evenly spaced rows a median is taken from, at most.
	medianSample = 1 << 13
)

// Fit returns columns fitted to the given training rows. The columns passed in give names,
// units and, for text, every category; read stores a row's raw values, one for each column.
//
// A missing number is filled with the median, and numbers are then standardised if scale is
// set. A text column keeps its [MaxCategories] commonest categories, in their given order, so
// the fitted column may give a category another index.
func Fit(columns []Column, rows []int, read func(raw []float64, row int), scale bool) []Column {
	fitted := slices.Clone(columns)
	raw := make([]float64, len(columns))
	fills := medians(columns, rows, read)
	tallies := make([]tally, len(columns))
	for i := range columns {
		tallies[i] = tally{low: math.Inf(1), high: math.Inf(-1), counts: make([]int, len(columns[i].Categories))}
	}
	share := 1 / float64(len(rows))
	for _, row := range rows {
		read(raw, row)
		for i, v := range raw {
			tallies[i].add(v, share)
		}
	}
	for i := range fitted {
		if c := &fitted[i]; c.IsText() {
			tallies[i].keepCommonest(c)
		} else {
			tallies[i].center(c, fills[i], share, scale)
		}
	}
	if !scale {
		return fitted
	}
	// Deviations are summed in units of the range, where their squares cannot overflow.
	squares := make([]float64, len(columns))
	for _, row := range rows {
		read(raw, row)
		for i, v := range raw {
			if math.IsNaN(v) {
				v = fitted[i].Fill
			}
			deviation := (v - fitted[i].Mean) * tallies[i].perRange
			squares[i] += deviation * deviation
		}
	}
	for i := range fitted {
		if spread := math.Sqrt(squares[i]*share) / tallies[i].perRange; !fitted[i].IsText() && spread > 0 && finite.Is(spread) {
			fitted[i].Scale = spread
		}
	}
	return fitted
}

// tally sums up one column.
type tally struct {
	missing         int
	counts          []int
	mean, low, high float64
	perRange        float64
}

func (t *tally) add(v, share float64) {
	switch {
	case math.IsNaN(v):
		t.missing++
	case len(t.counts) > 0:
		t.counts[int(v)]++
	default:
		t.mean += v * share
		if v < t.low {
			t.low = v
		}
		if v > t.high {
			t.high = v
		}
	}
}

func (t *tally) center(c *Column, median, share float64, scale bool) {
	c.Fill, c.Mean, c.Scale = median, 0, 1
	if math.IsNaN(median) {
		// The sample held no value, so the mean of the few that there are stands in.
		c.Fill = 0
		if t.low <= t.high {
			c.Fill = t.mean / (1 - float64(t.missing)*share)
		}
	}
	switch {
	case !scale:
	case t.low < t.high:
		c.Mean = t.mean + c.Fill*(float64(t.missing)*share)
		t.perRange = 1 / (t.high/2 - t.low/2)
	default:
		c.Mean = c.Fill
	}
}

func (t *tally) keepCommonest(c *Column) {
	var seen []int
	for category, count := range t.counts {
		if count > 0 {
			seen = append(seen, category)
		}
	}
	slices.SortStableFunc(seen, func(a, b int) int { return cmp.Compare(t.counts[b], t.counts[a]) })
	kept := seen[:min(len(seen), MaxCategories)]
	slices.Sort(kept)
	all := c.Categories
	c.Categories, c.Pooled, c.Blank = nil, len(kept) < len(seen), t.missing > 0
	for _, category := range kept {
		c.Categories = append(c.Categories, all[category])
	}
}

// medians returns each numeric column's median, or NaN where the sample has no value.
func medians(columns []Column, rows []int, read func(raw []float64, row int)) []float64 {
	// Wide data gets a smaller sample, which keeps this copy under 32 MB.
	size := min(len(rows), medianSample, max(1<<22/max(len(columns), 1), 16))
	raw, samples := make([]float64, len(columns)), make([][]float64, len(columns))
	for i := range samples {
		samples[i] = make([]float64, 0, size)
	}
	for k := range size {
		read(raw, rows[int64(k)*int64(len(rows))/int64(size)])
		for i, v := range raw {
			if !math.IsNaN(v) && !columns[i].IsText() {
				samples[i] = append(samples[i], v)
			}
		}
	}
	for i, sample := range samples {
		slices.Sort(sample)
		raw[i] = math.NaN()
		if n := len(sample); n > 0 {
			raw[i] = sample[(n-1)/2]/2 + sample[n/2]/2
		}
	}
	return raw
}

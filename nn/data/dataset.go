package data

import (
	"fmt"
	"slices"
	"sync"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/plural"
	"github.com/adjoint/adjoint/nn"
	"github.com/adjoint/adjoint/nn/feature"
	"github.com/adjoint/adjoint/nn/internal/cell"
)

// Dataset is labelled rows in memory, still raw: pixels are bytes and categories are indices
// until a batch asks for them. It is safe for concurrent use.
type Dataset struct {
	// Name is what messages call the data.
	Name string
	// Columns describes every column of a table that was opened for training.
	Columns []ColumnSummary
	// Notices are remarks for the user on how the data was read.
	Notices []string
	// Test is the test set that came with the data, if any.
	Test *Dataset

	schema  feature.Encoder
	read    func(raw []float64, row int)
	pixels  *arraySet
	targets []float64 // labels, or numbers in their own units
	groups  []int32
}

func (d *Dataset) noticef(format string, args ...any) {
	d.Notices = append(d.Notices, fmt.Sprintf(format, args...))
}

// Len returns the number of rows.
func (d *Dataset) Len() int { return len(d.targets) }

// Classes returns the classes in the order of their labels, or nil for regression.
func (d *Dataset) Classes() []string { return d.schema.Target.Classes }

// Schema returns an encoder that is not fitted: it scales nothing and lists every category.
// With it, [OpenFor] reads a test set before any model is trained.
func (d *Dataset) Schema() *feature.Encoder { return new(d.schema) }

// Row stores a row's raw values in raw, as [Dataset.Schema] describes them, and returns its
// target: a label, or a number in its own units.
func (d *Dataset) Row(raw []float64, row int) (target float64) {
	d.read(raw[:d.schema.Features()], row)
	return d.targets[row]
}

// Splitter returns a splitter of the given rows that keeps the classes' shares, and keeps
// groups together. Its splits hold positions in rows. Nil means all rows.
func (d *Dataset) Splitter(rows []int, seed graph.Seed) nn.Splitter {
	rows = d.orAll(rows)
	s := nn.Splitter{Rows: len(rows), Seed: seed}
	for _, row := range rows {
		if d.Classes() != nil {
			s.Labels = append(s.Labels, int32(d.targets[row]))
		}
		if d.groups != nil {
			s.Groups = append(s.Groups, d.groups[row])
		}
	}
	return s
}

func (d *Dataset) orAll(rows []int) []int {
	if rows == nil {
		rows = make([]int, d.Len())
		for i := range rows {
			rows[i] = i
		}
	}
	return rows
}

// Fit returns the preprocessing that the given training rows call for, and looks at no other
// row. Nil means all rows. With scale set, numeric features and a numeric target are
// standardised. Pixels are never.
func (d *Dataset) Fit(rows []int, scale bool) *feature.Encoder {
	rows = d.orAll(rows)
	e := d.Schema()
	if !e.Pixels {
		e.Columns = feature.Fit(e.Columns, rows, d.read, scale)
	}
	if d.Classes() == nil {
		y := feature.Fit([]feature.Column{{}}, rows, func(raw []float64, row int) { raw[0] = d.targets[row] }, scale)[0]
		e.Target.Mean, e.Target.Scale = y.Mean, y.Scale
	}
	return e
}

// Examples returns all rows as a model with this encoder takes them. They are encoded a batch
// at a time; [nn.Subset] picks some. The encoder comes from [Dataset.Fit] or was given to [OpenFor].
func (d *Dataset) Examples(e *feature.Encoder) (nn.Examples, error) {
	if e.Pixels != d.schema.Pixels || e.Features() != d.schema.Features() || !slices.Equal(e.Target.Classes, d.Classes()) ||
		!slices.EqualFunc(e.Columns, d.schema.Columns, func(a, b feature.Column) bool { return a.Name == b.Name && a.IsText() == b.IsText() }) {
		return nil, fmt.Errorf("the encoder has other features or classes than %s; read the data with OpenFor", d.Name)
	}
	x := &examples{Dataset: d, encoder: e, inputs: e.Inputs(), recodings: d.recodings(e)}
	x.scratch.New = func() any { return new(make([]float64, e.Features())) }
	return x, nil
}

// A recoding gives the encoder's index for each of a text column's categories.
type recoding struct {
	column int
	index  []float64
}

func (d *Dataset) recodings(e *feature.Encoder) []recoding {
	var all []recoding
	for column, c := range d.schema.Columns {
		if !c.IsText() {
			continue
		}
		known := cell.Index{List: e.Columns[column].Categories, Key: cell.ValueKey}
		r := recoding{column: column, index: make([]float64, len(c.Categories))}
		for i, category := range c.Categories {
			r.index[i] = float64(known.Find(category))
		}
		all = append(all, r)
	}
	return all
}

func recode(raw []float64, recodings []recoding) {
	for _, r := range recodings {
		if v := raw[r.column]; v >= 0 {
			raw[r.column] = r.index[int(v)]
		}
	}
}

// UnseenNotice returns a notice that counts the given rows' categories which the encoder does not
// list, or "" if there are none. Nil means all rows.
func (d *Dataset) UnseenNotice(e *feature.Encoder, rows []int) string {
	recodings := d.recodings(e)
	if len(recodings) == 0 {
		return ""
	}
	raw, counts := make([]float64, e.Features()), make([]int, len(e.Columns))
	for _, row := range d.orAll(rows) {
		d.read(raw, row)
		recode(raw, recodings)
		for _, r := range recodings {
			if raw[r.column] == feature.Unseen {
				counts[r.column]++
			}
		}
	}
	return unseenNotice(e.Columns, counts, nil)
}

// unseenNotice may name an example for each column.
func unseenNotice(columns []feature.Column, counts []int, first []string) string {
	var parts []string
	for i, count := range counts {
		if count == 0 {
			continue
		}
		part := fmt.Sprintf("%s in column %s", plural.Count(count, "row"), cell.Quote(columns[i].Name))
		if first != nil {
			part += ", such as " + cell.Quote(first[i])
		}
		if columns[i].Pooled {
			part += " (counting those that were too rare to keep)"
		}
		parts = append(parts, part)
	}
	if parts == nil {
		return ""
	}
	return "categories unseen in training: " + firstFew(parts, 8)
}

type examples struct {
	*Dataset
	encoder   *feature.Encoder
	inputs    int
	recodings []recoding
	scratch   sync.Pool
}

func (e *examples) NewBatch(rows int, p graph.Precision) (x, y *graph.Tensor) {
	if e.Classes() != nil {
		return graph.Zeros(p, rows, e.inputs), graph.NewTensor(make([]int32, rows), rows)
	}
	return graph.Zeros(p, rows, e.inputs), graph.Zeros(p, rows, 1)
}

func (e *examples) Fill(x, y *graph.Tensor, rows []int) {
	if labels := graph.Data[int32](y); labels != nil {
		for i, row := range rows {
			labels[i] = int32(e.targets[row])
		}
	}
	if graph.Data[float32](x) != nil {
		fillBatch[float32](e, x, y, rows)
	} else {
		fillBatch[float64](e, x, y, rows)
	}
}

func fillBatch[T float32 | float64](e *examples, x, y *graph.Tensor, rows []int) {
	if numbers := graph.Data[T](y); numbers != nil {
		for i, row := range rows {
			numbers[i] = T(e.encoder.Target.Encode(e.targets[row]))
		}
	}
	if e.pixels != nil {
		e.pixels.Fill(x, rows)
		return
	}
	// Some rows are gathered at once, so that their cache misses overlap.
	const together = 16
	scratch := e.scratch.Get().(*[]float64)
	defer e.scratch.Put(scratch)
	features, dst := e.encoder.Features(), graph.Data[T](x)
	*scratch = slices.Grow((*scratch)[:0], together*features)
	for ; len(rows) > 0; rows = rows[min(together, len(rows)):] {
		some := rows[:min(together, len(rows))]
		raw := (*scratch)[:len(some)*features]
		for i, row := range some {
			e.read(raw[i*features:][:features], row)
			recode(raw[i*features:], e.recodings)
		}
		feature.Encode(e.encoder, dst[:len(some)*e.inputs], raw)
		dst = dst[len(some)*e.inputs:]
	}
}

package data

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/plural"
	"github.com/adjoint/adjoint/nn/feature"
	"github.com/adjoint/adjoint/nn/internal/cell"
)

// StreamOptions says how to read rows to make predictions for.
type StreamOptions struct {
	TableOptions
	// Keep names a table's columns whose text comes along with each row.
	Keep []string
	// Notice, if not nil, is given remarks for the user. Some come after the last batch.
	Notice func(text string)
}

// Batch is some rows of a [Stream]. Its memory is reused for the next one.
type Batch struct {
	// Rows holds raw values, as a Predictor takes them.
	Rows *graph.Tensor
	// Kept holds, row after row, the text of each column in [StreamOptions.Keep].
	Kept []string
	// Files holds the path of each image file.
	Files []string

	raw, targets []float64
}

// Stream reads rows as a model's encoder expects them, in order and in flat memory.
// A table's columns are matched by name, so their order and extra ones
// do not matter. A model that was trained without a header takes the same number of columns,
// or that number less the target.
func Stream(ctx context.Context, path string, e *feature.Encoder, o StreamOptions) iter.Seq2[*Batch, error] {
	if o.Notice == nil {
		o.Notice = func(string) {}
	}
	return func(yield func(*Batch, error) bool) {
		if isArrays(path) {
			streamArrayBatches(ctx, path, e, o, yield)
			return
		}
		s, err := openTableStream(path, e, o, false)
		if err != nil {
			yield(nil, err)
			return
		}
		defer s.in.close() //nolint:errcheck // it was only read
		s.batches(ctx)(yield)
	}
}

func streamArrayBatches(ctx context.Context, path string, e *feature.Encoder, o StreamOptions, yield func(*Batch, error) bool) {
	if len(o.Keep) > 0 {
		yield(nil, fmt.Errorf("%s is not a table, so it has no columns for --keep", path))
		return
	}
	precision := graph.Float64
	if e.Pixels {
		precision = graph.Float32
	}
	for part, err := range streamArrays(ctx, path, arraysConfigFor(e)) {
		if err == nil {
			err = ctx.Err()
		}
		if err != nil {
			yield(nil, err)
			return
		}
		for _, text := range part.Notices {
			o.Notice(text)
		}
		if !yield(&Batch{Rows: part.Raw(precision), Files: part.Names}, nil) {
			return
		}
	}
}

// A streamColumn is one of the file's columns that the model needs.
type streamColumn struct {
	at     int
	parser cell.Parser
}

type tableStream struct {
	rowScanner
	notice   func(string)
	columns  []feature.Column
	features []streamColumn
	target   *streamColumn // nil when it is not wanted
	classes  []string
	keep     []int

	rows, noTarget int
	lastTotal      int // the last row's line, if it is labelled as a total
	// hollow counts the rows in which every feature is missing.
	hollow, firstHollow int
	unseen, gaps        []int
	firstUnseen         []string
}

func openTableStream(path string, e *feature.Encoder, o StreamOptions, labelled bool) (*tableStream, error) {
	o.Missing = slices.Concat(e.Missing, cleanAll(o.Missing))
	var header []string
	if e.Unnamed == 0 && e.Shape == nil {
		header = e.FeatureNames()
	}
	in, l, err := openTable(path, o.TableOptions, header)
	if err != nil {
		return nil, err
	}
	s := &tableStream{rowScanner: rowScanner{layout: l, in: in}, notice: o.Notice, columns: e.Columns, classes: e.Target.Classes}
	if e.Pixels {
		s.columns = feature.Plain(e.Features()).Columns
	}
	if err := s.bind(e, o, labelled); err != nil {
		return nil, errors.Join(err, in.close())
	}
	for _, text := range l.notices {
		s.notice(text)
	}
	return s, nil
}

// bind finds the model's columns in the file.
func (s *tableStream) bind(e *feature.Encoder, o StreamOptions, labelled bool) error {
	names, err := s.namesFor(e, labelled)
	if err != nil {
		return err
	}
	s.marks = make([]cell.Mark, len(s.names))
	for at, format := range s.formats {
		if !format.text {
			s.marks[at] = s.plainMark(at)
		}
	}
	index, taken := cell.Index{List: names, Key: cell.NameKey}, make([]bool, len(s.names))
	var absent []string
	find := func(c feature.Column) streamColumn {
		column := streamColumn{at: index.Find(c.Name), parser: cell.NewParser(c.IsText(), c.Categories, c.Unit, o.Missing)}
		if column.at < 0 || taken[column.at] {
			absent = append(absent, c.Name)
		} else if taken[column.at] = true; c.IsText() || column.parser.HasMissingCodes() {
			s.marks[column.at] = 0
		}
		return column
	}
	for _, c := range s.columns {
		s.features = append(s.features, find(c))
	}
	if labelled {
		s.target = new(find(feature.Column{Name: e.Target.Name, Categories: e.Target.Classes, Unit: e.Target.Unit}))
	}
	if absent != nil {
		return fmt.Errorf("%s lacks %s that the model needs, %s; %s", s.in.name, plural.Count(len(absent), "column"), cell.List(absent), s.listColumns())
	}
	for _, name := range o.Keep {
		at, err := s.find(s.in.name, name)
		if err != nil {
			return err
		}
		s.keep, s.marks[at] = append(s.keep, at), 0
	}
	s.unseen, s.gaps, s.firstUnseen = make([]int, len(s.columns)), make([]int, len(s.columns)), make([]string, len(s.columns))
	return nil
}

// namesFor returns the file's columns under the names that the model knows them by.
func (s *tableStream) namesFor(e *feature.Encoder, labelled bool) ([]string, error) {
	width, trained := len(s.names), e.Unnamed
	target, _ := strconv.Atoi(e.Target.Name)
	switch {
	case labelled && e.Target.Name == "":
		return nil, fmt.Errorf("%s is a table, but the model was not trained on one, so it knows no target column", s.in.name)
	case e.Shape != nil:
		if trained, target = e.Features(), 0; width != trained {
			return nil, fmt.Errorf("%s has %s, but the model takes %d numbers of shape %v", s.in.name, plural.Count(width, "column"), trained, e.Shape)
		}
	case trained == 0:
		return s.names, nil
	case width == trained-1 && s.padded > 0 && target != trained:
		return nil, fmt.Errorf("the last column of %s is empty, so it is not clear whether the target is among its %d; remove the last separator, or write NA after it", s.in.name, trained)
	case width == trained-1 && labelled:
		return nil, fmt.Errorf("%s has %s, but scoring takes all %d that the model was trained on, with the target", s.in.name, plural.Count(width, "column"), trained)
	case width != trained && width != trained-1:
		return nil, fmt.Errorf("%s has %s, but the model was trained without a header on %d, so it takes that many, or %d without the target", s.in.name, plural.Count(width, "column"), trained, trained-1)
	}
	if s.header {
		s.noticef("%s: the first row is taken for a header, and the columns are matched by position; if it is data, give --header no", s.in.name)
	}
	names := make([]string, 0, width)
	for number := 1; number <= trained; number++ {
		if number != target || width == trained {
			names = append(names, strconv.Itoa(number))
		}
	}
	return names[:width], nil
}

func (s *tableStream) batches(ctx context.Context) iter.Seq2[*Batch, error] {
	return func(yield func(*Batch, error) bool) {
		var text chunk
		batch, row := &Batch{}, make([]float64, len(s.names))
		for {
			err := ctx.Err()
			if err == nil {
				text, err = s.in.next(text.text, s.separator)
			}
			if errors.Is(err, io.EOF) {
				s.finish()
				return
			}
			if err == nil {
				err = s.in.checkText(text)
			}
			for c := (cursor{text: text.text, line: text.line, separator: s.separator}); err == nil && !c.done(); {
				if err = s.readBatch(batch, &c, row); err == nil && len(batch.raw) > 0 && !yield(batch, nil) {
					return
				}
			}
			if err != nil {
				yield(nil, err)
				return
			}
		}
	}
}

func (s *tableStream) readBatch(batch *Batch, c *cursor, row []float64) error {
	const mostRows = 2048 // bounds what a model with many classes makes of one batch
	*batch = Batch{raw: batch.raw[:0], targets: batch.targets[:0], Kept: batch.Kept[:0]}
	rows := 0
	for rows < mostRows {
		plain, line, err := s.scan(c, row)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if s.target != nil {
			y, err := s.readTarget(row[:plain], line)
			if err != nil {
				return err
			}
			if math.IsNaN(y) {
				s.noTarget++
				continue
			}
			batch.targets = append(batch.targets, y)
		}
		if batch.raw, err = s.appendFeatures(batch.raw, row[:plain], line); err != nil {
			return err
		}
		if !slices.ContainsFunc(batch.raw[rows*len(s.features):], func(v float64) bool { return !math.IsNaN(v) }) {
			s.hollow, s.firstHollow = s.hollow+1, cmp.Or(s.firstHollow, line)
		}
		for _, at := range s.keep {
			batch.Kept = append(batch.Kept, strings.TrimSpace(s.fields[at]))
		}
		if s.lastTotal = 0; c.done() && s.in.ended && isTotalLabel(s.fields[0]) {
			s.lastTotal = line
		}
		rows++
	}
	s.rows += rows
	batch.Rows = graph.NewTensor(batch.raw, rows, len(s.features))
	return nil
}

func (s *tableStream) parse(column *streamColumn, plain []float64, line int) (float64, error) {
	if column.at < len(plain) {
		return plain[column.at], nil
	}
	v, err := column.parser.Parse(s.fields[column.at], s.formats[column.at].mark)
	if err != nil {
		return 0, cellError(s.in.name, line, s.names[column.at], err)
	}
	return v, nil
}

func (s *tableStream) readTarget(plain []float64, line int) (float64, error) {
	y, err := s.parse(s.target, plain, line)
	if at := s.target.at; err == nil && s.classes != nil && y == feature.Unseen {
		// Classes that were numbers may come with their unit, or with another decimal mark.
		if v, ok := cell.Number(cell.WithoutUnit(cell.Clean(s.fields[at]), s.formats[at].unit), s.formats[at].mark); ok && slices.Contains(s.classes, cell.Format(v)) {
			return float64(slices.Index(s.classes, cell.Format(v))), nil
		}
		if cell.IsMissingNumber(cell.Clean(s.fields[at]), nil) && isNumber(s.classes[0]) {
			return math.NaN(), nil
		}
		return 0, cellError(s.in.name, line, s.names[at], unknownClass(cell.Clean(s.fields[at]), s.classes))
	}
	return y, err
}

func (s *tableStream) appendFeatures(raw, plain []float64, line int) ([]float64, error) {
	for i := range s.features {
		column := &s.features[i]
		if column.at < len(plain) {
			raw = append(raw, plain[column.at])
			continue
		}
		v, err := s.parse(column, nil, line)
		switch {
		case err != nil:
			return nil, err
		case math.IsNaN(v) && !s.columns[i].Blank:
			s.gaps[i]++
		case v == feature.Unseen && column.parser.IsText():
			if s.unseen[i]++; s.unseen[i] == 1 {
				s.firstUnseen[i] = strings.Clone(cell.Clean(s.fields[column.at]))
			}
		}
		raw = append(raw, v)
	}
	return raw, nil
}

// finish gives the notices that take the whole file to know.
func (s *tableStream) finish() {
	if s.noTarget > 0 {
		s.notice(noTargetNotice(s.in.name, s.noTarget))
	}
	if text := unseenNotice(s.columns, s.unseen, s.firstUnseen); text != "" && s.target == nil {
		s.notice(text)
	}
	var empty []string
	for i, count := range s.gaps {
		if count == s.rows && count > 0 {
			empty = append(empty, s.columns[i].Name)
		}
	}
	if empty != nil {
		s.notice(fmt.Sprintf("%s has no value at all for %s", s.in.name, cell.List(empty)))
	}
	if s.hollow > 0 {
		s.notice(fmt.Sprintf("%s: every feature is missing in %s, first on line %d", s.in.name, plural.Count(s.hollow, "row"), s.firstHollow))
	}
	if s.lastTotal > 0 {
		s.notice(fmt.Sprintf("%s: the last row, on line %d, is labelled as a total but is read like any other", s.in.name, s.lastTotal))
	}
}

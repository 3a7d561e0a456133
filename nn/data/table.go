package data

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/adjoint/adjoint/nn/internal/cell"
)

// Header says whether a table's first row names its columns.
type Header uint8

// With DetectHeader, the first row is a header when it has text above a numeric column.
const (
	DetectHeader Header = iota
	WithHeader
	NoHeader
)

// TableOptions says what cannot be told from a table's text. The zero value suits most files.
type TableOptions struct {
	Header Header
	// Encoding names the text's encoding as web pages do, such as "gbk" or "windows-1252". The
	// default is UTF-8. A byte-order mark overrules it.
	Encoding string
	// Decimal is the decimal mark, '.' or ',', by which numbers like 1,234 are read. With 0,
	// the table's other numbers decide.
	Decimal byte
	// Missing lists words for a missing value beyond the usual ones.
	Missing []string
	// Stdin is read for the path "-". The default is the process's standard input.
	Stdin io.Reader
}

// Table is a delimited table in memory, at eight bytes for each cell.
type Table struct {
	name    string
	layout  *layout
	columns []tableColumn
	blocks  []*block
	rows    int
}

// ReadTable reads a table whose cells are separated by commas, semicolons, tabs, bars or
// spaces, gzipped or not. The path "-" is standard input.
func ReadTable(ctx context.Context, path string, o TableOptions) (*Table, error) {
	return readTable(ctx, path, o, tableHints{})
}

// tableHints is what the use of a table tells about reading it.
type tableHints struct {
	names      []string // that a header would hold
	text       []string // columns that are text, whatever they look like
	chunkBytes int      // to test the seams between chunks
}

// openTable opens a table and reads as far as its first row of data.
func openTable(path string, o TableOptions, expected []string) (*tableInput, *layout, error) {
	if o.Decimal != 0 && o.Decimal != cell.Point && o.Decimal != cell.Comma {
		return nil, nil, fmt.Errorf("the decimal mark is %q, not a point or a comma", o.Decimal)
	}
	in, err := openTableInput(path, o)
	if err != nil {
		return nil, nil, err
	}
	l, err := readLayout(in, o, cleanAll(expected))
	if err != nil {
		return nil, nil, errors.Join(err, in.close())
	}
	return in, l, nil
}

func cleanAll(texts []string) []string {
	var clean []string
	for _, text := range texts {
		clean = append(clean, cell.Clean(text))
	}
	return clean
}

func readTable(ctx context.Context, path string, o TableOptions, hints tableHints) (*Table, error) {
	o.Missing = cleanAll(o.Missing)
	// A column's number is no sign of a header, since data holds numbers too.
	if !slices.ContainsFunc(hints.names, func(name string) bool { return !isNumber(name) }) {
		hints.names = nil
	}
	in, l, err := openTable(path, o, hints.names)
	if err != nil {
		return nil, err
	}
	defer in.close() //nolint:errcheck // it was only read
	if hints.chunkBytes > 0 {
		in.chunkBytes = hints.chunkBytes
	}
	t := &Table{name: in.name, layout: l, columns: make([]tableColumn, len(l.names))}
	for _, name := range hints.text {
		column, err := t.Find(name)
		if err != nil {
			return nil, err
		}
		l.formats[column].text, t.columns[column].declared = true, true
	}
	if t.blocks, err = loadBlocks(ctx, in, l, o.Missing); err != nil {
		return nil, err
	}
	for _, b := range t.blocks {
		b.first = t.rows
		t.rows += len(b.lines)
	}
	if t.rows == 0 {
		return nil, fmt.Errorf("%s has a header and no rows", t.name)
	}
	t.dropTotals()
	t.settle(o.Missing)
	return t, nil
}

// Len returns the number of rows.
func (t *Table) Len() int { return t.rows }

// Names returns the columns' names. Without a header they are "1", "2" and so on.
func (t *Table) Names() []string { return slices.Clone(t.layout.names) }

// Notices returns what the user should know about how the file was read.
func (t *Table) Notices() []string { return slices.Clone(t.layout.notices) }

// Find returns the position of a column. The name may be in another letter case or spacing
// where only one column fits, or be a column's number, from 1. The error lists the columns.
func (t *Table) Find(name string) (int, error) { return t.layout.find(t.name, name) }

func (l *layout) find(file, name string) (int, error) {
	if column := l.index.Find(cell.Clean(name)); column >= 0 {
		return column, nil
	}
	if n, err := strconv.Atoi(name); err == nil && n >= 1 && n <= len(l.names) {
		return n - 1, nil
	}
	return 0, fmt.Errorf("%s has no column %s; %s", file, cell.Quote(name), l.listColumns())
}

func (l *layout) listColumns() string {
	if l.header {
		return "its columns are " + cell.List(l.names)
	}
	return fmt.Sprintf("it has no header, so its columns are named 1 to %d (if the first row does name them, give --header yes)", len(l.names))
}

// Numbers returns a copy of a numeric column, with NaN for a missing value. A cell that is not
// a number is an error that gives its line.
func (t *Table) Numbers(column int) ([]float64, error) {
	c := &t.columns[column]
	if c.stray != nil {
		return nil, c.stray
	}
	numbers := make([]float64, 0, t.rows)
	for v := range t.values(column) {
		if c.isText && !math.IsNaN(v) {
			v = c.numbers[int(v)]
		}
		numbers = append(numbers, v)
	}
	return numbers, nil
}

// Line returns the line of the file, from 1, on which a row starts.
func (t *Table) Line(row int) int {
	b := t.blockOf(row)
	return b.line + int(b.lines[row-b.first])
}

func (t *Table) blockOf(row int) *block {
	return t.blocks[sort.Search(len(t.blocks), func(i int) bool { return t.blocks[i].first > row })-1]
}

func (t *Table) row(row int) []float64 {
	b, width := t.blockOf(row), len(t.columns)
	return b.cells[(row-b.first)*width:][:width]
}

// values yields a column from top to bottom.
func (t *Table) values(column int) iter.Seq[float64] {
	return func(yield func(float64) bool) {
		for _, b := range t.blocks {
			for at := column; at < len(b.cells); at += len(t.columns) {
				if !yield(b.cells[at]) {
					return
				}
			}
		}
	}
}

func isTotalLabel(text string) bool {
	switch strings.TrimSuffix(cell.NameKey(text), ":") {
	case "total", "totals", "grandtotal", "sum", "summe", "gesamt", "合计", "总计", "合計", "итого":
		return true
	}
	return false
}

// dropTotals leaves out a last row that is labelled as a total and holds the sum of a column.
func (t *Table) dropTotals() {
	b, last := t.blockOf(t.rows-1), t.row(t.rows-1)
	if t.rows < 3 || !slices.ContainsFunc(last, func(v float64) bool { return math.IsNaN(v) && isTotalLabel(b.words[unboxWord(v)].text) }) {
		return
	}
	for column, total := range last {
		sum := 0.0
		for v := range t.values(column) {
			if !math.IsNaN(v) {
				sum += v
			}
		}
		if total != 0 && math.Abs(sum-2*total) <= 1e-4*math.Abs(total) {
			t.layout.noticef("%s: line %d holds totals, and is skipped", t.name, t.Line(t.rows-1))
			for _, v := range last {
				if math.IsNaN(v) {
					b.words[unboxWord(v)].count--
				}
			}
			b.cells, b.lines = b.cells[:len(b.cells)-len(last)], b.lines[:len(b.lines)-1]
			t.rows--
			return
		}
	}
}

package data

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/adjoint/adjoint/nn/internal/cell"
)

// A layout is how a table is written, as its first lines show.
type layout struct {
	separator byte
	names     []string
	index     cell.Index
	header    bool
	// unnamedFirst says that the header leaves the first column, and only that, without a name.
	unnamedFirst bool
	// padded counts the empty, nameless columns after the last named one.
	padded int
	// doubtful marks a header that is mostly numbers.
	doubtful bool
	formats  []columnFormat
	notices  []string
}

// A record is a row of the sample, with clean cells.
type record struct {
	cells       []string
	start, line int
}

func (r record) filled() int {
	n := 0
	for _, text := range r.cells {
		if text != "" {
			n++
		}
	}
	return n
}

// isRemark reports whether a line of the wrong width is a comment or a code fence.
func isRemark(first string) bool {
	return strings.HasPrefix(first, "#") && !strings.HasPrefix(first, "#N/A") || strings.HasPrefix(first, "```")
}

// readLayout works out the layout, and leaves the input at the first row of data. A row that
// holds all the expected names is a header, whatever is below it.
func readLayout(in *tableInput, o TableOptions, expected []string) (*layout, error) {
	sample, err := in.sample()
	if err != nil {
		return nil, err
	}
	if err := in.checkFormat(sample); err != nil {
		return nil, err
	}
	l := &layout{separator: findSeparator(sample)}
	records, err := splitSample(sample, l.separator, len(sample))
	if len(records) == 0 {
		if err != nil {
			return nil, fmt.Errorf("%s: %w", in.name, err)
		}
		return nil, fmt.Errorf("%s is empty", in.name)
	}
	width, _ := usualWidth(records)
	if width > maxTableColumns {
		return nil, fmt.Errorf("%s has more than the limit of %d columns", in.name, maxTableColumns)
	}
	head, first := l.findHeader(records, width, o, expected)
	if counted := countsColumns(records[0].cells); head == nil && first == 0 && o.Header == DetectHeader && counted >= 3 {
		if counted < 5 {
			return nil, fmt.Errorf("%s: line %d may be a row of data, or the header that pandas gives columns with no names; say which with --header yes or no", in.name, records[0].line)
		}
		head, first, l.doubtful = records[0].cells, 1, true
	}
	if above := first - min(len(head), 1); above > 0 {
		l.noticef("%s: the table starts on line %d; the text above it, from %s, is skipped", in.name, records[above].line, cell.Quote(strings.TrimSpace(strings.Join(records[0].cells, " "))))
	}
	if l.doubtful {
		l.noticef("%s: line %d is taken for a header, although it is mostly numbers; --header yes or no settles that", in.name, records[first-1].line)
	}
	body := records[first:]
	if first > 0 {
		c := cursor{text: sample, at: records[first-1].start, separator: l.separator}
		_, _ = c.record(nil) // it was read before
		in.skip(c.at)
	}
	l.name(in.name, head, body, width)
	l.index = cell.Index{List: l.names, Key: cell.NameKey}
	l.findFormats(body, o)
	return l, nil
}

func (l *layout) noticef(format string, args ...any) {
	l.notices = append(l.notices, fmt.Sprintf(format, args...))
}

// splitSample returns up to most records that are not blank, as far as any error.
func splitSample(sample []byte, separator byte, most int) ([]record, error) {
	var records []record
	width := 0
	for c := (cursor{text: sample, line: 1, separator: separator}); !c.done() && len(records) < most; {
		r := record{start: c.at, line: c.line}
		var err error
		if r.cells, err = c.record(make([]string, 0, width)); err != nil {
			return records, fmt.Errorf("line %d: %w", r.line, err)
		}
		for i, text := range r.cells {
			r.cells[i] = cell.Clean(text)
		}
		if width = len(r.cells); r.filled() > 0 {
			records = append(records, r)
		}
	}
	return records, nil
}

// usualWidth returns the commonest number of fields, and the share of records that have it.
// Comments have no say, and of a tie the first width above 1 wins.
func usualWidth(records []record) (width int, share float64) {
	counts, total := map[int]int{}, 0
	for _, r := range records {
		if !isRemark(r.cells[0]) || len(records) < 3 {
			counts[len(r.cells)]++
			total++
		}
	}
	if total == 0 {
		return len(records[len(records)-1].cells), 1
	}
	for _, r := range records {
		if n := len(r.cells); counts[n] > counts[width] || counts[n] == counts[width] && width == 1 {
			width = n
		}
	}
	return width, float64(counts[width]) / float64(total)
}

// findSeparator returns the separator that gives the most rows the same width.
func findSeparator(sample []byte) byte {
	const rows = 200
	if hint, ok := bytes.CutPrefix(sample, []byte("sep=")); ok && len(hint) > 1 && isLineEnd(hint[1]) && strings.IndexByte("\t;,|", hint[0]) >= 0 {
		return hint[0]
	}
	best, bestShare, packed := byte(noSeparator), 0.0, false
	for _, separator := range [...]byte{'\t', ';', ',', '|', spaces} {
		records, err := splitSample(sample, separator, rows)
		if len(records) == 0 && err == nil {
			return separator // the file holds nothing else
		} else if len(records) == 0 {
			continue // the wrong separator may well misplace quotes
		}
		width, share := usualWidth(records)
		switch {
		case width == 1:
		case separator == ',' && hasOnlyDecimalCommas(records):
			return noSeparator
		case separator != spaces && share > bestShare:
			best, bestShare = separator, share
			packed = separator == '\t' && slices.ContainsFunc(records[len(records)-1].cells, holdsSeveralNumbers)
		case separator == spaces && (packed && share >= bestShare || bestShare < 0.5 && share > bestShare && hasNumbersOrOneWidth(records, share)):
			return spaces
		}
	}
	return best
}

// hasOnlyDecimalCommas reports whether records are one name above numbers like 12,5.
func hasOnlyDecimalCommas(records []record) bool {
	return len(records[0].cells) == 1 && len(records) > 1 && !isRemark(records[0].cells[0]) && !slices.ContainsFunc(records[1:], func(r record) bool {
		return len(r.cells) > 2 || !isNumber(strings.Join(r.cells, ","))
	})
}

// hasNumbersOrOneWidth tells a table with spaces between its cells from one column of phrases.
func hasNumbersOrOneWidth(records []record, share float64) bool {
	return share == 1 || holdsSeveralNumbers(strings.Join(records[len(records)-1].cells, " "))
}

func holdsSeveralNumbers(text string) bool {
	numbers := 0
	for word := range strings.FieldsSeq(text) {
		if isNumber(word) {
			numbers++
		}
	}
	return numbers > 1 && !isNumber(text) || numbers > 3
}

func isNumber(text string) bool {
	_, ok := cell.Number(text, cell.Point)
	return ok
}

// findHeader returns the header's cells, or nil, and the position of the first record of data.
func (l *layout) findHeader(records []record, width int, o TableOptions, expected []string) (head []string, first int) {
	const deepest = 50 // how far down a header is looked for
	for first < len(records)-1 && first < deepest && isTitle(records[first], width) && l.headerCells(records[first], width) == nil {
		first++
	}
	if o.Header == NoHeader {
		return nil, first
	}
	top := records[:min(len(records), first+deepest)]
	numeric := numericColumns(records[first:], width, o.Missing)
	best, bestFilled := -1, 0
	for at := first; at < len(top); at++ {
		cells := l.headerCells(top[at], width)
		if cells == nil {
			continue
		}
		if namesAll(cells, expected) && (at == first || len(expected) > 1 || top[at].filled() > bestFilled) {
			best, bestFilled, l.doubtful = at, 0, false
			break
		}
		words, numbers := countOver(cells, numeric, o.Missing)
		if filled := top[at].filled(); words > 0 && filled > bestFilled && (numbers == 0 || bestFilled <= 1) {
			best, bestFilled = at, filled
			l.doubtful = numbers > words && o.Header == DetectHeader
		}
		if isData := numbers > 0 || !slices.Contains(numeric, true); isData && (top[at].filled() > 2 || 2*top[at].filled() > width) {
			break
		}
	}
	switch {
	case bestFilled == 1 && width > 2 && o.Header == DetectHeader && top[best].filled() == 1:
		return nil, best + 1 // a title above rows that have no header
	case l.doubtful && recurs(records[best:], numeric):
		best, l.doubtful = -1, false // a row of data with a stray word
	}
	if best < 0 && (o.Header == WithHeader || !slices.Contains(numeric, true) && standsAlone(records[first:], width)) {
		best = first
		for best < len(top)-1 && width > 2 && top[best].filled() == 1 {
			best++
		}
	}
	if best < 0 {
		return nil, first
	}
	if head = l.headerCells(records[best], width); head == nil {
		head = records[best].cells // the first row of another width reports it
	}
	return head, best + 1
}

// countsColumns returns how many cells there are if they count from 0, perhaps after the empty
// one above an index, and otherwise 0.
func countsColumns(cells []string) int {
	if cells[0] == "" {
		cells = cells[1:]
	}
	for i, text := range cells {
		if text != strconv.Itoa(i) {
			return 0
		}
	}
	return len(cells)
}

// isTitle reports whether a record above the table is plainly not one of its rows.
func isTitle(r record, width int) bool {
	return len(r.cells) != width && (isRemark(r.cells[0]) || strings.HasPrefix(r.cells[0], "sep=") || r.filled() == 1 && !slices.ContainsFunc(r.cells, isNumber))
}

// headerCells returns a record's cells as they would stand above the columns, or nil if they cannot.
func (l *layout) headerCells(r record, width int) []string {
	n := len(r.cells)
	switch {
	case n == width:
		return r.cells
	case n == width+1 && r.cells[0] == "#": // as NumPy writes it
		return r.cells[1:]
	case n > width && !slices.ContainsFunc(r.cells[width:], func(text string) bool { return text != "" }):
		return r.cells[:width]
	case n == width-1 && n > 1 && r.filled() == n && !isRemark(r.cells[0]):
		return r.cells // see name
	}
	return nil
}

// numericColumns reports for each column whether most of its filled cells, below the first
// row, are numbers.
func numericColumns(records []record, width int, missing []string) []bool {
	numeric := make([]bool, width)
	if len(records) > 1 {
		records = records[1:min(len(records), 200)]
	}
	for column := range numeric {
		numbers, words := 0, 0
		for _, r := range records {
			switch {
			case len(r.cells) != width || cell.IsMissingNumber(r.cells[column], missing):
			case isMeasure(r.cells[column]):
				numbers++
			default:
				words++
			}
		}
		numeric[column] = numbers > 0 && (numbers >= words && words <= 2 || numbers >= 9*words)
	}
	return numeric
}

func isMeasure(text string) bool {
	return isNumber(text) || isNumber(cell.WithoutUnit(text, cell.UnitOf(text)))
}

// countOver counts the words and the numbers that stand in numeric columns.
func countOver(cells []string, numeric []bool, missing []string) (words, numbers int) {
	for column, text := range cells {
		switch {
		case !numeric[column] || cell.IsMissingNumber(text, missing):
		case isMeasure(text):
			numbers++
		default:
			words++
		}
	}
	return words, numbers
}

func namesAll(cells, names []string) bool {
	index := cell.Index{List: cells, Key: cell.NameKey}
	return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return index.Find(name) < 0 })
}

// recurs reports whether the first record has text that comes again in the same text column.
func recurs(records []record, numeric []bool) bool {
	for column, text := range records[0].cells[:min(len(records[0].cells), len(numeric))] {
		if !numeric[column] && text != "" && slices.ContainsFunc(records[1:], func(r record) bool { return column < len(r.cells) && r.cells[column] == text }) {
			return true
		}
	}
	return false
}

// standsAlone reports whether no cell of the first record comes again in its column, although
// some column does little but repeat itself. In a table of text alone, that marks a header.
func standsAlone(records []record, width int) bool {
	repetitive := false
	for column := range min(width, len(records[0].cells)) {
		seen := map[string]bool{}
		for _, r := range records[1:] {
			if len(r.cells) == width {
				seen[r.cells[column]] = true
			}
		}
		if seen[records[0].cells[column]] {
			return false
		}
		repetitive = repetitive || 3*len(seen) < len(records)
	}
	return repetitive
}

// name names the columns: by the header where there is one, and otherwise by number.
func (l *layout) name(file string, head []string, body []record, width int) {
	l.header = head != nil
	l.names = make([]string, width)
	isEmpty := func(column int) bool {
		return !slices.ContainsFunc(body, func(r record) bool { return column < len(r.cells) && r.cells[column] != "" })
	}
	switch {
	case len(head) == width-1 && (l.separator == spaces || l.separator == '\t') && !isEmpty(width-1):
		copy(l.names[1:], head) // R gives its column of row names no name
	case l.header && (len(head) != width-1 || !isEmpty(width-1)):
		l.names = slices.Clone(head)
	default:
		copy(l.names, head)
	}
	for last := len(l.names) - 1; last > 0 && l.names[last] == "" && isEmpty(last); last-- {
		l.names, l.padded = l.names[:last], l.padded+1
	}
	l.unnamedFirst = l.names[0] == "" && len(l.names) > 1 && !slices.Contains(l.names[1:], "")
	copies := map[string]int{}
	for i, name := range l.names {
		if name == "" {
			name = strconv.Itoa(i + 1)
		}
		unique := strings.Clone(name)
		for copies[unique] > 0 {
			unique = name + "." + strconv.Itoa(copies[name])
			copies[name]++
		}
		if copies[unique]++; unique != name && copies[name] == 2 {
			l.noticef("%s: several columns are named %s; the second is read as %s", file, cell.Quote(name), cell.Quote(unique))
		}
		l.names[i] = unique
	}
}

// fit checks the width of a record that has been read. It reports whether the record is a row
// of the table, and not a blank line or a comment.
func (l *layout) fit(fields []string) (bool, error) {
	last := len(fields) - 1
	for last >= 0 && cell.Clean(fields[last]) == "" {
		last--
	}
	switch {
	case last < 0:
		return false, nil
	case last < len(l.names) && len(fields) >= len(l.names):
		return true, nil
	case isRemark(fields[0]) && (len(fields) == 1 || strings.HasPrefix(fields[0]+" ", "# ")):
		return false, nil
	case len(fields) > len(l.names):
		return false, fmt.Errorf("the row has %d cells, but the table has %d columns; a cell that holds the separator needs quotes around it", last+1, len(l.names))
	}
	return false, fmt.Errorf("the row has only %d of the table's %d columns", len(fields), len(l.names))
}

package data

import (
	"cmp"
	"strings"

	"github.com/adjoint/adjoint/nn/internal/cell"
)

// columnFormat is how a column's cells are written, as far as the sample shows.
type columnFormat struct {
	// text keeps every cell's spelling. Whether the column is numeric is settled once all
	// its cells are known.
	text bool
	mark cell.Mark
	unit string
	// Where nothing in the column proves a mark, these count its numbers like 1.234, like 1,234,
	// the whole ones below 1000, and of those the ones from 100 up.
	dotted, commaed, small, hundreds int
}

// mayHoldThousands reports whether a column that proves no mark is not to be read with the
// other columns' mark, if they have one. 950 beside 1.200 and never 1.25 is how thousands look,
// and between semicolons so is 1.200 alone.
func (f columnFormat) mayHoldThousands(others cell.Mark, separator byte) bool {
	marked := f.dotted
	if others == cell.Comma {
		marked = f.commaed
	}
	if marked == 0 || others != cell.Unknown && f.hundreds == 0 {
		return false
	}
	return separator == ';' || min(marked, f.small) >= 10
}

// mostlyNumbers is the rule for a numeric column.
func mostlyNumbers(numbers, others int) bool {
	return numbers > 0 && (others <= 1 || numbers >= 19*others)
}

// markVotes gathers the decimal marks that numbers prove.
type markVotes struct{ point, comma bool }

func (v *markVotes) add(mark cell.Mark) {
	v.point, v.comma = v.point || mark == cell.Point, v.comma || mark == cell.Comma
}

func (v markVotes) winner() cell.Mark {
	switch {
	case v.point == v.comma:
		return cell.Unknown
	case v.point:
		return cell.Point
	}
	return cell.Comma
}

// findFormats looks at the sample's rows. A column that proves no decimal mark of its own
// takes that of the other numeric columns.
func (l *layout) findFormats(body []record, o TableOptions) {
	formats := make([]columnFormat, len(l.names))
	var file markVotes
	var cells []string
	for column := range formats {
		cells = cells[:0]
		for _, r := range body {
			if column < len(r.cells) && !cell.IsMissingNumber(r.cells[column], o.Missing) {
				cells = append(cells, r.cells[column])
			}
		}
		if formats[column] = findFormat(cells); !formats[column].text {
			file.add(formats[column].mark)
		}
	}
	for i := range formats {
		f := &formats[i]
		if f.mark = cmp.Or(o.Decimal, f.mark); f.mark == cell.Unknown && f.mayHoldThousands(file.winner(), l.separator) {
			f.mark = cell.InDoubt
		}
		f.mark = cmp.Or(f.mark, file.winner())
	}
	l.formats = formats
}

func findFormat(cells []string) columnFormat {
	var votes markVotes
	var format columnFormat
	numbers, units := 0, map[string]int{}
	for _, text := range cells {
		if !isNumber(text) {
			unit := cell.UnitOf(text)
			if text = cell.WithoutUnit(text, unit); !isNumber(text) {
				continue
			}
			units[unit]++
		} else {
			numbers++
		}
		if strings.IndexByte(text, ',') >= 0 || !votes.point && strings.IndexByte(text, '.') >= 0 {
			mark := cell.MarkOf(text)
			if votes.add(mark); mark == cell.Unknown && strings.IndexByte(text, '.') >= 0 {
				format.dotted++
			} else if mark == cell.Unknown {
				format.commaed++
			}
		} else if len(strings.TrimPrefix(text, "-")) <= 3 {
			if format.small++; len(text) == 3 && text[0] != '-' {
				format.hundreds++
			}
		}
	}
	format.mark = votes.winner()
	for unit, count := range units {
		// A unit on a few cells only is a stray, which may well be in another unit than the rest.
		if len(units) == 1 && 2*count > len(cells) {
			format.unit, numbers = strings.Clone(unit), numbers+count
		}
	}
	format.text = len(cells) > 0 && !mostlyNumbers(numbers, len(cells)-numbers)
	return format
}

// plainMark returns the decimal mark with which a column's numbers can be read in place, or 0.
func (l *layout) plainMark(column int) cell.Mark {
	if mark := cmp.Or(l.formats[column].mark, cell.Point); mark != l.separator && mark != cell.InDoubt {
		return mark
	}
	return 0
}

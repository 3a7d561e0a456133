package data

import (
	"bytes"
	"errors"
	"unsafe"

	"github.com/adjoint/adjoint/nn/internal/cell"
)

const (
	// spaces as a separator stands for any run of spaces and tabs.
	spaces = ' '
	// noSeparator, for a table of one column, is a byte that UTF-8 never holds.
	noSeparator = 0xff
)

var errOpenQuote = errors.New("a quote opens here and is not closed at the end of a cell")

// A cursor walks over the fields of whole records. Unlike encoding/csv it allocates nothing,
// takes runs of spaces and old Mac line ends, and can read a number in place.
type cursor struct {
	text      []byte
	at, line  int
	separator byte
}

// borrow returns text as a string that is good until its chunk's buffer is used again.
func borrow(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }

func isPadding(c, separator byte) bool { return c == ' ' || c == '\t' && separator != '\t' }

// startsField reports whether a field starts right after the given text, but for padding.
func startsField(before []byte, separator byte) bool {
	at := len(before)
	for at > 0 && isPadding(before[at-1], separator) {
		at--
	}
	return at == 0 || isLineEnd(before[at-1]) || before[at-1] == separator || separator == spaces && at < len(before)
}

// closingQuote returns the position of the quote that closes the one at open, or -1.
func closingQuote(text []byte, open int) int {
	for at := open + 1; ; at += 2 {
		n := bytes.IndexByte(text[at:], '"')
		if n < 0 {
			return -1
		}
		if at += n; at+1 == len(text) || text[at+1] != '"' {
			return at
		}
	}
}

func (c *cursor) done() bool { return c.at == len(c.text) }

func (c *cursor) skipPadding() {
	for c.at < len(c.text) && isPadding(c.text[c.at], c.separator) {
		c.at++
	}
}

func (c *cursor) endsField(b byte) bool {
	return b == c.separator || isLineEnd(b) || b == '\t' && c.separator == spaces
}

// plainNumbers reads fields into row for as long as each is a plain number before a separator,
// with the decimal mark that marks gives for it, and returns how many it read. A mark of 0 stops it.
func (c *cursor) plainNumbers(row []float64, marks []cell.Mark) int {
	text, separator := borrow(c.text[c.at:]), c.separator
	n := 0
	for ; n < len(row) && marks[n] != 0; n++ {
		v, size := cell.Prefix(text, marks[n])
		if size == 0 || size+1 >= len(text) || text[size] != separator || separator == spaces && text[size+1] <= ' ' {
			break
		}
		row[n], text = v, text[size+1:]
	}
	c.at = len(c.text) - len(text)
	return n
}

// field returns the next field, and whether it ends its record. The field shares the chunk's
// memory, so a caller that keeps it must clone it.
func (c *cursor) field() (field string, last bool, err error) {
	c.skipPadding()
	start, closing := c.at, -1
	if !c.done() && c.text[start] == '"' {
		if closing = closingQuote(c.text, start); closing < 0 {
			return "", false, errOpenQuote
		}
		c.at = closing + 1
	}
	for !c.done() && !c.endsField(c.text[c.at]) {
		c.at++
	}
	text := c.text[start:c.at]
	if closing >= 0 {
		if text, err = c.unquote(text, closing-start); err != nil {
			return "", false, err
		}
	}
	return borrow(text), c.leaveField(), nil
}

func (c *cursor) unquote(field []byte, closing int) ([]byte, error) {
	inside, lines := field[1:closing], 0
	if afterLastLine(inside) > 0 {
		lines = countLines(inside)
		inside = bytes.ReplaceAll(bytes.ReplaceAll(inside, []byte("\r\n"), []byte{'\n'}), []byte{'\r'}, []byte{'\n'})
	}
	if len(bytes.TrimSpace(field[closing+1:])) > 0 {
		// Text such as "Big" Joe was never quoted, unless a stray quote has swallowed rows.
		if lines > 0 {
			return nil, errOpenQuote
		}
		return field, nil
	}
	c.line += lines
	if bytes.IndexByte(inside, '"') >= 0 {
		inside = bytes.ReplaceAll(inside, []byte(`""`), []byte{'"'})
	}
	return inside, nil
}

// leaveField steps over what follows a field, and reports whether that ended the record.
func (c *cursor) leaveField() bool {
	if c.separator == spaces {
		c.skipPadding()
	}
	if c.done() {
		return true
	}
	end := c.text[c.at]
	if !isLineEnd(end) {
		if c.separator != spaces {
			c.at++
		}
		return false
	}
	c.at++
	c.line++
	if end == '\r' && !c.done() && c.text[c.at] == '\n' {
		c.at++
	}
	return true
}

// record appends the fields that are left in the record, up to just past the limit on columns.
func (c *cursor) record(fields []string) ([]string, error) {
	for {
		field, last, err := c.field()
		if err != nil {
			return nil, err
		}
		if len(fields) <= maxTableColumns {
			fields = append(fields, field)
		}
		if last {
			return fields, nil
		}
	}
}

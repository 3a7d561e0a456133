package expr

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Error is a mistake at one place in a formula. Its message ends with that part of the
// formula, and a line that points at the place.
type Error struct {
	Line, Column int   // counted from 1, in characters
	Err          error // a [*graph.Error], if an op refused its arguments

	before, after string // the line, split at the place
	manyLines     bool
}

func (e *Error) Error() string {
	const reach = 50
	before, after := []rune(e.before), []rune(e.after)
	if len(before) > reach {
		before = append([]rune("..."), before[len(before)-reach:]...)
	}
	if len(after) > reach/2 {
		after = append(after[:reach/2], []rune("...")...)
	}
	indent := 0
	for _, r := range before {
		indent += cells(visible(r))
	}
	where := fmt.Sprintf("column %d", e.Column)
	if e.manyLines {
		where = fmt.Sprintf("line %d, %s", e.Line, where)
	}
	return fmt.Sprintf("%s: %v\n  %s\n  %s^", where, e.Err, strings.Map(visible, string(before)+string(after)), strings.Repeat(" ", indent))
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

func visible(r rune) rune {
	if unicode.IsSpace(r) || !unicode.IsGraphic(r) {
		return ' '
	}
	return r
}

// cells is how many columns of a terminal r takes up.
func cells(r rune) int {
	switch {
	case unicode.In(r, unicode.Mn, unicode.Me):
		return 0
	case unicode.In(r, unicode.Han, unicode.Hangul), 0x3001 <= r && r <= 0x30ff, 0xff01 <= r && r <= 0xff60:
		return 2
	default:
		return 1
	}
}

// A place is an offset in bytes into a formula's text.
type place int

func (p place) where() place { return p }

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func newError(text string, at place, err error) *Error {
	head := lineEnds.Replace(text[:at])
	before := head[strings.LastIndexByte(head, '\n')+1:]
	after, _, _ := strings.Cut(lineEnds.Replace(text[at:]), "\n")
	return &Error{
		Line: strings.Count(head, "\n") + 1, Column: utf8.RuneCountInString(before) + 1, Err: err,
		before: before, after: after, manyLines: strings.ContainsAny(text, "\r\n"),
	}
}

// A mistake unwinds the parser or the evaluator, as far as locate.
type mistake struct {
	at  place
	err error
}

func failf(at place, format string, args ...any) { panic(mistake{at, fmt.Errorf(format, args...)}) }

func locate(text string, err *error) {
	switch cause := recover().(type) {
	case nil:
	case mistake:
		*err = newError(text, cause.at, cause.err)
	default:
		panic(cause)
	}
}

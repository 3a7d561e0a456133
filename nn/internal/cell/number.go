package cell

import (
	"math"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// Mark is a decimal mark. It decides only between the readings of numbers like 1,234 and
// 1.234; every other number speaks for itself.
type Mark = byte

// The marks. With Unknown, 1.234 has a decimal point and 1,234 is not read. With InDoubt,
// neither is read.
const (
	Unknown Mark = 0
	InDoubt Mark = '?'
	Point   Mark = '.'
	Comma   Mark = ','
)

// Number reads a clean cell as a finite number, as people and spreadsheets write them:
// -1.5e3, 12,5, 1,234.5, 1 234,5, (12.5) and 12.5- among others.
func Number(text string, mark Mark) (float64, bool) {
	if text == "" || (text[0]|0x20)-'a' < 26 {
		return 0, false
	}
	if mark == InDoubt {
		if IsAmbiguous(text) {
			return 0, false
		}
		mark = Unknown
	}
	point := Point
	if mark == Comma {
		point = Comma
	}
	if v, n := Prefix(text, point); n > 0 && n == len(text) {
		return v, true
	}
	if mark != Comma {
		if v, ok := Scientific(text); ok {
			return v, true
		}
	}
	body, negative := splitSign(width.Fold.String(text))
	if body == "" || !isDigit(body[0]) && body[0] != Point && body[0] != Comma {
		return 0, false
	}
	withPoint, pointFits := read(body, Point)
	withComma, commaFits := read(body, Comma)
	v := withPoint
	switch {
	case commaFits && (!pointFits || mark == Comma):
		v = withComma
	case !pointFits, commaFits && mark == Unknown && strings.Contains(body, ","):
		return 0, false
	}
	if negative {
		v = -v
	}
	return v, true
}

// Scientific reads a finite number as programs write it: digits, a point and an exponent.
func Scientific(text string) (float64, bool) {
	for i := range len(text) {
		if c := text[i]; !isDigit(c) && c != '.' && c != '-' && c != '+' && c|0x20 != 'e' {
			return 0, false
		}
	}
	v, err := strconv.ParseFloat(text, 64)
	return v, err == nil
}

// MarkOf returns the decimal mark that a number proves, as 12,5 and 1,234.5 do, or Unknown.
func MarkOf(text string) Mark {
	body, _ := splitSign(width.Fold.String(text))
	_, pointFits := read(body, Point)
	_, commaFits := read(body, Comma)
	switch {
	case pointFits == commaFits:
		return Unknown
	case pointFits:
		return Point
	}
	return Comma
}

// IsAmbiguous reports whether text is another number with each decimal mark.
func IsAmbiguous(text string) bool {
	withPoint, pointFits := Number(text, Point)
	withComma, commaFits := Number(text, Comma)
	return pointFits && commaFits && withPoint != withComma
}

func splitSign(text string) (body string, negative bool) {
	for _, minus := range [...][2]string{{"-", ""}, {"\u2212", ""}, {"(", ")"}, {"", "-"}} {
		if rest, ok := strings.CutPrefix(text, minus[0]); ok {
			if rest, ok = strings.CutSuffix(rest, minus[1]); ok {
				return rest, true
			}
		}
	}
	return strings.TrimPrefix(text, "+"), false
}

// read reads an unsigned number with the given decimal mark and perhaps groups of thousands.
func read(body string, mark Mark) (float64, bool) {
	if body == "" || !isDigit(body[0]) && body[0] != mark {
		return 0, false
	}
	whole, fraction, hasMark := strings.Cut(body, string(rune(mark)))
	if lead := countDigits(whole); lead < len(whole) && whole[lead]|0x20 != 'e' {
		var ok bool
		if whole, ok = ungroup(whole, lead); !ok {
			return 0, false
		}
	}
	if hasMark {
		whole += "." + fraction
	}
	return Scientific(whole)
}

// ungroup takes the separators out of a whole number whose first group has lead digits.
func ungroup(whole string, lead int) (string, bool) {
	if lead == 0 || lead > 3 || whole[0] == '0' {
		return "", false
	}
	for _, separator := range [...]string{",", ".", " ", "\u00a0", "\u202f", "\u2009", "'", "’"} {
		if rest, ok := strings.CutPrefix(whole[lead:], separator); ok {
			for group := range strings.SplitSeq(rest, separator) {
				if len(group) != 3 || countDigits(group) != 3 {
					return "", false
				}
			}
			return strings.ReplaceAll(whole, separator, ""), true
		}
	}
	return "", false
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func countDigits(text string) int {
	n := 0
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return n
}

// IsCode reports whether text is digits with a leading zero, as postal codes are.
func IsCode(text string) bool {
	return len(text) > 1 && text[0] == '0' && countDigits(text) == len(text)
}

// IsLong reports whether text is a whole number with more digits than a float64 keeps apart.
func IsLong(text string) bool { return len(text) > exactDigits && countDigits(text) == len(text) }

// Format writes a number as briefly as reads back exactly, and zero without a sign.
func Format(v float64) string {
	if size := math.Abs(v); size >= 1e21 || size != 0 && size < 1e-6 {
		return strconv.FormatFloat(v, 'g', -1, 64)
	}
	return strconv.FormatFloat(v+0, 'f', -1, 64)
}

// UnitOf returns the unit that is typed beside a number, as in $5, 12% and 3.5 kg, or "".
func UnitOf(text string) string {
	if at := strings.IndexFunc(text, func(r rune) bool { return unicode.Is(unicode.Sc, r) }); at >= 0 {
		return string([]rune(text[at:])[:1])
	}
	end := strings.LastIndexFunc(text, unicode.IsDigit)
	if end < 0 || !isDigit(text[end]) {
		return ""
	}
	unit := strings.TrimSpace(text[end+1:])
	// One letter right after digits makes a code, such as seat 12A, as often as a measure.
	if len(unit) > len("kilometres") || len(unit) == 1 && unit != "%" && unit == text[end+1:] {
		return ""
	}
	return unit
}

// WithoutUnit returns the number in text, if unit stands beside it, and otherwise all of text.
func WithoutUnit(text, unit string) string {
	if unit == "" || UnitOf(text) != unit {
		return text
	}
	at := strings.LastIndex(text, unit)
	return strings.TrimSpace(text[:at]) + strings.TrimSpace(text[at+len(unit):])
}

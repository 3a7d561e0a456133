// Package cell reads the text of one cell of a table. Training, files to predict and JSON
// records all go through it, so a cell means the same wherever it comes from.
package cell

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Clean removes the padding around a cell and composes its accents.
func Clean(text string) string {
	return norm.NFC.String(strings.TrimFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || r == 0 || r == '\ufeff' || r == '\u200b'
	}))
}

// IsMissing reports whether a clean cell says that it has no value, in any kind of column.
func IsMissing(text string, extra []string) bool {
	switch text {
	case "", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", `\N`:
		return true
	}
	return slices.Contains(extra, text)
}

// IsMissingNumber is IsMissing for a numeric column. It knows more words, which among text
// may well be categories.
func IsMissingNumber(text string, extra []string) bool {
	if len(text) <= len("missing") {
		switch strings.ToLower(text) {
		case "na", "n/a", "n.a.", "nan", "-nan", "null", "none", "nil", "missing", "-", "--", "–", "—", ".", "..":
			return true
		}
	}
	return IsMissing(text, extra)
}

func fold(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return cases.Fold().String(norm.NFKC.String(text))
	}
	return strings.ToLower(text)
}

// NameKey is equal for column names that differ only in letter case or in how words are joined.
// It also drops "#", which NumPy writes before a header.
func NameKey(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == '#' || unicode.IsSpace(r) {
			return -1
		}
		return r
	}, fold(name))
}

// ValueKey is equal for clean cells that differ only as one value does when typed twice: in
// letter case, spacing, a final period or the way to write a number.
func ValueKey(text string) string {
	if v, ok := Number(text, Point); ok && !IsLong(text) {
		return Format(v)
	}
	return strings.TrimSuffix(strings.Join(strings.Fields(fold(text)), " "), ".")
}

// Quote quotes a cell for a message, and cuts a long one short.
func Quote(text string) string {
	const most = 60
	if utf8.RuneCountInString(text) > most {
		text = fmt.Sprintf("%.*s…", most, text)
	}
	return strconv.Quote(text)
}

// List quotes the first of some names for a message, and counts the rest.
func List(names []string) string {
	const most = 30
	quoted := make([]string, min(len(names), most))
	for i := range quoted {
		quoted[i] = Quote(names[i])
	}
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted, ", "), len(names)-most)
	}
	return strings.Join(quoted, ", ")
}

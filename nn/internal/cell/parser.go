package cell

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// ErrAmbiguous marks a number whose reading depends on a decimal mark that is not known.
var ErrAmbiguous = errors.New("may have decimals or thousands after its mark")

// Index finds text in a list: as it is, or else by the only entry that has the same key. It is
// not safe for concurrent use.
type Index struct {
	List []string
	Key  func(string) string

	exact, byKey map[string]int
}

// Find returns the position of text, or -1 if no entry fits or several do.
func (x *Index) Find(text string) int {
	if x.exact == nil {
		// Most uses end here, without paying for the maps.
		if at := slices.Index(x.List[:min(len(x.List), 100)], text); at >= 0 {
			return at
		}
		x.exact, x.byKey = make(map[string]int, len(x.List)), make(map[string]int, len(x.List))
		for at, entry := range x.List {
			x.exact[entry] = at
			key := x.Key(entry)
			if _, taken := x.byKey[key]; taken {
				at = -1
			}
			x.byKey[key] = at
		}
	}
	if at, ok := x.exact[text]; ok {
		return at
	}
	if at, ok := x.byKey[x.Key(text)]; ok {
		return at
	}
	return -1
}

// Parser turns the cells of one column into raw values. It is not safe for concurrent use.
type Parser struct {
	text       bool
	categories Index
	unit       string
	missing    []string
	codes      []float64
}

// NewParser returns a parser for a text column with its categories, or for a numeric one with
// its unit. The words in missing add to the usual ones.
func NewParser(text bool, categories []string, unit string, missing []string) Parser {
	p := Parser{text: text, categories: Index{List: categories, Key: ValueKey}, unit: unit, missing: missing}
	for _, word := range missing {
		if code, ok := Number(word, Point); ok {
			p.codes = append(p.codes, code)
		}
	}
	return p
}

// IsText reports whether the column holds categories.
func (p *Parser) IsText() bool { return p.text }

// Parse returns a number, a category's index, -1 for another category, or NaN for no value.
func (p *Parser) Parse(text string, mark Mark) (float64, error) {
	text = Clean(text)
	if p.text {
		if IsMissing(text, p.missing) {
			return math.NaN(), nil
		}
		return float64(p.categories.Find(text)), nil
	}
	number := WithoutUnit(text, p.unit)
	if v, ok := Number(number, mark); ok {
		if p.IsMissingCode(v) {
			return math.NaN(), nil
		}
		return v, nil
	}
	if IsMissingNumber(text, p.missing) {
		return math.NaN(), nil
	}
	if IsAmbiguous(number) {
		return 0, fmt.Errorf("%s %w", Quote(text), ErrAmbiguous)
	}
	return 0, notNumber(text)
}

// notNumber puts off its message, since every word of a text column is tried as a number.
type notNumber string

func (text notNumber) Error() string { return Quote(string(text)) + " is not a finite number" }

// IsMissingCode reports whether one of the words for a missing value is the number v, so that
// -999 also covers -999.0.
func (p *Parser) IsMissingCode(v float64) bool { return slices.Contains(p.codes, v) }

// HasMissingCodes reports whether any number stands for a missing value.
func (p *Parser) HasMissingCodes() bool { return len(p.codes) > 0 }

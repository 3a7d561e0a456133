package data

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/adjoint/adjoint/nn/feature"
	"github.com/adjoint/adjoint/nn/internal/cell"
)

// tableColumn is what is known of a column once all its cells are read. A cell then holds a
// number, a position in levels, or NaN.
type tableColumn struct {
	declared bool // as text
	isText   bool
	levels   []string
	counts   []int // of each level
	missing  int
	// stray is the first cell that is not a number. Text without one is codes, such as 007,
	// whose values are in numbers.
	stray   error
	numbers []float64
	notices []string // for when the column is used
}

// A vocabulary is a column's distinct clean words, in the order in which they first come.
type vocabulary struct {
	words []word
	at    map[string]int
}

func (v *vocabulary) add(w word) int {
	at, ok := v.at[w.text]
	if ok {
		v.words[at].count += w.count
		return at
	}
	if v.at == nil {
		v.at = map[string]int{}
	}
	v.at[w.text], v.words = len(v.words), append(v.words, w)
	return len(v.words) - 1
}

// A wordPlace is where a word stands among the blocks' words.
type wordPlace struct{ block, at int32 }

// settle decides each column's type, and replaces the words in the blocks with raw values.
func (t *Table) settle(missing []string) {
	places := make([][]wordPlace, len(t.columns))
	values := make([][]float64, len(t.blocks)) // of each block's words
	for i, b := range t.blocks {
		values[i] = make([]float64, len(b.words))
		for at, w := range b.words {
			if w.count > 0 {
				places[w.column] = append(places[w.column], wordPlace{int32(i), int32(at)})
			}
		}
	}
	// Neither step can fail.
	_ = inParallel(len(t.columns), func(column int) error {
		t.settleColumn(column, places[column], values, missing)
		return nil
	})
	_ = inParallel(len(t.blocks), func(i int) error {
		b := t.blocks[i]
		if len(b.words) > 0 {
			for at, v := range b.cells {
				if math.IsNaN(v) {
					b.cells[at] = values[i][unboxWord(v)]
				}
			}
		}
		b.words = nil
		return nil
	})
}

// settleColumn stores the raw value of each of a column's words in values.
func (t *Table) settleColumn(column int, places []wordPlace, values [][]float64, missing []string) {
	// Where few cells repeat within a block, most will not repeat at all.
	var v vocabulary
	if len(places) > t.rows/10*9 {
		v = vocabulary{make([]word, 0, len(places)), make(map[string]int, len(places))}
	}
	entries := make([]int, len(places))
	for i, p := range places {
		w := t.blocks[p.block].words[p.at]
		w.text = cell.Clean(w.text)
		entries[i] = v.add(w)
	}
	raw, inline := t.readNumbers(column, v.words, missing)
	if t.columns[column].isText {
		if inline > 0 {
			t.spellNumbers(column, &v)
		}
		raw = t.readLevels(column, &v, missing)
		for i := 0; inline > 0 && i < len(t.blocks); i++ {
			for cells, at := t.blocks[i].cells, column; at < len(cells); at += len(t.columns) {
				if !math.IsNaN(cells[at]) {
					cells[at] = raw[v.at[cell.Format(cells[at])]]
				}
			}
		}
	}
	for i, p := range places {
		values[p.block][p.at] = raw[entries[i]]
	}
}

// readNumbers reads a column's words as numbers and decides whether the column is numeric. It
// also returns how many of its cells were read as numbers at once.
func (t *Table) readNumbers(column int, words []word, missing []string) (values []float64, inline int) {
	c, format := &t.columns[column], t.layout.formats[column]
	parser := cell.NewParser(false, nil, format.unit, missing)
	values, inline = make([]float64, len(words)), t.rows
	strays, codes, ambiguous, whole := 0, 0, 0, true
	var first word
	for i, w := range words {
		inline -= w.count
		v, err := parser.Parse(w.text, format.mark)
		switch {
		case err != nil:
			if v, strays = math.NaN(), strays+w.count; errors.Is(err, cell.ErrAmbiguous) {
				ambiguous += w.count
			}
			if c.stray == nil {
				first, c.stray = w, cellError(t.name, w.line, t.layout.names[column], err)
			}
		case math.IsNaN(v):
			c.missing += w.count
		case cell.IsCode(w.text):
			codes += w.count
		default:
			whole = whole && v == math.Trunc(v)
		}
		values[i] = v
	}
	if strays > 1 {
		c.stray = fmt.Errorf("%w (the first of %d such cells)", c.stray, strays)
	}
	filled, others := t.rows-c.missing, strays-ambiguous
	c.isText = c.declared || filled > 0 && !mostlyNumbers(filled-others, others)
	switch {
	case c.isText && !c.declared && 2*others < filled:
		c.notices = append(c.notices, fmt.Sprintf("column %s is read as text, since %d of its %d filled cells are not numbers, such as %s on line %d; if that means missing, give it to --missing",
			cell.Quote(t.layout.names[column]), others, filled, cell.Quote(first.text), first.line))
	case !c.isText && codes > 0 && whole && t.isWhole(column):
		c.isText = true
	}
	return values, inline
}

func cellError(file string, line int, column string, err error) error {
	if errors.Is(err, cell.ErrAmbiguous) {
		err = fmt.Errorf("%w; name the decimal mark with --decimal", err)
	}
	return fmt.Errorf("%s, line %d, column %s: %w", file, line, cell.Quote(column), err)
}

// isWhole reports whether a column has no number with a fraction.
func (t *Table) isWhole(column int) bool {
	for v := range t.values(column) {
		if v != math.Trunc(v) && !math.IsNaN(v) {
			return false
		}
	}
	return true
}

// spellNumbers adds to the vocabulary the numbers of a column that turned out to be text.
func (t *Table) spellNumbers(column int, v *vocabulary) {
	for number := range t.values(column) {
		if !math.IsNaN(number) {
			v.add(word{text: cell.Format(number), count: 1})
		}
	}
}

// readLevels makes a text column's levels, in order, and returns each word's raw value.
func (t *Table) readLevels(column int, v *vocabulary, missing []string) []float64 {
	c := &t.columns[column]
	c.missing = 0
	// Identifiers by the thousand are not worth merging or sorting.
	tidy := len(v.words) <= 1000 || 2*len(v.words) <= t.rows
	var usual map[string]string
	if tidy {
		usual = c.mergeSpellings(t.layout.names[column], v.words, missing)
	}
	values := make([]float64, len(v.words))
	c.levels = make([]string, 0, len(v.words))
	for i, w := range v.words {
		if cell.IsMissing(w.text, missing) {
			values[i], c.missing = math.NaN(), c.missing+w.count
		} else if _, merged := usual[w.text]; !merged {
			values[i], c.levels = float64(len(c.levels)), append(c.levels, w.text)
		}
	}
	if tidy {
		feature.SortClasses(c.levels)
		for level, text := range c.levels {
			values[v.at[text]] = float64(level)
		}
		for variant, text := range usual {
			values[v.at[variant]] = values[v.at[text]]
		}
	}
	c.counts = make([]int, len(c.levels))
	for i, level := range values {
		if !math.IsNaN(level) {
			c.counts[int(level)] += v.words[i].count
		}
	}
	if format := t.layout.formats[column]; c.stray == nil {
		parser := cell.NewParser(false, nil, format.unit, missing)
		for _, text := range c.levels {
			number, _ := parser.Parse(text, format.mark) // there is no stray
			c.numbers = append(c.numbers, number)
		}
	}
	return values
}

// mergeSpellings finds the words that are one value typed in several ways, and maps each to the
// commonest way. Where the difference may carry meaning, as in AA and Aa, it only gives notice.
func (c *tableColumn) mergeSpellings(name string, words []word, missing []string) map[string]string {
	var keys []string
	groups := map[string][]word{}
	for _, w := range words {
		if cell.IsMissing(w.text, missing) {
			continue
		}
		key := cell.ValueKey(w.text)
		if groups[key] = append(groups[key], w); len(groups[key]) == 2 {
			keys = append(keys, key)
		}
	}
	usual := map[string]string{}
	var merged, apart []string
	for _, key := range keys {
		group := groups[key]
		slices.SortStableFunc(group, func(a, b word) int { return b.count - a.count })
		if slices.ContainsFunc(group, func(w word) bool { return !isCasualSpelling(w.text, key) }) {
			apart = append(apart, cell.Quote(group[0].text)+" and "+cell.Quote(group[1].text))
			continue
		}
		for _, w := range group[1:] {
			usual[w.text] = group[0].text
			merged = append(merged, cell.Quote(w.text)+" as "+cell.Quote(group[0].text))
		}
	}
	if len(merged) > 0 {
		c.notices = append(c.notices, fmt.Sprintf("column %s spells some values in several ways; it reads %s", cell.Quote(name), firstFew(merged, 3)))
	}
	if len(apart) > 0 {
		c.notices = append(c.notices, fmt.Sprintf("column %s has values that differ only in spelling and are kept apart: %s", cell.Quote(name), firstFew(apart, 3)))
	}
	return usual
}

func firstFew(items []string, few int) string {
	if len(items) > few {
		return fmt.Sprintf("%s, and %d more", strings.Join(items[:few], ", "), len(items)-few)
	}
	return strings.Join(items, ", ")
}

// isCasualSpelling reports whether text is an everyday way to type the value with this key: a
// word in capitals or without, or a whole number with a needless point.
func isCasualSpelling(text, key string) bool {
	if isNumber(key) {
		fraction, ok := strings.CutPrefix(text, key)
		return ok && (fraction == "" || strings.TrimRight(fraction, "0") == ".")
	}
	if utf8.RuneCountInString(key) < 3 && key != "no" {
		return strings.TrimSuffix(text, ".") == key
	}
	for word := range strings.FieldsSeq(strings.ReplaceAll(text, "-", " ")) {
		_, size := utf8.DecodeRuneInString(word)
		if tail := word[size:]; tail != strings.ToLower(tail) && tail != strings.ToUpper(tail) {
			return false
		}
	}
	return true
}

var datePattern = sync.OnceValue(func() *regexp.Regexp {
	const (
		month = `(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?`
		day   = `\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d|(19|20)\d\d-(0\d|1[0-2])|\d{4}年\d\d?月(\d\d?日)?|` +
			`\d\d?[- ]` + month + `[- ]\d\d(\d\d)?|` + month + ` \d\d?,? \d{4}`
	)
	return regexp.MustCompile(`(?i)^((mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(` + day + `)([T, ]+\d\d?:?\d\d.*)?$`)
})

// holdsDates reports whether a text column is dates, but for a stray cell or two.
func (c *tableColumn) holdsDates() bool {
	const enough = 200
	dates, others := 0, 0
	for level := 0; level < len(c.levels); level += len(c.levels)/enough + 1 {
		if text := c.levels[level]; strings.ContainsAny(text, "0123456789") && datePattern().MatchString(text) {
			dates += c.counts[level]
		} else {
			others += c.counts[level]
		}
	}
	return mostlyNumbers(dates, others)
}

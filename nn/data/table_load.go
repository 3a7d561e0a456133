package data

import (
	"context"
	"errors"
	"io"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/adjoint/adjoint/nn/internal/cell"
)

// A block holds the rows of one chunk. Until the columns are settled, a cell that is not a
// number is a NaN whose payload is a position in words.
type block struct {
	cells []float64
	words []word
	first int     // the table's row with which it starts
	line  int     // of its chunk
	lines []int32 // of each row, counted from line
	err   error
}

// A word is a cell's text, with how often it comes in a column and where first.
type word struct {
	text        string
	column      int
	count, line int
}

const quietNaN = 0x7ff8 << 48

func boxWord(at int) float64 { return math.Float64frombits(quietNaN | uint64(at)) }

func unboxWord(v float64) int { return int(math.Float64bits(v) &^ quietNaN) }

// loadBlocks parses the rest of the input on all cores. Each worker reads a chunk in its turn,
// so the text in memory is one chunk for each.
func loadBlocks(ctx context.Context, in *tableInput, l *layout, missing []string) ([]*block, error) {
	var (
		turn    sync.Mutex
		blocks  []*block
		cells   int64
		stopped bool
	)
	take := func(buffer []byte, previous *block) (*block, chunk) {
		turn.Lock()
		defer turn.Unlock()
		cells += int64(len(previous.cells))
		if stopped = stopped || previous.err != nil; stopped {
			return nil, chunk{}
		}
		c, err := in.next(buffer, l.separator)
		if stopped = errors.Is(err, io.EOF); stopped {
			return nil, chunk{}
		}
		if cells > maxTableCells {
			err = in.tooManyCells()
		}
		if ctx.Err() != nil {
			err = ctx.Err()
		}
		b := &block{line: c.line, err: err}
		blocks, stopped = append(blocks, b), err != nil
		return b, c
	}
	workers := runtime.GOMAXPROCS(0)
	if in.ended {
		workers = min(workers, len(in.pending)/in.chunkBytes+1)
	}
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			p := newBlockParser(in, l, missing)
			for b, c := take(nil, &block{}); b != nil && b.err == nil; b, c = take(c.text, b) {
				b.err = p.parse(b, c)
			}
		})
	}
	running.Wait()
	for _, b := range blocks {
		if b.err != nil {
			return nil, b.err
		}
	}
	return slices.DeleteFunc(blocks, func(b *block) bool { return len(b.lines) == 0 }), nil
}

// rowScanner reads the rows of chunks, for a table in memory and for a stream alike.
type rowScanner struct {
	*layout
	in *tableInput
	// marks says which leading cells of a row may be read in place; see [cursor.plainNumbers].
	marks  []cell.Mark
	fields []string
}

// scan reads the next row of c. Its first cells, up to the count plain, are then numbers in row,
// and the others are text in s.fields. It returns io.EOF after the chunk's last row.
func (s *rowScanner) scan(c *cursor, row []float64) (plain, line int, err error) {
	for !c.done() {
		line = c.line
		// In a table of one column, "" is a missing value and not a blank line.
		quotedAlone := len(s.names) == 1 && c.text[c.at] == '"'
		plain = c.plainNumbers(row, s.marks)
		fields := s.fields[:0]
		for range plain {
			fields = append(fields, "0") // stands in for a cell that is filled
		}
		if s.fields, err = c.record(fields); err != nil {
			return 0, 0, s.in.errorf(c.line, "%w", err)
		}
		isRow, err := s.fit(s.fields)
		if err != nil {
			return 0, 0, s.in.errorf(line, "%w", err)
		}
		if isRow || quotedAlone {
			return plain, line, nil
		}
	}
	return 0, 0, io.EOF
}

type blockParser struct {
	rowScanner
	codes cell.Parser
	seen  []map[string]int // for each column, the positions of its words in the block
}

func newBlockParser(in *tableInput, l *layout, missing []string) *blockParser {
	p := &blockParser{
		rowScanner: rowScanner{layout: l, in: in, marks: make([]cell.Mark, len(l.names))},
		codes:      cell.NewParser(false, nil, "", missing),
		seen:       make([]map[string]int, len(l.names)),
	}
	for i, format := range l.formats {
		if !format.text && !p.codes.HasMissingCodes() {
			p.marks[i] = l.plainMark(i)
		}
	}
	return p
}

func (p *blockParser) parse(b *block, text chunk) error {
	if err := p.in.checkText(text); err != nil {
		return err
	}
	width := len(p.names)
	// A row takes a line, and a byte for each cell. The spare one is where scan finds the end.
	most := min(text.lines, len(text.text)/width) + 2
	b.cells, b.lines = make([]float64, most*width), make([]int32, 0, most)
	c := cursor{text: text.text, line: text.line, separator: p.separator}
	for {
		row := b.cells[len(b.lines)*width:][:width]
		plain, line, err := p.scan(&c, row)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		for column := plain; column < width; column++ {
			row[column] = p.value(b, column, line)
		}
		b.lines = append(b.lines, int32(line-b.line))
	}
	if b.cells = b.cells[:len(b.lines)*width]; len(b.lines) < most*3/4 {
		b.cells, b.lines = slices.Clone(b.cells), slices.Clone(b.lines)
	}
	for _, w := range b.words {
		delete(p.seen[w.column], w.text)
	}
	return nil
}

func (p *blockParser) value(b *block, column, line int) float64 {
	text, format := p.fields[column], &p.formats[column]
	if !format.text && text != "" {
		number := cell.WithoutUnit(strings.TrimSpace(text), format.unit)
		v, ok := cell.Number(number, format.mark)
		if ok && !cell.IsCode(number) && !cell.IsLong(number) && !p.codes.IsMissingCode(v) {
			return v
		}
	}
	at, ok := p.seen[column][text]
	if !ok {
		if p.seen[column] == nil {
			p.seen[column] = map[string]int{}
		}
		at, text = len(b.words), strings.Clone(text)
		p.seen[column][text] = at
		b.words = append(b.words, word{text: text, column: column, line: line})
	}
	b.words[at].count++
	return boxWord(at)
}

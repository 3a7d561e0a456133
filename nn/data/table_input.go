package data

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits of a table, as docs/data.md states them.
const (
	maxRecordBytes  = 16 << 20
	maxTableColumns = 200_000
	maxTableCells   = 1 << 30
)

// defaultChunkBytes keeps a chunk and its numbers in a core's own cache.
const defaultChunkBytes = 256 << 10

// tableInput cuts a file's text into chunks of whole records.
type tableInput struct {
	name       string
	text       io.Reader
	close      func() error
	encoding   string
	chunkBytes int

	pending []byte // read, and not yet part of a chunk
	line    int    // on which pending starts
	ended   bool
}

// A chunk is some whole records.
type chunk struct {
	text        []byte
	line, lines int
}

func openTableInput(path string, o TableOptions) (*tableInput, error) {
	in := &tableInput{name: path, encoding: o.Encoding, chunkBytes: defaultChunkBytes, line: 1, close: func() error { return nil }}
	var decoder transform.Transformer = transform.Nop
	if o.Encoding != "" {
		encoding, err := htmlindex.Get(o.Encoding)
		if err != nil {
			return nil, fmt.Errorf("--encoding %q is unknown; some known ones are utf-8, utf-16le, windows-1252, gbk and shift_jis", o.Encoding)
		}
		decoder = encoding.NewDecoder()
	}
	file := o.Stdin
	if path == "-" {
		in.name = "standard input"
		if file == nil {
			file = os.Stdin
		}
	} else {
		opened, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		file, in.close = opened, opened.Close
	}
	buffered := bufio.NewReaderSize(file, 64<<10)
	in.text = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		var err error
		if in.text, err = gzip.NewReader(buffered); err != nil {
			return nil, errors.Join(in.readError(err), in.close())
		}
	}
	in.text = transform.NewReader(in.text, unicode.BOMOverride(decoder))
	return in, nil
}

func (in *tableInput) errorf(line int, format string, args ...any) error {
	return fmt.Errorf("%s, line %d: %w", in.name, line, fmt.Errorf(format, args...))
}

func (in *tableInput) readError(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%s is cut short: its gzip data ends too soon", in.name)
	}
	return fmt.Errorf("read %s: %w", in.name, err)
}

// fill reads until text has size bytes or the file ends.
func (in *tableInput) fill(text []byte, size int) ([]byte, error) {
	for !in.ended && len(text) < size {
		// Growing by steps spares a small file a large buffer.
		text = slices.Grow(text, min(size-len(text), max(3*len(text), 16<<10)))
		n, err := in.text.Read(text[len(text):min(cap(text), size)])
		text = text[:len(text)+n]
		if in.ended = err == io.EOF; err != nil && !in.ended {
			return nil, in.readError(err)
		}
	}
	return text, nil
}

// sample returns the first lines, which are still to be read as chunks.
func (in *tableInput) sample() ([]byte, error) {
	const enoughBytes, enoughLines = 1 << 20, 20
	for size := enoughBytes; ; size *= 2 {
		var err error
		if in.pending, err = in.fill(in.pending, size); err != nil {
			return nil, err
		}
		if in.ended {
			return in.pending, nil
		}
		if countLines(in.pending) >= enoughLines || size >= maxRecordBytes {
			if end := afterLastLine(in.pending); end > 0 {
				return in.pending[:end], nil
			}
			return nil, in.tooLong()
		}
	}
}

// skip drops the first bytes of the sample.
func (in *tableInput) skip(n int) {
	in.line += countLines(in.pending[:n])
	in.pending = in.pending[n:]
}

// next returns the next chunk, which reuses the buffer, or io.EOF.
func (in *tableInput) next(buffer []byte, separator byte) (chunk, error) {
	text := buffer[:0]
	for size := in.chunkBytes; ; size *= 2 {
		taken := min(len(in.pending), size-len(text))
		text, in.pending = append(text, in.pending[:taken]...), in.pending[taken:]
		var err error
		if text, err = in.fill(text, size); err != nil {
			return chunk{}, err
		}
		end := len(text)
		if !in.ended || len(in.pending) > 0 {
			end = afterLastRecord(text, separator)
		} else if end == 0 {
			return chunk{}, io.EOF
		}
		if end > 0 {
			in.pending = slices.Concat(text[end:], in.pending)
			c := chunk{text: text[:end], line: in.line, lines: countLines(text[:end])}
			in.line += c.lines
			return c, nil
		}
		if size >= maxRecordBytes {
			return chunk{}, in.tooLong()
		}
	}
}

func (in *tableInput) tooLong() error {
	return in.errorf(in.line, "a row is over the limit of %d MiB; a quote may have been left open", maxRecordBytes>>20)
}

func (in *tableInput) tooManyCells() error {
	return fmt.Errorf("%s has more than the limit of %d cells", in.name, maxTableCells)
}

// checkText refuses bytes that are not text in the encoding.
func (in *tableInput) checkText(c chunk) error {
	if in.encoding != "" {
		if at := bytes.IndexRune(c.text, utf8.RuneError); at >= 0 {
			return in.errorf(c.line+countLines(c.text[:at]), "the text is not %s; name the right encoding with --encoding", in.encoding)
		}
	} else if !utf8.Valid(c.text) {
		at := bytes.IndexRune(c.text, utf8.RuneError)
		return in.errorf(c.line+countLines(c.text[:at]), "the text is not UTF-8; name its encoding with --encoding, such as windows-1252, gbk or shift_jis")
	}
	return nil
}

// checkFormat names the files that are often taken for a delimited table.
func (in *tableInput) checkFormat(sample []byte) error {
	for _, format := range [...]struct{ magic, is string }{
		{"PK\x03\x04", "a zip archive, as Excel workbooks are; save its table as CSV"},
		{"\xd0\xcf\x11\xe0", "an Excel workbook; save its table as CSV"},
		{"PAR1\x15", "a Parquet file; save its table as CSV"},
		{`{"`, "JSON; save its table as CSV"},
		{`[{`, "JSON; save its table as CSV"},
		{"<!DOCTYPE", "a web page, not a table"},
	} {
		if bytes.HasPrefix(sample, []byte(format.magic)) {
			return fmt.Errorf("%s is %s", in.name, format.is)
		}
	}
	if head := sample[:min(len(sample), 16)]; bytes.IndexByte(head, 0) >= 0 {
		return fmt.Errorf("%s is not a text table; give arrays and images by their path, and UTF-16 text with --encoding utf-16le", in.name)
	}
	return in.checkText(chunk{text: sample, line: 1})
}

// countLines counts line ends of all three kinds.
func countLines(text []byte) int {
	lines := bytes.Count(text, []byte{'\n'})
	if returns := bytes.Count(text, []byte{'\r'}); returns > 0 {
		lines += returns - bytes.Count(text, []byte("\r\n"))
	}
	return lines
}

func afterLastLine(text []byte) int {
	at := len(text)
	for at > 0 && !isLineEnd(text[at-1]) {
		at--
	}
	return at
}

// afterLastRecord returns the position after the last line end that is outside quotes, or 0.
func afterLastRecord(text []byte, separator byte) int {
	text = bytes.TrimSuffix(text, []byte{'\r'}) // its \n may be in the next chunk
	end := 0
	for at := 0; ; {
		plain, _, quoted := bytes.Cut(text[at:], []byte{'"'})
		if n := afterLastLine(plain); n > 0 {
			end = at + n
		}
		if at += len(plain); !quoted {
			return end
		}
		if startsField(text[:at], separator) {
			if at = closingQuote(text, at); at < 0 {
				return end
			}
		}
		at++
	}
}

package data

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"
)

// maxDeflateRatio is the most that deflate can shrink anything: 258 bytes to two bits.
const maxDeflateRatio = 1032

// source is the bytes of an array, with what is known of their number before they are read.
type source struct {
	*bufio.Reader
	stored     int64 // the size on disk
	compressed bool
}

// newSource reads size bytes from r, through gzip if they start as gzip does.
func newSource(r io.Reader, size int64) (source, error) {
	src := source{Reader: bufio.NewReaderSize(r, 64<<10), stored: size}
	if !src.startsWith("\x1f\x8b") {
		return src, nil
	}
	unzipped, err := gzip.NewReader(src.Reader)
	if err != nil {
		return source{}, fmt.Errorf("the file is damaged: %w", err)
	}
	return source{bufio.NewReader(unzipped), size, true}, nil
}

// readSource gives the file at path to read, and puts the path before any error.
func readSource[T any](path string, read func(source) (T, error)) (result T, err error) {
	file, size, err := openRegular(path)
	if err != nil {
		return result, err
	}
	defer file.Close()
	src, err := newSource(file, size)
	if err == nil {
		result, err = read(src)
	}
	if err != nil {
		return result, fmt.Errorf("%s: %w", path, err)
	}
	return result, nil
}

// openRegular looks before it opens, since opening a pipe waits for a writer.
func openRegular(path string) (*os.File, int64, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, 0, err
	}
	if !info.Mode().IsRegular() {
		return nil, 0, fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	return file, info.Size(), err
}

func (s source) startsWith(magic string) bool {
	start, _ := s.Peek(len(magic))
	return bytes.Equal(start, []byte(magic))
}

// mostBytes bounds what the source can hold.
func (s source) mostBytes() int64 {
	if s.compressed {
		return maxDeflateRatio * s.stored
	}
	return s.stored
}

// likelyBytes is how much is worth allocating on a header's word.
func (s source) likelyBytes() int64 {
	const usualRatio = 8
	return min(s.mostBytes(), usualRatio*s.stored)
}

// expectEnd also makes gzip and zip compare their checksums, which they do at the end.
func (s source) expectEnd(shape []int) error {
	switch _, err := s.ReadByte(); {
	case err == nil:
		return fmt.Errorf("the file holds more than the shape %v in its header", shape)
	case errors.Is(err, io.EOF):
		return nil
	default:
		return fmt.Errorf("the file is damaged: %w", err)
	}
}

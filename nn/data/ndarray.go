package data

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/half"
)

// These limits are those of a tensor.
const (
	maxArrayRank     = 32
	maxArrayElements = math.MaxInt32
)

// ndarray is an array from a file, in row-major order. Exactly one of its slices is not nil.
type ndarray struct {
	shape []int
	bytes []uint8
	f32   []float32
	f64   []float64
	text  []string
}

// dtype is an element's type, as NumPy writes it: "<f4" is a little-endian float of 4 bytes.
type dtype struct {
	kind      byte // 'b' boolean, 'i' signed, 'u' unsigned, 'f' float, 'S' bytes, 'U' UTF-32
	size      int  // in bytes
	bigEndian bool
}

func (d dtype) isText() bool { return d.kind == 'S' || d.kind == 'U' }
func (d dtype) isByte() bool { return d.kind == 'u' && d.size == 1 }

// arrayHeader is what a file claims about the elements that follow.
type arrayHeader struct {
	dtype       dtype
	shape       []int
	columnMajor bool
}

// elementsIn returns the size of a shape that is within the limits.
func elementsIn(shape []int) (int, error) {
	if len(shape) > maxArrayRank {
		return 0, fmt.Errorf("the array has %d axes, and the limit is %d", len(shape), maxArrayRank)
	}
	size, extent := 1, 1
	for _, n := range shape {
		if n < 0 || n > maxArrayElements/extent {
			return 0, fmt.Errorf("shape %v is too large: an array holds at most %d elements", shape, maxArrayElements)
		}
		size, extent = size*n, extent*max(n, 1)
	}
	return size, nil
}

// check refuses a shape that is past the limits or that src cannot hold.
func (h arrayHeader) check(src source) error {
	n, err := elementsIn(h.shape)
	if need := int64(n) * int64(h.dtype.size); err == nil && need > src.mostBytes() {
		return fmt.Errorf("the file is cut short: shape %v needs %d bytes, and the file has %d", h.shape, need, src.stored)
	}
	return err
}

// A headerReader reads the header of one format.
type headerReader func(source) (arrayHeader, error)

// readAll takes a whole array from src, and checks that nothing follows it.
func (readHeader headerReader) readAll(src source) (*ndarray, error) {
	h, err := readHeader(src)
	if err != nil {
		return nil, err
	}
	a, err := h.read(src, h.shape)
	if err != nil {
		return nil, err
	}
	return a, src.expectEnd(h.shape)
}

// read takes the next elements from src: all of them or, in row-major order, some rows.
func (h arrayHeader) read(src source, shape []int) (a *ndarray, err error) {
	a = &ndarray{shape: shape}
	n := elementCount(shape)
	switch d := h.dtype; {
	case d.isText():
		a.text, err = readElements(src, h, n, d.decodeText)
	case d.isByte():
		a.bytes, err = readElements(src, h, n, func(dst []uint8, raw []byte) { copy(dst, raw) })
	case d.kind == 'f' && d.size <= 4:
		a.f32, err = readElements(src, h, n, func(dst []float32, raw []byte) { decodeNumbers(dst, raw, d) })
	default:
		a.f64, err = readElements(src, h, n, func(dst []float64, raw []byte) { decodeNumbers(dst, raw, d) })
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, fmt.Errorf("the file is cut short: it ends before the %d elements of shape %v", elementCount(h.shape), h.shape)
	}
	if err != nil {
		return nil, fmt.Errorf("the file is damaged: %w", err)
	}
	return a, nil
}

// readElements lets its result grow as the bytes arrive, since a compressed file's header
// may claim far more than the file holds.
func readElements[T any](src source, h arrayHeader, n int, decode func(dst []T, raw []byte)) ([]T, error) {
	const chunkBytes, growth = 256 << 10, 4
	size := h.dtype.size
	chunk := min(n, max(1, chunkBytes/size))
	raw := make([]byte, chunk*size)
	elements := make([]T, 0, min(int64(n), int64(chunk)+src.likelyBytes()/int64(size)))
	for at := 0; at < n; at = len(elements) {
		count := min(chunk, n-at)
		if _, err := io.ReadFull(src, raw[:count*size]); err != nil {
			return nil, err
		}
		if at+count > cap(elements) {
			elements = append(make([]T, 0, min(int64(n), growth*int64(cap(elements)))), elements...)
		}
		elements = elements[:at+count]
		decode(elements[at:], raw[:count*size])
	}
	if h.columnMajor && len(h.shape) > 1 && n > 0 {
		return rowMajor(elements, h.shape), nil
	}
	return elements, nil
}

// rowMajor reorders elements whose first axis varies fastest.
func rowMajor[T any](elements []T, shape []int) []T {
	strides, position := make([]int, len(shape)), make([]int, len(shape))
	for axis, stride := 0, 1; axis < len(shape); axis++ {
		strides[axis], stride = stride, stride*shape[axis]
	}
	reordered, at := make([]T, len(elements)), 0
	for i := range reordered {
		reordered[i] = elements[at]
		for axis := len(shape) - 1; axis >= 0; axis-- {
			at += strides[axis]
			if position[axis]++; position[axis] < shape[axis] {
				break
			}
			at -= shape[axis] * strides[axis]
			position[axis] = 0
		}
	}
	return reordered
}

func decodeNumbers[T float32 | float64](dst []T, raw []byte, d dtype) {
	if d.bigEndian {
		reverseEach(raw, d.size)
	}
	spare := 64 - 8*d.size
	for i := range dst {
		var bits uint64
		switch d.size {
		case 1:
			bits = uint64(raw[i])
		case 2:
			bits = uint64(binary.LittleEndian.Uint16(raw[2*i:]))
		case 4:
			bits = uint64(binary.LittleEndian.Uint32(raw[4*i:]))
		default:
			bits = binary.LittleEndian.Uint64(raw[8*i:])
		}
		switch {
		case d.kind == 'f' && d.size == 8:
			dst[i] = T(math.Float64frombits(bits))
		case d.kind == 'f' && d.size == 4:
			dst[i] = T(math.Float32frombits(uint32(bits)))
		case d.kind == 'f':
			dst[i] = T(half.Float32(uint16(bits)))
		case d.kind == 'i':
			dst[i] = T(int64(bits<<spare) >> spare)
		case d.kind == 'u':
			dst[i] = T(bits)
		default:
			dst[i] = T(min(bits, 1))
		}
	}
}

func (d dtype) decodeText(dst []string, raw []byte) {
	if d.kind == 'U' && d.bigEndian {
		reverseEach(raw, 4)
	}
	for i := range dst {
		cell := raw[i*d.size : (i+1)*d.size]
		if d.kind == 'U' {
			var text []byte
			for code := range slices.Chunk(cell, 4) {
				text = utf8.AppendRune(text, rune(binary.LittleEndian.Uint32(code)))
			}
			cell = text
		}
		dst[i] = strings.TrimRight(string(cell), "\x00")
	}
}

func reverseEach(raw []byte, size int) {
	if size == 1 {
		return
	}
	for element := range slices.Chunk(raw, size) {
		slices.Reverse(element)
	}
}

// tensor shares the elements, unless they are bytes.
func (a *ndarray) tensor() (*graph.Tensor, error) {
	switch {
	case a.text != nil:
		return nil, errors.New("the array holds text, not numbers")
	case a.f32 != nil:
		return graph.NewTensor(a.f32, a.shape...), nil
	case a.f64 != nil:
		return graph.NewTensor(a.f64, a.shape...), nil
	}
	t := graph.Zeros(graph.Float64, a.shape...)
	copyElements(graph.Data[float64](t), a, 0)
	return t, nil
}

func convertNumbers[To float32 | float64, From uint8 | float32 | float64](dst []To, src []From) {
	for i, v := range src[:len(dst)] {
		dst[i] = To(v)
	}
}

// copyElements fills dst with the array's numbers, from a position on.
func copyElements[T float32 | float64](dst []T, a *ndarray, from int) {
	switch {
	case a.bytes != nil:
		convertNumbers(dst, a.bytes[from:])
	case a.f32 != nil:
		convertNumbers(dst, a.f32[from:])
	default:
		convertNumbers(dst, a.f64[from:])
	}
}

// rows returns a part of the first axis, which shares the numbers.
func (a *ndarray) rows(lo, hi int) *ndarray {
	part, width := &ndarray{shape: slices.Clone(a.shape)}, elementCount(a.shape[1:])
	part.shape[0] = hi - lo
	switch {
	case a.bytes != nil:
		part.bytes = a.bytes[lo*width : hi*width]
	case a.f32 != nil:
		part.f32 = a.f32[lo*width : hi*width]
	default:
		part.f64 = a.f64[lo*width : hi*width]
	}
	return part
}

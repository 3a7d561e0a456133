package safetensors

import (
	"encoding/binary"
	"io"
	"math"
	"slices"

	"github.com/adjoint/adjoint/internal/half"
)

// elementBytes returns 0 for a type that this package does not read.
func elementBytes(elementType string) int {
	switch elementType {
	case "F16", "BF16":
		return 2
	case "F32":
		return 4
	case "F64":
		return 8
	}
	return 0
}

func readElements[T float32 | float64](r io.Reader, elementType string, dst []T) error {
	width := elementBytes(elementType)
	buffer := make([]byte, width*min(len(dst), chunkElements))
	for chunk := range slices.Chunk(dst, chunkElements) {
		if _, err := io.ReadFull(r, buffer[:width*len(chunk)]); err != nil {
			return err
		}
		decode(chunk, elementType, buffer)
	}
	return nil
}

func decode[T float32 | float64](dst []T, elementType string, src []byte) {
	switch elementType {
	case "F16":
		for i := range dst {
			dst[i] = T(half.Float32(binary.LittleEndian.Uint16(src[2*i:])))
		}
	case "BF16":
		for i := range dst {
			dst[i] = T(math.Float32frombits(uint32(binary.LittleEndian.Uint16(src[2*i:])) << 16))
		}
	case "F32":
		for i := range dst {
			dst[i] = T(math.Float32frombits(binary.LittleEndian.Uint32(src[4*i:])))
		}
	default:
		for i := range dst {
			dst[i] = T(math.Float64frombits(binary.LittleEndian.Uint64(src[8*i:])))
		}
	}
}

func writeElements[T float32 | float64](w io.Writer, src []T) error {
	var buffer []byte
	for chunk := range slices.Chunk(src, chunkElements) {
		buffer, _ = binary.Append(buffer[:0], binary.LittleEndian, chunk) // floats always encode
		if _, err := w.Write(buffer); err != nil {
			return err
		}
	}
	return nil
}

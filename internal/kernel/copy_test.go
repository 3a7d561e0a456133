package kernel

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func bytesOf[T Float](data []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&data[0])), len(data)*int(PrecisionOf[T]()))
}

func testCopy[T Float](t *testing.T) {
	random := rand.New(rand.NewPCG(6, 7))
	in, out := guarded[T](t, 100_000), guarded[T](t, 100_000)
	for i := range bytesOf(in) { // with many signaling NaNs
		bytesOf(in)[i] = []byte{0x7f, 0xff, 0xf1, 0x81, byte(random.Uint32())}[random.IntN(5)]
	}
	sizes := []int{1, 2, 3, 7, 8, 9, 16, 17, 33, 141}
	for _, rows := range sizes {
		for _, cols := range sizes {
			for _, from := range []Strides{
				{cols, 1}, {cols + 3, 1}, {0, 1}, {1, 0}, {0, 0}, {3, 0}, {-1, 0}, {1, rows}, {1, rows + 1}, {1, 1}, {2, 2 * rows},
				{-cols, 1}, {cols, -1}, {-cols, -1}, {2 * cols, 2}, {3*cols + 1, 3}, {1, -rows}, {-1, rows},
			} {
				down, across, dstStride := (rows-1)*from.Row, (cols-1)*from.Col, cols+random.IntN(2)
				at, end := -min(down, 0)-min(across, 0), random.IntN(4) > 0
				src, dst := atEdge(in, at+max(down, 0)+max(across, 0)+1, end), atEdge(out, (rows-1)*dstStride+cols, end)
				fill(dst, 7)
				want := slices.Clone(dst)
				for i := range rows * cols {
					want[i/cols*dstStride+i%cols] = src[at+i/cols*from.Row+i%cols*from.Col]
				}
				Copy(FloatsOf(dst), dstStride, FloatsOf(src), at, from, rows, cols)
				require.True(t, bytes.Equal(bytesOf(want), bytesOf(dst)), "%d × %d from %v", rows, cols, from)
			}
		}
	}
}

func TestCopy(t *testing.T) {
	eachISA(t, func(t *testing.T) {
		t.Run("float32", testCopy[float32])
		t.Run("float64", testCopy[float64])
	})
}

func TestCopyRefusesShortSlices(t *testing.T) {
	dst, src := make([]float32, 12), make([]float32, 12)
	assert.Panics(t, func() { Copy(FloatsOf(dst[:11]), 4, FloatsOf(src), 0, Strides{4, 1}, 3, 4) })
	assert.Panics(t, func() { Copy(FloatsOf(dst), 4, FloatsOf(src), 1, Strides{1, 3}, 3, 4) })
	assert.Panics(t, func() { Copy(FloatsOf(dst), 4, FloatsOf(src), 2, Strides{4, -1}, 3, 4) })
}

func TestCopyDoesNotAllocate(t *testing.T) {
	dst, src := make([]float32, 400), make([]float32, 400)
	for _, from := range []Strides{{20, 1}, {0, 1}, {1, 0}, {1, 20}, {2, 2}} {
		assert.Zero(t, testing.AllocsPerRun(10, func() { Copy(FloatsOf(dst), 20, FloatsOf(src), 0, from, 20, 20) }), from)
	}
}

func BenchmarkCopy(b *testing.B) {
	src, dst := uniform[float32](2e7, 0, 1), uniform[float32](1e7, 0, 1)
	for _, shape := range [][2]int{{2, 5}, {100, 100}, {3e6, 3}, {3, 3e6}, {2048, 2048}, {3000, 3000}} {
		rows, cols := shape[0], shape[1]
		for _, c := range []struct {
			name string
			from Strides
		}{
			{"whole", Strides{cols, 1}}, {"fill", Strides{}}, {"padded", Strides{cols + 1, 1}},
			{"reversed", Strides{cols, -1}}, {"alternate", Strides{2 * cols, 2}}, {"transposed", Strides{1, rows}},
		} {
			b.Run(fmt.Sprintf("%s/%dx%d", c.name, rows, cols), func(b *testing.B) {
				for b.Loop() {
					Copy(FloatsOf(dst), cols, FloatsOf(src), (cols-1)*max(-c.from.Col, 0), c.from, rows, cols)
				}
			})
		}
	}
}

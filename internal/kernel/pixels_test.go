package kernel

import (
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
)

func TestGatherPixelsDividesExactly(t *testing.T) {
	eachISA(t, func(t *testing.T) {
		checkGatherPixels[float32](t)
		checkGatherPixels[float64](t)
	})
}

func checkGatherPixels[T Float](t *testing.T) {
	rows := []int{3, 0, 2, 2, 1, 3}
	widths := []int{256, 784}
	for width := range 50 {
		widths = append(widths, width+1)
	}
	for _, width := range widths {
		words := guarded[float32](t, width)
		src := unsafe.Slice((*uint8)(unsafe.Pointer(&words[len(words)-width])), 4*width)
		for i := range src {
			src[i] = uint8(i * 7)
		}
		var want []T
		for _, row := range rows {
			for _, pixel := range src[row*width:][:width] {
				want = append(want, T(pixel)/255)
			}
		}
		got := guarded[T](t, len(want))
		got = got[len(got)-len(want):]
		GatherPixels(got, src, rows, width)
		require.Equal(t, want, got, "width %d", width)
	}
}

func BenchmarkGatherPixels(b *testing.B) {
	const images, width, batch = 60000, 784, 128
	src, dst := make([]uint8, images*width), Aligned[float32](batch*width)
	for i := range src {
		src[i] = uint8(i)
	}
	order := rand.New(rand.NewPCG(1, 2)).Perm(images)
	eachISA(b, func(b *testing.B) {
		b.ReportAllocs()
		for i := 0; b.Loop(); i++ {
			GatherPixels(dst, src, order[i%(images/batch)*batch:][:batch], width)
		}
	})
}

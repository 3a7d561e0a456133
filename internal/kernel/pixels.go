package kernel

import "sync"

// pixelKernel divides n bytes by 255, for n a multiple of pixelStep, and prefetches as many from ahead.
type pixelKernel[T Float] func(dst *T, src, ahead *uint8, n int)

const pixelStep = 16

var (
	pixels32 [isaCount]pixelKernel[float32]
	pixels64 [isaCount]pixelKernel[float64]
)

// GatherPixels fills dst with the given rows of src, which are width bytes each, divided by 255.
func GatherPixels[T Float](dst []T, src []uint8, rows []int, width int) {
	if table, ok := any(&pixels32).(*[isaCount]pixelKernel[T]); ok {
		gatherPixels(table[active], any(fractions32()).(*[256]T), dst, src, rows, width)
	} else {
		gatherPixels(any(pixels64[active]).(pixelKernel[T]), any(fractions64()).(*[256]T), dst, src, rows, width)
	}
}

func gatherPixels[T Float](kernel pixelKernel[T], fractions *[256]T, dst []T, src []uint8, rows []int, width int) {
	// Shuffled rows come from main memory, so each is asked for this many rows early.
	const lead = 4
	body := width / pixelStep * pixelStep
	if kernel == nil {
		body = 0
	}
	for i, row := range rows {
		to, from := dst[i*width:][:width], src[row*width:][:width]
		if body > 0 {
			kernel(&to[0], &from[0], &src[rows[min(i+lead, len(rows)-1)]*width], body)
		}
		to = to[body:]
		for j, pixel := range from[body:] {
			to[j] = fractions[pixel]
		}
	}
}

var fractions32, fractions64 = sync.OnceValue(newFractions[float32]), sync.OnceValue(newFractions[float64])

func newFractions[T Float]() *[256]T {
	var fractions [256]T
	for pixel := range fractions {
		fractions[pixel] = T(pixel) / 255
	}
	return &fractions
}

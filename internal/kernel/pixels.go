package kernel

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
		gatherPixels(table[active], dst, src, rows, width)
	} else {
		gatherPixels(any(pixels64[active]).(pixelKernel[T]), dst, src, rows, width)
	}
}

func gatherPixels[T Float](kernel pixelKernel[T], dst []T, src []uint8, rows []int, width int) {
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
			to[j] = T(pixel) / 255
		}
	}
}

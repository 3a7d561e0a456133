package kernel

// gatherKernel copies the n rows of src that rows numbers, and prefetches those that ahead does.
type gatherKernel[T Float] func(dst, src *T, rows, ahead *int, n, width int)

var (
	gather32 [isaCount]gatherKernel[float32]
	gather64 [isaCount]gatherKernel[float64]
)

// GatherRows fills dst with the given rows of src, which are width elements each.
func GatherRows[T Float](dst, src []T, rows []int, width int) {
	// Shuffled rows come from main memory, so each is asked for this many rows early.
	const lead = 4
	const elementsPerCall = 1 << 17

	var kernel gatherKernel[T]
	if table, ok := any(&gather32).(*[isaCount]gatherKernel[T]); ok {
		kernel = table[active]
	} else {
		kernel = any(gather64[active]).(gatherKernel[T])
	}
	dst = dst[:len(rows)*width]
	if kernel == nil || width == 0 || width > elementsPerCall {
		for i, row := range rows {
			copy(dst[i*width:], src[row*width:][:width])
		}
		return
	}
	count := uint(len(src) / width)
	for _, row := range rows {
		if uint(row) >= count {
			panic("kernel: a row to gather is out of range")
		}
	}
	for at := 0; at < len(rows); {
		ahead := at + lead
		if ahead >= len(rows) {
			ahead = at
		}
		n := min(len(rows)-ahead, elementsPerCall/width)
		kernel(&dst[at*width], &src[0], &rows[at], &rows[ahead], n, width)
		at += n
	}
}

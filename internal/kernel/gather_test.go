package kernel

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestGatherRows(t *testing.T) {
	eachISA(t, func(t *testing.T) {
		checkGatherRows[float32](t)
		checkGatherRows[float64](t)
	})
}

func checkGatherRows[T Float](t *testing.T) {
	lastOf := func(n int) []T {
		room := guarded[T](t, n)
		return room[len(room)-n:]
	}
	order, widths := []int{3, 0, 2, 2, 1, 3, 0, 1, 3}, []int{784, 50_001}
	for width := range 50 {
		widths = append(widths, width+1)
	}
	for _, width := range widths {
		src := lastOf(4 * width)
		for i := range src {
			src[i] = T(i)
		}
		for _, rows := range [][]int{order[:1], order[:4], order[:5], order} {
			var want []T
			for _, row := range rows {
				want = append(want, src[row*width:][:width]...)
			}
			got := lastOf(len(want))
			GatherRows(got, src, rows, width)
			require.Equal(t, want, got, "width %d", width)
		}
		require.Panics(t, func() { GatherRows(make([]T, width), src, []int{4}, width) })
	}
}

package program

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/adjoint/adjoint/internal/kernel"
)

func TestAskingForEachLinkOfAChainIsLinear(t *testing.T) {
	for _, size := range []int{10, 1 << 17} { // fused, and batched
		e := newEvaluator(&List{precision: single})
		link := e.Data(&Array{F32: make([]float32, size)}, []int{size})
		for i := range 12 {
			link = e.list.Elementwise(kernel.Add, link, e.list.Constant(1))
			sum := e.list.Reduce(kernel.Add, e.list.Elementwise(kernel.Neg, link), 1)
			require.NoError(t, e.Eval(Draws{}, sum))
			assert.Equal(t, -float64((i+1)*size), e.Element(sum))
			assert.LessOrEqual(t, len(e.pending), mostRuns+2)
		}
	}
}

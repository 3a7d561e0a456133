package finite

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyNaNAndInfinitiesAreNotFinite(t *testing.T) {
	assert.True(t, All(0, -math.MaxFloat64, math.SmallestNonzeroFloat64))
	for _, v := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		assert.False(t, All(1, v))
		assert.Equal(t, 1, FirstNot([]float32{math.MaxFloat32, float32(v)}))
	}
}

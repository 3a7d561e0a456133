// Package finite tells ordinary numbers from NaN and the infinities.
package finite

import (
	"math"
	"slices"
)

// Is reports whether v is neither NaN nor infinite.
func Is(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// All reports whether every value is finite.
func All(values ...float64) bool { return FirstNot(values) < 0 }

// FirstNot returns the position of the first value that is not finite, or -1.
func FirstNot[T float32 | float64](values []T) int {
	return slices.IndexFunc(values, func(v T) bool { return !Is(float64(v)) })
}

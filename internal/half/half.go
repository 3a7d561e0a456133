// Package half reads IEEE 754 binary16 numbers, which array and weight files may hold.
package half

import "math"

// Float32 returns the value of a binary16 number, exactly.
func Float32(bits uint16) float32 {
	const exponentMask = 0x7c00
	wide := uint32(bits&0x8000)<<16 | uint32(bits&0x7fff)<<13
	if bits&exponentMask == exponentMask {
		return math.Float32frombits(wide | 0x7f800000)
	}
	// The exponents' biases differ by 112, and the product also normalises subnormals.
	return math.Float32frombits(wide) * 0x1p112
}

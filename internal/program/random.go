package program

import "github.com/adjoint/adjoint/internal/kernel"

// Draws is a position in a stream of random tensors. An element depends only on the seed, the
// number of its draw and its own position, so threads can fill a tensor in any order.
type Draws struct{ Seed, Next uint64 }

const golden = 0x9e3779b97f4a7c15

func (d Draws) key(n int) uint64 { return mix(mix(d.Seed+golden) + (d.Next+uint64(n))*golden) }

// mix is the output function of SplitMix64 (Steele, Lea and Flood, 2014).
func mix(z uint64) uint64 {
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

func fillUniform[T kernel.Float](dst []T, key uint64, first int) {
	shift, scale := 11, T(0x1p-53)
	if kernel.PrecisionOf[T]() == kernel.Single {
		shift, scale = 40, 0x1p-24
	}
	state := key + uint64(first)*golden
	for i := range dst {
		state += golden
		dst[i] = T(int64(mix(state)>>shift)) * scale
	}
}

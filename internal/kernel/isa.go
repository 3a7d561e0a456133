package kernel

import (
	"os"
	"slices"
)

//go:generate go run -C gen .

// isa is an instruction set. Each family of kernels has a table indexed by it.
type isa uint8

const (
	isaGo isa = iota
	isaAVX2
	isaAVX512
	isaNEON
	isaCount
)

func (set isa) String() string { return [isaCount]string{"go", "avx2", "avx512", "neon"}[set] }

// active is the instruction set in use. Only tests change it.
var active = choose(os.Getenv("ADJOINT_KERNEL"), supported())

// choose returns the named set if it is available, and otherwise the last, which is the best.
func choose(name string, available []isa) isa {
	if i := slices.IndexFunc(available, func(set isa) bool { return set.String() == name }); i >= 0 {
		return available[i]
	}
	return available[len(available)-1]
}

// Name returns the instruction set that the kernels use: avx512, avx2, neon or go. It is
// the best that the processor has, unless ADJOINT_KERNEL names another that it has.
func Name() string { return active.String() }

var vectorBytes = [isaCount]uint8{isaAVX2: 32, isaAVX512: 64, isaNEON: 16}

// lanes returns the number of elements in a vector, or 0 without assembly.
func (p Precision) lanes() int { return p.Within(int(vectorBytes[active])) }

func lanes[T Float]() int { return PrecisionOf[T]().lanes() }

//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

func supported() []isa {
	x := &cpu.X86
	switch {
	case !x.HasAVX2 || !x.HasFMA || !x.HasBMI1:
		return []isa{isaGo}
	case !x.HasAVX512F || !x.HasAVX512DQ || !x.HasAVX512VL || !x.HasBMI2:
		return []isa{isaGo, isaAVX2}
	}
	return []isa{isaGo, isaAVX2, isaAVX512}
}

// run calls the machine directly, since a call through a table would move s to the heap.
func (s *sweep) run(size int) {
	switch {
	case active == isaAVX512 && size == 4:
		sweepAVX512F32(s)
	case active == isaAVX512:
		sweepAVX512F64(s)
	case size == 4:
		sweepAVX2F32(s)
	default:
		sweepAVX2F64(s)
	}
}

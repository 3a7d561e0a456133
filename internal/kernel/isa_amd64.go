//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

func supported() []isa {
	x := &cpu.X86
	switch {
	case !x.HasAVX2 || !x.HasFMA:
		return []isa{isaGo}
	case !x.HasAVX512F || !x.HasAVX512DQ || !x.HasAVX512VL || !x.HasBMI2:
		return []isa{isaGo, isaAVX2}
	}
	return []isa{isaGo, isaAVX2, isaAVX512}
}

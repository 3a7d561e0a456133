//go:build !purego

package kernel

func supported() []isa { return []isa{isaGo, isaNEON} }

func (s *sweep) run(size int) {
	if size == 4 {
		sweepNEONF32(s)
	} else {
		sweepNEONF64(s)
	}
}

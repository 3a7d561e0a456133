package kernel

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// eachISA runs a subtest or a sub-benchmark with each instruction set that the processor has.
func eachISA[T interface{ Run(string, func(T)) bool }](t T, run func(T)) {
	defer func(chosen isa) { active = chosen }(active)
	for _, active = range supported() {
		t.Run(active.String(), run)
	}
}

func TestChooseNeverPicksWhatTheProcessorLacks(t *testing.T) {
	available := []isa{isaGo, isaAVX2}
	for name, want := range map[string]isa{"": isaAVX2, "go": isaGo, "avx2": isaAVX2, "avx512": isaAVX2, "neon": isaAVX2} {
		assert.Equal(t, want, choose(name, available), name)
	}
}

func TestNameFollowsTheActiveSet(t *testing.T) {
	eachISA(t, func(t *testing.T) { assert.Equal(t, "TestNameFollowsTheActiveSet/"+Name(), t.Name()) })
}

//go:build !purego

package kernel

func supported() []isa { return []isa{isaGo, isaNEON} }

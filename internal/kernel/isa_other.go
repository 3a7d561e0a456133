//go:build purego || !(amd64 || arm64)

package kernel

func supported() []isa { return []isa{isaGo} }

func (*sweep) run(int) { panic("kernel: this build has no assembly") }

func setVectorTiles() {}

package main

func init() { register("pixels", emitPixels) }

// emitPixels writes the kernel that divides n bytes by 255, for n a multiple of 16, and
// meanwhile prefetches as many from ahead.
func emitPixels(a *Asm) {
	const (
		dst, src, ahead, n, pool       = R(1), R(2), R(3), R(4), R(5)
		whole, high, low, x, remainder = V(0), V(1), V(2), V(3), V(4)
		step                           = 16
	)
	symbol := a.Func("pixels", "dst *T, src, ahead *uint8, n int")
	for r, name := range []string{"dst", "src", "ahead", "n"} {
		a.Param(dst+R(r), name)
	}
	// 1/255 in two parts gives the rounded quotient of every byte, faster than a division.
	const single, double = 0x1.010102p-8, 0x1.0101010101010p-8
	a.AddressOf(pool, constantsSymbol)
	for v, value := range pick(a, []float64{0x1p23, single, 1.0/255 - single}, []float64{0x1p52, double, 1.0/255 - double}) {
		a.Load(whole+V(v), Splat(At(pool, a.Constant(a.Bits(value)))))
	}
	a.Countdown(n, step, func() {
		a.Prefetch(At(ahead, 0))
		for at := 0; at < step; at += a.Lanes {
			widenBytes(a, x, At(src, at))
			a.Op(Or, x, x, whole) // the last bit of this float is worth 1
			a.Op(Sub, x, x, whole)
			a.Op(Mul, remainder, x, low)
			a.FMA(remainder, x, high, remainder)
			a.Store(At(dst, at*a.Size), remainder)
		}
		a.AddInt(src, src, Imm(step))
		a.AddInt(ahead, ahead, Imm(step))
		a.AddInt(dst, dst, Imm(step*a.Size))
	})
	a.Return()
	a.Init("pixels%d[isa%s] = %s", 8*a.Size, a.ISA, symbol)
}

// widenBytes loads one byte into each lane, as an integer.
func widenBytes(a *Asm, dst V, m Mem) {
	if t, ok := a.Vectors.(avx); ok {
		a.Line("VPMOVZXB%s %s, %s", pick(a, "D", "Q"), t.mem(m), t.v(dst))
		return
	}
	a.Line("VLD1R (%s), [V%d.%s]", arm64{a}.pointer(m), dst, pick(a, "S2", "H4"))
	a.Line("VUXTL V%d.B8, V%[1]d.H8", dst)
	a.Line("VUXTL V%d.H4, V%[1]d.S4", dst)
	if a.Size == 8 {
		a.Line("VUXTL V%d.S2, V%[1]d.D2", dst)
	}
}

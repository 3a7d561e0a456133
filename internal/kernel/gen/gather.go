package main

func init() { register("gather", emitGather) }

// emitGather writes the kernel that copies n rows of src, which rows numbers, one after
// another into dst, and meanwhile prefetches those that ahead numbers.
func emitGather(a *Asm) {
	const (
		dst, src, rows, ahead, n, width = R(1), R(2), R(3), R(4), R(5), R(6)
		from, next, left, tail          = R(7), R(8), R(9), R(10)
		x                               = V(0)
		intBytes                        = 8
	)
	symbol := a.Func("gather", "dst, src *T, rows, ahead *int, n, width int")
	for r, name := range []string{"dst", "src", "rows", "ahead", "n", "width"} {
		a.Param(dst+R(r), name)
	}
	nextRow := func(address, list R) {
		a.LoadInt(address, At(list, 0))
		a.AddInt(list, list, Imm(intBytes))
		a.MulInt(address, address, width)
		a.Lea(address, Mem{Base: src, Index: address, Scale: a.Size})
	}
	a.AndInt(tail, width, Imm(a.Lanes-1))
	a.SetMask(tail)
	a.Countdown(n, 1, func() {
		nextRow(from, rows)
		nextRow(next, ahead)
		a.Set(left, width)
		a.Countdown(left, a.Lanes, func() {
			a.Prefetch(At(next, 0))
			a.Load(x, At(from, 0))
			a.Store(At(dst, 0), x)
			for _, address := range []R{dst, from, next} {
				a.AddInt(address, address, Imm(a.Width))
			}
		})
		a.If(tail, NE, Imm(0), func() {
			a.Prefetch(At(next, 0))
			a.LoadMasked(x, At(from, 0))
			a.StoreMasked(At(dst, 0), x)
			a.Lea(dst, Mem{Base: dst, Index: tail, Scale: a.Size})
		})
	})
	a.Return()
	a.Init("gather%d[isa%s] = %s", 8*a.Size, a.ISA, symbol)
}

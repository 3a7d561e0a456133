package main

import "math/bits"

// emitTranspose writes a function that turns a strip of up to Lanes rows into columns.
func emitTranspose(a *Asm) {
	const (
		dst R = iota + 1
		src
		dstStride
		srcStride
		rows
		cols
		at
	)
	const prefetchAhead = 256
	a.Init("%s.transposeStrip = %s", a.Table("products"), a.Func("transposeStrip", "dst, src unsafe.Pointer, dstStride, srcStride, rows, cols int"))
	a.Init("%s.stripRows = %d", a.Table("products"), a.Lanes)
	loadParams(a, "dst", "src", "dstStride", "srcStride", "rows", "cols")
	inBytes(a, dstStride, srcStride)

	// each visits the first count registers, or all of them when count is no register.
	each := func(registers []V, count R, visit func(V)) {
		done := a.NewLabel("done")
		if count != 0 {
			defer a.Mark(done)
		}
		for i, v := range registers {
			if count != 0 && i > 0 {
				a.JumpIf(count, LE, Imm(i), done)
			}
			visit(v)
		}
	}
	square := func(someRows, someCols R) {
		registers := Span(0, a.Lanes)
		if someCols != 0 {
			a.SetMask(cols)
		}
		a.Set(at, src)
		each(registers, someRows, func(v V) {
			if someCols != 0 {
				a.LoadMasked(v, At(at, 0))
			} else {
				a.Load(v, At(at, 0))
				a.Prefetch(At(at, prefetchAhead))
			}
			a.AddInt(at, at, srcStride)
		})
		registers = a.Transpose(registers, V(a.Lanes))
		if someRows != 0 {
			a.SetMask(rows)
		}
		each(registers, someCols, func(v V) {
			if someRows != 0 {
				a.StoreMasked(At(dst, 0), v)
			} else {
				a.Store(At(dst, 0), v)
			}
			a.AddInt(dst, dst, dstStride)
		})
		a.AddInt(src, src, Imm(a.Width))
	}
	a.If(rows, EQ, Imm(a.Lanes), func() { a.Countdown(cols, a.Lanes, func() { square(0, 0) }) })
	a.Countdown(cols, a.Lanes, func() { square(rows, 0) })
	a.If(cols, GT, Imm(0), func() { square(rows, cols) })
	a.Return()
}

// emitPanels writes a function that cuts rows into panels, each so many vectors wide.
// It reads along the rows, and fetches a later row as it goes.
func emitPanels(a *Asm, vectors int) {
	const (
		dst R = iota + 1
		src
		panelSize
		srcStride
		rows
		panels
		to
		from
		left
	)
	const rowsAhead = 4
	a.Init("%s.cutPanels = %s", a.Table("products"), a.Func("cutPanels", "dst, src unsafe.Pointer, panelSize, srcStride, rows, panels int"))
	loadParams(a, "dst", "src", "panelSize", "srcStride", "rows", "panels")
	inBytes(a, panelSize, srcStride)
	a.Countdown(rows, 1, func() {
		a.Set(to, dst)
		a.Set(from, src)
		a.Set(left, panels)
		a.Countdown(left, 1, func() {
			for i, v := range Span(0, vectors) {
				if i*a.Width%64 == 0 {
					a.Prefetch(Mem{Base: from, Index: srcStride, Scale: rowsAhead, Offset: i * a.Width})
				}
				a.Load(v, At(from, i*a.Width))
				a.Store(At(to, i*a.Width), v)
			}
			a.AddInt(from, from, Imm(vectors*a.Width))
			a.AddInt(to, to, panelSize)
		})
		a.AddInt(dst, dst, Imm(vectors*a.Width))
		a.AddInt(src, src, srcStride)
	})
	a.Return()
}

// loadParams loads parameters into R(1) and on.
func loadParams(a *Asm, names ...string) {
	for i, name := range names {
		a.Param(R(i+1), name)
	}
}

func inBytes(a *Asm, counts ...R) {
	for _, r := range counts {
		a.ShiftInt(r, r, bits.TrailingZeros(uint(a.Size)))
	}
}

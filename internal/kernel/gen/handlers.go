package main

// prefetchDistance is how far ahead, in bytes, a stream from memory is fetched.
const prefetchDistance = 4096

// address returns the address of the step's operand in this tile. If the mode has several
// rows, that is rPointer, and rStride is the bytes between them.
func (m machine) address(mode mode, source int) Mem {
	m.LoadInt(rPointer, linkField("pointer"))
	if mode.rows > 1 {
		m.LoadInt(rStride, linkField("stride"))
	}
	if source == vectorSource {
		if mode.rows == 1 && m.ISA != NEON {
			return Mem{Base: rPointer, Index: rColumn}
		}
		m.AddInt(rPointer, rPointer, rColumn)
	}
	return At(rPointer, 0)
}

// eachAddress calls use with the address that belongs to each register of the accumulator.
func (m machine) eachAddress(mode mode, first Mem, use func(acc V, at Mem)) {
	m.Each(mode.registers, func(i int) {
		at := first
		if mode.rows == 1 {
			at = first.Plus(i * m.Width)
		} else if i > 0 {
			m.AddInt(rPointer, rPointer, rStride)
		}
		if mode.prefetch != nil && at.Offset%64 == 0 {
			mode.prefetch(at.Plus(prefetchDistance))
		}
		use(V(i), at)
	})
}

// fetch loads one vector of an operand.
func (m machine) fetch(mode mode, source int, dst V, at Mem) {
	switch {
	case source == splatSource:
		m.Load(dst, Splat(at))
	case source == vectorSource && mode.masked:
		m.LoadMasked(dst, at)
	default:
		m.Load(dst, at)
	}
}

// withOperand calls each with every register of the accumulator and the address of its
// share of the operand. Where all shares are alike it loads just one, and calls same.
func (m machine) withOperand(mode mode, source int, same func(x V), each func(acc V, at Mem)) {
	const x = V(depth)
	first := m.address(mode, source)
	repeated := func() {
		m.fetch(mode, source, x, first)
		same(x)
	}
	switch {
	case mode.rows > 1:
		fetched := m.NewLabel("fetched")
		m.If(rStride, EQ, Imm(0), func() {
			repeated()
			m.Jump(fetched)
		})
		m.eachAddress(mode, first, each)
		m.Mark(fetched)
	case source == splatSource:
		repeated()
	default:
		m.eachAddress(mode, first, each)
	}
}

func (m machine) load(mode mode, source int) {
	m.withOperand(mode, source,
		func(x V) { m.Each(mode.registers, func(i int) { m.Load(V(i), x) }) },
		func(acc V, at Mem) { m.fetch(mode, source, acc, at) })
	m.next()
}

func (m machine) store(mode mode, source int) {
	if mode.prefetch != nil {
		mode.prefetch = m.PrefetchToWrite
	}
	m.eachAddress(mode, m.address(mode, source), func(acc V, at Mem) {
		if source == vectorSource && mode.masked {
			m.StoreMasked(at, acc)
		} else {
			m.Store(at, acc)
		}
	})
	m.next()
}

// storeAway returns the handler of a store that bypasses the caches. That needs alignment, to a
// whole vector or else to its blocks.
func (m machine) storeAway(mode mode) Label {
	plain := mode.label("store" + sourceNames[streamSource])
	if mode.masked || m.ISA == NEON {
		return plain
	}
	return m.handler(mode, "storeAway", func() {
		x86, first := avx{amd64{m.Asm}}, m.address(mode, vectorSource)
		m.Set(rFence, Imm(1))
		m.Lea(rSpare, first)
		m.AndInt(rSpare, rSpare, Imm(m.Width-1))
		m.If(rSpare, EQ, Imm(0), func() {
			m.eachAddress(mode, first, x86.storeAway)
			m.next()
		})
		m.AndInt(rSpare, rSpare, Imm(blockBytes-1))
		m.JumpIf(rSpare, NE, Imm(0), plain)
		m.eachAddress(mode, first, x86.storeBlocksAway)
		m.next()
	})
}

func (m machine) arithmetic(op Opcode, swapped bool) handlerBody {
	combine := func(acc, x V) {
		if swapped {
			m.Op(op, acc, x, acc)
		} else {
			m.Op(op, acc, acc, x)
		}
	}
	return func(mode mode, source int) {
		m.withOperand(mode, source,
			func(x V) { m.Each(mode.registers, func(i int) { combine(V(i), x) }) },
			func(acc V, at Mem) {
				if !swapped && !mode.masked {
					m.Op(op, acc, acc, at)
					return
				}
				m.fetch(mode, source, depth, at)
				combine(acc, depth)
			})
		m.next()
	}
}

// locate is the first half of any other binary step. It leaves the operand as whole
// vectors, rStride apart from rPointer on, so that one second half serves every layout.
func (m machine) locate(mode mode, source int) {
	staged := func(stride int) {
		m.Lea(rPointer, m.slot("operandSlot", 0))
		m.Set(rStride, Imm(stride))
	}
	if source == tempSource || source == vectorSource && !mode.masked {
		first := m.address(mode, source)
		m.eachAddress(mode, first, func(V, Mem) {}) // for its prefetches
		if first.Index != 0 {
			m.Lea(rPointer, first)
		}
		m.Set(rStride, Imm(m.Width))
	} else {
		m.withOperand(mode, source, func(x V) {
			m.Store(m.slot("operandSlot", 0), x)
			staged(0)
		}, func(acc V, at Mem) {
			m.fetch(mode, source, depth, at)
			m.Store(m.slot("operandSlot", int(acc)), depth)
			if int(acc) == mode.registers-1 {
				staged(m.Width)
			}
		})
	}
	m.LoadInt(rSpare, linkField("code"))
	m.JumpVia(Mem{Base: rTable, Index: rSpare, Scale: 8, Offset: 8 * (firstHandler + secondHalves())})
}

// A formula of so many steps is short, or moderate.
const short, moderate = 8, 32

func (m machine) binary(mode mode, op binaryOp, swapped bool) Label {
	nextOperand := func(dst V) {
		m.Load(dst, At(rPointer, 0))
		m.AddInt(rPointer, rPointer, rStride)
	}
	return m.handler(mode, sided(op.name, swapped), func() {
		f := record(m.Asm, func(f *formula, x *value) *value {
			if swapped {
				return op.define(f, f.operand(nextOperand), x)
			}
			return op.define(f, x, f.operand(nextOperand))
		})
		if !swapped || len(f.steps) <= short {
			m.evaluate(mode, op.name, false, f, m.next)
			return
		}
		// A longer formula is not worth a second copy, so the two sides change places.
		m.Each(mode.registers, func(i int) {
			m.Store(m.slot("resultSlot", i), V(i))
			nextOperand(V(i))
		})
		m.Lea(rPointer, m.slot("resultSlot", 0))
		m.Set(rStride, Imm(m.Width))
		m.Jump(mode.label(op.name))
	})
}

func (m machine) unary(mode mode, op unaryOp) Label {
	return m.handler(mode, op.name, func() {
		switch f := record(m.Asm, op.define); {
		case len(f.steps) == 0:
			m.next()
		case op.partial:
			m.evaluate(mode, op.name, true, f, m.escapeIfDeclined)
		default:
			m.evaluate(mode, op.name, false, f, m.next)
		}
	})
}

// evaluate applies a formula to the accumulator, as many vectors at a time as the registers allow, and
// then finishes. A long formula, or one that needs the accumulator's registers, loops over it in
// memory. So does one whose argument Go may need. The narrow mode shares that loop.
func (m machine) evaluate(mode mode, name string, keepArgument bool, f *formula, finish func()) {
	n, usable := mode.registers, m.VectorN-1
	if m.ISA == AVX2 {
		usable-- // for the mask
	}
	group := func(reserved func(group int) int) int {
		group := depth
		for group > 0 && reserved(group)+f.spares(group) > usable {
			group /= 2
		}
		return group
	}
	g := group(func(int) int { return depth })
	unrolled := g == depth || g == depth/2 && len(f.steps) <= moderate || g > 0 && len(f.steps) <= short
	if mode.isNarrow() {
		g, unrolled = 1, unrolled || len(f.steps) <= moderate
	}
	if unrolled && !keepArgument {
		for first := 0; first < n; first += g {
			f.apply(Span(V(first), g), Span(V(n), usable-n), rPool)
		}
		finish()
		return
	}
	g, loop := group(func(g int) int { return g }), wideMode.label(name+"Loop")
	m.Each(max(n, g), func(i int) { m.Store(m.slot("argumentSlot", i), V(i%n)) })
	m.Set(rEnd, Imm(max(n, g)*m.Width))
	m.Set(rSpare, Imm(0))
	if mode.isNarrow() {
		m.Set(rStride, Imm(0))
		m.Jump(loop) // with one group of copies
		return
	}
	m.Mark(loop)
	inGroup := func(name string, i int) Mem {
		at := m.slot(name, i)
		at.Index = rSpare
		return at
	}
	m.Each(g, func(i int) { m.Load(V(i), inGroup("argumentSlot", i)) })
	f.apply(Span(0, g), Span(V(g), usable-g), rPool)
	m.Each(g, func(i int) { m.Store(inGroup("resultSlot", i), V(i)) })
	m.AddInt(rSpare, rSpare, Imm(g*m.Width))
	m.JumpIf(rSpare, LT, rEnd, loop)
	m.Each(n, func(i int) { m.Load(V(i), m.slot("resultSlot", i)) })
	finish()
}

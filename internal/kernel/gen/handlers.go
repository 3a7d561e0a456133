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
	if source == vectorSource && mode.masked && m.ISA == AVX2 {
		m.storeInPieces(mode)
		return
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

// storeInPieces does without AVX2's masked store, which takes a dozen cycles on AMD's processors.
func (m machine) storeInPieces(mode mode) {
	x86, first := avx{amd64{m.Asm}}, m.address(mode, vectorSource)
	m.countColumnsLeft()
	m.Switch(rSpare, 1, m.Lanes, func(lanes int) {
		m.eachAddress(mode, first, func(acc V, at Mem) { x86.storeStart(at, acc, lanes*m.Size) })
		m.next()
	})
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
			m.evaluate(mode, op.name, f)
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
		f := record(m.Asm, op.define)
		usual, hasUsual := usualRanges[op.name]
		switch {
		case len(f.steps) == 0:
			m.next()
		case op.partial:
			m.evaluateInLoop(mode, op.name, f, m.escapeIfDeclined)
		case hasUsual && m.ISA == AVX2 && !mode.isNarrow():
			m.evaluateIfUsual(op, usual)
			m.evaluateInLoop(mode, op.name, f, m.next)
		default:
			m.evaluate(mode, op.name, f)
		}
	})
}

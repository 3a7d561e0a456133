package main

// A formula of so many steps is short, moderate or long.
const short, moderate, long = 8, 32, 64

// usable returns the number of vector registers that a formula may have.
func (m machine) usable() int {
	if m.ISA == AVX2 {
		return m.VectorN - 2 // for the mask too
	}
	return m.VectorN - 1
}

// sideBySide returns how many vectors a formula can take at once, given the registers that those need.
func (m machine) sideBySide(f *formula, reserved func(group int) int) int {
	group := depth
	for group > 0 && reserved(group)+f.spares(group) > m.usable() {
		group /= 2
	}
	return group
}

// evaluate applies a formula to the accumulator in the quickest way that is worth its code, and goes
// to the next step.
func (m machine) evaluate(mode mode, name string, f *formula) {
	n, g := mode.registers, m.sideBySide(f, func(int) int { return depth })
	unrolled := g == depth || g == depth/2 && len(f.steps) <= moderate || g > 0 && len(f.steps) <= short
	if mode.isNarrow() {
		g, unrolled = 1, unrolled || len(f.steps) <= moderate
	}
	_, hasLoop := usualRanges[name]
	switch {
	case unrolled:
		for first := 0; first < n; first += g {
			f.apply(Span(V(first), g), Span(V(n), m.usable()-n), rPool)
		}
		m.next()
	case m.ISA != AVX2 || len(f.steps) > long || hasLoop:
		m.evaluateInLoop(mode, name, f, m.next)
	case mode.isNarrow():
		m.Each(depth, func(i int) { m.Load(V(i), V(0)) })
		m.Set(rStride, Imm(0))
		m.Jump(wideMode.label(name))
	default:
		m.applyInStages(f)
		m.next()
	}
}

// evaluateInLoop loops over the accumulator in memory, where Go can find the argument and the result
// afterwards. The narrow mode shares the wide mode's loop.
func (m machine) evaluateInLoop(mode mode, name string, f *formula, finish func()) {
	n, g, loop := mode.registers, m.sideBySide(f, func(g int) int { return g }), wideMode.label(name+"Loop")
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
	f.apply(Span(0, g), Span(V(g), m.usable()-g), rPool)
	m.Each(g, func(i int) { m.Store(inGroup("resultSlot", i), V(i)) })
	m.AddInt(rSpare, rSpare, Imm(g*m.Width))
	m.JumpIf(rSpare, LT, rEnd, loop)
	m.Each(n, func(i int) { m.Load(V(i), m.slot("resultSlot", i)) })
	finish()
}

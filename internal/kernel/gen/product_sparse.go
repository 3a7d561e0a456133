package main

// These match package kernel.
const sparseTerms, sparseVectors = 64, 8

// hasSparseTile leaves NEON out. The tile loads once for each multiply-add, and arm64's cores have
// fewer loads than those.
func hasSparseTile(a *Asm) bool { return a.ISA != NEON }

// sparseTile is one row of C. It finds the terms where A is not 0, and adds only those rows of B.
type sparseTile struct {
	tile
	x86  avx
	sums []V
}

const (
	sparseFrom = firstFree + iota
	sparseMask // a bit for each term that is left
	sparseAt
	sparseBRow
	sparseBNext
	sparseNextA

	sparseNextMask             = termsLeft
	sparseFactor, sparseZero V = sparseVectors, sparseVectors + 1
)

func emitSparseTile(a *Asm) {
	t := sparseTile{tile{Asm: a}, avx{amd64{a}}, Span(0, sparseVectors)}
	a.Init("%s[broadcast].sparse = %s", a.Table("tiles"), a.Func("sparse", "to, from, a, b unsafe.Pointer, args *tileArgs"))
	for r, name := range []string{tileArgs: "args", tileA: "a", tileB: "b", tileC: "to", sparseFrom: "from"} {
		if name != "" {
			a.Param(R(r), name)
		}
	}
	t.loadStride(sparseBRow, "bRow")
	t.loadStride(sparseBNext, "bNext")
	t.Zero(sparseZero)
	t.checkB()
	t.LoadInt(tilesLeft, tileField("down"))
	t.findTerms(tileA)
	// The end of each row's loop is mispredicted. What follows it is kept short and straight, with
	// the next row's terms already found, so that the multiply-adds in flight hide the delay.
	row, fetch, fetched, finish, finished := t.NewLabel("row"), t.NewLabel("fetch"), t.NewLabel("fetched"), t.NewLabel("finish"), t.NewLabel("finished")
	t.Mark(row)
	t.eachSum(sparseFrom, func(sum V, at Mem) { t.Load(sum, at) })
	t.Set(sparseMask, sparseNextMask)
	t.Set(sparseNextA, tileA)
	t.If(tilesLeft, GT, Imm(1), func() { t.addField(sparseNextA, "aBytes") })
	t.findTerms(sparseNextA)
	t.jumpIfSet(tileField("fetching"), fetch)
	t.Mark(fetched)
	t.addTerms()
	t.jumpIfSet(sparseField("last"), finish)
	t.Mark(finished)
	t.eachSum(tileC, func(sum V, at Mem) { t.Store(at, sum) })
	t.Set(tileA, sparseNextA)
	t.addField(tileC, "toBytes")
	t.addField(sparseFrom, "fromBytes")
	t.Repeat(tilesLeft, row)
	t.Return()

	t.Mark(fetch)
	for i := range lookaheads {
		t.fetchLine(i, sparseNextA, sparseAt)
	}
	t.Set(sparseNextA, tileA)
	t.addField(sparseNextA, "aBytes")
	t.Jump(fetched)

	t.Mark(finish)
	t.ifSet("add", sparseAt, func() { t.eachSum(tileC, func(sum V, at Mem) { t.Op(Add, sum, sum, at) }) })
	t.settleZeros(t.sums, sparseZero)
	t.Jump(finished)
}

func sparseField(name string) Mem { return tileField("sparse+sparseArgs_" + name) }

func (t sparseTile) addField(r R, name string) {
	t.Line("ADDQ %s, %s", t.x86.mem(sparseField(name)), t.x86.int(r))
}

func (t sparseTile) jumpIfSet(flag Mem, to Label) {
	t.Line("CMPB %s, $0", t.x86.mem(flag))
	t.Line("JNE %s", to)
}

func (t sparseTile) eachSum(row R, visit func(sum V, at Mem)) {
	t.Each(len(t.sums), func(i int) { visit(t.sums[i], At(row, i*t.Width)) })
}

// addRow adds a multiple of the row of B at sparseAt, which runs across several panels.
func (t sparseTile) addRow(factor V) {
	units := broadcastVectors(t.Asm)
	t.Each(len(t.sums), func(i int) {
		if i > 0 && i%units == 0 {
			t.AddInt(sparseAt, sparseAt, sparseBNext)
		}
		t.FMA(t.sums[i], factor, At(sparseAt, i%units*t.Width), t.sums[i])
	})
}

// checkB brings the rows of B into the first-level cache. If one is not finite, its product with
// 0 is NaN, so no term may be skipped.
func (t sparseTile) checkB() {
	t.Each(len(t.sums), func(i int) { t.Zero(t.sums[i]) })
	t.Set(sparseNextA, tileB)
	t.Set(termsLeft, Imm(sparseTerms))
	t.Countdown(termsLeft, 1, func() {
		t.Set(sparseAt, sparseNextA)
		t.addRow(sparseZero)
		t.AddInt(sparseNextA, sparseNextA, sparseBRow)
	})
	t.Each(len(t.sums)-1, func(i int) { t.Op(Add, t.sums[0], t.sums[0], t.sums[i+1]) })
	found := t.NewLabel("found")
	t.Set(termsLeft, Imm(-1))
	t.JumpIfNaN(t.sums[0], found)
	t.Set(termsLeft, Imm(0))
	t.Mark(found)
	t.StoreInt(sparseField("forced"), termsLeft)
}

func (t sparseTile) findTerms(row R) {
	const rowsAhead = 8
	mask, bits := t.x86.int(sparseNextMask), t.x86.int(sparseAt)
	t.LoadInt(sparseNextMask, sparseField("forced"))
	t.Each(sparseTerms/t.Lanes, func(i int) {
		t.Load(sparseFactor, At(row, i*t.Width))
		move := t.x86.packed("VMOVMSK")
		if t.x86.wide() {
			move = "KMOVW"
		}
		t.Line("%s %s, %s", move, t.x86.compare(sparseFactor, NE, sparseZero), bits)
		t.ShiftInt(sparseAt, sparseAt, i*t.Lanes)
		t.Line("ORQ %s, %s", bits, mask)
	})
	t.Line("ANDQ %s, %s", t.x86.mem(sparseField("wanted")), mask)
	t.LoadInt(sparseAt, sparseField("aBytes"))
	t.Each(sparseTerms*t.Size/64, func(i int) { t.Prefetch(Mem{Base: row, Index: sparseAt, Scale: rowsAhead, Offset: 64 * i}) })
}

func (t sparseTile) addTerms() {
	t.If(sparseMask, NE, Imm(0), func() {
		top := t.NewLabel("term")
		t.Mark(top)
		t.Line("TZCNTQ %s, %s", t.x86.int(sparseMask), t.x86.int(sparseAt))
		t.Load(sparseFactor, Splat{Base: tileA, Index: sparseAt, Scale: t.Size})
		t.MulInt(sparseAt, sparseAt, sparseBRow)
		t.AddInt(sparseAt, sparseAt, tileB)
		t.addRow(sparseFactor)
		t.Line("BLSRQ %s, %[1]s", t.x86.int(sparseMask))
		t.Line("JNE %s", top)
	})
}

package main

import "slices"

// dotTile multiplies rows of A by columns of B a vector at a time, and then adds up
// the lanes of each sum.
type dotTile struct {
	tile
	a, b   ladder
	chains int // of sums, for a tile of one element, which would wait on its own results
}

const dotARow, dotBCol = firstFree + 4, firstFree + 5

func startDot(t tile) {
	t.loadStride(dotARow, "aRow")
	t.loadStride(dotBCol, "bCol")
}

func (t dotTile) emit(shape tile) {
	t.tile, t.a = shape, ladder{shape.Asm, shape.rows, dotARow, firstFree}
	t.b = ladder{t.Asm, t.units, dotBCol, firstFree + t.a.pointers()}
	t.sweep(func() {
		if t.full && t.rows > 1 {
			t.prefetchNextRows()
		}
		sums := t.sums(0)
		t.a.start(tileA)
		t.b.start(tileB)
		t.LoadInt(termsLeft, tileField("k"))
		if t.chains > 1 {
			t.chainedTerms(sums[0][0])
		} else if t.full && t.rows == 1 && t.ISA == AVX2 {
			t.termsByLines(sums[0])
		}
		t.Countdown(termsLeft, t.Lanes, func() {
			t.terms(sums, t.Scratch, func(dst V, m Mem) { t.Load(dst, m) })
			t.a.step(Imm(t.Width))
			t.b.step(Imm(t.Width))
		})
		t.If(termsLeft, GT, Imm(0), func() {
			t.SetMask(termsLeft)
			t.terms(sums, t.Mask, t.LoadMasked)
		})
		t.write(sums)
	})
}

// chainedTerms adds terms for as long as there is a vector of them for each chain.
func (t dotTile) chainedTerms(sum V) {
	chains, x := Span(sum, t.chains), sum+V(t.chains)
	t.Each(t.chains-1, func(i int) { t.Zero(chains[i+1]) })
	t.Countdown(termsLeft, t.chains*t.Lanes, func() {
		t.Each(t.chains, func(i int) {
			t.Load(x, t.a.row(0).Plus(i*t.Width))
			t.FMA(chains[i], x, t.b.row(0).Plus(i*t.Width), chains[i])
		})
		t.a.step(Imm(t.chains * t.Width))
		t.b.step(Imm(t.chains * t.Width))
	})
	t.Each(t.chains-1, func(i int) { t.Op(Add, sum, sum, chains[i+1]) })
}

// termsByLines takes a whole cache line of each column at once. Columns that share a set of the cache would
// otherwise push each other's lines out before those were used up.
func (t dotTile) termsByLines(sums []V) {
	const line = 64
	row := Span(V(len(sums)), line/t.Width)
	t.Countdown(termsLeft, line/t.Size, func() {
		t.Each(len(row), func(i int) { t.Load(row[i], t.a.row(0).Plus(i*t.Width)) })
		for j, sum := range sums {
			t.Each(len(row), func(i int) { t.FMA(sum, row[i], t.b.row(j).Plus(i*t.Width), sum) })
		}
		t.a.step(Imm(line))
		t.b.step(Imm(line))
	})
}

// prefetchNextRows has each tile fetch two lines of each row that the next row of tiles reads.
func (t dotTile) prefetchNextRows() {
	const span = 128
	offset := t.b.first
	t.SubInt(offset, tilesLeft, Imm(1))
	t.MulInt(offset, offset, Imm(span))
	t.loadStride(termsLeft, "k")
	t.If(offset, LT, termsLeft, func() {
		t.AddInt(offset, offset, tileA)
		t.advance(offset, "aNext")
		t.a.start(offset)
		for i := range t.rows {
			for line := 0; line < span; line += 64 {
				t.Prefetch(t.a.row(i).Plus(line))
			}
		}
	})
}

// terms adds one vector of terms, holding as many rows of A as fit below the register limit.
func (t dotTile) terms(sums [][]V, limit V, load func(V, Mem)) {
	first := V(t.rows * t.units)
	held := int(limit - first)
	for top := 0; top < t.rows; top += held {
		rows := Span(first, min(held, t.rows-top))
		for i, row := range rows {
			load(row, t.a.row(top+i))
		}
		for j := range t.units {
			load(t.Scratch, t.b.row(j))
			for i, row := range rows {
				t.FMA(sums[top+i][j], row, t.Scratch, sums[top+i][j])
			}
		}
	}
}

func (t dotTile) write(sums [][]V) {
	const spare = firstFree + 2
	for _, row := range sums {
		for group := range slices.Chunk(row, t.Lanes) {
			t.FoldEach(Add, group, t.Scratch)
		}
	}
	c := t.rowsOfC()
	for left := 0; left < t.units; left += t.Lanes {
		load, store := t.movesOf(min(t.Lanes, t.units-left), spare)
		t.ifSet("add", spare, func() {
			for i, row := range sums {
				load(t.Scratch, c.row(i).Plus(left*t.Size))
				t.Op(Add, row[left], row[left], t.Scratch)
			}
		})
		for i, row := range sums {
			store(c.row(i).Plus(left*t.Size), row[left])
		}
	}
}

// movesOf returns the instructions that load and store the first count lanes. A short
// register is quicker than a mask, whose access spans a whole vector.
func (t dotTile) movesOf(count int, spare R) (load func(V, Mem), store func(Mem, V)) {
	name, short := map[int]string{4: "VMOVSS", 8: "VMOVSD", 16: "VMOVUPS", 32: "VMOVUPS"}[count*t.Size]
	if !short || t.ISA == NEON {
		t.Set(spare, Imm(count))
		t.SetMask(spare)
		return t.LoadMasked, t.StoreMasked
	}
	class, x86 := "X", amd64{t.Asm}
	if count*t.Size == 32 {
		class = "Y"
	}
	return func(dst V, m Mem) { t.Line("%s %s, %s%d", name, x86.mem(m), class, dst) },
		func(m Mem, src V) { t.Line("%s %s%d, %s", name, class, src, x86.mem(m)) }
}

package main

import (
	"fmt"
	"slices"
)

// prefetchFrom is the number of terms that gives C time to arrive.
const prefetchFrom = 64

// broadcastTile adds, for each term, a row of B times each element of a column of A.
// Terms go in turn to several chains of sums where one would wait on its own results.
type broadcastTile struct {
	tile
	chains int
}

const (
	broadcastA    = firstFree // and the next
	broadcastB    = firstFree + 2
	broadcastARow = firstFree + 3
	broadcastACol = firstFree + 4
	broadcastBRow = firstFree + 5
)

func startBroadcast(t tile) {
	t.loadStride(broadcastARow, "aRow")
	t.loadStride(broadcastACol, "aCol")
	t.loadStride(broadcastBRow, "bRow")
	t.LoadInt(termsLeft, tileField("edge"))
	t.If(termsLeft, EQ, Imm(0), func() { t.Set(termsLeft, Imm(t.Lanes)) })
	t.SetMask(termsLeft)
}

func (t broadcastTile) emit(shape tile) {
	t.tile = shape
	t.sweep(func() {
		t.prefetchC()
		t.write(t.multiply())
	})
}

func (t broadcastTile) prefetchC() {
	if t.rows < 4 || t.units*t.Width < 64 {
		return
	}
	t.LoadInt(termsLeft, tileField("k"))
	t.If(termsLeft, GE, Imm(prefetchFrom), func() {
		c := t.rowsOfC()
		for i := range t.rows {
			for offset := 0; offset < t.units*t.Width; offset += 64 {
				t.Prefetch(c.row(i).Plus(offset))
			}
		}
	})
}

func (t broadcastTile) multiply() [][]V {
	chains := make([][][]V, t.chains)
	for i := range chains {
		chains[i] = t.sums(V(t.units + i*t.rows*t.units))
	}
	a := ladder{t.Asm, t.rows, broadcastARow, broadcastA}
	a.start(tileA)
	t.Set(broadcastB, tileB)
	t.LoadInt(termsLeft, tileField("k"))
	if t.full && t.chains == 1 {
		t.fetchingTerms(a, chains[0])
	}
	// If one instruction walked down a few long rows, the processor would fetch on down, and in vain.
	run := t.chains
	if t.full && t.rows == 1 {
		run = 8
	}
	for ; run > 0; run /= 2 {
		t.Countdown(termsLeft, run, func() {
			for i := range run {
				t.term(a, chains[i%t.chains])
			}
		})
	}
	for _, chain := range chains[1:] {
		for i, row := range chain {
			for j, sum := range row {
				t.Op(Add, chains[0][i][j], chains[0][i][j], sum)
			}
		}
	}
	return chains[0]
}

// termsPerFetch spaces out the fetches of a lookahead. In a burst they would take all of
// the core's miss buffers, and stall the multiply-adds.
const termsPerFetch = 16

// lookaheads is the length of tileArgs.next.
const lookaheads = 4

// fetchingTerms adds terms in runs, between which each lookahead fetches a line.
func (t broadcastTile) fetchingTerms(a ladder, sums [][]V) {
	t.ifSet("fetching", broadcastACol, func() {
		t.While(termsLeft, GE, Imm(termsPerFetch), func() {
			t.StoreInt(tileField("termsLeft"), termsLeft)
			for i := range lookaheads {
				t.fetchLine(i, termsLeft, broadcastACol)
			}
			t.loadStride(broadcastACol, "aCol")
			t.Set(termsLeft, Imm(termsPerFetch))
			t.Countdown(termsLeft, 1, func() { t.term(a, sums) })
			t.LoadInt(termsLeft, tileField("termsLeft"))
			t.SubInt(termsLeft, termsLeft, Imm(termsPerFetch))
		})
	})
	t.loadStride(broadcastACol, "aCol")
}

func (t tile) fetchLine(lookahead int, spare, other R) {
	field := func(name string) Mem {
		return tileField(fmt.Sprintf("next+%d*lookahead__size+lookahead_%s", lookahead, name))
	}
	add := func(name string, by Int) {
		t.LoadInt(spare, field(name))
		t.AddInt(spare, spare, by)
		t.StoreInt(field(name), spare)
	}
	t.LoadInt(other, field("rows"))
	t.If(other, NE, Imm(0), func() {
		add("at", Imm(64))
		t.Prefetch(At(spare, -64))
		t.LoadInt(other, field("rowEnd"))
		t.If(spare, GE, other, func() {
			add("rows", Imm(-1))
			t.LoadInt(other, field("stride"))
			add("rowStart", other)
			t.StoreInt(field("at"), spare)
			add("rowEnd", other)
		})
	})
}

func (t broadcastTile) term(a ladder, sums [][]V) {
	for j := range t.units {
		t.load(V(j), At(broadcastB, 0), j)
	}
	for i, row := range sums {
		t.Load(t.Scratch, Splat(a.row(i)))
		for j, sum := range row {
			t.FMA(sum, V(j), t.Scratch, sum)
		}
	}
	a.step(broadcastACol)
	t.AddInt(broadcastB, broadcastB, broadcastBRow)
}

func (t broadcastTile) partial(unit int) bool { return t.masked && unit == t.units-1 }

func (t broadcastTile) load(dst V, row Mem, unit int) {
	if t.partial(unit) {
		t.LoadMasked(dst, row.Plus(unit*t.Width))
	} else {
		t.Load(dst, row.Plus(unit*t.Width))
	}
}

func (t broadcastTile) write(sums [][]V) {
	c := t.rowsOfC()
	t.ifSet("add", broadcastB, func() {
		for i, row := range sums {
			for j, sum := range row {
				if t.partial(j) {
					t.load(t.Scratch, c.row(i), j)
					t.Op(Add, sum, sum, t.Scratch)
				} else {
					t.Op(Add, sum, sum, c.row(i).Plus(j*t.Width))
				}
			}
		}
	})
	if hasSparseTile(t.Asm) && t.chains == 1 {
		t.Zero(t.Scratch)
		t.settleZeros(slices.Concat(sums...), t.Scratch)
	}
	for i, row := range sums {
		for j, sum := range row {
			if t.partial(j) {
				t.StoreMasked(c.row(i).Plus(j*t.Width), sum)
			} else {
				t.Store(c.row(i).Plus(j*t.Width), sum)
			}
		}
	}
}

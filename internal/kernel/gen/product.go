package main

import "fmt"

func init() {
	units = append(units, unit{"tile", emitTiles, "setVectorTiles"})
	register("product", emitProducts)
}

// emitTiles writes every tile of every family; see tileFamily in package kernel.
func emitTiles(a *Asm) {
	// A tile's sums fill three quarters of the registers.
	vectors, dotRows := broadcastVectors(a), a.VectorN*3/16
	emitFamily(a, "broadcast", 6, vectors, a.Lanes, startBroadcast, broadcastTile{chains: 1}.emit)
	emitFamily(a, "rowBroadcast", 1, 4, a.Lanes, startBroadcast, broadcastTile{chains: 2}.emit)
	emitFamily(a, "dot", dotRows, 4, 1, startDot, dotTile{}.emit)
	emitFamily(a, "rowDot", 1, 8, 1, startDot, dotTile{}.emit)
	if a.ISA != AVX512 {
		emitFamily(a, "loneDot", 1, 1, 1, startDot, dotTile{chains: 4}.emit)
	}
	if hasSparseTile(a) {
		emitSparseTile(a)
	}
}

func broadcastVectors(a *Asm) int { return a.VectorN / 8 }

// emitProducts writes what products need besides tiles.
func emitProducts(a *Asm) {
	emitTranspose(a)
	emitPanels(a, broadcastVectors(a))
	emitPeak(a)
}

// tile is one shape: rows × units of C, where a unit is a vector or a single column.
type tile struct {
	*Asm
	rows, units, unitCols int
	masked                bool // the last unit is partial
	full                  bool // the largest of its family
}

// emitFamily writes one function, which branches to the tile that its arguments name. What
// start emits comes first, for every tile.
func emitFamily(a *Asm, name string, rows, units, unitCols int, start, emit func(tile)) {
	a.Init("%s[%s].set(%s, %d, %d, %d, %d)", a.Table("tiles"), name,
		a.Func(name, "c, a, b unsafe.Pointer, args *tileArgs"), a.Size, rows, units, unitCols)
	const tileRows, tileUnits, edge = firstFree, firstFree + 1, firstFree + 2
	a.Param(tileArgs, "args")
	a.Param(tileA, "a")
	a.Param(tileC, "c")
	start(tile{Asm: a})
	a.LoadInt(tileRows, tileField("rows"))
	a.LoadInt(tileUnits, tileField("units"))
	a.LoadInt(edge, tileField("edge"))
	a.Switch(tileRows, 1, rows, func(r int) {
		a.Switch(tileUnits, 1, units, func(u int) {
			// AVX-512's masks cost nothing, so there the masked tile serves for whole units too.
			least := 0
			if a.ISA == AVX512 && unitCols > 1 && (r < rows || u < units) {
				least = 1
			}
			a.Switch(edge, least, min(unitCols-1, 1), func(masked int) {
				a.Block(fmt.Sprintf("%s%dx%d%s", name, r, u, []string{"", "Masked"}[masked]))
				emit(tile{a, r, u, unitCols, masked == 1, r == rows && u == units && masked == 0})
			})
		})
	})
}

// The general registers of every tile. Those from firstFree on are the tile's own.
const (
	tileArgs R = iota + 1
	tileA
	tileB
	tileC
	tilesLeft
	termsLeft
	firstFree
)

func tileField(name string) Mem { return Mem{Base: tileArgs, Field: "tileArgs_" + name} }

// loadStride loads a field that counts elements, as bytes.
func (t tile) loadStride(dst R, name string) {
	t.LoadInt(dst, tileField(name))
	inBytes(t.Asm, dst)
}

// advance moves a pointer on by a field that counts elements. It overwrites termsLeft.
func (t tile) advance(pointer R, name string) {
	t.LoadInt(termsLeft, tileField(name))
	t.Lea(pointer, Mem{Base: pointer, Index: termsLeft, Scale: t.Size})
}

// sweep repeats body over a grid of tiles, along each row in turn, and returns.
func (t tile) sweep(body func()) {
	nextRow, nextTile := t.NewLabel("row"), t.NewLabel("tile")
	t.Mark(nextRow)
	t.Param(tileB, "b")
	t.LoadInt(tilesLeft, tileField("across"))
	t.Mark(nextTile)
	body()
	t.advance(tileB, "bNext")
	t.AddInt(tileC, tileC, Imm(t.units*t.unitCols*t.Size))
	t.Repeat(tilesLeft, nextTile)

	t.advance(tileA, "aNext")
	t.advance(tileC, "cWrap")
	t.RepeatAt(tileField("down"), tilesLeft, nextRow)
	t.Return()
}

// sums returns registers for each row of the tile, from first on, set to zero.
func (t tile) sums(first V) [][]V {
	sums := make([][]V, t.rows)
	for i := range sums {
		sums[i] = Span(first+V(i*t.units), t.units)
		for _, sum := range sums[i] {
			t.Zero(sum)
		}
	}
	return sums
}

// settleZeros turns -0 into +0. Only a sum that underflowed is -0, and whether it stays so would
// depend on whether zero terms were skipped.
func (t tile) settleZeros(sums []V, zero V) {
	t.Each(len(sums), func(i int) { t.Op(Add, sums[i], sums[i], zero) })
}

// ladder addresses evenly spaced rows, three from each pointer.
type ladder struct {
	*Asm
	rows          int
	stride, first R
}

func (l ladder) pointers() R { return R(l.rows+2) / 3 }

func (l ladder) start(at R) {
	l.Set(l.first, at)
	for p := l.first + 1; p < l.first+l.pointers(); p++ {
		l.Lea(p, Mem{Base: p - 1, Index: l.stride, Scale: 2})
		l.AddInt(p, p, l.stride)
	}
}

func (l ladder) row(i int) Mem {
	if i%3 == 0 {
		return At(l.first+R(i/3), 0)
	}
	return Mem{Base: l.first + R(i/3), Index: l.stride, Scale: i % 3}
}

func (l ladder) step(by Int) {
	for p := l.first; p < l.first+l.pointers(); p++ {
		l.AddInt(p, p, by)
	}
}

// rowsOfC returns the tile's rows of C. It overwrites termsLeft and the first two free registers.
func (t tile) rowsOfC() ladder {
	c := ladder{t.Asm, t.rows, termsLeft, firstFree}
	t.loadStride(c.stride, "cRow")
	c.start(tileC)
	return c
}

// ifSet runs body when a flag among the arguments is true.
func (t tile) ifSet(flag string, spare R, body func()) {
	t.LoadInt(spare, tileField(flag))
	t.AndInt(spare, spare, Imm(1)) // A bool is one byte of the word.
	t.If(spare, NE, Imm(0), body)
}

// emitPeak writes a loop of nothing but multiply-adds, for benchmarks to compare with.
func emitPeak(a *Asm) {
	const rounds = R(1)
	sums := Span(1, a.VectorN*3/4)
	a.Init("%s.peak, %[1]s.peakTerms = %s, %d", a.Table("products"), a.Func("peak", "rounds int"), len(sums)*a.Lanes)
	a.Param(rounds, "rounds")
	for _, v := range Span(0, len(sums)+1) {
		a.Zero(v)
	}
	a.Countdown(rounds, 1, func() {
		for _, sum := range sums {
			a.FMA(sum, 0, V(0), sum)
		}
	})
	a.Return()
}

package main

import (
	"math"
	"slices"
)

func init() { register("reduce", emitFolds) }

// A folder emits the reductions of one op.
type folder struct {
	*Asm
	name     string
	identity float64
	define   func(f *formula, a, b *value) *value
	opcode   Opcode // if define is nil
	squares  bool   // whether it folds the squares of the elements
}

// The general registers of every reduction. The first five hold the parameters.
const (
	foldDst R = iota + 1
	foldSrc
	foldRows
	foldCols
	foldStride
	foldPool
	foldAt
	foldLeft
	foldTail
	foldColumn
	foldCount
)

// The vector registers that follow the eight accumulators.
const (
	foldPadding V = depth + iota
	foldTotal
	foldSpares
)

// foldings are numbered as in package kernel's foldNumbers.
var foldings = []folder{
	{name: "Add", identity: math.Copysign(0, -1), opcode: Add},
	{name: "Mul", identity: 1, opcode: Mul},
	{name: "Max", identity: math.Inf(-1), define: maximum},
	{name: "Min", identity: math.Inf(1), define: minimum},
	{name: "Square", opcode: Add, squares: true},
}

func emitFolds(a *Asm) {
	emitFold(a, "shortRows", foldings, folder.shortRows)
	emitFold(a, "longRows", foldings, folder.longRows)
	if a.ISA == AVX2 {
		emitFold(a, "fourRows", foldings, folder.fourRows)
	}
	emitFold(a, "columns", foldings[:len(foldings)-1], folder.columns)
}

// emitFold emits a kernel. Its body starts with the mask set for the foldTail elements
// that end a row, and with the bytes before those in foldCols.
func emitFold(a *Asm, kind string, foldings []folder, body func(folder)) {
	a.Init("%s.%s = %s", a.Table("foldTable"), kind, a.Func(kind, "dst, src unsafe.Pointer, rows, cols, stride, op, ahead int"))
	loadParams(a, "dst", "src", "rows", "cols", "stride")
	a.AddressOf(foldPool, constantsSymbol)
	a.AndInt(foldTail, foldCols, Imm(a.Lanes-1))
	a.SubInt(foldCols, foldCols, foldTail)
	inBytes(a, foldCols, foldStride)
	a.SetMask(foldTail)
	a.MulInt(foldAt, foldTail, Imm(-a.Size))
	a.Param(foldCount, "op")
	a.Switch(foldCount, 0, len(foldings)-1, func(op int) {
		f := foldings[op]
		f.Asm = a
		a.Block(kind + f.name)
		// Masked loads give zeros, which the padding's bits turn into the identity.
		padding := a.Constant(append(make([]uint64, a.Lanes), slices.Repeat([]uint64{a.Bits(f.identity)}, a.Lanes)...)...)
		a.Load(foldPadding, Mem{Base: foldPool, Index: foldAt, Offset: padding + a.Width})
		body(f)
		a.Return()
	})
}

func (f folder) combine(dst V, x Operand) {
	if f.define == nil {
		f.Op(f.opcode, dst, dst, x)
		return
	}
	record(f.Asm, func(formula *formula, acc *value) *value {
		return f.define(formula, acc, formula.operand(func(dst V) { f.Load(dst, x) }))
	}).apply([]V{dst}, Span(foldSpares, 4), foldPool)
}

// prepare turns loaded elements into terms.
func (f folder) prepare(v V) {
	if f.squares {
		f.Op(Mul, v, v, v)
	}
}

// take combines elements of the source into dst.
func (f folder) take(dst V, at Mem) {
	if !f.squares {
		f.combine(dst, at)
		return
	}
	f.Load(foldSpares, at)
	f.FMA(dst, foldSpares, foldSpares, dst)
}

func (f folder) clear(registers ...V) {
	f.Each(len(registers), func(i int) { f.LoadConstant(registers[i], foldPool, f.Bits(f.identity)) })
}

// loadAhead prefetches by hand, as processors do not follow masked loads well.
func (f folder) loadAhead(dst V, at Mem) {
	const distance = 2048
	f.Prefetch(at.Plus(distance))
	f.LoadMasked(dst, at)
}

func (f folder) loadTail(dst V, at Mem) {
	f.loadAhead(dst, at)
	f.Op(Or, dst, dst, foldPadding)
	f.prepare(dst)
}

// tree folds the accumulators into the first, in pairs.
func (f folder) tree() {
	for half := depth / 2; half > 0; half /= 2 {
		f.Each(half, func(i int) { f.combine(V(i), V(i+half)) })
	}
}

func (f folder) across(registers []V) {
	f.Each(1, func(int) { f.FoldEachBy(func(dst, x V) { f.combine(dst, x) }, registers, foldSpares) })
}

// down visits the same place in n rows, from the one at foldAt, and leaves foldAt below them.
func (f folder) down(n int, visit func(acc V, at Mem)) {
	f.Each(n, func(i int) {
		visit(V(i), At(foldAt, 0))
		f.AddInt(foldAt, foldAt, foldStride)
	})
}

// shortRows gives each of several rows one accumulator, so that they share the work of
// folding across lanes.
func (f folder) shortRows() {
	for _, n := range []int{min(depth, f.Lanes), 1} {
		f.Countdown(foldRows, n, func() {
			f.clear(Span(0, n)...)
			f.If(foldTail, NE, Imm(0), func() {
				f.AddInt(foldAt, foldSrc, foldCols)
				f.down(n, f.loadTail)
			})
			f.Set(foldColumn, Imm(0))
			f.While(foldColumn, LT, foldCols, func() {
				f.AddInt(foldAt, foldSrc, foldColumn)
				f.down(n, f.take)
				f.AddInt(foldColumn, foldColumn, Imm(f.Width))
			})
			f.across(Span(0, n))
			f.StoreLanes(At(foldDst, 0), 0, n)
			f.AddInt(foldDst, foldDst, Imm(n*f.Size))
			f.Lea(foldSrc, Mem{Base: foldSrc, Index: foldStride, Scale: n})
		})
	}
}

// longRows gives one row all the accumulators, and empties them into a total so often
// that no sum grows long.
func (f folder) longRows() {
	const ahead = foldCount
	f.Param(ahead, "ahead")
	f.MulInt(ahead, ahead, Imm(prefetchDistance))
	f.Countdown(foldRows, 1, func() {
		f.clear(foldTotal)
		f.If(foldTail, NE, Imm(0), func() { f.loadTail(foldTotal, Mem{Base: foldSrc, Index: foldCols}) })
		f.Set(foldAt, foldSrc)
		f.AndInt(foldLeft, foldCols, Imm(depth*f.Width-1))
		f.Countdown(foldLeft, f.Width, func() {
			f.take(foldTotal, At(foldAt, 0))
			f.AddInt(foldAt, foldAt, Imm(f.Width))
		})
		f.AddInt(foldColumn, foldSrc, foldCols)
		f.finishRow(depth*f.Width, func(use func(acc V, at Mem)) {
			f.Each(depth, func(i int) {
				if i*f.Width%64 == 0 {
					f.Prefetch(Mem{Base: foldAt, Index: ahead, Offset: i * f.Width})
				}
				use(V(i), At(foldAt, i*f.Width))
			})
		})
		f.AddInt(foldDst, foldDst, Imm(f.Size))
		f.AddInt(foldSrc, foldSrc, foldStride)
	})
}

// fourRows folds four rows of whole accumulators into one result. It leaves fetching ahead to the processor.
func (f folder) fourRows() {
	const threeStrides, perRow = foldRows, depth / 4
	f.clear(foldTotal)
	f.Set(foldAt, foldSrc)
	f.AddInt(foldColumn, foldSrc, foldCols)
	f.Lea(threeStrides, Mem{Base: foldStride, Index: foldStride, Scale: 2})
	f.finishRow(perRow*f.Width, func(use func(acc V, at Mem)) {
		for i, at := range []Mem{{}, {Index: foldStride}, {Index: foldStride, Scale: 2}, {Index: threeStrides}} {
			at.Base = foldAt
			f.Each(perRow, func(j int) { use(V(i*perRow+j), at.Plus(j*f.Width)) })
		}
	})
}

// finishRow steps foldAt up to foldColumn, folds what eachVector finds at each step, and stores the result.
func (f folder) finishRow(step int, eachVector func(use func(acc V, at Mem))) {
	const run = 16
	visit := func(use func(acc V, at Mem)) {
		eachVector(use)
		f.AddInt(foldAt, foldAt, Imm(step))
	}
	f.While(foldAt, LT, foldColumn, func() {
		f.AddInt(foldLeft, foldAt, Imm(run*step))
		f.If(foldLeft, GT, foldColumn, func() { f.Set(foldLeft, foldColumn) })
		visit(func(acc V, at Mem) {
			f.Load(acc, at)
			f.prepare(acc)
		})
		f.While(foldAt, LT, foldLeft, func() { visit(f.take) })
		f.tree()
		f.combine(foldTotal, V(0))
	})
	f.across([]V{foldTotal})
	f.StoreFirst(At(foldDst, 0), foldTotal)
}

// columns folds rows in groups, and each group into the total. Whole vectors go along
// the rows, as memory likes. The tail goes down them, as its total is slow to reload.
func (f folder) columns() {
	groups := func(group func(n int)) {
		f.Set(foldCount, foldRows)
		for _, n := range []int{depth, 1} {
			f.Countdown(foldCount, n, func() { group(n) })
		}
	}
	intoTotal := func(n int, load func(V, Mem)) {
		f.down(n, load)
		if n == depth {
			f.tree()
		}
		f.combine(foldTotal, V(0))
	}
	total := Mem{Base: foldDst, Index: foldColumn}
	along := func(body func()) {
		f.Set(foldColumn, Imm(0))
		f.While(foldColumn, LT, foldCols, func() {
			body()
			f.Store(total, foldTotal)
			f.AddInt(foldColumn, foldColumn, Imm(f.Width))
		})
	}
	f.If(foldCols, NE, Imm(0), func() {
		f.clear(foldTotal)
		along(func() {})
		f.Set(foldLeft, foldSrc)
		groups(func(n int) {
			along(func() {
				f.Load(foldTotal, total)
				f.AddInt(foldAt, foldLeft, foldColumn)
				intoTotal(n, func(acc V, at Mem) { f.Load(acc, at) })
			})
			f.Lea(foldLeft, Mem{Base: foldLeft, Index: foldStride, Scale: n})
		})
	})
	f.If(foldTail, NE, Imm(0), func() {
		f.clear(foldTotal)
		f.AddInt(foldAt, foldSrc, foldCols)
		groups(func(n int) { intoTotal(n, f.loadAhead) })
		f.StoreMasked(Mem{Base: foldDst, Index: foldCols}, foldTotal)
	})
}

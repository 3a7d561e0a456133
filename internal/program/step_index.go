package program

import (
	"github.com/adjoint/adjoint/internal/kernel"
)

// indexAxis is an axis of a gather's result, with its strides there, in the indices and in the table.
type indexAxis struct{ size, dense, index, table int }

// indexBox is a part of the indices: how far into a row of the loop it starts, and its three sizes.
type indexBox struct{ offset, outer, length, columns int }

func runGather[T kernel.Float](s *lineStep, t *thread, lo, hi int) {
	dst, src, count := rowsOf[T](s, t, lo, hi)
	walkIndices(s, t, dst, src, s.in.args[0].Dims, lo, indexBox{0, count, s.in.shape[1].Size, s.in.shape[2].Size})
}

func runScatterAdd[T kernel.Float](s *lineStep, t *thread, lo, hi int) {
	if s.way == byColumns {
		scatterColumns[T](s, t, lo, hi)
	} else {
		scatterLines[T](s, t, lo, (hi-lo)*s.unit, s.in.shape[2].Size)
	}
}

// walkIndices pairs each element of dense with the element of table that its index names. A gather
// copies one way, and a scatterAdd adds the other way.
func walkIndices[T kernel.Float](s *lineStep, t *thread, dense, table []T, tableDims []Dim, lo int, box indexBox) {
	indices, first := locate[T](t, s.args[1], lo)
	at := s.in.args[1].Dims
	first += box.offset
	axes := [3]indexAxis{
		{box.outer, at[1].Size * at[2].Size, at[0].Stride, tableDims[0].Stride},
		{box.length, at[2].Size, at[1].Stride, 0},
		{box.columns, 1, at[2].Stride, 1},
	}
	for range 2 {
		if axes[2].size == 1 && axes[1].dense == 1 {
			axes = [3]indexAxis{{size: 1}, axes[0], axes[1]}
		}
	}
	line := indexLine[T]{axes[2], indices, table, tableDims[1].Size, tableDims[2].Size, s.in.kind == scatterAdd}
	for i := range axes[0].size {
		for j := range axes[1].size {
			line.run(t, dense[i*axes[0].dense+j*axes[1].dense:][:line.size], first+i*axes[0].index+j*axes[1].index, i*axes[0].table+j*axes[1].table)
		}
	}
}

// scatterColumns is a scatterAdd that is cut by columns, since its first axis has one position.
func scatterColumns[T kernel.Float](s *lineStep, t *thread, lo, hi int) {
	block := hi - lo
	if s.in.args[1].Dims[2].Stride != 0 {
		block = max(1, 64/s.unit) // each column has its own indices, so only a narrow strip stays in cache
	}
	for ; lo < hi; lo += block {
		scatterLines[T](s, t, lo, 1, min(block, hi-lo)*s.unit)
	}
}

// scatterLines takes many float32 terms a block at a time and adds the blocks up in float64, so that
// the sum at a much repeated index stays accurate.
func scatterLines[T kernel.Float](s *lineStep, t *thread, lo, outer, columns int) {
	dst, src, at := slice[T](t, s.dst, lo), slice[T](t, s.args[0], lo), s.in.args[1].Dims
	length, n, inner := at[1].Size, s.in.shape[1].Size, s.in.shape[2].Size
	// The part of the table in hand is so many runs of one width, inner apart.
	runs, width := n, columns
	if columns == inner {
		runs, width = 1, n*inner
	}
	sumInto := func(table, terms []T, box indexBox) {
		for i := range runs {
			clear(table[i*inner:][:box.outer*width])
		}
		walkIndices(s, t, terms, table, s.in.shape, lo, box)
	}
	const termsPerSum = 16 // in a block, on average
	if kernel.PrecisionOf[T]() == kernel.Double || length <= longSum || length/termsPerSum <= n {
		sumInto(dst, src, indexBox{0, outer, length, columns})
		return
	}
	sums := scratchOf[float64](&t.wide, runs*width)
	for line := range outer {
		table, block := dst[line*n*inner:], max(longSum, termsPerSum*n)
		clear(sums)
		for from := 0; from < length; from += block {
			box := indexBox{line*at[0].Stride + from*at[1].Stride, 1, min(block, length-from), columns}
			sumInto(table, src[(line*length+from)*inner:], box)
			for i := range runs {
				foldInto(kernel.Add, sums[i*width:][:width], table[i*inner:])
			}
		}
		for i := range runs {
			convert(table[i*inner:], sums[i*width:][:width])
		}
	}
}

// indexLine is the innermost loop. An index is below n, and counts steps of inner in the table.
type indexLine[T kernel.Float] struct {
	indexAxis
	indices, elements []T
	n, inner          int
	adds              bool
}

func (l *indexLine[T]) run(t *thread, dense []T, index, table int) {
	if l.index == 0 && l.table == 1 {
		switch i := checkedIndex(t, l.indices[index], l.n); {
		case i < 0:
		case l.adds:
			addVector(t, l.elements[table+i*l.inner:][:len(dense)], dense)
		default:
			copy(dense, l.elements[table+i*l.inner:])
		}
		return
	}
	for done := 0; done < len(dense); done++ {
		done += l.runInRange(dense[done:], index+done*l.index, table+done*l.table)
		if done == len(dense) {
			return
		}
		i := checkedIndex(t, l.indices[index+done*l.index], l.n)
		switch at := table + done*l.table + i*l.inner; {
		case i < 0:
			return
		case l.adds:
			l.elements[at] += dense[done]
		default:
			dense[done] = l.elements[at]
		}
	}
}

// runInRange stops at an index that is negative or too large. With no call in it, it stays in registers.
func (l *indexLine[T]) runInRange(dense []T, index, table int) (done int) {
	indices, elements := l.indices, l.elements
	if l.index == 1 && l.table == 0 && l.inner == 1 && !l.adds {
		gather := gatherAlongLine[uint64]
		if kernel.PrecisionOf[T]() == kernel.Single {
			gather = gatherAlongLine[uint32]
		}
		done = gather(kernel.FloatsOf(dense), kernel.FloatsOf(indices[index:]), kernel.FloatsOf(elements[table:][:l.n]))
		index += done
	}
	for k := done; k < len(dense); k++ {
		i := decodeUnsigned(indices[index])
		if i >= uint(l.n) {
			return k
		}
		if at := table + int(i)*l.inner; l.adds {
			elements[at] += dense[k]
		} else {
			dense[k] = elements[at]
		}
		index, table = index+l.index, table+l.table
	}
	return len(dense)
}

// gatherAlongLine starts runInRange along the last axis, where everything is contiguous. It moves
// bits, since integer registers have more room for loads.
func gatherAlongLine[Bits uint32 | uint64](denseMemory, indexMemory, lineMemory memory) (done int) {
	dense, indices, line := kernel.Elements[Bits](denseMemory), kernel.Elements[Bits](indexMemory), kernel.Elements[Bits](lineMemory)
	n := uint64(len(line))
	for ; done+4 <= len(dense); done += 4 {
		to, at := (*[4]Bits)(dense[done:done+4]), (*[4]Bits)(indices[done:done+4])
		a, b, c, d := uint64(at[0]), uint64(at[1]), uint64(at[2]), uint64(at[3])
		if a >= n || b >= n || c >= n || d >= n {
			break
		}
		to[0], to[1], to[2], to[3] = line[a], line[b], line[c], line[d]
	}
	return done
}

// checkedIndex returns the position that v names on an axis of length n, or -1 with a failure.
func checkedIndex[T kernel.Float](t *thread, v T, n int) int {
	i := decode(v)
	if i < -n || i >= n {
		t.fail("take", "index %d is out of range for an axis of length %d", i, n)
		return -1
	}
	if i < 0 {
		return i + n
	}
	return i
}

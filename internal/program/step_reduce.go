package program

import "github.com/adjoint/adjoint/internal/kernel"

type reduceStep[T kernel.Float] struct {
	op       kernel.Op
	src, dst place
	n, inner int
	way      way
	unit     int // positions of the cut axis in one row
	sums     int // where the partial results start, for a step cut by depth
}

func (m *stepMaker[T]) reduce(at id, s split, chunks int) *reduceStep[T] {
	in, r := &m.list.instrs[at], &m.reduces.take(1)[0]
	dims := in.args[0].Dims
	*r = reduceStep[T]{
		op: in.op, src: m.argPlace(in, s, 0), dst: m.place(at, 0, in.size/s.rows),
		n: dims[1].Size, inner: dims[2].Size, way: s.way, unit: in.extent(s.way) / s.rows, sums: m.sums,
	}
	if s.way == byDepth {
		m.sums += chunks * padded(r.inner)
	}
	return r
}

func (r *reduceStep[T]) run(w *worker[T], lo, hi int) {
	src, count := w.slice(r.src, lo), (hi-lo)*r.unit
	switch r.way {
	case byRows:
		r.fold(w.slice(r.dst, lo), src, count, r.n)
	case byColumns:
		kernel.ReduceColumns(r.op, w.slice(r.dst, lo), src, r.n, count, r.inner)
	case byDepth:
		// Slabs add up in float64, so that a long float32 sum stays accurate.
		w.spare = Lengthen(w.spare, r.inner)
		r.fold(w.spare, src, 1, count)
		sums := w.sums[r.sums+w.chunk*padded(r.inner):][:r.inner]
		for i, v := range w.spare[:r.inner] {
			if w.firstSlab {
				sums[i] = float64(v)
			} else {
				sums[i] = r.op.At(sums[i], float64(v))
			}
		}
	}
}

func (r *reduceStep[T]) fold(dst, src []T, outer, n int) {
	if r.inner == 1 {
		kernel.ReduceRows(r.op, dst, src, outer, n)
		return
	}
	for i := range outer {
		kernel.ReduceColumns(r.op, dst[i*r.inner:], src[i*n*r.inner:], n, r.inner, r.inner)
	}
}

func (r *reduceStep[T]) combine(w *worker[T], chunks int) {
	w.wide = Lengthen(w.wide, r.inner)
	kernel.ReduceColumns(r.op, w.wide, w.sums[r.sums:], chunks, r.inner, padded(r.inner))
	convert(w.slice(r.dst, 0), w.wide[:r.inner])
}

package program

import "github.com/adjoint/adjoint/internal/kernel"

type reduceStep[T kernel.Float] reduceSpec

type reduceSpec struct {
	op       kernel.Op
	src, dst place
	n, inner int
	way      way
	unit     int // positions of the cut axis in one row
	sums     int // where the partial results start, for a step cut by depth
}

func (m *stepMaker) reduce(r *reduceSpec, at id, s split, chunks int) {
	in := &m.list.instrs[at]
	dims := in.args[0].Dims
	*r = reduceSpec{
		op: in.op, src: m.argPlace(in, s, 0), dst: m.place(at, 0, in.size/s.rows),
		n: dims[1].Size, inner: dims[2].Size, way: s.way, unit: in.extent(s.way) / s.rows, sums: m.sizes.sums,
	}
	if s.way == byDepth {
		m.sizes.sums += chunks * padded(r.inner)
	}
}

func (r *reduceStep[T]) Run(t *thread, lo, hi int) {
	w := workerOf[T](t)
	src, count := w.slice(r.src, lo), (hi-lo)*r.unit
	switch r.way {
	case byRows:
		r.fold(w.slice(r.dst, lo), src, count, r.n)
	case byColumns:
		kernel.ReduceColumns(r.op, w.slice(r.dst, lo), src, r.n, count, r.inner)
	case byDepth:
		// Slabs add up in float64, so that a long float32 sum stays accurate.
		reserve(&w.spare, r.inner)
		r.fold(w.spare, src, 1, count)
		if sums := r.sumsOf(t, w.chunk); w.firstSlab {
			convert(sums, w.spare[:r.inner])
		} else {
			foldInto(r.op, sums, w.spare)
		}
	}
}

func (r *reduceStep[T]) sumsOf(t *thread, chunk int) []float64 {
	return t.frame.sums[r.sums+chunk*padded(r.inner):][:r.inner]
}

func foldInto[T kernel.Float](op kernel.Op, sums []float64, terms []T) {
	for i, v := range terms[:len(sums)] {
		if op == kernel.Add {
			sums[i] += float64(v)
		} else {
			sums[i] = op.At(sums[i], float64(v))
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

func (r *reduceStep[T]) Merge(t *thread, into, from int, of portion) {
	lo, hi := of.bounds(r.inner)
	foldInto(r.op, r.sumsOf(t, into)[lo:hi], r.sumsOf(t, from)[lo:hi])
}

func (r *reduceStep[T]) Finish(t *thread, of portion) {
	lo, hi := of.bounds(r.inner)
	convert(workerOf[T](t).slice(r.dst, 0)[lo:], r.sumsOf(t, 0)[lo:hi])
}

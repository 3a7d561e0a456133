package program

import "github.com/adjoint/adjoint/internal/kernel"

type reduceStep struct {
	op       kernel.Op
	src, dst place
	n, inner int
	way      way
	unit     int // positions of the cut axis in one row
	sums     int // where the partial results start, for a step cut by depth
}

func (m *stepMaker) reduce(r *reduceStep, at id, s split, chunks int) {
	in := &m.list.instrs[at]
	dims := in.args[0].Dims
	*r = reduceStep{
		op: in.op, src: m.argPlace(in, s, 0), dst: m.place(at, 0, in.size/s.rows),
		n: dims[1].Size, inner: dims[2].Size, way: s.way, unit: in.extent(s.way) / s.rows, sums: m.sizes.sums,
	}
	if s.way == byDepth {
		m.sizes.sums += chunks * padded(r.inner)
	}
}

func (r *reduceStep) Run(t *thread, lo, hi int) {
	src, count := t.from(r.src, lo), (hi-lo)*r.unit
	switch r.way {
	case byRows:
		r.fold(t.from(r.dst, lo), src, count, r.n)
	case byColumns:
		kernel.ReduceColumns(r.op, t.from(r.dst, lo), src, r.n, count, r.inner)
	case byDepth:
		// Slabs add up in float64, so that a long float32 sum stays accurate.
		slab := t.frame.precision.Scratch(&t.spare, r.inner).Upto(r.inner)
		r.fold(slab, src, 1, count)
		if sums := r.sumsOf(t, t.chunk); t.firstSlab {
			convertMemory(kernel.FloatsOf(sums), slab)
		} else if t.frame.precision == single {
			foldInto(r.op.Join(), sums, kernel.Elements[float32](slab))
		} else {
			foldInto(r.op.Join(), sums, kernel.Elements[float64](slab))
		}
	}
}

func (r *reduceStep) sumsOf(t *thread, chunk int) []float64 {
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

func (r *reduceStep) fold(dst, src memory, outer, n int) {
	if r.inner == 1 {
		kernel.ReduceRows(r.op, dst, src, outer, n)
		return
	}
	for i := range outer {
		kernel.ReduceColumns(r.op, dst.From(i*r.inner), src.From(i*n*r.inner), n, r.inner, r.inner)
	}
}

func (r *reduceStep) Merge(t *thread, into, from int, of portion) {
	lo, hi := of.bounds(r.inner)
	foldInto(r.op.Join(), r.sumsOf(t, into)[lo:hi], r.sumsOf(t, from)[lo:hi])
}

func (r *reduceStep) Finish(t *thread, of portion) {
	lo, hi := of.bounds(r.inner)
	convertMemory(t.from(r.dst, 0).From(lo), kernel.FloatsOf(r.sumsOf(t, 0)[lo:hi]))
}

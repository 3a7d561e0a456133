package program

import "github.com/adjoint/adjoint/internal/kernel"

type productStep[T kernel.Float] struct {
	plan    kernel.Product[T]
	a, b, c place
	m, n, k int
	way     way
	unit    int // positions of the cut axis in one row
	// batchA and batchB are the batch axes of the operands.
	batchA, batchB Ref
	partial        int // where the partial results start, for a step cut by depth
}

func planProduct[T kernel.Float](in *instr) kernel.Product[T] {
	strides := func(dims []Dim) kernel.Strides {
		return kernel.Strides{Row: dims[len(dims)-2].Stride, Col: dims[len(dims)-1].Stride}
	}
	m, n, k := in.matrixSizes()
	return kernel.PlanProduct[T](m, n, k, strides(in.args[0].Dims), strides(in.args[1].Dims))
}

func (m *stepMaker[T]) product(at id, s split, chunks int) *productStep[T] {
	in, p := &m.list.instrs[at], &m.products.take(1)[0]
	batch := len(in.shape) - 2
	*p = productStep[T]{
		plan: planProduct[T](in), a: m.argPlace(in, s, 0), b: m.argPlace(in, s, 1), c: m.place(at, 0, in.size/s.rows),
		way: s.way, unit: in.extent(s.way) / s.rows, batchA: Ref{Dims: in.args[0].Dims[:batch]}, batchB: Ref{Dims: in.args[1].Dims[:batch]},
	}
	p.m, p.n, p.k = in.matrixSizes()
	switch s.way {
	case byColumns:
		p.c.stride = p.unit
	case byDepth:
		p.c.stride, p.partial = 0, m.partials
		m.partials += (chunks - 1) * padded(in.size)
	}
	return p
}

// padded rounds a size up to whole cache lines, so that threads do not share one.
func padded(size int) int { return (size + 15) &^ 15 }

func (p *productStep[T]) run(w *worker[T], lo, hi int) {
	a, b, c := w.slice(p.a, lo), w.slice(p.b, lo), w.slice(p.c, lo)
	count := (hi - lo) * p.unit
	switch {
	case len(p.batchA.Dims) > 0:
		for i := range count * (Ref{Dims: p.batchA.Dims[1:]}).Size() {
			p.plan.Run(&w.workspace, c[i*p.m*p.n:], p.n, a[p.batchA.Position(i):], b[p.batchB.Position(i):], p.m, p.n, p.k, false)
		}
	case p.way == byRows:
		p.plan.Run(&w.workspace, c, p.n, a, b, count, p.n, p.k, false)
	case p.way == byColumns:
		p.plan.Run(&w.workspace, c, p.n, a, b, p.m, count, p.k, false)
	default:
		p.plan.Run(&w.workspace, p.partialOf(w, w.chunk), p.n, a, b, p.m, p.n, count, !w.firstSlab)
	}
}

// partialOf returns a chunk's partial result. The first chunk's is the result itself.
func (p *productStep[T]) partialOf(w *worker[T], chunk int) []T {
	size := p.m * p.n
	if chunk == 0 {
		return w.slice(p.c, 0)[:size]
	}
	return w.partials[p.partial+(chunk-1)*padded(size):][:size]
}

func (p *productStep[T]) merge(w *worker[T], into, from int) {
	w.addVector(p.partialOf(w, into), p.partialOf(w, from))
}

func (*productStep[T]) finish(*worker[T]) {}

package program

import (
	"slices"

	"github.com/adjoint/adjoint/internal/kernel"
)

type productStep[T kernel.Float] struct {
	productSpec
	plan    kernel.Product[T]
	passing bool
}

type productSpec struct {
	a, b, c place
	m, n, k int
	way     way
	unit    int // positions of the cut axis in one row
	// batchA and batchB are the batch axes of the operands.
	batchA, batchB Ref
	partial        int // where the partial results start, for a step cut by depth
}

func planProduct[T kernel.Float](in *instr) kernel.Product[T] {
	m, n, k := in.matrixSizes()
	return kernel.PlanProduct[T](m, n, k, matrixStrides(in.args[0].Dims), matrixStrides(in.args[1].Dims))
}

func matrixStrides(dims []Dim) kernel.Strides {
	return kernel.Strides{Row: dims[len(dims)-2].Stride, Col: dims[len(dims)-1].Stride}
}

// multiplier is the only way from a list to the matrix kernels, and only [List.Product] makes one.
// They are a large part of a binary, which the linker can so leave out of a program with no products.
type multiplier interface {
	Grain(in *instr) (rows, cols int)
	// MakeStep reuses the memory of kept, if that is not nil.
	MakeStep(m *stepMaker, kept step, of member, s split, chunks int) linkedStep
}

type productMaker[T kernel.Float] struct{}

func (productMaker[T]) Grain(in *instr) (rows, cols int) {
	plan := planProduct[T](in)
	return plan.Grain()
}

func (productMaker[T]) MakeStep(m *stepMaker, kept step, of member, s split, chunks int) linkedStep {
	p, ok := kept.(*productStep[T])
	if !ok {
		p = new(productStep[T])
	}
	m.product(&p.productSpec, of.id, s, chunks)
	p.plan, p.passing = planProduct[T](&m.list.instrs[of.id]), of.passing
	return linkedStep{step: p, leader: p}
}

func (m *stepMaker) product(p *productSpec, at id, s split, chunks int) {
	in := &m.list.instrs[at]
	batch := len(in.shape) - 2
	*p = productSpec{
		a: m.argPlace(in, s, 0), b: m.argPlace(in, s, 1), c: m.place(at, 0, in.size/s.rows),
		way: s.way, unit: in.extent(s.way) / s.rows, batchA: Ref{Dims: in.args[0].Dims[:batch]}, batchB: Ref{Dims: in.args[1].Dims[:batch]},
	}
	p.m, p.n, p.k = in.matrixSizes()
	switch s.way {
	case byColumns:
		p.c.stride = p.unit
	case byDepth:
		p.c.stride, p.partial = 0, m.sizes.partials
		m.sizes.partials += (chunks - 1) * padded(in.size)
	}
}

// padded rounds a size up to whole cache lines, so that threads do not share one.
func padded(size int) int { return (size + 15) &^ 15 }

func (p *productStep[T]) Run(t *thread, lo, hi int) {
	w := workerOf[T](t)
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

// wantsEpilogue reports whether so many rows of the result would overflow the cache before
// the next step came to them.
func (p *productStep[T]) wantsEpilogue(rows int) bool {
	return p.way == byRows && len(p.batchA.Dims) == 0 && rows*p.unit*p.n >= largeOperand/bytesOf[T]()
}

// RunThen runs the product and the next step together, block by block, if that step is
// elementwise work on the result's grid.
func (p *productStep[T]) RunThen(t *thread, next step, lo, hi int) bool {
	w := workerOf[T](t)
	f, ok := next.(*fusedStep[T])
	if !ok || !p.wantsEpilogue(hi-lo) {
		return false
	}
	flat := slices.Equal(f.sizes, []int{p.unit * p.n})
	if !flat && !slices.Equal(f.sizes, []int{p.unit, p.n}) {
		return false
	}
	rows, operands := (hi-lo)*p.unit, f.gather(w, lo)
	for i, o := range f.operands {
		colStride := o.strides[len(o.strides)-1]
		if flat {
			operands[i].RowStride = p.n * colStride
		}
		readsResult := o.buffer == p.c.buffer && o.offset >= p.c.offset && o.offset < p.c.offset+p.unit*p.n
		if readsResult && (o.place != p.c || colStride != 1 || operands[i].RowStride != p.n) {
			return false
		}
		// The product still reads its operands while the epilogue writes. Scratch memory is not
		// reused within a phase, but a slab's is, and a variable is updated in place.
		if o.buffer != scratchBuffer && (w.inOneBuffer(o.place, p.a) || w.inOneBuffer(o.place, p.b)) {
			return false
		}
	}
	then := kernel.Epilogue[T]{Machine: &w.machine, Routine: f.routine, Operands: operands, Discards: p.passing}
	p.plan.RunThen(&w.workspace, w.slice(p.c, lo), p.n, w.slice(p.a, lo), w.slice(p.b, lo), rows, p.n, p.k, then)
	return true
}

// inOneBuffer compares memory, since a variable and its update have different buffer numbers.
func (t *thread) inOneBuffer(p, q place) bool {
	x, _ := t.find(p, 0)
	y, _ := t.find(q, 0)
	return &x[0] == &y[0]
}

// partialOf returns a chunk's partial result. The first chunk's is the result itself.
func (p *productStep[T]) partialOf(w *worker[T], chunk int) []T {
	size := p.m * p.n
	if chunk == 0 {
		return w.slice(p.c, 0)[:size]
	}
	return elementsOf[T](w.frame.partials)[p.partial+(chunk-1)*padded(size):][:size]
}

func (p *productStep[T]) Merge(t *thread, into, from int, of portion) {
	lo, hi := of.bounds(p.m * p.n)
	w := workerOf[T](t)
	w.addVector(p.partialOf(w, into)[lo:hi], p.partialOf(w, from)[lo:hi])
}

func (*productStep[T]) Finish(*thread, portion) {}

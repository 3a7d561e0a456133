package program

import (
	"slices"

	"github.com/adjoint/adjoint/internal/kernel"
)

type productStep struct {
	plan    kernel.Product
	passing bool // whether only the next step reads the result
	a, b, c place
	m, n, k int
	way     way
	unit    int // positions of the cut axis in one row
	// batchA and batchB are the batch axes of the operands.
	batchA, batchB Ref
	partial        int // where the partial results start, for a step cut by depth
}

func (l *List) planProduct(in *instr) kernel.Product {
	m, n, k := in.matrixSizes()
	return kernel.PlanProduct(l.precision.Precision, m, n, k, matrixStrides(in.args[0].Dims), matrixStrides(in.args[1].Dims))
}

func matrixStrides(dims []Dim) kernel.Strides {
	return kernel.Strides{Row: dims[len(dims)-2].Stride, Col: dims[len(dims)-1].Stride}
}

// multiplier is the only way from a list to the matrix kernels, and only [List.Product] makes one.
// They are a large part of a binary, which the linker can so leave out of a program with no products.
type multiplier interface {
	grain(l *List, in *instr) (rows, cols int)
	// makeStep reuses the memory of kept, if that is not nil.
	makeStep(m *stepMaker, kept step, of member, s split, chunks int) linkedStep
}

type productMaker struct{}

func (productMaker) grain(l *List, in *instr) (rows, cols int) {
	plan := l.planProduct(in)
	return plan.Grain()
}

func (productMaker) makeStep(m *stepMaker, kept step, of member, s split, chunks int) linkedStep {
	p, ok := kept.(*productStep)
	if !ok {
		p = new(productStep)
	}
	at, in := of.id, &m.list.instrs[of.id]
	batch := len(in.shape) - 2
	*p = productStep{
		plan: m.list.planProduct(in), passing: of.passing,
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
	return linkedStep{step: p, leader: p}
}

// padded rounds a size up to whole cache lines, so that threads do not share one.
func padded(size int) int { return (size + 15) &^ 15 }

func (p *productStep) Run(t *thread, lo, hi int) {
	a, b, c := t.from(p.a, lo), t.from(p.b, lo), t.from(p.c, lo)
	count := (hi - lo) * p.unit
	switch {
	case len(p.batchA.Dims) > 0:
		for i := range count * (Ref{Dims: p.batchA.Dims[1:]}).Size() {
			p.plan.Run(&t.workspace, c.From(i*p.m*p.n), p.n, a.From(p.batchA.Position(i)), b.From(p.batchB.Position(i)), p.m, p.n, p.k, false)
		}
	case p.way == byRows:
		p.plan.Run(&t.workspace, c, p.n, a, b, count, p.n, p.k, false)
	case p.way == byColumns:
		p.plan.Run(&t.workspace, c, p.n, a, b, p.m, count, p.k, false)
	default:
		p.plan.Run(&t.workspace, p.partialOf(t, t.chunk), p.n, a, b, p.m, p.n, count, !t.firstSlab)
	}
}

// wantsEpilogue reports whether so many rows of the result would overflow the cache before
// the next step came to them.
func (p *productStep) wantsEpilogue(t *thread, rows int) bool {
	return kernel.EpiloguePays() && p.way == byRows && len(p.batchA.Dims) == 0 && rows*p.unit*p.n >= t.frame.precision.Within(largeOperand)
}

// RunThen runs the product and the next step together, block by block, if that step is
// elementwise work on the result's grid.
func (p *productStep) RunThen(t *thread, next step, lo, hi int) bool {
	f, ok := next.(*fusedStep)
	if !ok || !p.wantsEpilogue(t, hi-lo) {
		return false
	}
	flat := slices.Equal(f.sizes, []int{p.unit * p.n})
	if !flat && !slices.Equal(f.sizes, []int{p.unit, p.n}) {
		return false
	}
	rows, operands := (hi-lo)*p.unit, f.gather(t, lo)
	for i, o := range f.operands {
		colStride := o.strides[len(o.strides)-1]
		if flat {
			operands[i].RowStride = p.n * colStride
		}
		readsResult := o.buffer == p.c.buffer && o.offset >= p.c.offset && o.offset < p.c.offset+p.unit*p.n
		if readsResult && (o.place != p.c || colStride != 1 || operands[i].RowStride != p.n) {
			return false
		}
		// The product still reads its operands while the epilogue writes. Their scratch memory is
		// not reused within the phase, but a slab's is, and a variable is updated in place.
		if o.buffer != scratchBuffer && (t.inOneBuffer(o.place, p.a) || t.inOneBuffer(o.place, p.b)) {
			return false
		}
	}
	then := kernel.Epilogue{Machine: &t.machine, Routine: f.routine, Operands: operands, Discards: p.passing}
	p.plan.RunThen(&t.workspace, t.from(p.c, lo), p.n, t.from(p.a, lo), t.from(p.b, lo), rows, p.n, p.k, then)
	return true
}

// inOneBuffer compares memory, since a variable and its update have different buffer numbers.
func (t *thread) inOneBuffer(p, q place) bool {
	x, _ := t.find(p, 0)
	y, _ := t.find(q, 0)
	return x.Overlaps(y)
}

// partialOf returns a chunk's partial result. The first chunk's is the result itself.
func (p *productStep) partialOf(t *thread, chunk int) memory {
	size := p.m * p.n
	if chunk == 0 {
		return t.from(p.c, 0).Upto(size)
	}
	return t.frame.partials.From(p.partial + (chunk-1)*padded(size)).Upto(size)
}

func (p *productStep) Merge(t *thread, into, from int, of portion) {
	lo, hi := of.bounds(p.m * p.n)
	t.add(p.partialOf(t, into).Upto(hi).From(lo), p.partialOf(t, from).From(lo))
}

func (*productStep) Finish(*thread, portion) {}

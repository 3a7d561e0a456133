package program

import (
	"slices"

	"github.com/adjoint/adjoint/internal/kernel"
)

// fusedStep runs a group of elementwise instructions as one routine of the kernel's machine.
type fusedStep struct {
	routine  []kernel.Step
	operands []fusedOperand
	// sizes is the group's shape with its axes merged. The first is for one row of the loop.
	sizes []int
}

type fusedOperand struct {
	place
	strides   []int // along each of the step's axes
	rowStride int   // along the last but one
}

func (m *stepMaker) fuse(f *fusedStep, group []member, s split) {
	a := &m.assembler
	a.assemble(m.list, group)
	shape := m.list.instrs[group[0].id].shape

	// An axis merges into the next where every operand allows it.
	sizes, axes := m.ints.take(max(len(shape), 1))[:0], make([]int, 0, UsualRank)
	for axis, d := range shape {
		breaks := func(x Ref) bool { return x.Dims[axis-1].Stride != d.Size*x.Dims[axis].Stride }
		if axis == 0 || slices.ContainsFunc(a.operands, breaks) {
			sizes, axes = append(sizes, 1), append(axes, 0)
		}
		sizes[len(sizes)-1] *= d.Size
		axes[len(axes)-1] = axis
	}
	if len(shape) == 0 {
		sizes = append(sizes, 1)
	}
	sizes[0] /= s.rows

	f.routine, f.operands, f.sizes = m.code.clone(a.code), m.operands.take(len(a.operands)), sizes
	for i, x := range a.operands {
		o := &f.operands[i]
		o.place, o.strides, o.rowStride = m.place(x.base, x.Offset, 0), m.ints.take(len(axes)), 0
		for j, axis := range axes {
			o.strides[j] = x.Dims[axis].Stride
		}
		if len(axes) > 0 {
			o.stride = sizes[0] * o.strides[0]
		}
		if len(axes) > 1 {
			o.rowStride = o.strides[len(axes)-2]
		}
	}
	if size := m.list.instrs[group[0].id].size; size >= leastStream {
		m.markStreams(f, size)
	}
}

// leastStream is the fewest elements that are ever worth fetching ahead.
const leastStream = 4096

// markStreams has a routine fetch ahead its operands of full size, if together they overflow the cache.
// It always does so for a variable that it updates, which other threads are likely to have read.
func (m *stepMaker) markStreams(f *fusedStep, size int) {
	var isStream [kernel.MaxOperands]bool
	operands, streams := m.assembler.operands, 0
	for i, x := range operands {
		if f.operands[i].buffer != localBuffer && !x.repeats() {
			isStream[i], streams = true, streams+1
		}
	}
	overflows := streams > 0 && size >= m.list.precision.Within(kernel.StreamBytes)/streams
	for i, s := range f.routine {
		if slot, ok := s.VectorSlot(); ok && isStream[slot] && (overflows || m.list.instrs[operands[slot].base].isUpdate()) {
			f.routine[i], isStream[slot] = s.Streaming(), false
		}
	}
}

func (f *fusedStep) Run(t *thread, lo, hi int) {
	first, rank := (hi-lo)*f.sizes[0], len(f.sizes)
	if rank > 2 {
		f.runGrids(t, lo, first)
		return
	}
	operands := f.gather(t, lo)
	if rank == 1 {
		t.machine.Run(f.routine, operands, 1, first)
	} else {
		t.machine.Run(f.routine, operands, first, f.sizes[1])
	}
}

// gather returns the operands of a grid that starts at row lo.
func (f *fusedStep) gather(t *thread, lo int) []kernel.Operand {
	operands := t.operands[:len(f.operands)]
	for i := range operands {
		o := &f.operands[i]
		operands[i] = kernel.Operand{Data: t.from(o.place, lo), RowStride: o.rowStride}
	}
	return operands
}

// runGrids walks the axes that come before the two that the machine takes.
func (f *fusedStep) runGrids(t *thread, lo, first int) {
	outer, operands := len(f.sizes)-2, t.operands[:len(f.operands)]
	for index := append(make([]int, 0, UsualRank), make([]int, outer)...); index[0] < first; {
		for i := range operands {
			o := &f.operands[i]
			buffer, at := t.find(o.place, lo)
			for axis, position := range index {
				at += position * o.strides[axis]
			}
			operands[i] = kernel.Operand{Data: buffer.From(at), RowStride: o.rowStride}
		}
		t.machine.Run(f.routine, operands, f.sizes[outer], f.sizes[outer+1])
		axis := outer - 1
		for ; axis > 0 && index[axis] == f.sizes[axis]-1; axis-- {
			index[axis] = 0
		}
		index[axis]++
	}
}

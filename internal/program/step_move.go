package program

import (
	"slices"

	"github.com/adjoint/adjoint/internal/kernel"
)

// moveStep copies or adds strided tensors into regions of its result.
type moveStep[T kernel.Float] struct {
	dst   place
	parts []movePart
	// zeros is the size of the result if parts are added to it, and 0 if they are copied.
	zeros int
}

type movePart struct {
	src    place
	offset int        // in the result
	axes   []moveAxis // the first is for one row of the loop
}

type moveAxis struct{ size, src, dst int }

func (m *stepMaker[T]) move(at id, s split) *moveStep[T] {
	in, move := &m.list.instrs[at], &m.moves.take(1)[0]
	*move = moveStep[T]{dst: m.place(at, 0, in.size/s.rows), parts: m.parts.take(len(in.args))[:0]}
	if in.kind == scatter {
		move.zeros = in.size
	}
	for i, x := range in.args {
		region := Ref{Dims: in.shape}
		if in.kind != compact {
			region = in.regions[i]
		}
		if x.Size() == 0 {
			continue
		}
		axes := m.axes.take(len(x.Dims))[:0]
		for j, d := range x.Dims {
			next, last := moveAxis{d.Size, d.Stride, region.Dims[j].Stride}, len(axes)-1
			switch {
			case d.Size == 1:
			case last >= 0 && axes[last].src == next.size*next.src && axes[last].dst == next.size*next.dst:
				axes[last] = moveAxis{axes[last].size * next.size, next.src, next.dst}
			default:
				axes = append(axes, next)
			}
		}
		if len(axes) > 0 {
			axes[0].size /= s.rows
		}
		move.parts = append(move.parts, movePart{m.argPlace(in, s, i), int(region.Offset), axes})
	}
	return move
}

func (s *moveStep[T]) run(w *worker[T], lo, hi int) {
	dst := w.slice(s.dst, lo)
	clear(dst[:s.zeros])
	for i := range s.parts {
		p := &s.parts[i]
		src, at := w.locate(p.src, lo)
		switch {
		case len(p.axes) > 0:
			axes := append(make([]moveAxis, 0, UsualRank), p.axes...)
			axes[0].size *= hi - lo
			if s.zeros > 0 {
				w.addStrided(dst, p.offset, src, at, axes)
			} else {
				copyStrided(dst[p.offset:], src, at, axes)
			}
		case s.zeros > 0:
			dst[p.offset] += src[at]
		default:
			dst[p.offset] = src[at]
		}
	}
}

// copyStrided copies into a region with no negative stride. It reorders axes.
func copyStrided[T kernel.Float](dst, src []T, at int, axes []moveAxis) {
	cols := moveAxis{size: 1}
	if last := len(axes) - 1; axes[last].dst == 1 {
		cols, axes = axes[last], axes[:last]
	}
	// The kernel transposes in blocks, if it is handed the axis along which the source is contiguous.
	if i := slices.IndexFunc(axes, func(a moveAxis) bool { return a.src == 1 }); i >= 0 {
		axes[i], axes[len(axes)-1] = axes[len(axes)-1], axes[i]
	}
	copyGrids(dst, src, at, axes, cols)
}

func copyGrids[T kernel.Float](dst, src []T, at int, axes []moveAxis, cols moveAxis) {
	rows := moveAxis{size: 1}
	if len(axes) > 0 {
		rows = axes[0]
	}
	if len(axes) < 2 {
		kernel.Copy(dst, rows.dst, src, at, kernel.Strides{Row: rows.src, Col: cols.src}, rows.size, cols.size)
		return
	}
	for i := range rows.size {
		copyGrids(dst[i*rows.dst:], src, at+i*rows.src, axes[1:], cols)
	}
}

var addRoutine = []kernel.Step{
	kernel.Load(kernel.Vector, 0), kernel.Binary(kernel.Add, kernel.Vector, 1), kernel.Store(kernel.Vector, 0),
}

// addStrided adds into a region, which may name an element more than once.
func (w *worker[T]) addStrided(dst []T, to int, src []T, from int, axes []moveAxis) {
	switch a := axes[0]; {
	case len(axes) > 1:
		for i := range a.size {
			w.addStrided(dst, to+i*a.dst, src, from+i*a.src, axes[1:])
		}
	case a.src == 1 && a.dst == 1:
		w.addVector(dst[to:][:a.size], src[from:])
	default:
		for i := range a.size {
			dst[to+i*a.dst] += src[from+i*a.src]
		}
	}
}

func (w *worker[T]) addVector(dst, src []T) {
	const worthACall = 32
	if len(dst) < worthACall {
		for i := range dst {
			dst[i] += src[i]
		}
		return
	}
	w.operands[0], w.operands[1] = kernel.Operand[T]{Data: dst}, kernel.Operand[T]{Data: src}
	w.machine.Run(addRoutine, w.operands[:2], 1, len(dst))
}

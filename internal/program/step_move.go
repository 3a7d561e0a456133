package program

import (
	"slices"

	"github.com/adjoint/adjoint/internal/kernel"
)

// moveStep copies or adds strided tensors into regions of its result.
type moveStep[T kernel.Float] moveSpec

type moveSpec struct {
	dst   place
	width int // elements of the result in one row of the loop
	parts []movePart
	adds  bool // to zeros
	// clips says that the first axis of each part must be cut down to the rows in hand. Otherwise it
	// is given for one row.
	clips bool
}

type movePart struct {
	src    place
	offset int // in the result
	axes   []moveAxis
}

type moveAxis struct{ size, src, dst int }

func (m *stepMaker) move(move *moveSpec, at id, s split) {
	in := &m.list.instrs[at]
	*move = moveSpec{
		dst: m.place(at, 0, in.size/s.rows), width: in.size / s.rows, parts: m.parts.take(len(in.args))[:0],
		adds: in.kind == scatter, clips: in.kind != compact && s.rows > 1,
	}
	for i, x := range in.args {
		region := Ref{Dims: in.shape}
		if in.kind != compact {
			region = in.regions[i]
		}
		if x.Size() == 0 {
			continue
		}
		axes, from, to := m.axes.take(len(x.Dims) + 1)[:0], x.Dims, region.Dims
		switch {
		case !move.clips:
		case crossesRows(region, in.shape[0].Stride):
			axes, from, to = append(axes, moveAxis{from[0].Size, from[0].Stride, to[0].Stride}), from[1:], to[1:]
		default:
			axes = append(axes, moveAxis{size: 1, dst: in.size})
		}
		axes = axes[:len(axes)+len(mergeMoveAxes(axes[len(axes):], from, to))]
		if len(axes) > 0 && !move.clips {
			axes[0].size /= s.rows
		}
		move.parts = append(move.parts, movePart{m.argPlace(in, s, i), int(region.Offset), axes})
	}
}

func mergeMoveAxes(axes []moveAxis, from, to []Dim) []moveAxis {
	for i, d := range from {
		next, last := moveAxis{d.Size, d.Stride, to[i].Stride}, len(axes)-1
		switch {
		case d.Size == 1:
		case last >= 0 && axes[last].src == next.size*next.src && axes[last].dst == next.size*next.dst:
			axes[last] = moveAxis{axes[last].size * next.size, next.src, next.dst}
		default:
			axes = append(axes, next)
		}
	}
	return axes
}

func (s *moveStep[T]) Run(t *thread, lo, hi int) {
	dst, block := slice[T](t, s.dst, lo), hi-lo
	if s.clips && s.adds {
		// The zeros should still be in cache when they are added to, but each block looks at every part.
		block = max(1, max(4096, 256*len(s.parts))/s.width)
	}
	for row := lo; row < hi; row += block {
		s.runRows(t, dst[(row-lo)*s.width:], row, min(row+block, hi))
	}
}

func (s *moveStep[T]) runRows(t *thread, dst []T, lo, hi int) {
	if s.adds {
		clear(dst[:(hi-lo)*s.width])
	}
	for i := range s.parts {
		p := &s.parts[i]
		src, from := locate[T](t, p.src, lo)
		switch {
		case len(p.axes) > 0:
			s.movePart(t, p, dst, src, from, lo, hi)
		case s.adds:
			dst[p.offset] += src[from]
		default:
			dst[p.offset] = src[from]
		}
	}
}

func (s *moveStep[T]) movePart(t *thread, p *movePart, dst, src []T, from, lo, hi int) {
	axes, to := append(make([]moveAxis, 0, UsualRank), p.axes...), p.offset
	if first := &axes[0]; s.clips {
		before := func(row int) int { return min(max(0, row*s.width-p.offset+first.dst-1)/first.dst, p.axes[0].size) }
		skipped := before(lo)
		first.size, from, to = before(hi)-skipped, from+skipped*first.src, to+skipped*first.dst-lo*s.width
	} else {
		first.size *= hi - lo
	}
	switch {
	case axes[0].size == 0:
	case s.adds:
		addStrided(t, dst, to, src, from, axes)
	default:
		copyStrided(kernel.FloatsOf(dst[to:]), kernel.FloatsOf(src), from, axes)
	}
}

// copyStrided copies into a region with no negative stride. It reorders axes.
func copyStrided(dst, src memory, at int, axes []moveAxis) {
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

func copyGrids(dst, src memory, at int, axes []moveAxis, cols moveAxis) {
	rows := moveAxis{size: 1}
	if len(axes) > 0 {
		rows = axes[0]
	}
	if len(axes) < 2 {
		kernel.Copy(dst, rows.dst, src, at, kernel.Strides{Row: rows.src, Col: cols.src}, rows.size, cols.size)
		return
	}
	for i := range rows.size {
		copyGrids(dst.From(i*rows.dst), src, at+i*rows.src, axes[1:], cols)
	}
}

var addRoutine = []kernel.Step{
	kernel.Load(kernel.Vector, 0), kernel.Binary(kernel.Add, kernel.Vector, 1), kernel.Store(kernel.Vector, 0),
}

// addStrided adds into a region, which may name an element more than once.
func addStrided[T kernel.Float](t *thread, dst []T, to int, src []T, from int, axes []moveAxis) {
	switch a := axes[0]; {
	case len(axes) > 1:
		for i := range a.size {
			addStrided(t, dst, to+i*a.dst, src, from+i*a.src, axes[1:])
		}
	case a.src == 1 && a.dst == 1:
		addVector(t, dst[to:][:a.size], src[from:])
	default:
		for range a.size {
			dst[to] += src[from]
			to, from = to+a.dst, from+a.src
		}
	}
}

func addVector[T kernel.Float](t *thread, dst, src []T) {
	const worthACall = 32
	if len(dst) < worthACall {
		for i := range dst {
			dst[i] += src[i]
		}
		return
	}
	t.add(kernel.FloatsOf(dst), kernel.FloatsOf(src))
}

func (t *thread) add(dst, src memory) {
	t.operands[0], t.operands[1] = kernel.Operand{Data: dst}, kernel.Operand{Data: src}
	t.machine.Run(addRoutine, t.operands[:2], 1, dst.Len())
}

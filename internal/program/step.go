package program

import "github.com/adjoint/adjoint/internal/kernel"

// home is where an instruction's result lives.
type home struct{ buffer, offset int }

// stepMaker turns instructions into the specs of steps, which are the same in either precision.
// An eager graph rewinds it, and so allocates nothing.
type stepMaker struct {
	list *List
	// homes is nil in an eager graph, where each instruction has the buffer of its own number.
	homes []home
	// The sizes of the frame's memory for partial results, so far.
	partials, sums int

	assembler assembler
	registers []int32 // of each instruction, while a scalar step is made
	operands  arena[fusedOperand]
	parts     arena[movePart]
	axes      arena[moveAxis]
	places    arena[place]
	code      arena[kernel.Step]
	ints      arena[int]
}

func (m *stepMaker) rewind() {
	var start arenaMark
	m.operands.arenaMark, m.parts.arenaMark, m.axes.arenaMark = start, start, start
	m.places.arenaMark, m.code.arenaMark, m.ints.arenaMark = start, start, start
}

func (m *stepMaker) place(base id, offset int32, stride int) place {
	if m.homes == nil {
		return place{int(base), int(offset), stride}
	}
	return place{m.homes[base].buffer, m.homes[base].offset + int(offset), stride}
}

func (m *stepMaker) argPlace(in *instr, s split, i int) place {
	return m.place(in.args[i].base, in.args[i].Offset, in.argStride(s, i))
}

// member is an instruction of a group. Only a stored one's result reaches memory.
type member struct {
	id     id
	stored bool
}

// typedMaker makes steps in one precision.
type typedMaker[T kernel.Float] struct {
	stepMaker
	multiplier typedMultiplier[T]
}

// stepRoom keeps the memory of a step for the next one that takes its place.
type stepRoom[T kernel.Float] struct {
	fused   *fusedSpec
	reduce  *reduceSpec
	move    *moveSpec
	line    *lineSpec
	product *productStep[T]
}

func room[S any](kept **S) *S {
	if *kept == nil {
		*kept = new(S)
	}
	return *kept
}

// add appends the step for a group to a loop whose pace is set. Only elementwise instructions
// come in groups of more than one.
func (m *typedMaker[T]) add(l *loop[T], kept *stepRoom[T], group []member, s split) {
	at := group[0].id
	in := &m.list.instrs[at]
	var made linkedStep[T]
	switch in.kind {
	case elementwise:
		if in.size == 1 && m.homes != nil {
			made.step = newScalarStep[T](m.scalars(group))
		} else {
			m.fuse(room(&kept.fused), group, s)
			made.step = (*fusedStep[T])(kept.fused)
		}
	case product:
		if m.multiplier == nil {
			m.multiplier = m.list.multiplier.(typedMultiplier[T])
		}
		made = m.multiplier.MakeStep(&m.stepMaker, room(&kept.product), at, s, l.chunks)
	case reduce:
		m.reduce(room(&kept.reduce), at, s, l.chunks)
		made.step, made.partial = (*reduceStep[T])(kept.reduce), (*reduceStep[T])(kept.reduce)
	case compact, join, scatter:
		m.move(room(&kept.move), at, s)
		made.step = (*moveStep[T])(kept.move)
	default:
		m.line(room(&kept.line), at, s)
		made.step = (*lineStep[T])(kept.line)
	}
	if s.way != byDepth {
		made.partial = nil
	}
	l.steps = append(l.steps, made)
}

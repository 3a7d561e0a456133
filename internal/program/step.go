package program

import "github.com/adjoint/adjoint/internal/kernel"

// home is where an instruction's result lives.
type home struct{ buffer, offset int }

// stepMaker turns instructions into the specs of steps, which are the same in either precision.
// An eager graph rewinds it after each step, and so allocates nothing.
type stepMaker struct {
	list *List
	// homes is nil in an eager graph, where each instruction has the buffer of its own number.
	homes []home
	// The sizes of the frame's memory for partial results, so far.
	partials, sums int

	assembler  assembler
	registers  []int32 // of each instruction, while a scalar step is made
	lastFused  fusedSpec
	lastReduce reduceSpec
	lastMove   moveSpec
	lastLine   lineSpec
	operands   arena[fusedOperand]
	parts      arena[movePart]
	axes       arena[moveAxis]
	places     arena[place]
	code       arena[kernel.Step]
	ints       arena[int]
}

func (m *stepMaker) rewind() {
	var start arenaMark
	m.partials, m.sums = 0, 0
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
	multiplier  typedMultiplier[T]
	lastProduct productStep[T]
}

// room returns memory for a step. An eager graph has one step at a time, so it uses the last one's.
func room[S any](m *stepMaker, last *S) *S {
	if m.homes == nil {
		return last
	}
	return new(S)
}

// add appends the step for a group to a loop whose pace is set. Only elementwise instructions
// come in groups of more than one.
func (m *typedMaker[T]) add(l *loop[T], group []member, s split) {
	at := group[0].id
	in := &m.list.instrs[at]
	var made step[T]
	var partial partialStep[T]
	var leader leadingStep[T]
	switch in.kind {
	case elementwise:
		if in.size == 1 && m.homes != nil {
			made = newScalarStep[T](m.scalars(group))
		} else {
			made = (*fusedStep[T])(m.fuse(group, s))
		}
	case product:
		if m.multiplier == nil {
			m.multiplier = m.list.multiplier.(typedMultiplier[T])
		}
		made, partial, leader = m.multiplier.MakeStep(m, at, s, l.chunks)
	case reduce:
		partial = (*reduceStep[T])(m.reduce(at, s, l.chunks))
		made = partial
	case compact, join, scatter:
		made = (*moveStep[T])(m.move(at, s))
	default:
		made = (*lineStep[T])(m.line(at, s))
	}
	l.steps, l.leaders = append(l.steps, made), append(l.leaders, leader)
	if s.way == byDepth {
		l.partials = append(l.partials, partial)
	}
}

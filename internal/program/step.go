package program

import "github.com/adjoint/adjoint/internal/kernel"

// home is where an instruction's result lives.
type home struct{ buffer, offset int }

// stepMaker turns instructions into steps. An eager graph rewinds it, and so allocates nothing.
type stepMaker struct {
	list *List
	// homes is nil in an eager graph, where each instruction has the buffer of its own number.
	homes []home
	sizes frameSizes // of the partial results so far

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
	id      id
	stored  bool
	departs bool // whether no later step of its loop reads it
	passing bool // whether only the next step does
}

// stepRoom keeps the memory of a step for the next one that takes its place.
type stepRoom struct {
	fused   *fusedStep
	reduce  *reduceStep
	move    *moveSpec
	line    *lineStep
	product step
}

func room[S any](kept **S) *S {
	if *kept == nil {
		*kept = new(S)
	}
	return *kept
}

// add appends the step for a group to a loop whose pace is set. Only elementwise instructions
// come in groups of more than one.
func (m *stepMaker) add(l *loop, kept *stepRoom, group []member, s split) {
	at := group[0].id
	in := &m.list.instrs[at]
	var made linkedStep
	inPrecision := func(inSingle, inDouble step) step {
		if m.list.precision == single {
			return inSingle
		}
		return inDouble
	}
	switch in.kind {
	case elementwise:
		if in.size == 1 && m.homes != nil {
			scalars := m.scalars(group)
			made.step = inPrecision((*scalarStep[float32])(scalars), (*scalarStep[float64])(scalars))
		} else {
			m.fuse(room(&kept.fused), group, s)
			made.step = kept.fused
		}
	case product:
		made = m.list.multiplier.makeStep(m, kept.product, group[0], s, l.chunks)
		kept.product = made.step
	case reduce:
		m.reduce(room(&kept.reduce), at, s, l.chunks)
		made.step = kept.reduce
	case compact, join, scatter:
		m.move(room(&kept.move), at, s)
		made.step = inPrecision((*moveStep[float32])(kept.move), (*moveStep[float64])(kept.move))
	default:
		m.line(room(&kept.line), at, s)
		made.step = kept.line
	}
	if s.way == byDepth {
		made.partial = made.step.(partialStep)
	}
	l.steps = append(l.steps, made)
}

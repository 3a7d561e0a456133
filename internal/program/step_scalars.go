package program

import "github.com/adjoint/adjoint/internal/kernel"

// scalarStep interprets any number of instructions on single elements. It loads all that it reads
// first and stores last, so it may overwrite a variable that it reads.
type scalarStep[T kernel.Float] scalarSpec

type scalarSpec struct {
	// Registers hold the constants, then what is loaded, then the result of each instruction.
	constants     memory
	loads, stores []scalarTransfer
	code          []scalarInstr
}

type scalarTransfer struct {
	place
	register int32
}

type scalarInstr struct {
	op   kernel.Op
	a, b int32
}

func (m *stepMaker) scalars(group []member) *scalarSpec {
	var values []float64
	s := &scalarSpec{code: make([]scalarInstr, len(group))}
	m.registers = Lengthen(m.registers, len(m.list.instrs))
	loaded := map[place]int32{}
	each := func(visit func(x Ref, register *int32)) {
		for i, g := range group {
			for j, x := range m.list.instrs[g.id].args {
				visit(x, [...]*int32{&s.code[i].a, &s.code[i].b}[j])
			}
		}
	}
	for i, g := range group {
		m.registers[g.id] = int32(i + 1) // 0 marks what is not in the group
	}
	each(func(x Ref, register *int32) {
		if value, ok := m.list.constantOf(x); ok {
			*register, values = int32(len(values)), append(values, value)
		}
	})
	each(func(x Ref, register *int32) {
		if _, ok := m.list.constantOf(x); ok || m.registers[x.base] != 0 {
			return
		}
		from := m.place(x.base, x.Offset, 0)
		if _, ok := loaded[from]; !ok {
			loaded[from] = int32(len(values) + len(s.loads))
			s.loads = append(s.loads, scalarTransfer{from, loaded[from]})
		}
		*register = loaded[from]
	})
	results := int32(len(values) + len(s.loads))
	each(func(x Ref, register *int32) {
		if own := m.registers[x.base]; own != 0 {
			*register = results + own - 1
		}
	})
	for i, g := range group {
		s.code[i].op, m.registers[g.id] = m.list.instrs[g.id].op, 0
		if g.stored {
			s.stores = append(s.stores, scalarTransfer{m.place(g.id, 0, 0), results + int32(i)})
		}
	}
	s.constants = m.list.precision.Zeros(len(values))
	m.list.precision.load(s.constants, &Array{F64: values})
	return s
}

func (s *scalarStep[T]) Run(t *thread, _, _ int) {
	constants := kernel.Elements[T](s.constants)
	first := len(constants) + len(s.loads)
	registers := scratchOf[T](&t.spare, first+len(s.code))
	copy(registers, constants)
	for _, move := range s.loads {
		buffer, at := t.find(move.place, 0)
		registers[move.register] = kernel.Elements[T](buffer)[at]
	}
	results := registers[first:][:len(s.code)]
	for i, in := range s.code {
		switch a, b := registers[in.a], registers[in.b]; in.op {
		case kernel.Add:
			results[i] = a + b
		case kernel.Mul:
			results[i] = a * b
		case kernel.Sub:
			results[i] = a - b
		case kernel.Identity:
			results[i] = a // with no conversion, since it may be the bits of an integer
		default:
			results[i] = T(in.op.At(float64(a), float64(b)))
		}
	}
	for _, move := range s.stores {
		buffer, at := t.find(move.place, 0)
		kernel.Elements[T](buffer)[at] = registers[move.register]
	}
}

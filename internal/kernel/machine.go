package kernel

// Source says where a step finds its operand.
type Source uint8

const (
	// Vector is an operand with one element for each column.
	Vector Source = iota
	// Splat is an operand with one element for each row.
	Splat
	// Temp is one of the machine's own MaxTemps slots.
	Temp
)

// MaxTemps and MaxOperands bound the slots that one routine may name.
const (
	MaxTemps    = 24
	MaxOperands = 48
)

// Step is one instruction of a routine. It works on the accumulator, which stays
// in registers from one step to the next.
type Step struct {
	action action
	op     Op
	source Source
	slot   uint8
}

type action uint8

const (
	load action = iota
	store
	apply
	applySwapped
)

// Load sets the accumulator to an operand.
func Load(from Source, slot int) Step { return Step{action: load, source: from, slot: uint8(slot)} }

// Store writes the accumulator to a Vector or a Temp, and keeps it.
func Store(to Source, slot int) Step { return Step{action: store, source: to, slot: uint8(slot)} }

// Unary sets the accumulator to op(accumulator).
func Unary(op Op) Step { return Step{action: apply, op: op} }

// Binary sets the accumulator to op(accumulator, operand).
func Binary(op Op, from Source, slot int) Step { return Step{apply, op, from, uint8(slot)} }

// Swapped sets the accumulator to op(operand, accumulator).
func Swapped(op Op, from Source, slot int) Step { return Step{applySwapped, op, from, uint8(slot)} }

// Operand is a matrix that a routine reads or writes. Row r starts at
// Data[r*RowStride]; a RowStride of 0 repeats one row.
type Operand[T Float] struct {
	Data      []T
	RowStride int
}

const block = 256

// Machine runs routines of elementwise steps. The zero value is ready for use, by
// one goroutine at a time.
type Machine[T Float] struct {
	accumulator, splat [block]T
	temps              [MaxTemps][block]T
}

// Run takes each element of a rows × cols grid through the routine, exactly once
// and in step order, so a step may store over an operand that an earlier one read.
// An element's result does not depend on its position or on the size of the grid.
func (m *Machine[T]) Run(routine []Step, operands []Operand[T], rows, cols int) {
	for row := range rows {
		for col := 0; col < cols; col += block {
			acc := m.accumulator[:min(block, cols-col)]
			for _, s := range routine {
				x := acc
				if s.action != apply || s.op.Binary() {
					x = m.operand(s, operands, row, col, len(acc))
				}
				switch s.action {
				case load:
					copy(acc, x)
				case store:
					copy(x, acc)
				case apply:
					each(s.op, acc, acc, x)
				case applySwapped:
					each(s.op, acc, x, acc)
				}
			}
		}
	}
}

func (m *Machine[T]) operand(s Step, operands []Operand[T], row, col, n int) []T {
	if s.source == Temp {
		return m.temps[s.slot][:n]
	}
	data := operands[s.slot].Data[row*operands[s.slot].RowStride:]
	if s.source == Vector {
		return data[col : col+n]
	}
	for i := range n {
		m.splat[i] = data[0]
	}
	return m.splat[:n]
}

func each[T Float](op Op, dst, a, b []T) {
	for i := range dst {
		dst[i] = T(op.At(float64(a[i]), float64(b[i])))
	}
}

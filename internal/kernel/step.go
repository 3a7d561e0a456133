package kernel

import "unsafe"

// Source says where a step finds its operand.
type Source uint8

const (
	// Vector is an operand with one element for each column.
	Vector Source = iota
	// Splat is an operand with one element for each row.
	Splat
	// Temp is one of the machine's own MaxTemps slots.
	Temp
	// stream is a Vector that is fetched ahead. It shows only in a step's code.
	stream
	sourceCount
)

// These bound the length of a routine, and the slots that it may name.
const (
	MaxSteps    = 256
	MaxTemps    = 32
	MaxOperands = 144
)

// Step is one instruction of a routine. It works on the accumulator, which stays
// in registers from one step to the next.
type Step struct {
	code   uint16 // the index of its handler
	offset uint16 // of its operand or its temporary, in bytes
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
func Load(from Source, slot int) Step { return newStep(load, 0, from, slot) }

// Store writes the accumulator to a Vector or a Temp, and keeps it.
func Store(to Source, slot int) Step {
	if to == Splat {
		panic("kernel: a Splat is read-only")
	}
	return newStep(store, 0, to, slot)
}

// StoreAway is Store to a Vector that is too large for any cache, and that will not be read soon.
// Where it can, it writes to memory without first fetching what was there.
func StoreAway(slot int) Step {
	s := Store(Vector, slot)
	s.code = codeOf(store, 0, Splat) // which no other step has
	return s
}

// StreamBytes is the traffic from which operands are taken not to be in a nearby cache.
const StreamBytes = 1 << 20

// Streaming returns a step that has the same effect, and fetches its Vector ahead. That is slow on
// a short one, since it looks past the end.
func (s Step) Streaming() Step {
	if s.code == codeOf(s.action, s.op, Vector) && s.source == Vector {
		s.code = codeOf(s.action, s.op, stream)
	}
	return s
}

// VectorSlot returns the slot of the step's operand, if that is a Vector.
func (s Step) VectorSlot() (int, bool) { return int(s.slot), s.source == Vector }

// Unary sets the accumulator to op(accumulator).
func Unary(op Op) Step {
	if op.Binary() || op >= opCount {
		panic("kernel: not a function of one number")
	}
	return newStep(apply, op, Temp, 0)
}

// Binary sets the accumulator to op(accumulator, operand).
func Binary(op Op, from Source, slot int) Step { return newStep(apply, binary(op), from, slot) }

// Swapped sets the accumulator to op(operand, accumulator).
func Swapped(op Op, from Source, slot int) Step { return newStep(applySwapped, binary(op), from, slot) }

func binary(op Op) Op {
	if !op.Binary() {
		panic("kernel: not a function of two numbers")
	}
	return op
}

// The assembly trusts a step, so each is checked as it is made.
var (
	slotLimits = [sourceCount]uint8{MaxOperands, MaxOperands, MaxTemps}
	slotSizes  = [sourceCount]uint16{operandBytes, operandBytes, slotBytes}
)

const operandBytes = uint16(unsafe.Sizeof(Operand{}))

func newStep(do action, op Op, source Source, slot int) Step {
	if uint(slot) >= uint(slotLimits[source]) {
		panic("kernel: no such slot")
	}
	return Step{codeOf(do, op, source), uint16(slot) * slotSizes[source], do, op, source, uint8(slot)}
}

// codeOf numbers the handlers. Each binary op has one for each side and source, loads and
// stores have one for each source, and each unary op has one.
func codeOf(do action, op Op, source Source) uint16 {
	const sources, firstMove = uint16(sourceCount), 2 * uint16(firstUnary)
	switch {
	case do < apply:
		return (firstMove+uint16(do))*sources + uint16(source)
	case op.Binary():
		return (2*uint16(op)+uint16(do-apply))*sources + uint16(source)
	}
	return (firstMove+2)*sources + uint16(op-firstUnary)
}

package main

import "math"

// On AVX2, half of the work of an exponential or a logarithm guards
// against extreme arguments. So the common ones have a second, shorter formula for an accumulator that holds none.
// The two give the same bits.

// A usualRange is the arguments that the shorter formula takes.
type usualRange int

const (
	moderateSize     usualRange = iota + 1 // those whose exponential is a normal number, with some room
	moderatePositive                       // the middle half of the positive numbers
	moderateExcess                         // 1 less than those
)

var usualRanges = map[string]usualRange{
	"exp": moderateSize, "sigmoid": moderateSize, "log": moderatePositive, "log1p": moderateExcess,
}

// jumpIfUnusual jumps if any lane of the accumulator is outside the range. It shifts the lanes, as
// integers, so that the range is where their highest bits are 0.
func (m machine) jumpIfUnusual(usual usualRange, to Label) {
	const found, shifted, offset, other = V(depth), V(depth + 1), V(depth + 2), V(depth + 3)
	signBit := m.Bits(math.Copysign(0, -1))
	start, highest := m.Bits(pick(m.Asm, 0x1p-64, 0x1p-512)), 2
	switch usual {
	case moderateSize:
		start, highest = m.Bits(pick[float64](m.Asm, -86, -707)), 1
		m.LoadConstant(other, rPool, signBit)
	case moderateExcess:
		m.LoadConstant(other, rPool, m.Bits(1))
	}
	m.LoadConstant(offset, rPool, start)
	m.Zero(found)
	m.Each(depth, func(i int) {
		x := shifted
		switch usual {
		case moderateSize:
			m.Op(AndNot, x, other, V(i))
		case moderateExcess:
			m.Op(Add, x, other, V(i))
		default:
			x = V(i)
		}
		m.Op(SubBits, shifted, x, offset)
		m.Op(Or, found, found, shifted)
	})
	// A small negative integer is a NaN.
	m.Shift(found, found, highest-8*m.Size)
	m.Zero(shifted)
	m.Op(SubBits, found, shifted, found)
	m.JumpIfNaN(found, to)
}

// evaluateIfUsual applies an op's shorter formula and goes to the next step, if it can.
func (m machine) evaluateIfUsual(op unaryOp, usual usualRange) {
	unusual := m.NewLabel("unusual")
	m.jumpIfUnusual(usual, unusual)
	m.applyInStages((&formula{asm: m.Asm, usual: true}).record(op.define))
	m.next()
	m.Mark(unusual)
}

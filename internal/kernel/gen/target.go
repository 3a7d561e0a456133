package main

// ISA names an instruction set. Package kernel has a constant "isa"+ISA for each.
type ISA string

// The instruction sets.
const (
	AVX512 ISA = "AVX512"
	AVX2   ISA = "AVX2"
	NEON   ISA = "NEON"
)

type (
	// V is a vector register, from 0 to Asm.VectorN-1.
	V int
	// R is a general register, from 1 to Asm.RegisterN. R(0) is no register.
	R int
	// Imm is a constant integer.
	Imm int
	// Mem is the address Base + Index×Scale + Offset, in bytes. A Scale of 0 means 1.
	Mem struct {
		Base, Index   R
		Scale, Offset int
		// Field is an assembler expression that adds to Offset, such as a name from go_asm.h.
		Field string
	}
	// Splat is the element at an address, in every lane.
	Splat Mem
	// Lane is one lane of a register, in every lane. Only NEON's FMA takes it.
	Lane struct {
		Of    V
		Index int
	}
	// Label is a place in a function.
	Label string
)

// Operand is a V, a Mem or a Splat. Where an instruction cannot read it in place, it
// passes through Asm.Scratch: a Splat on AVX2, and a Splat or a Mem on NEON.
type Operand interface{ operand() }

// Int is an R or an Imm.
type Int interface{ integer() }

func (V) operand()     {}
func (Mem) operand()   {}
func (Splat) operand() {}
func (Lane) operand()  {}
func (R) integer()     {}
func (Imm) integer()   {}

// At returns the address base + offset.
func At(base R, offset int) Mem { return Mem{Base: base, Offset: offset} }

// Plus returns the address that is offset bytes further on.
func (m Mem) Plus(offset int) Mem {
	m.Offset += offset
	return m
}

// Opcode is a lanewise operation.
type Opcode int

// Operations on two vectors a and b.
const (
	Add Opcode = iota
	Sub
	Mul
	Div
	Max // NaN if b is; either operand if only a is
	Min // likewise
	And
	AndNot // ^a & b
	Or
	Xor
	AddBits // the lanes as integers
	SubBits
)

// Operations on one vector.
const (
	Sqrt Opcode = iota + SubBits + 1
	Round
	Floor
	Ceil
)

// Cond is a comparison of signed integers or of lanes. Of lanes, only NE and
// Unordered hold for NaN.
type Cond int

// The comparisons.
const (
	EQ Cond = iota
	NE
	LT
	LE
	GT
	GE
	Unordered
)

// Scalars are the instructions on general registers. Destinations come first.
type Scalars interface {
	// Param loads an integer, a pointer or a bool that the function was called with.
	Param(dst R, name string)
	Set(dst R, x Int)
	AddInt(dst, a R, b Int)
	SubInt(dst, a R, b Int)
	MulInt(dst, a R, b Int)
	AndInt(dst, a R, b Int)
	// ShiftInt shifts left, or right by -bits.
	ShiftInt(dst, a R, bits int)
	Lea(dst R, m Mem)
	// AddressOf takes the address of a symbol, such as "table<>".
	AddressOf(dst R, symbol string)
	LoadInt(dst R, m Mem)
	// LoadUint16 loads two bytes, without a sign.
	LoadUint16(dst R, m Mem)
	StoreInt(m Mem, src R)
	JumpIf(a R, c Cond, b Int, to Label)
	// Repeat takes 1 from n, and jumps if any is left.
	Repeat(n R, to Label)
	// RepeatAt is Repeat with a count in memory. It may overwrite spare.
	RepeatAt(n Mem, spare R, to Label)
	// JumpVia jumps to the address that is stored at m.
	JumpVia(m Mem)
	// FollowJump sets dst to the target of the long jump at an address, and moves that
	// address on to the next instruction.
	FollowJump(dst, at R)
	Prefetch(m Mem)
	// PrefetchToWrite also takes the line from any other core that has it.
	PrefetchToWrite(m Mem)
	Return()
}

// Vectors are the instructions on vector registers. Destinations come first, and may
// be the same register as any source.
type Vectors interface {
	// Load copies a register, loads a vector or broadcasts an element.
	Load(dst V, x Operand)
	Store(m Mem, src V)
	// StoreFirst stores lane 0.
	StoreFirst(m Mem, src V)
	Zero(dst V)
	// SetMask makes the masked instructions work on the first min(count, Lanes) lanes,
	// for a count below 256. The mask lives in K7 on AVX-512, in Asm.Mask on AVX2
	// and in a general register of the target's own on NEON.
	SetMask(count R)
	// LoadMasked zeroes the other lanes, and does not touch their memory.
	LoadMasked(dst V, m Mem)
	StoreMasked(m Mem, src V)
	Op(op Opcode, dst, a V, b Operand)
	Op1(op Opcode, dst, a V)
	// FMA sets dst to a×b + c, with one rounding. It is one instruction when dst is c.
	FMA(dst, a V, b Operand, c V)
	// FNMA sets dst to c - a×b.
	FNMA(dst, a V, b Operand, c V)
	// Shift shifts each lane's bits left, or right by -bits, bringing in zeros.
	Shift(dst, a V, bits int)
	// Select sets dst to yes in the lanes where a c b holds, and to no elsewhere. It
	// uses Asm.Scratch.
	Select(dst, a V, c Cond, b, yes, no V)
	// JumpIfNaN jumps if any lane is NaN. It uses Asm.Scratch.
	JumpIfNaN(a V, to Label)
	// Unzip gathers the even (parity 0) or odd (parity 1) elements of a and then of b,
	// within each block of 16 bytes.
	Unzip(dst, a, b V, parity int)
	// UnzipBlocks is Unzip with whole blocks as its elements. NEON has only one block.
	UnzipBlocks(dst, a, b V, parity int)
}

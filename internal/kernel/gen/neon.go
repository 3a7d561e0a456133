package main

import (
	"fmt"
	"math/bits"
)

// arm64Registers leaves out those of the linker, the platform, the assembler and the
// runtime, and the target's own: R25 holds the mask's count, and R26 is scratch.
var arm64Registers = []string{
	"", "R0", "R1", "R2", "R3", "R4", "R5", "R6", "R7", "R8", "R9", "R10", "R11", "R12", "R13", "R14", "R15",
	"R19", "R20", "R21", "R22", "R23", "R24",
}

type arm64 struct{ a *Asm }

func (t arm64) int(x Int) string {
	if r, ok := x.(R); ok {
		return arm64Registers[r]
	}
	return fmt.Sprintf("$%d", x)
}

// indexed returns a register that holds m without its displacement.
func (t arm64) indexed(m Mem) string {
	if m.Index == 0 {
		return t.int(m.Base)
	}
	t.a.Line("ADD %s<<%d, %s, R26", t.int(m.Index), bits.Len(uint(max(m.Scale, 1)))-1, t.int(m.Base))
	return "R26"
}

func (t arm64) mem(m Mem) string { return fmt.Sprintf("%s(%s)", m.displacement(), t.indexed(m)) }

// pointer returns a register that holds all of m.
func (t arm64) pointer(m Mem) string {
	base := t.indexed(m)
	if m.displacement() == "" {
		return base
	}
	t.a.Line("ADD $%s, %s, R26", m.displacement(), base)
	return "R26"
}

func (t arm64) Param(dst R, name string) {
	p, move := t.a.param(name), "MOVD"
	if p.size == 1 {
		move = "MOVBU"
	}
	t.a.Line("%s %s+%d(FP), %s", move, name, p.offset, t.int(dst))
}

func (t arm64) Set(dst R, x Int) {
	if x != dst {
		t.a.Line("MOVD %s, %s", t.int(x), t.int(dst))
	}
}

func (t arm64) AddInt(dst, a R, b Int) { t.a.Line("ADD %s, %s, %s", t.int(b), t.int(a), t.int(dst)) }
func (t arm64) SubInt(dst, a R, b Int) { t.a.Line("SUB %s, %s, %s", t.int(b), t.int(a), t.int(dst)) }
func (t arm64) AndInt(dst, a R, b Int) { t.a.Line("AND %s, %s, %s", t.int(b), t.int(a), t.int(dst)) }

func (t arm64) MulInt(dst, a R, b Int) {
	factor := t.int(b)
	if _, ok := b.(Imm); ok {
		t.a.Line("MOVD %s, R26", factor)
		factor = "R26"
	}
	t.a.Line("MUL %s, %s, %s", factor, t.int(a), t.int(dst))
}

func (t arm64) ShiftInt(dst, a R, bits int) {
	if bits < 0 {
		t.a.Line("ASR $%d, %s, %s", -bits, t.int(a), t.int(dst))
	} else {
		t.a.Line("LSL $%d, %s, %s", bits, t.int(a), t.int(dst))
	}
}

func (t arm64) Lea(dst R, m Mem)               { t.a.Line("MOVD %s, %s", t.pointer(m), t.int(dst)) }
func (t arm64) AddressOf(dst R, symbol string) { t.a.Line("MOVD $%s(SB), %s", symbol, t.int(dst)) }
func (t arm64) LoadInt(dst R, m Mem)           { t.a.Line("MOVD %s, %s", t.mem(m), t.int(dst)) }
func (t arm64) LoadUint16(dst R, m Mem)        { t.a.Line("MOVHU %s, %s", t.mem(m), t.int(dst)) }
func (t arm64) StoreInt(m Mem, src R)          { t.a.Line("MOVD %s, %s", t.int(src), t.mem(m)) }
func (t arm64) Prefetch(m Mem)                 { t.a.Line("PRFM (%s), PLDL1KEEP", t.pointer(m)) }
func (t arm64) PrefetchToWrite(m Mem)          { t.a.Line("PRFM (%s), PSTL1KEEP", t.pointer(m)) }
func (t arm64) Return()                        { t.a.Line("RET") }

func (t arm64) JumpIf(a R, c Cond, b Int, to Label) {
	t.a.Line("CMP %s, %s", t.int(b), t.int(a))
	t.a.Line("%s %s", [...]string{EQ: "BEQ", NE: "BNE", LT: "BLT", LE: "BLE", GT: "BGT", GE: "BGE"}[c], to)
}

func (t arm64) FollowJump(dst, at R) {
	t.a.Line("MOVWU (%s), %s", t.int(at), t.int(dst))
	t.a.Line("SBFIZ $2, %s, $26, %[1]s", t.int(dst))
	t.AddInt(dst, dst, at)
	t.AddInt(at, at, Imm(4))
}

func (t arm64) Repeat(n R, to Label) {
	t.a.Line("SUBS $1, %s", t.int(n))
	t.a.Line("BGT %s", to)
}

func (t arm64) RepeatAt(n Mem, spare R, to Label) {
	t.LoadInt(spare, n)
	t.SubInt(spare, spare, Imm(1))
	t.StoreInt(n, spare)
	t.JumpIf(spare, GT, Imm(0), to)
}

func (t arm64) JumpVia(m Mem) {
	t.a.Line("MOVD %s, R26", t.mem(m))
	t.a.Line("JMP (R26)")
}

type neon struct{ arm64 }

func (t neon) v(v V) string { return fmt.Sprintf("V%d.%s", v, pick(t.a, "S4", "D2")) }

func (t neon) register(x Operand) V {
	if v, ok := x.(V); ok {
		return v
	}
	t.Load(t.a.Scratch, x)
	return t.a.Scratch
}

// neonWords encodes the float32 instructions that Go's assembler lacks.
var neonWords = map[string]uint32{
	"fadd": 0x4e20d400, "fsub": 0x4ea0d400, "fmul": 0x6e20dc00, "fdiv": 0x6e20fc00,
	"fmax": 0x4e20f400, "fmin": 0x4ea0f400, "fsqrt": 0x6ea1f800,
	"frintn": 0x4e218800, "frintm": 0x4e219800, "frintp": 0x4ea18800,
	"fcmeq": 0x4e20e400, "fcmge": 0x6e20e400, "fcmgt": 0x6ea0e400, "bic": 0x4e601c00,
}

var neonNames = map[Opcode]string{
	Add: "fadd", Sub: "fsub", Mul: "fmul", Div: "fdiv", Max: "fmax", Min: "fmin",
	Sqrt: "fsqrt", Round: "frintn", Floor: "frintm", Ceil: "frintp",
	And: "VAND", Or: "VORR", Xor: "VEOR", AddBits: "VADD", SubBits: "VSUB",
}

func (t neon) word(name string, registers ...V) {
	word, text := neonWords[name]|pick[uint32](t.a, 0, 1<<22), name
	for i, v := range registers {
		word |= uint32(v) << [...]int{0, 5, 16}[i]
		text += fmt.Sprintf(" v%d", v)
	}
	t.a.Line("WORD $%#08x /* %s */", word, text)
}

func (t neon) bitwise(name string, dst, a, b V) {
	t.a.Line("%s V%d.B16, V%d.B16, V%d.B16", name, b, a, dst)
}

func (t neon) Load(dst V, x Operand) {
	switch x := x.(type) {
	case Mem:
		t.a.Line("FMOVQ %s, F%d", t.mem(x), dst)
	case Splat:
		t.a.Line("VLD1R (%s), [%s]", t.pointer(Mem(x)), t.v(dst))
	default:
		if x != dst {
			t.a.Line("VMOV V%d.B16, V%d.B16", x.(V), dst)
		}
	}
}

func (t neon) Store(m Mem, src V) { t.a.Line("FMOVQ F%d, %s", src, t.mem(m)) }
func (t neon) Zero(dst V)         { t.a.Line("VMOVI $0, V%d.B16", dst) }
func (t neon) SetMask(count R)    { t.a.Line("MOVD %s, R25", t.int(count)) }

func (t neon) StoreFirst(m Mem, src V) {
	t.a.Line("%s F%d, %s", pick(t.a, "FMOVS", "FMOVD"), src, t.mem(m))
}

func (t neon) LoadMasked(dst V, m Mem) {
	t.partial(m, func(move, pointer string) { t.a.Line("%s (%s), F%d", move, pointer, dst) },
		func() { t.a.Line("VLD1 (R26), V%d.S[2]", dst) })
}

func (t neon) StoreMasked(m Mem, src V) {
	t.partial(m, func(move, pointer string) { t.a.Line("%s F%d, (%s)", move, src, pointer) },
		func() { t.a.Line("VST1 V%d.S[2], (R26)", src) })
}

// partial branches on the count of lanes, for NEON has no masks.
func (t neon) partial(m Mem, move func(name, pointer string), thirdLane func()) {
	pointer := t.pointer(m)
	whole, done := t.a.NewLabel("whole"), t.a.NewLabel("moved")
	t.a.Line("CMP $%d, R25", t.a.Lanes)
	t.a.Line("BGE %s", whole)
	if t.a.Size == 4 {
		pair := t.a.NewLabel("pair")
		t.a.Line("TBNZ $1, R25, %s", pair)
		move("FMOVS", pointer)
		t.a.Jump(done)
		t.a.Mark(pair)
	}
	move("FMOVD", pointer)
	if t.a.Size == 4 {
		t.a.Line("TBZ $0, R25, %s", done)
		t.a.Line("ADD $8, %s, R26", pointer)
		thirdLane()
	}
	t.a.Jump(done)
	t.a.Mark(whole)
	move("FMOVQ", pointer)
	t.a.Mark(done)
}

func (t neon) Op(op Opcode, dst, a V, operand Operand) {
	b := t.register(operand)
	switch op {
	case And, Or, Xor:
		t.bitwise(neonNames[op], dst, a, b)
	case AndNot:
		t.word("bic", dst, b, a)
	case AddBits, SubBits:
		t.a.Line("%s %s, %s, %s", neonNames[op], t.v(b), t.v(a), t.v(dst))
	default:
		t.word(neonNames[op], dst, a, b)
	}
}

func (t neon) Op1(op Opcode, dst, a V) { t.word(neonNames[op], dst, a) }

func (t neon) FMA(dst, a V, b Operand, c V) {
	lane, ok := b.(Lane)
	if !ok {
		t.fused("VFMLA", dst, a, t.register(b), c)
		return
	}
	t.Load(dst, c)
	word := pick(t.a, 0x4f801000|lane.Index&1<<21|lane.Index>>1<<11, 0x4fc01000|lane.Index<<11)
	t.a.Line("WORD $%#08x /* fmla v%d v%d v%d[%d] */", word|int(lane.Of<<16|a<<5|dst), dst, a, lane.Of, lane.Index)
}

func (t neon) FNMA(dst, a V, b Operand, c V) { t.fused("VFMLS", dst, a, t.register(b), c) }

func (t neon) fused(name string, dst, a, b, c V) {
	sum := dst
	if dst != c && (dst == a || dst == b) {
		if sum = t.a.Scratch; sum == b {
			panic("a multiply-add from memory cannot overwrite its factor")
		}
	}
	t.Load(sum, c)
	t.a.Line("%s %s, %s, %s", name, t.v(b), t.v(a), t.v(sum))
	t.Load(dst, sum)
}

func (t neon) Shift(dst, a V, bits int) {
	if bits < 0 {
		t.a.Line("VUSHR $%d, %s, %s", -bits, t.v(a), t.v(dst))
	} else {
		t.a.Line("VSHL $%d, %s, %s", bits, t.v(a), t.v(dst))
	}
}

func (t neon) Select(dst, a V, c Cond, b, yes, no V) {
	outcome := t.a.Scratch
	if c == Unordered {
		t.word("fmax", outcome, a, b)
		a, b, c = outcome, outcome, NE
	}
	switch c {
	case NE:
		yes, no = no, yes
	case LT, LE:
		a, b = b, a
	}
	t.word([...]string{EQ: "fcmeq", NE: "fcmeq", LT: "fcmgt", GT: "fcmgt", LE: "fcmge", GE: "fcmge"}[c], outcome, a, b)
	switch dst {
	case no:
		t.bitwise("VBIT", dst, yes, outcome)
	case yes:
		t.bitwise("VBIF", dst, no, outcome)
	default:
		t.bitwise("VBSL", outcome, yes, no)
		t.Load(dst, outcome)
	}
}

func (t neon) JumpIfNaN(a V, to Label) {
	t.word("fcmeq", t.a.Scratch, a, a)
	for half := range 2 {
		t.a.Line("VMOV V%d.D[%d], R26", t.a.Scratch, half)
		t.a.Line("CMN $1, R26")
		t.a.Line("BNE %s", to)
	}
}

func (t neon) Unzip(dst, a, b V, parity int) {
	t.a.Line("VUZP%d %s, %s, %s", parity+1, t.v(b), t.v(a), t.v(dst))
}

func (t neon) UnzipBlocks(V, V, V, int) { panic("a NEON vector is a single block") }

package main

import "fmt"

// amd64Registers leaves out the frame pointer, the goroutine in R14, and R15, which
// is the target's own scratch register.
var amd64Registers = []string{"", "AX", "BX", "CX", "DX", "SI", "DI", "R8", "R9", "R10", "R11", "R12", "R13"}

type amd64 struct{ a *Asm }

func (t amd64) int(x Int) string {
	if r, ok := x.(R); ok {
		return amd64Registers[r]
	}
	return fmt.Sprintf("$%d", x)
}

func (t amd64) mem(m Mem) string {
	text := fmt.Sprintf("%s(%s)", m.displacement(), t.int(m.Base))
	if m.Index != 0 {
		text += fmt.Sprintf("(%s*%d)", t.int(m.Index), max(m.Scale, 1))
	}
	return text
}

func (t amd64) Param(dst R, name string) {
	p, move := t.a.param(name), "MOVQ"
	if p.size == 1 {
		move = "MOVBQZX"
	}
	t.a.Line("%s %s+%d(FP), %s", move, name, p.offset, t.int(dst))
}

func (t amd64) Set(dst R, x Int) {
	if x != dst {
		t.a.Line("MOVQ %s, %s", t.int(x), t.int(dst))
	}
}

func (t amd64) commutative(name string, dst, a R, b Int) {
	if b == dst {
		a, b = dst, a
	}
	t.Set(dst, a)
	t.a.Line("%s %s, %s", name, t.int(b), t.int(dst))
}

func (t amd64) AddInt(dst, a R, b Int) { t.commutative("ADDQ", dst, a, b) }
func (t amd64) MulInt(dst, a R, b Int) { t.commutative("IMULQ", dst, a, b) }
func (t amd64) AndInt(dst, a R, b Int) { t.commutative("ANDQ", dst, a, b) }

func (t amd64) SubInt(dst, a R, b Int) {
	if b == dst && a != dst {
		t.a.Line("NEGQ %s", t.int(dst))
		t.AddInt(dst, dst, a)
		return
	}
	t.Set(dst, a)
	t.a.Line("SUBQ %s, %s", t.int(b), t.int(dst))
}

func (t amd64) ShiftInt(dst, a R, bits int) {
	t.Set(dst, a)
	if bits < 0 {
		t.a.Line("SARQ $%d, %s", -bits, t.int(dst))
	} else {
		t.a.Line("SHLQ $%d, %s", bits, t.int(dst))
	}
}

func (t amd64) Lea(dst R, m Mem)               { t.a.Line("LEAQ %s, %s", t.mem(m), t.int(dst)) }
func (t amd64) AddressOf(dst R, symbol string) { t.a.Line("LEAQ %s(SB), %s", symbol, t.int(dst)) }
func (t amd64) LoadInt(dst R, m Mem)           { t.a.Line("MOVQ %s, %s", t.mem(m), t.int(dst)) }
func (t amd64) LoadUint16(dst R, m Mem)        { t.a.Line("MOVWLZX %s, %s", t.mem(m), t.int(dst)) }
func (t amd64) StoreInt(m Mem, src R)          { t.a.Line("MOVQ %s, %s", t.int(src), t.mem(m)) }
func (t amd64) Prefetch(m Mem)                 { t.a.Line("PREFETCHT0 %s", t.mem(m)) }

func (t amd64) PrefetchToWrite(m Mem) {
	t.a.Line("LEAQ %s, R15", t.mem(m))
	t.a.Line("LONG $0x0f0d0f41") // PREFETCHW (R15), which Go's assembler lacks
}

func (t amd64) JumpIf(a R, c Cond, b Int, to Label) {
	if b == Imm(0) {
		t.a.Line("TESTQ %s, %[1]s", t.int(a))
	} else {
		t.a.Line("CMPQ %s, %s", t.int(a), t.int(b))
	}
	t.a.Line("%s %s", [...]string{EQ: "JEQ", NE: "JNE", LT: "JLT", LE: "JLE", GT: "JGT", GE: "JGE"}[c], to)
}

func (t amd64) Repeat(n R, to Label) {
	t.a.Line("DECQ %s", t.int(n))
	t.a.Line("JGT %s", to)
}

func (t amd64) RepeatAt(n Mem, _ R, to Label) {
	t.a.Line("DECQ %s", t.mem(n))
	t.a.Line("JGT %s", to)
}

func (t amd64) JumpVia(m Mem) {
	t.a.Line("MOVQ %s, R15", t.mem(m))
	t.a.Line("JMP R15")
}

func (t amd64) FollowJump(dst, at R) {
	t.a.Line("MOVLQSX %s, %s", t.mem(At(at, 1)), t.int(dst))
	t.AddInt(at, at, Imm(5))
	t.AddInt(dst, dst, at)
}

func (t amd64) Return() {
	t.a.Line("VZEROUPPER")
	t.a.Line("RET")
}

// avx is both AVX2 and AVX-512, which differ mostly in their masks.
type avx struct{ amd64 }

// laneMasksSymbol names a vector of ones followed by a vector of zeros.
const laneMasksSymbol = "laneMasks<>"

func (t avx) wide() bool { return t.a.ISA == AVX512 }

func (t avx) v(v V) string {
	if int(v) >= t.a.VectorN {
		panic(fmt.Sprintf("%s has no vector register %d", t.a.ISA, v))
	}
	if t.wide() {
		return fmt.Sprintf("Z%d", v)
	}
	return fmt.Sprintf("Y%d", v)
}

func (t avx) packed(name string) string { return name + pick(t.a, "PS", "PD") }

// source returns an instruction's suffix and text for an operand.
func (t avx) source(x Operand) (suffix, text string) {
	switch x := x.(type) {
	case Mem:
		return "", t.mem(x)
	case Splat:
		if t.wide() {
			return ".BCST", t.mem(Mem(x))
		}
		t.Load(t.a.Scratch, x)
		return "", t.v(t.a.Scratch)
	}
	return "", t.v(x.(V))
}

func (t avx) Load(dst V, x Operand) {
	switch x := x.(type) {
	case Mem:
		t.a.Line("VMOVUPS %s, %s", t.mem(x), t.v(dst))
	case Splat:
		t.a.Line("VBROADCAST%s %s, %s", pick(t.a, "SS", "SD"), t.mem(Mem(x)), t.v(dst))
	default:
		if x != dst {
			t.a.Line("VMOVAPS %s, %s", t.v(x.(V)), t.v(dst))
		}
	}
}

func (t avx) Store(m Mem, src V) { t.a.Line("VMOVUPS %s, %s", t.v(src), t.mem(m)) }
func (t avx) Zero(dst V)         { t.a.Line("VXORPS X%d, X%[1]d, X%[1]d", dst) }

func (t avx) StoreFirst(m Mem, src V) {
	t.a.Line("VMOV%s X%d, %s", pick(t.a, "SS", "SD"), src, t.mem(m))
}

func (t avx) SetMask(count R) {
	if t.wide() {
		t.a.Line("MOVL $-1, R15")
		t.a.Line("BZHIL %s, R15, R15", t.int(count))
		t.a.Line("KMOVW R15, K7")
		return
	}
	t.a.usesLaneMasks = true
	t.a.Line("LEAQ %s(SB), R15", laneMasksSymbol)
	t.a.If(count, LT, Imm(t.a.Lanes), func() {
		t.a.Line("NEGQ %s", t.int(count))
		t.a.Line("LEAQ %d(R15)(%s*%d), R15", t.a.Width, t.int(count), t.a.Size)
		t.a.Line("NEGQ %s", t.int(count))
	})
	t.a.Line("VMOVUPS (R15), %s", t.v(t.a.Mask))
}

func (t avx) LoadMasked(dst V, m Mem) {
	if t.wide() {
		t.a.Line("%s.Z %s, K7, %s", t.packed("VMOVU"), t.mem(m), t.v(dst))
	} else {
		t.a.Line("%s %s, %s, %s", t.packed("VMASKMOV"), t.mem(m), t.v(t.a.Mask), t.v(dst))
	}
}

func (t avx) StoreMasked(m Mem, src V) {
	if t.wide() {
		t.a.Line("%s %s, K7, %s", t.packed("VMOVU"), t.v(src), t.mem(m))
	} else {
		t.a.Line("%s %s, %s, %s", t.packed("VMASKMOV"), t.v(src), t.v(t.a.Mask), t.mem(m))
	}
}

// storeStart stores the first bytes of an AVX2 vector, with no mask. It uses Asm.Scratch.
func (t avx) storeStart(m Mem, src V, bytes int) {
	if bytes == t.a.Width {
		t.Store(m, src)
		return
	}
	t.a.Line("%s X%d, %s", []string{"VMOVSS", "VMOVSD", "VMOVUPS"}[min(bytes/8, 2)], src, t.mem(m))
	switch {
	case bytes == 12:
		t.a.Line("VEXTRACTPS $2, X%d, %s", src, t.mem(m.Plus(8)))
	case bytes > blockBytes:
		t.a.Line("VEXTRACTF128 $1, %s, X%d", t.v(src), t.a.Scratch)
		t.storeStart(m.Plus(blockBytes), t.a.Scratch, bytes-blockBytes)
	}
}

var avxNames = map[Opcode]string{
	Add: "VADD", Sub: "VSUB", Mul: "VMUL", Div: "VDIV", Max: "VMAX", Min: "VMIN",
	And: "VAND", AndNot: "VANDN", Or: "VOR", Xor: "VXOR", AddBits: "VPADD", SubBits: "VPSUB",
}

func (t avx) Op(op Opcode, dst, a V, b Operand) {
	name := t.packed(avxNames[op])
	if op == AddBits || op == SubBits {
		name = avxNames[op] + pick(t.a, "D", "Q")
	}
	suffix, source := t.source(b)
	t.a.Line("%s%s %s, %s, %s", name, suffix, source, t.v(a), t.v(dst))
}

func (t avx) Op1(op Opcode, dst, a V) {
	if op == Sqrt {
		t.a.Line("%s %s, %s", t.packed("VSQRT"), t.v(a), t.v(dst))
		return
	}
	name := "VROUND"
	if t.wide() {
		name = "VRNDSCALE"
	}
	mode := map[Opcode]int{Round: 8, Floor: 9, Ceil: 10}[op]
	t.a.Line("%s $%d, %s, %s", t.packed(name), mode, t.v(a), t.v(dst))
}

func (t avx) FMA(dst, a V, b Operand, c V)  { t.fused("VFMADD", dst, a, b, c) }
func (t avx) FNMA(dst, a V, b Operand, c V) { t.fused("VFNMADD", dst, a, b, c) }

func (t avx) fused(name string, dst, a V, b Operand, c V) {
	suffix, source := t.source(b)
	form, other := "231", a
	switch Operand(dst) {
	case c:
	case a:
		form, other = "132", c
	case b:
		form, other, source = "132", c, t.v(a)
	default:
		t.Load(dst, c)
	}
	t.a.Line("%s%s %s, %s, %s", t.packed(name+form), suffix, source, t.v(other), t.v(dst))
}

func (t avx) Shift(dst, a V, bits int) {
	name := "VPSLL"
	if bits < 0 {
		name, bits = "VPSRL", -bits
	}
	t.a.Line("%s%s $%d, %s, %s", name, pick(t.a, "D", "Q"), bits, t.v(a), t.v(dst))
}

// compare returns the register that it leaves the outcome in.
func (t avx) compare(a V, c Cond, b V) string {
	outcome := t.v(t.a.Scratch)
	if t.wide() {
		outcome = "K1"
	}
	predicate := [...]int{EQ: 0, NE: 4, LT: 17, LE: 18, GT: 30, GE: 29, Unordered: 3}[c]
	t.a.Line("%s $%d, %s, %s, %s", t.packed("VCMP"), predicate, t.v(b), t.v(a), outcome)
	return outcome
}

func (t avx) Select(dst, a V, c Cond, b, yes, no V) {
	outcome := t.compare(a, c, b)
	if t.wide() {
		t.a.Line("%s %s, %s, %s, %s", t.packed("VBLENDM"), t.v(yes), t.v(no), outcome, t.v(dst))
	} else {
		t.a.Line("%s %s, %s, %s, %s", t.packed("VBLENDV"), outcome, t.v(yes), t.v(no), t.v(dst))
	}
}

func (t avx) JumpIfNaN(a V, to Label) {
	test := "VPTEST"
	if t.wide() {
		test = "KORTESTW"
	}
	t.a.Line("%s %s, %[2]s", test, t.compare(a, Unordered, a))
	t.a.Line("JNE %s", to)
}

func (t avx) Unzip(dst, a, b V, parity int) {
	name := pick(t.a, [2]string{"VSHUFPS $0x88,", "VSHUFPS $0xdd,"}, [2]string{"VUNPCKLPD", "VUNPCKHPD"})
	t.a.Line("%s %s, %s, %s", name[parity], t.v(b), t.v(a), t.v(dst))
}

func (t avx) UnzipBlocks(dst, a, b V, parity int) {
	name := [2]string{"VPERM2F128 $0x20,", "VPERM2F128 $0x31,"}
	if t.wide() {
		name = [2]string{"VSHUFF32X4 $0x88,", "VSHUFF32X4 $0xdd,"}
	}
	t.a.Line("%s %s, %s, %s", name[parity], t.v(b), t.v(a), t.v(dst))
}

// storeAway writes an aligned vector past the caches. An SFENCE must follow before another thread reads it.
func (t avx) storeAway(src V, m Mem) { t.a.Line("VMOVNTPS %s, %s", t.v(src), t.mem(m)) }

const blockBytes = 16

// storeBlocksAway is storeAway at an address that is aligned to blockBytes. It uses Asm.Scratch.
func (t avx) storeBlocksAway(src V, m Mem) {
	extract := "VEXTRACTF128"
	if t.wide() {
		extract = "VEXTRACTF32X4"
	}
	t.a.Line("VMOVNTPS X%d, %s", src, t.mem(m))
	for block := 1; block < t.a.Width/blockBytes; block++ {
		t.a.Line("%s $%d, %s, X%d", extract, block, t.v(src), t.a.Scratch)
		t.a.Line("VMOVNTPS X%d, %s", t.a.Scratch, t.mem(m.Plus(block*blockBytes)))
	}
}

// xorAnd sets dst to a ^ (b & mask) in one AVX-512 instruction. dst is not mask.
func (t avx) xorAnd(dst, a, b, mask V) {
	table, other := 0x78, b
	if dst == b {
		table, other = 0x6c, a
	} else {
		t.Load(dst, a)
	}
	t.a.Line("VPTERNLOGD $%#x, %s, %s, %s", table, t.v(mask), t.v(other), t.v(dst))
}

package main

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
)

// Asm writes one assembly file, for one instruction set and one precision.
type Asm struct {
	Scalars
	Vectors

	ISA       ISA
	Size      int // of an element, in bytes
	Width     int // of a vector, in bytes
	Lanes     int
	VectorN   int // the number of vector registers
	RegisterN int // the number of general registers

	// Scratch and Mask are the last two vector registers unless a function moves them.
	// Only the instructions that say so touch them.
	Scratch, Mask V

	file, code          bytes.Buffer // what is finished, and the open block's instructions
	block               string
	declarations, inits strings.Builder
	params              map[string]param
	labels              int
	constants           []uint64
	usesLaneMasks       bool
}

type param struct{ offset, size int }

func newAsm(set ISA, size int) *Asm {
	a := &Asm{ISA: set, Size: size}
	switch set {
	case AVX512:
		a.Scalars, a.Vectors = amd64{a}, avx{amd64{a}}
		a.Width, a.VectorN, a.RegisterN = 64, 32, len(amd64Registers)-1
	case AVX2:
		a.Scalars, a.Vectors = amd64{a}, avx{amd64{a}}
		a.Width, a.VectorN, a.RegisterN = 32, 16, len(amd64Registers)-1
	case NEON:
		a.Scalars, a.Vectors = arm64{a}, neon{arm64{a}}
		a.Width, a.VectorN, a.RegisterN = 16, 32, len(arm64Registers)-1
	}
	a.Lanes = a.Width / size
	return a
}

// Line writes one instruction as it stands.
func (a *Asm) Line(format string, args ...any) { fmt.Fprintf(&a.code, "\t"+format+"\n", args...) }

// capture returns the lines that emit writes, and leaves them out of the file.
func (a *Asm) capture(emit func()) []string {
	start := a.code.Len()
	emit()
	text := string(a.code.Bytes()[start:])
	a.code.Truncate(start)
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\t' })
}

// Each calls emit with 0 to n-1, and puts what it writes on one line.
func (a *Asm) Each(n int, emit func(i int)) {
	lines := a.capture(func() {
		for i := range n {
			emit(i)
		}
	})
	if len(lines) > 0 {
		a.Line("%s", oneLine(lines))
	}
}

func oneLine(lines []string) string { return strings.ReplaceAll(strings.Join(lines, "; "), ":;", ":") }

// Macro defines an assembler macro.
func (a *Asm) Macro(name string, emit func()) {
	fmt.Fprintf(&a.file, "\n#define %s %s\n", name, oneLine(a.capture(emit)))
}

// Type returns the Go name of the element type.
func (a *Asm) Type() string { return fmt.Sprintf("float%d", 8*a.Size) }

// Table returns this file's entry in a Go table, which goes by precision and then by instruction set.
func (a *Asm) Table(name string) string { return fmt.Sprintf("%s[%d][isa%s]", name, a.Size/8, a.ISA) }

// Symbol returns a name that is unique to the instruction set and the precision.
func (a *Asm) Symbol(name string) string { return fmt.Sprintf("%s%sF%d", name, a.ISA, 8*a.Size) }

// Func starts a function, declares it in Go, and returns its symbol. params reads as
// in Go, such as "dst, src *T, n int, add bool", with T for the element type.
func (a *Asm) Func(name, params string) string {
	a.params = map[string]param{}
	offset := 0
	var waiting []string
	for field := range strings.SplitSeq(params, ",") {
		words := strings.Fields(field)
		if len(words) == 0 {
			break
		}
		waiting = append(waiting, words[0])
		if len(words) == 1 {
			continue
		}
		size := 8
		if words[1] == "bool" {
			size = 1
		}
		for _, name := range waiting {
			offset = (offset + size - 1) / size * size
			a.params[name] = param{offset, size}
			offset += size
		}
		waiting = nil
	}
	symbol := a.Symbol(name)
	params = strings.NewReplacer("*T", "*"+a.Type(), "[T]", "["+a.Type()+"]").Replace(params)
	a.Declare("//go:noescape\nfunc %s(%s)\n", symbol, params)
	a.text("·"+symbol, offset)
	a.Block(name)
	return symbol
}

func (a *Asm) text(symbol string, argumentBytes int) {
	a.flush()
	fmt.Fprintf(&a.file, "\nTEXT %s(SB), NOSPLIT|NOFRAME, $0-%d\n", symbol, argumentBytes)
	a.labels = 0
	a.Scratch, a.Mask = V(a.VectorN-1), V(a.VectorN-2)
}

// Block starts a named part of a function. A profile tells the parts apart by their lines.
func (a *Asm) Block(name string) {
	a.flush()
	a.block = name
}

// flush moves the open block to the file. It goes in as a macro, which counts as one line:
// a table of all the lines would be nearly as large as the code.
func (a *Asm) flush() {
	if a.code.Len() > 0 {
		body := strings.ReplaceAll(strings.TrimSuffix(a.code.String(), "\n"), "\n", " \\\n")
		fmt.Fprintf(&a.file, "\n#define DO_%s \\\n%s\n\tDO_%[1]s\n", a.block, body)
		a.code.Reset()
	}
}

func (a *Asm) param(name string) param {
	p, ok := a.params[name]
	if !ok {
		panic("no parameter " + name)
	}
	return p
}

// Declare adds Go source to the unit's declarations.
func (a *Asm) Declare(format string, args ...any) { fmt.Fprintf(&a.declarations, format+"\n", args...) }

// Init adds a Go statement to the unit's set-up function, which fills kernel tables.
func (a *Asm) Init(format string, args ...any) { fmt.Fprintf(&a.inits, format+"\n", args...) }

// NewLabel returns a label that is unique within the function.
func (a *Asm) NewLabel(name string) Label {
	a.labels++
	return Label(fmt.Sprintf("%s%d", name, a.labels))
}

// Mark places a label.
func (a *Asm) Mark(l Label) { fmt.Fprintf(&a.code, "%s:\n", l) }

// Jump jumps to a label.
func (a *Asm) Jump(to Label) { a.Line("JMP %s", to) }

// Align pads to the start of a cache line, for the head of a hot loop.
func (a *Asm) Align() { a.Line("PCALIGN $64") }

// While repeats body for as long as x c y holds.
func (a *Asm) While(x R, c Cond, y Int, body func()) {
	top, done := a.NewLabel("loop"), a.NewLabel("done")
	a.JumpIf(x, opposite[c], y, done)
	a.Mark(top)
	body()
	a.JumpIf(x, c, y, top)
	a.Mark(done)
}

// Countdown runs body, and takes step from n, for as long as n is at least step.
func (a *Asm) Countdown(n R, step int, body func()) {
	if step == 1 {
		a.If(n, GT, Imm(0), func() {
			top := a.NewLabel("loop")
			a.Mark(top)
			body()
			a.Repeat(n, top)
		})
		return
	}
	a.While(n, GE, Imm(step), func() {
		body()
		a.SubInt(n, n, Imm(step))
	})
}

// If runs body when x c y holds.
func (a *Asm) If(x R, c Cond, y Int, body func()) {
	skip := a.NewLabel("skip")
	a.JumpIf(x, opposite[c], y, skip)
	body()
	a.Mark(skip)
}

// Switch runs the case that x names, from lo to hi. No case may run past its end.
func (a *Asm) Switch(x R, lo, hi int, emit func(i int)) {
	if lo == hi {
		emit(lo)
		return
	}
	middle := (lo + hi + 1) / 2
	a.If(x, GE, Imm(middle), func() { a.Switch(x, middle, hi, emit) })
	a.Switch(x, lo, middle-1, emit)
}

var opposite = map[Cond]Cond{EQ: NE, NE: EQ, LT: GE, GE: LT, LE: GT, GT: LE}

// Span returns n vector registers, from first on.
func Span(first V, n int) []V {
	registers := make([]V, n)
	for i := range registers {
		registers[i] = first + V(i)
	}
	return registers
}

// FoldEach folds the lanes of registers[i] into lane i of registers[0], for up to Lanes
// registers, each by the same tree. It overwrites them all, and spare.
func (a *Asm) FoldEach(op Opcode, registers []V, spare V) {
	a.FoldEachBy(func(dst, x V) { a.Op(op, dst, dst, x) }, registers, spare)
}

// FoldEachBy is FoldEach for any way to combine x into dst.
func (a *Asm) FoldEachBy(combine func(dst, x V), registers []V, spare V) {
	for span := 1; span < a.Lanes; span *= 2 {
		unzip := a.Unzip
		if span*a.Size >= 16 {
			unzip = a.UnzipBlocks
		}
		var halved []V
		for pair := range slices.Chunk(registers, 2) {
			x, y := pair[0], pair[len(pair)-1]
			unzip(spare, x, y, 1)
			unzip(x, x, y, 0)
			combine(x, spare)
			halved = append(halved, x)
		}
		registers = halved
	}
}

// StoreLanes stores the first n lanes, where n is 1, Lanes or, on AVX-512, half of Lanes.
func (a *Asm) StoreLanes(m Mem, src V, n int) {
	switch n {
	case 1:
		a.StoreFirst(m, src)
	case a.Lanes:
		a.Store(m, src)
	default:
		a.Line("VMOVUPS Y%d, %s", src, amd64{a}.mem(m))
	}
}

// Transpose transposes the square matrix whose rows are Lanes registers. It returns the
// registers that hold the new rows, which are among those and spare.
func (a *Asm) Transpose(rows []V, spare V) []V {
	rows = slices.Clone(rows)
	for span := 1; span < a.Lanes; span *= 2 {
		unzip := a.Unzip
		if span*a.Size >= 16 {
			unzip = a.UnzipBlocks
		}
		for i := range rows {
			if i&span == 0 {
				x, y := rows[i], rows[i+span]
				unzip(spare, x, y, 1)
				unzip(x, x, y, 0)
				rows[i+span], spare = spare, y
			}
		}
	}
	return rows
}

// Bits returns the representation of x in the file's precision.
func (a *Asm) Bits(x float64) uint64 {
	if a.Size == 4 {
		return uint64(math.Float32bits(float32(x)))
	}
	return math.Float64bits(x)
}

// constantsSymbol names the file's pool of constants.
const constantsSymbol = "constants<>"

// Constant returns the offset in the pool of consecutive elements with these bits.
func (a *Asm) Constant(bits ...uint64) int {
	for i := 0; i+len(bits) <= len(a.constants); i += len(bits) {
		if slices.Equal(a.constants[i:i+len(bits)], bits) {
			return i * a.Size
		}
	}
	for len(a.constants)%len(bits) != 0 {
		a.constants = append(a.constants, 0)
	}
	a.constants = append(a.constants, bits...)
	return (len(a.constants) - len(bits)) * a.Size
}

// LoadConstant loads a whole vector, or broadcasts one element, from the pool at this address.
func (a *Asm) LoadConstant(dst V, pool R, bits ...uint64) {
	if at := At(pool, a.Constant(bits...)); len(bits) == 1 {
		a.Load(dst, Splat(at))
	} else {
		a.Load(dst, at)
	}
}

// finish returns the text of the file.
func (a *Asm) finish() string {
	a.flush()
	if a.usesLaneMasks {
		ones := pick[uint64](a, math.MaxUint32, math.MaxUint64)
		a.data(laneMasksSymbol, append(slices.Repeat([]uint64{ones}, a.Lanes), make([]uint64, a.Lanes)...))
	}
	if len(a.constants) > 0 {
		a.data(constantsSymbol, a.constants)
	}
	return a.file.String()
}

func (a *Asm) data(symbol string, elements []uint64) {
	a.file.WriteString("\n")
	for i, bits := range elements {
		fmt.Fprintf(&a.file, "DATA %s+%d(SB)/%d, $%#x\n", symbol, i*a.Size, a.Size, bits)
	}
	fmt.Fprintf(&a.file, "GLOBL %s(SB), RODATA|NOPTR, $%d\n", symbol, len(elements)*a.Size)
}

// pick returns the one of its arguments that suits the file's precision.
func pick[T any](a *Asm, single, double T) T {
	if a.Size == 4 {
		return single
	}
	return double
}

func (m Mem) displacement() string {
	switch {
	case m.Field != "":
		return fmt.Sprintf("(%s+%d)", m.Field, m.Offset)
	case m.Offset != 0:
		return fmt.Sprint(m.Offset)
	}
	return ""
}

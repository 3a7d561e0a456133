package main

import (
	"fmt"
	"math"
)

func init() { register("machine", emitMachine) }

// The machine is threaded code. Each step of a routine names a handler, which works on
// the accumulator and then jumps to the next step's. These registers live throughout.
const (
	rSweep    R = iota + 1 // the Go struct that describes the work
	rStep                  // the current step
	rEnd                   // the routine's end
	rTable                 // the mode's handlers
	rOperands              // the routine's operands
	rRow                   // the tile's first row, times the element size
	rColumn                // the tile's first column, in bytes
	rMemory                // the machine's temporaries
	rPool                  // the constants
	rPointer               // an operand's first vector
	rStride                // the bytes between an operand's vectors
	rSpare
)

// These match package kernel.
const (
	depth                      = 8 // the accumulator's registers
	vectorSource               = 0
	splatSource                = 1
	tempSource                 = 2
	sources                    = 3
	stepBytes, rowStrideOffset = 8, 24
)

var sourceNames = [sources]string{"Vector", "Splat", "Temp"}

// A mode is a way to lay the accumulator over the grid.
type mode struct {
	name      string
	registers int
	masked    bool
}

var (
	wideMode   = mode{"wide", depth, false} // consecutive vectors of one row
	tallMode   = mode{"tall", depth, true}  // one vector from each of consecutive rows
	narrowMode = mode{"narrow", 1, true}    // one vector
	modes      = []mode{wideMode, tallMode, narrowMode}
)

// level returns the mode whose handlers serve where no operand's layout matters.
func (m mode) level() mode {
	if m == tallMode {
		return wideMode
	}
	return m
}

// A handlerBody emits a step whose operand comes from a source.
type handlerBody func(mode mode, source int)

type machine struct {
	*Asm
	emitted map[string]bool
}

// A mode's table starts with its entry points. The handlers follow, by their codes, and
// then again for the steps that take two jumps.
const (
	startEntry = iota
	resumeEntry
	advanceEntry
	firstHandler
)

func codeCount() int { return sources * (2 + 2*(len(arithmetic)+len(binaryOps)) + len(unaryOps)) }

func tableBytes() int { return 8 * (firstHandler + 2*codeCount()) }

func sweepField(name string) Mem { return Mem{Base: rSweep, Field: "sweep_" + name} }

func emitMachine(a *Asm) {
	m := machine{a, map[string]bool{}}
	m.defineNext()
	m.enter()
	var tables [][]string
	for _, mode := range modes {
		tables = append(tables, m.table(mode))
	}
	a.code.WriteString("\n")
	for i, table := range tables {
		for j, handler := range table {
			if handler != "" {
				fmt.Fprintf(&a.code, "DATA handlers<>+%d(SB)/8, $%s<>(SB)\n", i*tableBytes()+8*j, handler)
			}
		}
	}
	fmt.Fprintf(&a.code, "GLOBL handlers<>(SB), RODATA|NOPTR, $%d\n", len(tables)*tableBytes())
}

// dispatch jumps to the current step's entry in the part of the table that starts at first.
func (m machine) dispatch(first int) {
	m.LoadUint16(rSpare, Mem{Base: rStep, Field: "Step_code"})
	m.JumpVia(Mem{Base: rTable, Index: rSpare, Scale: 8, Offset: 8 * first})
}

func (m machine) defineNext() {
	m.Macro("NEXT", func() {
		m.AddInt(rStep, rStep, Imm(stepBytes))
		m.If(rStep, NE, rEnd, func() { m.dispatch(firstHandler) })
		m.JumpVia(At(rTable, 8*advanceEntry))
	})
}

func (m machine) next() { m.Line("NEXT") }

// handler emits a handler, unless it is there already, and returns its name.
func (m machine) handler(name string, body func()) string {
	if !m.emitted[name] {
		m.emitted[name] = true
		m.text(name+"<>", 0)
		m.labels = 1 // NEXT has the first
		body()
	}
	return name
}

func (m machine) enter() {
	m.Func("sweep", "s *sweep")
	m.Param(rSweep, "s")
	m.LoadInt(rStep, sweepField("routine"))
	m.LoadInt(rEnd, sweepField("routine").Plus(8))
	m.Lea(rEnd, Mem{Base: rStep, Index: rEnd, Scale: stepBytes})
	m.LoadInt(rOperands, sweepField("operands"))
	m.LoadInt(rMemory, sweepField("memory"))
	m.LoadInt(rRow, sweepField("row"))
	m.LoadInt(rColumn, sweepField("column"))
	m.LoadInt(rSpare, sweepField("mode"))
	m.MulInt(rSpare, rSpare, Imm(tableBytes()))
	m.AddressOf(rTable, "handlers<>")
	m.AddInt(rTable, rTable, rSpare)
	m.AddressOf(rPool, constantsSymbol)
	m.LoadInt(rPointer, sweepField("stepsDone"))
	m.If(rPointer, EQ, Imm(0), func() { m.JumpVia(At(rTable, 8*startEntry)) })
	m.JumpVia(At(rTable, 8*resumeEntry))
}

func (m machine) table(mode mode) []string {
	first := []string{
		m.handler(mode.name+"Start", func() { m.startTile(mode) }),
		m.handler(mode.name+"Resume", func() { m.resume(mode) }),
		m.handler(mode.name+"Advance", func() { m.advance(mode) }),
	}
	second := make([]string, codeCount())
	bySource := func(name string, body handlerBody) {
		for source := range sources {
			layout := mode
			if source == tempSource {
				layout = mode.level()
			}
			first = append(first, m.handler(layout.name+"_"+name+sourceNames[source], func() { body(layout, source) }))
		}
	}
	binaries := func(swapped bool) {
		for _, op := range arithmetic {
			swapped := swapped && !op.symmetric
			bySource(sided(op.name, swapped), m.arithmetic(op.opcode, swapped))
		}
		for _, op := range binaryOps {
			bySource("locate", m.locate)
			for source := range sources {
				second[len(first)-firstHandler-1-source] = m.binary(mode.level(), op, swapped && !op.symmetric)
			}
		}
	}
	bySource("load", m.load)
	bySource("store", m.store)
	binaries(false)
	for _, op := range unaryOps {
		first = append(first, "", "", m.unary(mode.level(), op)) // as if from a Temp
	}
	binaries(true)
	return append(first, second...)
}

func sided(name string, swapped bool) string {
	if swapped {
		return name + "Swapped"
	}
	return name
}

func (m machine) setMask(mode mode) {
	if mode.masked {
		m.LoadInt(rSpare, sweepField("columnEnd"))
		m.SubInt(rSpare, rSpare, rColumn)
		m.ShiftInt(rSpare, rSpare, pick(m.Asm, -2, -3))
		m.SetMask(rSpare)
	}
}

func (m machine) startTile(mode mode) {
	m.setMask(mode)
	m.LoadInt(rStep, sweepField("routine"))
	m.dispatch(firstHandler)
}

func (m machine) advance(mode mode) {
	columns, rows := m.Width, m.Size
	switch mode {
	case wideMode:
		columns *= depth
	case tallMode:
		rows *= depth
	}
	done := m.NewLabel("done")
	m.AddInt(rColumn, rColumn, Imm(columns))
	m.LoadInt(rSpare, sweepField("columnEnd"))
	m.If(rColumn, GE, rSpare, func() {
		m.AddInt(rRow, rRow, Imm(rows))
		m.LoadInt(rSpare, sweepField("rowEnd"))
		m.JumpIf(rRow, GE, rSpare, done)
		m.LoadInt(rColumn, sweepField("columnStart"))
	})
	m.startTile(mode)
	m.Mark(done)
	m.Return()
}

// slot returns the address of vector i in one of the machine's own slots.
func (m machine) slot(name string, i int) Mem {
	return Mem{Base: rMemory, Field: "const_" + name + "*const_slotBytes", Offset: i * m.Width}
}

// escapeIfDeclined returns to Go if a lane of the accumulator was declined. Go mends
// resultSlot from argumentSlot, and resumes.
func (m machine) escapeIfDeclined(mode mode) {
	declined, found := V(depth), V(depth+1)
	escape := m.NewLabel("escape")
	m.Load(declined, Splat(At(rPool, m.Constant(m.Bits(math.Inf(-1))))))
	m.Zero(found)
	m.Each(mode.registers, func(i int) { m.Select(found, V(i), EQ, declined, declined, found) })
	m.Op(Sub, found, found, found)
	m.JumpIfNaN(found, escape)
	m.next()
	m.Mark(escape)
	m.LoadInt(rSpare, sweepField("routine"))
	m.SubInt(rStep, rStep, rSpare)
	m.ShiftInt(rStep, rStep, -3)
	m.AddInt(rStep, rStep, Imm(1))
	m.StoreInt(sweepField("stepsDone"), rStep)
	m.StoreInt(sweepField("row"), rRow)
	m.StoreInt(sweepField("column"), rColumn)
	m.Return()
}

func (m machine) resume(mode mode) {
	m.setMask(mode)
	m.Lea(rStep, Mem{Base: rStep, Index: rPointer, Scale: stepBytes})
	m.SubInt(rStep, rStep, Imm(stepBytes))
	m.Set(rPointer, Imm(0))
	m.StoreInt(sweepField("stepsDone"), rPointer)
	m.Each(mode.registers, func(i int) { m.Load(V(i), m.slot("resultSlot", i)) })
	m.next()
}

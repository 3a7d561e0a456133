package main

import (
	"math"
	"slices"
)

func init() { register("machine", emitMachine) }

// The machine is threaded code. On entry it turns each step of the routine into a link,
// which holds the addresses of the step's handler and operand. A handler works on the
// accumulator, and then jumps to the next link's. These registers live throughout.
const (
	rSweep   R = iota + 1 // the Go struct that describes the work
	rLink                 // the current link
	rTable                // the mode's handlers
	rRow                  // the tile's first row
	rColumn               // the tile's first column, in bytes
	rMemory               // the machine's slots
	rPool                 // the constants
	rPointer              // an operand's first vector
	rStride               // the bytes between an operand's vectors
	rSpare
	rStep // while linking, and then rFence
	rEnd  // of a loop

	rFence = rStep // 1 once a store has bypassed the caches
)

// These match package kernel.
const (
	depth = 8 // the accumulator's registers

	vectorSource, splatSource, tempSource, streamSource, sources = 0, 1, 2, 3, 4
	stepBytes, linkBytes, rowStrideOffset                        = 8, 32, 24
)

var sourceNames = [sources]string{"Vector", "Splat", "Temp", "Stream"}

// A mode is a way to lay the accumulator over the grid.
type mode struct {
	name      string
	registers int
	rows      int
	masked    bool
	prefetch  func(at Mem) // nil unless the operand is a stream
}

var (
	wideMode   = mode{"wide", depth, 1, false, nil}
	tallMode   = mode{"tall", depth, depth, true, nil}
	narrowMode = mode{"narrow", 1, 1, true, nil}
	modes      = []mode{wideMode, tallMode, narrowMode}
)

func (m mode) label(handler string) Label { return Label(m.name + "_" + handler) }

func (m mode) isNarrow() bool { return m.registers == 1 }

// serving returns the plainest mode whose handlers suit an operand from the source.
func (m mode) serving(source int) mode {
	switch {
	case source == vectorSource || m.isNarrow():
		return m
	case source == splatSource && m.rows > 1:
		return tallMode
	}
	return wideMode
}

// A handlerBody emits a step whose operand comes from a source.
type handlerBody func(mode mode, source int)

type machine struct {
	*Asm
	bodies map[Label]func()
}

// A mode's table starts with the handler that ends each tile. Those of steps follow, by
// their codes, and then the second halves of those that have two.
const firstHandler = 1

func codeCount() int { return sources*(2+2*(len(arithmetic)+len(binaryOps))) + len(unaryOps) }

// secondHalves is the distance, in entries, from a step's first half to its second.
func secondHalves() int { return codeCount() - 2*sources*len(arithmetic) }

func tableBytes() int { return 8 * (firstHandler + codeCount() + 2*sources*len(binaryOps)) }

func sweepField(name string) Mem { return Mem{Base: rSweep, Field: "sweep_" + name} }
func linkField(name string) Mem  { return Mem{Base: rLink, Field: "link_" + name} }

// emitMachine puts all handlers in one function, as a symbol would take more room than most
// of them do. The assembler cannot take a label's address, so that function starts with a
// jump for each entry of the tables, and at start-up the tables are filled with their targets.
func emitMachine(a *Asm) {
	m := machine{Asm: a, bodies: map[Label]func(){}}
	m.Macro("NEXT", func() {
		m.AddInt(rLink, rLink, Imm(linkBytes))
		m.JumpVia(linkField("handler"))
	})
	var entries []Label
	for _, mode := range modes {
		entries = append(entries, m.table(mode)...)
	}
	m.enter()
	m.fillTables(len(entries))

	m.text("handlers<>", 0)
	m.Block("entries")
	for line := range slices.Chunk(entries, 2*sources) {
		m.Each(len(line), func(i int) { m.Jump(line[i]) })
	}
	for _, name := range entries {
		if body, ok := m.bodies[name]; ok {
			delete(m.bodies, name)
			m.Block(string(name))
			m.Line("PCALIGN $%d", handlerAlignment)
			m.Mark(name)
			body()
		}
	}
}

const handlerAlignment = 16

func (m machine) fillTables(entries int) {
	const jump, entry, target, left R = 1, 2, 3, 4
	m.Init("%s()", m.Func("fillTables", ""))
	m.AddressOf(jump, "handlers<>")
	m.AddressOf(entry, "tables<>")
	m.Set(left, Imm(entries))
	m.Countdown(left, 1, func() {
		m.FollowJump(target, jump)
		m.StoreInt(At(entry, 0), target)
		m.AddInt(entry, entry, Imm(8))
	})
	m.Line("RET") // Return needs AVX, and this runs on any processor.
	m.Line("GLOBL tables<>(SB), NOPTR, $%d", 8*entries)
}

func (m machine) next() { m.Line("NEXT") }

// handler defines a handler, and returns its label.
func (m machine) handler(mode mode, name string, body func()) Label {
	m.bodies[mode.label(name)] = body
	return mode.label(name)
}

func (m machine) enter() {
	m.Func("sweep", "s *sweep")
	m.Param(rSweep, "s")
	m.LoadInt(rMemory, sweepField("memory"))
	m.LoadInt(rRow, sweepField("row"))
	m.LoadInt(rSpare, sweepField("mode"))
	m.MulInt(rSpare, rSpare, Imm(tableBytes()))
	m.AddressOf(rTable, "tables<>")
	m.AddInt(rTable, rTable, rSpare)
	m.link()
	m.Set(rFence, Imm(0))
	m.AddressOf(rPool, constantsSymbol)
	m.LoadInt(rColumn, sweepField("column"))
	m.setMask()
	m.LoadInt(rLink, sweepField("links"))
	m.LoadInt(rSpare, sweepField("linkBytesDone"))
	m.If(rSpare, NE, Imm(0), func() {
		m.AddInt(rLink, rLink, rSpare)
		m.Set(rSpare, Imm(0))
		m.StoreInt(sweepField("linkBytesDone"), rSpare)
		m.Each(depth, func(i int) { m.Load(V(i), m.slot("resultSlot", i)) })
	})
	m.JumpVia(linkField("handler"))
}

func (m machine) link() {
	const operands = rPool
	m.LoadInt(operands, sweepField("operands"))
	m.LoadInt(rLink, sweepField("links"))
	m.LoadInt(rStep, sweepField("routine"))
	m.LoadInt(rEnd, sweepField("routine").Plus(8))
	m.Lea(rEnd, Mem{Base: rStep, Index: rEnd, Scale: stepBytes})
	m.While(rStep, NE, rEnd, func() {
		m.LoadUint16(rSpare, Mem{Base: rStep, Field: "Step_code"})
		m.StoreInt(linkField("code"), rSpare)
		m.LoadInt(rSpare, Mem{Base: rTable, Index: rSpare, Scale: 8, Offset: 8 * firstHandler})
		m.StoreInt(linkField("handler"), rSpare)
		m.LoadUint16(rColumn, Mem{Base: rStep, Field: "Step_offset"})
		m.AddInt(rPointer, rMemory, rColumn)
		m.Set(rStride, Imm(0))
		m.LoadUint16(rSpare, Mem{Base: rStep, Field: "Step_source"})
		m.AndInt(rSpare, rSpare, Imm(0xff))
		m.If(rSpare, NE, Imm(tempSource), func() {
			m.LoadInt(rPointer, Mem{Base: operands, Index: rColumn})
			m.LoadInt(rStride, Mem{Base: operands, Index: rColumn, Offset: rowStrideOffset})
			inBytes(m.Asm, rStride)
			m.MulInt(rSpare, rStride, rRow)
			m.AddInt(rPointer, rPointer, rSpare)
		})
		m.StoreInt(linkField("pointer"), rPointer)
		m.StoreInt(linkField("stride"), rStride)
		m.AddInt(rStep, rStep, Imm(stepBytes))
		m.AddInt(rLink, rLink, Imm(linkBytes))
	})
	m.LoadInt(rSpare, At(rTable, 0))
	m.StoreInt(linkField("handler"), rSpare)
}

// table lists a mode's handlers. The codes follow package kernel's newStep.
func (m machine) table(mode mode) []Label {
	first := []Label{m.handler(mode, "advance", func() { m.advance(mode) })}
	var second []Label
	bySource := func(name string, body handlerBody) {
		for source := range sources {
			layout, name := mode, name+sourceNames[source]
			if source == streamSource {
				layout.prefetch, source = m.Prefetch, vectorSource
			}
			layout = layout.serving(source)
			first = append(first, m.handler(layout, name, func() { body(layout, source) }))
		}
	}
	for _, op := range arithmetic {
		for _, swapped := range []bool{false, !op.symmetric} {
			bySource(sided(op.name, swapped), m.arithmetic(op.opcode, swapped))
		}
	}
	for _, op := range binaryOps {
		for _, swapped := range []bool{false, !op.symmetric} {
			bySource("locate", m.locate)
			second = append(second, slices.Repeat([]Label{m.binary(mode.serving(tempSource), op, swapped)}, sources)...)
		}
	}
	bySource("load", m.load)
	bySource("store", m.store)
	first[len(first)-sources+splatSource] = m.storeAway(mode)
	for _, op := range unaryOps {
		first = append(first, m.unary(mode.serving(tempSource), op))
	}
	return append(first, second...)
}

func sided(name string, swapped bool) string {
	if swapped {
		return name + "Swapped"
	}
	return name
}

// setMask selects the columns that remain. Modes without masks ignore it.
func (m machine) setMask() {
	m.countColumnsLeft()
	m.SetMask(rSpare)
}

// countColumnsLeft leaves its answer in rSpare.
func (m machine) countColumnsLeft() {
	m.LoadInt(rSpare, sweepField("columnEnd"))
	m.SubInt(rSpare, rSpare, rColumn)
	m.ShiftInt(rSpare, rSpare, pick(m.Asm, -2, -3))
}

// advance moves to the next tile. At the end of a row it moves the links' pointers down.
func (m machine) advance(mode mode) {
	done := m.NewLabel("done")
	m.AddInt(rColumn, rColumn, Imm(mode.registers/mode.rows*m.Width))
	m.LoadInt(rSpare, sweepField("columnEnd"))
	m.If(rColumn, GE, rSpare, func() {
		m.AddInt(rRow, rRow, Imm(mode.rows))
		m.LoadInt(rSpare, sweepField("rowEnd"))
		m.JumpIf(rRow, GE, rSpare, done)
		m.LoadInt(rColumn, sweepField("columnStart"))
		m.LoadInt(rSpare, sweepField("links"))
		m.While(rLink, NE, rSpare, func() {
			m.SubInt(rLink, rLink, Imm(linkBytes))
			m.LoadInt(rPointer, linkField("pointer"))
			m.LoadInt(rStride, linkField("stride"))
			m.Lea(rPointer, Mem{Base: rPointer, Index: rStride, Scale: mode.rows})
			m.StoreInt(linkField("pointer"), rPointer)
		})
	})
	if mode.masked {
		m.setMask()
	}
	m.LoadInt(rLink, sweepField("links"))
	m.JumpVia(linkField("handler"))
	m.Mark(done)
	m.leave()
}

func (m machine) leave() {
	if m.ISA != NEON {
		m.If(rFence, NE, Imm(0), func() { m.Line("SFENCE") })
	}
	m.Return()
}

// slot returns the address of vector i in one of the machine's own slots.
func (m machine) slot(name string, i int) Mem {
	return Mem{Base: rMemory, Field: "const_" + name + "*const_slotBytes", Offset: i * m.Width}
}

// escapeIfDeclined returns to Go if a lane of the accumulator was declined. Go mends
// resultSlot from argumentSlot, and resumes.
func (m machine) escapeIfDeclined() {
	declined, found := V(depth), V(depth+1)
	escape := m.NewLabel("escape")
	m.LoadConstant(declined, rPool, m.Bits(math.Inf(-1)))
	m.Zero(found)
	m.Each(depth, func(i int) { m.Select(found, V(i), EQ, declined, declined, found) })
	m.Op(Sub, found, found, found)
	m.JumpIfNaN(found, escape)
	m.next()
	m.Mark(escape)
	m.LoadInt(rSpare, sweepField("links"))
	m.SubInt(rLink, rLink, rSpare)
	m.AddInt(rLink, rLink, Imm(linkBytes))
	m.StoreInt(sweepField("linkBytesDone"), rLink)
	m.StoreInt(sweepField("row"), rRow)
	m.StoreInt(sweepField("column"), rColumn)
	m.leave()
}

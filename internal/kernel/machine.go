package kernel

import (
	"math"
	"unsafe"
)

// Operand is a matrix that a routine reads or writes. Row r starts at
// Data[r*RowStride]; a RowStride of 0 repeats one row.
type Operand struct {
	Data      Floats
	RowStride int
}

// The machine's memory is a row of slots that each hold one accumulator.
const (
	argumentSlot = MaxTemps + iota
	resultSlot
	operandSlot
	spillSlot // and those after it hold the generator's spillValues, two to a slot
	slotCount = spillSlot + 8

	depth     = 8 // the accumulator's registers
	slotBytes = depth * cacheLine
	slotLen   = slotBytes / 4
)

// Machine runs routines of elementwise steps. The zero value is ready for use, by
// one goroutine at a time.
type Machine struct {
	memory [slotCount*slotLen + cacheLine/8]float64
	links  [MaxSteps + 1]link
}

// Run takes each element of a rows × cols grid through the routine, exactly once
// and in step order, so a step may store over an operand that an earlier one read.
// An element's result does not depend on its position or on the size of the grid.
// Elements go in no fixed order, so the rows that a step stores must not overlap.
// The operands all have one precision.
func (m *Machine) Run(routine []Step, operands []Operand, rows, cols int) {
	if rows <= 0 || cols <= 0 || len(routine) == 0 {
		return
	}
	links := m.links[:len(routine)+1]
	precision, flat := checkOperands(routine, operands, rows, cols)
	if flat {
		rows, cols = 1, rows*cols
	}
	if active == isaGo {
		m.runPlain(precision, routine, operands, rows, cols)
		return
	}
	memory := unsafe.Pointer(&m.memory)
	var s sweep
	s.precision = precision
	s.routine, s.operands, s.links = routine, unsafe.Pointer(unsafe.SliceData(operands)), &links[0]
	s.memory = unsafe.Add(memory, -uintptr(memory)%cacheLine)
	coverGrid(&s, rows, cols)
}

// coverGrid cuts the grid into sweeps.
func coverGrid(s *sweep, rows, cols int) {
	wide := cols &^ (depth*s.precision.lanes() - 1)
	if wide == 0 && rows < depth {
		s.cover(narrowMode, 0, rows, 0, cols)
		return
	}
	band := bandOf(rows, cols)
	for row := 0; row < rows; row += band {
		end := min(row+band, rows)
		for col := 0; col < wide; col += longestSweep {
			s.cover(wideMode, row, end, col, min(col+longestSweep, wide))
		}
		if wide == cols {
			continue
		}
		tall := row + (end-row)&^(depth-1)
		if tall > row {
			s.cover(tallMode, row, tall, wide, cols)
		}
		if tall < end {
			s.cover(narrowMode, tall, end, wide, cols)
		}
	}
}

// longestSweep keeps each call short, in elements, as assembly cannot be preempted.
const longestSweep = 1 << 14

// bandOf returns the number of rows to take in one call.
func bandOf(rows, cols int) int {
	if rows <= depth || rows*cols <= longestSweep {
		return rows
	}
	return max(depth, longestSweep/cols&^(depth-1))
}

// checkOperands panics if the routine would reach outside an operand. It reports their
// precision, and whether the grid might as well be one long row.
func checkOperands(routine []Step, operands []Operand, rows, cols int) (p Precision, flat bool) {
	gaps := 0
	for i := range routine {
		switch s := &routine[i]; s.source {
		case Vector:
			o := &operands[s.slot]
			_ = o.Data.at((rows-1)*o.RowStride + cols - 1)
			p, gaps = p|o.Data.precision, gaps|(o.RowStride^cols)
		case Splat:
			o := &operands[s.slot]
			_ = o.Data.at((rows - 1) * o.RowStride)
			p, gaps = p|o.Data.precision, gaps|o.RowStride
		}
	}
	if gaps < 0 {
		panic("kernel: negative row stride")
	}
	if p != Single && p != Double {
		panic("kernel: a routine needs operands of one precision")
	}
	return p, gaps == 0
}

// A mode is a way to lay the accumulator over the grid.
type mode int

const (
	wideMode   mode = iota // consecutive vectors of one row
	tallMode               // one masked vector from each of consecutive rows
	narrowMode             // one masked vector
)

// A link is a step with its addresses worked out. Only assembly reads and writes it.
type link struct{ handler, code, pointer, stride uintptr } //nolint:unused // by assembly

// A sweep tells the assembly to take a rectangle of the grid through a routine. Its
// columns are counted in bytes.
type sweep struct {
	routine          []Step
	operands, memory unsafe.Pointer
	links            *link // one for each step, and one more
	mode             mode
	precision        Precision

	row, rowEnd                    int
	columnStart, column, columnEnd int
	// linkBytesDone is not 0 while a tile waits for Go to finish a step.
	linkBytesDone uintptr
}

func (s *sweep) cover(how mode, row, rowEnd, col, colEnd int) {
	size := int(s.precision)
	s.mode, s.row, s.rowEnd = how, row, rowEnd
	s.columnStart, s.column, s.columnEnd = col*size, col*size, colEnd*size
	for s.run(size); s.linkBytesDone != 0; s.run(size) {
		if s.precision == Single {
			finishDeclined[float32](s)
		} else {
			finishDeclined[float64](s)
		}
	}
}

// finishDeclined computes the lanes that vector code declined, such as the sine of a
// huge number. It marked them -Inf, which none of those functions can give.
func finishDeclined[T Float](s *sweep) {
	n := lanes[T]()
	if s.mode != narrowMode {
		n *= depth
	}
	slot := func(i int) []T { return unsafe.Slice((*T)(unsafe.Add(s.memory, i*slotBytes)), n) }
	op, results := s.routine[s.linkBytesDone/unsafe.Sizeof(link{})-1].op, slot(resultSlot)
	for i, x := range slot(argumentSlot) {
		if math.IsInf(float64(results[i]), -1) {
			results[i] = T(op.At(float64(x), 0))
		}
	}
}

package kernel

import (
	"slices"
	"unsafe"
)

// Epilogue is a routine to run over the grid of a product's result. It reads the result
// only at the element in hand, and writes to neither of the product's operands.
type Epilogue struct {
	Machine  *Machine
	Routine  []Step
	Operands []Operand
	// Discards says that nothing else needs the result, so each block of it may take the place of the last.
	Discards bool
}

// epilogueRun is an epilogue, while its product runs.
type epilogueRun struct {
	Epilogue
	steps      []Step
	colStrides []int     // 1 for a Vector operand and 0 for a Splat
	streams    []int     // the operands that are worth fetching ahead
	block      []Operand // the operands, moved to the block in hand
}

func (e *epilogueRun) active() bool { return e.Machine != nil }

// epilogueRows keeps a block of C, and of each stream, small beside the block of B.
const epilogueRows = 48

// EpiloguePays reports whether [Product.RunThen] is worth using. AVX2's blocks are so narrow that an
// epilogue would take its operands from memory in scraps.
func EpiloguePays() bool { return active != isaAVX2 }

// RunThen has the effect of Run and then the epilogue. It takes each block of C through the
// epilogue while that is in cache, and fetches the epilogue's operands while it multiplies.
func (p *Product) RunThen(w *Workspace, c Floats, cStride int, a, b Floats, m, n, k int, then Epilogue) {
	if p.swapped {
		p.Run(w, c, cStride, a, b, m, n, k, false)
		then.Machine.Run(then.Routine, then.Operands, m, n)
		return
	}
	w.then.start(then, c.at(0))
	p.run(w, c, cStride, a, b, m, n, k, false)
	w.then.Epilogue = Epilogue{}
	clear(w.then.block)
}

func (e *epilogueRun) start(then Epilogue, c unsafe.Pointer) {
	e.Epilogue, e.streams = then, e.streams[:0]
	e.block = append(e.block[:0], then.Operands...)
	e.colStrides = append(e.colStrides[:0], make([]int, len(then.Operands))...)
	e.steps = append(e.steps[:0], then.Routine...)
	for i, s := range then.Routine {
		if s.source != Vector {
			continue
		}
		e.steps[i].code = codeOf(s.action, s.op, Vector) // a block's rows are too short to stream
		e.colStrides[s.slot] = 1
		o := then.Operands[s.slot]
		same := func(slot int) bool { return then.Operands[slot].Data.at(0) == o.Data.at(0) }
		if o.RowStride != 0 && o.Data.at(0) != c && len(e.streams) < len(tileArgs{}.next)-1 && !slices.ContainsFunc(e.streams, same) {
			e.streams = append(e.streams, int(s.slot))
		}
	}
}

// finishBlock adds the last terms to a block of C, and runs the epilogue on it.
func (p *Product) finishBlock(w *Workspace, c, blockA, blockB Floats, top, left, rows, cols int) {
	args, e := &w.args, &w.then
	args.fetching = true
	band := epilogueRows
	if w.sparse {
		band = mostSparseRows
	}
	reuses, cRow := e.Discards && !args.add, args.cRow
	if reuses {
		args.cRow = cols
	}
	for i := 0; i < rows; i += band {
		count := min(band, rows-i)
		block := c.From((top+i)*cRow + left)
		if reuses {
			block = c
		}
		for slot, o := range e.Operands {
			e.block[slot].Data = o.Data.From((top+i)*o.RowStride + left*e.colStrides[slot])
			if o.Data.at(0) == c.at(0) {
				e.block[slot] = Operand{block, args.cRow}
			}
		}
		for j, slot := range e.streams {
			args.next[1+j] = lookAheadTo(e.block[slot].Data, e.block[slot].RowStride, count, cols)
		}
		p.cover(w, block.at(0), blockA.at(i*args.aRow), blockB.at(0), count, cols)
		e.Machine.Run(e.steps, e.block, count, cols)
	}
	args.cRow = cRow
	clear(args.next[1:])
}

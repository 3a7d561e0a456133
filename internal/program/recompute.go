package program

import "slices"

// leastRecomputed is the size, in bytes, from which storing a value costs more than a cheap op on it.
const leastRecomputed = 2 << 20

// isCheapToRecompute reports whether an instruction is a cheap function of one large leaf.
func (p *plan) isCheapToRecompute(in *instr) bool {
	if in.kind != elementwise || opCost(in.op) > cheapOp || in.size < p.precision.Within(leastRecomputed) {
		return false
	}
	large := slices.DeleteFunc(slices.Clone(in.args), Ref.repeats)
	return len(large) == 1 && p.instrs[large[0].base].kind.isLeaf()
}

// recomputeCheap makes a value again for the readers that must wait for a reduction, as those of
// x - x[0] in a variance do. Each copy fuses with its readers, so none reaches memory.
func (p *plan) recomputeCheap() {
	cheap := make([]bool, len(p.instrs))
	for at := range p.instrs {
		cheap[at] = p.isCheapToRecompute(&p.instrs[at])
	}
	if !slices.Contains(cheap, true) {
		return
	}
	old, moved := p.instrs, make([]id, len(p.instrs))
	waits := make([]int, len(old)) // the reductions that come before each, one after another
	copies := make([][]id, len(old))
	p.instrs = nil
	for at, in := range old {
		for _, x := range in.args {
			waits[at] = max(waits[at], waits[x.base])
		}
		for i, x := range in.args {
			in.args[i].base = moved[x.base]
			if !cheap[x.base] || waits[at] == waits[x.base] {
				continue
			}
			copies[x.base] = Lengthen(copies[x.base], waits[at]+1)
			own := &copies[x.base][waits[at]]
			if *own == 0 {
				again := p.instrs[moved[x.base]]
				again.args = slices.Clone(again.args)
				*own, p.instrs = id(len(p.instrs)), append(p.instrs, again)
			}
			in.args[i].base = *own
		}
		if in.kind == reduce {
			waits[at]++
		}
		moved[at], p.instrs = id(len(p.instrs)), append(p.instrs, in)
	}
	p.eachResult(func(x *Ref) { x.base = moved[x.base] })
	p.prune()
}

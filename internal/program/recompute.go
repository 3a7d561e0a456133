package program

import "slices"

// leastRecomputed is the size, in bytes, from which storing a value costs more than a cheap op on it.
const leastRecomputed = 2 << 20

// isCheapToRecompute reports whether an instruction is a cheap function of one large leaf.
func (p *plan) isCheapToRecompute(in *instr) bool {
	if in.kind != elementwise || opCost(in.op) > cheapOp || in.size < p.precision.Within(leastRecomputed) {
		return false
	}
	large, other := in.args[0], in.args[len(in.args)-1]
	if large.repeats() {
		large, other = other, large
	}
	return (len(in.args) == 1 || other.repeats()) && p.instrs[large.base].kind.isLeaf()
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
	for at := range old {
		in := &old[at]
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
				*own = p.push(&p.instrs[moved[x.base]])
				p.instrs[*own].args = p.refs.clone(p.instrs[*own].args)
			}
			in.args[i].base = *own
		}
		if in.kind == reduce {
			waits[at]++
		}
		moved[at] = p.push(in)
	}
	p.eachResult(func(x *Ref) { x.base = moved[x.base] })
	p.prune()
}

package program

import "github.com/adjoint/adjoint/internal/kernel"

// linker gives every value a home and makes the steps.
type linker[T kernel.Float] struct {
	*plan
	*executable[T]
	maker stepMaker[T]
	// lastUse is a group for a local value, and a phase for any other.
	lastUse       []int32
	shared, slabs lifetimes
	// endsPhase says that the last phase has errors to report or partial results to combine.
	endsPhase bool
}

const homeless = -2

func newExecutable[T kernel.Float](p *plan) *executable[T] {
	x := &executable[T]{inputs: p.Inputs, integer: make([]bool, len(p.Outputs))}
	for i, out := range p.Outputs {
		x.integer[i] = p.IsInteger(out)
	}
	k := &linker[T]{plan: p, executable: x, maker: stepMaker[T]{list: p.List}}
	k.houseLeaves()
	k.lastUse = make([]int32, len(p.instrs))
	for _, e := range p.edges {
		if use := p.slots[e.to]; p.slots[e.from].local && !e.overwrites {
			k.lastUse[e.from] = max(k.lastUse[e.from], use.group)
		} else if !e.overwrites {
			k.lastUse[e.from] = max(k.lastUse[e.from], use.phase)
		}
	}
	eachRun(p.order, func(at id) int32 { return p.slots[at].phase }, k.linkPhase)
	x.sizes.scratch, x.sizes.local = k.shared.size, k.slabs.size
	x.sizes.partials, x.sizes.sums = k.maker.partials, k.maker.sums
	return x
}

// eachRun visits the runs of instructions that have the same key.
func eachRun(order []id, key func(id) int32, visit func(run []id)) {
	for len(order) > 0 {
		n := 1
		for n < len(order) && key(order[n]) == key(order[0]) {
			n++
		}
		visit(order[:n])
		order = order[n:]
	}
}

// houseLeaves gives homes to all that lives outside the scratch memory.
func (k *linker[T]) houseLeaves() {
	homes := make([]home, len(k.instrs))
	k.common = make([][]T, firstPort+k.Inputs+len(k.Outputs))
	for at := range k.instrs {
		switch in := &k.instrs[at]; {
		case in.kind == constant:
			homes[at] = home{constantBuffer, len(k.common[constantBuffer])}
			k.common[constantBuffer] = append(k.common[constantBuffer], T(in.value))
		case in.kind == input:
			homes[at].buffer = firstPort + in.n
		case in.kind == data:
			homes[at].buffer, k.common = len(k.common), append(k.common, *Field[T](&k.arrays[in.n]))
		case in.variable != nil:
			homes[at].buffer, k.common = len(k.common), append(k.common, *Field[T](&in.variable.Data))
			if in.isUpdate() {
				k.updated = append(k.updated, k.common[homes[at].buffer])
			}
		default:
			homes[at].buffer = homeless
		}
	}
	for i, x := range k.Outputs {
		if x.Size() > 0 {
			homes[x.base].buffer = firstPort + k.Inputs + i
		}
	}
	k.maker.homes = homes
}

func (k *linker[T]) linkPhase(order []id) {
	var p phase[T]
	cost, parts := 0.0, 0
	eachRun(order, func(at id) int32 { return k.slots[at].loop }, func(order []id) {
		l, work := k.linkLoop(order)
		p.loops, cost, parts = append(p.loops, l), cost+work, parts+l.shares
	})
	p.shares = min(parts, sharesFor(cost))
	k.shared.end(k.slots[order[0]].phase)
	// Small phases run one after another on one thread anyway.
	if last := len(k.phases) - 1; last >= 0 && p.shares == 1 && k.phases[last].shares == 1 && !k.endsPhase {
		k.phases[last].loops = append(k.phases[last].loops, p.loops...)
	} else {
		k.phases, k.endsPhase = append(k.phases, p), false
	}
	for _, at := range order {
		k.endsPhase = k.endsPhase || k.instrs[at].canFail() || k.slots[at].way == byDepth
	}
}

func (k *linker[T]) linkLoop(order []id) (l loop[T], cost float64) {
	var work workload
	for _, at := range order {
		count[T](&work, k.List, &k.instrs[at], k.slots[at].split, k.slots[at].stored)
	}
	first, last := k.slots[order[0]], k.slots[order[len(order)-1]]
	l.pace(work, first.rows, int(last.group-first.group)+1)
	var group []member
	eachRun(order, func(at id) int32 { return k.slots[at].group }, func(order []id) {
		group = group[:0]
		for _, at := range order {
			s, size := &k.slots[at], k.instrs[at].size
			group = append(group, member{at, s.stored})
			switch h := &k.maker.homes[at]; {
			case h.buffer != homeless:
			case s.local:
				*h = home{localBuffer, k.slabs.place(size/s.rows*l.slab, k.lastUse[at])}
			case s.stored:
				*h = home{scratchBuffer, k.shared.place(size, k.lastUse[at])}
			}
		}
		k.maker.add(&l, group, k.slots[order[0]].split)
		k.slabs.end(k.slots[order[0]].group)
	})
	return l, work.cost
}

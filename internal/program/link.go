package program

import "slices"

// linker makes a plan's steps.
type linker struct {
	*housing
	*executable
	maker stepMaker
	// endsPhase says that the last phase has errors to report or partial results to combine.
	endsPhase bool
}

func newExecutable(p *plan) *executable {
	x := &executable{precision: p.precision, inputs: p.Inputs, integer: make([]bool, len(p.Outputs))}
	for i, out := range p.Outputs {
		x.integer[i] = p.IsInteger(out)
	}
	k := &linker{housing: newHousing(p), executable: x}
	k.maker.list, k.maker.homes = p.List, k.homes
	k.bindLeaves()
	eachRun(p.order, func(at id) int32 { return p.slots[at].phase }, k.linkPhase)
	x.sizes = k.maker.sizes
	x.sizes.scratch, x.sizes.local = k.shared.size, k.slabs.size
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

// bindLeaves fills the buffers that all runs share.
func (k *linker) bindLeaves() {
	k.common = append(make([]memory, firstPort+k.Inputs+len(k.Outputs)), k.outside...)
	k.common[constantBuffer] = k.List.precision.zeros(len(k.constants))
	k.List.precision.load(k.common[constantBuffer], &Array{F64: k.constants})
	for _, buffer := range k.updates {
		k.updated = append(k.updated, k.common[buffer])
	}
}

func (k *linker) linkPhase(order []id) {
	var p phase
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
	k.endsPhase = k.endsPhase || k.mustEnd(order)
}

func (p *plan) mustEnd(phase []id) bool {
	return slices.ContainsFunc(phase, func(at id) bool { return p.instrs[at].canFail() || p.slots[at].way == byDepth })
}

func (k *linker) linkLoop(order []id) (l loop, cost float64) {
	l.pace, cost = k.paceOf(order)
	k.eachGroup(order, l.slab, func(group []member, s split) { k.maker.add(&l, &stepRoom{}, group, s) })
	return l, cost
}

func (p *plan) paceOf(loop []id) (chosen pace, cost float64) {
	var work workload
	for _, at := range loop {
		work.count(p.List, &p.instrs[at], p.slots[at].split, p.slots[at].stored)
	}
	first, last := p.slots[loop[0]], p.slots[loop[len(loop)-1]]
	chosen.set(work, first.rows, int(last.group-first.group)+1, int(p.precision))
	return chosen, work.cost
}

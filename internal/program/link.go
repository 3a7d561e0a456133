package program

import "slices"

// linker makes a plan's steps.
type linker struct {
	*housing
	x     *executable
	maker stepMaker
	// endsPhase says that the last phase has errors to report or partial results to combine.
	endsPhase bool
}

func newExecutable(p *plan) *executable {
	x := &executable{precision: p.precision, inputs: p.Inputs, integer: make([]bool, len(p.Outputs))}
	for i, out := range p.Outputs {
		x.integer[i] = p.IsInteger(out)
	}
	k := &linker{housing: newHousing(p), x: x}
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
	k.x.common = append(make([]memory, firstPort+k.Inputs+len(k.Outputs)), k.outside...)
	k.x.common[constantBuffer] = k.precision.Zeros(len(k.constants))
	k.precision.load(k.x.common[constantBuffer], &Array{F64: k.constants})
	for _, buffer := range k.updates {
		k.x.updated = append(k.x.updated, k.x.common[buffer])
	}
}

const (
	// Up to smallPhase, sharing saves less than it may cost to send a thread what the caller has just made.
	smallPhase = 4 * shareCost
	// alongside is how many times smaller a loop is worth sharing, when its phase is large.
	alongside = 4
)

func (k *linker) linkPhase(order []id) {
	var loops [][]id
	var works []workload
	cost := 0.0
	eachRun(order, func(at id) int32 { return k.slots[at].loop }, func(loop []id) {
		loops, works = append(loops, loop), append(works, k.workOf(loop))
		cost += works[len(works)-1].cost
	})
	p, parts := phase{loops: make([]loop, len(loops))}, 0
	for i, work := range works {
		if cost > alongside*smallPhase && work.partial == 0 {
			work.cost *= alongside
		}
		k.linkLoop(&p.loops[i], loops[i], work)
		p.partial, parts = p.partial+work.partial, parts+p.loops[i].shares
	}
	last := len(k.x.phases) - 1
	followsOneThread := last >= 0 && k.x.phases[last].shares == 1
	if p.shares = min(parts, sharesFor(cost)); followsOneThread && cost < smallPhase {
		p.shares = 1
	}
	k.shared.end(k.slots[order[0]].phase)
	// Small phases run one after another on one thread anyway.
	if followsOneThread && p.shares == 1 && !k.endsPhase {
		k.x.phases[last].loops, k.x.phases[last].partial = append(k.x.phases[last].loops, p.loops...), p.partial
	} else {
		k.x.phases, k.endsPhase = append(k.x.phases, p), false
	}
	k.endsPhase = k.endsPhase || k.mustEnd(order)
}

func (p *plan) mustEnd(phase []id) bool {
	return slices.ContainsFunc(phase, func(at id) bool { return p.instrs[at].canFail() || p.slots[at].way == byDepth })
}

func (k *linker) linkLoop(l *loop, order []id, work workload) {
	first, last := k.slots[order[0]], k.slots[order[len(order)-1]]
	l.set(work, first.rows, int(last.group-first.group)+1, k.precision)
	k.eachGroup(order, l.slab, func(group []member, s split) { k.maker.add(l, &stepRoom{}, group, s) })
}

func (p *plan) workOf(loop []id) (work workload) {
	for _, at := range loop {
		in := &p.instrs[at]
		work.count(p.List, in, p.slots[at].split, p.slots[at].stored)
		for _, x := range in.args {
			if p.slots[x.base].way == byDepth && x.Size() >= largePartial {
				work.cost += 2 * shareCost // its portions lie with the threads that merged them
			}
		}
	}
	return work
}

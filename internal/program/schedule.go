package program

import (
	"cmp"
	"slices"
)

// schedule says when each instruction runs. It starts with every instruction uncut and alone in a
// phase of its own, which is right but slow.
type schedule struct {
	edges []edge // in the order of their consumers
	slots []slot // for each instruction
	// order lists the instructions that are not leaves, as they run.
	order []id
}

type slot struct {
	split
	phase, loop int32 // loops of one phase are independent
	level       int32 // within the loop; groups of one level are independent
	group       int32
	// stored says that something outside the group needs the result, and local that nothing
	// outside the loop does, so that it need only hold one slab.
	stored, local bool
	reread        bool // by a later step of the same loop
	host          id   // if not 0, the later instruction whose memory holds the result
}

// edge says that from must run before to. Either to reads from as its argument arg, or to is an
// update of the variable that from reads as its argument arg.
type edge struct {
	from, to   id
	arg        int32
	overwrites bool
}

func (p *plan) startSchedule() {
	p.slots = make([]slot, len(p.instrs))
	readers := map[*Variable][]edge{}
	for to := range id(len(p.instrs)) {
		in := &p.instrs[to]
		p.slots[to] = slot{split: whole, phase: to, loop: to, group: to}
		for i, x := range in.args {
			if from := &p.instrs[x.base]; from.kind == variable {
				readers[from.variable] = append(readers[from.variable], edge{from: to, arg: int32(i), overwrites: true})
			} else if !from.kind.isLeaf() {
				p.edges = Extend(p.edges)
				p.edges[len(p.edges)-1] = edge{from: x.base, to: to, arg: int32(i)}
			}
		}
		if in.isUpdate() {
			for _, e := range readers[in.variable] {
				e.to = to
				p.edges = append(p.edges, e)
			}
		}
	}
}

func (in *instr) isUpdate() bool { return in.kind == elementwise && in.variable != nil }

// ends returns the instruction that writes an edge's tensor and the one that reads it.
func (e edge) ends() (writer, reader id) {
	if e.overwrites {
		return e.to, e.from
	}
	return e.from, e.to
}

// isMovable reports whether an instruction is as well off beside its consumers as its producers.
func (in *instr) isMovable() bool {
	return in.kind == elementwise || in.kind == compact || in.kind == uniform
}

// splitWork cuts each instruction so that, where it can, it follows the rows of a producer. A movable
// one with no producer to follow takes the rows of a consumer.
func (p *plan) splitWork() {
	tryRows := func(rows int, at id, producer id, consumer id, arg int) bool {
		in := &p.instrs[at]
		s := split{rows, p.way(in)}
		if rows < 2 || in.extent(s.way)%rows != 0 {
			return false
		}
		p.slots[at].split = s
		made := p.slots[producer].split
		if made.rows == 0 {
			made.rows = rows
		}
		if !feeds(&p.instrs[producer], made, &p.instrs[consumer], p.slots[consumer].split, arg) {
			p.slots[at].split = split{}
		}
		return p.slots[at].rows != 0
	}
	for at := range id(len(p.instrs)) {
		in, followed := &p.instrs[at], undecided
		if in.kind.isLeaf() || in.isScalar() {
			continue
		}
		var best split
		for i, x := range in.args {
			rows := p.slots[x.base].rows
			if rows == 0 && !in.isMovable() {
				rows = p.naturalSplit(&p.instrs[x.base]).rows
			}
			if x.base > followed && tryRows(rows, at, x.base, at, i) {
				best, followed = p.slots[at].split, x.base
			}
		}
		if best.rows == 0 && !in.isMovable() {
			best = p.naturalSplit(in)
		}
		p.slots[at].split = best
	}
	for at := id(len(p.instrs) - 1); at >= 0; at-- {
		in := &p.instrs[at]
		if p.slots[at].rows == 0 {
			p.slots[at].split = p.naturalSplit(in)
		}
		for i, x := range in.args {
			if p.slots[x.base].rows == 0 {
				tryRows(p.slots[at].rows, x.base, x.base, at, i)
			}
		}
	}
}

// shareLoops puts instructions in one loop where each row of one needs only the same row of
// another, and puts a barrier between all others that depend on each other. This one rule gives a
// product its bias and activation while the rows are in cache, takes a slab of a batch forward and
// then backward, and updates each part of a weight on the thread that made its gradient.
func (p *plan) shareLoops() {
	l := p.layer(func(e edge) tie {
		w, r := e.ends()
		if feeds(&p.instrs[w], p.slots[w].split, &p.instrs[r], p.slots[r].split, int(e.arg)) {
			return together
		}
		return after
	})
	// A run that fails must leave the variables as they were.
	safe := int32(0)
	for at := range p.instrs {
		if p.instrs[at].canFail() {
			safe = max(safe, l.levels[at]+1)
		}
	}
	for at := range p.instrs {
		if p.instrs[at].isUpdate() {
			l.levels[at] = max(l.levels[at], safe)
		}
	}
	l.settle()
	l.joinLater()
	for at := range id(len(p.slots)) {
		s := &p.slots[at]
		s.phase, s.loop, s.level = l.levels[at], l.find(at), at
		if p.instrs[s.loop].isScalar() {
			s.loop = undecided // scalars share a loop, so that they can share a step
		}
	}
}

// fuseElementwise groups the elementwise instructions of each loop that can pass their values
// in registers.
func (p *plan) fuseElementwise() {
	l := p.layer(func(e edge) tie {
		w, r := e.ends()
		switch {
		case !p.inOneLoop(w, r):
			return untied
		case fusable(&p.instrs[w], &p.instrs[r], int(e.arg)):
			return together
		default:
			return after
		}
	})
	l.settle()
	for at := range id(len(p.slots)) {
		s := &p.slots[at]
		s.level, s.group = l.levels[at], l.find(at)
		if p.instrs[at].isScalar() {
			s.group = undecided
		}
	}
}

func (p *plan) inOneLoop(a, b id) bool {
	return p.slots[a].phase == p.slots[b].phase && p.slots[a].loop == p.slots[b].loop
}

// orderSteps lists the instructions as they run, gives each step's group a number of its own,
// and marks the results that must reach memory.
func (p *plan) orderSteps() {
	for at := range id(len(p.instrs)) {
		if !p.instrs[at].kind.isLeaf() {
			p.order = append(p.order, at)
		}
	}
	compare := func(a, b *slot) int {
		return cmp.Or(cmp.Compare(a.phase, b.phase), cmp.Compare(a.loop, b.loop), cmp.Compare(a.level, b.level), cmp.Compare(a.group, b.group))
	}
	slices.SortFunc(p.order, func(a, b id) int { return cmp.Or(compare(&p.slots[a], &p.slots[b]), cmp.Compare(a, b)) })
	var previous slot
	group, members := int32(-1), 0
	for i, at := range p.order {
		s := &p.slots[at]
		if i == 0 || compare(s, &previous) != 0 || members == mostFused && !p.instrs[at].isScalar() {
			group, members = group+1, 0
		}
		previous, s.group, s.stored = *s, group, true
		members++
	}
	for _, e := range p.edges {
		if !e.overwrites {
			p.slots[e.from].stored = false
		}
	}
	for _, e := range p.edges {
		if !e.overwrites && p.slots[e.from].group != p.slots[e.to].group {
			p.slots[e.from].stored = true
			p.slots[e.from].reread = p.slots[e.from].reread || p.inOneLoop(e.from, e.to)
		}
	}
	for _, x := range p.Outputs {
		p.slots[x.base].stored = true
	}
}

// keepSlabsLocal lets a value that only its own loop reads live one slab at a time, in the cache.
func (p *plan) keepSlabsLocal() {
	for _, at := range p.order {
		in, s := &p.instrs[at], &p.slots[at]
		s.local = s.stored && !in.isUpdate() && in.writesRows(s.split)
	}
	for _, e := range p.edges {
		if !e.overwrites && !p.inOneLoop(e.from, e.to) {
			p.slots[e.from].local = false
		}
	}
	for _, x := range p.Outputs {
		p.slots[x.base].local = false
	}
}

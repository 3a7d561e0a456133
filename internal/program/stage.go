package program

// stage is groups of pending instructions as a phase of one loop, with the memory that describes it.
type stage struct {
	phase
	sizes  frameSizes
	owners []id
	loop   [1]loop
	specs  []stepRoom
}

// run runs the group that an instruction owns.
func (e *Evaluator) run(owner id) error {
	e.allocate(owner)
	e.maker.rewind()
	e.prepareGroup(&e.stage, owner)
	err := e.frame.runStage(&e.stage)
	if err != nil {
		e.frame.buffers[owner] = memory{} // it has not been evaluated after all
	}
	return err
}

func (f *frame) runStage(s *stage) error {
	f.reserve(&s.sizes)
	return f.run(&s.phase)
}

// prepareGroup makes a stage of the group that an instruction owns.
func (e *Evaluator) prepareGroup(s *stage, owner id) {
	e.takeGroup(owner)
	cut, work := whole, workload{}
	for _, m := range e.group {
		work.cost += e.list.instrs[m.id].cost()
	}
	if sharesFor(work.cost) > 1 {
		cut, work = e.splitGroup(), workload{}
		for _, m := range e.group {
			work.count(e.list, &e.list.instrs[m.id], cut, m.stored)
		}
	}
	s.start(work, cut, 1, e.list.precision)
	e.addGroup(s, cut)
}

// prepareLoop makes one stage of all that is pending. Cut by rows, it has no partial results.
func (e *Evaluator) prepareLoop(s *stage, cut split) {
	var work workload
	for _, at := range e.pending {
		work.count(e.list, &e.list.instrs[at], cut, e.fusion[at].owner == at)
	}
	s.start(work, cut, len(e.pending), e.list.precision)
	for _, at := range e.pending {
		if e.fusion[at].owner == at {
			e.takeGroup(at)
			e.group[len(e.group)-1].departs = false
			e.addGroup(s, cut)
		}
	}
}

func (s *stage) start(work workload, cut split, steps int, p precision) {
	l := &s.loop[0]
	l.set(work, cut.rows, steps, p)
	s.phase, l.steps, s.owners = phase{s.loop[:], l.shares, work.partial}, l.steps[:0], s.owners[:0]
}

func (e *Evaluator) addGroup(s *stage, cut split) {
	s.specs, e.maker.sizes = Lengthen(s.specs, len(s.owners)+1), frameSizes{}
	e.maker.add(&s.loop[0], &s.specs[len(s.owners)], e.group, cut)
	s.sizes, s.owners = e.maker.sizes, append(s.owners, e.group[len(e.group)-1].id)
}

// takeGroup takes in hand the group that an instruction owns.
func (e *Evaluator) takeGroup(owner id) {
	e.group = e.group[:0]
	for at := e.fusion[owner].next; at != owner; at = e.fusion[at].next {
		e.group = append(e.group, member{id: at})
	}
	e.group = append(e.group, member{id: owner, stored: true, departs: true})
}

// splitGroup cuts the group in hand into rows that suit all of its members.
func (e *Evaluator) splitGroup() split {
	s := e.list.naturalSplit(&e.list.instrs[e.group[0].id])
	for _, m := range e.group[1:] {
		s.rows = min(s.rows, e.list.instrs[m.id].extent(byRows))
	}
	return s
}

// splitPending cuts all that is pending into the rows of its reductions, as in a softmax, if each
// row needs only itself and the whole is worth sharing.
func (e *Evaluator) splitPending() (cut split, ok bool) {
	instrs, cost := e.list.instrs, 0.0
	for _, at := range e.pending {
		if cost += instrs[at].cost(); instrs[at].kind == reduce {
			cut.rows = instrs[at].extent(byRows)
		}
	}
	if cut.rows < 2 || sharesFor(cost) == 1 {
		return cut, false
	}
	for _, at := range e.pending {
		in := &instrs[at]
		if e.list.way(in) != byRows || in.extent(byRows)%cut.rows != 0 {
			return cut, false
		}
		for i, x := range in.args {
			if e.fusion[x.base].pending && !feeds(&instrs[x.base], cut, in, cut, i) {
				return cut, false
			}
		}
	}
	return cut, true
}

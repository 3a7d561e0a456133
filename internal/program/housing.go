package program

// housing gives every value of a plan a home.
type housing struct {
	*plan
	homes     []home
	constants []float64
	outside   []memory // the variables and arrays, whose buffers follow the ports
	updates   []int    // the buffers that a run overwrites
	// lastUse is a group for a local value, and a phase for any other.
	lastUse       []int32
	shared, slabs lifetimes
}

const homeless = -2

func newHousing(p *plan) *housing {
	h := &housing{plan: p, homes: make([]home, len(p.instrs)), lastUse: make([]int32, len(p.instrs))}
	h.houseLeaves()
	for at, s := range p.slots {
		// A guest takes its host's memory early, and must keep it even if nothing reads the host.
		if h.lastUse[at] = s.phase; s.local {
			h.lastUse[at] = s.group
		}
	}
	for _, e := range p.edges {
		if use := p.slots[e.to]; p.slots[e.from].local && !e.overwrites {
			h.lastUse[e.from] = max(h.lastUse[e.from], use.group)
		} else if !e.overwrites {
			h.lastUse[e.from] = max(h.lastUse[e.from], use.phase)
		}
	}
	return h
}

// houseLeaves gives homes to all that lives outside the scratch memory.
func (h *housing) houseLeaves() {
	for at := range h.instrs {
		next := firstPort + h.Inputs + len(h.Outputs) + len(h.outside)
		switch in := &h.instrs[at]; {
		case in.kind == constant:
			h.homes[at], h.constants = home{constantBuffer, len(h.constants)}, append(h.constants, in.value)
		case in.kind == input:
			h.homes[at].buffer = firstPort + in.n
		case in.kind == data:
			h.homes[at].buffer, h.outside = next, append(h.outside, h.arrays[in.n])
		case in.variable != nil:
			h.homes[at].buffer, h.outside = next, append(h.outside, h.precision.share(&in.variable.Data))
			if in.isUpdate() {
				h.updates = append(h.updates, next)
			}
		default:
			h.homes[at].buffer = homeless
		}
	}
	for i, x := range h.Outputs {
		if x.Size() > 0 {
			h.homes[x.base].buffer = firstPort + h.Inputs + i
		}
	}
}

// eachGroup houses the groups of a loop that takes so many rows at a time, and visits each in turn.
func (h *housing) eachGroup(loop []id, slab int, visit func(group []member, s split)) {
	var group []member
	eachRun(loop, func(at id) int32 { return h.slots[at].group }, func(order []id) {
		group = group[:0]
		for _, at := range order {
			s, size := &h.slots[at], h.instrs[at].size
			group = append(group, member{at, s.stored, !s.reread, s.local && s.host == 0 && h.lastUse[at] == s.group+1})
			host := max(at, s.host)
			switch own := &h.homes[host]; {
			case own.buffer != homeless:
			case s.local:
				*own = home{localBuffer, h.slabs.place(size/s.rows*slab, h.lastUse[host])}
			case s.stored:
				*own = home{scratchBuffer, h.shared.place(size, h.lastUse[host])}
			}
			h.homes[at] = h.homes[host]
		}
		visit(group, h.slots[order[0]].split)
		h.slabs.end(h.slots[order[0]].group)
	})
}

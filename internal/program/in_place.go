package program

import "slices"

// workInPlace has a value made where its one reader's result will be, if that reader is a routine
// that takes it element for element. Less memory passes through the cache, and a product hides the
// wait for lines that another thread has read, which a quick routine cannot.
func (p *plan) workInPlace() {
	const none, several = -1, -2
	groups := 0
	for _, at := range p.order {
		groups = max(groups, int(p.slots[at].group)+1)
	}
	// A routine with one result reads all else before it writes that.
	results := slices.Repeat([]id{none}, groups)
	for _, at := range p.order {
		if s := &p.slots[at]; s.stored && results[s.group] == none {
			results[s.group] = at
		} else if s.stored {
			results[s.group] = several
		}
	}
	hosts := slices.Repeat([]id{none}, len(p.instrs))
	for _, e := range p.edges {
		if e.overwrites {
			continue
		}
		reader, host := &p.instrs[e.to], results[p.slots[e.to].group]
		x := reader.args[e.arg]
		if reader.kind != elementwise || host < 0 || !x.IsContiguous() || x.Size() != p.instrs[e.from].size ||
			hosts[e.from] != none && hosts[e.from] != host {
			host = several
		}
		hosts[e.from] = host
	}
	isTaken := make([]bool, len(p.instrs))
	for _, x := range p.Outputs { // which are in the caller's memory, and no place for other values
		hosts[x.base], isTaken[x.base] = several, true
	}
	for _, at := range slices.Backward(p.order) {
		s, host := &p.slots[at], hosts[at]
		if host < 0 || !s.stored || isTaken[host] || !p.suitsGuest(host, at) {
			continue
		}
		isTaken[host], s.host, s.local = true, host, p.slots[host].local
		if outer := p.slots[host].host; outer != 0 {
			s.host = outer
		}
	}
}

func (p *plan) suitsGuest(host, guest id) bool {
	in := &p.instrs[host]
	return !in.isUpdate() && in.size > 1 && in.size < p.precision.Within(beyondCaches) && (p.slots[guest].local || !p.slots[host].local)
}

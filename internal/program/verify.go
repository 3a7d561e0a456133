package program

import "fmt"

// verify checks what every pass must keep true.
func (p *plan) verify() error {
	if p.slots != nil {
		return p.verifySchedule()
	}
	var err error
	p.eachResult(func(x *Ref) {
		if !p.isWithin(x, len(p.instrs)) {
			err = fmt.Errorf("a result lies outside instruction %d", x.base)
		}
	})
	for at := range p.instrs {
		in := &p.instrs[at]
		for i := range in.args {
			if x := &in.args[i]; !p.isWithin(x, at) {
				return fmt.Errorf("argument %d of instruction %d (%v) is not within an earlier one", i, at, in.kind)
			} else if in.kind == elementwise && !SameShape(x.Dims, in.shape) {
				return fmt.Errorf("argument %d of instruction %d (%v) has another shape", i, at, in.op)
			}
		}
	}
	return err
}

// isWithin reports whether x lies within the result of an instruction that comes before end.
func (p *plan) isWithin(x *Ref, end int) bool {
	if x.base < 0 || int(x.base) >= end {
		return false
	}
	lo, hi := x.Reach()
	return lo >= 0 && hi < p.instrs[x.base].size || x.Size() == 0
}

func (p *plan) verifySchedule() error {
	for _, e := range p.edges {
		from, to := &p.slots[e.from], &p.slots[e.to]
		w, r := e.ends()
		writer, reader := &p.instrs[w], &p.instrs[r]
		switch {
		case from.phase < to.phase:
			if from.local && !e.overwrites {
				return fmt.Errorf("instruction %d is local, but %d reads it later", e.from, e.to)
			}
		case !p.inOneLoop(w, r) || !feeds(writer, p.slots[w].split, reader, p.slots[r].split, int(e.arg)):
			return fmt.Errorf("no barrier lies between instructions %d and %d", e.from, e.to)
		case from.level > to.level || from.level == to.level && !fusable(writer, reader, int(e.arg)):
			return fmt.Errorf("instruction %d does not run before %d", e.from, e.to)
		}
	}
	return nil
}

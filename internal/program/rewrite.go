package program

import (
	"math"
	"slices"
)

// prune drops the instructions that no result needs.
func (p *plan) prune() {
	needed := make([]bool, len(p.instrs))
	p.eachResult(func(x *Ref) { needed[x.base] = true })
	for at := len(p.instrs) - 1; at >= 0; at-- {
		if needed[at] {
			for _, x := range p.instrs[at].args {
				needed[x.base] = true
			}
		}
	}
	p.compact(func(at id, _ id) id {
		if needed[at] {
			return kept
		}
		return dropped
	})
}

const kept, dropped id = -1, -2

// compact closes up the list in place. fate sees each instruction at its old position, with its
// arguments renumbered, and is told its new one. It answers kept, dropped, or the new position of
// an instruction that stands for this one.
func (p *plan) compact(fate func(at, next id) id) {
	moved, next := make([]id, len(p.instrs)), id(0)
	for at := range p.instrs {
		in := &p.instrs[at]
		for i := range in.args {
			in.args[i].base = moved[in.args[i].base]
		}
		if moved[at] = fate(id(at), next); moved[at] == kept {
			moved[at], p.instrs[next] = next, *in
			next++
		}
	}
	p.instrs = p.instrs[:next]
	p.eachResult(func(x *Ref) { x.base = moved[x.base] })
}

// mergeEqual keeps one of each set of instructions that compute the same thing.
func (p *plan) mergeEqual() {
	table := make([]id, 2*len(p.instrs)+1) // open addressing; positions count from 1
	p.compact(func(at, next id) id {
		in := &p.instrs[at]
		if in.variable != nil || in.function != nil {
			return kept // a list reads each variable once, and functions cannot be compared
		}
		for slot := int(in.hash() % uint64(len(table))); ; slot = (slot + 1) % len(table) {
			if table[slot] == 0 {
				table[slot] = next + 1
				return kept
			}
			if in.equal(&p.instrs[table[slot]-1]) {
				return table[slot] - 1
			}
		}
	})
}

func (in *instr) hash() uint64 {
	h := mix(uint64(in.kind)<<8 | uint64(in.op) | uint64(in.n)<<16 ^ math.Float64bits(in.value))
	for _, x := range in.args {
		h = mix(h + uint64(x.base)<<32 + uint64(x.Offset))
		for _, d := range x.Dims {
			h = mix(h + uint64(d.Size)<<32 + uint64(d.Stride))
		}
	}
	return h
}

func (in *instr) equal(other *instr) bool {
	return in.kind == other.kind && in.op == other.op && in.n == other.n && in.integer == other.integer &&
		math.Float64bits(in.value) == math.Float64bits(other.value) &&
		slices.Equal(in.shape, other.shape) && slices.EqualFunc(in.args, other.args, Ref.equal) &&
		slices.EqualFunc(in.regions, other.regions, Ref.equal)
}

// knownValues lists the results, and the arguments of live instructions, that no run can change.
func (p *plan) knownValues() (known []Ref) {
	visit := func(x *Ref) {
		if in := &p.instrs[x.base]; !in.live && !in.kind.isLeaf() {
			known = append(known, *x)
		}
	}
	p.eachResult(visit)
	for at := range p.instrs {
		if in := &p.instrs[at]; in.live {
			for i := range in.args {
				visit(&in.args[i])
			}
		}
	}
	return known
}

// foldConstants computes now what is the same on every run.
func (p *plan) foldConstants() {
	known := p.knownValues()
	if len(known) == 0 {
		return
	}
	e := newEvaluator(p.List)
	for at := range p.instrs {
		if in := &p.instrs[at]; in.kind == data {
			e.bind(id(at), p.arrays[in.n])
		}
	}
	if e.Eval(Draws{}, known...) != nil {
		return // each run will meet the failure, and report it
	}
	for _, x := range known {
		if in := &p.instrs[x.base]; in.kind != data {
			value := p.precision.Zeros(in.size)
			value.CopyFrom(e.frame.buffers[x.base])
			*in = instr{kind: data, integer: in.integer, size: in.size, shape: in.shape, n: p.addArray(value)}
		}
	}
}

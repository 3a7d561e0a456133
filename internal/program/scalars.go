package program

import (
	"cmp"
	"slices"

	"github.com/adjoint/adjoint/internal/kernel"
)

// Code written one number at a time becomes vector instructions here.

const (
	leastTerms = 32 // in a chain of additions that becomes one reduction
	leastLanes = 8  // in a group of scalar instructions that becomes one vector instruction
)

func (in *instr) isScalar() bool { return in.kind == elementwise && in.size == 1 }

// rebuilding writes a new list from the old one, in which an instruction may become an element of another.
type rebuilding struct {
	*plan
	old   []instr
	moved []scalarRef
}

type scalarRef struct {
	base   id
	offset int32
}

func (p *plan) rebuild() *rebuilding {
	r := &rebuilding{p, p.instrs, make([]scalarRef, len(p.instrs))}
	p.instrs = nil
	return r
}

func (r *rebuilding) renumber(x *Ref) {
	to := r.moved[x.base]
	x.base, x.Offset = to.base, x.Offset+to.offset
}

func (r *rebuilding) keep(at id) {
	in := r.old[at]
	for i := range in.args {
		r.renumber(&in.args[i])
	}
	if in.kind == join || in.kind == scatter {
		in.args, in.regions = r.mergeRuns(in.args, in.regions)
	}
	r.moved[at] = scalarRef{base: r.push(&in)}
}

// flattenSums turns each long tree of scalar additions into one reduction, since a running sum
// makes each term wait for the one before.
func (p *plan) flattenSums() {
	isAdd := func(at id) bool { return p.instrs[at].isScalar() && p.instrs[at].op == kernel.Add }
	uses := make([]int32, len(p.instrs))
	p.eachResult(func(x *Ref) { uses[x.base]++ })
	for at := range p.instrs {
		for _, x := range p.instrs[at].args {
			uses[x.base]++
		}
	}
	// An addition is inner if its one use is by another, and root is the last of its tree.
	root, additions, found := make([]id, len(p.instrs)), make([]int32, len(p.instrs)), false
	for at := id(len(p.instrs) - 1); at >= 0; at-- {
		if !isAdd(at) {
			continue
		}
		root[at] = max(root[at], at)
		additions[root[at]]++
		found = found || additions[root[at]] >= leastTerms
		for _, x := range p.instrs[at].args {
			if isAdd(x.base) && uses[x.base] == 1 {
				root[x.base] = root[at]
			}
		}
	}
	if !found {
		return
	}
	r, terms := p.rebuild(), map[id][]Ref{}
	for at := range id(len(r.old)) {
		tree := root[at]
		if additions[tree] < leastTerms {
			r.keep(at)
			continue
		}
		for _, x := range r.old[at].args {
			if root[x.base] != tree {
				r.renumber(&x)
				terms[tree] = append(terms[tree], x)
			}
		}
		if at == tree {
			r.moved[at] = scalarRef{base: p.Reduce(kernel.Add, p.pack(terms[tree]), 1).base}
			delete(terms, tree)
		}
	}
	p.eachResult(r.renumber)
}

// groupScalars turns scalar instructions into the lanes of one vector instruction when they apply
// the same op to arguments that are alike in turn. Those are the same statement in the rounds of a
// loop, and none can depend on another.
func (p *plan) groupScalars() {
	type form struct {
		op   kernel.Op
		args [2]int32
	}
	const constants, leaves = 0, 1
	forms, formOf, counts := map[form]int32{}, make([]int32, len(p.instrs)), []int32{constants: 0, leaves: 0}
	for at := range p.instrs {
		in, number := &p.instrs[at], int32(len(counts))
		switch {
		case in.kind == constant:
			number = constants
		case in.kind.isLeaf() && in.size == 1:
			number = leaves
		case in.isScalar():
			f := form{op: in.op}
			for i, x := range in.args {
				f.args[i] = formOf[x.base]
			}
			if known, ok := forms[f]; ok {
				number = known
			} else {
				forms[f] = number
			}
		}
		if int(number) == len(counts) {
			counts = append(counts, 0)
		}
		formOf[at] = number
		counts[number]++
	}

	// A form is numbered after those of its arguments, so that order is a valid one.
	starts := make([]int32, len(counts)+1)
	for number, count := range counts {
		starts[number+1] = starts[number] + count
	}
	order := make([]id, len(p.instrs))
	for at, number := range formOf {
		order[starts[number]] = id(at)
		starts[number]++
	}
	r := p.rebuild()
	for _, count := range counts {
		lanes := order[:count]
		order = order[count:]
		if count >= leastLanes && r.old[lanes[0]].isScalar() {
			r.vectorise(lanes)
			continue
		}
		for _, at := range lanes {
			r.keep(at)
		}
	}
	p.eachResult(r.renumber)
}

func (r *rebuilding) vectorise(lanes []id) {
	first, last := &r.old[lanes[0]], &r.old[lanes[len(lanes)-1]]
	// A backward pass visits the rounds of a loop last to first.
	for i, a := range first.args {
		b := last.args[i]
		r.renumber(&a)
		r.renumber(&b)
		if a.base == b.base && a.Offset != b.Offset {
			if a.Offset > b.Offset {
				slices.Reverse(lanes)
			}
			break
		}
	}
	args := make([]Ref, len(first.args))
	for i := range args {
		elements := make([]Ref, len(lanes))
		for lane, at := range lanes {
			elements[lane] = r.old[at].args[i]
			r.renumber(&elements[lane])
		}
		args[i] = r.pack(elements)
	}
	vector := r.addElementwise(first.op, []int{len(lanes)}, args)
	for lane, at := range lanes {
		r.moved[at] = scalarRef{vector.base, int32(lane)}
	}
}

// pack returns a vector of the scalars: a view, if they are evenly spaced in one tensor.
func (p *plan) pack(elements []Ref) Ref {
	regions := make([]Ref, len(elements))
	for i := range regions {
		regions[i].Offset = int32(i)
	}
	shape := p.RowMajor(len(elements))
	if runLength(elements, regions) == len(elements) {
		x := elements[0]
		x.Dims = p.Strided([]int{len(elements)}, []int{int(elements[1].Offset - x.Offset)})
		return x
	}
	elements, regions = p.mergeRuns(elements, regions)
	return p.assemble(join, shape, elements, regions)
}

// runLength returns how many of the first parts are scalars, evenly spaced in one tensor and in the result.
func runLength(parts []Ref, regions []Ref) int {
	n := 0
	for ; n < len(parts) && parts[n].Size() == 1 && parts[n].base == parts[0].base; n++ {
		if n > 1 && (parts[n].Offset-parts[n-1].Offset != parts[1].Offset-parts[0].Offset ||
			regions[n].Offset-regions[n-1].Offset != regions[1].Offset-regions[0].Offset) {
			break
		}
	}
	return n
}

// mergeRuns makes one strided part out of each run of scalar parts of a join or a scatter.
func (p *plan) mergeRuns(parts []Ref, regions []Ref) (mergedParts []Ref, mergedRegions []Ref) {
	if len(parts) < leastLanes {
		return parts, regions
	}
	order := make([]int32, len(parts))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(i, j int32) int {
		return cmp.Or(cmp.Compare(parts[i].base, parts[j].base), cmp.Compare(regions[i].Offset, regions[j].Offset), cmp.Compare(i, j))
	})
	parts, regions = permute(parts, order), permute(regions, order)
	for len(parts) > 0 {
		part, region, n := parts[0], regions[0], runLength(parts, regions)
		if n >= leastLanes {
			part.Dims = p.Strided([]int{n}, []int{int(parts[1].Offset - part.Offset)})
			region.Dims = p.Strided([]int{n}, []int{int(regions[1].Offset - region.Offset)})
		} else {
			n = 1
		}
		mergedParts, mergedRegions = append(mergedParts, part), append(mergedRegions, region)
		parts, regions = parts[n:], regions[n:]
	}
	return mergedParts, mergedRegions
}

func permute[T any](s []T, order []int32) []T {
	permuted := make([]T, len(s))
	for i, from := range order {
		permuted[i] = s[from]
	}
	return permuted
}

package program

import (
	"fmt"

	"github.com/adjoint/adjoint/internal/kernel"
)

// Signature says what a compiled program takes, gives and changes.
type Signature struct {
	Inputs  int
	Outputs []Ref
	Updates []Update
}

// Update overwrites a variable when a run ends. Every read in the run sees the old value.
type Update struct {
	Variable *Variable
	Value    Ref
}

// pass is one stage of compiling. Leaving out an optional one changes the answer by rounding at most.
type pass struct {
	name     string
	run      func(*plan)
	optional bool
}

// rewrites change the list.
var rewrites = []pass{
	{"prune", (*plan).prune, true},
	{"merge equal instructions", (*plan).mergeEqual, true},
	{"flatten sums", (*plan).flattenSums, true},
	{"group scalars", (*plan).groupScalars, true},
	{"fold constants", (*plan).foldConstants, true},
	{"prune again", (*plan).prune, true},
}

// scheduling follows them. From "write results" on the list is fixed, and each pass refines the schedule.
var scheduling = []pass{
	{"recompute cheap values", (*plan).recomputeCheap, true},
	{"write results", (*plan).writeResults, false},
	{"split work", (*plan).splitWork, true},
	{"share loops", (*plan).shareLoops, true},
	{"fuse elementwise", (*plan).fuseElementwise, true},
	{"order steps", (*plan).orderSteps, false},
	{"keep slabs local", (*plan).keepSlabsLocal, true},
	{"work in place", (*plan).workInPlace, true},
}

// plan is a program on its way through the passes.
type plan struct {
	*List
	Signature
	// arrays holds the values of data instructions, which name them by n.
	arrays []memory
	schedule
}

// Compile uses up the list.
func (e *Evaluator) Compile(s Signature) (Executable, error) {
	p, err := e.plan(s)
	if err != nil {
		return nil, err
	}
	return newExecutable(p), nil
}

func (e *Evaluator) plan(s Signature) (*plan, error) {
	p := &plan{List: e.list, Signature: s}
	for at := range p.instrs {
		if in := &p.instrs[at]; in.kind == data {
			in.n = p.addArray(e.frame.buffers[at])
		}
	}
	if err := p.run(rewrites); err != nil {
		return nil, err
	}
	return p, p.run(scheduling)
}

func (p *plan) run(passes []pass) error {
	for _, pass := range passes {
		pass.run(p)
		if err := p.verify(); err != nil {
			return fmt.Errorf("internal fault after the pass %q: %w", pass.name, err)
		}
	}
	return nil
}

func (p *plan) addArray(elements memory) int {
	p.arrays = append(p.arrays, elements)
	return len(p.arrays) - 1
}

// eachResult visits the tensors that the program exists to compute.
func (p *plan) eachResult(visit func(x *Ref)) {
	for i := range p.Outputs {
		visit(&p.Outputs[i])
	}
	for i := range p.Updates {
		visit(&p.Updates[i].Value)
	}
}

// writeResults gives each output a whole instruction of its own, which can then write straight
// into the caller's memory, and makes each update an instruction.
func (p *plan) writeResults() {
	copyOf := func(x Ref) Ref {
		return p.typedAs(p.addElementwise(kernel.Identity, x.Shape(), []Ref{x}), x)
	}
	taken := map[id]bool{}
	for i, x := range p.Outputs {
		if x.Size() == 0 {
			continue
		}
		x = p.contiguous(x)
		if in := &p.instrs[x.base]; taken[x.base] || in.kind.isLeaf() || in.size != x.Size() {
			x = copyOf(x)
		}
		p.Outputs[i], taken[x.base] = x, true
	}
	// Copies come before all updates, since two variables may swap values.
	for i, u := range p.Updates {
		if p.instrs[u.Value.base].kind == variable && u.Value.Size() > 0 {
			p.Updates[i].Value = copyOf(u.Value)
		}
	}
	for _, u := range p.Updates {
		if u.Value.Size() > 0 {
			at := copyOf(u.Value).base
			p.instrs[at].variable = u.Variable
		}
	}
	p.startSchedule()
}

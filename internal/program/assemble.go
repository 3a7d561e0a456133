package program

import (
	"slices"

	"github.com/adjoint/adjoint/internal/kernel"
)

// mostFused bounds a fused group, so that its routine fits the machine's slots: two waiting
// temporaries need two instructions to make them and one to use them.
const mostFused = min(3*kernel.MaxTemps/2, kernel.MaxOperands/3)

// beyondCaches is a size, in bytes, at which a result has left the caches before it is read.
const beyondCaches = 32 << 20

// assembler orders a group of elementwise instructions for the kernel's machine, so that each
// result is, where possible, still in the accumulator when it is needed.
type assembler struct {
	list     *List
	values   []groupValue
	operands []Ref
	code     []kernel.Step
	inUse    uint32 // a bit for each temporary
	held     int    // the value in the accumulator, or -1
}

// groupValue is a member of the group, while it is being assembled.
type groupValue struct {
	member
	in   *instr
	args [2]int // positions in the group, or -1 for what comes from outside it
	uses int    // by members that are not yet done
	done bool
	// Once saved, the value can be read from this slot.
	saved  bool
	source kernel.Source
	slot   int
}

func (a *assembler) assemble(l *List, group []member) {
	a.list, a.values, a.operands, a.code, a.inUse, a.held = l, a.values[:0], a.operands[:0], a.code[:0], 0, -1
	for _, m := range group {
		a.values = Extend(a.values)
		v := &a.values[len(a.values)-1]
		*v = groupValue{}
		v.member, v.in, v.args[0], v.args[1] = m, &l.instrs[m.id], -1, -1
		for i, x := range v.in.args {
			for j := range len(a.values) - 1 {
				if a.values[j].id == x.base {
					v.args[i] = j
					a.values[j].uses++
				}
			}
		}
	}
	for i := range a.values {
		if a.values[i].stored {
			a.compute(i)
		}
	}
}

// compute makes value i, unless it is done.
func (a *assembler) compute(i int) {
	if i < 0 || a.values[i].done {
		return
	}
	v := &a.values[i]
	for reader := a.waitingReader(i); reader >= 0; reader = a.waitingReader(i) {
		a.compute(reader)
	}
	a.compute(v.args[0])
	a.compute(v.args[1])
	if v.done {
		return // an update that followed its argument
	}
	a.emit(i)
	for j := i + 1; j < len(a.values); j++ {
		if u := &a.values[j]; u.in.variable != nil && u.args[0] == i && a.waitingReader(j) < 0 {
			a.emit(j)
		}
	}
}

// waitingReader returns a member that has yet to read the variable that value i overwrites, or -1.
func (a *assembler) waitingReader(i int) int {
	overwritten := a.values[i].in.variable
	if overwritten == nil {
		return -1
	}
	reads := func(x Ref) bool { return a.list.instrs[x.base].variable == overwritten }
	return slices.IndexFunc(a.values, func(v groupValue) bool { return !v.done && slices.ContainsFunc(v.in.args, reads) })
}

// emit writes the steps of value i, whose arguments are done.
func (a *assembler) emit(i int) {
	v := &a.values[i]
	first := 0
	if a.held >= 0 && a.held == v.args[1] && a.held != v.args[0] {
		first = 1
	}
	isHeld := a.held >= 0 && a.held == v.args[first]
	isCopy := v.in.op == kernel.Identity && v.stored
	if isHeld {
		a.values[a.held].uses--
	}
	if !isHeld || !isCopy {
		a.spill()
	}
	if !isHeld {
		a.code = append(a.code, kernel.Load(a.read(v, first)))
	}
	switch {
	case v.in.op.Binary():
		source, slot := a.read(v, 1-first)
		if first == 0 {
			a.code = append(a.code, kernel.Binary(v.in.op, source, slot))
		} else {
			a.code = append(a.code, kernel.Swapped(v.in.op, source, slot))
		}
	case v.in.op != kernel.Identity:
		a.code = append(a.code, kernel.Unary(v.in.op))
	}
	v.done = true
	if v.stored {
		v.saved, v.source, v.slot = true, kernel.Vector, a.operand(Ref{Dims: v.in.shape, base: v.id})
		a.code = append(a.code, kernel.Store(v.source, v.slot))
		if v.departs && v.uses == 0 && !isCopy && v.in.size >= a.list.precision.Within(beyondCaches) {
			a.code[len(a.code)-1] = kernel.StoreAway(v.slot)
		}
	}
	if !isHeld || !isCopy {
		a.release(v.args[first])
		a.held = i
	} else if original := &a.values[a.held]; !original.saved {
		original.saved, original.source, original.slot = true, v.source, v.slot
	}
}

// spill saves the accumulator if a later step needs it.
func (a *assembler) spill() {
	if a.held < 0 {
		return
	}
	if v := &a.values[a.held]; v.uses > 0 && !v.saved {
		v.saved, v.source, v.slot = true, kernel.Temp, 0
		for a.inUse>>v.slot&1 != 0 {
			v.slot++
		}
		a.inUse |= 1 << v.slot
		a.code = append(a.code, kernel.Store(v.source, v.slot))
	}
}

// read returns where argument i of v is to be found.
func (a *assembler) read(v *groupValue, i int) (kernel.Source, int) {
	if v.args[i] < 0 {
		x := v.in.args[i]
		if len(x.Dims) > 0 && x.Dims[len(x.Dims)-1].Stride == 0 {
			return kernel.Splat, a.operand(x)
		}
		return kernel.Vector, a.operand(x)
	}
	arg := &a.values[v.args[i]]
	arg.uses--
	a.release(v.args[i])
	return arg.source, arg.slot
}

// release frees the temporary of a value that nothing needs any more.
func (a *assembler) release(i int) {
	if i < 0 {
		return
	}
	if v := &a.values[i]; v.uses == 0 && v.saved && v.source == kernel.Temp {
		a.inUse &^= 1 << v.slot
	}
}

func (a *assembler) operand(x Ref) int {
	slot := slices.IndexFunc(a.operands, x.equal)
	if slot < 0 {
		slot, a.operands = len(a.operands), append(a.operands, x)
	}
	return slot
}

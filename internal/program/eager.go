package program

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/adjoint/adjoint/internal/kernel"
)

// Evaluator holds the values of a list. An instruction runs only when Eval asks for it, so one that
// nothing needs costs no arithmetic, and a chain of elementwise ones that is asked for at its end
// runs fused.
type Evaluator struct {
	list      *List
	frame     frame // a buffer for each instruction, nil until it has run
	memory    arena[float64]
	evaluated []id

	// What an Eval has to run.
	pending []id
	fusion  []fusion
	group   []member

	maker   stepMaker
	stage   stage
	batcher batcher
	book    *cookbook
}

// Mark is a position of an [Evaluator] and its list.
type Mark struct {
	list      listMark
	memory    arenaMark
	evaluated int
}

// NewEvaluator returns an evaluator with an empty list, in float32 if inSingle is set.
func NewEvaluator(inSingle bool) *Evaluator {
	if inSingle {
		return newEvaluator(&List{precision: single})
	}
	return newEvaluator(&List{precision: double})
}

// fusion says which fused group a pending instruction belongs to.
type fusion struct {
	pending bool
	wanted  bool // whether the result must outlast this Eval
	owner   id   // the instruction whose step computes this one, or undecided
	next    id   // the owner's next member, in order, up to the owner itself
	members int
}

const undecided id = -1

// mostRuns bounds how often an instruction is computed without being stored. Asking for each link
// of a long chain in turn would otherwise compute the chain again each time.
const mostRuns = 3

func newEvaluator(list *List) *Evaluator {
	e := &Evaluator{list: list}
	e.memory.allocate, e.maker.list, e.frame.precision = kernel.Aligned[float64], list, list.precision
	return e
}

// List returns the list whose values e holds.
func (e *Evaluator) List() *List { return e.list }

// Mark returns the present position.
func (e *Evaluator) Mark() Mark { return Mark{e.list.mark(), e.memory.arenaMark, len(e.evaluated)} }

// Rewind forgets all that was added or evaluated since the mark. The zero Mark is the start.
func (e *Evaluator) Rewind(m Mark) {
	for _, at := range e.evaluated[m.evaluated:] {
		e.frame.buffers[at] = memory{}
	}
	e.list.rewind(m.list)
	e.memory.arenaMark, e.evaluated = m.memory, e.evaluated[:m.evaluated]
}

func (e *Evaluator) bind(at id, buffer memory) {
	e.frame.buffers = Lengthen(e.frame.buffers, len(e.list.instrs))
	e.frame.buffers[at], e.evaluated = buffer, append(e.evaluated, at)
}

func (e *Evaluator) allocate(at id) memory {
	e.bind(at, e.take(e.list.instrs[at].size))
	return e.frame.buffers[at]
}

// take returns memory that is not nil, even for no elements.
func (e *Evaluator) take(elements int) memory {
	p := e.list.precision
	return kernel.FloatsOf(e.memory.take(padded(elements+1)/p.Within(8))).As(p.Precision, elements)
}

// Data copies an array into the list.
func (e *Evaluator) Data(src *Array, shape []int) Ref {
	in, x := e.list.add(data, e.list.RowMajor(shape...))
	e.frame.load(e.allocate(x.base), src)
	in.integer = src.Ints != nil
	return x
}

// Element returns the first element of a tensor that has been evaluated.
func (e *Evaluator) Element(x Ref) float64 {
	return e.list.precision.element(e.frame.buffers[x.base], int(x.Offset), e.list.IsInteger(x))
}

func (e *Evaluator) elements(x Ref) (memory, error) {
	x = e.list.contiguous(x)
	buffer, err := e.from(x)
	if err != nil {
		return memory{}, err
	}
	return buffer.Upto(x.Size()), nil
}

// from evaluates x, and returns its buffer from its first element on.
func (e *Evaluator) from(x Ref) (memory, error) {
	var buffer memory
	switch in := &e.list.instrs[x.base]; {
	case in.kind == variable && in.n == in.variable.Version:
		buffer = e.list.precision.share(&in.variable.Data)
	case in.kind == variable || int(x.base) >= len(e.frame.buffers) || e.frame.buffers[x.base].IsNil():
		if err := e.Eval(e.frame.draws, x); err != nil {
			return memory{}, err
		}
		fallthrough
	default:
		buffer = e.frame.buffers[x.base]
	}
	return buffer.From(int(x.Offset)), nil
}

// Read evaluates x and copies it into dst.
func (e *Evaluator) Read(dst *Array, x Ref) error {
	defer e.Rewind(e.Mark())
	src, err := e.elements(x)
	if err == nil {
		e.list.precision.unload(dst, src, e.list.IsInteger(x))
	}
	return err
}

// Borrow evaluates x and returns its elements, which the caller must not change or keep.
func (e *Evaluator) Borrow(x Ref) (borrowed Array, err error) {
	if e.list.IsInteger(x) {
		borrowed.Ints = make([]int32, x.Size())
		return borrowed, e.Read(&borrowed, x)
	}
	src, err := e.elements(x)
	return arrayOf(src), err
}

// Eval runs whatever the tensors need that has not run yet.
func (e *Evaluator) Eval(draws Draws, tensors ...Ref) error {
	e.frame.setDraws(draws)
	err := e.findPending(tensors)
	if err == nil && len(e.pending) > 0 {
		err = e.runPending()
	}
	e.forgetPending()
	return err
}

func (e *Evaluator) forgetPending() {
	for _, at := range e.pending {
		e.fusion[at].pending = false
	}
}

func (e *Evaluator) runPending() error {
	if e.fusePending(); e.isWorthBatching() {
		return e.runBatch()
	}
	for _, at := range e.pending {
		if e.fusion[at].owner == at {
			if err := e.run(at); err != nil {
				return err
			}
		}
	}
	return nil
}

// StaleError is the use of a variable's old value.
func StaleError(v *Variable) error {
	return fmt.Errorf("parameter %q was updated after this graph read it, so its old value is gone; call Reset before the next step", v.Name)
}

// findPending lists, in order, the instructions that must run, and binds the leaves that they read.
func (e *Evaluator) findPending(tensors []Ref) (err error) {
	e.frame.buffers = Lengthen(e.frame.buffers, len(e.list.instrs))
	e.fusion, e.pending = Lengthen(e.fusion, len(e.list.instrs)), e.pending[:0]
	need := func(x Ref, owner id) {
		switch in := &e.list.instrs[x.base]; {
		case e.list.Stale(x) != nil:
			err = StaleError(in.variable)
		case !e.frame.buffers[x.base].IsNil() || e.fusion[x.base].pending || in.kind == input:
		case in.kind == constant:
			e.allocate(x.base).Set(0, in.value)
		case in.kind == variable:
			e.bind(x.base, e.list.precision.share(&in.variable.Data))
		default:
			if in.runs = min(in.runs+1, mostRuns); in.runs == mostRuns {
				owner = x.base
			}
			e.pending = append(e.pending, x.base)
			e.fusion[x.base] = fusion{pending: true, wanted: owner == x.base, owner: owner, next: x.base}
		}
	}
	for _, x := range tensors {
		need(x, x.base)
	}
	for i := 0; i < len(e.pending); i++ {
		for _, x := range e.list.instrs[e.pending[i]].args {
			need(x, undecided)
		}
	}
	if len(e.pending) > 1 {
		slices.Reverse(e.pending) // which leaves them nearly in order
		slices.SortFunc(e.pending, cmp.Compare[id])
	}
	return err
}

// fusePending hands each elementwise instruction to the group of its consumers, if they are all in one.
func (e *Evaluator) fusePending() {
	for _, at := range slices.Backward(e.pending) {
		f, in := &e.fusion[at], &e.list.instrs[at]
		if owner := &e.fusion[f.owner]; f.owner != at && owner.members+1 < mostFused {
			f.next, owner.next = owner.next, at
			owner.members++
		} else {
			f.owner = at
		}
		for i, x := range in.args {
			switch arg := &e.fusion[x.base]; {
			case !arg.pending:
			case fusable(&e.list.instrs[x.base], in, i) && (arg.owner == undecided || arg.owner == f.owner):
				arg.owner = f.owner
			default:
				arg.owner = x.base
			}
		}
	}
}

// fusable reports whether the consumer takes, as argument i, the producer's elements one for one.
func fusable(producer, consumer *instr, i int) bool {
	return producer.kind == elementwise && consumer.kind == elementwise && slices.Equal(producer.shape, consumer.args[i].Dims)
}

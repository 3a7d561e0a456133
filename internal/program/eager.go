package program

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/adjoint/adjoint/internal/kernel"
)

// Evaluator holds the values of a list in one precision. An instruction runs only when Eval asks
// for it, so one that nothing needs costs no arithmetic, and a chain of elementwise ones that is
// asked for at its end runs fused.
type Evaluator interface {
	List() *List
	// Data copies an array into the list.
	Data(src *Array, shape []int) Ref
	// Eval runs whatever the tensors need that has not run yet.
	Eval(draws Draws, tensors ...Ref) error
	// Apply evaluates a built-in op at once, unless it is better appended to the list.
	Apply(op Named, args []Ref, lowerer Lowerer) (Outcome, error)
	// Element returns the first element of a tensor that has been evaluated.
	Element(x Ref) float64
	// Read evaluates x and copies it into dst.
	Read(dst *Array, x Ref) error
	// Borrow evaluates x and returns its elements, which the caller must not change or keep.
	Borrow(x Ref) (Array, error)
	Mark() Mark
	// Rewind forgets all that was added or evaluated since the mark. The zero Mark is the start.
	Rewind(m Mark)
	// Compile uses up the list.
	Compile(s Signature) (Executable, error)
	// Describe uses up the list, and says what Compile would make of it.
	Describe(s Signature) (Description, error)
}

// Outcome is what came of [Evaluator.Apply].
type Outcome struct {
	Result Ref
	Note   uint8
	Done   bool
}

// Mark is a position of an [Evaluator] and its list.
type Mark struct {
	list      listMark
	memory    arenaMark
	evaluated int
}

// NewEvaluator returns an evaluator with an empty list, in float32 if single is set.
func NewEvaluator(single bool) Evaluator {
	list := &List{single: single}
	if single {
		return newEvaluator[float32](list)
	}
	return newEvaluator[float64](list)
}

type evaluator[T kernel.Float] struct {
	agenda
	frame        frame[T] // a buffer for each instruction, nil until it has run
	memory       arena[T]
	evaluated    []id
	maker        typedMaker[T]
	stage        stage[T]
	book         *cookbook[T]
	batches      []batch[T] // the latest first
	batchBuffers [][]T
}

// agenda is what an Eval has to run, apart from its values.
type agenda struct {
	list    *List
	batcher batcher
	pending []id
	fusion  []fusion
	group   []member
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

func newEvaluator[T kernel.Float](list *List) *evaluator[T] {
	e := &evaluator[T]{agenda: agenda{list: list}}
	e.memory.allocate, e.maker.list = kernel.Aligned[T], list
	return e
}

func (e *evaluator[T]) List() *List { return e.list }

func (e *evaluator[T]) Mark() Mark { return Mark{e.list.mark(), e.memory.arenaMark, len(e.evaluated)} }

func (e *evaluator[T]) Rewind(m Mark) {
	for _, at := range e.evaluated[m.evaluated:] {
		e.frame.buffers[at] = nil
	}
	e.list.rewind(m.list)
	e.memory.arenaMark, e.evaluated = m.memory, e.evaluated[:m.evaluated]
}

func (e *evaluator[T]) bind(at id, buffer []T) {
	e.frame.buffers = Lengthen(e.frame.buffers, len(e.list.instrs))
	e.frame.buffers[at], e.evaluated = buffer, append(e.evaluated, at)
}

func (e *evaluator[T]) allocate(at id) []T {
	size := e.list.instrs[at].size
	e.bind(at, e.memory.take(padded(size + 1))[:size]) // not nil, even when it is empty
	return e.frame.buffers[at]
}

func (e *evaluator[T]) Data(src *Array, shape []int) Ref {
	in, x := e.list.add(data, e.list.RowMajor(shape...))
	load(e.allocate(x.base), src)
	in.integer = src.Ints != nil
	return x
}

func (e *evaluator[T]) Element(x Ref) float64 {
	v := e.frame.buffers[x.base][x.Offset]
	if e.list.IsInteger(x) {
		return float64(decode(v))
	}
	return float64(v)
}

func (e *evaluator[T]) elements(x Ref) ([]T, error) {
	x = e.list.contiguous(x)
	if err := e.Eval(Draws{}, x); err != nil {
		return nil, err
	}
	return e.frame.buffers[x.base][x.Offset:][:x.Size()], nil
}

func (e *evaluator[T]) Read(dst *Array, x Ref) error {
	defer e.Rewind(e.Mark())
	src, err := e.elements(x)
	if err == nil {
		unload(dst, src, e.list.IsInteger(x))
	}
	return err
}

func (e *evaluator[T]) Borrow(x Ref) (borrowed Array, err error) {
	if e.list.IsInteger(x) {
		borrowed.Ints = make([]int32, x.Size())
		return borrowed, e.Read(&borrowed, x)
	}
	*Field[T](&borrowed), err = e.elements(x)
	return borrowed, err
}

func (e *evaluator[T]) Eval(draws Draws, tensors ...Ref) error {
	e.frame.draws = draws
	err := e.findPending(tensors)
	if err == nil {
		err = e.runPending()
	}
	e.forgetPending()
	return err
}

func (e *agenda) forgetPending() {
	for _, at := range e.pending {
		e.fusion[at].pending = false
	}
}

func (e *evaluator[T]) runPending() error {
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
func (e *evaluator[T]) findPending(tensors []Ref) (err error) {
	e.frame.buffers = Lengthen(e.frame.buffers, len(e.list.instrs))
	e.fusion, e.pending = Lengthen(e.fusion, len(e.list.instrs)), e.pending[:0]
	need := func(x Ref, owner id) {
		switch in := &e.list.instrs[x.base]; {
		case e.list.Stale(x) != nil:
			err = StaleError(in.variable)
		case e.frame.buffers[x.base] != nil || e.fusion[x.base].pending || in.kind == input:
		case in.kind == constant:
			e.allocate(x.base)[0] = T(in.value)
		case in.kind == variable:
			e.bind(x.base, *Field[T](&in.variable.Data))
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
	slices.Reverse(e.pending) // which leaves them nearly in order
	slices.SortFunc(e.pending, cmp.Compare[id])
	return err
}

// fusePending hands each elementwise instruction to the group of its consumers, if they are all in one.
func (e *agenda) fusePending() {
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

// run runs the group that an instruction owns.
func (e *evaluator[T]) run(owner id) error {
	e.allocate(owner)
	e.maker.rewind()
	e.prepare(&e.stage, owner)
	err := e.frame.runStage(&e.stage)
	if err != nil {
		e.frame.buffers[owner] = nil // it has not been evaluated after all
	}
	return err
}

// stage is a phase of one step, with the memory that describes it.
type stage[T kernel.Float] struct {
	phase[T]
	owner          id
	partials, sums int

	loop  [1]loop[T]
	step  [1]linkedStep[T]
	specs stepRoom[T]
}

// prepare makes the stage of the group that an instruction owns.
func (e *evaluator[T]) prepare(s *stage[T], owner id) {
	l := &s.loop[0]
	l.steps, e.maker.partials, e.maker.sums = s.step[:0], 0, 0
	cut := e.takeGroup(owner, &l.pace)
	e.maker.add(l, &s.specs, e.group, cut)
	s.loops, s.shares, s.owner, s.partials, s.sums = s.loop[:], l.shares, owner, e.maker.partials, e.maker.sums
}

func (f *frame[T]) runStage(s *stage[T]) error {
	f.reserve(0, s.partials, s.sums)
	return f.run(&s.phase)
}

// takeGroup takes in hand the group that an instruction owns, and paces its loop.
func (e *agenda) takeGroup(owner id, p *pace) split {
	e.group = e.group[:0]
	for at := e.fusion[owner].next; at != owner; at = e.fusion[at].next {
		e.group = append(e.group, member{id: at})
	}
	e.group = append(e.group, member{id: owner, stored: true})

	s, cost := whole, 0.0
	for _, m := range e.group {
		cost += e.list.instrs[m.id].cost()
	}
	work := workload{cost: cost}
	if sharesFor(cost) > 1 {
		s, work = e.split(), workload{}
		for _, m := range e.group {
			work.count(e.list, &e.list.instrs[m.id], s, m.stored)
		}
	}
	p.set(work, s.rows, 1, e.list.elementBytes())
	return s
}

// split cuts the group in hand into rows that suit all of its members.
func (e *agenda) split() split {
	s := e.list.naturalSplit(&e.list.instrs[e.group[0].id])
	for _, m := range e.group[1:] {
		s.rows = min(s.rows, e.list.instrs[m.id].extent(byRows))
	}
	return s
}

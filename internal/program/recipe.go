package program

import (
	"math"
)

// An eager graph meets the same ops on the same shapes again and again, and on small tensors making
// their steps takes longer than running them. So the steps are kept as a recipe. The first call
// follows the recipe too, and the bits never depend on what ran before.

// mostRecipeInstrs bounds a cookbook. A full one starts again, and keeps its memory.
const mostRecipeInstrs = 4096

// Sealed is a type that only this module can name, so only it can have a method that takes one.
type Sealed struct{}

// Lowerer turns an op into instructions that depend only on the op and its arguments' layouts.
type Lowerer interface {
	// Lower returns the result, and a note that is kept with the recipe.
	Lower(l *List, op Named, args []Ref) (result Ref, note uint8)
}

// Named is an op, which must be comparable.
type Named interface{ Name() string }

type recipeKey struct {
	op Named
	// layouts has, for each argument, its rank and flags, its value if that matters, and its axes. Its
	// length makes the key 128 bytes, the most that a map holds without an allocation.
	layouts [28]int32
}

type recipe struct {
	result     Ref
	inputs     id    // the first of the stand-ins for the arguments
	first, end int32 // its stages; none if the op is better left to Eval
	note       uint8
}

// cookbook holds recipes. Their instructions are in a list of its own, which outlives Rewind.
type cookbook struct {
	*Evaluator
	recipes  map[recipeKey]recipe
	stages   []*stage
	standIns []Ref
}

// Outcome is what came of [Evaluator.Apply].
type Outcome struct {
	Result Ref
	Note   uint8
	Done   bool
}

// Apply evaluates an op at once, unless it is better appended to the list.
func (e *Evaluator) Apply(op Named, args []Ref, lowerer Lowerer) (Outcome, error) {
	key := recipeKey{op: op}
	if !e.list.describeLayouts(key.layouts[:], args) {
		return Outcome{}, nil
	}
	if e.book == nil {
		e.book = &cookbook{Evaluator: newEvaluator(&List{precision: e.list.precision}), recipes: map[recipeKey]recipe{}}
	}
	r, known := e.book.recipes[key]
	if !known {
		r = e.book.learn(e.list, op, args, lowerer)
		e.book.recipes[key] = r
	}
	if r.first == r.end {
		return Outcome{}, nil
	}
	result, err := e.follow(&r, args)
	return Outcome{result, r.note, true}, err
}

// describeLayouts writes all that instructions on the arguments may depend on, if that fits.
func (l *List) describeLayouts(key []int32, args []Ref) bool {
	for _, x := range args {
		in := &l.instrs[x.base]
		if len(key) < 2+2*len(x.Dims) {
			return false
		}
		key[0] = int32(len(x.Dims)+1) << 3
		for i, flag := range [...]bool{in.integer, in.weight, in.maySimplify()} {
			if flag {
				key[0] |= 1 << i
			}
		}
		if in.maySimplify() {
			key[1] = int32(math.Float32bits(float32(in.value)))
		}
		key = key[2:]
		for _, d := range x.Dims {
			if d.Size == 0 || d.Stride < 0 {
				return false
			}
			key[0], key[1], key = int32(d.Size), int32(d.Stride), key[2:]
		}
	}
	return true
}

// standIn returns a tensor that is laid out as x is in another list, but from the start of its buffer.
func (l *List) standIn(other *List, x Ref) (own Ref) {
	if source := &other.instrs[x.base]; source.maySimplify() {
		own = l.Constant(source.value)
	} else {
		_, last := x.Reach()
		own = l.Input(0, []int{last + 1 - int(x.Offset)}, source.integer)
		l.instrs[own.base].weight = source.weight
	}
	own.Dims = l.dims.clone(x.Dims)
	return own
}

func (b *cookbook) learn(caller *List, op Named, args []Ref, lowerer Lowerer) (r recipe) {
	if len(b.list.instrs) > mostRecipeInstrs {
		b.Rewind(Mark{})
		b.maker.rewind()
		clear(b.frame.buffers)
		clear(b.recipes)
		b.stages = b.stages[:0]
	}
	r.inputs, b.standIns = id(len(b.list.instrs)), b.standIns[:0]
	for _, x := range args {
		b.standIns = append(b.standIns, b.list.standIn(caller, x))
	}
	r.result, r.note = lowerer.Lower(b.list, op, b.standIns)
	_ = b.findPending([]Ref{r.result}) // only a variable can fail, and this list has none
	defer b.forgetPending()
	if b.fusePending(); b.isWorthBatching() {
		return r
	}
	r.first = int32(len(b.stages))
	if cut, ok := b.splitPending(); ok {
		b.prepareLoop(b.nextStage(), cut)
	} else {
		for _, at := range b.pending {
			if b.fusion[at].owner == at {
				b.prepareGroup(b.nextStage(), at)
			}
		}
	}
	r.end = int32(len(b.stages))
	return r
}

func (b *cookbook) nextStage() *stage {
	b.stages = Extend(b.stages)
	return room(&b.stages[len(b.stages)-1])
}

// follow runs a recipe. Its result joins the list as data, and what it needed on the way is let go.
func (e *Evaluator) follow(r *recipe, args []Ref) (Ref, error) {
	book, made := e.book, &e.book.list.instrs[r.result.base]
	buffers := book.frame.buffers
	defer clear(buffers[r.inputs:][:len(args)])
	for i, x := range args {
		buffer, err := e.from(x)
		if err != nil {
			return Ref{}, err
		}
		buffers[int(r.inputs)+i] = buffer
	}
	in, result := e.list.add(data, e.list.RowMajor(made.size))
	in.integer, result.Dims, result.Offset = made.integer, e.list.dims.clone(r.result.Dims), r.result.Offset
	buffers[r.result.base] = e.allocate(result.base)

	var err error
	afterResult := e.memory.arenaMark
	e.frame.buffers, buffers = buffers, e.frame.buffers
	for _, s := range book.stages[r.first:r.end] {
		for _, at := range s.owners {
			if at != r.result.base {
				e.frame.buffers[at] = e.take(book.list.instrs[at].size)
			}
		}
		if err = e.frame.runStage(s); err != nil {
			break
		}
	}
	e.frame.buffers, e.memory.arenaMark = buffers, afterResult
	return result, err
}

package program

import "slices"

// When an eager graph asks for much work at once, as a backward pass or a softmax of a large tensor
// does, that work is compiled like any program, and the program is kept for the next time. Whether
// that happens depends on the work alone, so the bits never depend on what ran before.

const (
	batchCost   = 200_000 // the work for each instruction that outweighs compiling it
	mostBatches = 32
)

// batch is a compiled set of pending instructions. Everything that they read is an input.
type batch struct {
	key     []int // all that the program depends on
	program *executable
}

// batcher is an evaluator's batches, and its scratch for finding and running one.
type batcher struct {
	known           []batch // the latest first
	buffers         []memory
	key             []int
	numbers         []int32 // of each instruction within the batch, counting from 1
	inputs, outputs []id
}

func (e *Evaluator) isWorthBatching() bool {
	if len(e.pending) < 2 {
		return false
	}
	cost, steps := 0.0, 0
	for _, at := range e.pending {
		in := &e.list.instrs[at]
		if in.function != nil || in.kind == uniform {
			return false
		}
		if cost += in.cost(); e.fusion[at].owner == at {
			steps++
		}
	}
	return steps > 1 && cost >= batchCost*float64(len(e.pending))
}

func (e *Evaluator) runBatch() error {
	x, err := e.findBatch()
	if err != nil {
		return err
	}
	b, f, before := &e.batcher, &e.frame, e.Mark()
	b.buffers = append(b.buffers[:0], x.common...)
	for i, at := range b.inputs {
		b.buffers[firstPort+i] = f.buffers[at]
	}
	for i, at := range b.outputs {
		b.buffers[firstPort+len(b.inputs)+i] = e.allocate(at)
	}
	afterOutputs := e.memory.arenaMark
	b.buffers[scratchBuffer] = e.take(x.sizes.scratch)
	f.reserve(&x.sizes)

	f.buffers, b.buffers = b.buffers, f.buffers
	err = f.runAll(x.phases)
	f.buffers, b.buffers = b.buffers, f.buffers
	if e.memory.arenaMark = afterOutputs; err != nil {
		e.Rewind(before)
	}
	return err
}

// findBatch returns the program for the pending instructions, and lists its inputs and outputs.
func (e *Evaluator) findBatch() (*executable, error) {
	b := &e.batcher
	e.describePending()
	defer e.forgetNumbers()
	i := slices.IndexFunc(b.known, func(known batch) bool { return slices.Equal(known.key, b.key) })
	if i < 0 {
		p, err := e.planPending()
		if err != nil {
			return nil, err
		}
		b.known = append(b.known[:min(len(b.known), mostBatches-1)], batch{slices.Clone(b.key), newExecutable(p)})
		i = len(b.known) - 1
	}
	found := b.known[i]
	copy(b.known[1:], b.known[:i])
	b.known[0] = found
	return found.program, nil
}

func (e *Evaluator) forgetNumbers() {
	b := &e.batcher
	for _, at := range b.inputs {
		b.numbers[at] = 0
	}
	for _, at := range e.pending {
		b.numbers[at] = 0
	}
}

// describePending numbers the inputs and then the pending instructions, and writes the key.
func (e *Evaluator) describePending() {
	b, instrs := &e.batcher, e.list.instrs
	b.key, b.inputs, b.outputs, b.numbers = b.key[:0], b.inputs[:0], b.outputs[:0], Lengthen(b.numbers, len(instrs))
	for _, at := range e.pending {
		for _, x := range instrs[at].args {
			if in := &instrs[x.base]; !e.fusion[x.base].pending && b.numbers[x.base] == 0 {
				b.inputs = append(b.inputs, x.base)
				b.numbers[x.base] = int32(len(b.inputs))
				b.write(in.size, int(in.kind))
			}
		}
	}
	b.write(-1)
	for i, at := range e.pending {
		in := &instrs[at]
		b.numbers[at] = int32(len(b.inputs) + i + 1)
		b.write(int(in.kind), int(in.op), in.n, len(in.args))
		b.writeRef(Ref{Dims: in.shape})
		for _, x := range in.args {
			b.write(int(b.numbers[x.base]))
			b.writeRef(x)
		}
		for _, region := range in.regions {
			b.writeRef(region)
		}
	}
	b.write(-1)
	for _, at := range e.pending {
		if e.fusion[at].wanted {
			b.outputs = append(b.outputs, at)
			b.write(int(b.numbers[at]))
		}
	}
}

// write adds to the key. Inlined at each call, it would make the binary larger for nothing.
//
//go:noinline
func (b *batcher) write(numbers ...int) { b.key = append(b.key, numbers...) }

func (b *batcher) writeRef(x Ref) {
	b.write(int(x.Offset), len(x.Dims))
	for _, d := range x.Dims {
		b.write(d.Size, d.Stride)
	}
}

// planPending copies the pending instructions into a list that outlives this one, and plans that.
func (e *Evaluator) planPending() (*plan, error) {
	b, l := &e.batcher, &List{precision: e.list.precision, multiplier: e.list.multiplier, routines: e.list.routines}
	for i, at := range b.inputs {
		source := &e.list.instrs[at]
		l.Input(i, []int{source.size}, false)
		l.instrs[i].weight = source.weight
	}
	own := func(x Ref) Ref { return Ref{l.dims.clone(x.Dims), x.Offset, b.numbers[x.base] - 1} }
	for _, at := range e.pending {
		source := &e.list.instrs[at]
		args, regions := slices.Clone(source.args), slices.Clone(source.regions)
		for i, x := range args {
			args[i] = own(x)
		}
		for i, region := range regions {
			regions[i].Dims = l.dims.clone(region.Dims)
		}
		in, _ := l.add(source.kind, l.dims.clone(source.shape), args...)
		in.op, in.n, in.regions = source.op, source.n, regions
	}
	s := Signature{Inputs: len(b.inputs)}
	for _, at := range b.outputs {
		s.Outputs = append(s.Outputs, own(Ref{Dims: e.list.instrs[at].shape, base: at}))
	}
	p := &plan{List: l, Signature: s}
	p.mergeEqual()
	return p, p.run(scheduling)
}

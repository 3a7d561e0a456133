package program

import (
	"slices"

	"github.com/adjoint/adjoint/internal/kernel"
)

// When an eager graph asks for much work at once, as a backward pass or a softmax of a large tensor
// does, that work is compiled like any program, and the program is kept for the next time. Whether
// that happens depends on the work alone, so the bits never depend on what ran before.

const (
	batchCost   = 200_000 // the work for each instruction that outweighs compiling it
	mostBatches = 32
)

// batch is a compiled set of pending instructions. Everything that they read is an input.
type batch[T kernel.Float] struct {
	key []int // all that the program depends on
	*executable[T]
}

// batcher is an evaluator's scratch for finding a batch.
type batcher struct {
	key             []int
	numbers         []int32 // of each instruction within the batch, counting from 1
	inputs, outputs []id
}

func (e *agenda) isWorthBatching() bool {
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

func (e *evaluator[T]) runBatch() error {
	x, err := e.findBatch()
	if err != nil {
		return err
	}
	b, f, before := &e.batcher, &e.frame, e.Mark()
	e.batchBuffers = append(e.batchBuffers[:0], x.common...)
	for i, at := range b.inputs {
		e.batchBuffers[firstPort+i] = f.buffers[at]
	}
	for i, at := range b.outputs {
		e.batchBuffers[firstPort+len(b.inputs)+i] = e.allocate(at)
	}
	afterOutputs := e.memory.arenaMark
	e.batchBuffers[scratchBuffer] = e.memory.take(padded(x.sizes.scratch))
	f.reserve(x.sizes.local, x.sizes.partials, x.sizes.sums)

	f.buffers, e.batchBuffers = e.batchBuffers, f.buffers
	err = f.runAll(x.phases)
	f.buffers, e.batchBuffers = e.batchBuffers, f.buffers
	if e.memory.arenaMark = afterOutputs; err != nil {
		e.Rewind(before)
	}
	return err
}

// findBatch returns the program for the pending instructions, and lists its inputs and outputs.
func (e *evaluator[T]) findBatch() (*executable[T], error) {
	b := &e.batcher
	e.describePending()
	defer e.forgetNumbers()
	i := slices.IndexFunc(e.batches, func(known batch[T]) bool { return slices.Equal(known.key, b.key) })
	if i < 0 {
		p, err := e.planPending()
		if err != nil {
			return nil, err
		}
		e.batches = append(e.batches[:min(len(e.batches), mostBatches-1)], batch[T]{slices.Clone(b.key), newExecutable[T](p)})
		i = len(e.batches) - 1
	}
	found := e.batches[i]
	copy(e.batches[1:], e.batches[:i])
	e.batches[0] = found
	return found.executable, nil
}

func (e *agenda) forgetNumbers() {
	b := &e.batcher
	for _, at := range b.inputs {
		b.numbers[at] = 0
	}
	for _, at := range e.pending {
		b.numbers[at] = 0
	}
}

// describePending numbers the inputs and then the pending instructions, and writes the key.
func (e *agenda) describePending() {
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
func (e *agenda) planPending() (*plan, error) {
	b, l := &e.batcher, &List{single: e.list.single, multiplier: e.list.multiplier, routines: e.list.routines}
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
	return p, p.runPasses()
}

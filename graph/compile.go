package graph

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/adjoint/adjoint/internal/program"
)

// Func is a function of nodes. in[0].Graph() is the graph that it runs on.
type Func func(in []Node) []Node

// Program is a compiled function. One that updates no parameter is safe for concurrent use; one
// that does runs one call at a time.
type Program struct {
	f Func
	settings
	// variants is replaced and never changed, so that a run finds its own without a lock.
	variants atomic.Pointer[[]*variant]
	// exclusive is held while f is recorded, which reads the parameters' versions, and during a run that updates them.
	exclusive sync.Mutex
	stream    struct {
		sync.Mutex
		program.Draws
	}
}

// mostVariants bounds the sets of input shapes that a program keeps compiled.
const mostVariants = 32

// variant is a program compiled for one set of input shapes.
type variant struct {
	program.Executable
	inputs, outputs []port
	updated         []*Param
	draws           int
	used            atomic.Bool // since the cache last looked for one to drop
}

type port struct {
	shape   []int
	integer bool
}

func portOf(t *Tensor) port { return port{slices.Clone(t.shape), t.data.Ints != nil} }

func (p port) String() string {
	if p.integer {
		return fmt.Sprint("integers of shape ", p.shape)
	}
	return fmt.Sprint("floats of shape ", p.shape)
}

func (p port) fits(t *Tensor) bool {
	return t.isMade() && slices.Equal(p.shape, t.shape) && p.integer == (t.data.Ints != nil)
}

// recording collects the updates of a function that is being recorded.
type recording struct {
	updates []program.Update
	params  []*Param
	seen    map[*Param]bool
}

func (r *recording) update(p *Param, value program.Ref) {
	if r.seen[p] {
		fail("Update", "parameter %q is updated twice in one compiled function", p.Name())
	}
	r.updates, r.params, r.seen[p] = append(r.updates, program.Update{Variable: &p.variable, Value: value}), append(r.params, p), true
}

// Compile turns f into a program that gives the same answers, to rounding, many times faster.
//
// Go variables that f captures are frozen: f runs only to be recorded, once for each set of input
// shapes, so whatever is to change between runs must be an input or a [Param]. For the same reason
// f cannot read a value that depends on one of those, and gets [ErrLiveValue] if it tries.
//
// f may take gradients, update parameters, draw random numbers and apply its own ops. The program
// is float64 unless an option says otherwise, and keeps its 32 latest sets of shapes compiled.
func Compile(f Func, options ...Option) *Program {
	p := &Program{f: f, settings: settingsOf(options)}
	p.variants.Store(new([]*variant))
	p.Reseed(p.seed)
	return p
}

// Reseed starts the program's random stream again. It then draws what an eager graph would.
func (p *Program) Reseed(seed Seed) {
	p.stream.Lock()
	defer p.stream.Unlock()
	p.stream.Draws = program.Draws{Seed: uint64(seed)}
}

// Run runs the program and returns its outputs. Inputs in the program's precision are read in
// place, and others are converted. If the run fails, no parameter has changed.
func (p *Program) Run(in ...*Tensor) (out []*Tensor, err error) {
	defer catch(&err)
	v := p.variantFor(in)
	results := make([]*Tensor, len(v.outputs))
	for i, output := range v.outputs {
		results[i] = zerosOf(p.precision, output.shape, output.integer)
	}
	p.run(v, results, in)
	return results, nil
}

// RunInto is [Program.Run] with no allocation. It writes the outputs into tensors of the right
// shapes, which may be the inputs themselves.
func (p *Program) RunInto(out []*Tensor, in ...*Tensor) (err error) {
	defer catch(&err)
	v := p.variantFor(in)
	if len(out) != len(v.outputs) {
		fail("RunInto", "the function has %d outputs, but there are %d tensors for them", len(v.outputs), len(out))
	}
	for i, output := range v.outputs {
		if !output.fits(out[i]) {
			requireTensor("RunInto", out[i])
			fail("RunInto", "output %d holds %v, but its tensor holds %v", i, output, portOf(out[i]))
		}
	}
	p.run(v, out, in)
	return nil
}

// RunOn runs the program on the values of nodes, for its updates alone. On an eager graph it runs
// compiled, with no copy. Within another compiled function it becomes part of that one. So an
// optimizer can be written once with ops, and always runs fused.
func (p *Program) RunOn(in ...Node) {
	if len(in) == 0 {
		fail("RunOn", "there are no nodes to run on")
	}
	g := graphOf("RunOn", in[0], in[1:]...)
	if g.recording != nil {
		refuseOutputs(len(p.f(slices.Clone(in))))
		return
	}
	g.borrowed = program.Lengthen(g.borrowed, len(in))
	for i, n := range in {
		if g.borrowed[i] == nil {
			g.borrowed[i] = new(Tensor)
		}
		data, err := g.values.Borrow(g.tensorOf("RunOn", n.at))
		check("RunOn", err)
		*g.borrowed[i] = Tensor{n.appendShape(g.borrowed[i].shape[:0]), data}
	}
	v := p.variantFor(g.borrowed[:len(in)])
	refuseOutputs(len(v.outputs))
	p.run(v, nil, g.borrowed[:len(in)])
}

func refuseOutputs(n int) {
	if n > 0 {
		fail("RunOn", "the function returns %d outputs, which would be lost; use Run", n)
	}
}

func (p *Program) run(v *variant, out, in []*Tensor) {
	if len(v.updated) > 0 {
		p.exclusive.Lock()
		defer p.exclusive.Unlock()
	}
	var draws program.Draws
	if v.draws > 0 {
		p.stream.Lock()
		draws = p.stream.Draws
		p.stream.Next += uint64(v.draws)
		p.stream.Unlock()
	}
	run := v.Start()
	for i, t := range in {
		run.SetInput(i, &t.data)
	}
	for i, t := range out {
		run.SetOutput(i, &t.data)
	}
	check("Run", run.Finish(draws))
	for _, param := range v.updated {
		param.variable.Version++
	}
}

func (p *Program) cached(in []*Tensor) *variant {
	for _, v := range *p.variants.Load() {
		if slices.EqualFunc(v.inputs, in, port.fits) {
			if !v.used.Load() {
				v.used.Store(true)
			}
			return v
		}
	}
	return nil
}

func (p *Program) variantFor(in []*Tensor) *variant {
	if v := p.cached(in); v != nil {
		return v
	}
	p.exclusive.Lock()
	defer p.exclusive.Unlock()
	if v := p.cached(in); v != nil {
		return v
	}
	v, g, signature := p.record(in)
	var err error
	v.Executable, err = g.values.Compile(signature)
	check("Compile", err)

	kept := slices.Clone(*p.variants.Load())
	if len(kept) == mostVariants {
		oldest := max(0, slices.IndexFunc(kept, func(v *variant) bool { return !v.used.Swap(false) }))
		kept = slices.Concat(kept[oldest+1:], kept[:oldest])
	}
	kept = append(kept, v)
	p.variants.Store(&kept)
	return v
}

// record runs the function on a graph that computes nothing.
func (p *Program) record(in []*Tensor) (*variant, *Graph, program.Signature) {
	g, v, nodes := newGraph(p.settings), &variant{}, make([]Node, len(in))
	g.recording, g.deferring = &recording{seen: map[*Param]bool{}}, 1
	for i, t := range in {
		if !t.isMade() {
			fail("Run", "input %d is nil or the zero Tensor", i)
		}
		v.inputs = append(v.inputs, portOf(t))
		nodes[i] = g.leaf("input", g.list.Input(i, t.shape, t.data.Ints != nil))
	}
	signature := program.Signature{Inputs: len(in)}
	for _, n := range p.f(nodes) {
		if !g.owns(n) {
			g.reject("Compile", n)
		}
		v.outputs = append(v.outputs, port{n.Shape(), n.IsInteger()})
		signature.Outputs = append(signature.Outputs, g.tensorOf("Compile", n.at))
	}
	signature.Updates, v.updated, v.draws = g.recording.updates, g.recording.params, g.draws
	g.generation++ // the list is about to be used up
	return v, g, signature
}

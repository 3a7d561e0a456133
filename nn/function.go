package nn

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/adjoint/adjoint/graph"
)

// function runs compiled, or eagerly once it has been seen to branch on values. It is safe
// for concurrent use if it updates nothing and is never reseeded.
type function struct {
	body     graph.Func
	program  *graph.Program
	branches atomic.Bool
	graphs   sync.Pool
	seed     graph.Seed
}

func newFunction(body graph.Func, options ...graph.Option) *function {
	f := &function{body: body, program: graph.Compile(body, options...)}
	f.graphs.New = func() any { return graph.New(options...) }
	return f
}

func (f *function) reseed(seed graph.Seed) {
	f.seed = seed
	f.program.Reseed(seed)
}

// run leaves the results in *out, whose tensors it makes if that is nil.
func (f *function) run(out *[]*graph.Tensor, in []*graph.Tensor) error {
	if err := f.runCompiled(out, in); !errors.Is(err, graph.ErrLiveValue) {
		return err
	}
	return f.runEager(out, in)
}

func (f *function) runCompiled(out *[]*graph.Tensor, in []*graph.Tensor) (err error) {
	switch {
	case f.branches.Load():
		return graph.ErrLiveValue
	case *out == nil:
		*out, err = f.program.Run(in...)
	default:
		err = f.program.RunInto(*out, in...)
	}
	if errors.Is(err, graph.ErrLiveValue) {
		f.branches.Store(true)
	}
	return err
}

func (f *function) runEager(out *[]*graph.Tensor, in []*graph.Tensor) error {
	g := f.graphs.Get().(*graph.Graph)
	defer f.graphs.Put(g)
	g.Reset()
	g.Reseed(f.seed)
	return graph.Try(func() {
		for i, result := range f.body(enter(g, in)) {
			if i < len(*out) {
				result.CopyTo((*out)[i])
			} else {
				*out = append(*out, result.Tensor())
			}
		}
	})
}

// enter copies a batch's inputs, and its targets if it has them, into a graph.
func enter(g *graph.Graph, in []*graph.Tensor) []graph.Node {
	nodes := make([]graph.Node, len(in))
	for i, t := range in {
		nodes[i] = g.Tensor([...]string{"x", "y"}[i], t)
	}
	return nodes
}

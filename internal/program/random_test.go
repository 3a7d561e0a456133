package program_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/program"
	"github.com/adjoint/adjoint/ops"
)

// randomStep is a seeded function with gradients, random draws and updates. Its values stay near 1
// and its ops are smooth, so that rounding stays small.
type randomStep struct {
	seed      uint64
	precision graph.Precision
	sizes     []int
	params    []*graph.Param
	inputs    []*graph.Tensor

	*rand.Rand
	g     *graph.Graph
	nodes []graph.Node
	used  int // parameters, in this run
}

func newRandomStep(seed uint64, p graph.Precision) *randomStep {
	s := &randomStep{seed: seed, precision: p, Rand: rand.New(rand.NewPCG(seed, 0))}
	choices := [][]int{{1, 2, 3}, {4, 7, 1}, {33, 10, 64}, {130, 96, 5}, {1100, 17, 3}, {5000, 2, 12}}
	s.sizes = choices[s.IntN(len(choices))]
	for _, shape := range [][]int{s.sizes[:2], s.sizes[1:], s.sizes[:1], {}} {
		s.inputs = append(s.inputs, s.tensor(shape))
	}
	return s
}

func (s *randomStep) tensor(shape []int) *graph.Tensor {
	random := rand.New(rand.NewPCG(s.seed, uint64(len(s.params)+len(s.inputs))))
	t := graph.Zeros(s.precision, shape...)
	values := make([]float64, t.Size())
	for i := range values {
		values[i] = 2*random.Float64() - 1
	}
	t.CopyFrom(graph.NewTensor(values, shape...))
	return t
}

func (s *randomStep) param(shape ...int) graph.Node {
	if s.used == len(s.params) {
		s.params = append(s.params, graph.NewParam(fmt.Sprint("p", s.used), s.tensor(shape)))
	}
	s.used++
	return s.g.Param(s.params[s.used-1])
}

// partner returns an earlier node, or a new parameter, that broadcasts against x.
func (s *randomStep) partner(x graph.Node) graph.Node {
	for range 4 {
		y := s.nodes[s.IntN(len(s.nodes))]
		if y.Rank() <= x.Rank() && slices.Equal(y.Shape(), x.Shape()[x.Rank()-y.Rank():]) {
			return y
		}
	}
	shape := x.Shape()[s.IntN(x.Rank()+1):]
	for i := range shape {
		if s.IntN(4) == 0 {
			shape[i] = 1
		}
	}
	return s.param(shape...)
}

func (s *randomStep) elementwise(x graph.Node) graph.Node {
	switch s.IntN(9) {
	case 0:
		return ops.Tanh(x)
	case 1:
		return ops.GELU(x)
	case 2:
		return ops.Mul(ops.Sin(x), s.partner(x))
	case 3:
		return ops.Sub(s.partner(x), x)
	case 4:
		return ops.Div(x, ops.Add(ops.Square(s.partner(x)), 1))
	case 5:
		return ops.Where(ops.Less(s.g.Uniform(x.Shape()...), 0.5), x, s.partner(x))
	case 6:
		return ops.Dropout(x, 0.25)
	case 7:
		return ops.Add(x, ops.Exp(s.g.Tensor("", graph.Zeros(s.precision, x.Shape()...))))
	default:
		return ops.Add(ops.Mul(x, 0.5), s.partner(x))
	}
}

func (s *randomStep) next(x graph.Node) graph.Node {
	if x.Rank() == 0 || s.IntN(5) < 2 {
		return s.elementwise(x)
	}
	axis := s.IntN(x.Rank())
	n, width := x.Shape()[axis], s.sizes[1+s.IntN(2)]
	last := x.Shape()[x.Rank()-1]
	switch choice := s.IntN(13); {
	case choice == 0 && n%2 == 1:
		return ops.Div(ops.Norm(x, axis), math.Sqrt(float64(n)))
	case choice == 0:
		return ops.Mean(x, axis, ops.KeepDims)
	case choice == 1:
		return ops.LogSumExp(x, axis)
	case choice == 2:
		return ops.Softmax(x, axis)
	case choice == 3:
		return ops.Transpose(x, s.Perm(x.Rank())...)
	case choice == 4:
		return ops.Slice(x, axis, []int{0, -1}[n%2], []int{n, math.MinInt}[n%2], []int{2, -1}[n%2])
	case choice == 5:
		return ops.Div(ops.CumSum(x, axis), n)
	case choice == 6 && x.Size() < 1<<15 && n%2 == 0:
		return ops.Stack(axis, x, ops.Cos(x))
	case choice == 6 && x.Size() < 1<<15:
		return ops.Concat(axis, ops.Slice(x, axis, 1, n, 1), ops.Cos(x))
	case choice == 7 && s.IntN(2) == 0:
		at := make([]int32, x.Size())
		for i := range at {
			at[i] = int32(s.IntN(n) - s.IntN(9)/8*n)
		}
		return ops.TakeAlongAxis(x, s.g.Tensor("", graph.NewTensor(at, x.Shape()...)), axis)
	case choice == 7:
		at := []int32{int32(s.IntN(n)), -1, int32(s.IntN(n))}
		return ops.Take(x, s.g.Tensor("", graph.NewTensor(at, 3)), axis)
	case choice == 8:
		return s.scalarLoop(ops.Reshape(x, -1))
	case choice == 9 && x.Rank() > 1 && last < 200:
		order := s.Perm(x.Rank())
		slices.Sort(order)
		slices.Reverse(order[x.Rank()-2:])
		return ops.Div(ops.MatMul(ops.Transpose(x, order...), x), x.Size())
	case choice == 10:
		return ops.Div(ops.MatMul(x, s.param(last)), math.Sqrt(float64(last)))
	case x.Size()/last*width < 1<<17:
		return ops.Div(ops.MatMul(x, ops.Transpose(s.param(width, last))), math.Sqrt(float64(last)))
	default:
		return ops.Var(x, axis)
	}
}

func (s *randomStep) scalarLoop(x graph.Node) graph.Node {
	n, step, total := x.Size(), 1+s.IntN(3), s.g.Scalar("", 0)
	var terms []graph.Node
	for i := range 40 {
		a, b := ops.Index(x, i*step%n), ops.Index(x, s.IntN(2)*(i+1)%n)
		terms = append(terms, ops.Mul(ops.Sin(ops.Sub(a, ops.Mul(b, b))), float64(i%(1+step))/40))
		total = ops.Add(total, terms[i])
	}
	return ops.Add(ops.Stack(0, terms...), total)
}

func (s *randomStep) apply(in []graph.Node) []graph.Node {
	s.Rand, s.g, s.nodes, s.used = rand.New(rand.NewPCG(s.seed, 1)), in[0].Graph(), slices.Clone(in), 0
	loss := ops.Square(s.param())
	for range 3 + s.IntN(16) {
		x := s.next(s.nodes[len(s.nodes)-1-s.IntN(min(len(s.nodes), []int{1, 4}[s.IntN(2)]))])
		if s.nodes = append(s.nodes, x); s.IntN(3) == 0 {
			loss = ops.Add(loss, ops.Mean(ops.Sin(x)))
		}
	}
	final := s.nodes[len(s.nodes)-1]
	loss = ops.Add(loss, ops.Mean(ops.Square(final)))
	out := append(graph.Grad(loss, in[0], in[3]), loss, final, final, in[2])
	if s.IntN(3) == 0 {
		out = append(out, graph.Grad(ops.Mean(ops.Square(out[0])), in[0])...)
	}
	weights := make([]graph.Node, len(s.params))
	for i, p := range s.params {
		weights[i] = s.g.Param(p)
	}
	for i, gradient := range graph.Grad(loss, weights...) {
		weights[i] = ops.Sub(weights[i], ops.Mul(gradient, 0.1))
	}
	for i, x := range out {
		out[i] = ops.Add(x, 0) // an eager view of a parameter cannot be read after the update
		if s.IntN(2) == 0 && i != 3 && i != 4 {
			out[i] = x
		}
	}
	for i, p := range s.params {
		s.g.Update(p, weights[i])
	}
	return out
}

// results returns the outputs of two steps, and then the parameters.
func (s *randomStep) results(t *testing.T, compiled bool) (all [][]float64) {
	g, p := graph.New(s.precision, graph.Training), graph.Compile(s.apply, s.precision, graph.Training)
	for range 2 {
		var out []*graph.Tensor
		if compiled {
			var err error
			out, err = p.Run(s.inputs...)
			require.NoError(t, err, "seed %d", s.seed)
		} else {
			g.Reset()
			var in []graph.Node
			for _, x := range s.inputs {
				in = append(in, g.Tensor("x", x))
			}
			for _, y := range s.apply(in) {
				out = append(out, y.Tensor())
			}
		}
		for _, y := range out {
			all = append(all, y.Floats())
		}
	}
	for _, param := range s.params {
		all = append(all, param.Tensor().Floats())
	}
	return all
}

func requireClose(t *testing.T, want, got [][]float64, tolerance float64, name string) {
	t.Helper()
	require.Len(t, got, len(want), name)
	for i := range want {
		require.Len(t, got[i], len(want[i]), name)
		scale := 1e-3
		for _, v := range want[i] {
			scale = max(scale, math.Abs(v))
		}
		for j, v := range want[i] {
			if !(math.Abs(got[i][j]-v) <= tolerance*scale) {
				t.Fatalf("%s: element %d of result %d is %v, not %v", name, j, i, got[i][j], v)
			}
		}
	}
}

func seeds(n uint64) uint64 {
	if testing.Short() {
		return n / 8
	}
	return n
}

func TestCompiledEqualsEagerOnRandomGraphs(t *testing.T) {
	for p, tolerance := range map[graph.Precision]float64{graph.Float64: 1e-11, graph.Float32: 1e-3} {
		var eager [][][]float64
		for seed := range seeds(120) {
			eager = append(eager, newRandomStep(seed, p).results(t, false))
		}
		program.EachPassOff(t, func(t *testing.T) {
			for seed, want := range eager {
				requireClose(t, want, newRandomStep(uint64(seed), p).results(t, true), tolerance, fmt.Sprint(p, " seed ", seed))
			}
		})
	}
}

func TestBitsDoNotDependOnThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for seed := range seeds(80) {
		for _, compiled := range []bool{false, true} {
			var want [][]float64
			for _, threads := range []int{1, 2, 8} {
				runtime.GOMAXPROCS(threads)
				got := newRandomStep(1000+seed, graph.Float32).results(t, compiled)
				if want == nil {
					want = got
				}
				requireClose(t, want, got, 0, fmt.Sprint("seed ", seed, " on ", threads, " threads"))
			}
		}
	}
}

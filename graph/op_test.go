package graph_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/ops"
)

// hypot is a Pointwise op. A skew other than 1 makes its first derivative wrong.
type hypot struct{ skew float64 }

func (hypot) Name() string              { return "hypot" }
func (hypot) At(args []float64) float64 { return math.Hypot(args[0], args[1]) }
func (op hypot) Derivative(c graph.Call, i int, d graph.Node) graph.Node {
	return ops.Mul(ops.Mul(d, op.skew), ops.Div(c.Arg(i), c.Result()))
}

// reverse is an Opaque op.
type reverse struct{}

func (reverse) Name() string { return "reverse" }
func (reverse) Shape(args [][]int) ([]int, error) {
	if len(args[0]) != 1 {
		return nil, errors.New("only a vector can be reversed")
	}
	return args[0], nil
}

func (reverse) Eval(result *graph.Tensor, args []*graph.Tensor) {
	slices.Reverse(graph.Data[float64](args[0]))
	result.CopyFrom(args[0])
}

func (reverse) Derivative(_ graph.Call, _ int, d graph.Node) graph.Node {
	return graph.Apply(reverse{}, d)
}

// rule is a Composite op that squares, with whatever derivative a test gives it.
type rule func(c graph.Call, d graph.Node) graph.Node

func (rule) Name() string                                              { return "rule" }
func (rule) Compose(c graph.Call) graph.Node                           { return ops.Square(c.Arg(0)) }
func (r rule) Derivative(c graph.Call, _ int, d graph.Node) graph.Node { return r(c, d) }

func TestUsersOpsRunEagerlyAndCompiled(t *testing.T) {
	f := func(in []graph.Node) graph.Node {
		return ops.Mul(graph.Apply(reverse{}, graph.Apply(hypot{1}, in[0], in[1])), in[0])
	}
	x, s := vector(3, 0), graph.NewTensor([]float64{4})
	require.NoError(t, graph.CheckGrad(f, x, s))
	for _, p := range []graph.Precision{graph.Float64, graph.Float32} {
		both := func(in []graph.Node) []graph.Node { return append(graph.Grad(ops.Sum(f(in)), in...), f(in)) }
		g := graph.New(p)
		eager := both([]graph.Node{g.Tensor("x", x), g.Tensor("s", s)})
		compiled, err := graph.Compile(both, p).Run(x, s)
		require.NoError(t, err)
		for i, want := range [][]float64{{4, 5}, {3}, {12, 0}} {
			assert.Equal(t, want, floats(eager[i]))
			assert.Equal(t, want, compiled[i].Floats())
		}
	}
}

func TestADerivativeMayTakeAGradient(t *testing.T) {
	nested := rule(func(c graph.Call, d graph.Node) graph.Node {
		x := graph.Identity(c.Arg(0))
		return graph.VJP(ops.Square(x), d, x)[0]
	})
	require.NoError(t, graph.CheckGrad(func(in []graph.Node) graph.Node { return ops.Sin(graph.Apply(nested, in[0])) }, vector(1, 2)))
}

func TestCheckGradFindsWrongRules(t *testing.T) {
	err := graph.CheckGrad(func(in []graph.Node) graph.Node { return graph.Apply(hypot{1.001}, in[0], in[0]) }, vector(1, 2))
	require.ErrorContains(t, err, "first derivative: element 0 of input 0")
	frozen := rule(func(c graph.Call, d graph.Node) graph.Node { return ops.Mul(d, ops.Mul(2, ops.StopGradient(c.Arg(0)))) })
	err = graph.CheckGrad(func(in []graph.Node) graph.Node { return graph.Apply(frozen, in[0]) }, vector(1, 2))
	require.ErrorContains(t, err, "second derivative")
}

type panicky struct{ hypot }

func (panicky) At([]float64) float64 { panic("broken op") }

func TestAnOpsPanicReachesTheCaller(t *testing.T) {
	x := graph.New().Tensor("x", graph.Zeros(graph.Float64, 1<<16))
	assert.PanicsWithValue(t, "broken op", func() { graph.Apply(panicky{}, x) })
	assert.Equal(t, 0.0, ops.Sum(x).Float())
}

// scale multiplies a tensor by a scalar, and sums the scalar's cotangent itself.
type scale struct{}

func (scale) Name() string                    { return "scale" }
func (scale) Compose(c graph.Call) graph.Node { return ops.Mul(c.Arg(0), c.Arg(1)) }
func (scale) Derivative(c graph.Call, i int, d graph.Node) graph.Node {
	if i == 0 {
		return ops.Mul(d, c.Arg(1))
	}
	return ops.Sum(ops.Mul(d, c.Arg(0)))
}

// penalised is its first argument, and gives its second the gradient of a weight penalty.
type penalised struct{}

func (penalised) Name() string                    { return "penalised" }
func (penalised) Compose(c graph.Call) graph.Node { return c.Arg(0) }
func (penalised) Derivative(c graph.Call, i int, d graph.Node) graph.Node {
	return []graph.Node{d, c.Arg(1)}[i]
}

// reversedInGo is a Composite op that reads its argument and applies no op.
type reversedInGo struct{}

func (reversedInGo) Name() string { return "reversed" }
func (reversedInGo) Compose(c graph.Call) graph.Node {
	values := floats(c.Arg(0))
	slices.Reverse(values)
	return c.Arg(0).Graph().Tensor("", vector(values...))
}

func (op reversedInGo) Derivative(_ graph.Call, _ int, d graph.Node) graph.Node {
	return graph.Apply(op, d)
}

func TestAMaskDoesNotChangeWhatAUsersRuleAnswers(t *testing.T) {
	g := graph.New()
	x, s, w := g.Tensor("x", vector(1, 2, -3)), g.Scalar("s", 2), g.Tensor("w", vector(5, 6))
	assert.Equal(t, "3", graph.Grad(ops.Sum(ops.ReLU(graph.Apply(scale{}, x, s))), s)[0].String())
	assert.Equal(t, "[5 6]", graph.Grad(ops.Sum(ops.ReLU(graph.Apply(penalised{}, x, w))), w)[0].String())
	assert.Equal(t, "[0 0 1]", graph.Grad(ops.Index(graph.Apply(reversedInGo{}, x), 0), x)[0].String())
}

// head is an Opaque op whose shape rule works in the slice that it is handed.
type head struct{ reverse }

func (head) Shape(args [][]int) ([]int, error) {
	args[0][0] = 1
	return args[0], nil
}
func (head) Eval(result *graph.Tensor, args []*graph.Tensor) { result.CopyFrom(args[0].Rows(0, 1)) }

func TestAShapeRuleMayChangeItsArguments(t *testing.T) {
	assert.Equal(t, "[7]", graph.Apply(head{}, graph.New().Tensor("x", vector(7, 8))).String())
}

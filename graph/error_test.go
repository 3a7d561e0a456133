package graph_test

import (
	"math"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/ops"
)

func TestAShapeMistakeNamesTheOpTheShapesAndTheLine(t *testing.T) {
	g := graph.New()
	a, b := g.Tensor("a", graph.Zeros(graph.Float64, 2, 3)), g.Tensor("b", graph.Zeros(graph.Float64, 4, 5))
	for name, op := range map[string]func(a, b graph.Node) graph.Node{
		"add": ops.Add[graph.Node, graph.Node], "matmul": ops.MatMul,
		"logaddexp": ops.LogAddExp[graph.Node, graph.Node], "bce_with_logits": ops.BCEWithLogits[graph.Node],
	} {
		_, file, line, _ := runtime.Caller(0)
		err := graph.Try(func() { op(a, b) })
		var e *graph.Error
		require.ErrorAs(t, err, &e)
		assert.Equal(t, name, e.Op)
		assert.Equal(t, file, e.File)
		assert.Equal(t, line+1, e.Line)
		assert.Regexp(t, `\[2 3\].*\[4 5\]`, e.Error())
	}
}

type valueless struct{ graph.Op }

func (valueless) Name() string { return "valueless" }

func TestMistakes(t *testing.T) {
	g, stale := graph.New(), graph.New()
	old := stale.Scalar("old", 1)
	stale.Reset()
	x, labels := g.Tensor("x", vector(1, 2)), g.Tensor("labels", graph.NewTensor([]int32{0, 2}, 2))
	p := graph.NewParam("w", vector(1, 2))
	column, doubled := ops.Reshape(g.Param(p), 2, 1), ops.Sum(ops.Square(g.Param(p)))
	g.Update(p, x)
	misshapen := rule(func(_ graph.Call, d graph.Node) graph.Node { return ops.Sum(d) })
	for want, mistake := range map[string]func(){
		"before its graph's last Reset": func() { ops.Neg(old) },
		"different graphs":              func() { ops.Add(x, stale.Scalar("", 1)) },
		"the zero Node":                 func() { ops.Mul(graph.Node{}, 2) },
		"is not a scalar":               func() { graph.Grad(x, x) },
		"is not one number":             func() { x.Float() },
		"an integer node has no":        func() { graph.Grad(ops.Sum(x), labels) },
		"convert it with ops.ToFloat":   func() { ops.Add(labels, 1) },
		"index 2 is out of range":       func() { ops.Take(x, labels, 0) },
		`parameter "w" was updated`:     func() { column.Tensor() },
		`parameter "unread" was updated`: func() {
			unread := graph.NewParam("unread", vector(1, 2))
			g.Update(unread, x)
			ops.Sum(g.Param(unread))
		},
		"call Reset before the next":     func() { graph.Grad(doubled, g.Param(p)) },
		"is float64, but the graph is":   func() { graph.New(graph.Float32).Param(p) },
		"has shape [2], not [2 1]":       func() { p.Set(graph.Zeros(graph.Float64, 2, 1)) },
		"no way to compute its value":    func() { graph.Apply(valueless{}, x) },
		"what Derivative returned":       func() { graph.Grad(ops.Sum(graph.Apply(misshapen, x)), x) },
		"only a vector can be reversed":  func() { graph.Apply(reverse{}, ops.Sum(x)) },
		"is too large":                   func() { ops.BroadcastTo(x, 1<<20, 1<<20, 2) },
		"reach outside":                  func() { graph.View(x, 0, []int{3}, []int{math.MaxInt}) },
		"pass len(data) as the shape":    func() { graph.NewTensor([]float32{1, 2}) },
		"the zero Graph":                 func() { new(graph.Graph).Scalar("x", 1) },
		"the zero Tensor":                func() { ops.Sum(x).CopyTo(new(graph.Tensor)) },
		"a tensor is nil":                func() { p.Set(nil) },
		"the parameter is nil":           func() { g.Param(nil) },
		"Hessian: the output has shape":  func() { graph.Hessian(x, x) },
		"holds 4 elements, but the data": func() { graph.NewTensor([]float32{1}, 2, 2) },
	} {
		require.ErrorContains(t, graph.Try(mistake), want)
		assert.Equal(t, 3.0, ops.Sum(x).Float(), "the graph still works after %q", want)
	}
}

func TestRecordedValuesNeverChange(t *testing.T) {
	data := vector(1, 2)
	x := graph.New().Tensor("x", data)
	graph.Data[float64](data)[0] = 7
	graph.Data[float64](x.Tensor())[1] = 7
	x.Shape()[0] = 7
	assert.Equal(t, "[1 2]", x.String())
}

func TestParametersMadeFromOneTensorAreApart(t *testing.T) {
	start := vector(1, 2)
	a, b := graph.NewParam("a", start), graph.NewParam("b", start)
	a.Set(vector(3, 4))
	assert.Equal(t, "[1 2]", b.String())
	assert.Equal(t, "[1 2]", start.String())
}

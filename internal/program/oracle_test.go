package program_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/oracle"
	"github.com/adjoint/adjoint/internal/program"
	"github.com/adjoint/adjoint/ops"
	"github.com/adjoint/adjoint/ops/expr"
)

type formulaFunc func(in []graph.Node) graph.Node

func checkOracle(t *testing.T, solve func(c oracle.Case, f formulaFunc, at []*graph.Tensor) (oracle.Result, error)) {
	cases, err := oracle.Cases()
	require.NoError(t, err)
	require.Greater(t, len(cases), 800)
	for _, c := range cases {
		formula, err := expr.Parse(c.Formula)
		require.NoError(t, err, c.Name)
		var at []*graph.Tensor
		for _, v := range c.Vars {
			at = append(at, v.Value.Tensor)
		}
		got, err := solve(c, func(in []graph.Node) graph.Node {
			values := map[string]graph.Node{}
			for i, v := range c.Vars {
				values[v.Name] = in[i]
			}
			y, err := formula.Apply(in[0].Graph(), values)
			if err != nil {
				panic(graph.Errorf("formula", "%w", err))
			}
			return y
		}, at)
		if !errors.Is(err, errors.ErrUnsupported) && assert.NoError(t, err, "%s: %s", c.Name, c.Formula) {
			if err := c.Check(got); err != nil {
				t.Error(err)
			}
		}
	}
}

func resultOf(c oracle.Case, value *graph.Tensor, jacobians []*graph.Tensor, hessian *graph.Tensor) oracle.Result {
	r := oracle.Result{Value: oracle.Array{Tensor: value}, Grad: map[string]oracle.Array{}, Hessian: oracle.Array{Tensor: hessian}}
	for i, v := range c.Vars {
		r.Grad[v.Name] = oracle.Array{Tensor: jacobians[i]}
	}
	return r
}

func TestOracleEager(t *testing.T) {
	g := graph.New()
	checkOracle(t, func(c oracle.Case, f formulaFunc, at []*graph.Tensor) (r oracle.Result, err error) {
		g.Reset()
		err = graph.Try(func() {
			var in []graph.Node
			for _, x := range at {
				in = append(in, g.Tensor("x", x))
			}
			y := f(in)
			var hessian *graph.Tensor
			if c.Hessian.Tensor != nil {
				hessian = graph.Hessian(y, in...)
			}
			r = resultOf(c, y.Tensor(), graph.Jacobian(y, in...), hessian)
		})
		return r, err
	})
}

func TestOracleCompiled(t *testing.T) { program.EachPassOff(t, checkCompiled) }

func checkCompiled(t *testing.T) {
	checkOracle(t, func(c oracle.Case, f formulaFunc, at []*graph.Tensor) (oracle.Result, error) {
		out, err := graph.Compile(func(in []graph.Node) []graph.Node {
			y := f(in)
			grads := jacobians(y, in)
			out := append([]graph.Node{y}, grads...)
			if c.Hessian.Tensor != nil {
				out = append(out, hessian(grads, in))
			}
			return out
		}).Run(at...)
		if err != nil {
			return oracle.Result{}, err
		}
		return resultOf(c, out[0], out[1:], append(out, nil)[1+len(at)]), nil
	})
}

// jacobians is [graph.Jacobian] with nodes for its results, so that it can be compiled.
func jacobians(y graph.Node, wrt []graph.Node) []graph.Node {
	if y.Rank() == 0 {
		return graph.Grad(y, wrt...)
	}
	rows := make([][]graph.Node, len(wrt))
	for row := range y.Shape()[0] {
		for i, part := range jacobians(ops.Index(y, row), wrt) {
			rows[i] = append(rows[i], part)
		}
	}
	stacked := make([]graph.Node, len(wrt))
	for i := range wrt {
		stacked[i] = ops.Stack(0, rows[i]...)
	}
	return stacked
}

func hessian(grads, wrt []graph.Node) graph.Node {
	var rows []graph.Node
	for _, grad := range grads {
		blocks := jacobians(grad, wrt)
		for i, block := range blocks {
			blocks[i] = ops.Reshape(block, grad.Size(), wrt[i].Size())
		}
		rows = append(rows, ops.Concat(1, blocks...))
	}
	return ops.Concat(0, rows...)
}

// A scalar never meets the vector kernels, so each elementwise case runs again in many lanes at once.
func TestOracleInVectors(t *testing.T) {
	const lanes = 19
	g, tested := graph.New(), 0
	checkOracle(t, func(c oracle.Case, f formulaFunc, at []*graph.Tensor) (oracle.Result, error) {
		g.Reset()
		var scalars, vectors []graph.Node
		for _, x := range at {
			if len(x.Shape()) > 0 {
				return oracle.Result{}, errors.ErrUnsupported
			}
			scalars = append(scalars, g.Tensor("x", x))
			vectors = append(vectors, g.Tensor("x", graph.NewTensor(slices.Repeat(x.Floats(), lanes), lanes)))
		}
		if strings.Contains(c.Formula, "[") || !graph.IsElementwise(f(scalars), scalars...) {
			return oracle.Result{}, errors.ErrUnsupported
		}
		tested++
		y, last := f(vectors), func(x graph.Node) graph.Node { return ops.Index(x, -1) }
		var grads []*graph.Tensor
		var second []float64
		for _, grad := range graph.Grad(ops.Sum(y), vectors...) {
			grads = append(grads, last(grad).Tensor())
			for _, h := range graph.Grad(ops.Sum(grad), vectors...) {
				second = append(second, last(h).Float())
			}
		}
		return resultOf(c, last(y).Tensor(), grads, graph.NewTensor(second, len(at), len(at))), nil
	})
	assert.Greater(t, tested, 800)
}

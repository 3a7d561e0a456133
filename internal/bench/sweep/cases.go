package main

import (
	"fmt"
	"math"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/ops"
)

type (
	node = graph.Node
	// function takes a case's variables in the order of their names. With only one, b is a.
	function func(a, b node) node
)

// functions returns each of the sweep's formulas as a Go program would call it.
func functions() map[string]function {
	all := map[string]function{
		"a + b": ops.Add[node, node], "a - b": ops.Sub[node, node], "a * b": ops.Mul[node, node], "a / b": ops.Div[node, node],
		"a ** b": ops.Pow[node, node], "a < b": ops.Less[node, node], "a @ b": ops.MatMul,
		"maximum(a, b)": ops.Maximum[node, node], "minimum(a, b)": ops.Minimum[node, node],
		"atan2(a, b)": ops.Atan2[node, node], "logaddexp(a, b)": ops.LogAddExp[node, node],
		"bce_with_logits(a, y)": ops.BCEWithLogits[node], "cross_entropy(a, i)": ops.CrossEntropy,

		"-a":                           func(a, _ node) node { return ops.Neg(a) },
		"leaky_relu(a, 0.1)":           func(a, _ node) node { return ops.LeakyReLU(a, 0.1) },
		"clip(a, 0.3, 0.7)":            func(a, _ node) node { return ops.Clip(a, 0.3, 0.7) },
		"dropout(a, 0.2)":              func(a, _ node) node { return ops.Dropout(a, 0.2) },
		"where(a > 0.5, a, b)":         func(a, b node) node { return ops.Where(ops.Greater(a, 0.5), a, b) },
		"reshape(a, [-1]) * 2":         func(a, _ node) node { return ops.Mul(ops.Reshape(a, -1), 2) },
		"a[1:] * 2":                    func(a, _ node) node { return ops.Mul(ops.Slice(a, 0, 1, math.MaxInt, 1), 2) },
		"a[:, ::2] * 2":                func(a, _ node) node { return ops.Mul(ops.Slice(a, 1, 0, math.MaxInt, 2), 2) },
		"broadcast_to(a, y.shape) * y": func(a, y node) node { return ops.Mul(ops.BroadcastTo(a, y.Shape()...), y) },
		"transpose(a) + b":             func(a, b node) node { return ops.Add(ops.Transpose(a), b) },
		"transpose(a) @ b":             func(a, b node) node { return ops.MatMul(ops.Transpose(a), b) },
		"a @ transpose(b)":             func(a, b node) node { return ops.MatMul(a, ops.Transpose(b)) },
	}
	for name, f := range map[string]func(node) node{
		"sign": ops.Sign, "floor": ops.Floor, "ceil": ops.Ceil, "abs": ops.Abs, "sqrt": ops.Sqrt, "square": ops.Square,
		"exp": ops.Exp, "expm1": ops.Expm1, "log": ops.Log, "log1p": ops.Log1p, "log2": ops.Log2, "log10": ops.Log10,
		"sin": ops.Sin, "cos": ops.Cos, "tan": ops.Tan, "asin": ops.Asin, "acos": ops.Acos, "atan": ops.Atan,
		"sinh": ops.Sinh, "cosh": ops.Cosh, "tanh": ops.Tanh, "asinh": ops.Asinh, "erf": ops.Erf, "erfc": ops.Erfc,
		"lgamma": ops.Lgamma, "sigmoid": ops.Sigmoid, "relu": ops.ReLU, "elu": ops.ELU, "gelu": ops.GELU, "silu": ops.SiLU,
		"softplus": ops.Softplus, "log_sigmoid": ops.LogSigmoid,
	} {
		all[name+"(a)"] = func(a, _ node) node { return f(a) }
	}
	for _, exponent := range []float64{2, 3, 0.5, -1, 1.7} {
		all[fmt.Sprint("a**", exponent)] = func(a, _ node) node { return ops.Pow(a, exponent) }
	}
	for name, f := range map[string]func(node, ...int) node{
		"sum": ops.Sum, "mean": ops.Mean, "max": ops.Max, "min": ops.Min, "prod": ops.Prod,
		"var": ops.Var, "std": ops.Std, "norm": ops.Norm, "logsumexp": ops.LogSumExp,
	} {
		for suffix, axes := range map[string][]int{"": nil, ", axis=0": {0}, ", axis=1": {1}} {
			all[name+"(a"+suffix+")"] = func(a, _ node) node { return f(a, axes...) }
		}
	}
	for axis := range 2 {
		for call, f := range map[string]function{
			"softmax(a":            func(a, _ node) node { return ops.Softmax(a, axis) },
			"log_softmax(a":        func(a, _ node) node { return ops.LogSoftmax(a, axis) },
			"cumsum(a":             func(a, _ node) node { return ops.CumSum(a, axis) },
			"argmax(a":             func(a, _ node) node { return ops.ArgMax(a, axis) },
			"concat([a, b]":        func(a, b node) node { return ops.Concat(axis, a, b) },
			"stack([a, b]":         func(a, b node) node { return ops.Stack(axis, a, b) },
			"take(a, i":            func(a, i node) node { return ops.Take(a, i, axis) },
			"take_along_axis(a, i": func(a, i node) node { return ops.TakeAlongAxis(a, i, axis) },
		} {
			all[fmt.Sprintf("%s, axis=%d)", call, axis)] = f
		}
	}
	return all
}

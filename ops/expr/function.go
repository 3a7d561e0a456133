package expr

import (
	"strings"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/ops"
)

// A function turns arguments, in the order of its parameters and nil where left out, into an op.
type function struct {
	parameters []string
	required   int
	apply      func(s *scope, args []term) graph.Node
}

// define takes the parameters' names, with a question mark after each optional one.
func define(parameters string, apply func(s *scope, args []term) graph.Node) function {
	names := strings.Fields(strings.ReplaceAll(parameters, "?", ""))
	return function{names, len(names) - strings.Count(parameters, "?"), apply}
}

func (f function) signature(name string) string {
	return name + "(" + strings.Join(f.parameters, ", ") + ")"
}

type call struct {
	place
	function
	arguments []term
}

func (c call) evaluate(s *scope) graph.Node { return c.apply(s, c.arguments) }

var functions = map[string]function{
	"abs": unary(ops.Abs), "sign": unary(ops.Sign), "floor": unary(ops.Floor), "ceil": unary(ops.Ceil),
	"sqrt": unary(ops.Sqrt), "square": unary(ops.Square), "exp": unary(ops.Exp), "expm1": unary(ops.Expm1),
	"log": unary(ops.Log), "log1p": unary(ops.Log1p), "log2": unary(ops.Log2), "log10": unary(ops.Log10),
	"sin": unary(ops.Sin), "cos": unary(ops.Cos), "tan": unary(ops.Tan),
	"asin": unary(ops.Asin), "acos": unary(ops.Acos), "atan": unary(ops.Atan),
	"sinh": unary(ops.Sinh), "cosh": unary(ops.Cosh), "tanh": unary(ops.Tanh), "asinh": unary(ops.Asinh),
	"erf": unary(ops.Erf), "erfc": unary(ops.Erfc), "lgamma": unary(ops.Lgamma),
	"sigmoid": unary(ops.Sigmoid), "relu": unary(ops.ReLU), "elu": unary(ops.ELU), "gelu": unary(ops.GELU),
	"silu": unary(ops.SiLU), "softplus": unary(ops.Softplus), "log_sigmoid": unary(ops.LogSigmoid),
	"stop_gradient": unary(ops.StopGradient),

	"leaky_relu": binary("x slope", ops.LeakyReLU), "maximum": binary("a b", ops.Maximum), "minimum": binary("a b", ops.Minimum),
	"atan2": binary("y x", ops.Atan2), "logaddexp": binary("a b", ops.LogAddExp),
	"where": ternary("c a b", ops.Where), "clip": ternary("x lo hi", ops.Clip),

	"sum": reduction(ops.Sum), "mean": reduction(ops.Mean), "max": reduction(ops.Max), "min": reduction(ops.Min),
	"prod": reduction(ops.Prod), "var": reduction(ops.Var), "std": reduction(ops.Std), "norm": reduction(ops.Norm),
	"logsumexp": reduction(ops.LogSumExp),

	"softmax": alongLastAxis(ops.Softmax), "log_softmax": alongLastAxis(ops.LogSoftmax), "cumsum": define("x axis?", cumSum),
	"concat": joining(ops.Concat), "stack": joining(ops.Stack),
	"take": define("x indices axis?", take), "take_along_axis": define("x indices axis?", takeAlongAxis),
	"reshape": define("x shape", reshape), "transpose": define("x axes?", transpose), "broadcast_to": define("x shape", broadcastTo),

	"bce_with_logits": binary("z y", ops.BCEWithLogits), "cross_entropy": define("z labels", crossEntropy),
}

func unary(op func(x graph.Node) graph.Node) function {
	return define("x", func(s *scope, args []term) graph.Node { return op(s.operand(args[0])) })
}

func binary(parameters string, op binaryOp) function {
	return define(parameters, func(s *scope, args []term) graph.Node {
		a, b := s.number(args[0]), s.number(args[1])
		s.reserve(broadcastExtent(a.Shape(), b.Shape()))
		return op(a, b)
	})
}

func ternary(parameters string, op func(a, b, c graph.Node) graph.Node) function {
	return define(parameters, func(s *scope, args []term) graph.Node {
		a, b, c := s.number(args[0]), s.number(args[1]), s.number(args[2])
		s.reserve(broadcastExtent(a.Shape(), b.Shape(), c.Shape()))
		return op(a, b, c)
	})
}

func reduction(op func(x graph.Node, axes ...int) graph.Node) function {
	return define("x axis? keepdims?", func(s *scope, args []term) graph.Node {
		x := s.operand(args[0])
		var axes []int
		if args[1] != nil {
			if axes = s.wholes(writtenOut(args[1])); len(axes) == 0 {
				failf(args[1].where(), "the list of axes is empty; leave it out to reduce over all of them")
			}
		}
		if args[2] != nil && s.whole(writtenOut(args[2])) != 0 {
			axes = append(axes, ops.KeepDims)
		}
		return op(x, axes...)
	})
}

// writtenOut keeps sum(x, y) from quietly taking the value of y for an axis.
func writtenOut(option term) term {
	if _, _, ok := constantOf(option); !ok {
		failf(option.where(), "axis and keepdims are written out, as in axis=0, keepdims=true; to combine several values, put them in a list")
	}
	return option
}

func (s *scope) axis(option term, otherwise int) int {
	if option == nil {
		return otherwise
	}
	return s.whole(writtenOut(option))
}

// alongOrFlat follows NumPy, where no axis means the flattened value's only one.
func (s *scope) alongOrFlat(x graph.Node, option term) (graph.Node, int) {
	if option == nil {
		x = ops.Reshape(x, x.Size())
	}
	return x, s.axis(option, 0)
}

func alongLastAxis(op func(x graph.Node, axis int) graph.Node) function {
	return define("x axis?", func(s *scope, args []term) graph.Node { return op(s.operand(args[0]), s.axis(args[1], -1)) })
}

func cumSum(s *scope, args []term) graph.Node {
	return ops.CumSum(s.alongOrFlat(s.operand(args[0]), args[1]))
}

func joining(op func(axis int, xs ...graph.Node) graph.Node) function {
	return define("values axis?", func(s *scope, args []term) graph.Node {
		values, ok := args[0].(*list)
		if !ok {
			failf(args[0].where(), "expected the values to join in square brackets, as in [a, b]")
		}
		return op(s.axis(args[1], 0), values.evaluateItems(s)...)
	})
}

func take(s *scope, args []term) graph.Node {
	x, axis := s.alongOrFlat(s.number(args[0]), args[2])
	indices := s.indices(args[1])
	s.reserve(extent(withoutAxis(x.Shape(), axis)) * extent(indices.Shape()))
	return ops.Take(x, indices, axis)
}

func takeAlongAxis(s *scope, args []term) graph.Node {
	x, indices, axis := s.number(args[0]), s.indices(args[1]), s.axis(args[2], -1)
	s.reserve(broadcastExtent(withoutAxis(x.Shape(), axis), indices.Shape()))
	return ops.TakeAlongAxis(x, indices, axis)
}

func reshape(s *scope, args []term) graph.Node {
	return ops.Reshape(s.operand(args[0]), s.wholes(args[1])...)
}

func transpose(s *scope, args []term) graph.Node {
	var axes []int
	if args[1] != nil {
		axes = s.wholes(args[1])
	}
	return ops.Transpose(s.operand(args[0]), axes...)
}

func broadcastTo(s *scope, args []term) graph.Node {
	x, shape := s.number(args[0]), s.wholes(args[1])
	s.reserve(extent(shape))
	return ops.BroadcastTo(x, shape...)
}

func crossEntropy(s *scope, args []term) graph.Node {
	return ops.CrossEntropy(s.operand(args[0]), s.indices(args[1]))
}

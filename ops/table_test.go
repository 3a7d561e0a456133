package ops_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/ops"
)

// table has a row for every op: how to draw its arguments, and how to apply it to them.
var table = map[string]row{
	"Add": binary(ops.Add, anywhere, anywhere), "Sub": binary(ops.Sub, anywhere, anywhere),
	"Mul": binary(ops.Mul, anywhere, anywhere), "Div": binary(ops.Div, anywhere, positive),
	"Pow": binary(ops.Pow, positive, anywhere), "Atan2": binary(ops.Atan2, anywhere, positive),
	"Maximum": binary(ops.Maximum, anywhere, anywhere), "Minimum": binary(ops.Minimum, anywhere, anywhere),
	"Less": binary(ops.Less, anywhere, anywhere), "LessEqual": binary(ops.LessEqual, anywhere, anywhere),
	"Greater": binary(ops.Greater, anywhere, anywhere), "GreaterEqual": binary(ops.GreaterEqual, anywhere, anywhere),
	"Equal": binary(ops.Equal, anywhere, anywhere), "NotEqual": binary(ops.NotEqual, anywhere, anywhere),
	"LogAddExp": binary(ops.LogAddExp, anywhere, anywhere), "LeakyReLU": binary(ops.LeakyReLU, anywhere, anywhere),
	"Clip":  ternary(ops.Clip),
	"Where": ternary(func(c, a, b graph.Node) graph.Node { return ops.Where(ops.Greater(c, 0), a, b) }),

	"Neg": unary(ops.Neg, anywhere), "Abs": unary(ops.Abs, anywhere), "Sign": unary(ops.Sign, anywhere),
	"Floor": unary(ops.Floor, anywhere), "Ceil": unary(ops.Ceil, anywhere), "Square": unary(ops.Square, anywhere),
	"Sqrt": unary(ops.Sqrt, positive), "Exp": unary(ops.Exp, anywhere), "Expm1": unary(ops.Expm1, anywhere),
	"Log": unary(ops.Log, positive), "Log1p": unary(ops.Log1p, withinOne), "Log2": unary(ops.Log2, positive),
	"Log10": unary(ops.Log10, positive), "Sin": unary(ops.Sin, anywhere), "Cos": unary(ops.Cos, anywhere),
	"Tan": unary(ops.Tan, withinOne), "Asin": unary(ops.Asin, withinOne), "Acos": unary(ops.Acos, withinOne),
	"Atan": unary(ops.Atan, anywhere), "Sinh": unary(ops.Sinh, anywhere), "Cosh": unary(ops.Cosh, anywhere),
	"Tanh": unary(ops.Tanh, anywhere), "Asinh": unary(ops.Asinh, anywhere), "Erf": unary(ops.Erf, anywhere),
	"Erfc": unary(ops.Erfc, anywhere), "Lgamma": unary(ops.Lgamma, positive), "Sigmoid": unary(ops.Sigmoid, anywhere),
	"ReLU": unary(ops.ReLU, anywhere), "ELU": unary(ops.ELU, anywhere), "GELU": unary(ops.GELU, anywhere),
	"SiLU": unary(ops.SiLU, anywhere), "Softplus": unary(ops.Softplus, anywhere), "LogSigmoid": unary(ops.LogSigmoid, anywhere),
	// Finite differences see through StopGradient, so it gets a piecewise constant; the oracle checks that it stops.
	"StopGradient": unary(func(x graph.Node) graph.Node { return ops.Mul(x, ops.StopGradient(ops.Floor(x))) }, anywhere),
	"Dropout":      unary(dropout, anywhere),

	"Sum": reduction(ops.Sum, true), "Prod": reduction(ops.Prod, true), "Norm": reduction(ops.Norm, true),
	"Mean": reduction(ops.Mean, false), "Var": reduction(ops.Var, false), "Std": reduction(ops.Std, false),
	"Max": reduction(ops.Max, false), "Min": reduction(ops.Min, false), "LogSumExp": reduction(ops.LogSumExp, false),
	"Softmax": alongAxis(ops.Softmax), "LogSoftmax": alongAxis(ops.LogSoftmax), "CumSum": alongAxis(ops.CumSum),

	"MatMul": matMul, "Reshape": reshape, "Transpose": transpose, "BroadcastTo": broadcastTo,
	"Index": index, "Slice": slice, "Concat": joining(ops.Concat, true), "Stack": joining(ops.Stack, false),
	"Take": take, "TakeAlongAxis": takeAlongAxis, "ArgMax": argMax,
	"ToFloat": unary(throughIntegers, anywhere), "ToInt": unary(throughIntegers, anywhere),
	"OneHot": labelled(func(z, labels graph.Node) graph.Node { return ops.Mul(z, ops.OneHot(labels, z.Shape()[z.Rank()-1])) }),

	"CrossEntropy": labelled(ops.CrossEntropy),
	"BCEWithLogits": func(d *draw) trial {
		return trial{func(in []graph.Node) graph.Node { return ops.BCEWithLogits(in[0], in[1]) }, d.tensors(anywhere, d.shape, d.shape)}
	},
}

func TestEveryOpHasARow(t *testing.T) {
	paths, err := filepath.Glob("*.go")
	require.NoError(t, err)
	var exported []string
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		require.NoError(t, err)
		for _, declaration := range file.Decls {
			if f, ok := declaration.(*ast.FuncDecl); ok && f.Recv == nil && f.Name.IsExported() && !strings.HasSuffix(path, "_test.go") {
				exported = append(exported, f.Name.Name)
			}
		}
	}
	assert.ElementsMatch(t, exported, slices.Collect(maps.Keys(table)))
}

func TestEveryOpAgainstFiniteDifferencesAndFloat64(t *testing.T) {
	fixedShapes := [][]int{{}, {0}, {1}, {2, 0}, {0, 2}, {1, 1}, {2, 1, 3}}
	for name, row := range table {
		t.Run(name, func(t *testing.T) {
			for seed := range 24 {
				d := &draw{Rand: rand.New(rand.NewPCG(uint64(seed), 0))}
				if d.shape = d.randomShape(1 + d.IntN(3)); seed < len(fixedShapes) {
					d.shape = slices.Clone(fixedShapes[seed])
				}
				trial := row(d)
				require.NoError(t, graph.CheckGrad(trial.f, trial.at...), "seed %d, at %v", seed, trial.at)
				single, double := trial.results(graph.Float32), trial.results(graph.Float64)
				require.Len(t, single, len(double))
				for i, want := range double {
					require.InDelta(t, want, single[i], 1e-4*max(1, math.Abs(want)), "float32, seed %d, at %v", seed, trial.at)
				}
			}
		})
	}
}

type trial struct {
	f  func(in []graph.Node) graph.Node
	at []*graph.Tensor
}

// results lists the value, a gradient and a Hessian-vector product.
func (t trial) results(p graph.Precision) (all []float64) {
	g := graph.New(p, graph.Training)
	var in []graph.Node
	for _, x := range t.at {
		in = append(in, g.Tensor("x", x))
	}
	y := t.f(in)
	total := ops.Sum(ops.Atan(y))
	for _, node := range slices.Concat([]graph.Node{y}, graph.Grad(total, in...), graph.HVP(total, in, in)) {
		all = append(all, node.Tensor().Floats()...)
	}
	return all
}

type row func(d *draw) trial

type draw struct {
	*rand.Rand
	shape []int // of the op's main argument, or of its result where it broadcasts
	used  []float64
}

type domain struct{ lo, hi float64 }

var anywhere, positive, withinOne = domain{-2, 2}, domain{0.4, 3}, domain{-0.8, 0.8}

// number stays clear of whole numbers and of earlier draws, where the kinks and ties are.
func (d *draw) number(within domain) float64 {
	for {
		v := float64(float32(within.lo + (within.hi-within.lo)*d.Float64()))
		near := func(other float64) bool { return math.Abs(v-other) < 0.01 }
		if !near(math.Round(v)) && !slices.ContainsFunc(d.used, near) {
			d.used = append(d.used, v)
			return v
		}
	}
}

func (d *draw) tensors(within domain, shapes ...[]int) (tensors []*graph.Tensor) {
	for _, shape := range shapes {
		x := graph.Zeros(graph.Float64, shape...)
		for i := range x.Size() {
			graph.Data[float64](x)[i] = d.number(within)
		}
		tensors = append(tensors, x)
	}
	return tensors
}

func (d *draw) indices(below int, shape []int) *graph.Tensor {
	data := make([]int32, graph.Zeros(graph.Float32, shape...).Size())
	for i := range data {
		data[i] = int32(d.IntN(below))
	}
	return graph.NewTensor(data, shape...)
}

func (d *draw) randomShape(rank int) (shape []int) {
	for range rank {
		shape = append(shape, 1+d.IntN(3))
	}
	return shape
}

// part returns a shape that broadcasts to d.shape.
func (d *draw) part() []int {
	shape := slices.Clone(d.shape)
	for i := range shape {
		if d.IntN(4) == 0 {
			shape[i] = 1
		}
	}
	return shape[d.IntN(2)*d.IntN(len(shape)+1):]
}

// axis picks an axis, which a scalar first gains, and spells it from either end.
func (d *draw) axis() (axis, spelt int) {
	if len(d.shape) == 0 {
		d.shape = []int{3}
	}
	axis = d.IntN(len(d.shape))
	return axis, axis - d.IntN(2)*len(d.shape)
}

func (d *draw) filledAxis() (axis, spelt int) {
	axis, spelt = d.axis()
	d.shape[axis] = max(d.shape[axis], 1)
	return axis, spelt
}

func (d *draw) one(f func(x graph.Node) graph.Node) trial { return unary(f, anywhere)(d) }

func unary(op func(x graph.Node) graph.Node, within domain) row {
	return func(d *draw) trial {
		return trial{func(in []graph.Node) graph.Node { return op(in[0]) }, d.tensors(within, d.shape)}
	}
}

func binary(op func(a, b graph.Node) graph.Node, a, b domain) row {
	return func(d *draw) trial {
		return trial{func(in []graph.Node) graph.Node { return op(in[0], in[1]) }, append(d.tensors(a, d.part()), d.tensors(b, d.part())...)}
	}
}

func ternary(op func(a, b, c graph.Node) graph.Node) row {
	return func(d *draw) trial {
		return trial{func(in []graph.Node) graph.Node { return op(in[0], in[1], in[2]) }, d.tensors(anywhere, d.part(), d.part(), d.part())}
	}
}

func reduction(op func(x graph.Node, axes ...int) graph.Node, finiteWhenEmpty bool) row {
	return func(d *draw) trial {
		var axes []int
		for _, axis := range d.Perm(len(d.shape))[:d.IntN(len(d.shape)+1)] {
			axes = append(axes, axis-d.IntN(2)*len(d.shape))
		}
		for axis, n := range d.shape {
			if reduced := axes == nil || slices.Contains(axes, axis) || slices.Contains(axes, axis-len(d.shape)); reduced && !finiteWhenEmpty {
				d.shape[axis] = max(n, 1)
			}
		}
		if d.IntN(2) == 0 {
			axes = append(axes, ops.KeepDims)
		}
		return d.one(func(x graph.Node) graph.Node { return op(x, axes...) })
	}
}

func alongAxis(op func(x graph.Node, axis int) graph.Node) row {
	return func(d *draw) trial {
		_, axis := d.axis()
		return d.one(func(x graph.Node) graph.Node { return op(x, axis) })
	}
}

func joining(op func(axis int, xs ...graph.Node) graph.Node, uneven bool) row {
	return func(d *draw) trial {
		axis, spelt := d.axis()
		other := slices.Clone(d.shape)
		if uneven {
			other[axis] = d.IntN(3)
		}
		return trial{func(in []graph.Node) graph.Node { return op(spelt, in[0], in[1], in[0]) }, d.tensors(anywhere, d.shape, other)}
	}
}

func labelled(op func(z, labels graph.Node) graph.Node) row {
	return func(d *draw) trial {
		classes := 1 + d.IntN(3)
		labels := d.indices(classes, d.shape)
		d.shape = append(d.shape, classes)
		return d.one(func(z graph.Node) graph.Node { return op(z, z.Graph().Tensor("", labels)) })
	}
}

func matMul(d *draw) trial {
	d.shape = d.shape[:min(len(d.shape), 2)]
	m, k, n := d.IntN(3), d.IntN(4), d.IntN(3)
	a := [][]int{{k}, {m, k}, append(d.part(), m, k)}[d.IntN(3)]
	b := [][]int{{k}, {k, n}, append(d.part(), k, n)}[d.IntN(3)]
	return trial{func(in []graph.Node) graph.Node { return ops.MatMul(in[0], in[1]) }, d.tensors(anywhere, a, b)}
}

func reshape(d *draw) trial {
	shape := append(slices.Clone(d.shape), 1)
	d.Shuffle(len(shape), func(i, j int) { shape[i], shape[j] = shape[j], shape[i] })
	return d.one(func(x graph.Node) graph.Node { return ops.Reshape(ops.Transpose(x), shape...) })
}

func transpose(d *draw) trial {
	axes := d.Perm(len(d.shape))
	return d.one(func(x graph.Node) graph.Node { return ops.Transpose(x, axes...) })
}

func broadcastTo(d *draw) trial {
	return trial{func(in []graph.Node) graph.Node { return ops.BroadcastTo(in[0], d.shape...) }, d.tensors(anywhere, d.part())}
}

func index(d *draw) trial {
	var positions []int
	for axis := range d.IntN(len(d.shape) + 1) {
		d.shape[axis] = max(d.shape[axis], 1)
		positions = append(positions, d.IntN(2*d.shape[axis])-d.shape[axis])
	}
	return d.one(func(x graph.Node) graph.Node { return ops.Index(x, positions...) })
}

func slice(d *draw) trial {
	_, axis := d.axis()
	start, stop, step := d.IntN(3)-2, 1+d.IntN(4), 1+d.IntN(2)
	if d.IntN(2) == 0 {
		start, stop, step = stop, -2-d.IntN(3), -step
	}
	return d.one(func(x graph.Node) graph.Node { return ops.Slice(x, axis, start, stop, step) })
}

func take(d *draw) trial {
	axis, spelt := d.filledAxis()
	indices := d.indices(d.shape[axis], d.randomShape(d.IntN(3)))
	return d.one(func(x graph.Node) graph.Node { return ops.Take(x, x.Graph().Tensor("", indices), spelt) })
}

func takeAlongAxis(d *draw) trial {
	axis, spelt := d.filledAxis()
	shape := slices.Clone(d.shape)
	shape[axis] = d.IntN(4)
	indices := d.indices(d.shape[axis], shape)
	return d.one(func(x graph.Node) graph.Node { return ops.TakeAlongAxis(x, x.Graph().Tensor("", indices), spelt) })
}

func argMax(d *draw) trial {
	_, axis := d.filledAxis()
	return d.one(func(x graph.Node) graph.Node { return ops.Mul(ops.ToFloat(ops.ArgMax(x, axis)), ops.Max(x, axis)) })
}

func dropout(x graph.Node) graph.Node { return ops.Dropout(x, 0.25) }

func throughIntegers(x graph.Node) graph.Node {
	return ops.Mul(x, ops.ToFloat(ops.ToInt(ops.Floor(x))))
}

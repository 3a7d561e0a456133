package expr_test

import (
	"fmt"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/ops/expr"
)

func sampleValues(g *graph.Graph) map[string]graph.Node {
	return map[string]graph.Node{
		"x": g.Scalar("x", 2), "rate": g.Scalar("rate", 3), "密度": g.Scalar("密度", 5), "net pay": g.Scalar("net pay", 7),
		"v": g.Tensor("v", graph.NewTensor([]float64{1, 2, 3}, 3)),
		"m": g.Tensor("m", graph.NewTensor([]float64{1, 2, 3, 4, 5, 6}, 2, 3)),
		"k": g.Tensor("k", graph.NewTensor([]int32{2, 0}, 2)),
	}
}

func evaluate(text string) (graph.Node, error) {
	f, err := expr.Parse(text)
	if err != nil {
		return graph.Node{}, err
	}
	g := graph.New()
	return f.Apply(g, sampleValues(g))
}

func TestNotation(t *testing.T) {
	for text, want := range map[string]string{
		"1. + .5 + 2e1 + 1E-1*10": "22.5",
		"+x - -x":                 "4",
		"x**3**2":                 "512",
		"密度*`net pay`":            "35",
		"η₁ = x; `pi` = 3; η₁*`pi` + floor(pi)":      "9",
		"sum = sum(v); sum*sum(v)":                   "36",
		"x = x + 1; x = x*x":                         "9",
		"\ufeffa = 1\r\n\r\nb = a +\n 2;; (b\n-a)\n": "2",
		"a = x\r-a":                             "-2",
		"[[x, 1], [rate, x^2],]":                "[[2 1] [3 4]]",
		"(v >= 2) + (v != 1) + (v <= 1) + true": "[2 3 3]",
		"m[-1, ::-1]":                           "[6 5 4]",
		"m[:, 1]":                               "[2 5]",
		"m[:, -1][x - 1]":                       "6",
		"v[:x]":                                 "[1 2]",
		"v[1::-1]":                              "[2 1]",
		"take(v, k) + k":                        "[5 1]",
		"take(m, [4])":                          "[5]",
		"take_along_axis(m, [[2], [0]])":        "[[3] [4]]",
		"cumsum(m)":                             "[1 3 6 10 15 21]",
		"sum(m, 1, True)":                       "[[6] [15]]",
		"max(keepdims=false, x=m, axis=[0])":    "[4 5 6]",
		"concat([[1], v, [4, 5]])":              "[1 1 2 3 4 5]",
		"reshape(m, 6) @ reshape(m, [x*rate])":  "91",
		"leaky_relu(-x, slope=0.5)":             "-1",
	} {
		got, err := evaluate(text)
		if assert.NoError(t, err, text) {
			assert.Equal(t, want, got.Tensor().String(), text)
		}
	}
}

// Each formula has a § just before the place that its error should point at.
var mistakes = map[string]string{
	"§":                              "empty",
	"x +§":                           "the statement ends",
	"x + §* 2":                       `not "*"`,
	"2§x":                            "a product needs its *",
	"3§(x + 1)":                      "a product needs its *",
	"§rate(x + 1)":                   "a product needs its *",
	"sin§(x":                         "never closed",
	"x§)":                            "closes nothing",
	"[x§)":                           `expected "]"`,
	"§`net pay":                      "back-quote is never closed",
	"x §− 1":                         "write -",
	"x + §\xff":                      "not UTF-8",
	"1§,5":                           "decimal mark",
	"§1e999":                         "too large",
	"0 < x §< 1":                     "cannot be chained",
	"x + 1 §= 2":                     "== compares",
	"§pi = 3; pi":                    "constant",
	"§x*x\n- x":                      "value is lost",
	"x*§sinn(x)":                     `did you mean "sin"?`,
	"§sigmiod(x)":                    `did you mean "sigmoid"?`,
	"§ln(x)":                         "write log(x)",
	"密度 + §rat":                      `"rat" has no value; did you mean "rate"?`,
	"§net_pay":                       "did you mean \"`net pay`\"?",
	"total = x\r\n2*§Total":          `did you mean "total"?`,
	"a = §b; b = 1; a":               "only after",
	"§e^x":                           "exp(1)",
	"2*§sin":                         "write sin(...)",
	"sin(x, §x)":                     "too many arguments for sin(x)",
	"§clip(x, 0)":                    "lacks its argument hi",
	"sum(v, §axes=0)":                `did you mean "axis"?`,
	"sum(v, 0, §axis=0)":             "given twice",
	"sum(axis=0, §v)":                "cannot follow",
	"max(v, §0)":                     "maximum(a, b)",
	"sum(m, §x)":                     "written out",
	"sum(m, axis=§0.5)":              "not a whole number",
	"sum(m, axis=§[])":               "empty",
	"1 + §sum(m, axis=2)":            "axis 2",
	"§sum(m, axis=-2147483647)":      "axis",
	"[[1, 2], §[3]]":                 "ragged",
	"[v, §x]":                        "ragged",
	"a = 1\nb = v §+ [1, 2]\nb":      "[3] and [2]",
	"sin(x) + m §@ m":                "[2 3]",
	"v[§3]":                          "3",
	"m[:, §3]":                       "3",
	"v[0, §0]":                       "too many indices",
	"v§[]":                           "expected an index",
	"v[§::0]":                        "step",
	"v[§v > 1]":                      "where for a mask",
	"concat(§m)":                     "square brackets",
	"§max([])":                       "max",
	"§broadcast_to(x, [1e5, 1e5])":   "too large",
	"§broadcast_to(x, [4e4, 4e4])":   "too large",
	"broadcast_to(x, §[1e30])":       "too large",
	"§sum(reshape([], [0, 2e9]), 0)": "too large",

	"a = broadcast_to(x, [4e4, 1]); a §+ transpose(a)":                     "too large",
	"a = broadcast_to(x, [4e4, 1]); a §@ transpose(a)":                     "too large",
	"a = broadcast_to(0, [1, 4e4]); §take(a, a, axis=0)":                   "too large",
	strings.Repeat("(", 1000) + "§(x" + strings.Repeat(")", 1001):          "1000 levels",
	strings.Repeat("-", 1000) + "§-x":                                      "1000 levels",
	strings.Repeat("x^", 1000) + "x§^x":                                    "1000 levels",
	"§" + strings.Repeat("[", 33) + "1" + strings.Repeat("]", 33) + " + x": "32 axes",
}

func TestMistakesPointAtTheirPlace(t *testing.T) {
	for marked, want := range mistakes {
		before, after, _ := strings.Cut(marked, "§")
		lines := strings.Split(before, "\n")
		_, err := evaluate(before + after)
		var mistake *expr.Error
		if assert.ErrorAs(t, err, &mistake, marked) {
			assert.Contains(t, mistake.Err.Error(), want, marked)
			assert.Equal(t, []int{len(lines), len([]rune(lines[len(lines)-1])) + 1}, []int{mistake.Line, mistake.Column}, "%s: %v", marked, err)
			assert.NotContains(t, err.Error(), ".go:", marked)
		}
	}
}

func TestTheCaretStandsUnderThePlace(t *testing.T) {
	_, err := evaluate("a = 1\n密度\t+ y")
	assert.EqualError(t, err, "line 2, column 6: \"y\" has no value\n  密度 + y\n         ^")

	_, err = evaluate(strings.Repeat("x + ", 100) + "y" + strings.Repeat(" + x", 100))
	lines := strings.Split(err.Error(), "\n")
	assert.Less(t, len(lines[1]), 90)
	assert.Equal(t, strings.Index(lines[1], "y"), strings.Index(lines[2], "^"))
}

func TestDepthUpToTheLimitAndAnyLength(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(8 << 20))
	for text, want := range map[string]float64{
		strings.Repeat("abs(-", 1000) + "x" + strings.Repeat(")", 1000): 2,
		strings.Repeat("x + ", 200_000) + "0":                           400_000,
		"a = 0;" + strings.Repeat("a = a + x;", 50_000):                 100_000,
	} {
		got, err := evaluate(text)
		require.NoError(t, err)
		assert.Equal(t, want, got.Float())
	}
}

func TestEachStepHasItsOwnGradient(t *testing.T) {
	f, err := expr.Parse("u = x; idle = 5; J = 3*u + x")
	require.NoError(t, err)
	g := graph.New()
	x := g.Scalar("x", 2)
	result, steps, err := f.ApplySteps(g, map[string]graph.Node{"x": x})
	require.NoError(t, err)
	var got []string
	nodes := append(steps, x) //nolint:gocritic // steps is not used again
	for i, grad := range graph.Grad(result, nodes...) {
		got = append(got, fmt.Sprint(nodes[i].Name(), " ", grad.Float()))
	}
	assert.Equal(t, []string{"u 3", "idle 0", "J 1", "x 4"}, got)
}

func TestEquations(t *testing.T) {
	left, right, err := expr.ParseEquation("u = b*x; w = u + a; z = y/2; log(z) = w*x")
	require.NoError(t, err)
	assert.Equal(t, []string{"y"}, left.Variables())
	assert.Equal(t, []string{"b", "x", "a"}, right.Variables())
	assert.NoError(t, right.CheckNames("a", "b", "x", "extra"))
	assert.ErrorContains(t, right.CheckNames("A", "b", "x"), `column 18: "a" has no value; did you mean "A"?`)

	g := graph.New()
	zero, err := left.Apply(g, map[string]graph.Node{"y": g.Scalar("y", 2)})
	require.NoError(t, err)
	assert.Zero(t, zero.Float())

	for text, want := range map[string]string{"a*x": "must be an equation", "y = a = b": `unexpected "="`, "y =": "the statement ends"} {
		_, _, err = expr.ParseEquation(text)
		assert.ErrorContains(t, err, want)
	}
}

func TestIndicesStayLiveWhenCompiled(t *testing.T) {
	run := func(text string, points ...float64) (got []float64, err error) {
		f, err := expr.Parse(text)
		require.NoError(t, err)
		program := graph.Compile(func(in []graph.Node) []graph.Node {
			y, err := f.Apply(in[0].Graph(), map[string]graph.Node{"i": in[0]})
			if err != nil {
				panic(graph.Errorf("formula", "%w", err))
			}
			return []graph.Node{y}
		})
		for _, i := range points {
			out, err := program.Run(graph.NewTensor([]float64{i}))
			if err != nil {
				return nil, err
			}
			got = append(got, out[0].Floats()...)
		}
		return got, nil
	}
	got, err := run("n = 1 + 1; [5, 6, 7][:n][i]", 0, 1)
	require.NoError(t, err)
	assert.Equal(t, []float64{5, 6}, got)

	_, err = run("[5, 6, 7][:i]", 1)
	assert.ErrorIs(t, err, graph.ErrLiveValue)
}

func BenchmarkParse(b *testing.B) {
	for _, terms := range []int{10, 100_000} {
		text := strings.Repeat("sin(x)*2 + ", terms) + "1"
		b.Run(fmt.Sprint(terms), func(b *testing.B) {
			for b.Loop() {
				if _, err := expr.Parse(text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

package graph_test

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/dot/dottest"
	"github.com/adjoint/adjoint/ops"
)

func dotOf(t *testing.T, root graph.Node, options ...graph.DrawOption) string {
	t.Helper()
	var text strings.Builder
	require.NoError(t, graph.WriteDOT(&text, root, options...))
	return text.String()
}

func pictureOf(t *testing.T, root graph.Node, options ...graph.DrawOption) dottest.Picture {
	t.Helper()
	return dottest.Read(dotOf(t, root, options...))
}

// threeTimes is J = 3(a + bc), with its steps named as a formula names them.
func threeTimes() (j, b graph.Node) {
	g := graph.New()
	a, b, c := g.Scalar("a", 5), g.Scalar("b", 3), g.Scalar("c", 2)
	u := graph.Identity(ops.Mul(b, c)).Named("u")
	return graph.Identity(ops.Mul(3, ops.Add(a, u).Named("v"))).Named("J"), b
}

func TestDrawingShowsTheChainRule(t *testing.T) {
	j, _ := threeTimes()
	p := pictureOf(t, j)
	assert.ElementsMatch(t, []string{
		"a | value | 5 | grad | 3", "b | value | 3 | grad | 6", "c | value | 2 | grad | 9", "3",
		"u = b × c | mul | value | 6 | grad | 3", "v = a + u | add | value | 11 | grad | 3", "J = 3 × v | mul | value | 33 | grad | 1",
	}, p.Boxes)
	assert.ElementsMatch(t, []string{
		"b -> u = b × c: ∂u/∂b = 2 | 3 × 2 = 6", "c -> u = b × c: ∂u/∂c = 3 | 3 × 3 = 9",
		"a -> v = a + u: ∂v/∂a = 1 | 3 × 1 = 3", "u = b × c -> v = a + u: ∂v/∂u = 1 | 3 × 1 = 3",
		"3 -> J = 3 × v", "v = a + u -> J = 3 × v: ∂J/∂v = 3 | 1 × 3 = 3",
	}, p.Arrows)
}

func TestDrawingOptions(t *testing.T) {
	j, b := threeTimes()
	assert.NotContains(t, dotOf(t, j, graph.DrawValuesOnly()), "grad")
	assert.Subset(t, pictureOf(t, j, graph.DrawWrt(b)).Boxes, []string{"a | value | 5", "c | value | 2", "b | value | 3 | grad | 6"})

	p := pictureOf(t, j, graph.DrawBackward())
	assert.Subset(t, p.Captions, []string{"forward pass", "backward pass"})
	assert.Subset(t, p.Boxes, []string{
		"∂J/∂J | value | 1", "∂J/∂v = ∂J/∂u = ∂J/∂a | 1 × 3 | value | 3", "∂J/∂b = grad × c | mul | value | 6", "∂J/∂c = grad × b | mul | value | 9",
	})
	assert.Len(t, p.Boxes, 11)
}

func TestSharedNodeShowsItsSum(t *testing.T) {
	x := graph.New().Scalar("x", 3)
	p := pictureOf(t, ops.Sub(ops.Mul(x, x).Named("s"), x))
	assert.Contains(t, p.Boxes, "x | value | 3 | grad | 3 + 3 + (-1) = 5")
	assert.Contains(t, p.Arrows, "x -> s = x × x: slope 3 | 1 × 3 = 3", "one use is not all of ∂s/∂x")
}

func TestOperandOrderIsVisible(t *testing.T) {
	g := graph.New()
	a, b := g.Scalar("a", 1), g.Scalar("b", 2)
	m := g.Tensor("m", graph.NewTensor([]float64{1, 2, 3, 4, 5, 6}, 2, 3))
	for want, n := range map[string]graph.Node{
		"b − a": ops.Sub(b, a), "a − (b − a)": ops.Sub(a, ops.Sub(b, a)), "(a + b) / a": ops.Div(ops.Add(a, b), a),
		"(−a)^b": ops.Pow(ops.Neg(a), b), "−a^b": ops.Neg(ops.Pow(a, b)), "(a^b)^(-2)": ops.Pow(ops.Pow(a, b), -2),
		"atan2(b, a)": ops.Atan2(b, a), "m[1, 2]": ops.Index(m, 1, -1), "m @ mᵀ": ops.MatMul(m, ops.Transpose(m)),
		"reshape(m)": ops.Reshape(m, 3, 2),
		"… / a":      ops.Div(g.Scalar("a name that is long", 1), a),
	} {
		boxes := pictureOf(t, n, graph.DrawValuesOnly()).Boxes
		title, _, _ := strings.Cut(boxes[len(boxes)-1], " | ")
		assert.Equal(t, want, title)
	}
	p := pictureOf(t, ops.Div(g.Scalar("the top", 1), g.Scalar("the bottom", 2)), graph.DrawValuesOnly())
	assert.ElementsMatch(t, []string{"the top -> div: 1st", "the bottom -> div: 2nd"}, p.Arrows)
}

func TestEdgesThatCarryNothing(t *testing.T) {
	x := graph.New().Scalar("x", 0)
	guarded := ops.Where(ops.Greater(x, 0).Named("c"), ops.Sqrt(x).Named("r"), 0).Named("y")
	assert.Subset(t, pictureOf(t, guarded).Arrows, []string{
		"x -> c = x > 0: no gradient", "r = sqrt(x) -> y = where(c, r, 0): ∂y/∂r = 0 | not selected: 0", "x -> r = sqrt(x): ∂r/∂x = +Inf | not selected: 0",
	})
	// The same edge must not take the blame for a NaN that comes another way.
	assert.Contains(t, pictureOf(t, ops.Add(guarded, ops.Cos(ops.Sqrt(x)))).Boxes, "x | value | 0 | grad | 0 + NaN = NaN")
}

func TestFirstNonFiniteStandsOut(t *testing.T) {
	g := graph.New()
	x, zero := g.Scalar("x", -2), g.Scalar("z", 0)
	v := g.Tensor("v", graph.NewTensor([]float64{1, -1, 0, 2, 3, -4}, 6))
	for _, c := range []struct {
		root         graph.Node
		box, caption string
	}{
		{ops.Exp(ops.Sqrt(x)), "first NaN | sqrt(x) |", "sqrt(-2) gave NaN in the forward pass"},
		{ops.Sum(ops.Log(v)), "first NaN | log(v) | shape [6] | value | 2 NaN, 1 Inf of 6 |", "log(-1) gave NaN"},
		{ops.Mul(ops.Sqrt(zero), 2), "first +Inf, in its derivative | sqrt(z) |", "the derivative of sqrt(0) gave +Inf"},
		{ops.Where(ops.Less(x, 0), x, ops.Log(x)), "first NaN | log(x) |", "the output is finite all the same"},
	} {
		p := pictureOf(t, c.root)
		all := strings.Join(p.Boxes, "\n")
		assert.Contains(t, all, c.box)
		assert.Equal(t, 1, strings.Count(all, "first "))
		assert.Contains(t, p.Caption(), c.caption)
	}
	assert.NotContains(t, dotOf(t, ops.Maximum(x, math.Inf(-1))), "first ", "an infinite constant is there on purpose")
}

func TestTensorsAreSummarised(t *testing.T) {
	for _, precision := range []graph.Precision{graph.Float32, graph.Float64} {
		g := graph.New(precision)
		w := graph.Zeros(precision, 1, 2)
		w.CopyFrom(graph.NewTensor([]float64{0.5, -1234.5678}, 1, 2))
		x := g.Tensor("x", graph.NewTensor([]float64{1, 2, 3, 4, 5, 6}, 3, 2))
		rows := g.Tensor("rows", graph.NewTensor([]int32{2, 0, 2, 1, 1}, 5))
		var y graph.Node
		g.Scope("outer", func() {
			g.Scope("inner", func() { y = ops.MatMul(ops.Take(x, rows, 0), ops.Transpose(g.Param(graph.NewParam("w", w)))) })
		})
		p := pictureOf(t, ops.Mul(ops.Sum(y, ops.KeepDims), 1e-30))
		assert.Subset(t, p.Boxes, []string{
			"x | shape [3 2] | value | 1 to 6 | grad | norm 3.7e-27", "rows | integers, shape [5] | value | 0 to 2",
			"w | shape [1 2] | value | [[0.5, -1235]] | grad | [[1.7e-29, 2.2e-29]]",
		})
		assert.Contains(t, p.Arrows, "w -> … @ wᵀ")
		assert.Equal(t, []string{"outer", "inner"}, p.Captions[:2])
		assert.Regexp(t, `^input \| parameter \| constant \| op \| output \| +vanishing`, p.Caption())
		assert.Contains(t, pictureOf(t, y).Caption(), "no gradients are shown")
		assert.Contains(t, pictureOf(t, ops.Sum(ops.Slice(x, 0, 0, 0, 1))).Boxes, "index(x) | shape [0 2] | value | [] | grad | []")
	}
}

func TestDrawingLeavesTheGraphAsItWas(t *testing.T) {
	run := func(draw func(graph.Node)) (string, []float64) {
		g := graph.New(graph.Seed(3), graph.Training)
		x := g.Tensor("x", graph.NewTensor([]float64{1, 2, 3, 4, 5, 6}, 6))
		slope := graph.Grad(ops.Sum(ops.Square(ops.Dropout(ops.Tanh(x), 0.5))), x)[0]
		y := ops.Sum(ops.Square(slope))
		draw(y)
		z := ops.Add(y, ops.Sum(g.Uniform(2)))
		return dotOf(t, z, graph.DrawBackward()), graph.Grad(z, x)[0].Tensor().Floats()
	}
	wantText, want := run(func(graph.Node) {})
	gotText, got := run(func(y graph.Node) { assert.Equal(t, dotOf(t, y), dotOf(t, y)) })
	assert.Equal(t, wantText, gotText)
	assert.InDeltaSlice(t, want, got, 1e-14)
}

type fullDisk struct{}

var errFullDisk = errors.New("the disk is full")

func (fullDisk) Write([]byte) (int, error) { return 0, errFullDisk }

func TestDrawingMistakesAreErrors(t *testing.T) {
	g := graph.New()
	x, v := g.Scalar("x", 1), g.Tensor("v", graph.Zeros(graph.Float64, 3))
	w := graph.NewParam("w", graph.Zeros(graph.Float64, 3))
	stale := ops.Sum(g.Param(w))
	w.Set(w.Tensor())
	_, recording := graph.Compile(func(in []graph.Node) []graph.Node {
		panic(graph.WriteDOT(io.Discard, in[0]))
	}).Run(w.Tensor())
	for want, err := range map[string]error{
		"zero Node":            graph.WriteDOT(io.Discard, graph.Node{}),
		"different graphs":     graph.WriteDOT(io.Discard, x, graph.DrawWrt(graph.New().Scalar("y", 1))),
		"integer node":         graph.WriteDOT(io.Discard, x, graph.DrawWrt(ops.ToInt(x))),
		"has shape [3]":        graph.WriteDOT(io.Discard, v, graph.DrawBackward()),
		"with values only":     graph.WriteDOT(io.Discard, x, graph.DrawBackward(), graph.DrawValuesOnly()),
		"at least 2 boxes":     graph.WriteDOT(io.Discard, x, graph.DrawAtMost(0)),
		`"w" was updated`:      graph.WriteDOT(io.Discard, stale),
		"use Program.WriteDOT": recording,
	} {
		assert.ErrorContains(t, err, want)
	}
	assert.ErrorIs(t, graph.WriteDOT(fullDisk{}, x), errFullDisk)
}

// iterated is a graph of about so many nodes, in equal scopes if there are any.
func iterated(nodes, scopes int) graph.Node {
	g := graph.New()
	x := g.Scalar("x", 0.5)
	y, rounds := x, nodes/2/max(scopes, 1)
	for i := range max(scopes, 1) {
		name := ""
		if scopes > 0 {
			name = fmt.Sprint("stage ", i)
		}
		g.Scope(name, func() {
			for range rounds {
				y = ops.Add(ops.Sin(y), x)
			}
		})
	}
	return y
}

func TestMillionNodesAreFoldedOrCut(t *testing.T) {
	for scopes, want := range map[int]string{0: "999,961 nodes cut", 100: "100 scopes folded", 1000: "39 scopes folded, 961,000 nodes cut"} {
		text := dotOf(t, iterated(1_000_000, scopes))
		assert.Contains(t, text, "Too large to draw whole (1,000,001 nodes): "+want)
		assert.Regexp(t, `x \| value \| 0.5 \| grad \| 1.079\n`, strings.Join(dottest.Read(text).Boxes, "\n"))
		t.Run(want, func(t *testing.T) { dottest.SVG(t, text) })
	}
}

// tangled is a random graph of scalars, matrices, parameters and nested scopes.
func tangled(seed uint64) graph.Node {
	random, g := rand.New(rand.NewPCG(seed, 0)), graph.New()
	nodes := []graph.Node{g.Scalar("x", 0.3)}
	earlier := func() graph.Node { return nodes[len(nodes)-1-random.IntN(min(len(nodes), 1+int(seed%4)*8))] }
	var grow func(depth int)
	grow = func(depth int) {
		for range 2 + random.IntN(9) {
			switch last := nodes[len(nodes)-1]; random.IntN(6) {
			case 0:
				if depth < 3 {
					g.Scope(fmt.Sprint("scope ", len(nodes)), func() { grow(depth + 1) })
				}
			case 1:
				w := g.Param(graph.NewParam(fmt.Sprint("w", len(nodes)), graph.NewTensor([]float64{1, -2, 0.5, 0.1}, 2, 2)))
				nodes = append(nodes, ops.MatMul(ops.BroadcastTo(last, 2, 2), ops.Transpose(w)))
			case 2:
				nodes = append(nodes, ops.Mean(ops.ReLU(last)))
			case 3:
				nodes = append(nodes, graph.Identity(ops.Div(earlier(), last)).Named(fmt.Sprint("s", len(nodes))))
			default:
				nodes = append(nodes, ops.Add(ops.Tanh(last), earlier()))
			}
		}
	}
	grow(0)
	return ops.Sum(nodes[len(nodes)-1])
}

func TestGraphvizAcceptsAnyDrawing(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			root, limit := tangled(seed), graph.DrawAtMost([]int{200, 200, 15}[seed%3])
			dottest.SVG(t, dotOf(t, root, limit))
			dottest.SVG(t, dotOf(t, root, limit, graph.DrawBackward()))
		})
	}
}

func TestProgramShowsWhatWasFused(t *testing.T) {
	w := graph.NewParam("w", graph.NewTensor([]float64{1, 2, 3}, 3))
	step := graph.Compile(func(in []graph.Node) []graph.Node {
		g := in[0].Graph()
		g.Update(w, ops.Neg(g.Param(w)))
		ops.Cos(in[1]) // pruned
		return []graph.Node{ops.Tanh(ops.Add(ops.Mul(in[0].Named("t1"), 2), in[1])).Named("y")}
	})
	x := graph.Zeros(graph.Float64, 100)
	var text strings.Builder
	require.NoError(t, step.WriteDOT(&text, x, x))
	p := dottest.Read(text.String())
	assert.Subset(t, p.Boxes, []string{"t1 | shape [100]", "input1 | shape [100]", "w | shape [3]"})
	assert.Regexp(t, `3 ops fused \| shape \[100\] \| t\d \| = t1 × 2 \| t\d \| = t\d \+ input1 \| y \| = tanh\(t\d\)`, strings.Join(p.Boxes, "\n"))
	assert.NotContains(t, text.String(), "cos")
	assert.Contains(t, p.Caption(), "update")
	assert.Equal(t, []float64{1, 2, 3}, w.Tensor().Floats(), "drawing runs nothing")

	assert.ErrorContains(t, step.WriteDOT(io.Discard, x, w.Tensor()), "do not broadcast")
	assert.NoError(t, graph.Compile(func([]graph.Node) []graph.Node { return nil }).WriteDOT(io.Discard))
	dottest.SVG(t, text.String())
}

func TestLongProgramIsShortened(t *testing.T) {
	for _, shape := range [][]int{nil, {2, 2}} {
		var text strings.Builder
		require.NoError(t, graph.Compile(func(in []graph.Node) []graph.Node {
			y := in[0]
			for range 2000 {
				if y = ops.Sin(y); shape != nil {
					y = ops.MatMul(y, in[0])
				}
			}
			return []graph.Node{y}
		}).WriteDOT(&text, graph.Zeros(graph.Float64, shape...)))
		assert.Regexp(t, `more ops|Too large`, text.String())
		assert.Less(t, text.Len(), 100_000)
	}
}

func BenchmarkWriteDOT(b *testing.B) {
	for _, nodes := range []int{10, 1_000_000} {
		b.Run(fmt.Sprint(nodes), func(b *testing.B) {
			root := iterated(nodes, 0)
			for b.Loop() {
				require.NoError(b, graph.WriteDOT(io.Discard, root))
			}
		})
	}
}

package lsq

import (
	"context"
	"math"
	"math/rand/v2"
	"runtime"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/ops"
	"github.com/adjoint/adjoint/ops/expr"
)

type columns = map[string][]float64

// sample returns y = f(x) plus normal noise, at evenly spaced x.
func sample(rows int, lo, hi, noise float64, f func(x float64) float64) columns {
	random := rand.New(rand.NewPCG(1, 2))
	x, y := floats.Span(make([]float64, rows), lo, hi), make([]float64, rows)
	for i := range y {
		y[i] = f(x[i]) + noise*random.NormFloat64()
	}
	return columns{"x": x, "y": y}
}

// equation names the parameters a, b, c and so on.
func equation(t testing.TB, formula string, table columns, starts ...float64) Problem {
	var parameters []Parameter
	for j, start := range starts {
		parameters = append(parameters, Parameter{string(rune('a' + j)), start})
	}
	problem, err := Equation(formula, table, parameters...)
	require.NoError(t, err)
	return problem
}

func TestALineMatchesItsClosedForm(t *testing.T) {
	for _, rows := range []int{3, blockRows + 1, 3*leastGroupRows + 7} {
		table := sample(rows, 1, 9, 0.5, func(x float64) float64 { return 2 - 3*x })
		x, n := table["x"], float64(rows)
		result, err := Fit(t.Context(), equation(t, "y = a + b*x", table, 0, 0))
		require.NoError(t, err)
		a, b := stat.LinearRegression(x, table["y"], nil, false)
		assert.InEpsilonSlice(t, []float64{a, b}, result.Parameters, 1e-10)
		assert.InDelta(t, table["y"][1]-a-b*x[1], result.Residuals[1], 1e-10)

		variance, mean := floats.Dot(result.Residuals, result.Residuals)/(n-2), stat.Mean(x, nil)
		spread := stat.Variance(x, nil) * (n - 1)
		want := []float64{math.Sqrt(variance * (1/n + mean*mean/spread)), math.Sqrt(variance / spread)}
		assert.InEpsilonSlice(t, want, result.StandardErrors, 1e-10)
		assert.InEpsilon(t, -mean*variance/spread, result.Covariance.At(1, 0), 1e-10)
		assert.InEpsilon(t, math.Sqrt(variance), result.ResidualDeviation, 1e-10)
	}
}

func TestHardCurvesAreRecoveredFromFarAway(t *testing.T) {
	for _, c := range []struct {
		formula      string
		lo, hi       float64
		truth, start []float64
	}{
		{"a*(1 - exp(-b*x))", 1, 10, []float64{200, 0.5}, []float64{1, 1}},
		{"a*exp(b/(x + c))", 50, 125, []float64{0.005, 6000, 350}, []float64{0.02, 4000, 250}},
		{"a*exp(-b*x) + c*exp(-d*x)", 0, 2, []float64{1, 1, 2, 4}, []float64{3, 0.2, 5, 9}},
		{"(a + b*x)/(1 + c*x + d*x^2)", 0, 9, []float64{1, 2, 0.3, 0.4}, []float64{10, 10, 5, 5}},
		{"a + b*x + c*x^2 + d*x^3", 100, 104, []float64{4e6, -3e4, 2e2, -1}, []float64{0, 0, 0, 0}},
		{"a*exp(-x/b)", 0, 1e-8, []float64{1e12, 3e-9}, []float64{1e10, 1e-8}},
		{"a*x/(b + x)", 0, 10, []float64{2000, 2}, []float64{1, 1}},
		{"a*exp(b*x)", 0, 1, []float64{5, 2}, []float64{0, 0}},
		{"a*x", 0, 1, []float64{1e9}, []float64{1e-30}},
		{"a*tanh(x - b)", 1.7e9, 1.7e9 + 9, []float64{2, 1.7e9 + 4}, []float64{1, 1.7e9 + 5}},
		{"where(x > 0, a*sqrt(b + x - 1), b*x)", -3, 3, []float64{2, 1.5}, []float64{1, 1}},
		// In these the chain rule meets 0 × Inf.
		{"a/(1 + (x/b)^c)", 0, 10, []float64{3, 2, 0.7}, []float64{1, 1, 0.5}},
		{"a*exp(-b/x)", 0, 10, []float64{3, 2}, []float64{1, 1}},
		{"a/(1 + exp(b*(c - x)))", -900, 20, []float64{3, 0.9, 2}, []float64{2, 1, 0}},
		{"sqrt(a)*x", 0, 1, []float64{4}, []float64{0}},
		// These are not elementwise.
		{"a*x + (sum(a) > 50)", 0, 3, []float64{1.5}, []float64{1}},
		{"softmax(a*x)", 0, 3, []float64{1.5}, []float64{0}},
		{"a*cumsum(exp(-b*x)) + mean(c*x)", 0, 3, []float64{2, 1.5, -1}, []float64{1, 1, 1}},
	} {
		g, x := graph.New(), floats.Span(make([]float64, 200), c.lo, c.hi)
		values := map[string]graph.Node{"x": g.Tensor("x", graph.NewTensor(x, len(x)))}
		for j, value := range c.truth {
			values[string(rune('a'+j))] = g.Scalar("", value)
		}
		formula, err := expr.Parse(c.formula)
		require.NoError(t, err)
		y, err := formula.Apply(g, values)
		require.NoError(t, err)
		table := columns{"x": x, "y": y.Tensor().Floats()}
		result, err := Fit(t.Context(), equation(t, "y = "+c.formula, table, c.start...))
		if assert.NoError(t, err, c.formula) {
			assert.True(t, result.Converged)
			assert.InEpsilonSlice(t, c.truth, result.Parameters, 1e-7, c.formula)
		}
	}
}

func TestBothWaysToTheJacobianAgree(t *testing.T) {
	g := graph.New()
	x := g.Tensor("x", graph.NewTensor([]float64{-1, 0.5, 2, 3, 4, 5}, 2, 3))
	parameters := []graph.Node{g.Scalar("a", 2), g.Scalar("b", 0.3), g.Scalar("unused", 1)}
	problem := Problem{Residuals: func(p, data []graph.Node) graph.Node {
		return ops.Where(ops.Greater(data[0], 0), ops.Mul(ops.Exp(p[0]), ops.Sqrt(ops.Mul(p[1], data[0]))), p[0])
	}}
	residuals := problem.Residuals(parameters, []graph.Node{x})
	byRows, byColumns := problem.byRows(parameters, []graph.Node{x}, x.Shape()), byColumns(residuals, parameters)
	for j, want := range graph.Jacobian(residuals, parameters...) {
		require.True(t, allFinite(want.Floats()))
		assert.InDeltaSlice(t, want.Floats(), byRows[j].Tensor().Floats(), 1e-13)
		assert.InDeltaSlice(t, want.Floats(), byColumns[j].Tensor().Floats(), 1e-13)
	}
}

func TestAFunctionMayBranchOnValues(t *testing.T) {
	table := sample(20, 0, 1, 0, func(x float64) float64 { return 9 * x })
	result, err := Fit(t.Context(), Problem{
		Parameters: []Parameter{{"a", 0.5}},
		Data:       [][]float64{table["x"], table["y"]},
		Residuals: func(p, data []graph.Node) graph.Node {
			slope := p[0]
			if slope.Float() > 1 {
				slope = ops.Square(slope)
			}
			return ops.Sub(data[1], ops.Mul(slope, data[0]))
		},
	})
	require.NoError(t, err)
	assert.InDelta(t, 3, result.Parameters[0], 1e-12)
}

func TestUndeterminedParametersAreNamed(t *testing.T) {
	table := sample(50, 0, 2, 0.01, func(x float64) float64 { return 3*math.Exp(-x) + 1 })
	reduced, err := Fit(t.Context(), equation(t, "y = a*exp(b*x) + c", table, 1, -2, 0))
	require.NoError(t, err)
	result, err := Fit(t.Context(), equation(t, "y = a*exp(b*x + d) + c", table, 1, -2, 0, 0))
	require.ErrorIs(t, err, ErrUndetermined)
	assert.ErrorContains(t, err, "cannot tell a and d apart")
	assert.Equal(t, []string{"a", "d"}, result.Undetermined)
	assert.True(t, math.IsInf(result.StandardErrors[3], 1))
	assert.InEpsilonSlice(t, reduced.Parameters[1:3], result.Parameters[1:3], 1e-8)
	assert.InEpsilonSlice(t, reduced.StandardErrors[1:3], result.StandardErrors[1:3], 1e-8)
}

func TestAPlateauIsNotAMinimum(t *testing.T) {
	table := sample(50, 0, 10, 0.01, func(x float64) float64 { return math.Exp(-(x - 5) * (x - 5)) })
	for _, centre := range []float64{25, 1000} {
		result, err := Fit(t.Context(), equation(t, "y = a*exp(-(x - b)^2)", table, 1, centre))
		require.ErrorIs(t, err, ErrNotConverged)
		assert.False(t, result.Converged)
	}
}

func TestAMinimumOnAKinkConverges(t *testing.T) {
	for rows := 20; rows < 60; rows++ {
		table := sample(rows, 0, 10, 0.5, func(x float64) float64 { return 1 + 2*max(x-4, 0) })
		result, err := Fit(t.Context(), equation(t, "y = a + b*relu(x - c)", table, 0, 1, 5))
		require.NoError(t, err, rows)
		// With the kink held there, the rest is a line.
		for i, x := range table["x"] {
			table["x"][i] = max(x-result.Parameters[2], 0)
		}
		a, b := stat.LinearRegression(table["x"], table["y"], nil, false)
		assert.InEpsilonSlice(t, []float64{a, b}, result.Parameters[:2], 1e-6, rows)
	}
}

func TestStoppingEarly(t *testing.T) {
	problem := equation(t, "y = exp(a*x)", sample(9, 0, 1, 0.1, math.Exp), 30)
	problem.MaxIterations = 2
	result, err := Fit(t.Context(), problem)
	require.ErrorIs(t, err, ErrNotConverged)
	assert.Equal(t, 2, result.Iterations)
	assert.Less(t, result.Parameters[0], 30.0)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = Fit(ctx, problem)
	assert.ErrorIs(t, err, context.Canceled)
}

func TestABadStartNamesTheRowAndTheCause(t *testing.T) {
	table := columns{"x": {3, 2, 1, 0}, "y": {1, 2, 3, 4}}
	for formula, want := range map[string]string{
		"y = log(x - a)":         "row 2: the residual is NaN at the starting values: .*log",
		"y = exp(a*100*(3-x))":   "row 3: .* too large to square",
		"y = x*sqrt(-(a-1.5)^2)": "row 0: the slope by a is not finite",
	} {
		_, err := Fit(t.Context(), equation(t, formula, table, 1.5))
		require.ErrorAs(t, err, new(*StartError), formula)
		assert.Regexp(t, want, err.Error())
	}
}

func TestMistakenProblems(t *testing.T) {
	table := columns{"x": {1, 2}, "y": {1, 2}, "short": {1}}
	a := Parameter{"a", 1}
	for want, c := range map[string]struct {
		formula    string
		parameters []Parameter
	}{
		"does not use the parameter b":                    {"y = a*x", []Parameter{a, {"b", 1}}},
		"both a column and a parameter":                   {"y = a*x", []Parameter{a, {"x", 1}}},
		"has 2 rows, but short has 1":                     {"y = a*short", []Parameter{a}},
		"given twice":                                     {"y = a*x", []Parameter{a, a}},
		"starts at NaN":                                   {"y = a*x", []Parameter{{"a", math.NaN()}}},
		"the left side has shape [2] and the right [2 1]": {"y = reshape(a*x, [2, 1])", []Parameter{a}},
		"no parameters":                                   {"y = x", nil},
		"fewer rows (2)":                                  {"y = a + b*x + c", []Parameter{a, {"b", 1}, {"c", 1}}},
	} {
		problem, err := Equation(c.formula, table, c.parameters...)
		if err == nil {
			_, err = Fit(t.Context(), problem)
		}
		assert.ErrorContains(t, err, want)
	}
	_, err := Equation("y = a*z", table, a)
	assert.ErrorAs(t, err, new(*expr.Error))
	_, err = Fit(t.Context(), equation(t, "y = a*x + [1, 2, 3]", table, 1))
	assert.ErrorAs(t, err, new(*expr.Error))
}

func TestTheTriangleKeepsInnerProductsWhateverTheThreads(t *testing.T) {
	table := sample(5*leastGroupRows+3, -1, 2, 1, math.Sin)
	tall := [][]float64{table["x"], make([]float64, len(table["x"])), table["y"]}
	r := triangle(tall)
	var gram mat.Dense
	gram.Mul(r.T(), r)
	for i := range tall {
		for j := range tall {
			assert.InDelta(t, floats.Dot(tall[i], tall[j]), gram.At(i, j), 1e-8)
		}
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	assert.Equal(t, r, triangle(tall))
}

func TestTheTriangleOfExtremeColumns(t *testing.T) {
	for _, scale := range []float64{1, 1e-300, 1e-160, 1e160, 1e300} {
		r := triangle([][]float64{{3 * scale, 4 * scale, 0}, {5, 0, 3}})
		got := []float64{math.Abs(r.At(0, 0)) / scale, math.Abs(r.At(0, 1)), math.Abs(r.At(1, 1))}
		assert.InEpsilonSlice(t, []float64{5, 3, 5}, got, 1e-14, scale)
	}
	for _, bad := range []float64{math.NaN(), math.Inf(1)} {
		assert.False(t, allFinite(triangle([][]float64{{0, bad}, {1, 2}}).RawMatrix().Data))
	}
}

const peakOnDecay = "y = a*exp(-b*x) + c*exp(-((x - d)/e)^2)"

func peakOnDecaySample(rows int) columns {
	return sample(rows, 0, 10, 0.1, func(x float64) float64 { return 5*math.Exp(-0.4*x) + 2*math.Exp(-(x-6)*(x-6)/0.64) })
}

func BenchmarkFit(b *testing.B) {
	for _, rows := range []int{100, 10_000, 1_000_000} {
		b.Run(strconv.Itoa(rows), func(b *testing.B) {
			problem := equation(b, peakOnDecay, peakOnDecaySample(rows), 3, 0.2, 1, 5.5, 1.2)
			b.ReportAllocs()
			for b.Loop() {
				result, err := Fit(b.Context(), problem)
				require.NoError(b, err)
				b.ReportMetric(float64(result.Iterations), "iterations")
			}
		})
	}
}

// BenchmarkJacobian sets the whole Jacobian beside one gradient of the sum of squares.
func BenchmarkJacobian(b *testing.B) {
	table := peakOnDecaySample(100_000)
	for name, formula := range map[string]string{
		"elementwise": peakOnDecay,
		"softmax":     "y = softmax(a*exp(-b*x) + c*exp(-((x - d)/e)^2))",
	} {
		problem := equation(b, formula, table, 3, 0.2, 1, 5.5, 1.2)
		gradient := func(in []graph.Node) []graph.Node {
			return graph.Grad(ops.Sum(ops.Square(problem.Residuals(in[:5], in[5:]))), in[:5]...)
		}
		for what, f := range map[string]graph.Func{"jacobian": problem.linearize, "gradient": gradient} {
			b.Run(name+"/"+what, func(b *testing.B) {
				s := newSurface(problem)
				s.program = graph.Compile(f)
				for b.Loop() {
					require.NoError(b, s.evaluate(&s.last, []float64{3, 0.2, 1, 5.5, 1.2}))
				}
			})
		}
	}
}

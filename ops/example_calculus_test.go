package ops_test

import (
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/ops"
)

// J = 3(a + bc), step by step. Any node has a gradient, not only the inputs.
func Example_chainRule() {
	g := graph.New()
	a, b, c := g.Scalar("a", 5), g.Scalar("b", 3), g.Scalar("c", 2)
	u := ops.Mul(b, c).Named("u")
	v := ops.Add(a, u).Named("v")
	J := ops.Mul(3, v)

	nodes := []graph.Node{v, u, a, b, c}
	for i, slope := range graph.Grad(J, nodes...) {
		fmt.Printf("%s = %v, dJ/d%[1]s = %[3]v\n", nodes[i].Name(), nodes[i].Float(), slope.Float())
	}
	// Output:
	// v = 11, dJ/dv = 3
	// u = 6, dJ/du = 3
	// a = 5, dJ/da = 3
	// b = 3, dJ/db = 6
	// c = 2, dJ/dc = 9
}

// Newton's method finds the minimum of eˣ - 2x, at ln 2, from the first two derivatives.
func Example_newton() {
	g, at := graph.New(), 0.0
	for range 5 {
		g.Reset()
		x := g.Scalar("x", at)
		f := ops.Sub(ops.Exp(x), ops.Mul(2, x))
		slope := graph.Grad(f, x)[0]
		curvature := graph.Grad(slope, x)[0]
		at -= slope.Float() / curvature.Float()
		fmt.Printf("%.10f\n", at)
	}
	// Output:
	// 1.0000000000
	// 0.7357588823
	// 0.6940422999
	// 0.6931475811
	// 0.6931471806
}

// Ops run at once, so a loop can end when the data says. This one is Heron's square root.
func Example_loop() {
	x := graph.New().Scalar("x", 49)
	root := x
	for math.Abs(root.Float()*root.Float()-x.Float()) > 1e-12 {
		root = ops.Div(ops.Add(root, ops.Div(x, root)), 2)
	}
	fmt.Printf("root %.6f, slope 1/%.6f\n", root.Float(), 1/graph.Grad(root, x)[0].Float())
	// Output: root 7.000000, slope 1/14.000000
}

// How a population that follows y' = r y (1 - y/K) depends on r and K, through a Runge-Kutta solver.
func Example_odeSensitivity() {
	g := graph.New()
	r, K := g.Scalar("r", 0.8), g.Scalar("K", 100)
	growth := func(y graph.Node) graph.Node { return ops.Mul(ops.Mul(r, y), ops.Sub(1, ops.Div(y, K))) }
	advance := func(y, slope graph.Node, dt float64) graph.Node { return ops.Add(y, ops.Mul(dt, slope)) }

	const dt = 0.01
	y := g.Scalar("y0", 5)
	for range 400 {
		k1 := growth(y)
		k2 := growth(advance(y, k1, dt/2))
		k3 := growth(advance(y, k2, dt/2))
		k4 := growth(advance(y, k3, dt))
		y = advance(y, ops.Add(ops.Add(k1, k4), ops.Mul(2, ops.Add(k2, k3))), dt/6)
	}
	d := graph.Grad(y, r, K)
	fmt.Printf("solver: y(4) = %.5f, dy/dr = %.5f, dy/dK = %.5f\n", y.Float(), d[0].Float(), d[1].Float())

	decay := math.Exp(-0.8 * 4)
	exact := 100 / (1 + 19*decay)
	share := exact / 100
	fmt.Printf("exact:  y(4) = %.5f, dy/dr = %.5f, dy/dK = %.5f\n", exact, 4*exact*(1-share), share*share*(1-decay))
	// Output:
	// solver: y(4) = 56.35448, dy/dr = 98.38482, dy/dK = 0.30464
	// exact:  y(4) = 56.35448, dy/dr = 98.38482, dy/dK = 0.30464
}

// The Greeks of a European call are derivatives of its Black-Scholes price.
func Example_blackScholes() {
	g := graph.New()
	spot, volatility := g.Scalar("spot", 100), g.Scalar("volatility", 0.2)
	rate, years := g.Scalar("rate", 0.05), g.Scalar("years", 1)
	normal := func(x graph.Node) graph.Node { return ops.Div(ops.Erfc(ops.Div(x, -math.Sqrt2)), 2) }

	strike := ops.Mul(100, ops.Exp(ops.Neg(ops.Mul(rate, years)))) // discounted
	spread := ops.Mul(volatility, ops.Sqrt(years))
	d1 := ops.Add(ops.Div(ops.Log(ops.Div(spot, strike)), spread), ops.Div(spread, 2))
	price := ops.Sub(ops.Mul(spot, normal(d1)), ops.Mul(strike, normal(ops.Sub(d1, spread))))

	d := graph.Grad(price, spot, volatility, rate, years)
	gamma := graph.Grad(d[0], spot)[0]
	fmt.Printf("price %.4f, delta %.4f, gamma %.4f\n", price.Float(), d[0].Float(), gamma.Float())
	fmt.Printf("vega %.4f, rho %.4f, theta %.4f\n", d[1].Float(), d[2].Float(), -d[3].Float())
	// Output:
	// price 10.4506, delta 0.6368, gamma 0.0188
	// vega 37.5240, rho 53.2325, theta -6.4140
}

// gonum maximises a negative-binomial likelihood, and the inverse Hessian gives standard errors.
func Example_maximumLikelihood() {
	counts := graph.NewTensor([]float64{0, 3, 1, 9, 4, 0, 2, 14, 5, 1, 7, 2}, 12)
	problem := graph.Objective[optimize.Problem](func(logs graph.Node) graph.Node {
		k := logs.Graph().Tensor("counts", counts)
		size := ops.Exp(ops.Index(logs, 1))
		odds := ops.Sub(ops.Index(logs, 0), ops.Index(logs, 1)) // log(mean/size)
		ways := ops.Sub(ops.Lgamma(ops.Add(k, size)), ops.Add(ops.Lgamma(size), ops.Lgamma(ops.Add(k, 1))))
		chance := ops.Add(ops.Mul(k, ops.LogSigmoid(odds)), ops.Mul(size, ops.LogSigmoid(ops.Neg(odds))))
		return ops.Neg(ops.Sum(ops.Add(ways, chance)))
	})
	fit, err := optimize.Minimize(problem, []float64{1, 0}, &optimize.Settings{GradientThreshold: 1e-6}, &optimize.Newton{})
	if err != nil {
		log.Fatal(err)
	}
	hessian := mat.NewSymDense(2, nil)
	problem.Hess(hessian, fit.X)
	var covariance mat.Dense
	if err := covariance.Inverse(hessian); err != nil {
		log.Fatal(err)
	}
	for i, name := range []string{"mean", "size"} {
		estimate := math.Exp(fit.X[i])
		fmt.Printf("%s %.3f ± %.3f\n", name, estimate, estimate*math.Sqrt(covariance.At(i, i)))
	}
	// Output:
	// mean 4.000 ± 1.204
	// size 1.193 ± 0.676
}

// cubeRoot is a user's own op: a name, a value and a derivative. The derivative is written with ops, so
// higher orders, compiling and drawing all follow.
type cubeRoot struct{}

func (cubeRoot) Name() string              { return "cbrt" }
func (cubeRoot) At(args []float64) float64 { return math.Cbrt(args[0]) }
func (cubeRoot) Derivative(c graph.Call, _ int, cotangent graph.Node) graph.Node {
	return ops.Div(cotangent, ops.Mul(3, ops.Square(c.Result())))
}

func Example_customOp() {
	cbrt := func(in []graph.Node) graph.Node { return graph.Apply(cubeRoot{}, in[0]) }
	fmt.Println(graph.CheckGrad(cbrt, graph.NewTensor([]float64{-3, 0.5, 2}, 3)))

	x := graph.New().Scalar("x", -8)
	y := graph.Apply(cubeRoot{}, x)
	slope := graph.Grad(y, x)[0]
	fmt.Printf("%v %.5f %.5f\n", y, slope.Float(), graph.Grad(slope, x)[0].Float())
	// Output:
	// <nil>
	// -2 0.08333 0.00694
}

func Example_higherOrders() {
	g := graph.New()
	x := g.Tensor("x", graph.NewTensor([]float64{1, 2}, 2))
	v := g.Tensor("v", graph.NewTensor([]float64{1, -1}, 2))
	y := ops.Mul(x, ops.Prod(x)) // (x₀²x₁, x₀x₁²)

	fmt.Println(graph.Jacobian(y, x)[0])
	fmt.Println(graph.VJP(y, v, x)[0])
	fmt.Println(graph.Hessian(ops.Sum(y), x))
	fmt.Println(graph.HVP(ops.Sum(y), []graph.Node{x}, []graph.Node{v})[0])
	// Output:
	// [[4 1] [4 4]]
	// [0 -3]
	// [[4 6] [6 2]]
	// [-2 4]
}

func Example_findNonFinite() {
	x := graph.New().Tensor("x", graph.NewTensor([]float64{4, 0}, 2))
	y := ops.Sum(ops.Cos(ops.Sqrt(x)))
	if cause := graph.FindNonFinite(y, graph.Grad(y, x)[0]); cause != nil {
		fmt.Println(cause)
	}
	// Output: the derivative of sqrt(0) gave NaN in the backward pass
}

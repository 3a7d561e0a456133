package graph_test

import (
	"fmt"
	"log"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/ops"
)

func ExampleGrad() {
	g := graph.New()
	x := g.Scalar("x", 3)
	cube := ops.Mul(ops.Mul(x, x), x)
	slope := graph.Grad(cube, x)[0]
	fmt.Println(cube, slope, graph.Grad(slope, x)[0])
	// Output: 27 27 18
}

func ExampleJacobian() {
	g := graph.New()
	x := g.Tensor("x", graph.NewTensor([]float64{0, 4}, 2))
	fmt.Println(graph.Jacobian(ops.Sqrt(x), x)[0])
	// Output: [[+Inf 0] [0 0.25]]
}

func ExampleCompile() {
	w := graph.NewParam("w", graph.Zeros(graph.Float64, 2))
	step := graph.Compile(func(in []graph.Node) []graph.Node {
		x, y, g := in[0], in[1], in[0].Graph()
		loss := ops.Mean(ops.Square(ops.Sub(ops.MatMul(x, g.Param(w)), y)))
		slope := graph.Grad(loss, g.Param(w))[0]
		g.Update(w, ops.Sub(g.Param(w), ops.Mul(0.1, slope)))
		return []graph.Node{loss}
	})

	x := graph.NewTensor([]float64{1, 0, 1, 1, 1, 2}, 3, 2)
	y := graph.NewTensor([]float64{1, 3, 5}, 3)
	for range 1000 {
		if _, err := step.Run(x, y); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Printf("%.3f\n", w.Tensor().Floats())
	// Output: [1.000 2.000]
}

// A convolution is a product with a view of sliding windows.
func ExampleView() {
	g := graph.New()
	signal := g.Tensor("signal", graph.NewTensor([]float64{1, 4, 9, 16}, 4))
	filter := g.Tensor("filter", graph.NewTensor([]float64{-1, 1}, 2))
	y := ops.MatMul(graph.View(signal, 0, []int{3, 2}, []int{1, 1}), filter)
	fmt.Println(y, graph.Grad(ops.Sum(y), signal, filter))
	// Output: [3 5 7] [[-1 0 0 1] [14 29]]
}

func ExampleTry() {
	g := graph.New()
	a := g.Tensor("a", graph.Zeros(graph.Float64, 2, 3))
	fmt.Println(graph.Try(func() { ops.MatMul(a, a) }))
	// Output: example_test.go:61: matmul: shapes [2 3] and [2 3] do not multiply: the inner sizes are 3 and 2
}

package expr_test

import (
	"fmt"
	"log"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/ops/expr"
)

func Example() {
	formula, err := expr.Parse("where(x > 0, sqrt(x), x)")
	if err != nil {
		log.Fatal(err)
	}
	g := graph.New()
	for _, at := range []float64{4, -4} {
		x := g.Scalar("x", at)
		y, err := formula.Apply(g, map[string]graph.Node{"x": x})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(y, graph.Grad(y, x)[0])
	}
	// Output:
	// 2 0.25
	// -4 1
}

// A formula compiles like any other function of nodes.
func ExampleFormula_Apply_compiled() {
	formula, err := expr.Parse("sum(100*(x[1:] - x[:-1]^2)^2 + (1 - x[:-1])^2)")
	if err != nil {
		log.Fatal(err)
	}
	gradient := graph.Compile(func(in []graph.Node) []graph.Node {
		y, err := formula.Apply(in[0].Graph(), map[string]graph.Node{"x": in[0]})
		if err != nil {
			panic(graph.Errorf("formula", "%w", err)) // Run returns it
		}
		return graph.Grad(y, in[0])
	})
	fmt.Println(gradient.Run(graph.NewTensor([]float64{0, 1, 2}, 3)))
	// Output: [[-2 -200 200]] <nil>
}

func ExampleError() {
	_, err := expr.Parse("1 - sigmiod(w*x)")
	fmt.Println(err)
	// Output:
	// column 5: unknown function "sigmiod"; did you mean "sigmoid"?
	//   1 - sigmiod(w*x)
	//       ^
}

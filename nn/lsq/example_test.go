package lsq_test

import (
	"context"
	"fmt"
	"log"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/nn/lsq"
	"github.com/adjoint/adjoint/ops"
)

var (
	hours = []float64{0, 1, 2, 3, 4, 6, 8}
	level = []float64{10.1, 7.3, 5.6, 4.0, 3.1, 1.6, 0.9}
)

func ExampleEquation() {
	columns := map[string][]float64{"t": hours, "y": level}
	problem, err := lsq.Equation("y = a*exp(-k*t)", columns, lsq.Parameter{Name: "a", Start: 1}, lsq.Parameter{Name: "k", Start: 1})
	if err != nil {
		log.Fatal(err)
	}
	fit, err := lsq.Fit(context.Background(), problem)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.4f ± %.4f\n", fit.Parameters, fit.StandardErrors)
	// Output: [10.0509 0.3017] ± [0.0829 0.0049]
}

func ExampleFit() {
	fit, err := lsq.Fit(context.Background(), lsq.Problem{
		Parameters: []lsq.Parameter{{Name: "a", Start: 1}, {Name: "half-life", Start: 1}},
		Data:       [][]float64{hours, level},
		Residuals: func(p, data []graph.Node) graph.Node {
			a, halfLife, t, y := p[0], p[1], data[0], data[1]
			return ops.Sub(y, ops.Mul(a, ops.Pow(0.5, ops.Div(t, halfLife))))
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("half-life %.3f ± %.3f hours\n", fit.Parameters[1], fit.StandardErrors[1])
	// Output: half-life 2.298 ± 0.037 hours
}

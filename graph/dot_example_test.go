package graph_test

import (
	"log"
	"os"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/ops"
)

// Pipe the output through "dot -Tsvg" to see the picture.
func ExampleWriteDOT() {
	g := graph.New()
	x, w, b := g.Scalar("x", 2), g.Scalar("w", 0.5), g.Scalar("b", -0.25)
	var a graph.Node
	g.Scope("neuron", func() {
		z := ops.Add(ops.Mul(w, x), b).Named("z")
		a = ops.Sigmoid(z).Named("a")
	})
	loss := ops.Neg(ops.Log(a)).Named("loss")
	if err := graph.WriteDOT(os.Stdout, loss, graph.DrawWrt(w, b)); err != nil {
		log.Fatal(err)
	}
}

func ExampleProgram_WriteDOT() {
	swish := graph.Compile(func(in []graph.Node) []graph.Node {
		x := in[0].Named("x")
		return []graph.Node{ops.Mul(x, ops.Sigmoid(x)).Named("y")}
	})
	if err := swish.WriteDOT(os.Stdout, graph.Zeros(graph.Float64, 1000)); err != nil {
		log.Fatal(err)
	}
}

package lsq

import (
	"slices"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/ops"
)

// linearize takes the parameters and then the data. It returns each column of the Jacobian,
// then the residuals, then the sum of their squares.
func (p Problem) linearize(in []graph.Node) []graph.Node {
	parameters, data := slices.Clip(in[:len(p.Parameters)]), in[len(p.Parameters):]
	residuals := p.Residuals(parameters, data)
	var out []graph.Node
	if graph.IsElementwise(residuals, parameters...) {
		// A function that reads a parameter's value fails with many, and takes the other way.
		_ = graph.Try(func() { out = p.byRows(parameters, data, residuals.Shape()) })
	}
	if out == nil {
		out = byColumns(residuals, parameters)
	}
	return append(out, ops.Sum(ops.Square(out[len(parameters)])))
}

// byRows gives each residual its own copy of the parameters. The gradient of the residuals'
// sum with respect to those copies is then the Jacobian.
func (p Problem) byRows(parameters, data []graph.Node, shape []int) []graph.Node {
	copies := make([]graph.Node, len(parameters))
	for j, parameter := range parameters {
		copies[j] = graph.Identity(ops.BroadcastTo(parameter, shape...))
	}
	residuals := p.Residuals(copies, data)
	return append(graph.Grad(ops.Sum(residuals), copies...), residuals)
}

// byColumns takes one pass for each parameter. uᵀJ is linear in u, so the gradient of its
// jth element with respect to u is the jth column of J.
func byColumns(residuals graph.Node, parameters []graph.Node) []graph.Node {
	u := graph.Identity(ops.BroadcastTo(residuals.Graph().Scalar("", 1), residuals.Shape()...))
	var out []graph.Node
	for _, slope := range graph.VJP(residuals, u, parameters...) {
		out = graph.AppendGrad(out, slope, u)
	}
	return append(out, residuals)
}

package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/finite"
	"github.com/adjoint/adjoint/ops"
)

// maxDerivatives bounds a Jacobian or a Hessian, which grows as the square of the input.
const maxDerivatives = 1 << 26

type gradFlags struct {
	wrt                  []string
	hessian, steps, json bool
}

func gradCommand() *cobra.Command {
	var flags gradFlags
	cmd := &cobra.Command{
		Use:   "grad FORMULA [NAME=VALUE ...]",
		Short: "Print a formula's value and its exact derivatives",
		Long: `Print a formula's value and its exact derivatives.

A formula has NumPy's notation. Semicolons separate statements, "name = ..." names a
step, and the last statement is the result. A value is a number, a nested list or
@FILE.npy. A result that is not a scalar has a Jacobian in place of a gradient.

Operators:  < <= > >= == !=   + -   * / @   ^ or **   x[0, 1:, ::2]
Constants:  pi inf nan true false
Functions:  abs sign floor ceil sqrt square exp expm1 log log1p log2 log10 sin cos
            tan asin acos atan sinh cosh tanh asinh erf erfc lgamma sigmoid relu elu
            gelu silu softplus log_sigmoid stop_gradient leaky_relu(x, slope)
            maximum minimum atan2 logaddexp where(c, a, b) clip(x, lo, hi)
With axis=: sum mean max min prod var std norm logsumexp (and keepdims=), softmax
            log_softmax cumsum concat([...]) stack([...]) take take_along_axis
Shapes:     reshape(x, shape) transpose(x, axes) broadcast_to(x, shape)
Losses:     bce_with_logits(z, y) cross_entropy(z, labels)`,
		Example: `  adjoint grad 'x*y + sin(x)^2' x=2 y=3 --hessian
  adjoint grad 'u = b*c; v = a + u; J = 3*v' a=5 b=3 c=2 --steps
  adjoint grad 'mean(bce_with_logits(x @ w, y))' x=@x.npy y=@y.npy 'w=[0, 0]' --wrt w --json`,
		RunE: func(cmd *cobra.Command, args []string) error {
			var d derivatives
			if err := untilInterrupted(cmd.Context(), func() (err error) {
				d, err = differentiate(args, flags)
				return err
			}); err != nil {
				return err
			}
			if d.nonFinite != "" {
				defer noticef(cmd, "%s", d.nonFinite)
			}
			if flags.json {
				return printJSON(cmd.OutOrStdout(), d.asJSON())
			}
			return d.print(cmd)
		},
	}
	cmd.Flags().StringSliceVar(&flags.wrt, "wrt", nil, "differentiate by these `names` alone, and take the others as data")
	cmd.Flags().BoolVar(&flags.hessian, "hessian", false, "add the second derivatives, over all variables, flattened")
	cmd.Flags().BoolVar(&flags.steps, "steps", false, "add each named step's value and gradient")
	cmd.Flags().BoolVar(&flags.json, "json", false, "print one JSON object, with every digit")
	return takesFormula(cmd)
}

// untilInterrupted stops waiting for work that cannot be cancelled and has nothing to save.
func untilInterrupted(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- recovering(work) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// derivatives are all that grad reports.
type derivatives struct {
	value     *graph.Tensor
	variables []slope
	steps     []slope       // nil unless asked for
	hessian   *graph.Tensor // likewise
	nonFinite string
}

// A slope is a variable or a step, with the result's Jacobian by it.
type slope struct {
	name        string
	value, grad *graph.Tensor
}

func differentiate(args []string, flags gradFlags) (d derivatives, err error) {
	e, err := evaluateFormula(args, flags.wrt)
	if err != nil {
		return d, err
	}
	by := e.wrt
	if flags.steps {
		by = slices.Concat(e.wrt, e.steps)
	}
	if err := checkSizes(e, by, flags.hessian); err != nil {
		return d, err
	}
	err = graph.Try(func() {
		d.value = e.result.Tensor()
		slopes := make([]slope, len(by))
		for i, grad := range graph.Jacobian(e.result, by...) {
			slopes[i] = slope{by[i].Name(), by[i].Tensor(), grad}
		}
		d.variables = slopes[:len(e.wrt)]
		if flags.steps {
			d.steps = slopes[len(e.wrt):]
		}
		if flags.hessian {
			d.hessian = graph.Hessian(e.result, e.wrt...)
		}
		if what, nodes := firstNonFinite(e, by, slopes, d); nodes != nil {
			d.nonFinite = what + " is not finite: " + graph.FindNonFinite(nodes...).String()
		}
	})
	return d, err
}

func checkSizes(e evaluation, by []graph.Node, hessian bool) error {
	count := func(nodes []graph.Node) (n float64) {
		for _, node := range nodes {
			n += float64(node.Size())
		}
		return n
	}
	switch rows, n := e.result.Size(), count(e.wrt); {
	case hessian && e.result.Rank() > 0:
		return usageErrorf("--hessian needs a scalar result, not shape %v; take its sum or one element", e.result.Shape())
	case hessian && n*n > maxDerivatives:
		return usageErrorf("a Hessian of %.0f × %.0f is too large: the limit is %d numbers; choose fewer variables with --wrt", n, n, maxDerivatives)
	case rows > 1 && float64(rows)*count(by) > maxDerivatives:
		return usageErrorf("a Jacobian of %d × %.0f is too large: the limit is %d numbers; take the result's sum, or choose fewer variables with --wrt", rows, count(by), maxDerivatives)
	default:
		return nil
	}
}

// firstNonFinite returns the first part of the report that is not finite, as nodes that can be
// traced to the cause. Jacobians and Hessians are plain tensors, so their row is worked out again.
func firstNonFinite(e evaluation, by []graph.Node, slopes []slope, d derivatives) (what string, nodes []graph.Node) {
	find := func(t *graph.Tensor) int { return finite.FirstNot(graph.Data[float64](t)) }
	element := func(x graph.Node, i int) graph.Node {
		if x.Rank() == 0 {
			return x
		}
		return ops.Index(ops.Reshape(x, -1), i)
	}
	if find(d.value) >= 0 {
		return "the value", []graph.Node{e.result}
	}
	for i, s := range slopes {
		if at := find(s.grad); at >= 0 {
			return "the gradient of " + s.name, graph.Grad(element(e.result, at/s.value.Size()), by[i])
		}
	}
	if d.hessian != nil {
		if at := find(d.hessian); at >= 0 {
			row := at / d.hessian.Shape()[1]
			for _, grad := range graph.Grad(e.result, e.wrt...) {
				if row < grad.Size() {
					return "the Hessian", graph.Grad(element(grad, row), e.wrt...)
				}
				row -= grad.Size()
			}
		}
	}
	for i, s := range d.steps {
		if find(s.value) >= 0 {
			return "step " + s.name, e.steps[i : i+1]
		}
	}
	return "", nil
}

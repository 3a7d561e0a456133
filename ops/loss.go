package ops

import (
	"slices"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/kernel"
)

// BCEWithLogits returns the binary cross-entropy -(y·log σ(z) + (1 - y)·log(1 - σ(z))) of each
// element, over the whole range of the logits z. The targets y are a number or have the shape of z;
// an integer node must hold only 0 and 1. The derivatives are σ(z) - y and -z.
func BCEWithLogits[Y Operand](z graph.Node, y Y) graph.Node {
	targets := nodeOn(z.Graph(), y)
	if targets.Rank() > 0 && !slices.Equal(z.Shape(), targets.Shape()) {
		panic(graph.Errorf("bce_with_logits", "the logits have shape %v, but the targets have %v", shapeOf(z), shapeOf(targets)))
	}
	if targets.IsInteger() {
		targets = graph.Apply(toFloat(2), targets)
	}
	return graph.Apply(bce{}, z, targets)
}

type bce struct{ elementwise }

func (bce) Name() string { return "bce_with_logits" }
func (bce) Compose(c graph.Call) graph.Node {
	z := c.Arg(0)
	return Add(Log1p(decay(z)), weigh(Sub(Less(0, z), c.Arg(1)), z))
}
func (bce) Derivative(c graph.Call, i int, d graph.Node) graph.Node {
	if i == 0 {
		return Mul(graph.Apply(bceSlope{}, c.Arg(0), c.Arg(1)), d)
	}
	return Neg(Mul(d, c.Arg(0)))
}

// bceSlope is σ(z) - y, worked out from the smaller tail of σ so that nothing cancels.
type bceSlope struct{ elementwise }

func (bceSlope) Name() string { return "bce_slope" }
func (bceSlope) Compose(c graph.Call) graph.Node {
	e, positive := decay(c.Arg(0)), Less(0, c.Arg(0))
	tail := Div(e, Add(e, 1))
	return Add(Mul(Add(Mul(positive, -2), 1), tail), Sub(positive, c.Arg(1)))
}
func (bceSlope) Derivative(c graph.Call, i int, d graph.Node) graph.Node {
	if i == 0 {
		return Mul(d, sigmoidSlope(c.Arg(0)))
	}
	return Neg(d)
}

// CrossEntropy returns -log softmax(z)[label] for each row, over the whole range of the logits z,
// whose last axis is the classes. The labels are an integer node with the shape of the other axes.
// The derivative is softmax(z), less 1 at the label.
func CrossEntropy(z, labels graph.Node) graph.Node {
	requireFloat("cross_entropy", z)
	requireInteger("cross_entropy", labels)
	shape := z.Shape()
	if len(shape) == 0 || shape[len(shape)-1] == 0 || !slices.Equal(shape[:len(shape)-1], labels.Shape()) {
		panic(graph.Errorf("cross_entropy", "logits of shape %v need a label for each row of classes, but the labels have shape %v", shapeOf(z), shapeOf(labels)))
	}
	return graph.Apply(crossEntropy{}, z, labels)
}

type crossEntropy struct{ pure }

func (crossEntropy) Name() string { return "cross_entropy" }
func (crossEntropy) Spread(c graph.Call, y graph.Node) graph.Node {
	return lastAxis(c.Arg(0)).spread(y, c.Arg(0))
}
func (crossEntropy) Compose(c graph.Call) graph.Node {
	t := classTermsOf(c)
	return reshaped(Sub(Log1p(Add(t.others, Expm1(t.own))), t.own), c.Arg(1).Shape())
}
func (crossEntropy) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	z := c.Arg(0)
	return Mul(graph.Apply(crossEntropySlope{}, z, c.Arg(1)), lastAxis(z).align(d, z))
}

// crossEntropySlope is softmax(z), less 1 at the label.
type crossEntropySlope struct{}

func (crossEntropySlope) Name() string { return "cross_entropy_slope" }
func (crossEntropySlope) Spread(c graph.Call, mask graph.Node) graph.Node {
	return softmax(lastAxis(c.Arg(0))).Spread(c, mask)
}
func (crossEntropySlope) Compose(c graph.Call) graph.Node {
	t := classTermsOf(c)
	return Div(Sub(t.weights, Mul(t.isLabel, t.others)), Add(t.others, Exp(t.own)))
}
func (crossEntropySlope) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	return lastAxis(c.Arg(0)).throughSoftmax(Softmax(c.Arg(0), -1), d)
}

// classTerms keeps the labelled class apart from the others, so that a sure and right answer has an
// accurate tiny loss and slope. The logits are taken less their row's greatest.
type classTerms struct {
	isLabel graph.Node
	own     graph.Node // the label's logit
	weights graph.Node // exp of each other logit, and 0 at the label
	others  graph.Node // their sum
}

func classTermsOf(c graph.Call) (t classTerms) {
	z := c.Arg(0)
	classes := lastAxis(z)
	shifted := classes.lessGreatest(z)
	t.isLabel = OneHot(c.Arg(1), z.Shape()[z.Rank()-1])
	t.own = classes.sum(binary(flat(kernel.Keep), t.isLabel, shifted))
	t.weights = binary(flat(kernel.Drop), t.isLabel, Exp(shifted))
	t.others = classes.sum(t.weights)
	return t
}

func lastAxis(x graph.Node) along { return along(1 << x.Rank()).kept() }

package ops

import (
	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/kernel"
	"github.com/adjoint/adjoint/internal/program"
)

// ToFloat converts an integer node to numbers. No gradient passes through it.
func ToFloat(x graph.Node) graph.Node {
	requireInteger("to_float", x)
	return graph.Apply(toFloat(0), x)
}

// toFloat, if not 0, is the number of classes that each integer must be one of.
type toFloat uint8

func (toFloat) Derivative(graph.Call, int, graph.Node) graph.Node { return graph.Node{} }

func (toFloat) Name() string { return "to_float" }
func (classes toFloat) Lower(l *program.List, args []program.Ref) program.Ref {
	return l.ToFloat(args[0], int(classes))
}

// ToInt converts whole numbers to an integer node, and any other number is an error. It has no derivative.
func ToInt(x graph.Node) graph.Node {
	requireFloat("to_int", x)
	return graph.Apply(toInt{}, x)
}

type toInt struct{ noGradient }

func (toInt) Name() string                                          { return "to_int" }
func (toInt) Lower(l *program.List, args []program.Ref) program.Ref { return l.ToInt(args[0]) }

// OneHot adds a last axis of the given length to an integer node, with 1 at each label and 0 elsewhere.
// A label that is not from 0 to classes - 1 is an error. It has no derivative.
func OneHot(labels graph.Node, classes int) graph.Node {
	const mostClasses = 1 << 24 // that a float32 tells apart
	requireInteger("one_hot", labels)
	if classes < 1 || classes > mostClasses {
		panic(graph.Errorf("one_hot", "there must be from 1 to %d classes, not %d", mostClasses, classes))
	}
	return graph.Apply(oneHot{}, labels, BroadcastTo(labels.Graph().Scalar("", 0), classes))
}

// oneHot takes the number of classes from the shape of its second argument.
type oneHot struct{ noGradient }

func (oneHot) Name() string { return "one_hot" }
func (oneHot) Lower(l *program.List, args []program.Ref) program.Ref {
	classes := args[1].Size()
	column := l.Reshape(l.ToFloat(args[0], classes), append(args[0].Shape(), 1)...)
	return l.Elementwise(kernel.Equal, column, l.Positions(classes))
}

package nn

import (
	"slices"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/ops"
)

// Loss says how far a model's outputs are from their targets, with one number for each
// row. [Train] takes the mean.
type Loss func(outputs, targets graph.Node) graph.Node

// CrossEntropy is the [Loss] -log p(label), for logits with classes on the last axis and
// labels that number the classes from 0. One logit stands for two classes: it is class 1's.
func CrossEntropy(logits, labels graph.Node) graph.Node {
	shape := logits.Shape()
	if len(shape) < 2 {
		shape = append(shape, 1)
	}
	rows, width := shape[:len(shape)-1], shape[len(shape)-1]
	if labels.Size()*width != logits.Size() {
		fail("cross_entropy", "logits of shape %v need one class number for each row, but the labels have shape %v",
			slices.Clone(logits.Shape()), slices.Clone(labels.Shape()))
	}
	if !labels.IsInteger() {
		labels = ops.ToInt(labels)
	}
	labels = withShape(labels, rows)
	if width > 1 {
		return ops.CrossEntropy(logits, labels)
	}
	return ops.BCEWithLogits(withShape(logits, rows), labels)
}

// SquaredError is the [Loss] ½ Σ (output - target)², summed over each row's outputs. The
// shapes are equal, except that one output for each row may be (rows) or (rows, 1).
func SquaredError(outputs, targets graph.Node) graph.Node {
	shape, targetShape := outputs.Shape(), targets.Shape()
	oneEach := len(shape) > 0 && len(targetShape) > 0 &&
		shape[0] == targetShape[0] && outputs.Size() == shape[0] && targets.Size() == shape[0]
	if !oneEach && !slices.Equal(shape, targetShape) {
		fail("squared_error", "the outputs have shape %v, but the targets have shape %v", slices.Clone(shape), slices.Clone(targetShape))
	}
	if targets.IsInteger() {
		targets = ops.ToFloat(targets)
	}
	squares := ops.Square(ops.Sub(outputs, withShape(targets, shape)))
	for squares.Rank() > 1 {
		squares = ops.Sum(squares, -1)
	}
	return ops.Mul(squares, 0.5)
}

func withShape(x graph.Node, shape []int) graph.Node {
	if slices.Equal(x.Shape(), shape) {
		return x
	}
	return ops.Reshape(x, shape...)
}

func (t Task) loss() Loss {
	if t == Classify {
		return CrossEntropy
	}
	return SquaredError
}

// BalancedWeights returns the [Config.ClassWeights] that give each class among the labels
// the same total weight, with a mean of 1 over the rows. Labels are from 0 to classes-1.
func BalancedWeights(labels []int32, classes int) []float64 {
	weights, present := make([]float64, classes), 0.0
	for _, label := range labels {
		if weights[label]++; weights[label] == 1 {
			present++
		}
	}
	for class, count := range weights {
		weights[class] = 1
		if count > 0 {
			weights[class] = float64(len(labels)) / (present * count)
		}
	}
	return weights
}

// objective is what training minimises.
type objective struct {
	model        Model
	params       []*graph.Param
	precision    graph.Precision
	task         Task
	loss         Loss
	classWeights []float64
	l2           float64
}

func (o *objective) dataLoss(x, y graph.Node) graph.Node {
	losses := o.loss(o.model.Forward(x), y)
	if o.classWeights != nil {
		if losses.Size() != y.Size() {
			fail("train", "class weights need a loss for each label, but the loss has shape %v and the labels %v", losses.Shape(), y.Shape())
		}
		if !y.IsInteger() {
			y = ops.ToInt(y)
		}
		weights := x.Graph().Tensor("", graph.NewTensor(o.classWeights, len(o.classWeights)))
		losses = ops.Mul(losses, ops.Take(weights, withShape(y, losses.Shape()), 0))
	}
	return ops.Mean(losses)
}

func (o *objective) withPenalty(loss graph.Node) graph.Node {
	for _, p := range o.params {
		if o.l2 > 0 && isWeight(p) {
			loss = ops.Add(loss, ops.Mul(ops.Sum(ops.Square(loss.Graph().Param(p))), o.l2/2))
		}
	}
	return loss
}

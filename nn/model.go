package nn

import (
	"errors"
	"fmt"

	"github.com/adjoint/adjoint/graph"
)

// Model is a function with parameters to learn. A layer is a small Model.
//
// A model says what it is for with an optional method, Task() [Task]. Without that method
// it is trained and scored as a classifier if its targets are int32, and it predicts its
// outputs as they are.
type Model interface {
	// Forward maps a batch, whose first axis counts rows, to outputs for each row: logits,
	// for a classifier. It is recorded once and then replayed, so the Go variables that it
	// reads are frozen. If it branches on nodes' values, it runs eagerly instead.
	Forward(x graph.Node) graph.Node
	// Params returns the parameters, which have distinct names and one precision. Those of
	// rank 2 or more count as weights, for L2 and weight decay.
	Params() []*graph.Param
}

// Task picks a model's default loss and what it predicts.
type Task uint8

const (
	// Classify learns class numbers by [CrossEntropy] and predicts a probability for each
	// class. A model with one output has two classes, and that output is class 1's logit.
	Classify Task = iota
	// Regress learns numbers by [SquaredError] and predicts the outputs.
	Regress
)

// String returns "classify" or "regress".
func (t Task) String() string {
	if t == Classify {
		return "classify"
	}
	return "regress"
}

// MarshalText returns the task's name.
func (t Task) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText accepts "classify" and "regress".
func (t *Task) UnmarshalText(text []byte) error {
	for _, task := range []Task{Classify, Regress} {
		if string(text) == task.String() {
			*t = task
			return nil
		}
	}
	return fmt.Errorf("task %q is neither classify nor regress", text)
}

func declaredTask(model Model) (Task, bool) {
	switch m := model.(type) {
	case *Predictor:
		return m.task, m.declared
	case interface{ Task() Task }:
		return m.Task(), true
	}
	return Regress, false
}

// taskOn returns the model's task, or else the one that its targets suggest.
func taskOn(model Model, examples Examples, p graph.Precision) Task {
	task, declared := declaredTask(model)
	if _, y := examples.NewBatch(1, p); !declared && isInteger(y) {
		return Classify
	}
	return task
}

// unwrap returns the model inside a Predictor.
func unwrap(model Model) Model {
	if p, ok := model.(*Predictor); ok {
		return p.model
	}
	return model
}

// checkParams returns the precision that the parameters share.
func checkParams(params []*graph.Param) (graph.Precision, error) {
	if len(params) == 0 {
		return 0, errors.New("the model has no parameters")
	}
	seen := make(map[string]bool, len(params))
	for i, p := range params {
		switch first := params[0]; {
		case p == nil:
			return 0, fmt.Errorf("parameter %d is nil", i)
		case seen[p.Name()]:
			return 0, fmt.Errorf("two parameters are named %q; list a shared one once, and give others distinct names", p.Name())
		case p.Precision() != first.Precision():
			return 0, fmt.Errorf("parameter %q is %v, but %q is %v", p.Name(), p.Precision(), first.Name(), first.Precision())
		}
		seen[p.Name()] = true
	}
	return params[0].Precision(), nil
}

func isWeight(p *graph.Param) bool { return len(p.Shape()) >= 2 }

func appendNodes(nodes []graph.Node, g *graph.Graph, params []*graph.Param) []graph.Node {
	for _, p := range params {
		nodes = append(nodes, g.Param(p))
	}
	return nodes
}

func snapshot(params []*graph.Param) []*graph.Tensor {
	values := make([]*graph.Tensor, len(params))
	for i, p := range params {
		values[i] = p.Tensor()
	}
	return values
}

func restore(params []*graph.Param, values []*graph.Tensor) {
	for i, p := range params {
		p.Set(values[i])
	}
}

func fail(op, format string, args ...any) { panic(graph.Errorf(op, format, args...)) }

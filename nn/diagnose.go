package nn

import (
	"fmt"
	"math"

	"github.com/adjoint/adjoint/graph"
)

// diverge puts back weights that worked, and explains why something is not finite on a batch.
func (t *training) diverge(what string, b *batch) error {
	restore(t.params, t.kept)
	return fmt.Errorf("%s is %w in epoch %d: %s", what, ErrNotFinite, len(t.history.Epochs)+1, t.likelyCause(b))
}

func (t *training) likelyCause(b *batch) string {
	if err := b.checkFinite(); err != nil {
		return fmt.Sprintf("%v; fill in or leave out missing values", err)
	}
	g := graph.New(t.precision, graph.Training)
	in := enter(g, b.in)
	loss := t.withPenalty(t.dataLoss(in[0], in[1]))
	if origin := graph.FindNonFinite(append(graph.Grad(loss, appendNodes(nil, g, t.params)...), loss)...); origin != nil {
		return fmt.Sprintf("it fails on earlier weights too, so the model, the loss or the data's scale is at fault: %v", origin)
	}
	const large = 100
	cause := "the learning rate is likely too high"
	for i, kind := range batchParts {
		largest := 0.0
		for _, v := range b.in[i].Floats() {
			largest = max(largest, math.Abs(v))
		}
		if largest > large && !isInteger(b.in[i]) {
			return fmt.Sprintf("%s for %ss as large as %.3g; standardise them, or lower it", cause, kind, largest)
		}
	}
	return cause + "; lower it"
}

var batchParts = [...]string{"input", "target"}

// checkFinite names the first input or target that is NaN or infinite.
func (b *batch) checkFinite() error {
	for i, kind := range batchParts {
		if at := firstNonFinite(b.in[i]); at >= 0 {
			width := rowSize(b.in[i].Shape())
			return fmt.Errorf("%s %d of example %d (counting from 0) is %v", kind, at%width, b.example(at/width), b.in[i].Floats()[at])
		}
	}
	return nil
}

// example returns the number of a batch's row in the examples that any Subset is a view of.
func (b *batch) example(row int) int {
	if view, ok := b.examples.(*subset); ok {
		return view.rows[b.rows[row]]
	}
	return b.rows[row]
}

func checkFiniteParams(params []*graph.Param) error {
	for _, p := range params {
		if firstNonFinite(p.Tensor()) >= 0 {
			return fmt.Errorf("parameter %q is %w", p.Name(), ErrNotFinite)
		}
	}
	return nil
}

// explainMistake names the example, if a batch failed on a target that is not a class.
func (t *training) explainMistake(b *batch, err error) error {
	if t.config.Loss != nil || t.task != Classify {
		return err
	}
	return explainLabels(t.model, t.precision, b, err)
}

func explainLabels(model Model, p graph.Precision, b *batch, err error) error {
	var outputs int
	forward := func() { outputs = model.Forward(enter(graph.New(p), b.in)[0]).Size() / len(b.rows) }
	if b.in[1].Size() != len(b.rows) || graph.Try(forward) != nil {
		return err
	}
	classes := max(outputs, 2)
	for row, label := range b.in[1].Floats() {
		if label != math.Trunc(label) || label < 0 || label >= float64(classes) {
			return fmt.Errorf("the target of example %d (counting from 0) is %.7g, but the model's classes are 0 to %d; number the classes from 0, or use the task Regress",
				b.example(row), label, classes-1)
		}
	}
	return err
}

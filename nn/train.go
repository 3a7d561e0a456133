package nn

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/finite"
)

// Train fits a model's parameters to examples. Its step runs compiled, or eagerly if the
// model or the loss branches on values.
//
// It always returns the history so far. If ctx ends, the error wraps ctx's, and the model
// has the best weights so far. If the loss is no longer finite, the error wraps
// [ErrNotFinite] and gives the likely cause, and the model has the best weights that early
// stopping saw, or else those that it came with.
//
// A [*Predictor] trains as its model does, and puts its preprocessing into checkpoints.
func Train(ctx context.Context, model Model, examples Examples, config Config) (*History, error) {
	t := &training{ctx: ctx, config: config, saved: model, examples: examples}
	var err error
	if mistake := graph.Try(func() { err = t.run() }); mistake != nil {
		err = mistake
	}
	if err != nil && t.history.Stop != Interrupted {
		t.history.Stop = Failed
	}
	return &t.history, err
}

// training is what the methods have in common.
type training struct {
	objective
	ctx      context.Context
	config   Config
	saved    Model // as the caller gave it
	examples Examples
	history  History
	// kept is the best weights so far, or the first: what the model goes back to.
	kept []*graph.Tensor

	validation     *sweep // nil without validation
	validationLoss *function
	validationOut  []*graph.Tensor
}

func (t *training) run() error {
	if err := t.prepare(); err != nil {
		return err
	}
	if method, ok := t.config.Optimizer.(LBFGS); ok {
		t.validateOn(t.config.Validation)
		return t.runLBFGS(method)
	}
	d, err := newDescent(t)
	if err != nil {
		return err
	}
	return d.run()
}

func (t *training) prepare() (err error) {
	if t.saved == nil || t.examples == nil {
		return errors.New("training needs a model and examples")
	}
	c := &t.config
	t.objective = objective{model: unwrap(t.saved), params: t.saved.Params(), loss: c.Loss, classWeights: c.ClassWeights, l2: c.L2}
	if t.precision, err = checkParams(t.params); err != nil {
		return err
	}
	switch {
	case c.Optimizer != nil:
		c.Optimizer = byValue(c.Optimizer)
	case isLinear(t.model) && !c.needsDescent():
		c.Optimizer = LBFGS{}
	default:
		c.Optimizer = Adam{}
	}
	if err := c.validate(t.examples.Len()); err != nil {
		return err
	}
	t.task = taskOn(t.saved, t.examples, t.precision)
	if t.loss == nil {
		t.loss = t.task.loss()
	}
	if m, ok := t.model.(*MLP); ok && c.ClassWeights != nil && (t.task != Classify || len(c.ClassWeights) != max(m.outputs(), 2)) {
		return fmt.Errorf("%d class weights do not fit a model that is to %v with %d outputs", len(c.ClassWeights), t.task, m.outputs())
	}
	t.kept = snapshot(t.params)
	return checkFiniteParams(t.params)
}

func (t *training) validateOn(examples Examples) {
	if examples == nil {
		return
	}
	t.validation = newSweep(examples, t.precision)
	t.validationLoss = newFunction(func(in []graph.Node) []graph.Node {
		return []graph.Node{t.dataLoss(in[0], in[1])}
	}, t.precision)
}

// score returns the epoch that has just ended, with its validation loss.
func (t *training) score(loss float64) (Epoch, error) {
	epoch := Epoch{Number: len(t.history.Epochs) + 1, Loss: loss}
	if t.validation == nil {
		epoch.ValidationLoss = math.NaN()
		return epoch, nil
	}
	for b := range t.validation.all {
		if err := t.validationLoss.run(&t.validationOut, b.in); err != nil {
			return epoch, fmt.Errorf("validation: %w", t.explainMistake(b, err))
		}
		if !finite.Is(first(t.validationOut[0])) {
			return epoch, t.diverge("the validation loss", b)
		}
		epoch.ValidationLoss += first(t.validationOut[0]) * t.validation.share(b)
	}
	return epoch, nil
}

func (t *training) report(epoch Epoch) {
	if t.config.Progress != nil {
		t.config.Progress(epoch)
	}
}

func (t *training) interrupt() error {
	t.history.Stop = Interrupted
	return fmt.Errorf("training was interrupted in epoch %d: %w", len(t.history.Epochs)+1, t.ctx.Err())
}

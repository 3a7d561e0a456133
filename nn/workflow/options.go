// Package workflow takes data from a file to an honest score and a model, and from a model to
// predictions, as the adjoint command does.
//
// [Train] splits a [data.Dataset], fits the preprocessing on the training rows alone, trains,
// scores, and points out what would make the score mislead. [Evaluate] scores a model on another
// file, and [Predict] writes its predictions as CSV. Messages name an option as the command
// spells it: --holdout is [Options.Holdout].
package workflow

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/finite"
	"github.com/adjoint/adjoint/nn"
	"github.com/adjoint/adjoint/nn/feature"
)

// Model is a kind of model.
type Model string

// The kinds of model. Logistic is binary or multinomial.
const (
	MLP      Model = "mlp"
	Logistic Model = "logistic"
	Linear   Model = "linear"
)

// Task returns the task that the kind of model implies, for [data.Options], or nil for none.
func (m Model) Task() *nn.Task {
	switch m {
	case Logistic:
		return new(nn.Classify)
	case Linear:
		return new(nn.Regress)
	}
	return nil
}

const defaultHoldout = 0.2

// Options says what to train and how to score it. The zero value is a good default.
type Options struct {
	// Model is MLP if it is empty.
	Model Model
	// Hidden, Activation and Dropout shape an MLP. Nil Hidden is [nn.DefaultHidden].
	Hidden     []int
	Activation nn.Activation
	Dropout    float64
	// Precision is, if zero, Float32 for an MLP and Float64 for the others and for L-BFGS.
	Precision graph.Precision

	// Optimizer, Epochs, BatchSize, Checkpoint and Resume are as in [nn.Config].
	Optimizer          nn.Method
	Epochs, BatchSize  int
	Checkpoint, Resume string
	// L2 is as in [nn.Config]. Nil is 1/rows for logistic and linear regression, and none for an MLP.
	L2 *float64
	// Balanced weighs each class inversely to its share of the training rows.
	Balanced bool
	// Unscaled leaves numbers in their own units, in place of standardising them.
	Unscaled bool

	// Positive is the one of two classes that precision, recall and coefficients are about. The
	// default is the later. It is predicted when its probability is above Threshold, or 0.5.
	Positive  string
	Threshold float64

	// Holdout is the share of rows to test on. Nil is a fifth, or none if there are Folds or
	// the data set has a test set.
	Holdout *float64
	// Folds, if not 0, cross-validates on the training rows before the model is trained on them all.
	Folds int
	// Seed decides the splits, the starting weights, the shuffles and dropout.
	Seed graph.Seed

	// Progress and StepProgress are as in [nn.Config]. Folds count from 1, and the last training is fold 0.
	Progress     func(fold int, epoch nn.Epoch)
	StepProgress func(fold int, epochs float64)
}

// Validate returns what is wrong with the options, as far as can be told without the data.
func (o Options) Validate() error {
	_, lbfgs := o.Optimizer.(nn.LBFGS)
	switch {
	case !slices.Contains([]Model{"", MLP, Logistic, Linear}, o.Model):
		return fmt.Errorf("--model is mlp, logistic or linear, not %q", o.Model)
	case o.isLinear() && (len(o.Hidden) > 0 || o.Dropout != 0 || o.Activation != nn.ReLU):
		return fmt.Errorf("--model %s has no hidden layers, so it takes no --hidden, --activation or --dropout", o.Model)
	case len(o.Hidden) > 0 && slices.Min(o.Hidden) < 1:
		return errors.New("--hidden takes sizes of at least 1; for no hidden layer, give --model logistic or linear")
	case !(o.Dropout >= 0 && o.Dropout < 1):
		return fmt.Errorf("--dropout must be at least 0 and below 1, not %v", o.Dropout)
	case lbfgs && (o.BatchSize != 0 && o.BatchSize != nn.FullBatch || o.Checkpoint != "" || o.Resume != "" || o.Dropout != 0):
		return errors.New("--optimizer lbfgs takes all rows at once and picks its own steps, so it takes no --batch, --dropout, --checkpoint or --resume")
	case o.L2 != nil && (*o.L2 < 0 || !finite.Is(*o.L2)):
		return fmt.Errorf("--l2 must be finite and not negative, not %v", *o.L2)
	case !(o.Threshold >= 0 && o.Threshold < 1):
		return fmt.Errorf("--threshold must be above 0 and below 1, not %v", o.Threshold)
	case o.Holdout != nil && !(*o.Holdout >= 0 && *o.Holdout < 1):
		return fmt.Errorf("--holdout must be at least 0 and below 1, such as 0.2 for 20%%, not %v", *o.Holdout)
	case o.Folds < 0 || o.Folds == 1:
		return fmt.Errorf("--folds must be at least 2, not %d", o.Folds)
	case o.Folds > 0 && (o.Checkpoint != "" || o.Resume != ""):
		return errors.New("--checkpoint and --resume keep one run, so they do not go with --folds")
	}
	return nil
}

func (o Options) isLinear() bool { return o.Model == Logistic || o.Model == Linear }

func (o Options) precision() graph.Precision {
	if _, lbfgs := o.Optimizer.(nn.LBFGS); lbfgs || o.isLinear() {
		return cmp.Or(o.Precision, graph.Float64)
	}
	return cmp.Or(o.Precision, graph.Float32)
}

func (o Options) penalty(rows int) float64 {
	switch {
	case o.L2 != nil:
		return *o.L2
	case o.isLinear():
		return 1 / float64(rows)
	}
	return 0
}

func (o Options) newModel(e *feature.Encoder, rows int) (*nn.MLP, error) {
	config := nn.MLPConfig{Activation: o.Activation, Dropout: o.Dropout, Task: nn.Classify, Seed: o.Seed, Precision: o.precision()}
	outputs := len(e.Target.Classes)
	if outputs == 0 {
		config.Task = nn.Regress
	}
	if outputs <= 2 {
		outputs = 1
	}
	hidden := o.Hidden
	if len(hidden) == 0 && !o.isLinear() {
		hidden = nn.DefaultHidden(rows)
	}
	config.Sizes = slices.Concat([]int{e.Inputs()}, hidden, []int{outputs})
	return nn.NewMLP(config)
}

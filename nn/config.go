package nn

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/adjoint/adjoint/graph"
)

// FullBatch is the [Config.BatchSize] that takes every step on all the rows.
const FullBatch = math.MaxInt

// Config says how to train. Its zero value is a good default.
type Config struct {
	// Epochs is the number of passes over all the rows. If it is zero, training stops once
	// the loss on validation rows no longer falls, and keeps the best weights; [LBFGS] runs
	// on all the rows until it converges.
	Epochs int
	// BatchSize is the number of shuffled rows in a step. Zero picks one by the number of rows.
	BatchSize int
	// Optimizer is [Adam] if it is nil. Logistic and linear regression take [LBFGS]
	// instead, unless a field is set that only applies to the others.
	Optimizer Method
	// Schedule scales the learning rate as training goes on.
	Schedule Schedule

	// Loss is [CrossEntropy] or [SquaredError] if it is nil, by the model's [Task].
	Loss Loss
	// L2 adds L2/2 times the squared weights, without biases, to the mean loss.
	L2 float64
	// ClassWeights multiply each row's loss by its class's entry. See [BalancedWeights].
	ClassWeights []float64

	// Validation is scored after each epoch. If it is nil, early stopping sets some of the
	// examples aside, with their share of each class.
	Validation Examples
	// Groups has each example's group, whose rows are set aside together or not at all.
	Groups []int32
	// Patience is how many epochs early stopping waits for progress. Zero picks a number.
	Patience int

	// Seed decides the validation rows, the shuffles and dropout. The same seed and model
	// give the same bits, on any number of threads.
	Seed graph.Seed

	// Checkpoint is a file that keeps the state of training. It is written when training
	// ends or is interrupted, and after each epoch as far as that takes under a tenth of
	// the time. [Load] reads it as a model.
	Checkpoint string
	// Resume is a checkpoint to go on from, exactly as if training had never stopped. The
	// examples and the settings must be the same, though Epochs may grow.
	Resume string
	// Progress is called after each epoch, on the goroutine that called [Train].
	Progress func(Epoch)
	// StepProgress is called likewise after each step of Adam or SGD, with the epochs done so
	// far, such as 2.25.
	StepProgress func(epochs float64)
}

func (c *Config) validate(rows int) error {
	switch {
	case rows == 0:
		return errors.New("there are no examples to train on")
	case c.Epochs < 0 || c.BatchSize < 0 || c.Patience < 0:
		return fmt.Errorf("epochs (%d), batch size (%d) and patience (%d) cannot be negative", c.Epochs, c.BatchSize, c.Patience)
	case c.Validation != nil && c.Validation.Len() == 0:
		return errors.New("there are no validation examples")
	case c.Groups != nil && len(c.Groups) != rows:
		return fmt.Errorf("%d examples need as many groups, not %d", rows, len(c.Groups))
	}
	if _, ok := c.Optimizer.(LBFGS); ok && c.needsDescent() {
		return errors.New("L-BFGS takes all rows at once and picks its own steps, so it has no batch size, schedule, patience or checkpoint; train with Adam or SGD for those")
	}
	for _, weight := range c.ClassWeights {
		if err := checkAmount("a class weight", weight); err != nil {
			return err
		}
	}
	if c.Checkpoint != "" {
		if err := CheckWritable(c.Checkpoint); err != nil {
			return err
		}
	}
	return cmp.Or(checkAmount("L2", c.L2), c.Optimizer.validate())
}

func (c *Config) needsDescent() bool {
	return c.BatchSize != 0 && c.BatchSize != FullBatch || c.Schedule != nil || c.Patience != 0 || c.Checkpoint != "" || c.Resume != ""
}

package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/finite"
	"github.com/adjoint/adjoint/nn"
	"github.com/adjoint/adjoint/nn/data"
	"github.com/adjoint/adjoint/nn/workflow"
)

// trainCall is what the flags of "adjoint train" ask for.
type trainCall struct {
	data    data.Options
	options workflow.Options

	path, test, output, plot string
	json                     bool

	// These become options in settle.
	optimizer, batch, activation string
	rate, momentum, l2, holdout  float64
}

func (c *trainCall) addFlags(cmd *cobra.Command) {
	f, o := cmd.Flags(), &c.options
	f.SortFlags = false

	f.StringVar(&c.data.Target, "target", "", "the `COLUMN` to predict (default: one called target, label, class or y)")
	f.StringSliceVar(&c.data.Features, "features", nil, "the columns `A,B` to predict from (default: all but constants, dates and identifiers)")
	f.StringSliceVar(&c.data.Drop, "drop", nil, "columns `A,B` to leave out")
	f.StringSliceVar(&c.data.Categorical, "categorical", nil, "columns `A,B` whose numbers are categories")
	addTableFlags(cmd, &c.data.TableOptions)
	f.IntVar(&c.data.ImageSize, "image-size", 0, "stretch image files to a square of `N` pixels a side (default 64)")
	f.Var(oneOf(&o.Unscaled, map[string]bool{"standard": false, "none": true}), "scale", "whether to standardise numbers (default: standard)")

	f.Var(oneOf(&c.data.Task, map[string]*nn.Task{"classify": new(nn.Classify), "regress": new(nn.Regress)}), "task",
		"what to predict (default: a class for text or at most 20 distinct whole numbers)")
	f.StringVar(&o.Positive, "positive", "", "the `CLASS` that precision and recall are about (default: the later of two)")
	f.Float64Var(&o.Threshold, "threshold", 0, "predict the positive class when its probability is above `P` (default 0.5)")
	f.Var(oneOf(&o.Balanced, map[string]bool{"balanced": true, "none": false}), "class-weight", "balanced makes every class count the same (default: none)")

	f.Var(oneOf(&o.Model, map[string]workflow.Model{"mlp": workflow.MLP, "logistic": workflow.Logistic, "linear": workflow.Linear}), "model", "the kind of model (default: mlp)")
	f.IntSliceVar(&o.Hidden, "hidden", nil, "the `SIZES` of the hidden layers, such as 64,32 (default: by the data)")
	f.StringVar(&c.activation, "activation", "relu", "`NAME`: relu, leaky_relu, leaky_relu(SLOPE), tanh, sigmoid, gelu, silu or elu")
	f.Float64Var(&o.Dropout, "dropout", 0, "the `SHARE` of hidden units to drop at each step")
	f.Var(oneOf(&o.Precision, map[string]graph.Precision{"32": graph.Float32, "64": graph.Float64}), "precision", "bits in a number (default: 32 for mlp, else 64)")

	f.Var(oneOf(&c.optimizer, map[string]string{"adam": "adam", "sgd": "sgd", "lbfgs": "lbfgs"}), "optimizer", "how to lower the loss (default: adam for mlp, else lbfgs)")
	f.Float64Var(&c.rate, "lr", 0, "the learning `RATE` of adam or sgd")
	f.Float64Var(&c.momentum, "momentum", 0, "the momentum `M` of sgd")
	f.StringVar(&c.batch, "batch", "", "`N` rows in a step, or full (default: by the number of rows)")
	f.IntVar(&o.Epochs, "epochs", 0, "run exactly `N` epochs (default: stop early and keep the best weights)")
	f.Float64Var(&c.l2, "l2", 0, "add `LAMBDA`/2 times the squared weights to the loss (default: 1/rows, but 0 for mlp)")
	f.Uint64Var((*uint64)(&o.Seed), "seed", 1, "the same `N` gives the same splits and weights")

	f.StringVar(&c.test, "test", "", "score on this `DATA`")
	f.Float64Var(&c.holdout, "holdout", 0, "the `SHARE` of rows to score on; 0 trains on all (default 0.2)")
	f.IntVar(&o.Folds, "folds", 0, "cross-validate in `K` folds")
	f.StringVar(&c.data.Group, "group", "", "keep rows with the same value in this `COLUMN` on one side of every split")

	f.StringVarP(&c.output, "output", "o", "", "save the model in `FILE` (default: the data's name with .safetensors; none with --folds)")
	f.StringVar(&c.plot, "plot", "", "draw the learning curves in a .svg or .png `FILE`")
	f.StringVar(&o.Checkpoint, "checkpoint", "", "keep the state of training in `FILE`")
	f.StringVar(&o.Resume, "resume", "", "go on from the checkpoint in `FILE`")
	f.BoolVar(&c.json, "json", false, "print one JSON object")
}

// settle turns the flags into options, and returns what is wrong with them.
func (c *trainCall) settle(cmd *cobra.Command) error {
	given, o := cmd.Flags().Changed, &c.options
	if given("l2") {
		o.L2 = &c.l2
	}
	if given("holdout") {
		o.Holdout = &c.holdout
	}
	if err := o.Activation.UnmarshalText([]byte(c.activation)); err != nil {
		return fmt.Errorf("--activation: %w", err)
	}
	if strings.EqualFold(c.batch, "full") {
		o.BatchSize = nn.FullBatch
	} else if given("batch") {
		if o.BatchSize, _ = strconv.Atoi(c.batch); o.BatchSize < 1 {
			return fmt.Errorf("--batch takes a number of rows or full, not %q", c.batch)
		}
	}
	implied := o.Model.Task()
	switch {
	case implied != nil && c.data.Task != nil && *implied != *c.data.Task:
		return fmt.Errorf("--model %s cannot %v", o.Model, *c.data.Task)
	case given("epochs") && o.Epochs < 1:
		return errors.New("--epochs must be at least 1; leave it out to stop early")
	case given("folds") && o.Folds == 0:
		return errors.New("--folds must be at least 2, not 0")
	case given("threshold") && o.Threshold == 0:
		return errors.New("--threshold must be above 0 and below 1, not 0")
	case given("image-size") && c.data.ImageSize < 1:
		return errors.New("--image-size must be at least 1")
	case c.test != "" && c.holdout > 0:
		return errors.New("--test and --holdout both choose the rows to score on; give one")
	case c.test == "-" && c.path == "-":
		return errors.New("DATA and --test cannot both be standard input")
	case c.output == "-":
		return errors.New("-o takes a file; standard output is for the scores")
	case implied != nil:
		c.data.Task = implied
	}
	if err := c.settleOptimizer(given("lr"), given("momentum")); err != nil {
		return err
	}
	return o.Validate()
}

func (c *trainCall) settleOptimizer(hasRate, hasMomentum bool) error {
	switch {
	case hasRate && (c.rate <= 0 || !finite.Is(c.rate)):
		return fmt.Errorf("--lr must be finite and above 0, not %v", c.rate)
	case !(c.momentum >= 0 && c.momentum < 1):
		return fmt.Errorf("--momentum must be at least 0 and below 1, not %v", c.momentum)
	case c.optimizer == "sgd", c.optimizer == "" && hasMomentum:
		c.options.Optimizer = nn.SGD{LearningRate: c.rate, Momentum: c.momentum}
	case hasMomentum:
		return fmt.Errorf("--momentum is for --optimizer sgd, not %s", c.optimizer)
	case c.optimizer == "lbfgs" && hasRate:
		return errors.New("--optimizer lbfgs picks its own steps, so it takes no --lr")
	case c.optimizer == "lbfgs":
		c.options.Optimizer = nn.LBFGS{}
	case c.optimizer == "adam", hasRate:
		c.options.Optimizer = nn.Adam{LearningRate: c.rate}
	}
	return nil
}

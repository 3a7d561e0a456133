package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/adjoint/adjoint/internal/plural"
	"github.com/adjoint/adjoint/nn"
	"github.com/adjoint/adjoint/nn/data"
	"github.com/adjoint/adjoint/nn/workflow"
)

const digitsName = "digits"

func trainCommand() *cobra.Command {
	call := &trainCall{}
	cmd := &cobra.Command{
		Use:   "train [DATA]",
		Short: "Train a model on a table, images or arrays, score it and save it",
		Long: `Train a model, score it on rows that it has not seen, and save it with its preprocessing.

DATA is a delimited table (gzipped or not; - is standard input), a folder of images with a
sub-folder for each class, an .npz file with arrays x and y, an IDX images file with its labels
beside it, or a folder of the four MNIST-style files. Without DATA, it trains on handwritten digits.`,
		Example: `  adjoint train
  adjoint train penguins.csv --target species
  adjoint train bank.csv --model logistic --folds 5
  adjoint train photos/ --image-size 32 -o photos.safetensors`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				if call.path = args[0]; call.path == "" {
					return usageErrorf("DATA is empty")
				}
			}
			return call.run(cmd)
		},
	}
	call.addFlags(cmd)
	return cmd
}

func (c *trainCall) run(cmd *cobra.Command) error {
	if err := c.settle(cmd); err != nil {
		return usageErrorf("%w", err)
	}
	if err := c.checkOutputs(); err != nil {
		return err
	}
	dataset, err := c.open(cmd)
	if err != nil {
		return err
	}
	report, err := c.train(cmd, dataset)
	if report == nil {
		return err
	} else if err != nil {
		return c.saveInterrupted(report, err)
	}
	printNotices(cmd, report.Notices)

	// Whatever cannot be written, the scores are still shown.
	saved, saveErr := c.save(report.Predictor)
	if c.plot != "" {
		title := filepath.Base(dataset.Name)
		if report.CV != nil {
			title += ": the last training, on all rows, after the folds"
		}
		saveErr = errors.Join(saveErr, plotLearning(c.plot, title, learningCurves(report.History)))
	}
	if c.json {
		return errors.Join(printJSON(cmd.OutOrStdout(), trainJSON(report, saved)), saveErr)
	}
	return errors.Join(printTraining(cmd.OutOrStdout(), dataset, report, saved), saveErr)
}

func (c *trainCall) train(cmd *cobra.Command, dataset *data.Dataset) (*workflow.Report, error) {
	if isTerminal(cmd.ErrOrStderr()) {
		erase := showProgress(cmd.ErrOrStderr(), &c.options)
		defer erase()
	}
	return workflow.Train(cmd.Context(), dataset, c.options)
}

func printNotices(cmd *cobra.Command, notices []string) {
	for _, text := range notices {
		noticef(cmd, "%s", text)
	}
}

func (c *trainCall) open(cmd *cobra.Command) (dataset *data.Dataset, err error) {
	if c.path == "" {
		noticef(cmd, "no DATA was given, so this trains on %s", data.DigitsCredit)
		dataset, err = data.Digits(c.data)
	} else {
		dataset, err = data.Open(cmd.Context(), c.path, c.data)
	}
	if err != nil {
		return nil, err
	}
	printNotices(cmd, dataset.Notices)
	if c.test != "" {
		if dataset.Test, err = data.OpenFor(cmd.Context(), c.test, dataset.Schema(), c.data.TableOptions); err != nil {
			return nil, err
		}
	}
	if dataset.Test != nil {
		printNotices(cmd, dataset.Test.Notices)
	}
	return dataset, nil
}

// modelPath returns where the model goes, or "" for nowhere.
func (c *trainCall) modelPath() string {
	if c.output != "" || c.options.Folds > 0 {
		return c.output
	}
	return workflow.ModelName(cmp.Or(c.path, digitsName))
}

// checkOutputs finds a file that cannot or must not be written before any time is spent.
func (c *trainCall) checkOutputs() error {
	model, checkpoint := file{"-o", c.output}, file{"--checkpoint", c.options.Checkpoint}
	if err := checkApart([]file{{"DATA", c.path}, {"--test", c.test}}, model, checkpoint, file{"--plot", c.plot}); err != nil {
		return err
	}
	if c.plot != "" {
		if err := checkPlotPath(c.plot); err != nil {
			return err
		}
	}
	if err := cmp.Or(checkModelPath(checkpoint), checkModelPath(model)); err != nil {
		return err
	}
	if path := c.modelPath(); c.output == "" && path != "" {
		// The name may be taken, even by a read-only file; what matters is the folder.
		if err := nn.CheckWritable("." + path); err != nil {
			return fmt.Errorf("the model cannot be saved in the current folder (%w); choose a place with -o", cmp.Or(errors.Unwrap(err), err))
		}
	}
	return nil
}

func (c *trainCall) save(predictor *nn.Predictor) (string, error) {
	switch path := c.modelPath(); {
	case path == "":
		return "", nil
	case c.output == "":
		return workflow.SaveNew(path, predictor)
	}
	if err := nn.Save(c.output, predictor); err != nil {
		return "", err
	}
	return c.output, nil
}

// saveInterrupted never lets an unfinished model replace an earlier one.
func (c *trainCall) saveInterrupted(report *workflow.Report, cause error) error {
	message := "interrupted after " + plural.Count(len(report.History.Epochs), "epoch")
	if path := c.modelPath(); path != "" {
		if info, err := os.Stat(path); err != nil || info.Mode().IsRegular() || c.output == "" {
			saved, err := workflow.SaveNew(path, report.Predictor)
			if err != nil {
				return fmt.Errorf("%s: %w", message, err)
			}
			message += "; the best model so far is saved in " + saved
		}
	}
	// A joined error also says that the checkpoint could not be written.
	if _, joined := cause.(interface{ Unwrap() []error }); joined {
		return errors.New(message + "\n" + cause.Error())
	}
	if c.options.Checkpoint != "" {
		message += "; to go on, add --resume " + c.options.Checkpoint
	}
	return errors.New(message)
}

func learningCurves(history *nn.History) []curve {
	training, validation := curve{name: "training"}, curve{name: "validation"}
	for _, epoch := range history.Epochs {
		training.epochs, training.values = append(training.epochs, float64(epoch.Number)), append(training.values, epoch.Loss)
		if isValidated(epoch) {
			validation.epochs, validation.values = append(validation.epochs, float64(epoch.Number)), append(validation.values, epoch.ValidationLoss)
		}
	}
	if validation.epochs == nil {
		return []curve{training}
	}
	return []curve{training, validation}
}

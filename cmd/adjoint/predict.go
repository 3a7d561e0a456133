package main

import (
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/adjoint/adjoint/internal/plural"
	"github.com/adjoint/adjoint/nn"
	"github.com/adjoint/adjoint/nn/data"
	"github.com/adjoint/adjoint/nn/workflow"
)

func modelAndData(_ *cobra.Command, args []string) error {
	if len(args) != 2 {
		return usageErrorf("it takes a MODEL file and DATA, not %s", plural.Count(len(args), "argument"))
	}
	return nil
}

func predictCommand() *cobra.Command {
	var options data.StreamOptions
	var output string
	cmd := &cobra.Command{
		Use:   "predict MODEL DATA",
		Short: "Write a model's prediction for each row or image as CSV",
		Long: `Write a model's predictions as CSV: a header, then a row for each row or image, in order,
with the prediction and the probability of each class.

DATA is a table (- is standard input), an image, a folder of images, or a .npy, .npz or IDX file.
A table's columns are matched by name, so their order and extra ones do not matter.`,
		Example: `  adjoint predict penguins.safetensors new.csv --keep id
  adjoint predict photos.safetensors holiday/ -o predictions.csv`,
		Args: modelAndData,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := checkApart([]file{{"MODEL", args[0]}, {"DATA", args[1]}}, file{"-o", output}); err != nil {
				return err
			}
			predictor, err := nn.Load(args[0])
			if err != nil {
				return err
			}
			options.Notice = func(text string) { noticef(cmd, "%s", text) }
			write := func(w io.Writer) error { return workflow.Predict(cmd.Context(), w, predictor, args[1], options) }
			switch {
			case output != "" && output != "-":
				return writeUnlessFailed(output, write)
			case isTerminal(cmd.OutOrStdout()):
				return write(&terminalWriter{w: cmd.OutOrStdout()})
			}
			return write(cmd.OutOrStdout())
		},
	}
	cmd.Flags().StringSliceVar(&options.Keep, "keep", nil, "columns `A,B` to copy through")
	cmd.Flags().StringVarP(&output, "output", "o", "", "write to `FILE`, whole or not at all")
	addTableFlags(cmd, &options.TableOptions)
	return cmd
}

// terminalWriter passes whole lines on as printable text.
type terminalWriter struct {
	w       io.Writer
	partial string
}

func (t *terminalWriter) Write(p []byte) (int, error) {
	text := t.partial + string(p)
	end := strings.LastIndexByte(text, '\n') + 1
	if t.partial = text[end:]; end == 0 {
		return len(p), nil
	}
	_, err := io.WriteString(t.w, printableLines(text[:end])+"\n")
	return len(p), err
}

func evaluateCommand() *cobra.Command {
	var options data.TableOptions
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "evaluate MODEL DATA",
		Short:   "Score a model on labelled data",
		Long:    "Score a model on labelled data, of any kind that train reads. A table's columns are matched by name.",
		Example: "  adjoint evaluate penguins.safetensors later.csv",
		Args:    modelAndData,
		RunE: func(cmd *cobra.Command, args []string) error {
			predictor, err := nn.Load(args[0])
			if err != nil {
				return err
			}
			result, err := workflow.Evaluate(cmd.Context(), predictor, args[1], options)
			if err != nil {
				return err
			}
			printNotices(cmd, result.Notices)
			if asJSON {
				scores := metricsJSON(result.Metrics)
				addClasses(&scores, &result.Target)
				return printJSON(cmd.OutOrStdout(), scores)
			}
			var p page
			p.scores(&result.Target, []namedMetrics{{"test", result.Metrics}})
			return p.printTo(cmd.OutOrStdout())
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	addTableFlags(cmd, &options)
	return cmd
}

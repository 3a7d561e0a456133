package main

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/adjoint/adjoint/internal/atomicfile"
	"github.com/adjoint/adjoint/nn"
	"github.com/adjoint/adjoint/nn/onnx"
)

func exportCommand() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:   "export MODEL -o FILE.onnx",
		Short: "Write a saved model, with its preprocessing, as ONNX",
		Long: `Write a saved model, with its preprocessing, as ONNX.

The graph takes one float32 matrix x of raw values, with a column for each feature: a
number in its own units, a category as its index, a pixel from 0 to 255, and NaN for a
missing value. Its first output holds the probabilities, or the predictions in the
target's units. The file's metadata names the features, categories and classes.`,
		Example: "  adjoint export digits.safetensors -o digits.onnx",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !strings.EqualFold(filepath.Ext(output), ".onnx") {
				return usageErrorf("name the file to write with -o FILE.onnx")
			}
			if err := checkApart([]file{{"MODEL", args[0]}}, file{"-o", output}); err != nil {
				return err
			}
			predictor, err := nn.Load(args[0])
			if err != nil {
				return err
			}
			if err := atomicfile.Write(output, func(w io.Writer) error { return onnx.Write(w, predictor) }); err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "wrote %s\n", printable(output))
			return err
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "the `file` to write, which ends in .onnx")
	return cmd
}

package main

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/adjoint/adjoint/internal/atomicfile"
)

// A file is a path that a command reads or writes, with the argument or flag that names it.
type file struct{ role, path string }

// checkApart refuses an output that would overwrite an input or another output.
func checkApart(inputs []file, outputs ...file) error {
	for i, output := range outputs {
		for _, other := range slices.Concat(inputs, outputs[:i]) {
			if sameFile(output.path, other.path) {
				return usageErrorf("%s and %s are the same file, %s", output.role, other.role, output.path)
			}
		}
	}
	return nil
}

func sameFile(a, b string) bool {
	if a == "" || b == "" || a == "-" || b == "-" {
		return false
	}
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return first.Mode().IsRegular() && os.SameFile(first, second)
	}
	return filepath.Clean(a) == filepath.Clean(b)
}

// checkModelPath finds what would stop a model from being saved. A name like that of data is a
// slip, as in "train --checkpoint bank.csv", that would cost the user that file.
func checkModelPath(model file) error {
	const dataExtensions = ".csv .tsv .tab .txt .dat .data .gz .npy .npz .xlsx .json .parquet"
	switch extension := strings.ToLower(filepath.Ext(model.path)); {
	case model.path == "":
		return nil
	case extension == ".onnx":
		return usageErrorf("%s %s: a model is saved as .safetensors, which 'adjoint export' turns into ONNX", model.role, model.path)
	case slices.Contains(strings.Fields(dataExtensions), extension):
		if _, err := os.Stat(model.path); err == nil {
			return usageErrorf("%s would replace %s, which is named like data, with a model; give a name that ends in .safetensors", model.role, model.path)
		}
	}
	return atomicfile.Check(model.path)
}

// writeUnlessFailed reports a fault in the input as such, and not as one of the output file.
func writeUnlessFailed(path string, write func(io.Writer) error) error {
	var cause error
	err := atomicfile.Write(path, func(w io.Writer) error {
		cause = write(w)
		return cause
	})
	if cause != nil {
		return cause
	}
	return err
}

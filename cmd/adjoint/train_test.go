package main

import (
	"context"
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/adjoint/adjoint/nn/workflow"
)

type trainResult struct {
	Task, Model, Positive string
	Classes, Features     []string
	Train, Test, CV       map[string]any
	History               []struct{ Epoch, Loss float64 }
	Coefficients          map[string]float64
}

// inFolderWithLoans moves to an empty folder and writes loans.csv there.
func inFolderWithLoans(t *testing.T) {
	t.Chdir(t.TempDir())
	text, random := "id,job,income,label\n", rand.New(rand.NewPCG(1, 2))
	for row := range 100 {
		income := 50 + 10*random.NormFloat64()
		text += fmt.Sprintf("%d,%s,%.1f,%s\n", row, []string{"cook", "nurse"}[row%2], income, map[bool]string{true: "repaid", false: "lost"}[income+5*random.NormFloat64() > 50])
	}
	require.NoError(t, os.WriteFile("loans.csv", []byte(text), 0o600))
}

func filesHere(t *testing.T) []string {
	names, err := filepath.Glob("*")
	require.NoError(t, err)
	return names
}

func TestTrainOnTheDigits(t *testing.T) {
	t.Chdir(t.TempDir())
	got := adjointJSON[trainResult](t, "train")
	assert.GreaterOrEqual(t, got.Test["accuracy"], 0.96)
	assert.Len(t, got.Classes, 10)
	assert.Equal(t, []string{"digits.safetensors"}, filesHere(t))
}

func TestTrainPredictAndEvaluate(t *testing.T) {
	inFolderWithLoans(t)
	got := adjointJSON[trainResult](t, "train", "loans.csv", "--model", "logistic", "--test", "loans.csv", "--plot", "curves.svg")
	assert.Equal(t, []string{"classify", "loans.safetensors", "repaid"}, []string{got.Task, got.Model, got.Positive})
	assert.Equal(t, []string{"job", "income"}, got.Features)
	assert.Contains(t, got.Coefficients, "job=nurse")
	assert.Positive(t, got.Coefficients["income"])
	assert.InDelta(t, 0.693147, got.History[0].Loss, 1e-6)
	assert.FileExists(t, "curves.svg")

	scores := adjointJSON[map[string]any](t, "evaluate", got.Model, "loans.csv")
	for _, key := range []string{"rows", "loss", "accuracy", "auc", "precision", "recall", "average_precision"} {
		require.Contains(t, scores, key)
		assert.Equal(t, got.Test[key], scores[key])
	}
	assert.Contains(t, adjoint(t, "evaluate", got.Model, "loans.csv").stdout, "Confusion matrix")

	out := adjointReading(t, "Income;JOB;id\n90,5;cook;007\n10;pilot;008\n", "predict", got.Model, "-", "--keep", "id")
	assert.Regexp(t, `^id,prediction,p_lost,p_repaid\n007,repaid,.*\n008,lost,.*\n$`, out.stdout)
	assert.Contains(t, out.stderr, `unseen in training: 1 row in column "job", such as "pilot"`)

	assert.Equal(t, exitFailure, adjointReading(t, "income,job\n1,cook\nmuch,cook\n", "predict", got.Model, "-", "-o", "out.csv").status)
	assert.NoFileExists(t, "out.csv")
	assert.Equal(t, exitWrongCall, adjoint(t, "predict", got.Model, "loans.csv", "-o", "./loans.csv").status)
}

func TestTrainAsText(t *testing.T) {
	inFolderWithLoans(t)
	got := adjoint(t, "train", "loans.csv", "--model", "logistic")
	for _, want := range []string{
		`id +number +0 +left out: identifier`, `job +text, 2 values +0 +feature`, `rows +80 +20`, `standard error`, `majority class`,
		`positive class is repaid`, `lost +\d+ +\d+`, `penalised`, `Saved the model in loans.safetensors`,
	} {
		assert.Regexp(t, want, got.stdout)
	}
	got = adjointReading(t, "x,y\n1.5,a\x1b[31m\n2.5,b\n0.5,a\x1b[31m\n", "train", "-", "--holdout", "0", "--model", "logistic")
	assert.Contains(t, got.stdout, `a\x1b[31m`)
	assert.NotContains(t, got.stdout+got.stderr, "\x1b")
}

func TestTrainNamesItsFiles(t *testing.T) {
	inFolderWithLoans(t)
	got := adjointJSON[trainResult](t, "train", "loans.csv", "--folds", "3", "--target", "income", "--model", "linear")
	assert.Equal(t, "regress", got.Task)
	assert.Contains(t, got.CV, "r2")
	assert.Nil(t, got.Test)
	for range 2 {
		assert.Len(t, adjointJSON[trainResult](t, "train", "loans.csv", "--epochs", "2").History, 2)
	}
	assert.Equal(t, []string{"loans-2.safetensors", "loans.csv", "loans.safetensors"}, filesHere(t))
}

func TestTrainOnImageFolders(t *testing.T) {
	t.Chdir(t.TempDir())
	for path, level := range map[string]uint8{"train/dark/1": 0, "train/dark/2": 30, "train/light/1": 220, "train/light/2": 255, "new/light/a": 240} {
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		file, err := os.Create(path + ".png")
		require.NoError(t, err)
		require.NoError(t, png.Encode(file, &image.Gray{Pix: []uint8{level}, Stride: 1, Rect: image.Rect(0, 0, 1, 1)}))
		require.NoError(t, file.Close())
	}
	got := adjointJSON[trainResult](t, "train", "train", "--test", "new", "--image-size", "2", "--model", "logistic")
	assert.Equal(t, []any{[]any{0.0, 0.0}, []any{0.0, 1.0}}, got.Test["confusion"])
	assert.Regexp(t, `^file,prediction,p_dark,p_light\nnew.light.a\.png,light,`, adjoint(t, "predict", got.Model, "new").stdout)
}

func TestTrainRefusesWrongCalls(t *testing.T) {
	inFolderWithLoans(t)
	for flags, want := range map[string]string{
		"--model forest": "linear or logistic or mlp", "--model linear --task classify": "cannot classify", "--model logistic --hidden 4": "no hidden layers",
		"--hidden 0": "--hidden", "--activation swish": "relu", "--dropout 1": "--dropout", "--lr -1": "--lr", "--lr NaN": "--lr", "--l2 -1": "--l2",
		"--optimizer adam --momentum 0.9": "--momentum", "--optimizer lbfgs --lr 1": "--lr", "--optimizer lbfgs --batch 8": "--batch",
		"--batch some": "--batch", "--epochs 0": "--epochs", "--folds 1": "--folds", "--holdout 1": "--holdout", "--threshold 1": "--threshold",
		"--test loans.csv --holdout 0.5": "give one", "--folds 2 --checkpoint c": "--folds", "--precision 16": "32 or 64", "--plot a.gif": ".svg or .png",
		"-o ./loans.csv": "same file", "-o m --checkpoint m": "same file",
	} {
		got := adjoint(t, append([]string{"train", "loans.csv"}, strings.Fields(flags)...)...)
		assert.Equal(t, exitWrongCall, got.status, flags)
		assert.Contains(t, got.stderr, want, flags)
	}
	assert.Equal(t, []string{"loans.csv"}, filesHere(t))
}

func TestTrainFindsAnUnwritablePathBeforeItReadsTheData(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, flag := range []string{"-o", "--plot", "--checkpoint"} {
		got := adjoint(t, "train", "absent.csv", flag, "nowhere/out.svg")
		assert.Equal(t, exitFailure, got.status)
		assert.Contains(t, got.stderr, "cannot write nowhere/out.svg")
	}
}

func TestNoOutputReplacesAnInputOrOtherData(t *testing.T) {
	inFolderWithLoans(t)
	require.Zero(t, adjoint(t, "train", "loans.csv", "--epochs", "1", "-o", "model.svg").status)
	require.NoError(t, os.Link("model.svg", "model.onnx"))
	for want, calls := range map[string][][]string{
		"named like data": {{"train", "--checkpoint", "loans.csv"}, {"train", "-o", "loans.csv"}},
		"adjoint export":  {{"train", "loans.csv", "-o", "new.onnx"}},
		"the same file": {
			{"predict", "model.svg", "loans.csv", "-o", "./loans.csv"}, {"dot", "model.svg", "-o", "model.svg"},
			{"export", "model.svg", "-o", "model.onnx"}, {"fit", "y = a*x", "model.svg", "a=1", "--plot", "model.svg"},
		},
	} {
		for _, args := range calls {
			got := adjoint(t, args...)
			assert.Equal(t, exitWrongCall, got.status, args)
			assert.Contains(t, got.stderr, want, args)
		}
	}
}

func TestTheBarMovesWithinAnEpoch(t *testing.T) {
	var screen strings.Builder
	options := workflow.Options{Epochs: 1, Folds: 4}
	showProgress(&screen, &options)
	options.StepProgress(2, 0.5)
	assert.Contains(t, screen.String(), "fold 2/4  epoch 1  30%")
}

func TestTrainSavesNoBrokenModel(t *testing.T) {
	inFolderWithLoans(t)
	got := adjoint(t, "train", "loans.csv", "--target", "income", "--optimizer", "sgd", "--lr", "1e6", "--epochs", "50")
	assert.Equal(t, exitFailure, got.status)
	assert.Contains(t, got.stderr, "learning rate")
	assert.Equal(t, []string{"loans.csv"}, filesHere(t))
}

func TestAResumedRunEqualsAnUnbrokenOne(t *testing.T) {
	inFolderWithLoans(t)
	train := func(flags string) []byte {
		got := adjoint(t, strings.Fields("train loans.csv --dropout 0.1 -o m "+flags)...)
		require.Zero(t, got.status, got.stderr)
		model, err := os.ReadFile("m")
		require.NoError(t, err)
		return model
	}
	half := train("--epochs 2 --checkpoint c")
	whole := train("--epochs 4")
	assert.NotEqual(t, whole, half)
	assert.Equal(t, whole, train("--epochs 4 --resume c"))
}

func TestAnInterruptSavesBesideAnEarlierModel(t *testing.T) {
	inFolderWithLoans(t)
	require.NoError(t, os.WriteFile("m.safetensors", []byte("earlier"), 0o600))
	ctx, interrupt := context.WithCancel(t.Context())
	go func() {
		defer interrupt()
		for _, err := os.Stat("c"); err != nil && ctx.Err() == nil; _, err = os.Stat("c") {
			time.Sleep(time.Millisecond)
		}
	}()
	var stdout, stderr strings.Builder
	status := run(ctx, strings.Fields("train loans.csv --epochs 1000000000 --checkpoint c -o m.safetensors"), nil, &stdout, &stderr)
	assert.Equal(t, exitFailure, status)
	assert.Contains(t, stderr.String(), "the best model so far is saved in m-2.safetensors; to go on, add --resume c")
	assert.Zero(t, adjoint(t, "predict", "m-2.safetensors", "loans.csv").status)
	earlier, err := os.ReadFile("m.safetensors")
	require.NoError(t, err)
	assert.Equal(t, "earlier", string(earlier))
}

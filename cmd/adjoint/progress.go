package main

import (
	"fmt"
	"io"
	"math"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/adjoint/adjoint/nn"
	"github.com/adjoint/adjoint/nn/workflow"
)

// progress shows training on a terminal: as a bar when the epochs are counted out, and
// otherwise as a spinner.
type progress struct {
	bar          *progressbar.ProgressBar
	epochs, runs int
	losses       string // of the last epoch
	next         time.Time
}

const barSteps = 1000

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// showProgress makes a training with these options report to w, and returns what erases that.
func showProgress(w io.Writer, o *workflow.Options) (erase func()) {
	p, length := &progress{epochs: o.Epochs, runs: o.Folds + 1}, barSteps
	if p.epochs == 0 {
		length = -1
	}
	p.bar = progressbar.NewOptions(length,
		progressbar.OptionSetWriter(w), progressbar.OptionSetWidth(20), progressbar.OptionSetDescription("training"),
		progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionSetRenderBlankState(true), progressbar.OptionClearOnFinish())
	o.Progress, o.StepProgress = p.endEpoch, p.show
	return func() { _ = p.bar.Clear() } // a bar that cannot be drawn is no reason to stop
}

func isValidated(epoch nn.Epoch) bool { return !math.IsNaN(epoch.ValidationLoss) }

func (p *progress) endEpoch(fold int, epoch nn.Epoch) {
	if p.losses = fmt.Sprintf("  loss %.4g", epoch.Loss); isValidated(epoch) {
		p.losses += fmt.Sprintf("  validation %.4g", epoch.ValidationLoss)
	}
	p.show(fold, float64(epoch.Number))
}

func (p *progress) show(fold int, epochs float64) {
	if time.Now().Before(p.next) {
		return
	}
	p.next = time.Now().Add(80 * time.Millisecond)
	if epochs < 1 {
		p.losses = "" // they were another fold's
	}
	text, runsDone := fmt.Sprintf("epoch %.0f%s", math.Ceil(epochs), p.losses), p.runs-1
	if fold > 0 {
		text, runsDone = fmt.Sprintf("fold %d/%d  %s", fold, p.runs-1, text), fold-1
	}
	if p.bar.Describe(text); p.epochs > 0 {
		_ = p.bar.Set(int(barSteps * (float64(runsDone) + epochs/float64(p.epochs)) / float64(p.runs)))
	}
}

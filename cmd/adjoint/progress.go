package main

import (
	"cmp"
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
// otherwise as a spinner. Elsewhere it shows nothing.
type progress struct {
	bar          *progressbar.ProgressBar
	epochs, runs int
	next         time.Time
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func newProgress(w io.Writer, o workflow.Options) *progress {
	p := &progress{epochs: o.Epochs, runs: o.Folds + 1}
	if isTerminal(w) {
		p.bar = progressbar.NewOptions(cmp.Or(p.epochs*p.runs, -1),
			progressbar.OptionSetWriter(w), progressbar.OptionSetWidth(20), progressbar.OptionSetDescription("training"),
			progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionSetRenderBlankState(true), progressbar.OptionClearOnFinish())
	}
	return p
}

func isValidated(epoch nn.Epoch) bool { return !math.IsNaN(epoch.ValidationLoss) }

func (p *progress) show(fold int, epoch nn.Epoch) {
	if p.bar == nil || time.Now().Before(p.next) {
		return
	}
	p.next = time.Now().Add(80 * time.Millisecond)
	text, done := fmt.Sprintf("epoch %d  loss %.4g", epoch.Number, epoch.Loss), p.runs-1
	if isValidated(epoch) {
		text += fmt.Sprintf("  validation %.4g", epoch.ValidationLoss)
	}
	if fold > 0 {
		text, done = fmt.Sprintf("fold %d/%d  %s", fold, p.runs-1, text), fold-1
	}
	p.bar.Describe(text)
	if p.epochs > 0 {
		_ = p.bar.Set(done*p.epochs + epoch.Number) // a bar that cannot be drawn is no reason to stop
	}
}

func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}

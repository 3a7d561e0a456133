package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/adjoint/adjoint/internal/plural"
	"github.com/adjoint/adjoint/nn"
	"github.com/adjoint/adjoint/nn/data"
	"github.com/adjoint/adjoint/nn/feature"
	"github.com/adjoint/adjoint/nn/workflow"
)

// Longer lists are cut in the text, and whole in the JSON.
const (
	mostListed  = 200
	mostClasses = 30
)

// A score is one figure of some metrics, with its JSON key and its heading.
type score struct {
	key, heading string
	value        float64
}

func scoresOf(m *nn.Metrics) []score {
	main := score{"accuracy", "accuracy", m.Accuracy}
	if m.Confusion == nil {
		main = score{"rmse", "RMSE", m.RMSE}
	}
	scores := []score{{"loss", "loss", m.Loss}, main, {"standard_error", "standard error", m.StandardError}, {"baseline", "baseline", m.Baseline}}
	switch len(m.Confusion) {
	case 0:
		return append(scores, score{"r2", "R²", m.R2})
	case 2:
		return append(scores, score{"auc", "AUC", m.AUC}, score{"precision", "precision", m.Precision},
			score{"recall", "recall", m.Recall}, score{"average_precision", "average precision", m.AveragePrecision})
	}
	return scores
}

func thresholdOf(target *feature.Target) float64 { return cmp.Or(target.Threshold, 0.5) }

// A page collects paragraphs and tables with a blank line between them.
type page struct{ strings.Builder }

func (p *page) paragraph(format string, args ...any) {
	if p.Len() > 0 {
		p.WriteByte('\n')
	}
	p.line(format, args...)
}

func (p *page) line(format string, args ...any) {
	p.WriteString(printable(fmt.Sprintf(format, args...)) + "\n")
}

func (p *page) table(align string, rows [][]string) {
	if p.Len() > 0 {
		p.WriteByte('\n')
	}
	_ = printTable(p, align, rows[:min(len(rows), mostListed+1)]) // a Builder takes every write
	if more := len(rows) - mostListed - 1; more > 0 {
		p.line("and %d more", more)
	}
}

func (p *page) printTo(w io.Writer) error {
	_, err := io.WriteString(w, p.String())
	return err
}

func printTraining(w io.Writer, d *data.Dataset, r *workflow.Report, saved string) error {
	var p page
	e := r.Predictor.Encoder()
	p.paragraph("%s: %s", d.Name, describeData(d.Len(), e))
	if d.Columns != nil {
		p.table("llrl", columnRows(d.Columns))
	}
	p.paragraph("%s", describeModel(r))
	p.line("%s", describeStop(r.History))
	p.scores(&e.Target, []namedMetrics{{"train", r.Train}, {fmt.Sprintf("%d-fold cv", len(r.Folds)), r.CV}, {"test", r.Test}})
	if r.Coefficients != nil && !e.Pixels {
		p.coefficients(r)
	}
	if saved != "" {
		p.paragraph("Saved the model in %s", saved)
	}
	return p.printTo(w)
}

func describeData(rows int, e *feature.Encoder) string {
	text := plural.Count(rows, "row")
	if e.Pixels {
		text = plural.Count(rows, "image") + " of " + joinNumbers(e.Shape, " × ")
	} else if e.Shape != nil {
		text += " of " + plural.Count(e.Features(), "number")
	}
	if e.Target.Classes == nil {
		return text + "; predicting " + cmp.Or(e.Target.Name, "a number")
	}
	return fmt.Sprintf("%s; predicting %s, one of %d classes", text, cmp.Or(e.Target.Name, "the label"), len(e.Target.Classes))
}

func joinNumbers(numbers []int, separator string) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", separator)
}

func columnRows(columns []data.ColumnSummary) [][]string {
	rows := [][]string{{"column", "type", "missing", "use"}}
	for _, c := range columns {
		kind, use := "number", string(c.Role)
		if c.Categories > 0 {
			kind = "text, " + plural.Count(c.Categories, "value")
		}
		switch c.Role {
		case data.RoleFeature:
			if c.Categories > feature.MaxCategories {
				use += fmt.Sprintf("; all but the %d commonest are pooled", feature.MaxCategories)
			}
		case data.RoleTarget, data.RoleGroup:
		default:
			use = "left out: " + use
		}
		rows = append(rows, []string{c.Name, kind, strconv.Itoa(c.Missing), use})
	}
	return rows
}

func describeModel(r *workflow.Report) string {
	config := r.Predictor.Model().(*nn.MLP).Config()
	text := fmt.Sprintf("MLP %s with %v", joinNumbers(config.Sizes, "-"), config.Activation)
	if len(config.Sizes) == 2 {
		text = "Logistic regression on " + plural.Count(config.Sizes[0], "input")
		if config.Task == nn.Regress {
			text = "Linear regression on " + plural.Count(config.Sizes[0], "input")
		}
	}
	if config.Dropout > 0 {
		text += fmt.Sprintf(", dropout %g", config.Dropout)
	}
	if r.L2 > 0 {
		text += fmt.Sprintf(", L2 penalty %.3g", r.L2)
	}
	return fmt.Sprintf("%s, in %v.", text, config.Precision)
}

func describeStop(h *nn.History) string {
	epochs := len(h.Epochs)
	switch h.Stop {
	case nn.StoppedEarly:
		return fmt.Sprintf("Stopped early after %s, and kept the weights of epoch %d.", plural.Count(epochs, "epoch"), h.Best)
	case nn.Converged:
		return fmt.Sprintf("Converged in %s.", plural.Count(epochs, "iteration"))
	case nn.Completed:
		return fmt.Sprintf("Trained for %s.", plural.Count(epochs, "epoch"))
	}
	return fmt.Sprintf("Ended after %s: %v.", plural.Count(epochs, "epoch"), h.Stop)
}

type namedMetrics struct {
	name string
	*nn.Metrics
}

// scores shows those of the metrics that are not nil side by side, and the last one's confusion matrix.
func (p *page) scores(target *feature.Target, sets []namedMetrics) {
	sets = slices.DeleteFunc(sets, func(set namedMetrics) bool { return set.Metrics == nil })
	last := sets[len(sets)-1]
	rows := [][]string{{""}, {"rows"}}
	for _, s := range scoresOf(last.Metrics) {
		switch {
		case s.key == "standard_error":
			s.heading = "  " + s.heading
		case s.key == "baseline" && target.Classes != nil:
			s.heading = "  baseline: majority class"
		case s.key == "baseline":
			s.heading = "  baseline: the mean"
		}
		rows = append(rows, []string{s.heading})
	}
	for _, set := range sets {
		rows[0], rows[1] = append(rows[0], set.name), append(rows[1], strconv.Itoa(set.Rows))
		for i, s := range scoresOf(set.Metrics) {
			rows[i+2] = append(rows[i+2], formatScore(s.value, target.Classes != nil || s.key == "r2"))
		}
	}
	p.table("lr", rows)
	if len(target.Classes) == 2 {
		p.paragraph("The positive class is %s, predicted above a probability of %g.", target.Classes[target.Positive], thresholdOf(target))
	}
	if target.Classes != nil && len(target.Classes) <= mostClasses {
		p.paragraph("Confusion matrix (%s): a row for each true class, a column for each predicted one.", last.name)
		rows = [][]string{append([]string{""}, target.Classes...)}
		for class, counts := range last.Confusion {
			rows = append(rows, append([]string{target.Classes[class]}, strings.Fields(joinNumbers(counts, " "))...))
		}
		p.table("lr", rows)
	}
}

func formatScore(v float64, unitless bool) string {
	switch size := math.Abs(v); {
	case math.IsNaN(v):
		return "undefined"
	case size >= 1e4 && size < 1e12:
		return strconv.FormatFloat(v, 'f', 0, 64)
	case unitless && size < 1e4, size >= 0.1 && size < 10:
		return strconv.FormatFloat(v, 'f', 4, 64)
	}
	return strconv.FormatFloat(v, 'g', 5, 64)
}

func (p *page) coefficients(r *workflow.Report) {
	text := "Coefficients, in the columns' own units"
	if target := r.Predictor.Encoder().Target; target.Classes != nil {
		text += ", as log odds of " + target.Classes[target.Positive]
	}
	if r.L2 > 0 {
		text += ". They are penalised, which shrinks them; --l2 0 turns that off"
	}
	p.paragraph("%s.", text)
	rows := [][]string{{"(intercept)", formatCoefficient(r.Intercept)}}
	for _, c := range r.Coefficients {
		rows = append(rows, []string{c.Name, formatCoefficient(c.Value)})
	}
	p.table("lr", rows)
}

func formatCoefficient(v float64) string {
	if size := math.Abs(v); size != 0 && size < 1e-3 || size >= 1e9 {
		return strconv.FormatFloat(v, 'e', 3, 64)
	}
	return strconv.FormatFloat(v, 'f', 6, 64)
}

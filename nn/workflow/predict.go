package workflow

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/adjoint/adjoint/internal/finite"
	"github.com/adjoint/adjoint/nn"
	"github.com/adjoint/adjoint/nn/data"
	"github.com/adjoint/adjoint/nn/feature"
	"github.com/adjoint/adjoint/nn/internal/cell"
)

// Predict streams a model's predictions for a file to w as CSV: a header, and then a row for
// each row or image, in order. The columns are those in o.Keep, or "file" for images; then
// "prediction"; then "p_CLASS" with the probability of each class. Numbers read back exactly.
//
// Text that a spreadsheet would run as a formula, such as =1+1, gets an apostrophe before it.
// Rows before a faulty one may have been written when the error is returned.
func Predict(ctx context.Context, w io.Writer, p *nn.Predictor, path string, o data.StreamOptions) error {
	e, err := encoderOf(p)
	if err != nil {
		return err
	}
	out := &predictionWriter{csv: csv.NewWriter(w), target: &e.Target, kept: o.Keep}
	for batch, err := range data.Stream(ctx, path, e, o) {
		if err != nil {
			return err
		}
		predictions, err := p.Predict(batch.Rows)
		if err != nil {
			return err
		}
		if err := out.write(batch, predictions.Floats(), batch.Rows.Shape()[0]); err != nil {
			return err
		}
	}
	if out.rows == 0 {
		if o.Notice != nil {
			o.Notice("there are no rows to predict for")
		}
		return errors.Join(out.writeHeader(false, 1), out.flush())
	}
	return nil
}

type predictionWriter struct {
	csv    *csv.Writer
	target *feature.Target
	kept   []string
	rows   int
	record []string
}

func (w *predictionWriter) flush() error {
	w.csv.Flush()
	return w.csv.Error()
}

func (w *predictionWriter) writeHeader(files bool, outputs int) error {
	names := []string{"prediction"}
	for _, class := range w.target.Classes {
		names = append(names, "p_"+class)
	}
	if w.target.Classes == nil && outputs > 1 {
		names = nil
		for i := range outputs {
			names = append(names, "prediction_"+strconv.Itoa(i+1))
		}
	}
	var leading []string
	if files {
		leading = append(leading, "file")
	}
	for _, name := range w.kept {
		for slices.Contains(names, name) {
			name = "input_" + name
		}
		leading = append(leading, inert(name))
	}
	return w.csv.Write(append(leading, names...))
}

func (w *predictionWriter) write(batch *data.Batch, predictions []float64, rows int) error {
	width := len(predictions) / rows
	if w.rows == 0 {
		if err := w.writeHeader(batch.Files != nil, width); err != nil {
			return err
		}
	}
	for row := range rows {
		w.rows++
		w.record = w.record[:0]
		if batch.Files != nil {
			w.record = append(w.record, inert(batch.Files[row]))
		}
		for _, text := range batch.Kept[row*len(w.kept):][:len(w.kept)] {
			w.record = append(w.record, inert(text))
		}
		values := predictions[row*width:][:width]
		if w.target.Classes != nil {
			w.record = append(w.record, inert(w.target.Classes[w.target.Choose(values)]))
		}
		for _, v := range values {
			if !finite.Is(v) {
				return errors.Join(fmt.Errorf("the prediction for row %d is %w: one of its numbers is too large for the model", w.rows, nn.ErrNotFinite), w.flush())
			}
			w.record = append(w.record, cell.Format(v))
		}
		if err := w.csv.Write(w.record); err != nil {
			return err
		}
	}
	return w.flush()
}

// inert keeps a spreadsheet from running text as a formula. A signed number is left as it is.
func inert(text string) string {
	if text == "" || strings.IndexByte("=+-@\t\r", text[0]) < 0 || text == "-" || text == "+" {
		return text
	}
	if _, isNumber := cell.Number(text, cell.Point); isNumber {
		return text
	}
	return "'" + text
}

// encoderOf returns the model's preprocessing. A model that has none takes plain numbers, and
// classes that have no names are numbered from 0.
func encoderOf(p *nn.Predictor) (*feature.Encoder, error) {
	e := p.Encoder()
	if e != nil && (p.Task() == nn.Regress || e.Target.Classes != nil) {
		return e, nil
	}
	model, ok := p.Model().(*nn.MLP)
	if !ok {
		return nil, errors.New("the model needs a feature.Encoder that names its features and classes")
	}
	sizes := model.Config().Sizes
	if e == nil {
		e = feature.Plain(sizes[0])
	}
	named := *e
	if p.Task() == nn.Classify {
		named.Target = feature.Target{Name: e.Target.Name, Positive: 1}
		for class := range max(sizes[len(sizes)-1], 2) {
			named.Target.Classes = append(named.Target.Classes, strconv.Itoa(class))
		}
	}
	return &named, nil
}

// Evaluation is a model's score on labelled data.
type Evaluation struct {
	*nn.Metrics
	// Target names the classes that the metrics are about.
	Target feature.Target
	// Notices are remarks on how the data was read, and on what would make the score mislead.
	Notices []string
}

// Evaluate scores a model on the labelled data at path, as [data.OpenFor] reads it.
func Evaluate(ctx context.Context, p *nn.Predictor, path string, o data.TableOptions) (*Evaluation, error) {
	e, err := encoderOf(p)
	if err != nil {
		return nil, err
	}
	d, err := data.OpenFor(ctx, path, e, o)
	if err != nil {
		return nil, err
	}
	examples, err := d.Examples(e)
	if err != nil {
		return nil, err
	}
	result := &Evaluation{Target: e.Target, Notices: d.Notices}
	if result.Metrics, err = p.Evaluate(examples); err != nil {
		return nil, fmt.Errorf("%s: %w", d.Name, err)
	}
	if text := d.UnseenNotice(e, nil); text != "" {
		result.Notices = append(result.Notices, text)
	}
	result.Notices = append(result.Notices, reviewScores(result.Metrics, e.Target.Classes)...)
	return result, nil
}

package workflow

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/nn"
	"github.com/adjoint/adjoint/nn/data"
	"github.com/adjoint/adjoint/nn/feature"
	"github.com/adjoint/adjoint/nn/internal/cell"
)

// Report is what came of [Train]. Losses are in the target's units.
type Report struct {
	// Predictor is the model with its preprocessing, ready for [nn.Save].
	Predictor *nn.Predictor
	History   *nn.History
	// L2 is the penalty that it was trained with.
	L2 float64
	// Train scores it on its training rows and Test, if there are any, on the others.
	Train, Test *nn.Metrics

	// Folds are those of cross-validation. CV holds their means, their confusion matrices' sum,
	// and the standard error of the mean score.
	Folds []Fold
	CV    *nn.Metrics

	// Coefficients and Intercept are those of binary logistic regression, as log odds of the
	// positive class, or of linear regression. They are in the columns' own units.
	Coefficients []Coefficient
	Intercept    float64

	// Notices name what would make the scores mislead. They add to the data set's own.
	Notices []string
}

// Fold is one round of cross-validation.
type Fold struct {
	History *nn.History
	Test    *nn.Metrics
}

// Coefficient is a linear model's weight for an input, such as "age" or "job=retired".
type Coefficient struct {
	Name  string
	Value float64
}

// Train trains a model on a data set and scores it. The data set's Test, if set, holds the
// rows to test on.
//
// If ctx ends during the last training, the error wraps ctx's and comes with a report that
// holds the best model so far and its history. After any other error the report is nil.
func Train(ctx context.Context, d *data.Dataset, o Options) (*Report, error) {
	j := &job{Options: o, data: d}
	if err := j.check(); err != nil {
		return nil, err
	}
	split, err := j.split()
	if err != nil {
		return nil, err
	}
	if err := j.crossValidate(ctx, split.Train); err != nil {
		return nil, err
	}
	last, err := j.train(ctx, split.Train, 0)
	if last == nil {
		return nil, err
	}
	r := &j.report
	r.Predictor, r.History, r.L2 = last.predictor, last.history, j.penalty(len(split.Train))
	if err != nil {
		return r, err
	}
	if r.Train, err = r.Predictor.Evaluate(last.trainingRows); err != nil {
		return nil, err
	}
	if err := j.test(last, split); err != nil {
		return nil, err
	}
	j.findCoefficients()
	j.review(split.Train)
	return r, nil
}

type job struct {
	Options
	data         *data.Dataset
	positive     int
	fingerprints []uint64 // of the data's rows, once needed
	report       Report
}

func (j *job) noticef(format string, args ...any) {
	j.report.Notices = append(j.report.Notices, fmt.Sprintf(format, args...))
}

func (j *job) check() error {
	if err := j.Validate(); err != nil {
		return err
	}
	classes := j.data.Classes()
	switch {
	case j.Model == Linear && classes != nil:
		return errors.New("--model linear predicts a number, but the data was read as classes; give --task regress, or --model logistic")
	case j.Model == Logistic && classes == nil:
		return errors.New("--model logistic predicts a class, but the data was read for regression; give --task classify, or --model linear")
	case j.Balanced && classes == nil:
		return errors.New("--class-weight needs classes, but the task is regression")
	case (j.Positive != "" || j.Threshold != 0) && len(classes) != 2:
		return fmt.Errorf("--positive and --threshold need two classes, but the target has %d", len(classes))
	case j.Holdout != nil && *j.Holdout > 0 && j.data.Test != nil:
		return fmt.Errorf("--holdout does not go with a test set, and there is one: %s", j.data.Test.Name)
	}
	j.positive = j.data.Schema().Target.Positive
	if j.Positive != "" {
		if j.positive = (&cell.Index{List: classes, Key: cell.ValueKey}).Find(cell.Clean(j.Positive)); j.positive < 0 {
			return fmt.Errorf("--positive %s is not one of the classes, %s", cell.Quote(j.Positive), cell.List(classes))
		}
	}
	return nil
}

func (j *job) split() (nn.Split, error) {
	share := defaultHoldout
	if j.Holdout != nil {
		share = *j.Holdout
	} else if j.Folds > 0 || j.data.Test != nil {
		share = 0
	}
	if share > 0 {
		split, err := j.data.Splitter(nil, j.Seed).Holdout(share)
		if err != nil {
			return split, fmt.Errorf("%w; --holdout 0 trains on everything", err)
		}
		return split, nil
	}
	all := make([]int, j.data.Len())
	for i := range all {
		all[i] = i
	}
	return nn.Split{Train: all}, nil
}

// A run is one trained model.
type run struct {
	predictor             *nn.Predictor
	history               *nn.History
	allRows, trainingRows nn.Examples
}

// train returns a run with its error only if it was interrupted.
func (j *job) train(ctx context.Context, rows []int, fold int) (*run, error) {
	e := j.data.Fit(rows, !j.Unscaled)
	e.Target.Positive, e.Target.Threshold = j.positive, j.Threshold
	model, err := j.newModel(e, len(rows))
	if err != nil {
		return nil, err
	}
	r := &run{}
	if r.predictor, err = nn.NewPredictor(model, e); err != nil {
		return nil, err
	}
	if r.allRows, err = j.examples(e); err != nil {
		return nil, err
	}
	r.trainingRows = nn.Subset(r.allRows, rows)
	splitter := j.data.Splitter(rows, j.Seed)
	config := nn.Config{
		Epochs: j.Epochs, BatchSize: j.BatchSize, Optimizer: j.Optimizer, L2: j.penalty(len(rows)),
		Groups: splitter.Groups, Seed: j.Seed, Checkpoint: j.Checkpoint, Resume: j.Resume,
	}
	if j.Balanced {
		config.ClassWeights = nn.BalancedWeights(splitter.Labels, len(e.Target.Classes))
	}
	if j.Progress != nil {
		config.Progress = func(epoch nn.Epoch) { j.Progress(fold, inOwnUnits(epoch, &e.Target)) }
	}
	if j.StepProgress != nil {
		config.StepProgress = func(epochs float64) { j.StepProgress(fold, epochs) }
	}
	if r.history, err = nn.Train(ctx, r.predictor, r.trainingRows, config); err != nil && r.history.Stop != nn.Interrupted {
		return nil, err
	}
	for i, epoch := range r.history.Epochs {
		r.history.Epochs[i] = inOwnUnits(epoch, &e.Target)
	}
	return r, err
}

// examples encodes a small table once, and anything else for each batch.
func (j *job) examples(e *feature.Encoder) (nn.Examples, error) {
	const mostNumbers = 1 << 22
	lazy, err := j.data.Examples(e)
	if err != nil || e.Pixels || j.data.Len() > mostNumbers/e.Inputs() {
		return lazy, err
	}
	rows := make([]int, lazy.Len())
	for i := range rows {
		rows[i] = i
	}
	x, y := lazy.NewBatch(len(rows), j.precision())
	lazy.Fill(x, y, rows)
	return nn.NewExamples(x, y)
}

func inOwnUnits(epoch nn.Epoch, t *feature.Target) nn.Epoch {
	if t.Scale != 0 {
		epoch.Loss *= t.Scale * t.Scale
		epoch.ValidationLoss *= t.Scale * t.Scale
	}
	return epoch
}

func (j *job) test(last *run, split nn.Split) (err error) {
	e, tested := last.predictor.Encoder(), j.data.Test
	var examples nn.Examples
	var fingerprints []uint64
	switch {
	case tested != nil:
		if examples, err = tested.Examples(e); err != nil {
			return err
		}
		fingerprints = tested.Fingerprints()
		if j.data.Splitter(split.Train[:1], j.Seed).Groups != nil {
			j.noticef("--group does not reach into %s; if that shares groups with the training rows, the score is too good", tested.Name)
		}
	case split.Test != nil:
		tested, examples, fingerprints = j.data, nn.Subset(last.allRows, split.Test), j.fingerprintsOf(split.Test)
	default:
		return nil
	}
	if j.report.Test, err = last.predictor.Evaluate(examples); err != nil {
		return fmt.Errorf("%s: %w", tested.Name, err)
	}
	if text := tested.UnseenNotice(e, split.Test); text != "" {
		j.noticef("the test rows have %s", text)
	}
	j.noticeRepeats(countRepeats(j.fingerprintsOf(split.Train), fingerprints), len(fingerprints), "test")
	return nil
}

func (j *job) crossValidate(ctx context.Context, rows []int) error {
	if j.Folds == 0 {
		return nil
	}
	splits, err := j.data.Splitter(rows, j.Seed).Folds(j.Folds)
	if err != nil {
		return fmt.Errorf("--folds %d: %w", j.Folds, err)
	}
	repeats := 0
	for i, split := range splits {
		train, test := pick(rows, split.Train), pick(rows, split.Test)
		r, err := j.train(ctx, train, i+1)
		if err != nil {
			return fmt.Errorf("fold %d: %w", i+1, err)
		}
		metrics, err := r.predictor.Evaluate(nn.Subset(r.allRows, test))
		if err != nil {
			return fmt.Errorf("fold %d: %w", i+1, err)
		}
		j.report.Folds = append(j.report.Folds, Fold{r.history, metrics})
		repeats += countRepeats(j.fingerprintsOf(train), j.fingerprintsOf(test))
	}
	j.report.CV = meanOf(j.report.Folds)
	j.noticeRepeats(repeats, len(rows), "cross-validation")
	return nil
}

func pick[T any](all []T, positions []int) []T {
	picked := make([]T, len(positions))
	for i, at := range positions {
		picked[i] = all[at]
	}
	return picked
}

// meanOf averages each figure over the folds that define it.
func meanOf(folds []Fold) *nn.Metrics {
	figures := func(m *nn.Metrics) []*float64 {
		return []*float64{&m.Loss, &m.Baseline, &m.Accuracy, &m.AUC, &m.Precision, &m.Recall, &m.AveragePrecision, &m.RMSE, &m.R2}
	}
	mean := &nn.Metrics{}
	for i, figure := range figures(mean) {
		defined := 0.0
		for _, fold := range folds {
			if v := *figures(fold.Test)[i]; !math.IsNaN(v) {
				*figure += v
				defined++
			}
		}
		*figure /= defined
	}
	squares, k := 0.0, float64(len(folds))
	for _, fold := range folds {
		mean.Rows += fold.Test.Rows
		deviation := fold.Test.Accuracy - mean.Accuracy
		if fold.Test.Confusion == nil {
			deviation = fold.Test.RMSE - mean.RMSE
		}
		squares += deviation * deviation
		for class, counts := range fold.Test.Confusion {
			if class == len(mean.Confusion) {
				mean.Confusion = append(mean.Confusion, make([]int, len(counts)))
			}
			for predicted, count := range counts {
				mean.Confusion[class][predicted] += count
			}
		}
	}
	mean.StandardError = math.Sqrt(squares / (k - 1) / k)
	return mean
}

func (j *job) findCoefficients() {
	e := j.report.Predictor.Encoder()
	if !j.isLinear() || len(e.Target.Classes) > 2 {
		return
	}
	params := j.report.Predictor.Params()
	floats := func(p *graph.Param) []float64 {
		values := p.Tensor().Floats()
		if e.Target.Classes != nil && e.Target.Positive == 0 {
			for i := range values {
				values[i] = -values[i] // the model's logit is that of the later class
			}
		}
		return values
	}
	values, intercept := e.Coefficients(floats(params[0]), floats(params[1])[0])
	j.report.Intercept = intercept
	names := e.InputNames()
	for i, v := range values {
		if e.Pixels {
			names = append(names, strconv.Itoa(i+1))
		}
		j.report.Coefficients = append(j.report.Coefficients, Coefficient{names[i], v})
	}
}

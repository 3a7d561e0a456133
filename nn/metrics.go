package nn

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/nn/feature"
	"github.com/adjoint/adjoint/ops"
)

// Metrics score predictions against their targets. A figure that does not apply, or that
// the examples leave undefined, is NaN.
type Metrics struct {
	Rows int
	// Loss is the mean log loss, or the mean [SquaredError] in the target's units.
	Loss float64
	// Baseline is the Accuracy of always naming these rows' commonest class, or the RMSE of
	// always giving their mean.
	Baseline float64
	// StandardError is that of the Accuracy or the RMSE.
	StandardError float64

	Accuracy float64
	// Confusion counts rows by their true class, and then by their predicted one.
	Confusion [][]int
	// With two classes, these four are about the positive one. Precision is 0 if it is never predicted.
	AUC, Precision, Recall, AveragePrecision float64

	// RMSE is over all outputs, and R2 compares each output with its own mean.
	RMSE, R2 float64
}

// Evaluate scores the model on examples, which are encoded as for [Train]. It applies the
// stored threshold, and reports in the target's units.
func (p *Predictor) Evaluate(examples Examples) (*Metrics, error) {
	if examples == nil || examples.Len() == 0 {
		return nil, errors.New("there are no examples to evaluate")
	}
	nan := math.NaN()
	m := &Metrics{
		Rows: examples.Len(), Accuracy: nan, AUC: nan, Precision: nan, Recall: nan, AveragePrecision: nan, RMSE: nan, R2: nan,
	}
	task := taskOn(p, examples, p.precision)
	var tally scorer = &regressionScorer{target: p.target(task)}
	if task == Classify {
		tally = &classScorer{target: p.target(task)}
	}
	evaluate := newFunction(func(in []graph.Node) []graph.Node {
		outputs := p.outputs(in[0])
		return []graph.Node{outputs, task.predictions(outputs), ops.Mean(task.loss()(outputs, in[1]))}
	}, p.precision)
	s := newSweep(examples, p.precision)
	for b := range s.all {
		var out []*graph.Tensor
		if err := evaluate.run(&out, b.in); err != nil {
			if task == Classify {
				err = explainLabels(p.model, p.precision, b, err)
			}
			return nil, err
		}
		if at := firstNonFinite(out[1]); at >= 0 || firstNonFinite(b.in[1]) >= 0 {
			return nil, cmp.Or(b.checkFinite(), fmt.Errorf("the prediction for example %d (counting from 0) is %w",
				b.example(max(at, 0)/rowSize(out[1].Shape())), ErrNotFinite))
		}
		m.Loss += s.share(b) * first(out[2])
		tally.add(len(b.rows), out[0].Floats(), out[1].Floats(), b.in[1].Floats())
	}
	tally.finish(m)
	return m, nil
}

// scorer collects batches of so many rows, and then fills in its task's metrics.
type scorer interface {
	add(rows int, outputs, predictions, targets []float64)
	finish(m *Metrics)
}

type classScorer struct {
	target    *feature.Target
	confusion [][]int
	// With two classes, the log odds of the positive one, which unlike probabilities do
	// not round to ties, for the rows that are and are not of it.
	positives, negatives []float64
}

func (s *classScorer) add(_ int, logits, probabilities, labels []float64) {
	classes, width := len(probabilities)/len(labels), len(logits)/len(labels)
	for len(s.confusion) < classes {
		s.confusion = append(s.confusion, make([]int, classes))
	}
	for row, label := range labels {
		s.confusion[int(label)][s.target.Choose(probabilities[row*classes:][:classes])]++
		if classes != 2 {
			continue
		}
		odds := logits[(row+1)*width-1]
		if width == 2 {
			odds -= logits[row*width]
		}
		if s.target.Positive == 0 {
			odds = -odds
		}
		if int(label) == s.target.Positive {
			s.positives = append(s.positives, odds)
		} else {
			s.negatives = append(s.negatives, odds)
		}
	}
}

func (s *classScorer) finish(m *Metrics) {
	var all, right, commonest int
	for class, counts := range s.confusion {
		rows := 0
		for _, count := range counts {
			rows += count
		}
		all, right, commonest = all+rows, right+counts[class], max(commonest, rows)
	}
	n := float64(all)
	m.Confusion, m.Accuracy, m.Baseline = s.confusion, float64(right)/n, float64(commonest)/n
	m.StandardError = math.Sqrt(m.Accuracy * (1 - m.Accuracy) / n)
	if len(s.confusion) != 2 {
		return
	}
	yes := s.target.Positive
	hits, falseAlarms := s.confusion[yes][yes], s.confusion[1-yes][yes]
	m.Precision = float64(hits) / float64(max(hits+falseAlarms, 1))
	m.Recall = float64(hits) / float64(len(s.positives))
	m.AUC, m.AveragePrecision = rank(s.positives, s.negatives)
}

// rank lowers a threshold through the scores, tied ones together, and returns the areas
// under the ROC curve and under the steps of precision against recall.
func rank(positives, negatives []float64) (auc, averagePrecision float64) {
	slices.Sort(positives)
	slices.Sort(negatives)
	p, n := len(positives), len(negatives) // how many are below the threshold
	for p > 0 {
		threshold, before := positives[p-1], p
		for p > 0 && positives[p-1] == threshold {
			p--
		}
		for n > 0 && negatives[n-1] > threshold {
			n--
		}
		notAbove := n
		for n > 0 && negatives[n-1] == threshold {
			n--
		}
		gained, hits := float64(before-p), float64(len(positives)-p)
		auc += gained * (float64(n) + float64(notAbove)) / 2
		averagePrecision += gained * hits / (hits + float64(len(negatives)-n))
	}
	return auc / (float64(len(positives)) * float64(len(negatives))), averagePrecision / float64(len(positives))
}

type regressionScorer struct {
	target  *feature.Target
	errors  moments   // of each row's mean squared error
	targets []moments // of each output's target
}

func (s *regressionScorer) add(rows int, _, predictions, targets []float64) {
	width := len(targets) / rows
	if s.targets == nil {
		s.targets = make([]moments, width)
	}
	for row := range rows {
		var squares float64
		for i := range width {
			at := row*width + i
			s.targets[i].add(targets[at])
			squares += (predictions[at] - targets[at]) * (predictions[at] - targets[at])
		}
		s.errors.add(squares / float64(width))
	}
}

func (s *regressionScorer) finish(m *Metrics) {
	width, scale := float64(len(s.targets)), math.Abs(cmp.Or(s.target.Scale, 1))
	var variance float64
	for _, output := range s.targets {
		variance += output.variance() / width
	}
	rmse := math.Sqrt(s.errors.mean)
	m.Loss, m.RMSE, m.Baseline = scale*scale*s.errors.mean*width/2, scale*rmse, scale*math.Sqrt(variance)
	if variance > 0 {
		m.R2 = 1 - s.errors.mean/variance
	}
	if rmse > 0 {
		// The mean's standard error, carried through the square root.
		m.StandardError = scale * math.Sqrt(s.errors.variance()/s.errors.count) / (2 * rmse)
	}
}

// moments are a running mean and population variance, by Welford's method.
type moments struct{ count, mean, squares float64 }

func (m *moments) add(v float64) {
	m.count++
	step := v - m.mean
	m.mean += step / m.count
	m.squares += step * (v - m.mean)
}

func (m *moments) variance() float64 { return m.squares / m.count }

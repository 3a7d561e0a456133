package workflow

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/adjoint/adjoint/internal/plural"
	"github.com/adjoint/adjoint/nn"
	"github.com/adjoint/adjoint/nn/internal/cell"
)

// review gives notice of what would make the scores mislead.
func (j *job) review(trainingRows []int) {
	r := &j.report
	switch r.History.Stop {
	case nn.Separable:
		j.noticef("the classes are separable, so with no penalty the coefficients grow without limit and their sizes mean nothing; give --l2 a value above 0")
	case nn.NotConverged:
		j.noticef("training ended after %s without converging; --scale standard, a larger --l2 or another --lr may help", plural.Count(len(r.History.Epochs), "epoch"))
	}
	scored := cmp.Or(r.Test, r.CV, r.Train)
	r.Notices = append(r.Notices, reviewScores(scored, j.data.Classes())...)
	if scored == r.Train {
		j.noticef("no rows were held out, so the score is on the training rows and flatters the model")
	}
	if names := j.giveaways(trainingRows); names != nil {
		j.noticef("the target can be told almost perfectly from one column alone: %s; if it is not known at the time of a prediction, leave it out with --drop", cell.List(names))
	}
}

func reviewScores(m *nn.Metrics, classes []string) (notices []string) {
	var never, absent []string
	for class, name := range classes {
		predicted := slices.ContainsFunc(m.Confusion, func(counts []int) bool { return counts[class] > 0 })
		if slices.Max(m.Confusion[class]) == 0 {
			absent = append(absent, name)
		} else if !predicted {
			never = append(never, name)
		}
	}
	if never != nil {
		notices = append(notices, fmt.Sprintf("a class is never predicted: %s; training with --class-weight balanced favours rare classes", cell.List(never)))
	}
	if absent != nil {
		notices = append(notices, fmt.Sprintf("the score says nothing about a class that none of its rows has: %s", cell.List(absent)))
	}
	if classes != nil && absent == nil && m.Accuracy <= m.Baseline && never == nil {
		notices = append(notices, "the accuracy is no better than that of always naming the commonest class")
	} else if m.R2 <= 0 {
		notices = append(notices, "the predictions are no better than the mean")
	}
	return notices
}

func (j *job) fingerprintsOf(rows []int) []uint64 {
	if j.fingerprints == nil {
		j.fingerprints = j.data.Fingerprints()
	}
	return pick(j.fingerprints, rows)
}

// countRepeats counts the test rows that are among the training rows.
func countRepeats(training, test []uint64) int {
	waiting := make(map[uint64]int, len(test))
	for _, row := range test {
		waiting[row]++
	}
	repeats := 0
	for _, row := range training {
		if copies := waiting[row]; copies > 0 {
			repeats += copies
			waiting[row] = 0
		}
	}
	return repeats
}

func (j *job) noticeRepeats(repeats, rows int, kind string) {
	if repeats > 0 {
		mend := "remove them"
		if j.data.Columns != nil && j.data.Test == nil {
			mend += ", or keep them together with --group"
		}
		j.noticef("%d of the %d %s rows repeat a training row, features and target; if they are copies, the score is too good: %s", repeats, rows, kind, mend)
	}
}

// giveaways returns the columns that tell the target almost by themselves: rows that are
// neighbours in such a column have nearly the same target, where rows at random do not.
func (j *job) giveaways(rows []int) (names []string) {
	const (
		fewestRows, mostRows = 12, 2000
		mostCells            = 1 << 19
		// leftOver is how much of the target's variation may remain among neighbours.
		leftOver = 0.02
	)
	schema := j.data.Schema()
	if schema.Shape != nil || len(rows) < fewestRows {
		return nil
	}
	width := len(schema.Columns)
	order := rand.New(rand.NewPCG(uint64(j.Seed), 0)).Perm(len(rows))
	order = order[:min(len(rows), mostRows, max(mostCells/width, 100))]
	raw, sample := make([]float64, len(order)*width), make([]point, len(order))
	for i, at := range order {
		sample[i].y = j.data.Row(raw[i*width:], rows[at])
	}
	classes := len(schema.Target.Classes)
	atRandom, sorted := neighbourGap(sample, classes, false), make([]point, len(sample))
	for column, c := range schema.Columns {
		for i := range sample {
			sorted[i] = point{x: raw[i*width+column], y: sample[i].y, order: i}
		}
		slices.SortFunc(sorted, func(a, b point) int { return cmp.Or(cmp.Compare(a.x, b.x), a.order-b.order) })
		if neighbourGap(sorted, classes, !c.IsText()) < leftOver*atRandom {
			names = append(names, c.Name)
		}
	}
	return names
}

// A point is a row's value in one column, and its target.
type point struct {
	x, y  float64
	order int
}

// neighbourGap returns how much the targets of adjacent points differ on average: whether they
// do, for classes, and otherwise by their squared difference. It is NaN if too few points are
// neighbours. Points are neighbours if they have the same x or, along a number line, if either is
// alone at its x.
func neighbourGap(points []point, classes int, numberLine bool) float64 {
	same := func(i int) bool { return i > 0 && i < len(points) && cmp.Compare(points[i-1].x, points[i].x) == 0 }
	sum, pairs, borders := 0.0, 0, 0
	for i := 1; i < len(points); i++ {
		if !same(i) && (!numberLine || same(i-1) && same(i+1)) {
			continue
		}
		pairs++
		switch step := points[i].y - points[i-1].y; {
		case classes == 0:
			sum += step * step
		case step == 0:
		case !same(i) && borders < classes-1 && 4*classes <= len(points):
			borders++ // even a perfect column has a border between each two classes
		default:
			sum++
		}
	}
	if 2*pairs < len(points) {
		return math.NaN()
	}
	return sum / float64(pairs)
}

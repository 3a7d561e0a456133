package nn

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/finite"
)

// descent trains by the steps of an Optimizer. Shuffles and dropout depend only on the
// seed and the position, so that a checkpoint needs no generator's state.
type descent struct {
	*training
	optimizer *Optimizer
	baseRate  float64
	step      *function
	out       []*graph.Tensor
	batches   *batches
	order     []int // this epoch's rows, as numbered in training.examples
	rows      []int // the rows to train on, or nil for all

	position
	stopper     *stopper // nil with a fixed number of epochs
	checkpoints checkpoints
}

// position is how far the current epoch has come.
type position struct {
	RowsDone int     `json:"rows_done"`
	LossSum  float64 `json:"loss_sum"`
}

func newDescent(t *training) (d *descent, err error) {
	d = &descent{training: t}
	if d.optimizer, err = NewOptimizer(withDefaultRate(t.config.Optimizer, t.model, t.examples), t.params); err != nil {
		return nil, err
	}
	d.baseRate = d.optimizer.LearningRate()
	d.step = newFunction(func(in []graph.Node) []graph.Node {
		loss := t.dataLoss(in[0], in[1])
		d.optimizer.Minimize(t.withPenalty(loss))
		return []graph.Node{loss}
	}, t.precision, graph.Training)

	validation, rows := t.config.Validation, t.examples.Len()
	if validation == nil && t.config.Epochs == 0 {
		if validation, err = d.setAside(); err != nil {
			return nil, err
		}
	}
	t.validateOn(validation)
	if d.rows != nil {
		rows = len(d.rows)
	}
	d.order = make([]int, rows)
	size := cmp.Or(t.config.BatchSize, defaultBatchSize(rows))
	d.batches = newBatches(t.examples, rows, size, size >= rows, t.precision)
	if t.config.Epochs == 0 {
		steps := (rows + d.batches.size - 1) / d.batches.size
		d.stopper = &stopper{patience: cmp.Or(t.config.Patience, defaultPatience(steps))}
		if d.rows != nil {
			d.stopper.noise = noiseRows / float64(validation.Len())
		}
	}
	return d, nil
}

// setAside returns validation examples, and leaves the others in d.rows.
func (d *descent) setAside() (Examples, error) {
	splitter := Splitter{Rows: d.examples.Len(), Groups: d.config.Groups, Seed: d.config.Seed}
	if splitter.Rows < minRowsToSplit {
		return d.examples, nil
	}
	if _, y := d.examples.NewBatch(1, d.precision); d.task == Classify && y.Size() == 1 {
		for b := range newSweep(d.examples, d.precision).all {
			for _, label := range b.in[1].Floats() {
				splitter.Labels = append(splitter.Labels, int32(label))
			}
		}
	}
	split, err := splitter.Holdout(validationShare)
	if err != nil {
		return nil, fmt.Errorf("early stopping needs validation rows, or else give a number of epochs: %w", err)
	}
	d.rows = split.Train
	return Subset(d.examples, split.Test), nil
}

func (d *descent) run() error {
	if d.config.Resume != "" {
		if err := d.resume(d.config.Resume); err != nil {
			return fmt.Errorf("cannot resume from %s: %w", d.config.Resume, err)
		}
	}
	var interruption error
	for interruption == nil && !d.finished() {
		finished, err := d.runEpoch()
		switch {
		case err != nil:
			return err
		case finished:
			if err := d.endEpoch(); err != nil {
				return err
			}
		default:
			interruption = d.interrupt()
		}
	}
	if checkFiniteParams(d.params) != nil {
		return d.diverge("a weight", d.batches.full[0])
	}
	err := d.saveCheckpoint()
	if d.stopper == nil {
		d.history.Best = len(d.history.Epochs)
	} else if d.history.Best > 0 {
		restore(d.params, d.kept)
	}
	if err != nil && interruption != nil {
		return errors.Join(interruption, err)
	}
	return cmp.Or(err, interruption)
}

func (d *descent) finished() bool {
	done := len(d.history.Epochs)
	switch {
	case d.stopper == nil:
		return done >= d.config.Epochs
	case d.stopper.exhausted():
		d.history.Stop = StoppedEarly
	case done >= maxEpochs:
		d.history.Stop = NotConverged
	default:
		return false
	}
	return true
}

// runEpoch goes on from the current position, and reports whether it reached the end.
func (d *descent) runEpoch() (bool, error) {
	epoch, rows := len(d.history.Epochs), len(d.order)
	if !d.batches.filled {
		d.arrange(epoch)
	}
	for b := range d.batches.over(d.order[d.RowsDone:]) {
		if d.ctx.Err() != nil {
			return false, nil
		}
		if d.config.Schedule != nil {
			done := d.epochsDone()
			factor := d.config.Schedule(done)
			if err := checkAmount("the schedule's factor", factor); err != nil {
				return false, fmt.Errorf("after %.4g epochs: %w", done, err)
			}
			d.optimizer.SetLearningRate(d.baseRate * factor)
		}
		d.step.reseed(graph.Seed(d.stream(stepStream, uint64(epoch)*uint64(rows)+uint64(d.RowsDone))))
		if err := d.step.run(&d.out, b.in); err != nil {
			return false, d.explainMistake(b, err)
		}
		d.LossSum += first(d.out[0]) * float64(len(b.rows))
		if !finite.Is(d.LossSum) {
			return false, d.diverge("the loss", b)
		}
		if d.RowsDone += len(b.rows); d.config.StepProgress != nil {
			d.config.StepProgress(d.epochsDone())
		}
	}
	return true, nil
}

func (d *descent) epochsDone() float64 {
	return float64(len(d.history.Epochs)) + float64(d.RowsDone)/float64(len(d.order))
}

func (d *descent) endEpoch() error {
	epoch, err := d.score(d.LossSum / float64(len(d.order)))
	if err != nil {
		return err
	}
	d.position = position{}
	if d.record(epoch) {
		for i, p := range d.params {
			p.CopyTo(d.kept[i])
		}
	}
	if d.checkpointIsDue() {
		if err := d.saveCheckpoint(); err != nil {
			return err
		}
	}
	d.report(epoch)
	return nil
}

// record adds an epoch to the history, and reports whether early stopping keeps its weights.
func (d *descent) record(epoch Epoch) bool {
	d.history.Epochs = append(d.history.Epochs, epoch)
	if d.stopper == nil || !d.stopper.observe(epoch.ValidationLoss) {
		return false
	}
	d.history.Best = epoch.Number
	return true
}

// arrange puts the rows in an epoch's order, which is shuffled unless they are one batch.
func (d *descent) arrange(epoch int) {
	order := d.order
	if d.rows == nil {
		countFrom(order, 0)
	}
	copy(order, d.rows)
	if d.batches.kept {
		return
	}
	shuffles := d.stream(shuffleStream, uint64(epoch))
	for i := len(order) - 1; i > 0; i-- {
		// The bias of leaving out rejection is under one part in 2³².
		j, _ := bits.Mul64(shuffles.next(), uint64(i+1))
		order[i], order[j] = order[j], order[i]
	}
}

// The streams keep apart what is drawn from one seed.
const (
	shuffleStream = (iota + 1) << 60
	stepStream
	splitStream
)

// stream returns a generator for one place in one of the seed's streams.
func (d *descent) stream(stream, place uint64) splitMix {
	seed := splitMix(d.config.Seed)
	start := splitMix(seed.next() + stream + place)
	return splitMix(start.next())
}

// splitMix is the SplitMix64 generator. Unlike math/rand's it inlines, and a shuffle with
// theirs is a noticeable part of a small model's step.
type splitMix uint64

func (s *splitMix) next() uint64 {
	*s += 0x9e3779b97f4a7c15
	z := uint64(*s)
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// stopper decides when the validation loss no longer falls, and which epoch to keep.
type stopper struct {
	patience, waited int
	// noise is the share of a loss that the validation rows are too few to measure.
	noise        float64
	started      bool
	first, least float64
	mark         float64 // patience is renewed by a loss that is clearly below it
}

// observe reports whether to keep an epoch: the one with the least loss. But while that is
// within noise of the first, the rows cannot tell a trained model from an untrained one, and
// the latest epoch within noise of it is kept.
func (s *stopper) observe(loss float64) bool {
	if !s.started {
		s.started, s.first, s.least, s.mark = true, loss, math.Inf(1), math.Inf(1)
	}
	if s.waited++; loss < s.mark-minProgress*math.Abs(s.first) {
		s.mark, s.waited = loss, 0
	}
	if loss < s.least {
		s.least = loss
		return true
	}
	return max(s.first, loss) < s.least+s.noise*math.Abs(s.least)
}

func (s *stopper) exhausted() bool { return s.waited >= s.patience }

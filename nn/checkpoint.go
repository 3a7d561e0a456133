package nn

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"time"

	"github.com/adjoint/adjoint/graph"
)

// A checkpoint is a model file with more tensors under these names.
const (
	checkpointPrefix = "checkpoint/"
	historyTensor    = checkpointPrefix + "history"
	optimizerPrefix  = checkpointPrefix + "optimizer/"
	// Where the model's own tensors are early stopping's best, the current ones are here.
	currentPrefix = checkpointPrefix + "current/"
)

type checkpointMetadata struct {
	Settings map[string]string `json:"settings"`
	position
}

// checkpoints paces the writing of checkpoints.
type checkpoints struct {
	next time.Time
	data string // the examples' checksum, once known
}

func (d *descent) checkpointIsDue() bool {
	return d.config.Checkpoint != "" && !time.Now().Before(d.checkpoints.next)
}

// settings returns, by name, what a resumed run must share with the first.
func (d *descent) settings() map[string]string {
	optimizer := fmt.Sprintf("%T%+[1]v", d.config.Optimizer)
	settings := map[string]string{
		"the optimizer":        optimizer[len("nn."):],
		"the precision":        d.precision.String(),
		"the number of rows":   fmt.Sprint(len(d.order)),
		"the batch size":       fmt.Sprint(d.batches.size),
		"the seed":             fmt.Sprint(d.config.Seed),
		"L2":                   fmt.Sprint(d.l2),
		"the class weighting":  fmt.Sprint(d.classWeights),
		"having a schedule":    fmt.Sprint(d.config.Schedule != nil),
		"having a custom loss": fmt.Sprint(d.config.Loss != nil),
		"early stopping":       fmt.Sprint(d.stopper != nil),
	}
	if d.checkpoints.data == "" {
		d.checkpoints.data = checksumOf(d.examples, d.rows, d.precision)
	}
	settings["the training data's checksum"] = d.checkpoints.data
	return settings
}

func checksumOf(examples Examples, rows []int, p graph.Precision) string {
	if rows != nil {
		examples = Subset(examples, rows)
	}
	sum := crc32.NewIEEE()
	for b := range newSweep(examples, p).all {
		for _, t := range b.in {
			// A hash takes every write.
			_ = binary.Write(sum, binary.LittleEndian, graph.Data[float32](t))
			_ = binary.Write(sum, binary.LittleEndian, graph.Data[float64](t))
			_ = binary.Write(sum, binary.LittleEndian, graph.Data[int32](t))
		}
	}
	return fmt.Sprintf("%08x", sum.Sum32())
}

func (d *descent) saveCheckpoint() error {
	if d.config.Checkpoint == "" {
		return nil
	}
	if checkFiniteParams(d.params) != nil {
		return d.diverge("a weight", d.batches.full[0])
	}
	state, err := json.Marshal(checkpointMetadata{d.settings(), d.position})
	if err != nil {
		return err
	}
	start := time.Now()
	contents, err := contentsOf(d.saved)
	if err != nil {
		return err
	}
	contents.metadata[checkpointKey] = string(state)
	for i, p := range d.params {
		if d.history.Best > 0 {
			contents.tensors[currentPrefix+p.Name()], contents.tensors[p.Name()] = contents.tensors[p.Name()], d.kept[i]
		}
	}
	for _, p := range d.optimizer.state {
		contents.tensors[optimizerPrefix+p.Name()] = p.Tensor()
	}
	var losses []float64
	for _, epoch := range d.history.Epochs {
		losses = append(losses, epoch.Loss, epoch.ValidationLoss)
	}
	contents.tensors[historyTensor] = graph.NewTensor(losses, len(d.history.Epochs), 2)
	err = contents.write(d.config.Checkpoint)
	d.checkpoints.next = time.Now().Add(10 * time.Since(start))
	return err
}

func (d *descent) resume(path string) error {
	return withFile(path, func(f modelFile) error {
		if err := d.resumePosition(f); err != nil {
			return err
		}
		kept, err := f.readModel(d.model)
		if err != nil {
			return err
		}
		current := kept
		if d.history.Best > 0 {
			if current, err = f.read(currentPrefix, d.params); err != nil {
				return err
			}
		}
		state, err := f.read(optimizerPrefix, d.optimizer.state)
		if err != nil {
			return err
		}
		d.kept = kept
		restore(d.params, current)
		restore(d.optimizer.state, state)
		return nil
	})
}

func (d *descent) resumePosition(f modelFile) error {
	text, ok := f.Metadata[checkpointKey]
	if !ok {
		return errors.New("it is a model, not a checkpoint")
	}
	var state checkpointMetadata
	if err := json.Unmarshal([]byte(text), &state); err != nil {
		return fmt.Errorf("its state is corrupt: %w", err)
	}
	settings := d.settings()
	// The checksum sorts last, since other settings change it and say more.
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if state.Settings[name] != settings[name] {
			return fmt.Errorf("%s was %q, and is now %q", name, state.Settings[name], settings[name])
		}
	}
	history, err := f.Tensor(historyTensor, graph.Float64)
	if err != nil {
		return err
	}
	losses, done := graph.Data[float64](history), state.RowsDone
	if len(losses)%2 != 0 || done < 0 || done >= len(d.order) || done%d.batches.size != 0 {
		return errors.New("its state is corrupt")
	}
	if begun := len(losses)/2 + min(done, 1); d.stopper == nil && begun > d.config.Epochs {
		return fmt.Errorf("it has reached epoch %d, past the %d asked for", begun, d.config.Epochs)
	}
	d.position = state.position
	for pair := range slices.Chunk(losses, 2) {
		d.record(Epoch{len(d.history.Epochs) + 1, pair[0], pair[1]})
	}
	return nil
}

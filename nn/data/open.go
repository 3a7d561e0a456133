package data

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/adjoint/adjoint/nn"
	"github.com/adjoint/adjoint/nn/feature"
	"github.com/adjoint/adjoint/nn/internal/cell"
)

const (
	// fewNumbers is how many distinct whole numbers a target may have to be taken for classes.
	fewNumbers = 20
	maxClasses = 2000
)

// Options says how to train on a file. The zero value suits most. Columns are named as
// [Table.Find] takes them.
type Options struct {
	TableOptions
	// Target is the column to predict. The default is one called target, label, class or y.
	Target string
	// Features are the columns to predict it from. The default is all the others, less
	// constants, dates, identifiers and those in Drop.
	Features, Drop []string
	// Categorical columns are text even where they look like numbers.
	Categorical []string
	// Group is a column whose equal values keep their rows on one side of every split.
	Group string
	// Task, if nil, is classification for text or for at most 20 distinct whole numbers, and
	// otherwise regression.
	Task *nn.Task
	// ImageSize is the side of the square to which image files are stretched. 0 means 64.
	ImageSize int
}

// Open reads labelled data to train on: a table, as [ReadTable] does; a folder of images with a
// sub-folder for each class; a .npz file with arrays x and y; an IDX images file with its labels
// file beside it; or a folder of the four MNIST-style files.
func Open(ctx context.Context, path string, o Options) (*Dataset, error) {
	if !isArrays(path) {
		return openTableDataset(ctx, path, o)
	}
	if err := o.checkForArrays(path); err != nil {
		return nil, err
	}
	a, err := readArrays(ctx, path, arraysConfig{ImageSize: o.ImageSize})
	if err != nil {
		return nil, err
	}
	if o.ImageSize != 0 && a.Shape[0] != o.ImageSize {
		a.Notices = append(a.Notices, fmt.Sprintf("--image-size resizes only image files, so the examples in %s keep their shape, %v", path, a.Shape))
	}
	return fromArrays(path, a, o)
}

func (o Options) checkForArrays(name string) error {
	if o.Target != "" || o.Group != "" || len(o.Features)+len(o.Drop)+len(o.Categorical)+len(o.Missing) > 0 {
		return fmt.Errorf("%s is not a table, so it has no columns for --target, --features, --drop, --categorical, --missing or --group", name)
	}
	return nil
}

// fromArrays makes a data set of labelled arrays. Messages call it by the name.
func fromArrays(name string, a *arraySet, o Options) (*Dataset, error) {
	d := arraysDataset(name, a)
	if a.Classes == nil {
		if err := d.chooseTask(o.Task); err != nil {
			return nil, err
		}
	} else if err := d.setClasses(a.Classes, o.Task); err != nil {
		return nil, err
	}
	if a.Test == nil {
		return d, nil
	}
	d.Test = arraysDataset(name+" (test set)", a.Test)
	d.Test.schema = d.schema
	classes := cell.Index{List: d.Classes(), Key: cell.ValueKey}
	for row, y := range d.Test.targets {
		switch {
		case a.Classes != nil && d.Classes() == nil:
			d.Test.targets[row], _ = cell.Number(a.Classes[int(y)], cell.Point) // as setClasses read it
		case a.Classes == nil && d.Classes() != nil:
			if d.Test.targets[row] = float64(classes.Find(cell.Format(y))); d.Test.targets[row] < 0 {
				return nil, fmt.Errorf("%s: %w", d.Test.Name, unknownClass(cell.Format(y), d.Classes()))
			}
		}
	}
	return d, nil
}

func arraysDataset(name string, a *arraySet) *Dataset {
	d := &Dataset{Name: name, Notices: slices.Clone(a.Notices), targets: slices.Clone(a.Targets)}
	d.read = func(raw []float64, row int) { copyElements(raw, a.x, row*len(raw)) }
	if a.Pixels {
		d.pixels, d.schema.Pixels = a, true
	} else {
		d.schema = *feature.Plain(a.Width())
	}
	d.schema.Shape = a.Shape
	return d
}

func unknownClass(class string, classes []string) error {
	return fmt.Errorf("the class %s is not among those trained on, %s", cell.Quote(class), cell.List(classes))
}

func (d *Dataset) describeTarget() string {
	if d.schema.Target.Name == "" {
		return "the target"
	}
	return "the target " + cell.Quote(d.schema.Target.Name)
}

// setClasses takes targets that are positions in classes.
func (d *Dataset) setClasses(classes []string, task *nn.Task) error {
	if task != nil && *task == nn.Regress {
		values := make([]float64, len(classes))
		for label, class := range classes {
			var ok bool
			if values[label], ok = cell.Number(class, cell.Point); !ok {
				return fmt.Errorf("%s: regression needs numbers, but %s holds %s", d.Name, d.describeTarget(), cell.Quote(class))
			}
		}
		for row, label := range d.targets {
			d.targets[row] = values[int(label)]
		}
		return d.chooseTask(task)
	}
	switch {
	case len(classes) < 2:
		return fmt.Errorf("%s: %s is %s in every row, so there is nothing to learn", d.Name, d.describeTarget(), cell.List(classes))
	case len(classes) > maxClasses && d.pixels == nil:
		return fmt.Errorf("%s: %s has more than the limit of %d classes; for a quantity, give --task regress", d.Name, d.describeTarget(), maxClasses)
	case len(classes) > fewNumbers && 2*len(classes) > len(d.targets) && d.pixels == nil:
		return fmt.Errorf("%s: %s has %d distinct values in %d rows, too many for classes; for a quantity, give --task regress", d.Name, d.describeTarget(), len(classes), len(d.targets))
	}
	d.schema.Target.Classes, d.schema.Target.Positive = classes, 1
	return nil
}

// chooseTask takes targets that are numbers, and turns them into labels if they are classes.
func (d *Dataset) chooseTask(task *nn.Task) error {
	most := fewNumbers
	if task != nil && *task == nn.Classify {
		most = maxClasses
	}
	distinct, whole := map[float64]bool{}, true
	for _, y := range d.targets {
		if distinct[y], whole = true, whole && y == math.Trunc(y); len(distinct) > most {
			break
		}
	}
	switch {
	case len(distinct) == 1:
	case task != nil && *task == nn.Regress:
		return nil
	case task == nil && (!whole || len(distinct) > most):
		return nil
	case task == nil:
		d.noticef("%s has only %d distinct whole numbers, which are taken for classes; if it is a quantity, give --task regress", d.describeTarget(), len(distinct))
	}
	var values []float64
	for y := range distinct {
		values = append(values, y)
	}
	slices.Sort(values)
	classes := make([]string, len(values))
	for label, y := range values {
		classes[label] = cell.Format(y)
	}
	for row, y := range d.targets {
		label, _ := slices.BinarySearch(values, y)
		d.targets[row] = float64(label)
	}
	return d.setClasses(classes, nil)
}

// OpenFor reads labelled data as a model's encoder expects it, to score the model. Columns are
// matched as [Stream] matches them. Rows with no target are left out, with a notice.
func OpenFor(ctx context.Context, path string, e *feature.Encoder, o TableOptions) (*Dataset, error) {
	if isArrays(path) {
		config := arraysConfigFor(e)
		config.Classes = e.Target.Classes
		a, err := readArrays(ctx, path, config)
		if err != nil {
			return nil, err
		}
		if a.Test != nil {
			a = a.Test
			a.Notices = append(a.Notices, path+" holds a training set and a test set; only the test set is scored")
		}
		d := arraysDataset(path, a)
		if d.schema = *e; e.Target.Classes == nil && a.Classes != nil {
			return d, d.setClasses(a.Classes, new(nn.Regress))
		}
		return d, nil
	}
	d := &Dataset{Name: path, schema: *e}
	s, err := openTableStream(path, e, StreamOptions{TableOptions: o, Notice: func(text string) { d.noticef("%s", text) }}, true)
	if err != nil {
		return nil, err
	}
	defer s.in.close() //nolint:errcheck // it was only read
	var rows [][]float64
	for batch, err := range s.batches(ctx) {
		if err != nil {
			return nil, err
		}
		if len(rows) > maxTableCells/e.Features() {
			return nil, s.in.tooManyCells()
		}
		rows = slices.AppendSeq(rows, slices.Chunk(slices.Clone(batch.raw), e.Features()))
		d.targets = append(d.targets, batch.targets...)
	}
	if len(rows) == 0 {
		return nil, errors.New(s.in.name + " has no rows with a target")
	}
	d.Name, d.read = s.in.name, func(raw []float64, row int) { copy(raw, rows[row]) }
	return d, nil
}

func arraysConfigFor(e *feature.Encoder) arraysConfig {
	if e.Shape == nil {
		return arraysConfig{Shape: []int{e.Features()}}
	}
	return arraysConfig{Shape: e.Shape, Pixels: e.Pixels}
}

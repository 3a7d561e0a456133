package nn

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/safetensors"
	"github.com/adjoint/adjoint/nn/feature"
)

// Load reads a built-in model, with its preprocessing, from a file of [Save]'s or a checkpoint.
func Load(path string) (p *Predictor, err error) {
	err = withFile(path, func(f modelFile) error {
		model, err := f.newMLP()
		if err == nil {
			p, err = f.predictorOf(model)
		}
		return err
	})
	return p, loadError(path, err)
}

// LoadInto is [Load] for a model of your own, which it fills as [LoadWeights] does.
func LoadInto(path string, model Model) (p *Predictor, err error) {
	err = withFile(path, func(f modelFile) error {
		p, err = f.predictorOf(unwrap(model))
		return err
	})
	return p, loadError(path, err)
}

// LoadWeights fills a model's parameters by name from any safetensors file, PyTorch's
// included, in float16, bfloat16, float32 or float64. The names and shapes must be exactly
// the model's, and after an error the model is unchanged. It ignores stored preprocessing.
func LoadWeights(path string, model Model) error {
	return loadError(path, withFile(path, func(f modelFile) error {
		values, err := f.readWeights(model.Params())
		if err == nil {
			restore(model.Params(), values)
		}
		return err
	}))
}

func loadError(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot load %s: %w", path, err)
}

type modelFile struct{ *safetensors.File }

func withFile(path string, use func(modelFile) error) error {
	info, err := os.Stat(path)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return cause.Err
	}
	if err != nil || !info.Mode().IsRegular() {
		return cmp.Or(err, errors.New("it is not a regular file"))
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	// A save may have replaced the file since.
	if info, err = file.Stat(); err != nil {
		return err
	}
	f, err := openModelFile(file, info.Size())
	if err != nil {
		return err
	}
	return use(f)
}

func openModelFile(r io.ReaderAt, size int64) (modelFile, error) {
	f, err := safetensors.Open(r, size)
	if err != nil {
		return modelFile{}, err
	}
	if version, ok := f.Metadata[versionKey]; ok && version != formatVersion {
		return modelFile{}, fmt.Errorf("its format is version %q, and this adjoint reads version %s; upgrade adjoint", version, formatVersion)
	}
	return modelFile{f}, f.Verify()
}

func (f modelFile) architecture() (a architecture, err error) {
	text, ok := f.Metadata[modelKey]
	if !ok {
		return a, errors.New("it holds weights but no architecture; build the model in Go and fill it with nn.LoadWeights")
	}
	if err := json.Unmarshal([]byte(text), &a); err != nil {
		return a, fmt.Errorf("its architecture is corrupt: %w", err)
	}
	return a, nil
}

// newMLP returns the file's architecture, with zeros for weights.
func (f modelFile) newMLP() (*MLP, error) {
	a, err := f.architecture()
	if err != nil {
		return nil, err
	}
	if a.Kind != mlpKind {
		return nil, fmt.Errorf("its model is of kind %q, not a built-in one; build it in Go and fill it with nn.LoadInto", a.Kind)
	}
	config := MLPConfig{Sizes: a.Sizes, Activation: a.Activation, Dropout: a.Dropout, LayerNorm: a.LayerNorm, Task: a.Task}
	for _, p := range []graph.Precision{graph.Float32, graph.Float64} {
		if a.Precision == p.String() {
			config.Precision = p
		}
	}
	if config.Precision == 0 {
		return nil, fmt.Errorf("its precision %q is neither float32 nor float64", a.Precision)
	}
	claimed, err := config.countWeights()
	if err != nil {
		return nil, err
	}
	if claimed > f.Elements() {
		return nil, fmt.Errorf("its sizes %v need %d weights, but it holds %d", a.Sizes, claimed, f.Elements())
	}
	return zeroMLP(config), nil
}

func (f modelFile) predictorOf(model Model) (*Predictor, error) {
	var encoder *feature.Encoder
	if text, ok := f.Metadata[preprocessingKey]; ok {
		encoder = new(feature.Encoder)
		if err := json.Unmarshal([]byte(text), encoder); err != nil {
			return nil, fmt.Errorf("its preprocessing is corrupt: %w", err)
		}
	}
	values, err := f.readModel(model)
	if err != nil {
		return nil, err
	}
	p, err := NewPredictor(model, encoder)
	if err == nil {
		restore(model.Params(), values)
	}
	return p, err
}

// readModel is readWeights that also refuses an MLP of another architecture.
func (f modelFile) readModel(model Model) ([]*graph.Tensor, error) {
	values, err := f.readWeights(model.Params())
	m, builtIn := model.(*MLP)
	if err != nil || !builtIn {
		return values, err
	}
	a, err := f.architecture()
	if err != nil || a.Kind != mlpKind {
		return values, nil //nolint:nilerr // with no architecture there is nothing to compare
	}
	if c := m.config; a.Activation != c.Activation || a.Task != c.Task || a.Dropout != c.Dropout {
		return nil, fmt.Errorf("its model is to %v with %v and dropout %v, but this one is to %v with %v and dropout %v",
			a.Task, a.Activation, a.Dropout, c.Task, c.Activation, c.Dropout)
	}
	return values, nil
}

// readWeights returns the values of params, which are all that the file has of a model.
func (f modelFile) readWeights(params []*graph.Param) ([]*graph.Tensor, error) {
	if _, err := checkParams(params); err != nil {
		return nil, err
	}
	values, err := f.read("", params)
	if err != nil {
		return nil, err
	}
	used := make(map[string]bool, len(params))
	for i, p := range params {
		if firstNonFinite(values[i]) >= 0 {
			return nil, fmt.Errorf("tensor %q is %w in %v", p.Name(), ErrNotFinite, p.Precision())
		}
		used[p.Name()] = true
	}
	for _, name := range f.weightNames() {
		if !used[name] {
			return nil, fmt.Errorf("the model has no parameter for tensor %q", name)
		}
	}
	return values, nil
}

func (f modelFile) weightNames() []string {
	return slices.DeleteFunc(f.Names(), func(name string) bool { return strings.HasPrefix(name, checkpointPrefix) })
}

// read returns the tensor under prefix for each parameter.
func (f modelFile) read(prefix string, params []*graph.Param) (values []*graph.Tensor, err error) {
	values = make([]*graph.Tensor, len(params))
	for i, p := range params {
		name := prefix + p.Name()
		shape, ok := f.Shape(name)
		if !ok {
			names := f.weightNames()
			return nil, fmt.Errorf("the model needs tensor %q of shape %v, which is not among the file's %d, such as %q",
				name, p.Shape(), len(names), names[:min(len(names), 8)])
		}
		if !slices.Equal(shape, p.Shape()) {
			return nil, fmt.Errorf("tensor %q has shape %v in the file, but %v in the model", name, shape, p.Shape())
		}
		if values[i], err = f.Tensor(name, p.Precision()); err != nil {
			return nil, err
		}
	}
	return values, nil
}

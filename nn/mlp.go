package nn

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/finite"
	"github.com/adjoint/adjoint/ops"
)

// MLPConfig is the architecture of an [MLP]. Only Sizes is required.
type MLPConfig struct {
	// Sizes are the widths of the input, of each hidden layer and of the output.
	Sizes []int
	// Activation follows each hidden layer.
	Activation Activation
	// Dropout is the rate of a [Dropout] after each activation.
	Dropout float64
	// LayerNorm puts a [LayerNorm] before each activation.
	LayerNorm bool
	Task      Task
	// Seed draws the starting weights.
	Seed graph.Seed
	// Precision is Float32 if it is zero.
	Precision graph.Precision
}

// MLP is a multilayer perceptron. With no hidden layer it is logistic or linear regression.
// Its parameters are named as torch.nn.Sequential names those of the same layers:
// 0.weight, 0.bias, 2.weight and so on.
type MLP struct {
	config MLPConfig
	layers Sequential
	params []*graph.Param
}

// The layers between keep a signal's size at any depth. These two start smaller, so that
// the network starts near a constant: on a few hundred rows, noise in the starting function
// is never trained away, and costs up to a tenth of R².
const (
	firstLayerScale = 0.25
	lastLayerGain   = 0.5
)

// NewMLP returns a network with random weights that are scaled for its activation, and
// smaller in the first and last layers. With no hidden layer it starts from zeros.
func NewMLP(config MLPConfig) (*MLP, error) {
	if _, err := config.countWeights(); err != nil {
		return nil, err
	}
	m := zeroMLP(config)
	for i, layer := range m.layers {
		if l, ok := layer.(*Linear); ok && !isLinear(m) {
			gain := config.Activation.Gain()
			switch i {
			case 0:
				gain *= firstLayerScale
			case len(m.layers) - 1:
				gain = lastLayerGain
			}
			l.randomize(config.Seed, gain)
		}
	}
	return m, nil
}

// NewLogisticRegression returns a linear classifier that starts from zeros: binary, with
// one output, for two classes, and multinomial for more. A zero precision is Float64.
func NewLogisticRegression(inputs, classes int, p graph.Precision) (*MLP, error) {
	if classes < 2 {
		return nil, fmt.Errorf("logistic regression needs at least 2 classes, not %d", classes)
	}
	outputs := classes
	if classes == 2 {
		outputs = 1
	}
	return NewMLP(MLPConfig{Sizes: []int{inputs, outputs}, Precision: cmp.Or(p, graph.Float64)})
}

// NewLinearRegression returns a linear model that starts from zeros. A zero precision is Float64.
func NewLinearRegression(inputs, outputs int, p graph.Precision) (*MLP, error) {
	return NewMLP(MLPConfig{Sizes: []int{inputs, outputs}, Task: Regress, Precision: cmp.Or(p, graph.Float64)})
}

const (
	maxLayers  = 10_000
	maxWeights = 1 << 30
)

// countWeights validates the configuration, and counts the elements of its linear layers.
func (c MLPConfig) countWeights() (int64, error) {
	switch {
	case len(c.Sizes) > maxLayers:
		return 0, fmt.Errorf("an MLP has at most %d sizes, not %d", maxLayers, len(c.Sizes))
	case len(c.Sizes) < 2 || slices.Min(c.Sizes) < 1:
		return 0, fmt.Errorf("an MLP needs positive sizes for its input, any hidden layers and its output, not %v", c.Sizes)
	case !(c.Dropout >= 0 && c.Dropout < 1):
		return 0, fmt.Errorf("the dropout rate must be at least 0 and below 1, not %v", c.Dropout)
	case !finite.Is(c.Activation.slope):
		return 0, fmt.Errorf("activation %v needs a finite slope", c.Activation)
	case c.Task > Regress || c.Precision > graph.Float32:
		return 0, fmt.Errorf("task %d or precision %d is unknown", c.Task, c.Precision)
	}
	var count float64
	for i, outputs := range c.Sizes[1:] {
		count += (float64(c.Sizes[i]) + 1) * float64(outputs)
	}
	if count > maxWeights {
		return 0, fmt.Errorf("sizes %v need %.3g weights, and the limit is %d", c.Sizes, math.Round(count), maxWeights)
	}
	return int64(count), nil
}

func zeroMLP(config MLPConfig) *MLP {
	config.Sizes = slices.Clone(config.Sizes)
	config.Precision = cmp.Or(config.Precision, graph.Float32)
	var layers Sequential
	for i, outputs := range config.Sizes[1:] {
		linear := zeroLinear(strconv.Itoa(len(layers)), config.Sizes[i], outputs, config.Precision)
		linear.scope = fmt.Sprintf("layer %d", i+1)
		layers = append(layers, linear)
		if i == len(config.Sizes)-2 {
			break
		}
		if config.LayerNorm {
			norm := NewLayerNorm(strconv.Itoa(len(layers)), outputs, config.Precision)
			norm.scope = fmt.Sprintf("layer norm %d", i+1)
			layers = append(layers, norm)
		}
		layers = append(layers, config.Activation)
		if config.Dropout > 0 {
			layers = append(layers, Dropout(config.Dropout))
		}
	}
	return &MLP{config, layers, layers.Params()}
}

// Forward returns the outputs, which are logits for a classifier. Rows of several axes,
// such as images, are flattened.
func (m *MLP) Forward(x graph.Node) graph.Node {
	if x.IsInteger() {
		x = ops.ToFloat(x)
	}
	if shape := x.Shape(); len(shape) > 2 && x.Size() == shape[0]*m.inputs() {
		x = ops.Reshape(x, shape[0], m.inputs())
	} else if len(shape) == 0 || shape[len(shape)-1] != m.inputs() {
		fail("mlp", "the model takes rows of %d numbers, but the batch has shape %v", m.inputs(), slices.Clone(shape))
	}
	return m.layers.Forward(x)
}

// Params returns each layer's weight and bias, from the input onwards.
func (m *MLP) Params() []*graph.Param { return slices.Clone(m.params) }

// Task returns the configuration's task.
func (m *MLP) Task() Task { return m.config.Task }

// Config returns the architecture, with the precision filled in.
func (m *MLP) Config() MLPConfig {
	config := m.config
	config.Sizes = slices.Clone(config.Sizes)
	return config
}

// Layers returns the layers, each a [*Linear], a [*LayerNorm], an [Activation] or a [Dropout].
func (m *MLP) Layers() Sequential { return slices.Clone(m.layers) }

func (m *MLP) inputs() int  { return m.config.Sizes[0] }
func (m *MLP) outputs() int { return m.config.Sizes[len(m.config.Sizes)-1] }

// isLinear reports whether a model is logistic or linear regression.
func isLinear(model Model) bool {
	m, ok := model.(*MLP)
	return ok && len(m.layers) == 1
}

package main

import (
	"math"
	"math/rand/v2"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/nn"
	"github.com/adjoint/adjoint/nn/feature"
)

const sampleRows = 24

type sample struct {
	config  nn.MLPConfig
	encoder *feature.Encoder
}

// columns make 12 inputs, and between them take every path through the preprocessing.
var columns = []feature.Column{
	{Name: "age", Fill: 39, Mean: 41.2, Scale: 10.6},
	{Name: "job", Categories: []string{"admin", "retired", "学生"}, Pooled: true, Blank: true},
	{Name: "timestamp", Fill: 1.7e9, Mean: 1.7e9 + 41, Scale: 900},
	{Name: "loan", Categories: []string{"no", "yes"}},
	{Name: `"region"`, Categories: []string{"north", "south"}, Pooled: true},
}

func table(target feature.Target) *feature.Encoder {
	return &feature.Encoder{Columns: columns, Target: target}
}

var (
	binary  = feature.Target{Name: "churn", Classes: []string{"no", "yes"}, Positive: 1, Threshold: 0.3}
	flipped = feature.Target{Name: "好瓜", Classes: []string{"是", "否"}, Positive: 0, Threshold: 0.7}
	three   = feature.Target{Name: "kind", Classes: []string{"a", "b", "c"}}
	price   = feature.Target{Name: "price", Mean: 250, Scale: 40}
)

var samples = map[string]sample{
	"logistic":    {nn.MLPConfig{Sizes: []int{12, 1}, Precision: graph.Float64}, table(binary)},
	"multinomial": {nn.MLPConfig{Sizes: []int{12, 3}, Precision: graph.Float64}, table(three)},
	"linear":      {nn.MLPConfig{Sizes: []int{12, 1}, Precision: graph.Float64, Task: nn.Regress}, table(price)},
	"relu":        {nn.MLPConfig{Sizes: []int{12, 8, 5, 3}, Dropout: 0.1}, table(three)},
	"leaky":       {nn.MLPConfig{Sizes: []int{12, 8, 1}, Activation: nn.LeakyReLU(0.1)}, table(flipped)},
	"gelu":        {nn.MLPConfig{Sizes: []int{12, 8, 5, 1}, Activation: nn.GELU, LayerNorm: true, Task: nn.Regress}, table(price)},
	"elu":         {nn.MLPConfig{Sizes: []int{12, 8, 2}, Activation: nn.ELU, Precision: graph.Float64}, table(binary)},
	"pixels":      {nn.MLPConfig{Sizes: []int{12, 8, 3}, Activation: nn.SiLU}, &feature.Encoder{Shape: []int{2, 2, 3}, Pixels: true, Target: three}},
	"numbers":     {nn.MLPConfig{Sizes: []int{1, 8, 1}, Activation: nn.Tanh, Task: nn.Regress}, &feature.Encoder{Columns: columns[:1], Target: price}},
	"bare":        {nn.MLPConfig{Sizes: []int{4, 8, 2}, Activation: nn.Sigmoid, Task: nn.Regress}, nil},
	"bare-binary": {nn.MLPConfig{Sizes: []int{4, 1}}, nil},
}

// eighths draws from -1 to 1 in steps that round the same way on every processor.
func eighths(random *rand.Rand) float64 { return float64(random.IntN(17)-8) / 8 }

func (s sample) predictor() (*nn.Predictor, error) {
	model, err := nn.NewMLP(s.config)
	if err != nil {
		return nil, err
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, p := range model.Params() {
		values := graph.Zeros(graph.Float64, p.Shape()...)
		for i := range values.Size() {
			graph.Data[float64](values)[i] = eighths(random)
		}
		p.Set(values)
	}
	return nn.NewPredictor(model, s.encoder)
}

func (s sample) raw() *graph.Tensor {
	features, random := s.config.Sizes[0], rand.New(rand.NewPCG(3, 4))
	if s.encoder != nil {
		features = s.encoder.Features()
	}
	raw := make([]float32, sampleRows*features)
	for i := range raw {
		raw[i] = float32(s.draw(i%features, random))
	}
	return graph.NewTensor(raw, sampleRows, features)
}

func (s sample) draw(column int, random *rand.Rand) float64 {
	switch {
	case s.encoder == nil:
		return 3 * eighths(random)
	case s.encoder.Pixels:
		return float64(random.IntN(256))
	case random.IntN(5) == 0:
		return math.NaN()
	case s.encoder.Columns[column].IsText():
		return []float64{0, 1, 2, 3, feature.Unseen, 0.5}[random.IntN(6)]
	default:
		return s.encoder.Columns[column].Mean + 2*eighths(random)*s.encoder.Columns[column].Scale
	}
}

func (s sample) inputs() *graph.Tensor {
	if s.encoder == nil {
		return s.raw()
	}
	inputs := graph.Zeros(graph.Float64, sampleRows, s.encoder.Inputs())
	feature.Encode(s.encoder, graph.Data[float64](inputs), s.raw().Floats())
	return inputs
}

package nn

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"sync"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/nn/feature"
	"github.com/adjoint/adjoint/ops"
)

// Predictor is a model with its preprocessing. Any number of goroutines may use it at
// once, as long as none changes the model's parameters meanwhile.
//
// It is a [Model] too, with its model's own Forward and Params.
type Predictor struct {
	model     Model
	encoder   *feature.Encoder // nil for none
	task      Task
	declared  bool // by the model or its preprocessing
	precision graph.Precision
	// features and inputs are the encoder's widths. Without one, features is an MLP's, or 0.
	features, inputs int

	predict *function
	scratch [len(chunkSizes)]sync.Pool // of *chunk
}

// NewPredictor joins a model to the preprocessing that it is trained with, which may be nil.
// It shares the model's parameters, and so follows later training.
func NewPredictor(model Model, encoder *feature.Encoder) (*Predictor, error) {
	if model == nil {
		return nil, errors.New("a predictor needs a model")
	}
	if wrapped, ok := model.(*Predictor); ok {
		model, encoder = wrapped.model, cmp.Or(encoder, wrapped.encoder)
	}
	precision, err := checkParams(model.Params())
	if err != nil {
		return nil, err
	}
	p := &Predictor{model: model, encoder: encoder, precision: precision}
	p.task, p.declared = declaredTask(model)
	if encoder != nil && !p.declared && len(encoder.Target.Classes) > 0 {
		p.task, p.declared = Classify, true
	}
	if m, ok := model.(*MLP); ok {
		p.features = m.inputs()
	}
	if encoder != nil {
		if err := p.checkEncoder(); err != nil {
			return nil, err
		}
		p.features, p.inputs = encoder.Features(), encoder.Inputs()
	}
	p.predict = newFunction(func(in []graph.Node) []graph.Node {
		return []graph.Node{p.task.predictions(p.outputs(in[0]))}
	}, precision)
	return p, nil
}

func (p *Predictor) checkEncoder() error {
	if err := p.encoder.Validate(); err != nil {
		return err
	}
	classes := len(p.encoder.Target.Classes)
	m, builtIn := p.model.(*MLP)
	switch {
	case classes > 0 && p.task != Classify:
		return fmt.Errorf("the preprocessing has %d classes, but the model is to regress", classes)
	case classes == 0 && p.task == Classify && p.encoder.Target.Decode(1) != 1:
		return errors.New("the preprocessing scales a numeric target, but the model is to classify")
	case builtIn && m.inputs() != p.encoder.Inputs():
		return fmt.Errorf("the preprocessing makes %d inputs, but the model takes %d", p.encoder.Inputs(), m.inputs())
	case builtIn && classes > 0 && classes != max(m.outputs(), 2):
		return fmt.Errorf("the preprocessing has %d classes, but the model has %d outputs", classes, m.outputs())
	}
	return nil
}

// Model returns the model without its preprocessing.
func (p *Predictor) Model() Model { return p.model }

// Encoder returns the preprocessing, or nil.
func (p *Predictor) Encoder() *feature.Encoder { return p.encoder }

// Forward returns the model's outputs, for inputs that are already encoded.
func (p *Predictor) Forward(x graph.Node) graph.Node { return p.model.Forward(x) }

// Params returns the model's parameters.
func (p *Predictor) Params() []*graph.Param { return p.model.Params() }

// Task returns the model's task. If the model names none, it is Classify where the
// preprocessing has classes, and otherwise Regress.
func (p *Predictor) Task() Task { return p.task }

// target returns what the preprocessing says of a task's target, or else a plain one.
func (p *Predictor) target(task Task) *feature.Target {
	if p.encoder == nil || task == Classify && len(p.encoder.Target.Classes) == 0 {
		return &plainTarget
	}
	return &p.encoder.Target
}

var plainTarget = feature.Target{Positive: 1}

// outputs returns the model's outputs, with at least two axes.
func (p *Predictor) outputs(x graph.Node) graph.Node {
	outputs, rows := p.model.Forward(x), x.Shape()[0]
	if outputs.Rank() == 0 || outputs.Shape()[0] != rows {
		fail("predict", "the model turned %d rows into shape %v, not into outputs for each row", rows, outputs.Shape())
	}
	if outputs.Rank() == 1 {
		outputs = ops.Reshape(outputs, rows, 1)
	}
	shape := outputs.Shape()
	if classes := len(p.target(p.task).Classes); classes > 0 && classes != max(shape[len(shape)-1], 2) {
		fail("predict", "the preprocessing has %d classes, but the model's outputs have shape %v", classes, shape)
	}
	return outputs
}

var bothSigns = graph.NewTensor([]float64{-1, 1}, 2)

func (t Task) predictions(outputs graph.Node) graph.Node {
	switch {
	case t != Classify:
		return outputs
	case outputs.Shape()[outputs.Rank()-1] == 1:
		return ops.Sigmoid(ops.Mul(outputs, outputs.Graph().Tensor("", bothSigns)))
	}
	return ops.Softmax(outputs, -1)
}

// Answer is the prediction for one record. It encodes as JSON.
type Answer struct {
	// Class is a classifier's choice: the likeliest, or of two classes as the stored
	// threshold says. Classes that have no names are "0", "1" and so on.
	Class string `json:"class,omitempty"`
	// Probabilities has every class.
	Probabilities map[string]float64 `json:"probabilities,omitempty"`
	// Values are a regression's outputs, usually one, in the target's units.
	Values []float64 `json:"values,omitempty"`
}

// PredictRecord predicts from one JSON object, as encoding/json decodes it. Null is a
// missing value; a field that is absent or cannot be read is an error that names it.
// It needs preprocessing, which names the fields.
func (p *Predictor) PredictRecord(record map[string]any) (Answer, error) {
	if p.encoder == nil {
		return Answer{}, errors.New("the model has no preprocessing to name a record's fields; use Predict, or give it a feature.Encoder")
	}
	raw, err := p.encoder.Record(record)
	if err != nil {
		return Answer{}, err
	}
	out, err := p.Predict(graph.NewTensor(raw, 1, len(raw)))
	if err != nil {
		return Answer{}, err
	}
	if firstNonFinite(out) >= 0 {
		return Answer{}, fmt.Errorf("the prediction is %w: a number in the record is too large for the model", ErrNotFinite)
	}
	values := graph.Data[float64](out)
	if p.task != Classify {
		return Answer{Values: values}, nil
	}
	target := p.target(p.task)
	name := func(class int) string {
		if class < len(target.Classes) {
			return target.Classes[class]
		}
		return strconv.Itoa(class)
	}
	answer := Answer{Class: name(target.Choose(values)), Probabilities: make(map[string]float64, len(values))}
	for class, probability := range values {
		answer.Probabilities[name(class)] = probability
	}
	return answer, nil
}

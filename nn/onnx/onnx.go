// Package onnx writes the built-in models, with their preprocessing, as ONNX.
//
// The graph's input, x, is a float32 matrix with any number of raw rows, as
// [nn.Predictor.Predict] takes them: a number in its own units, a category as its index, a
// pixel from 0 to 255, and NaN for a missing value. A classifier's outputs are "probabilities",
// with a column for each class, and "label", the index of the predicted class. A regression's
// is "predictions", in the target's units. The metadata names the features, categories and classes.
package onnx

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/nn"
	"github.com/adjoint/adjoint/nn/feature"
)

// Write writes a predictor whose model is an [*nn.MLP], as logistic and linear regressions are
// too. The same predictor always gives the same bytes.
func Write(w io.Writer, predictor *nn.Predictor) error {
	model, ok := predictor.Model().(*nn.MLP)
	if !ok {
		return fmt.Errorf("only the built-in models can be written as ONNX, not a %T", predictor.Model())
	}
	sizes, encoder := model.Config().Sizes, predictor.Encoder()
	var b builder
	x, features, kind := value{"x", typeFloat}, sizes[0], typeFloat
	// The large weights of an unscaled regression cancel, which takes float64. Runtimes have no
	// float64 activations, so hidden layers do without.
	if len(sizes) == 2 && model.Config().Precision == graph.Float64 {
		kind = typeDouble
	}
	if encoder == nil {
		encoder, x = new(feature.Encoder), b.cast(x, kind)
	} else {
		features, x = encoder.Features(), b.encode(x, encoder, kind)
	}
	for _, layer := range model.Layers() {
		x = b.layer(x, layer)
	}
	if outputs := sizes[len(sizes)-1]; predictor.Task() == nn.Regress {
		b.predictions(x, outputs, encoder.Target)
	} else {
		b.probabilities(x, outputs, encoder.Target)
	}
	if b.err != nil {
		return b.err
	}
	file := modelProto(graphProto(b.nodes, b.initializers, batchProto("x", typeFloat, features), b.outputs), metadata(encoder))
	if int64(len(file)) > math.MaxInt32 {
		return errors.New("the model is too large: an ONNX file holds at most 2 GiB")
	}
	_, err := w.Write(file)
	return err
}

func (b *builder) layer(x value, layer nn.Model) value {
	switch l := layer.(type) {
	case *nn.Linear:
		return b.node(x.kind, "Gemm", []value{x, b.param(x.kind, l.Weight), b.param(x.kind, l.Bias)}, intAttribute("transB", 1))
	case *nn.LayerNorm:
		inputs := []value{x, b.param(x.kind, l.Weight), b.param(x.kind, l.Bias)}
		return b.node(x.kind, "LayerNormalization", inputs, floatAttribute("epsilon", l.Epsilon))
	case nn.Activation:
		return b.activation(x, l)
	case nn.Dropout:
	default:
		b.failf("a %T layer cannot be written as ONNX", layer)
	}
	return x
}

func (b *builder) activation(x value, a nn.Activation) value {
	switch a {
	case nn.ReLU:
		return b.op("Relu", x)
	case nn.Tanh:
		return b.op("Tanh", x)
	case nn.Sigmoid:
		return b.op("Sigmoid", x)
	case nn.ELU:
		return b.op("Elu", x)
	case nn.SiLU:
		return b.op("Mul", x, b.op("Sigmoid", x))
	case nn.GELU:
		erf := b.op("Erf", b.op("Div", x, b.vector(x.kind, math.Sqrt2)))
		return b.op("Mul", b.op("Mul", x, b.op("Add", erf, b.vector(x.kind, 1))), b.vector(x.kind, 0.5))
	case nn.LeakyReLU(a.Slope()):
		return b.node(x.kind, "LeakyRelu", []value{x}, floatAttribute("alpha", a.Slope()))
	default:
		b.failf("the activation %v cannot be written as ONNX", a)
		return x
	}
}

func (b *builder) predictions(x value, outputs int, target feature.Target) {
	x = b.op("Add", b.op("Mul", x, b.vector(x.kind, cmp.Or(target.Scale, 1))), b.vector(x.kind, target.Mean))
	b.output("predictions", b.cast(x, typeFloat), outputs)
}

func (b *builder) probabilities(logits value, classes int, target feature.Target) {
	if classes == 1 {
		logits, classes = b.op("Mul", logits, b.vector(logits.kind, -0.5, 0.5)), 2
	}
	p := b.op("Softmax", logits)
	b.output("probabilities", b.cast(p, typeFloat), classes)

	rowAxis := []message{intAttribute("axis", 1), intAttribute("keepdims", 0)}
	if classes != 2 {
		b.output("label", b.node(typeInt64, "ArgMax", []value{p}, rowAxis...))
		return
	}
	positive, threshold := decision(target)
	column := b.constant("positive", typeInt64, []float64{float64(positive)})
	above := b.test("Greater", b.node(p.kind, "Gather", []value{p, column}, rowAxis[0]), b.vector(p.kind, threshold))
	b.output("label", b.op("Where", above, column, b.vector(typeInt64, float64(1-positive))))
}

func decision(target feature.Target) (positive int, threshold float64) {
	if len(target.Classes) == 0 {
		return 1, 0.5
	}
	return target.Positive, cmp.Or(target.Threshold, 0.5)
}

// metadata holds JSON under each key that applies.
func metadata(e *feature.Encoder) (entries []message) {
	add := func(key string, applies bool, value any) {
		if applies {
			text, _ := json.Marshal(value) // text and finite numbers always encode
			entries = append(entries, entryProto(key, string(text)))
		}
	}
	categories := map[string][]string{}
	for _, c := range e.Columns {
		if c.IsText() {
			categories[c.Name] = append([]string{}, c.Categories...)
		}
	}
	add("features", len(e.Columns) > 0, e.FeatureNames())
	add("categories", len(categories) > 0, categories)
	add("shape", len(e.Shape) > 0, e.Shape)
	add("target", e.Target.Name != "", e.Target.Name)
	add("classes", len(e.Target.Classes) > 0, e.Target.Classes)
	return entries
}

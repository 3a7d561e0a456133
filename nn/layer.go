package nn

import (
	"cmp"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/ops"
)

// Init says how a layer's weights start.
type Init struct {
	// Seed starts the draws. Layers with different names draw differently from one seed.
	Seed graph.Seed
	// Gain scales the weights, which are uniform with variance Gain²/inputs. Zero means 1.
	Gain float64
	// Precision is Float32 if it is zero.
	Precision graph.Precision
}

// Linear is the layer x·Weightᵀ + Bias, over the last axis.
type Linear struct {
	Weight *graph.Param // (outputs, inputs)
	Bias   *graph.Param // (outputs)
	scope  string
}

// NewLinear returns a layer with random weights and zero biases, in parameters called
// NAME.weight and NAME.bias.
func NewLinear(name string, inputs, outputs int, init Init) *Linear {
	l := zeroLinear(name, inputs, outputs, cmp.Or(init.Precision, graph.Float32))
	l.randomize(init.Seed, cmp.Or(init.Gain, 1))
	return l
}

func zeroLinear(name string, inputs, outputs int, p graph.Precision) *Linear {
	return &Linear{
		Weight: graph.NewParam(name+".weight", graph.Zeros(p, outputs, inputs)),
		Bias:   graph.NewParam(name+".bias", graph.Zeros(p, outputs)),
		scope:  name,
	}
}

func (l *Linear) randomize(seed graph.Seed, gain float64) {
	stream := fnv.New64a()
	stream.Write([]byte(l.Weight.Name()))
	random := rand.New(rand.NewPCG(uint64(seed), stream.Sum64()))
	shape := l.Weight.Shape()
	bound := gain * math.Sqrt(3/float64(shape[1]))
	weights := make([]float64, shape[0]*shape[1])
	for i := range weights {
		weights[i] = bound * (2*random.Float64() - 1)
	}
	l.Weight.Set(graph.NewTensor(weights, shape...))
}

// Forward applies the layer.
func (l *Linear) Forward(x graph.Node) graph.Node {
	g := x.Graph()
	g.Scope(cmp.Or(l.scope, "linear"), func() {
		x = ops.Add(ops.MatMul(x, ops.Transpose(g.Param(l.Weight))), g.Param(l.Bias))
	})
	return x
}

// Params returns the weight and the bias.
func (l *Linear) Params() []*graph.Param { return []*graph.Param{l.Weight, l.Bias} }

// LayerNorm is the layer (x - mean) / √(variance + Epsilon) · Weight + Bias, with the mean
// and the population variance taken over the last axis.
type LayerNorm struct {
	Weight, Bias *graph.Param
	Epsilon      float64
	scope        string
}

// NewLayerNorm returns a layer with weights of 1, zero biases and an Epsilon of 1e-5, in
// parameters called NAME.weight and NAME.bias. A zero precision is Float32.
func NewLayerNorm(name string, size int, p graph.Precision) *LayerNorm {
	p = cmp.Or(p, graph.Float32)
	l := &LayerNorm{
		Weight:  graph.NewParam(name+".weight", graph.Zeros(p, size)),
		Bias:    graph.NewParam(name+".bias", graph.Zeros(p, size)),
		Epsilon: 1e-5,
		scope:   name,
	}
	l.Weight.Set(graph.NewTensor(slices.Repeat([]float64{1}, size), size))
	return l
}

// Forward applies the layer.
func (l *LayerNorm) Forward(x graph.Node) graph.Node {
	g := x.Graph()
	g.Scope(cmp.Or(l.scope, "layer norm"), func() {
		centred := ops.Sub(x, ops.Mean(x, -1, ops.KeepDims))
		spread := ops.Sqrt(ops.Add(ops.Mean(ops.Square(centred), -1, ops.KeepDims), l.Epsilon))
		x = ops.Add(ops.Mul(ops.Div(centred, spread), g.Param(l.Weight)), g.Param(l.Bias))
	})
	return x
}

// Params returns the weight and the bias.
func (l *LayerNorm) Params() []*graph.Param { return []*graph.Param{l.Weight, l.Bias} }

// Dropout is the layer that, in training, zeroes this share of the elements at random and
// scales up the rest.
type Dropout float64

// Forward applies the layer.
func (rate Dropout) Forward(x graph.Node) graph.Node { return ops.Dropout(x, float64(rate)) }

// Params returns nil.
func (Dropout) Params() []*graph.Param { return nil }

// Sequential is the model that applies its layers in order.
type Sequential []Model

// Forward applies the layers.
func (s Sequential) Forward(x graph.Node) graph.Node {
	for _, layer := range s {
		x = layer.Forward(x)
	}
	return x
}

// Params returns the layers' parameters, with a shared one listed once.
func (s Sequential) Params() []*graph.Param {
	var params []*graph.Param
	seen := map[*graph.Param]bool{}
	for _, layer := range s {
		for _, p := range layer.Params() {
			if !seen[p] {
				seen[p], params = true, append(params, p)
			}
		}
	}
	return params
}

package onnx

import (
	"fmt"
	"math"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/finite"
)

// A value is a tensor in the graph that is being built.
type value struct {
	name string
	kind elementType
}

type builder struct {
	nodes, initializers, outputs []message
	err                          error
}

func (b *builder) failf(format string, args ...any) {
	if b.err == nil {
		b.err = fmt.Errorf(format, args...)
	}
}

// op adds a node whose result has the type of its last input.
func (b *builder) op(op string, inputs ...value) value {
	return b.node(inputs[len(inputs)-1].kind, op, inputs)
}

// test adds a node whose result is true or false.
func (b *builder) test(op string, inputs ...value) value { return b.node(typeBool, op, inputs) }

func (b *builder) node(kind elementType, op string, inputs []value, attributes ...message) value {
	result := value{fmt.Sprintf("%s_%d", op, len(b.nodes)), kind}
	names := make([]string, len(inputs))
	for i, input := range inputs {
		names[i] = input.name
	}
	b.nodes = append(b.nodes, nodeProto(op, names, result.name, attributes))
	return result
}

func (b *builder) cast(x value, to elementType) value {
	if x.kind == to {
		return x
	}
	return b.node(to, "Cast", []value{x}, intAttribute("to", int(to)))
}

// columns picks columns of a matrix, with repeats.
func (b *builder) columns(x value, picks []float64) value {
	return b.node(x.kind, "Gather", []value{x, b.vector(typeInt64, picks...)}, intAttribute("axis", 1))
}

func (b *builder) vector(kind elementType, values ...float64) value {
	return b.constant(fmt.Sprintf("constant_%d", len(b.initializers)), kind, values, len(values))
}

func (b *builder) param(kind elementType, p *graph.Param) value {
	return b.constant(p.Name(), kind, p.Tensor().Floats(), p.Shape()...)
}

func (b *builder) constant(name string, kind elementType, values []float64, shape ...int) value {
	for _, v := range values {
		if !finite.Is(v) || kind == typeFloat && math.Abs(v) > math.MaxFloat32 {
			b.failf("the model holds the number %v, which is not a finite float32", v)
		}
	}
	b.initializers = append(b.initializers, tensorProto(name, kind, values, shape))
	return value{name, kind}
}

func (b *builder) output(name string, x value, row ...int) {
	b.nodes = append(b.nodes, nodeProto("Identity", []string{x.name}, name, nil))
	b.outputs = append(b.outputs, batchProto(name, x.kind, row...))
}

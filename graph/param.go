package graph

import (
	"slices"

	"github.com/adjoint/adjoint/internal/program"
)

// Param is a named tensor that outlives graphs, such as a model's weights. It enters a graph
// without a copy. Any number of goroutines may read it while none updates it.
type Param struct {
	shape    []int
	variable program.Variable
}

// NewParam makes a parameter that starts as a copy of a float32 or float64 tensor.
func NewParam(name string, value *Tensor) *Param {
	if value == nil || value.data.F32 == nil && value.data.F64 == nil {
		fail("NewParam", "parameter %q needs a tensor of float32 or float64", name)
	}
	p := &Param{value.shape, program.Variable{Name: name, Data: value.data}}
	p.variable.Data = p.Tensor().data
	return p
}

// Name returns the parameter's name.
func (p *Param) Name() string { return p.variable.Name }

// Shape returns a copy of the parameter's shape.
func (p *Param) Shape() []int { return append(make([]int, 0, program.UsualRank), p.shape...) }

// Precision returns the type of the parameter's elements.
func (p *Param) Precision() Precision {
	if p.variable.Data.F32 != nil {
		return Float32
	}
	return Float64
}

// Tensor returns a copy of the present value.
func (p *Param) Tensor() *Tensor {
	t := Zeros(p.Precision(), p.shape...)
	p.CopyTo(t)
	return t
}

// String formats the present value.
func (p *Param) String() string { return (&Tensor{p.shape, p.variable.Data}).String() }

// CopyTo copies the present value into dst, which has the same shape, converting it if need be.
func (p *Param) CopyTo(dst *Tensor) {
	requireTensor("CopyTo", dst)
	p.requireShape("CopyTo", dst.shape)
	dst.data.CopyFrom(&p.variable.Data)
}

// Set overwrites the value with src, which has the same shape, converting it if need be.
func (p *Param) Set(src *Tensor) {
	requireTensor("Set", src)
	p.requireShape("Set", src.shape)
	p.variable.Data.CopyFrom(&src.data)
	p.variable.Version++
}

func (p *Param) requireShape(op string, shape []int) {
	if !slices.Equal(p.shape, shape) {
		fail(op, "parameter %q has shape %v, not %v", p.Name(), p.shape, slices.Clone(shape))
	}
}

func (g *Graph) requirePrecision(op string, p *Param) {
	g.requireMade()
	if p == nil {
		fail(op, "the parameter is nil")
	}
	if p.Precision() != g.precision {
		fail(op, "parameter %q is %v, but the graph is %v; pass the parameter's Precision to New or Compile", p.Name(), p.Precision(), g.precision)
	}
}

// Param returns the node of a parameter, the same one each time until the graph is reset. Once the
// parameter has been updated, using that node or a view of it is an error.
func (g *Graph) Param(p *Param) Node {
	if at, ok := g.paramAt[p]; ok {
		return g.node(at)
	}
	g.requirePrecision("Param", p)
	n := g.leaf(p.Name(), g.list.Variable(&p.variable, p.shape))
	g.records[n.at].traits |= isParam
	if g.paramAt == nil {
		g.paramAt = map[*Param]index{}
	}
	g.paramAt[p], g.params = n.at, append(g.params, p)
	return n
}

// Update overwrites a parameter with a node's value. An eager graph does so at once. A compiled
// program does so as each run ends, and every read within the run sees the value from its start.
func (g *Graph) Update(p *Param, value Node) {
	if !g.owns(value) {
		g.reject("Update", value)
	}
	g.requireFloat("Update", value)
	g.requirePrecision("Update", p)
	p.requireShape("Update", value.Shape())
	if g.recording != nil {
		g.recording.update(p, g.tensorOf("Update", value.at))
		return
	}
	g.Param(p) // so that a later read is an error, and not a value that a compiled program would not see
	check("Update", g.values.Read(&p.variable.Data, g.tensorOf("Update", value.at)))
	p.variable.Version++
}

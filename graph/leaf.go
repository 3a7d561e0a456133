package graph

import "github.com/adjoint/adjoint/internal/program"

// Scalar adds a number to the graph. Any node can be differentiated against; the name is for
// drawings and messages, and a node with none is shown as a constant.
func (g *Graph) Scalar(name string, value float64) Node {
	n := g.push(nil, g.round(value), none, none, 0)
	if name != "" {
		g.names = append(g.names, label{n.at, name})
	}
	return n
}

// Tensor adds a copy of t to the graph, converted to the graph's precision. A tensor of int32
// gives an integer node, for indices and labels. To use large data again and again without the
// copy, make it a [Param].
func (g *Graph) Tensor(name string, t *Tensor) Node {
	if !t.isMade() {
		fail("Tensor", "the tensor %q is nil or the zero Tensor; make it with NewTensor or Zeros", name)
	}
	g.requireMade()
	if len(t.shape) == 0 && t.data.Ints == nil {
		var value [1]float64
		(&program.Array{F64: value[:]}).CopyFrom(&t.data)
		return g.Scalar(name, value[0])
	}
	return g.leaf(name, g.values.Data(&t.data, t.shape))
}

func (g *Graph) leaf(name string, x program.Ref) Node {
	n := g.Scalar(name, 0)
	g.hold(n.at, x)
	return n
}

// Uniform draws a tensor of random numbers in [0, 1) from the graph's stream. A compiled program
// draws afresh on each run.
func (g *Graph) Uniform(shape ...int) Node {
	g.requireMade()
	checkedSize("uniform", shape)
	n := g.leaf("uniform", g.list.Uniform(g.draws, shape))
	g.draws++
	if g.recording == nil {
		g.evaluate("uniform", n) // now, since the seed may change
	}
	return n
}

// Reseed starts the graph's random stream again.
func (g *Graph) Reseed(seed Seed) {
	if g.recording != nil {
		fail("Reseed", "a compiled function's stream belongs to its Program; call Program.Reseed")
	}
	g.seed, g.draws = seed, 0
}

// Scope runs f and puts the nodes that it makes in a named group, which drawings show as a
// cluster. Scopes nest.
func (g *Graph) Scope(name string, f func()) {
	if name == "" {
		f()
		return
	}
	g.scopes = append(g.scopes, label{index(len(g.records)), name})
	defer func() { g.scopes = append(g.scopes, label{at: index(len(g.records))}) }() // no text: the end
	f()
}

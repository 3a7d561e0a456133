package graph

import (
	"slices"

	"github.com/adjoint/adjoint/internal/program"
)

// applyByRecipe computes a built-in op on tensors with the steps that the evaluator keeps for it,
// and reports whether there are any.
func (g *Graph) applyByRecipe(op Op, name string, n Node, args []Node) bool {
	switch op.(type) {
	case kernelOp, loweredOp, pureOp:
	default:
		return false
	}
	if !slices.ContainsFunc(args, func(arg Node) bool { return g.records[arg.at].tensor != scalar }) {
		return false
	}
	if g.sketch == nil {
		g.sketch = &sketch{Graph: Graph{settings: g.settings, records: make([]record, 1, 8), deferring: 1}}
	}
	outcome, err := g.values.Apply(op, g.tensorsOf(name, args), g.sketch)
	if check(name, err); !outcome.Done {
		return false
	}
	g.records[n.at].traits |= traits(outcome.Note)
	if g.hold(n.at, outcome.Result); len(outcome.Result.Dims) == 0 {
		g.evaluate(name, n)
	}
	return true
}

// sketch is a graph that evaluates nothing, on which an op is tried out to learn its instructions.
type sketch struct {
	Graph
	args []Node
}

func (s *sketch) Lower(l *program.List, op program.Named, args []program.Ref) (program.Ref, uint8) {
	s.list = l
	s.rewindTape(mark{records: 1})
	s.args = s.args[:0]
	for _, x := range args {
		s.args = append(s.args, s.leaf("", x))
	}
	result := Apply(op.(Op), s.args...)
	return s.tensorOf(op.Name(), result.at), uint8(s.records[result.at].traits & isElementwise)
}

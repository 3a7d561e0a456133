package expr

import (
	"maps"
	"slices"

	"github.com/adjoint/adjoint/graph"
)

// ApplyWithin is Apply with another limit on growth, which keeps fuzzing quick.
func (f *Formula) ApplyWithin(g *graph.Graph, values map[string]graph.Node, growth float64) (graph.Node, error) {
	result, _, err := f.apply(g, values, growth)
	return result, err
}

func FunctionNames() []string { return slices.Sorted(maps.Keys(functions)) }

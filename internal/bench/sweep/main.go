// Sweep is adjoint's side of the comparison of every op with PyTorch, which peers/sweep.py drives.
// It reads cases as JSON, and answers each with the nanoseconds that it takes eagerly and compiled.
package main

import (
	"encoding/json"
	"errors"
	"io"
	"log"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/ops"
	"github.com/adjoint/adjoint/ops/expr"
)

// request is a case. Variables a and b get gradients, y is data, and i holds indices below Bound.
// Numbers lie between Low and 0.9.
type request struct {
	Formula          string
	Shapes           map[string][]int
	Low              float64
	Bound            int32
	Single, Backward bool
}

func main() {
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var r request
		err := in.Decode(&r)
		if errors.Is(err, io.EOF) {
			return
		}
		check(err)
		check(out.Encode(r.measure()))
		runtime.GC()
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// outsideFormulas holds the ops that the formula language lacks.
var outsideFormulas = map[string]func(a graph.Node) graph.Node{
	"argmax(a, axis=0)": func(a graph.Node) graph.Node { return ops.ArgMax(a, 0) },
	"argmax(a, axis=1)": func(a graph.Node) graph.Node { return ops.ArgMax(a, 1) },
	"dropout(a, 0.2)":   func(a graph.Node) graph.Node { return ops.Dropout(a, 0.2) },
}

// function takes the variables in the order of their names.
func (r request) function(names []string) func(in []graph.Node) graph.Node {
	if f, ok := outsideFormulas[r.Formula]; ok {
		return func(in []graph.Node) graph.Node { return f(in[0]) }
	}
	formula, err := expr.Parse(r.Formula)
	check(err)
	values := map[string]graph.Node{}
	return func(in []graph.Node) graph.Node {
		for i, name := range names {
			values[name] = in[i]
		}
		y, err := formula.Apply(in[0].Graph(), values)
		check(err)
		return y
	}
}

func (r request) measure() map[string]float64 {
	precision := graph.Float64
	if r.Single {
		precision = graph.Float32
	}
	names := slices.Sorted(maps.Keys(r.Shapes))
	f, variables := r.function(names), 0
	var inputs []*graph.Tensor
	for _, name := range names {
		inputs = append(inputs, r.random(precision, name == "i", r.Shapes[name]))
		if name <= "b" {
			variables++
		}
	}

	// As in PyTorch, numbers enter with no copy.
	g, params, nodes := graph.New(precision, graph.Training), make([]*graph.Param, len(inputs)+1), []graph.Node{}
	enter := func() []graph.Node {
		g.Reset()
		nodes = nodes[:0]
		for i, t := range inputs {
			if graph.Data[int32](t) != nil {
				nodes = append(nodes, g.Tensor("i", t))
				continue
			}
			if params[i] == nil {
				params[i] = graph.NewParam("x", t)
			}
			nodes = append(nodes, g.Param(params[i]))
		}
		return nodes
	}
	if r.Backward {
		inputs = append(inputs, r.random(precision, false, f(enter()).Shape()))
	}
	step := func(in []graph.Node) []graph.Node {
		y := f(in)
		if r.Backward {
			return append(graph.VJP(y, in[len(in)-1], in[:variables]...), y)
		}
		return []graph.Node{y}
	}
	program := graph.Compile(step, precision, graph.Training)
	out, err := program.Run(inputs...)
	check(err)
	return map[string]float64{
		"eager":    best(func() { step(enter()) }),
		"compiled": best(func() { check(program.RunInto(out, inputs...)) }),
	}
}

func (r request) random(p graph.Precision, integer bool, shape []int) *graph.Tensor {
	t := graph.Zeros(p, shape...)
	if integer {
		indices := make([]int32, t.Size())
		for i := range indices {
			indices[i] = rand.Int32N(r.Bound)
		}
		return graph.NewTensor(indices, shape...)
	}
	fill(graph.Data[float32](t), r.Low)
	fill(graph.Data[float64](t), r.Low)
	return t
}

func fill[T float32 | float64](values []T, low float64) {
	random := rand.NewPCG(rand.Uint64(), 0)
	for i := range values {
		values[i] = T(low + (0.9-low)*float64(int64(random.Uint64()>>11))*0x1p-53)
	}
}

// best returns the least of three samples of 2 ms or more, after one call to warm up.
func best(run func()) float64 {
	run()
	least := math.Inf(1)
	for calls, samples := 1, 0; samples < 3; {
		start := time.Now()
		for range calls {
			run()
		}
		if elapsed := time.Since(start); elapsed < 2*time.Millisecond {
			calls *= 2
		} else {
			least, samples = min(least, float64(elapsed)/float64(calls)), samples+1
		}
	}
	return least
}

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
	all := functions()
	for {
		var r request
		err := in.Decode(&r)
		if errors.Is(err, io.EOF) {
			return
		}
		check(err)
		check(out.Encode(r.measure(all[r.Formula])))
		runtime.GC()
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func (r request) measure(call function) map[string]float64 {
	if call == nil {
		log.Fatalf("no function for %s", r.Formula)
	}
	precision := graph.Float64
	if r.Single {
		precision = graph.Float32
	}
	names := slices.Sorted(maps.Keys(r.Shapes))
	f, variables := func(in []node) node { return call(in[0], in[len(names)-1]) }, 0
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
	var results []node
	step := func(in []graph.Node) []graph.Node {
		y := f(in)
		if r.Backward {
			return append(graph.VJP(y, in[len(in)-1], in[:variables]...), y)
		}
		results = append(results[:0], y)
		return results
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

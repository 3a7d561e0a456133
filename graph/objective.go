package graph

import (
	"fmt"
	"math"
	"sync"
	"sync/atomic"
)

// Problem is the shape of optimize.Problem in gonum, which this package does not import.
type Problem[Matrix SymmetricMatrix, Status ~int] interface {
	~struct {
		Func   func(x []float64) float64
		Grad   func(grad, x []float64)
		Hess   func(hess Matrix, x []float64)
		Status func() (Status, error)
	}
}

// SymmetricMatrix is what a Hessian is written to, such as a *mat.SymDense.
type SymmetricMatrix interface{ SetSym(i, j int, v float64) }

// Objective turns a scalar function of a vector into a problem for gonum's optimizers:
//
//	result, err := optimize.Minimize(graph.Objective[optimize.Problem](f), start, nil, nil)
//
// f runs eagerly in float64, so it may branch on values. The problem's functions are safe for
// concurrent use and never panic: after a failure they give NaN, and Status returns the error.
func Objective[P Problem[M, S], M SymmetricMatrix, S ~int](f func(x Node) Node) P {
	return problemOf[P](&objective{f: scalarOnly(f)})
}

// CompiledObjective is [Objective] with the value and the gradient compiled, under the rules of [Compile].
func CompiledObjective[P Problem[M, S], M SymmetricMatrix, S ~int](f func(x Node) Node) P {
	f = scalarOnly(f)
	return problemOf[P](&objective{
		f:        f,
		value:    Compile(func(in []Node) []Node { return []Node{f(in[0])} }),
		gradient: Compile(func(in []Node) []Node { return Grad(f(in[0]), in[0]) }),
	})
}

func scalarOnly(f func(x Node) Node) func(x Node) Node {
	return func(x Node) Node {
		y := f(x)
		if y.Rank() != 0 {
			fail("Objective", "the function returns shape %v, not a scalar", y.Shape())
		}
		return y
	}
}

type objective struct {
	f               func(x Node) Node
	value, gradient *Program // nil if eager
	graphs          sync.Pool
	failure         atomic.Pointer[error]
}

func problemOf[P Problem[M, S], M SymmetricMatrix, S ~int](o *objective) P {
	return P{
		Func: func(x []float64) float64 {
			value := []float64{0}
			o.evaluate(value, nil, x, o.value, func(y, _ Node) *Tensor { return y.Tensor() })
			return value[0]
		},
		Grad: func(grad, x []float64) {
			o.evaluate(grad, []int{len(x)}, x, o.gradient, func(y, x Node) *Tensor { return Grad(y, x)[0].Tensor() })
		},
		Hess: func(hess M, x []float64) {
			n := len(x)
			second := make([]float64, n*n)
			o.evaluate(second, []int{n, n}, x, nil, func(y, x Node) *Tensor { return Hessian(y, x) })
			for i := range n {
				for j := i; j < n; j++ {
					hess.SetSym(i, j, second[i*n+j])
				}
			}
		},
		Status: func() (S, error) {
			if err := o.failure.Load(); err != nil {
				return 0, *err
			}
			return 0, nil
		},
	}
}

// evaluate fills result from the program, or eagerly if there is none.
func (o *objective) evaluate(result []float64, shape []int, x []float64, p *Program, eager func(y, x Node) *Tensor) {
	defer func() {
		cause := recover()
		if cause == nil {
			return
		}
		err, ok := cause.(error)
		if !ok {
			err = fmt.Errorf("the objective panicked: %v", cause)
		}
		o.failure.CompareAndSwap(nil, &err)
		for i := range result {
			result[i] = math.NaN()
		}
	}()
	out, in := NewTensor(result, shape...), NewTensor(x, len(x))
	if p != nil {
		if err := p.RunInto([]*Tensor{out}, in); err != nil {
			panic(err)
		}
		return
	}
	g, ok := o.graphs.Get().(*Graph)
	if !ok {
		g = New()
	}
	defer o.graphs.Put(g)
	g.Reset()
	variable := g.Tensor("x", in)
	out.CopyFrom(eager(o.f(variable), variable))
}

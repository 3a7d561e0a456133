package expr

import (
	"errors"
	"math"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/ops"
)

// A scope is the state of one application of a formula.
type scope struct {
	g      *graph.Graph
	values map[string]graph.Node
	steps  map[*step]graph.Node
	at     place // where an op's complaint points
	budget
}

// try runs f, and blames an op's panic on the place that was being evaluated.
func (s *scope) try(f func()) {
	if refusal, ok := errors.AsType[*graph.Error](graph.Try(f)); ok {
		// The place in the formula stands in for the Go caller's line.
		panic(mistake{s.at, &graph.Error{Op: refusal.Op, Err: refusal.Err}})
	}
}

func (s *scope) evaluate(t term) graph.Node {
	outer := s.at
	s.at = t.where()
	x := t.evaluate(s)
	s.at = outer
	return x
}

// number evaluates a term for use in arithmetic.
func (s *scope) number(t term) graph.Node {
	x := s.evaluate(t)
	if x.IsInteger() {
		return ops.ToFloat(x)
	}
	return x
}

// operand is number for an op whose result is no larger than its argument.
func (s *scope) operand(t term) graph.Node {
	x := s.number(t)
	s.reserve(extent(x.Shape()))
	return x
}

// indices evaluates a term as an integer node.
func (s *scope) indices(t term) graph.Node {
	// Written-out indices stay exact in a float32 graph.
	if shape, numbers, ok := constantOf(t); ok {
		return s.g.Tensor("", graph.NewTensor(wholeNumbers[int32](t.where(), numbers), shape...))
	}
	x := s.evaluate(t)
	if x.IsInteger() {
		return x
	}
	return ops.ToInt(x)
}

// wholes reads a whole number or a list of them, such as a shape.
func (s *scope) wholes(t term) []int {
	shape, numbers, ok := constantOf(t)
	if !ok {
		value := s.evaluate(t).Tensor()
		shape, numbers = value.Shape(), value.Floats()
	}
	if len(shape) > 1 {
		failf(t.where(), "expected a whole number or a flat list of them, not shape %v", shape)
	}
	return wholeNumbers[int](t.where(), numbers)
}

func (s *scope) whole(t term) int {
	numbers := s.wholes(t)
	if len(numbers) != 1 {
		failf(t.where(), "expected one whole number, not %d", len(numbers))
	}
	return numbers[0]
}

func wholeNumbers[T int | int32](at place, numbers []float64) []T {
	wholes := make([]T, len(numbers))
	for i, v := range numbers {
		if v != math.Trunc(v) {
			failf(at, "%v is not a whole number", v)
		}
		if math.Abs(v) > math.MaxInt32 {
			failf(at, "%v is too large: sizes and positions go up to %d", v, math.MaxInt32)
		}
		wholes[i] = T(v)
	}
	return wholes
}

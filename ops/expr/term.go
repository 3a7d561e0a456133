package expr

import (
	"slices"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/ops"
)

// A term is a part of a formula that has a value.
type term interface {
	where() place
	evaluate(s *scope) graph.Node
}

type literal struct {
	place
	value float64
}

func (l literal) evaluate(s *scope) graph.Node { return s.g.Scalar("", l.value) }

type variable struct {
	place
	name string
}

func (v variable) evaluate(s *scope) graph.Node { return s.values[v.name] }

type stepValue struct {
	place
	step *step
}

func (v stepValue) evaluate(s *scope) graph.Node { return s.steps[v.step] }

type negation struct {
	place
	operand term
}

func (n negation) evaluate(s *scope) graph.Node { return ops.Neg(s.operand(n.operand)) }

// A chain applies operators or subscripts from left to right. It is flat, so that a sum of a
// million terms needs no recursion.
type chain struct {
	first term
	links []link
}

type link interface {
	where() place
	applyTo(x graph.Node, s *scope) graph.Node
}

func (c chain) simplified() term {
	if len(c.links) == 0 {
		return c.first
	}
	return c
}

func (c chain) where() place { return c.first.where() }

func (c chain) evaluate(s *scope) graph.Node {
	x := s.number(c.first)
	for _, l := range c.links {
		s.at = l.where()
		x = l.applyTo(x, s)
	}
	return x
}

type operation struct {
	token
	right term
}

type binaryOp = func(a, b graph.Node) graph.Node

var operators = map[string]operator{
	"+": infix(ops.Add), "-": infix(ops.Sub), "*": infix(ops.Mul), "/": infix(ops.Div), "^": infix(ops.Pow), "**": infix(ops.Pow),
	"<": infix(ops.Less), "<=": infix(ops.LessEqual), ">": infix(ops.Greater), ">=": infix(ops.GreaterEqual),
	"==": infix(ops.Equal), "!=": infix(ops.NotEqual),
	"@": {ops.MatMul, productExtent},
}

type operator struct {
	apply  binaryOp
	extent func(a, b []int) float64
}

func infix(op binaryOp) operator {
	return operator{op, func(a, b []int) float64 { return broadcastExtent(a, b) }}
}

func (o operation) applyTo(a graph.Node, s *scope) graph.Node {
	op, b := operators[o.text], s.number(o.right)
	s.reserve(op.extent(a.Shape(), b.Shape()))
	return op.apply(a, b)
}

type list struct {
	place
	items []term
	// A list of nothing but literals in even rows is one constant, with this shape and these numbers.
	shape   []int
	numbers []float64
}

func newList(at place, items []term) *list {
	const deepest = 64 // past any tensor's rank, so folding stays linear
	l := &list{place: at, items: items}
	var row []int
	var numbers []float64
	for i, item := range items {
		shape, data, ok := constantOf(item)
		if !ok || i > 0 && !slices.Equal(shape, row) || len(shape) == deepest {
			return l
		}
		row, numbers = shape, append(numbers, data...)
	}
	l.shape, l.numbers = append([]int{len(items)}, row...), numbers
	return l
}

// constantOf returns a term's value if it is written out in full.
func constantOf(t term) (shape []int, numbers []float64, ok bool) {
	switch t := t.(type) {
	case literal:
		return nil, []float64{t.value}, true
	case *list:
		return t.shape, t.numbers, t.shape != nil
	default:
		return nil, nil, false
	}
}

func (l *list) evaluate(s *scope) graph.Node {
	if l.shape != nil {
		return s.g.Tensor("", graph.NewTensor(l.numbers, l.shape...))
	}
	items := l.evaluateItems(s)
	for i, item := range items {
		if !slices.Equal(item.Shape(), items[0].Shape()) {
			failf(l.items[i].where(), "the list is ragged: this item has shape %v, but the first has shape %v", item.Shape(), items[0].Shape())
		}
	}
	return ops.Stack(0, items...)
}

func (l *list) evaluateItems(s *scope) []graph.Node {
	items, total := make([]graph.Node, len(l.items)), 0.0
	for i, item := range l.items {
		items[i] = s.number(item)
		total += extent(items[i].Shape())
	}
	s.reserve(total)
	return items
}

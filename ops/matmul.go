package ops

import (
	"slices"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/program"
)

// MatMul returns the matrix product, as NumPy's matmul does: the axes before the last two are a batch
// and broadcast, and a vector is a row on the left and a column on the right. A cotangent d becomes
// d·bᵀ for a, and aᵀ·d for b. A transposed operand costs no copy.
func MatMul(a, b graph.Node) graph.Node {
	requireFloat("matmul", a)
	requireFloat("matmul", b)
	left, right := asRows(a.Shape()), asColumns(b.Shape())
	if a.Rank() == 0 || b.Rank() == 0 {
		panic(graph.Errorf("matmul", "shapes %v and %v: a scalar is not a matrix; multiply by it elementwise", shapeOf(a), shapeOf(b)))
	}
	if k, other := left[len(left)-1], right[len(right)-2]; k != other {
		panic(graph.Errorf("matmul", "shapes %v and %v do not multiply: the inner sizes are %d and %d", shapeOf(a), shapeOf(b), k, other))
	}
	for i := 3; i <= min(len(left), len(right)); i++ {
		if m, n := left[len(left)-i], right[len(right)-i]; m != n && m != 1 && n != 1 {
			panic(graph.Errorf("matmul", "the batch axes of shapes %v and %v do not broadcast together", shapeOf(a), shapeOf(b)))
		}
	}
	return graph.Apply(matMul{}, a, b)
}

func asRows(shape []int) []int {
	if len(shape) == 1 {
		shape = append(shape, shape[0])
		shape[0] = 1
	}
	return shape
}

func asColumns(shape []int) []int {
	if len(shape) == 1 {
		return append(shape, 1)
	}
	return shape
}

type matMul struct{}

func (matMul) Name() string { return "matmul" }

func (matMul) Lower(l *program.List, args []program.Ref) program.Ref {
	a, b := args[0], args[1]
	if len(a.Dims) > 1 && len(b.Dims) > 1 {
		return l.Product(a, b)
	}
	product := l.Product(l.Reshape(a, asRows(a.Shape())...), l.Reshape(b, asColumns(b.Shape())...))
	shape := product.Shape()
	if len(a.Dims) == 1 {
		shape = slices.Delete(shape, len(shape)-2, len(shape)-1)
	}
	if len(b.Dims) == 1 {
		shape = shape[:len(shape)-1]
	}
	return l.Reshape(product, shape...)
}

func (matMul) Derivative(c graph.Call, i int, d graph.Node) graph.Node {
	a, b, shape := c.Arg(0), c.Arg(1), d.Shape()
	if b.Rank() == 1 {
		shape = append(shape, 1)
	}
	if a.Rank() == 1 {
		shape = append(shape, shape[len(shape)-1])
		shape[len(shape)-2] = 1
	}
	d = reshaped(d, shape)
	if i == 0 {
		return MatMul(d, swapLast(reshaped(b, asColumns(b.Shape()))))
	}
	a = reshaped(a, asRows(a.Shape()))
	if b.Rank() <= 2 {
		a, d = stackRows(a), stackRows(d) // one product then sums over the batch too
	}
	if b.Rank() == 1 {
		return reshaped(MatMul(swapLast(a), d), b.Shape())
	}
	return MatMul(swapLast(a), d)
}

func stackRows(x graph.Node) graph.Node {
	rows, columns, _ := program.Around(x.Shape(), x.Rank()-1, x.Rank())
	return reshaped(x, []int{rows, columns})
}

func swapLast(x graph.Node) graph.Node {
	shape, strides, last := x.Shape(), stridesOf(x.Shape()), x.Rank()-2
	slices.Reverse(shape[last:])
	slices.Reverse(strides[last:])
	return graph.View(x, 0, shape, strides)
}

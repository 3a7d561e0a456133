package kernel

// Product is a plan for C = A·B, where A is m × k and B is k × n.
type Product[T Float] struct{ a, b Strides }

// Workspace holds the buffers that products pack their operands into. The zero value
// is ready for use, by one goroutine at a time.
type Workspace[T Float] struct{}

// PlanProduct picks the method for a whole product. Each operand has no negative stride,
// and has a stride of 1 along one of its axes. Planning is quick and allocates nothing.
func PlanProduct[T Float](m, n, k int, a, b Strides) Product[T] { return Product[T]{a, b} }

// Grain returns the numbers of rows and of columns whose multiples Run is best at.
func (p *Product[T]) Grain() (rows, cols int) { return 1, 1 }

// Run computes an m × n block of the product over k terms, all three at least 1, from
// slices that start at the block. It adds to c if accumulate is set. For a given k, an
// element's bits do not depend on which block of rows and columns it is computed in.
func (p *Product[T]) Run(w *Workspace[T], c []T, cStride int, a, b []T, m, n, k int, accumulate bool) {
	for i := range m {
		for j := range n {
			var sum T
			if accumulate {
				sum = c[i*cStride+j]
			}
			for l := range k {
				sum += a[i*p.a.Row+l*p.a.Col] * b[l*p.b.Row+j*p.b.Col]
			}
			c[i*cStride+j] = sum
		}
	}
}

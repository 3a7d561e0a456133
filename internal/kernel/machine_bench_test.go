package kernel

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func uniform[T Float](n int, from, to T) []T {
	data := Aligned[T](n)
	for i := range data {
		data[i] = from + (to-from)*T(rand.Float64())
	}
	return data
}

func benchmarkRoutine(b *testing.B, name string, routine []Step, operands []Operand, rows, cols int) {
	b.Run(fmt.Sprintf("%s/%dx%d", name, rows, cols), func(b *testing.B) {
		m := new(Machine)
		for b.Loop() {
			m.Run(routine, operands, rows, cols)
		}
		b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/float64(rows*cols), "ns/element")
	})
}

func benchmarkOps[T Float](b *testing.B) {
	const n = 2048
	operands := []Operand{{Data: FloatsOf(uniform[T](n, 0.01, 1))}, {Data: FloatsOf(uniform[T](n, 0.5, 2))}, {Data: FloatsOf(Aligned[T](n))}}
	for op := range opCount {
		routine := []Step{Load(Vector, 0), {}, Store(Vector, 2)}
		if op.Binary() {
			routine[1] = Binary(op, Vector, 1)
		} else {
			routine[1] = Unary(op)
		}
		benchmarkRoutine(b, op.String(), routine, operands, 1, n)
	}
}

func BenchmarkOp(b *testing.B) {
	b.Run("float32", benchmarkOps[float32])
	b.Run("float64", benchmarkOps[float64])
}

func BenchmarkLayout(b *testing.B) {
	sum := []Step{Load(Vector, 0), Binary(Add, Vector, 1), Store(Vector, 2)}
	rectified := []Step{Load(Vector, 0), Binary(Add, Vector, 1), Binary(Max, Splat, 3), Store(Vector, 2)}
	shiftedExp := []Step{Load(Vector, 0), Binary(Sub, Splat, 1), Unary(Exp), Store(Vector, 2)}
	for _, shape := range [][2]int{{1, 10}, {1, 100}, {1, 569}, {32, 10}, {32, 32}, {128, 37}, {128, 256}, {1e6, 3}, {1, 1e7}} {
		rows, cols := shape[0], shape[1]
		x, y, out := uniform[float32](rows*cols, -1, 1), uniform[float32](max(rows, cols), -1, 1), uniform[float32](rows*cols, 0, 1)
		benchmarkRoutine(b, "add row", sum, []Operand{{FloatsOf(x), cols}, {FloatsOf(y), 0}, {FloatsOf(out), cols}}, rows, cols)
		benchmarkRoutine(b, "bias relu", rectified, []Operand{{FloatsOf(x), cols}, {FloatsOf(y), 0}, {FloatsOf(out), cols}, {FloatsOf(y), 0}}, rows, cols)
		benchmarkRoutine(b, "shifted exp", shiftedExp, []Operand{{FloatsOf(x), cols}, {FloatsOf(y), 1}, {FloatsOf(out), cols}}, rows, cols)
	}
}

func BenchmarkFused(b *testing.B) {
	for _, size := range []int{2048, 40_000, 117_000, 4_000_000} {
		benchmarkFused(b, size)
	}
}

func benchmarkFused(b *testing.B, size int) {
	const g, m, v, p, c = 0, 1, 2, 3, 4
	operands := make([]Operand, 5)
	for i := range operands {
		operands[i].Data = FloatsOf(uniform[float32](size, 0.1, 0.9))
	}
	benchmarkRoutine(b, "adam", []Step{
		Load(Vector, g), Binary(Sub, Vector, m), Binary(Mul, Splat, c), Binary(Add, Vector, m),
		Binary(Add, Splat, c), Binary(Sub, Splat, c), Store(Vector, m),
		Load(Vector, g), Unary(Square), Binary(Sub, Vector, v), Binary(Mul, Splat, c), Binary(Add, Vector, v),
		Binary(Add, Splat, c), Store(Vector, v),
		Unary(Sqrt), Binary(Add, Splat, c), Swapped(Div, Vector, m), Binary(Mul, Splat, c), Swapped(Sub, Vector, p), Store(Vector, p),
	}, operands, 1, size)

	// The value and both gradients of tanh(xy + c)·exp(-x²) + log(c + y²).
	const x, y, dx, dy = 0, 1, 2, 3
	const tanh, bell, product, slope, sum = 0, 1, 2, 3, 4
	benchmarkRoutine(b, "formula", []Step{
		Load(Vector, x), Binary(Mul, Vector, y), Binary(Add, Splat, c), Unary(Tanh), Store(Temp, tanh),
		Load(Vector, x), Unary(Neg), Binary(Mul, Vector, x), Unary(Exp), Store(Temp, bell), Binary(Mul, Temp, tanh), Store(Temp, product),
		Load(Vector, y), Unary(Square), Binary(Add, Splat, c), Store(Temp, sum), Unary(Log), Binary(Add, Temp, product), Store(Temp, 5),
		Load(Temp, tanh), Unary(Square), Swapped(Sub, Splat, c), Binary(Mul, Temp, bell), Store(Temp, slope),
		Binary(Mul, Vector, y), Store(Temp, 5), Load(Temp, product), Binary(Mul, Vector, x), Binary(Mul, Splat, c),
		Swapped(Sub, Temp, 5), Store(Vector, dx),
		Load(Vector, y), Binary(Div, Temp, sum), Binary(Mul, Splat, c), Store(Temp, 5),
		Load(Temp, slope), Binary(Mul, Vector, x), Binary(Add, Temp, 5), Store(Vector, dy),
	}, operands, 1, size)
}

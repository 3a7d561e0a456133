package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// layouts returns the strides of a matrix by rows and by columns: dense, padded, and broadcast.
func layouts(rows, cols int) []Strides {
	return []Strides{{cols, 1}, {1, rows}, {cols + 3, 1}, {1, rows + 5}, {0, 1}, {1, 0}}
}

func extent(rows, cols int, s Strides) int { return (rows-1)*s.Row + (cols-1)*s.Col + 1 }

// everyPlan returns the planner's choice, and each method that it can pick for a shape.
func everyPlan[T Float](s productShape) []Product {
	plans := []Product{PlanProduct(PrecisionOf[T](), s.m, s.n, s.k, s.a, s.b)}
	s.normalise()
	for _, dots := range []bool{false, true} {
		for _, swapped := range []bool{false, true} {
			plan := Product{precision: PrecisionOf[T]()}
			plan.set(&s, swapped, dots)
			plans = append(plans, plan)
			s.transpose()
		}
	}
	return plans
}

// productBench holds operands between guard pages. They are small whole numbers, so every
// order of addition gives exactly the same sums.
type productBench[T Float] struct {
	a, b, c []T
	work    Workspace
	random  *rand.Rand
}

func newProductBench[T Float](t *testing.T, size int) *productBench[T] {
	p := &productBench[T]{a: guarded[T](t, size), b: guarded[T](t, size), c: guarded[T](t, size), random: rand.New(rand.NewPCG(1, 2))}
	for i := range p.a {
		p.a[i], p.b[i] = T(p.random.IntN(17)-8), T(p.random.IntN(17)-8)
	}
	return p
}

// cut returns n elements that touch one of the guard pages, more often the last.
func (p *productBench[T]) cut(memory []T, n int) []T {
	if p.random.IntN(4) == 0 {
		return memory[:n:n]
	}
	return memory[len(memory)-n:]
}

func (p *productBench[T]) check(t *testing.T, s productShape) {
	cStride, accumulate := s.n+p.random.IntN(2)*3, p.random.IntN(2) == 0
	a, b := p.cut(p.a, extent(s.m, s.k, s.a)), p.cut(p.b, extent(s.k, s.n, s.b))
	c := p.cut(p.c, extent(s.m, s.n, Strides{cStride, 1}))
	before := p.b[:len(c)]
	want := slices.Clone(before)
	for i := range s.m {
		for j := range s.n {
			var sum T
			if accumulate {
				sum = want[i*cStride+j]
			}
			for l := range s.k {
				sum += a[i*s.a.Row+l*s.a.Col] * b[l*s.b.Row+j*s.b.Col]
			}
			want[i*cStride+j] = sum
		}
	}
	for i, plan := range everyPlan[T](s) {
		copy(c, before)
		plan.Run(&p.work, FloatsOf(c), cStride, FloatsOf(a), FloatsOf(b), s.m, s.n, s.k, accumulate)
		if !slices.Equal(want, c) {
			require.FailNow(t, "wrong product", "%+v, plan %d, stride %d, accumulate %v", s, i, cStride, accumulate)
		}
	}
}

func (p *productBench[T]) checkLayouts(t *testing.T, m, n, k, count int) {
	for _, a := range layouts(m, k)[:count] {
		for _, b := range layouts(k, n)[:count] {
			p.check(t, productShape{m, n, k, a, b})
		}
	}
}

func eachProductTable(t *testing.T, single, double func(*testing.T)) {
	eachISA(t, func(t *testing.T) {
		t.Run("float32", single)
		t.Run("float64", double)
	})
}

func TestProductAtEverySmallSize(t *testing.T) {
	eachProductTable(t, testSmallProducts[float32], testSmallProducts[float64])
}

func testSmallProducts[T Float](t *testing.T) {
	p := newProductBench[T](t, 1<<14)
	rows, cols := activeTiles(PrecisionOf[T](), broadcast).rows, activeTiles(PrecisionOf[T](), rowBroadcast).cols
	for m := 1; m <= 2*rows+2; m++ {
		for n := 1; n <= 2*cols+1; n++ {
			p.checkLayouts(t, m, n, 1+p.random.IntN(5), 2)
		}
		for n := 1; n <= 17 && (m <= rows || !testing.Short()); n++ {
			for k := 1; k <= cols/2+3; k++ {
				p.check(t, productShape{m, n, k, layouts(m, k)[p.random.IntN(6)], layouts(k, n)[p.random.IntN(6)]})
			}
		}
	}
}

func TestProductAcrossBlocks(t *testing.T) {
	eachProductTable(t, testBlockedProducts[float32], testBlockedProducts[float64])
}

func testBlockedProducts[T Float](t *testing.T) {
	p := newProductBench[T](t, 1<<19)
	p.checkLayouts(t, 9, 70, 21, 6)
	for _, s := range [][3]int{{maxRows + 7, 3, 5}, {3, maxRows + 7, 5}, {1, 9, 17000}, {1, 1, 17011}, {1, 1, 75}, {1, 1100, 130}, {3, 1100, 130}, {7, 5, 1100}} {
		p.checkLayouts(t, s[0], s[1], s[2], 2)
	}
	// Wide strides make a small product pack both operands.
	p.check(t, productShape{fewRows + 1, 290, 520, Strides{1, 700}, Strides{900, 1}})
	p.check(t, productShape{8, 290, 520, Strides{520, 1}, Strides{1, 520}})
}

func TestProductIgnoresStridesOfSingleRowsAndColumns(t *testing.T) {
	eachISA(t, func(t *testing.T) {
		p := newProductBench[float32](t, 1<<12)
		for _, odd := range []int{0, 1, 7, 1 << 30} {
			p.check(t, productShape{1, 20, 19, Strides{odd, 3}, Strides{20, 1}})
			p.check(t, productShape{20, 1, 19, Strides{19, 1}, Strides{3, odd}})
			p.check(t, productShape{20, 19, 1, Strides{2, odd}, Strides{odd, 3}})
			p.check(t, productShape{1, 1, 40, Strides{odd, 2}, Strides{0, odd}})
		}
	})
}

func normals[T Float](n int) []T {
	random, x := rand.New(rand.NewPCG(3, uint64(n))), Aligned[T](n)
	for i := range x {
		x[i] = T(random.NormFloat64())
	}
	return x
}

// thin sets a share of the elements to 0.
func thin[T Float](x []T, share float64) {
	random := rand.New(rand.NewPCG(6, 7))
	for i := range x {
		if random.Float64() < share {
			x[i] = 0
		}
	}
}

func TestProductBitsDoNotDependOnTheBlock(t *testing.T) {
	eachProductTable(t, testProductBlocks[float32], testProductBlocks[float64])
}

func testProductBlocks[T Float](t *testing.T) {
	random := rand.New(rand.NewPCG(4, 5))
	var work Workspace
	for _, s := range []productShape{
		{29, 75, 37, Strides{37, 1}, Strides{1, 37}},
		{29, 70, 530, Strides{1, 29}, Strides{600, 1}},
		{1, 150, 67, Strides{67, 1}, Strides{150, 1}},
		{150, 1, 67, Strides{67, 1}, Strides{1, 1}},
	} {
		a, b := normals[T](extent(s.m, s.k, s.a)), normals[T](extent(s.k, s.n, s.b))
		for _, plan := range everyPlan[T](s) {
			whole := make([]T, s.m*s.n)
			plan.Run(&work, FloatsOf(whole), s.n, FloatsOf(a), FloatsOf(b), s.m, s.n, s.k, true)
			parts := make([]T, s.m*s.n)
			for top, rows := 0, 0; top < s.m; top += rows {
				rows = 1 + random.IntN(min(13, s.m-top))
				for left, cols := 0, 0; left < s.n; left += cols {
					cols = 1 + random.IntN(s.n-left)
					plan.Run(&work, FloatsOf(parts[top*s.n+left:]), s.n, FloatsOf(a[top*s.a.Row:]), FloatsOf(b[left*s.b.Col:]), rows, cols, s.k, true)
				}
			}
			require.True(t, slices.Equal(whole, parts), "%+v", s)
		}
	}
}

// The epilogue is sum += c*scale + bias, with a scale for each row and a bias for each column.
func TestEpilogueVisitsEachFinishedElementOnce(t *testing.T) {
	routine := []Step{Load(Vector, 0), Binary(Mul, Splat, 1), Binary(Add, Vector, 2), Binary(Add, Vector, 3), Store(Vector, 3)}
	eachISA(t, func(t *testing.T) {
		var machine Machine
		var work Workspace
		for _, s := range []productShape{denseShape("NN", 5, 3, 2), denseShape("TN", 55, 140, 1030), denseShape("NT", maxRows+1, 70, 3), denseShape("TN", 140, 270, 70)} {
			a, b, scale, bias := normals[float32](s.m*s.k), normals[float32](s.k*s.n), normals[float32](s.m), normals[float32](s.n)
			if s.m == 140 {
				thin(a, 0.6)
			}
			for i, plan := range slices.Repeat(everyPlan[float32](s), 2) {
				c, want, got := make([]float32, s.m*s.n), normals[float32](s.m*s.n), normals[float32](s.m*s.n)
				operands := []Operand{{FloatsOf(c), s.n}, {FloatsOf(scale), 1}, {FloatsOf(bias), 0}, {FloatsOf(got), s.n}}
				plan.RunThen(&work, FloatsOf(c), s.n, FloatsOf(a), FloatsOf(b), s.m, s.n, s.k, Epilogue{&machine, routine, operands, i%2 == 0})
				plan.Run(&work, FloatsOf(c), s.n, FloatsOf(a), FloatsOf(b), s.m, s.n, s.k, false)
				operands[3].Data = FloatsOf(want)
				machine.Run(routine, operands, s.m, s.n)
				require.True(t, slices.Equal(want, got), "%+v", s)
			}
		}
	})
}

// An infinity times a zero spoils its own row of C and no other, and nothing of the old C remains.
func TestProductPropagatesNaN(t *testing.T) {
	eachISA(t, func(t *testing.T) {
		for _, m := range []int{1, 7} {
			const n, k = 19, 21
			a, b := make([]float64, m*k), make([]float64, k*n)
			a[len(a)-1] = math.Inf(1)
			for _, plan := range everyPlan[float64](productShape{m, n, k, Strides{k, 1}, Strides{n, 1}}) {
				c := slices.Repeat([]float64{math.NaN()}, m*n)
				plan.Run(new(Workspace), FloatsOf(c), n, FloatsOf(a), FloatsOf(b), m, n, k, false)
				want := append(make([]float64, (m-1)*n), slices.Repeat([]float64{math.NaN()}, n)...)
				require.Equal(t, fmt.Sprint(want), fmt.Sprint(c))
			}
		}
	})
}

func TestProductRefusesShortSlices(t *testing.T) {
	plan := PlanProduct(Single, 4, 4, 4, Strides{4, 1}, Strides{4, 1})
	full, short, work := make([]float32, 16), make([]float32, 15), new(Workspace)
	assert.Panics(t, func() {
		plan.Run(work, FloatsOf(full), 4, FloatsOf(make([]float64, 16)), FloatsOf(full), 4, 4, 4, false)
	})
	assert.Panics(t, func() { plan.Run(work, FloatsOf(short), 4, FloatsOf(full), FloatsOf(full), 4, 4, 4, false) })
	assert.Panics(t, func() { plan.Run(work, FloatsOf(full), 4, FloatsOf(short), FloatsOf(full), 4, 4, 4, false) })
	assert.Panics(t, func() { plan.Run(work, FloatsOf(full), 4, FloatsOf(full), FloatsOf(short), 4, 4, 4, false) })
}

func TestProductAllocatesNothingOnceWarm(t *testing.T) {
	const n = 40
	a, c, work := normals[float32](n*n), make([]float32, n*n), new(Workspace)
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		plan := PlanProduct(Single, n, n, n, Strides{1, n}, Strides{1, n})
		plan.Run(work, FloatsOf(c), n, FloatsOf(a), FloatsOf(a), n, n, n, false)
	}))
}

package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestProductsWithZerosStayWithinTheirOperands(t *testing.T) {
	eachProductTable(t, testProductsWithZeros[float32], testProductsWithZeros[float64])
}

func testProductsWithZeros[T Float](t *testing.T) {
	p := newProductBench[T](t, 1<<18)
	thin(p.a, 0.6)
	for _, s := range [][3]int{{leastSparseRows, 128, sparseTerms}, {mostSparseRows + 3, 144, sparseTerms + 1}, {33, 131, 1100}, {40, 256, 127}} {
		p.checkLayouts(t, s[0], s[1], s[2], 2)
	}
}

func TestSkippingZerosChangesNoBits(t *testing.T) {
	eachProductTable(t, testSkippingZeros[float32], testSkippingZeros[float64])
}

func testSkippingZeros[T Float](t *testing.T) {
	if activeTiles(PrecisionOf[T](), broadcast).sparse == nil {
		t.Skip("these kernels skip no zeros")
	}
	const m, n, k = 50, 272, 150
	tiny := T(math.SmallestNonzeroFloat32)
	if PrecisionOf[T]() == Double {
		tiny = T(math.Ldexp(1, -1074))
	}
	random := rand.New(rand.NewPCG(8, 9))
	for name, spoil := range map[string]func(a, b []T){
		"plain":          func(_, _ []T) {},
		"a NaN in A":     func(a, _ []T) { a[random.IntN(m*k)] = T(math.NaN()) },
		"a NaN in B":     func(_, b []T) { b[n*k-20] = T(math.NaN()) },
		"infinities":     func(_, b []T) { b[3], b[70*n+200] = T(math.Inf(1)), T(math.Inf(-1)) },
		"nothing at all": func(a, _ []T) { clear(a) },
		"underflow": func(a, b []T) {
			for i := range a {
				a[i] *= tiny
			}
			for i := range b {
				b[i] /= 1024
			}
		},
	} {
		a, b := normals[T](m*k), normals[T](k*n)
		thin(a, 0.6)
		spoil(a, b)
		plan := Product{precision: PrecisionOf[T]()}
		var work Workspace
		plan.set(&productShape{m, n, k, Strides{k, 1}, Strides{n, 1}}, false, false)
		for _, accumulate := range []bool{false, true} {
			want := normals[T](m * n)
			got := slices.Clone(want)
			for row := 0; row < m; row += 10 { // too few rows for the sparse tile
				plan.Run(&work, FloatsOf(want[row*n:]), n, FloatsOf(a[row*k:]), FloatsOf(b), 10, n, k, accumulate)
				require.False(t, work.sparse)
			}
			plan.Run(&work, FloatsOf(got), n, FloatsOf(a), FloatsOf(b), m, n, k, accumulate)
			require.True(t, work.sparse)
			requireSameBits(t, want, got, name)
		}
	}
}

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

var foldOps = []Op{Add, Mul, Max, Min}

// exactTerms fills data with numbers that op folds to the same bits in any order.
func exactTerms[T Float](random *rand.Rand, op Op, data []T) {
	for i := range data {
		data[i] = T(random.IntN(200) + 1)
		if op == Max {
			data[i] *= -1
		}
		if op == Mul {
			data[i] = T(1 - 2*random.IntN(2))
		}
		if op == Square {
			data[i] = T(random.IntN(21) - 10)
		}
	}
	for range 8 {
		data[random.IntN(len(data))] *= 2
	}
	if random.IntN(3) == 0 {
		data[random.IntN(len(data))] = T(math.NaN())
	}
}

func foldByDefinition[T Float](op Op, src []T, count, apart, n, stride int) []T {
	totals := make([]T, count)
	for i := range totals {
		term := func(j int) float64 {
			if op == Square {
				return op.At(float64(src[i*apart+j*stride]), 0)
			}
			return float64(src[i*apart+j*stride])
		}
		total := term(0)
		for j := 1; j < n; j++ {
			total = op.Join().At(total, term(j))
		}
		totals[i] = T(total)
	}
	return totals
}

func testReductions[T Float](t *testing.T) {
	shapes := [][2]int{{2, 511}, {9, 513}, {2, 4231}, {2, 33000}, {1, 70001}, {129, 5}, {131, 35}, {2100, 19}, {9000, 2}, {300, 1}}
	for n := 1; n <= 150; n++ {
		shapes = append(shapes, [2]int{1 + n%19, n}, [2]int{n, 1 + n%19}, [2]int{1, 512 + n})
	}
	random := rand.New(rand.NewPCG(4, 5))
	in, out := guarded[T](t, 80000), guarded[T](t, 80000)
	for _, op := range append(foldOps, Square) {
		for _, shape := range shapes {
			rows, cols, end := shape[0], shape[1], random.IntN(4) > 0
			src, dst := atEdge(in, rows*cols, end), atEdge(out, rows, end)
			exactTerms(random, op, src)
			ReduceRows(op, FloatsOf(dst), FloatsOf(src), rows, cols)
			requireSameBits(t, foldByDefinition(op, src, rows, cols, cols, 1), dst, op, "rows", shape)
			if op == Square {
				continue
			}

			skipped := random.IntN(min(cols, 2))
			dst = atEdge(out, cols-skipped, end)
			ReduceColumns(op, FloatsOf(dst), FloatsOf(src[skipped:]), rows, len(dst), cols)
			requireSameBits(t, foldByDefinition(op, src[skipped:], len(dst), 1, rows, cols), dst, op, "columns", shape)
		}
	}
}

func TestReductions(t *testing.T) {
	eachISA(t, func(t *testing.T) {
		t.Run("float32", testReductions[float32])
		t.Run("float64", testReductions[float64])
	})
}

func TestSumsDoNotDependOnTheirNeighbors(t *testing.T) {
	eachISA(t, func(t *testing.T) {
		for _, shape := range [][2]int{{21, 10}, {300, 37}, {11, 1000}} {
			rows, cols := shape[0], shape[1]
			src := uniform[float32](rows*cols, -1, 1)
			byRow, byColumn, alone := make([]float32, rows), make([]float32, cols), make([]float32, 1)
			ReduceRows(Add, FloatsOf(byRow), FloatsOf(src), rows, cols)
			ReduceColumns(Add, FloatsOf(byColumn), FloatsOf(src), rows, cols, cols)
			for row, want := range byRow {
				ReduceRows(Add, FloatsOf(alone), FloatsOf(src[row*cols:]), 1, cols)
				require.Equal(t, want, alone[0])
			}
			for col, want := range byColumn {
				ReduceColumns(Add, FloatsOf(alone), FloatsOf(src[col:]), rows, 1, cols)
				require.Equal(t, want, alone[0])
			}
		}
	})
}

func TestLongFloat32SumsStayAccurate(t *testing.T) {
	n := 20_000_000
	if testing.Short() {
		n = 400_000
	}
	for term, tolerance := range map[float32]float64{1: 0, 0.1: 5e-7} {
		src, sums := slices.Repeat([]float32{term}, n), make([]float32, 20)
		eachISA(t, func(t *testing.T) {
			ReduceRows(Add, FloatsOf(sums), FloatsOf(src), 1, n)
			assert.InEpsilon(t, float64(term)*float64(n), sums[0], tolerance)
			ReduceColumns(Add, FloatsOf(sums), FloatsOf(src), n/20, 20, 20)
			assert.InEpsilon(t, float64(term)*float64(n/20), sums[0], tolerance)
			assert.Equal(t, sums[0], sums[19])
		})
	}
}

func TestReductionsRefuseShortSlices(t *testing.T) {
	eachISA(t, func(t *testing.T) {
		data := make([]float64, 12)
		assert.Panics(t, func() { ReduceRows(Add, FloatsOf(data[:2]), FloatsOf(data), 3, 4) })
		assert.Panics(t, func() { ReduceRows(Add, FloatsOf(data), FloatsOf(data[:11]), 3, 4) })
		assert.Panics(t, func() { ReduceColumns(Add, FloatsOf(data[:3]), FloatsOf(data), 3, 4, 4) })
		assert.Panics(t, func() { ReduceColumns(Add, FloatsOf(data), FloatsOf(data[:11]), 3, 4, 4) })
	})
}

func BenchmarkReduce(b *testing.B) {
	data, dst := uniform[float32](1e7, -1, 1), uniform[float32](5e6, 0, 0)
	for _, shape := range [][2]int{{1, 10}, {32, 10}, {100, 100}, {128, 256}, {1, 1e4}, {3e6, 3}, {1e5, 100}, {2e4, 500}, {3000, 3000}, {2, 5e6}} {
		rows, cols := shape[0], shape[1]
		for _, op := range []Op{Add, Max} {
			b.Run(fmt.Sprintf("%v/rows/%dx%d", op, rows, cols), func(b *testing.B) {
				for b.Loop() {
					ReduceRows(op, FloatsOf(dst), FloatsOf(data), rows, cols)
				}
			})
			b.Run(fmt.Sprintf("%v/columns/%dx%d", op, rows, cols), func(b *testing.B) {
				for b.Loop() {
					ReduceColumns(op, FloatsOf(dst), FloatsOf(data), rows, cols, cols)
				}
			})
		}
	}
}

package kernel

import (
	"fmt"
	"testing"
	"time"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/blas/blas64"
)

// peakRate measures the most multiply-adds a nanosecond that so many threads can do.
func peakRate[T Float](threads int) float64 {
	table := activeProducts(PrecisionOf[T]())
	if table.peak == nil {
		return 0
	}
	const rounds = 200_000
	best := time.Hour
	for range 30 {
		start := clock()
		Parallel(jobFunc(func(int, int) { table.peak(rounds) }), threads)
		best = min(best, clock()-start)
	}
	return float64(threads*rounds*table.peakTerms) / float64(best)
}

// productJob splits a product by columns.
type productJob[T Float] struct {
	productShape
	plan    Product
	x, y, c []T
	work    []Workspace
}

func (j *productJob[T]) Do(share, shares int) {
	left, right := j.n*share/shares, j.n*(share+1)/shares
	j.plan.Run(&j.work[share], FloatsOf(j.c[left:]), j.n, FloatsOf(j.x), FloatsOf(j.y[left*j.b.Col:]), j.m, right-left, j.k, false)
}

func benchmarkProduct[T Float](b *testing.B, s productShape, threads int) {
	benchmarkWithZeros[T](b, s, threads, 0)
}

func benchmarkWithZeros[T Float](b *testing.B, s productShape, threads int, zeros float64) {
	job := &productJob[T]{
		s, PlanProduct(PrecisionOf[T](), s.m, s.n, s.k, s.a, s.b),
		normals[T](s.m * s.k), normals[T](s.k * s.n), Aligned[T](s.m * s.n), make([]Workspace, threads),
	}
	thin(job.x, zeros)
	Parallel(job, threads)
	peak := peakRate[T](threads)
	for b.Loop() {
		if threads == 1 {
			job.plan.Run(&job.work[0], FloatsOf(job.c), s.n, FloatsOf(job.x), FloatsOf(job.y), s.m, s.n, s.k, false)
		} else {
			Parallel(job, threads)
		}
	}
	if rate := reportRate(b, s); peak > 0 {
		b.ReportMetric(100*rate/peak, "%peak")
	}
}

func reportRate(b *testing.B, s productShape) float64 {
	rate := float64(b.N) * float64(s.m) * float64(s.n) * float64(s.k) / float64(b.Elapsed())
	b.ReportMetric(2*rate, "GFLOP/s")
	return rate
}

// denseShape reads a layout such as "NT", where T marks a transposed operand.
func denseShape(layout string, m, n, k int) productShape {
	s := productShape{m, n, k, Strides{k, 1}, Strides{n, 1}}
	if layout[0] == 'T' {
		s.a = Strides{1, m}
	}
	if layout[1] == 'T' {
		s.b = Strides{1, k}
	}
	return s
}

// BenchmarkProductPeak reports a 1024³ product as a part of the measured multiply-add peak.
func BenchmarkProductPeak(b *testing.B) {
	s := denseShape("NN", 1024, 1024, 1024)
	eachISA(b, func(b *testing.B) {
		b.Run("float32/one", func(b *testing.B) { benchmarkProduct[float32](b, s, 1) })
		b.Run("float64/one", func(b *testing.B) { benchmarkProduct[float64](b, s, 1) })
		b.Run("float32/pool", func(b *testing.B) { benchmarkProduct[float32](b, s, Threads()) })
		b.Run("float64/pool", func(b *testing.B) { benchmarkProduct[float64](b, s, Threads()) })
	})
}

// BenchmarkProductGonum is the same product in gonum's BLAS, on GOMAXPROCS threads.
func BenchmarkProductGonum(b *testing.B) {
	const n = 1024
	b.Run("float32", func(b *testing.B) {
		x := func() blas32.General {
			return blas32.General{Rows: n, Cols: n, Stride: n, Data: normals[float32](n * n)}
		}
		for p, q, c := x(), x(), x(); b.Loop(); {
			blas32.Gemm(blas.NoTrans, blas.NoTrans, 1, p, q, 0, c)
		}
		reportRate(b, denseShape("NN", n, n, n))
	})
	b.Run("float64", func(b *testing.B) {
		x := func() blas64.General {
			return blas64.General{Rows: n, Cols: n, Stride: n, Data: normals[float64](n * n)}
		}
		for p, q, c := x(), x(), x(); b.Loop(); {
			blas64.Gemm(blas.NoTrans, blas.NoTrans, 1, p, q, 0, c)
		}
		reportRate(b, denseShape("NN", n, n, n))
	})
}

// BenchmarkProductShapes times the products of typical models on one thread.
func BenchmarkProductShapes(b *testing.B) {
	run := func(group, layout string, m, n, k int) {
		b.Run(fmt.Sprintf("%s/%s%dx%dx%d", group, layout, m, n, k), func(b *testing.B) {
			benchmarkProduct[float32](b, denseShape(layout, m, n, k), 1)
		})
	}
	for _, layer := range []struct {
		group          string
		batch, in, out int
	}{
		{"tiny", 4, 4, 4}, {"tiny", 32, 64, 32}, {"tiny", 32, 32, 10},
		{"medium", 128, 784, 128}, {"medium", 64, 256, 128}, {"medium", 64, 128, 10},
		{"large", 512, 2048, 1024}, {"large", 512, 2048, 10},
		{"column", 569, 30, 1}, {"column", 209, 12288, 1}, {"column", 8, 12288, 1}, {"column", 100000, 20, 1},
		{"row", 1, 784, 256}, {"row", 1, 256, 128}, {"row", 1, 128, 10},
		{"odd", 7, 100, 37}, {"odd", 1000, 100, 37}, {"odd", 1000, 37, 3}, {"odd", 16, 2048, 2048},
	} {
		run(layer.group, "NT", layer.batch, layer.out, layer.in)
		run(layer.group, "NN", layer.batch, layer.in, layer.out)
		run(layer.group, "TN", layer.out, layer.in, layer.batch)
	}
}

// BenchmarkProductWithZeros counts the terms that are skipped too, so it can pass the peak.
func BenchmarkProductWithZeros(b *testing.B) {
	for _, s := range []productShape{denseShape("NN", 1024, 1024, 1024), denseShape("TN", 128, 784, 128)} {
		for _, zeros := range []float64{0, 0.35, 0.5, 0.9} {
			b.Run(fmt.Sprintf("%dx%dx%d/%v", s.m, s.n, s.k, zeros), func(b *testing.B) {
				eachISA(b, func(b *testing.B) { benchmarkWithZeros[float32](b, s, 1, zeros) })
			})
		}
	}
}

func BenchmarkPlanProduct(b *testing.B) {
	for b.Loop() {
		PlanProduct(Single, 32, 10, 32, Strides{32, 1}, Strides{1, 32})
	}
}

package lsq

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/adjoint/adjoint/internal/kernel"
)

const (
	// blockRows keeps a block of a few columns in the first-level cache.
	blockRows = 512
	// Rows are split into groups by their number alone, so that the result does not depend on
	// the number of threads.
	leastGroupRows = 16 * blockRows
	mostGroups     = 32
)

// triangle returns the square R of the QR factorisation of a tall matrix, given by columns.
// It takes the rows a block at a time, and never forms Q or squares the condition number.
func triangle(columns [][]float64) *mat.Dense {
	job := &triangleJob{columns, make([]*folder, min(max(len(columns[0])/leastGroupRows, 1), mostGroups))}
	kernel.Parallel(job, min(kernel.Threads(), len(job.groups)))
	all := job.groups[0]
	for _, group := range job.groups[1:] {
		all.fold(func(j int) []float64 { return mat.Col(nil, j, group.r) })
	}
	return all.r
}

type triangleJob struct {
	columns [][]float64
	groups  []*folder
}

func (t *triangleJob) Do(share, shares int) {
	rows := len(t.columns[0])
	groupRows := (rows + len(t.groups) - 1) / len(t.groups)
	for group := share; group < len(t.groups); group += shares {
		f := newFolder(len(t.columns), min(rows, blockRows))
		for lo, end := group*groupRows, min((group+1)*groupRows, rows); lo < end; lo += blockRows {
			hi := min(lo+blockRows, end)
			f.fold(func(j int) []float64 { return t.columns[j][lo:hi] })
		}
		t.groups[group] = f
	}
}

// A folder holds the triangle of the rows so far, and room for the next block of rows.
type folder struct {
	r     *mat.Dense
	block [][]float64 // by columns
}

func newFolder(width, rows int) *folder {
	f := &folder{r: mat.NewDense(width, width, nil)}
	f.block = slices.Collect(slices.Chunk(kernel.Aligned[float64](width*max(rows, width)), max(rows, width)))
	return f
}

// fold takes in more rows, by one Householder reflection for each column. LAPACK's general
// routine takes twice as long, mostly to guard each norm against overflow.
func (f *folder) fold(column func(j int) []float64) {
	for j := range f.block {
		f.block[j] = append(f.block[j][:0], column(j)...)
	}
	for k, v := range f.block {
		below := math.Sqrt(floats.Dot(v, v))
		row := f.r.RawRowView(k)
		unit := 1.0
		if !(below > 1e-100 && below < 1e100) { // products with v might leave the range of a float
			if unit = floats.Norm(v, 2); unit == 0 {
				continue
			}
			for i := range v {
				v[i] /= unit
			}
			below = unit
		}
		// The reflection's vector is (head, unit × v), and its square is -2 × diagonal × head.
		diagonal := -math.Copysign(math.Hypot(row[k], below), row[k])
		head := row[k] - diagonal
		for j := k + 1; j < len(row); j++ {
			change := (row[j] + floats.Dot(v, f.block[j])*(unit/head)) * (head / diagonal)
			row[j] += change
			floats.AddScaled(f.block[j], change*(unit/head), v)
		}
		row[k] = diagonal
	}
}

package lsq

import (
	"gonum.org/v1/gonum/lapack/gonum"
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
	width := len(columns)
	job := &triangleJob{columns, make([]*folder, min(max(len(columns[0])/leastGroupRows, 1), mostGroups))}
	kernel.Parallel(job, min(kernel.Threads(), len(job.groups)))
	all := job.groups[0]
	for _, group := range job.groups[1:] {
		all.fold(width, group.column)
	}
	r := mat.NewDense(width, width, nil)
	for j := range width {
		r.SetCol(j, all.column(j))
	}
	return r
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
			f.fold(hi-lo, func(j int) []float64 { return t.columns[j][lo:hi] })
		}
		t.groups[group] = f
	}
}

// A folder holds the triangle of the rows so far, with room below it for the next block. It
// is stored by columns, which makes its QR the LQ of a row-major matrix.
type folder struct {
	width, stride     int
	matrix, tau, work []float64
}

func newFolder(width, rows int) *folder {
	stride := width + max(rows, width)
	return &folder{width, stride, make([]float64, width*stride), make([]float64, width), make([]float64, width)}
}

func (f *folder) column(j int) []float64 { return f.matrix[j*f.stride:][:f.width] }

func (f *folder) fold(rows int, column func(j int) []float64) {
	for j := range f.width {
		copy(f.matrix[j*f.stride+f.width:], column(j))
	}
	gonum.Implementation{}.Dgelq2(f.width, f.width+rows, f.matrix, f.stride, f.tau, f.work)
	for j := range f.width {
		clear(f.column(j)[j+1:])
	}
}

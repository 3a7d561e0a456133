package program

import (
	"math"

	"github.com/adjoint/adjoint/internal/kernel"
)

// lineStep runs the instructions that plain Go handles, one position of the first axis at a time.
type lineStep[T kernel.Float] lineSpec

type lineSpec struct {
	in      instr
	routine *lineRoutine
	dst     place
	args    []place
	way     way
	unit    int // positions of the cut axis in one row
}

// lineRoutine runs one kind of instruction, in either precision. The method that adds such an
// instruction enters its routine in the list, so a binary holds only the routines that it can reach.
type lineRoutine struct {
	single func(s *lineStep[float32], w *worker[float32], lo, hi int)
	double func(s *lineStep[float64], w *worker[float64], lo, hi int)
}

func (m *stepMaker) line(line *lineSpec, at id, s split) {
	in := &m.list.instrs[at]
	*line = lineSpec{*in, &m.list.routines[in.kind], m.place(at, 0, in.size/s.rows), m.places.take(len(in.args)), s.way, in.extent(s.way) / s.rows}
	if s.way == byColumns {
		line.dst.stride = line.unit
	}
	for i := range in.args {
		line.args[i] = m.argPlace(in, s, i)
	}
}

func (s *lineStep[T]) Run(t *thread, lo, hi int) {
	w := workerOf[T](t)
	run, ok := any(s.routine.single).(func(*lineStep[T], *worker[T], int, int))
	if !ok {
		run = any(s.routine.double).(func(*lineStep[T], *worker[T], int, int))
	}
	run(s, w, lo, hi)
}

// rows returns the result and the first argument from row lo on, and the positions up to row hi.
func (s *lineStep[T]) rows(w *worker[T], lo, hi int) (dst, src []T, count int) {
	if len(s.args) > 0 {
		src = w.slice(s.args[0], lo)
	}
	return w.slice(s.dst, lo), src, (hi - lo) * s.unit
}

func (s *lineStep[T]) positions(w *worker[T], lo, hi int) {
	dst, _, count := s.rows(w, lo, hi)
	for i := range count {
		dst[i] = T(lo*s.unit + i)
	}
}

func (s *lineStep[T]) uniform(w *worker[T], lo, hi int) {
	dst, _, count := s.rows(w, lo, hi)
	fillUniform(dst[:count], w.frame.draws.key(s.in.n), lo*s.unit)
}

func (s *lineStep[T]) cumSum(w *worker[T], lo, hi int) {
	dst, src, count := s.rows(w, lo, hi)
	n, inner := s.in.shape[1].Size, s.in.shape[2].Size
	reserve(&w.wide, inner)
	sums := w.wide[:inner]
	for range count {
		if inner == 1 {
			sum := 0.0
			for i, v := range src[:n] {
				sum += float64(v)
				dst[i] = T(sum)
			}
			dst, src = dst[n:], src[n:]
			continue
		}
		clear(sums)
		for range n {
			for c, v := range src[:inner] {
				sums[c] += float64(v)
				dst[c] = T(sums[c])
			}
			dst, src = dst[inner:], src[inner:]
		}
	}
}

// root goes back to the elements only for a sum that overflowed, or that is small enough for
// underflow to have cost it digits.
func (s *lineStep[T]) root(w *worker[T], lo, hi int) {
	dst, elements, count := s.rows(w, lo, hi)
	dst, sums := dst[:count*s.in.shape[0].Stride], w.slice(s.args[1], lo)
	least, n, inner := 0x1p-960, s.in.args[0].Dims[1].Size, s.in.shape[2].Size
	if bytesOf[T]() == 4 {
		least = 0x1p-90
	}
	for i := range dst {
		if sum := float64(sums[i]); sum >= least && sum <= math.MaxFloat64 {
			dst[i] = T(math.Sqrt(sum))
		} else {
			dst[i] = T(scaledLength(elements[i/inner*n*inner+i%inner:][:(n-1)*inner+1], inner))
		}
	}
}

func scaledLength[T kernel.Float](line []T, stride int) float64 {
	scale, sum := 0.0, 0.0
	for i := 0; i < len(line); i += stride {
		if v := math.Abs(float64(line[i])); v > scale || math.IsNaN(v) {
			scale = v
		}
	}
	if !(scale > 0 && scale <= math.MaxFloat64) {
		return scale
	}
	for i := 0; i < len(line); i += stride {
		v := float64(line[i]) / scale
		sum += v * v
	}
	return scale * math.Sqrt(sum)
}

func (s *lineStep[T]) argMax(w *worker[T], lo, hi int) {
	dst, src, count := s.rows(w, lo, hi)
	n, inner := s.in.args[0].Dims[1].Size, s.in.shape[2].Size
	reserve(&w.spare, inner)
	greatest := w.spare[:inner]
	isIt := func(v, greatest T) bool { return v == greatest || math.IsNaN(float64(v)) }
	for o := range count {
		block, found := src[o*n*inner:][:n*inner], dst[o*inner:][:inner]
		if inner == 1 {
			kernel.ReduceRows(kernel.Max, greatest, block, 1, n)
			i := 0
			for !isIt(block[i], greatest[0]) {
				i++
			}
			found[0] = encode[T](i)
			continue
		}
		kernel.ReduceColumns(kernel.Max, greatest, block, n, inner, inner)
		for i := n - 1; i >= 0; i-- {
			for c, v := range block[i*inner:][:inner] {
				if isIt(v, greatest[c]) {
					found[c] = encode[T](i)
				}
			}
		}
	}
}

func (s *lineStep[T]) toFloat(w *worker[T], lo, hi int) {
	dst, src, count := s.rows(w, lo, hi)
	for i := range dst[:count] {
		v := decode(src[i])
		if s.in.n > 0 && (v < 0 || v >= s.in.n) {
			w.fail("labels", "label %d is not one of the %d classes 0 to %d", v, s.in.n, s.in.n-1)
		}
		dst[i] = T(v)
	}
}

func (s *lineStep[T]) toInt(w *worker[T], lo, hi int) {
	dst, src, count := s.rows(w, lo, hi)
	for i := range dst[:count] {
		v := float64(src[i])
		if v != math.Trunc(v) || math.Abs(v) > math.MaxInt32 {
			w.fail("to_int", "%v is not a whole number that fits an int32", src[i])
			v = 0
		}
		dst[i] = encode[T](int(v))
	}
}

func (s *lineStep[T]) pointwise(w *worker[T], lo, hi int) {
	dst := w.slice(s.dst, lo)[:(hi-lo)*s.unit]
	defer w.catch()
	reserve(&w.wide, len(s.args))
	f, args := s.in.function.(PointFunction), w.wide[:len(s.args)]
	for i := range dst {
		for j, p := range s.args {
			args[j] = float64(w.slice(p, lo)[i])
		}
		dst[i] = T(f.At(args))
	}
}

// opaque hands the function copies, so that it cannot change a recorded value.
func (s *lineStep[T]) opaque(w *worker[T], lo, _ int) {
	dst := w.slice(s.dst, lo)[:s.in.size]
	defer w.catch()
	size := len(dst)
	for _, x := range s.in.args {
		size += x.Size()
	}
	reserve(&w.wide, size)
	result, rest := w.wide[:len(dst):len(dst)], w.wide[len(dst):]
	clear(result)
	w.lists = w.lists[:0]
	for i, x := range s.in.args {
		n := x.Size()
		convert(rest, w.slice(s.args[i], 0)[:n])
		w.lists, rest = append(w.lists, rest[:n:n]), rest[n:]
	}
	s.in.function.(ArrayFunction).Fill(result, w.lists)
	convert(dst, result)
}

package program

import (
	"math"

	"github.com/adjoint/adjoint/internal/kernel"
)

// lineStep runs the instructions that plain Go handles, one position of the first axis at a time.
type lineStep struct {
	in      instr
	routine lineRoutine
	dst     place
	args    []place
	way     way
	unit    int // positions of the cut axis in one row
}

// lineRoutine runs one kind of instruction. The method that adds such an instruction enters its
// routine in the list, so a binary holds only the routines that it can reach.
type lineRoutine func(s *lineStep, t *thread, lo, hi int)

func (l *List) enter(k kind, inSingle, inDouble lineRoutine) {
	if l.routines[k] = inDouble; l.precision == single {
		l.routines[k] = inSingle
	}
}

func (m *stepMaker) line(line *lineStep, at id, s split) {
	in := &m.list.instrs[at]
	*line = lineStep{*in, m.list.routines[in.kind], m.place(at, 0, in.size/s.rows), m.places.take(len(in.args)), s.way, in.extent(s.way) / s.rows}
	if s.way == byColumns {
		line.dst.stride = line.unit
	}
	for i := range in.args {
		line.args[i] = m.argPlace(in, s, i)
	}
}

func (s *lineStep) Run(t *thread, lo, hi int) { s.routine(s, t, lo, hi) }

// rowsOf returns the result and the first argument from row lo on, and the positions up to row hi.
func rowsOf[T kernel.Float](s *lineStep, t *thread, lo, hi int) (dst, src []T, count int) {
	if len(s.args) > 0 {
		src = slice[T](t, s.args[0], lo)
	}
	return slice[T](t, s.dst, lo), src, (hi - lo) * s.unit
}

func runPositions[T kernel.Float](s *lineStep, t *thread, lo, hi int) {
	dst, _, count := rowsOf[T](s, t, lo, hi)
	for i := range count {
		dst[i] = T(lo*s.unit + i)
	}
}

func runUniform[T kernel.Float](s *lineStep, t *thread, lo, hi int) {
	dst, _, count := rowsOf[T](s, t, lo, hi)
	fillUniform(dst[:count], t.frame.draws.key(s.in.n), lo*s.unit)
}

func runCumSum[T kernel.Float](s *lineStep, t *thread, lo, hi int) {
	dst, src, count := rowsOf[T](s, t, lo, hi)
	n, inner := s.in.shape[1].Size, s.in.shape[2].Size
	sums := scratchOf[float64](&t.wide, inner)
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

// runRoot goes back to the elements only for a sum that overflowed, or that is small enough for
// underflow to have cost it digits.
func runRoot[T kernel.Float](s *lineStep, t *thread, lo, hi int) {
	dst, elements, count := rowsOf[T](s, t, lo, hi)
	dst, sums := dst[:count*s.in.shape[0].Stride], slice[T](t, s.args[1], lo)
	least, n, inner := 0x1p-960, s.in.args[0].Dims[1].Size, s.in.shape[2].Size
	if kernel.PrecisionOf[T]() == kernel.Single {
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

func runArgMax[T kernel.Float](s *lineStep, t *thread, lo, hi int) {
	dst, src, count := rowsOf[T](s, t, lo, hi)
	n, inner := s.in.args[0].Dims[1].Size, s.in.shape[2].Size
	greatest := scratchOf[T](&t.spare, inner)
	isIt := func(v, greatest T) bool { return v == greatest || math.IsNaN(float64(v)) }
	for o := range count {
		block, found := src[o*n*inner:][:n*inner], dst[o*inner:][:inner]
		if inner == 1 {
			kernel.ReduceRows(kernel.Max, kernel.FloatsOf(greatest), kernel.FloatsOf(block), 1, n)
			i := 0
			for !isIt(block[i], greatest[0]) {
				i++
			}
			found[0] = encode[T](i)
			continue
		}
		kernel.ReduceColumns(kernel.Max, kernel.FloatsOf(greatest), kernel.FloatsOf(block), n, inner, inner)
		for i := n - 1; i >= 0; i-- {
			for c, v := range block[i*inner:][:inner] {
				if isIt(v, greatest[c]) {
					found[c] = encode[T](i)
				}
			}
		}
	}
}

func runToFloat[T kernel.Float](s *lineStep, t *thread, lo, hi int) {
	dst, src, count := rowsOf[T](s, t, lo, hi)
	for i := range dst[:count] {
		v := decode(src[i])
		if s.in.n > 0 && (v < 0 || v >= s.in.n) {
			t.fail("labels", "label %d is not one of the %d classes 0 to %d", v, s.in.n, s.in.n-1)
		}
		dst[i] = T(v)
	}
}

func runToInt[T kernel.Float](s *lineStep, t *thread, lo, hi int) {
	dst, src, count := rowsOf[T](s, t, lo, hi)
	for i := range dst[:count] {
		v := float64(src[i])
		if v != math.Trunc(v) || math.Abs(v) > math.MaxInt32 {
			t.fail("to_int", "%v is not a whole number that fits an int32", src[i])
			v = 0
		}
		dst[i] = encode[T](int(v))
	}
}

func runPointwise(s *lineStep, t *thread, lo, hi int) {
	dst := t.from(s.dst, lo).Upto((hi - lo) * s.unit)
	defer t.catch()
	f, args := s.in.function.(PointFunction), scratchOf[float64](&t.wide, len(s.args))
	sources := make([]memory, 0, UsualRank)
	for _, p := range s.args {
		sources = append(sources, t.from(p, lo))
	}
	for i := range dst.Len() {
		for j, source := range sources {
			args[j] = source.At(i)
		}
		dst.Set(i, f.At(args))
	}
}

// runOpaque hands the function copies, so that it cannot change a recorded value.
func runOpaque(s *lineStep, t *thread, lo, _ int) {
	defer t.catch()
	size := s.in.size
	for _, x := range s.in.args {
		size += x.Size()
	}
	wide := scratchOf[float64](&t.wide, size)
	result, rest := wide[:s.in.size:s.in.size], wide[s.in.size:]
	clear(result)
	t.lists = t.lists[:0]
	for i, x := range s.in.args {
		n := x.Size()
		convertMemory(kernel.FloatsOf(rest), t.from(s.args[i], 0).Upto(n))
		t.lists, rest = append(t.lists, rest[:n:n]), rest[n:]
	}
	s.in.function.(ArrayFunction).Fill(result, t.lists)
	convertMemory(t.from(s.dst, lo), kernel.FloatsOf(result))
}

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

func isNaN[T Float](x T) bool { return math.IsNaN(float64(x)) }

// sameBits compares as == does, but tells the zeros apart and lets NaN equal NaN.
func sameBits[T Float](a, b T) bool {
	return a == b && math.Signbit(float64(a)) == math.Signbit(float64(b)) || isNaN(a) && isNaN(b)
}

func requireSameBits[T Float](t *testing.T, want, got []T, context ...any) {
	t.Helper()
	for i := range want {
		if !sameBits(want[i], got[i]) {
			require.Failf(t, "elements differ", "element %d is %v, not %v, for %v", i, got[i], want[i], context)
		}
	}
}

// atEdge returns n elements from the start or the end of guarded memory.
func atEdge[T Float](memory []T, n int, end bool) []T {
	if end {
		return memory[len(memory)-n:]
	}
	return memory[:n:n]
}

func randomize[T Float](random *rand.Rand, data []T) {
	for i := range data {
		data[i] = T(random.IntN(2048)-1024) / 256
	}
}

// byElement is Run by its definition. Only ops that are not exact go through the
// machine, and they do so one element at a time.
func byElement[T Float](routine []Step, operands []Operand, rows, cols int) {
	var m Machine
	var temps [MaxTemps]T
	for i := range rows * cols {
		var acc T
		for _, s := range routine {
			x := &temps[s.slot%MaxTemps]
			if s.source != Temp {
				x = &Elements[T](operands[s.slot].Data)[i/cols*operands[s.slot].RowStride+i%cols*int(1-s.source)]
			}
			pair := []T{acc, *x}
			if s.action == applySwapped {
				slices.Reverse(pair)
			}
			alone := func(step Step) T {
				m.Run([]Step{Load(Vector, 0), step, Store(Vector, 0)}, []Operand{{Data: FloatsOf(pair)}, {Data: FloatsOf(pair[1:])}}, 1, 1)
				return pair[0]
			}
			switch {
			case s.action == load:
				acc = *x
			case s.action == store:
				*x = acc
			case s.op >= Or && s.op.Binary():
				acc = alone(Binary(s.op, Vector, 1))
			case s.op > Sqrt:
				acc = alone(s)
			default:
				acc = T(s.op.At(float64(pair[0]), float64(pair[1])))
			}
		}
	}
}

// A grid holds the operands of test routines, against guard pages. Operand 0 is read
// and written, 1 is a matrix or a repeated row, and 2 is a column or a constant.
type grid[T Float] struct {
	random *rand.Rand
	memory [3][]T
	m      Machine
}

func newGrid[T Float](t *testing.T, n int) *grid[T] {
	return &grid[T]{random: rand.New(rand.NewPCG(2, 3)), memory: [3][]T{guarded[T](t, n), guarded[T](t, n), guarded[T](t, n)}}
}

func (g *grid[T]) check(t *testing.T, routine []Step, rows, cols int) {
	t.Helper()
	var got, want []Operand
	end := g.random.IntN(4) > 0
	for i, stride := range []int{cols + g.random.IntN(2), cols * g.random.IntN(2), g.random.IntN(3)} {
		data := atEdge(g.memory[i], (rows-1)*stride+[]int{cols, cols, 1}[i], end)
		randomize(g.random, data)
		data[g.random.IntN(len(data))] = -1e20 // which the sine declines
		got, want = append(got, Operand{FloatsOf(data), stride}), append(want, Operand{FloatsOf(slices.Clone(data)), stride})
	}
	g.m.Run(routine, got, rows, cols)
	byElement[T](routine, want, rows, cols)
	for i := range got {
		requireSameBits(t, Elements[T](want[i].Data), Elements[T](got[i].Data), routine, rows, cols)
	}
}

func testEveryStep[T Float](t *testing.T) {
	var steps []Step
	for source, slot := range map[Source]int{Vector: 1, Splat: 2, Temp: MaxTemps - 1} {
		steps = append(steps, Load(source, slot))
		for op := range firstUnary {
			steps = append(steps, Binary(op, source, slot), Swapped(op, source, slot))
		}
	}
	for op := firstUnary; op < opCount; op++ {
		steps = append(steps, Unary(op))
	}
	for _, step := range append(steps, Store(Vector, 0)) {
		if step.source == Vector {
			steps = append(steps, step.Streaming())
		}
	}
	steps = append(steps, StoreAway(0))
	slices.SortFunc(steps, func(a, b Step) int { return int(a.code) - int(b.code) })
	g := newGrid[T](t, 2000)
	for _, step := range steps {
		routine := []Step{Load(Vector, 1), Store(Temp, MaxTemps-1), Load(Vector, 0), step, Store(Vector, 0)}
		for _, shape := range [][2]int{{2, 133}, {9, 3}, {8, 5}, {8, 2}, {17, 7}, {8, 19}} {
			g.check(t, routine, shape[0], shape[1])
		}
	}
}

func testEveryShape[T Float](t *testing.T) {
	routine := []Step{
		Load(Splat, 2), Swapped(Sub, Vector, 0), Store(Temp, 0), Binary(Max, Vector, 1), Binary(Mul, Vector, 1),
		Binary(Min, Splat, 2), Binary(Add, Temp, 0), Store(Vector, 0),
	}
	g := newGrid[T](t, 4*longestSweep)
	for cols := 1; cols <= 270; cols++ {
		g.check(t, routine, 1, cols)
		g.check(t, routine, 2+cols%9, cols)
	}
	for rows := 1; rows <= 25; rows++ {
		for cols := 1; cols <= 17; cols++ {
			g.check(t, routine, rows, cols)
		}
	}
	for _, shape := range [][2]int{{2, longestSweep + 131}, {longestSweep/3 + 11, 3}, {11, longestSweep/8 + 1}} {
		g.check(t, routine, shape[0], shape[1])
	}
}

// Rows whose length is odd start at every alignment, and only some can bypass the caches.
func testStoringAway[T Float](t *testing.T) {
	g := newGrid[T](t, 6000)
	for _, shape := range [][2]int{{1, 1024}, {20, 257}} {
		g.check(t, []Step{Load(Vector, 1), Binary(Add, Splat, 2), StoreAway(0), Unary(Sin)}, shape[0], shape[1])
	}
}

func testResumingAfterGo[T Float](t *testing.T) {
	routine := []Step{
		Load(Vector, 1), Store(Temp, 3), Unary(Sin), Binary(Add, Vector, 0), Store(Vector, 0), Unary(Lgamma),
		Binary(Add, Temp, 3), Store(Vector, 0), Unary(Cos),
	}
	g := newGrid[T](t, 6000)
	for _, shape := range [][2]int{{1, 1}, {1, 300}, {19, 277}} {
		g.check(t, routine, shape[0], shape[1])
	}
}

func TestMachine(t *testing.T) {
	eachISA(t, func(t *testing.T) {
		t.Run("storing away/float32", testStoringAway[float32])
		t.Run("storing away/float64", testStoringAway[float64])
		t.Run("every step/float32", testEveryStep[float32])
		t.Run("every step/float64", testEveryStep[float64])
		t.Run("every shape/float32", testEveryShape[float32])
		t.Run("every shape/float64", testEveryShape[float64])
		t.Run("resuming/float32", testResumingAfterGo[float32])
		t.Run("resuming/float64", testResumingAfterGo[float64])
	})
}

func TestMachineRefusesToReachOutsideAnOperand(t *testing.T) {
	eachISA(t, func(t *testing.T) {
		data := Single.Zeros(100)
		for name, operands := range map[string][]Operand{
			"short matrix":    {{data.Upto(11), 4}, {data, 1}},
			"short column":    {{data, 4}, {data.Upto(2), 1}},
			"negative stride": {{data.From(50), -4}, {data, 1}},
			"two precisions":  {{data, 4}, {Double.Zeros(3), 1}},
			"missing operand": {{data, 4}},
		} {
			assert.Panics(t, func() { new(Machine).Run([]Step{Load(Splat, 1), Store(Vector, 0)}, operands, 3, 4) }, name)
		}
	})
}

func TestSelectionMovesBitsUnchanged(t *testing.T) {
	eachISA(t, func(t *testing.T) {
		const signaling, subnormal = 0xff800001, 7
		data := []float32{1, 0, math.Float32frombits(signaling), math.Float32frombits(subnormal)}
		new(Machine).Run([]Step{
			Load(Vector, 0), Binary(Keep, Splat, 1), Store(Temp, 0),
			Load(Vector, 0), Binary(Drop, Splat, 2), Binary(Or, Temp, 0), Store(Vector, 0),
		}, []Operand{{Data: FloatsOf(data)}, {Data: FloatsOf(data[2:])}, {Data: FloatsOf(data[3:])}}, 1, 2)
		assert.Equal(t, []uint64{signaling, subnormal}, []uint64{bitsOf(&data[0]), bitsOf(&data[1])})
	})
}

func TestLongestRoutine(t *testing.T) {
	eachISA(t, func(t *testing.T) {
		m, operands := new(Machine), make([]Operand, MaxOperands)
		operands[0].Data, operands[MaxOperands-1].Data = FloatsOf([]float64{0}), FloatsOf([]float64{1})
		additions := slices.Repeat([]Step{Binary(Add, Splat, MaxOperands-1)}, MaxSteps-2)
		routine := slices.Concat([]Step{Load(Vector, 0)}, additions, []Step{Store(Vector, 0)})
		m.Run(routine, operands, 1, 1)
		assert.Equal(t, []float64{MaxSteps - 2}, Elements[float64](operands[0].Data))
		assert.Panics(t, func() { m.Run(append(routine, Unary(Neg)), operands, 1, 1) })
	})
}

func TestMalformedStepsPanic(t *testing.T) {
	for i, build := range []func(){
		func() { Load(Temp, MaxTemps) },
		func() { Load(Vector, MaxOperands) },
		func() { Load(Splat, -1) },
		func() { Store(Splat, 0) },
		func() { Unary(Add) },
		func() { Unary(opCount) },
		func() { Binary(Exp, Vector, 0) },
		func() { Swapped(Exp, Vector, 0) },
	} {
		assert.Panics(t, build, fmt.Sprint(i))
	}
}

func TestMachineDoesNotAllocate(t *testing.T) {
	eachISA(t, func(t *testing.T) {
		m, data := new(Machine), make([]float64, 10)
		assert.Zero(t, testing.AllocsPerRun(10, func() {
			m.Run([]Step{Load(Vector, 0), Unary(Exp), Store(Vector, 0)}, []Operand{{Data: FloatsOf(data)}}, 1, len(data))
		}))
	})
}

package program

import (
	"math"
	"slices"

	"github.com/adjoint/adjoint/internal/kernel"
)

// BroadcastShape widens shape so that it also covers dims, by NumPy's rule, if it can.
func BroadcastShape(shape []int, dims []Dim) ([]int, bool) {
	for len(shape) < len(dims) {
		shape = append(shape, 0)
		copy(shape[1:], shape)
		shape[0] = 1
	}
	tail := shape[len(shape)-len(dims):]
	for i, d := range dims {
		if tail[i] == 1 {
			tail[i] = d.Size
		} else if d.Size != 1 && d.Size != tail[i] {
			return shape, false
		}
	}
	return shape, true
}

// Elementwise applies op to one or two arguments, which it broadcasts together.
func (l *List) Elementwise(op kernel.Op, args ...Ref) Ref {
	if result, ok := l.plainElementwise(op, args); ok {
		return result
	}
	shape := args[0].Shape()
	if len(args) == 2 {
		shape, _ = BroadcastShape(shape, args[1].Dims)
		if simpler, ok := l.simplify(op, args[0], args[1]); ok {
			return l.stretch(simpler, shape)
		}
	}
	if slices.Contains(shape, 0) {
		return l.Fill(0, shape)
	}
	var operands [2]Ref
	repeats := len(shape) > 0
	for i, x := range args {
		operands[i], repeats = x, repeats && x.isUniform()
	}
	if repeats {
		operands[0].Dims, operands[1].Dims = nil, nil
		return l.Broadcast(l.Elementwise(op, operands[:len(args)]...), shape)
	}
	a, isConstant := l.constantOf(args[0])
	if b, too := l.constantOf(args[len(args)-1]); isConstant && too {
		return l.Constant(op.At(a, b))
	}
	return l.addElementwise(op, shape, operands[:len(args)])
}

// plainElementwise is the short way for the usual arguments: contiguous ones of one shape, and scalars.
func (l *List) plainElementwise(op kernel.Op, args []Ref) (Ref, bool) {
	a, b := args[0], args[len(args)-1]
	dims := a.Dims
	if len(dims) == 0 {
		dims = b.Dims
	} else if len(b.Dims) > 0 && !slices.Equal(dims, b.Dims) {
		return Ref{}, false
	}
	stride := 1
	for i := len(dims) - 1; i >= 0; i-- {
		if dims[i].Size < 2 || dims[i].Stride != stride {
			return Ref{}, false
		}
		stride *= dims[i].Size
	}
	if stride == 1 {
		return Ref{}, false
	}
	if len(args) == 2 {
		if simpler, ok := l.simplify(op, a, b); ok {
			return l.stretch(simpler, Ref{Dims: dims}.Shape()), true
		}
	}
	in, result := l.add(elementwise, dims, args...)
	in.op = op
	for i := range in.args {
		if x := &in.args[i]; len(x.Dims) == 0 {
			x.Dims = l.dims.take(len(dims))
			for axis, d := range dims {
				x.Dims[axis] = Dim{Size: d.Size}
			}
		}
	}
	return result, true
}

// addElementwise appends the instruction as it is asked for. It overwrites args.
func (l *List) addElementwise(op kernel.Op, shape []int, args []Ref) Ref {
	for i, x := range args {
		args[i] = l.stretch(x, shape)
		dims := l.squeeze(args[i].Dims)
		// The machine reads rows that are contiguous or one repeated element.
		if len(dims) > 0 && (dims[len(dims)-1].Stride > 1 || x.runsBackward()) {
			args[i] = l.stretch(l.contiguous(x), shape)
			dims = l.squeeze(args[i].Dims)
		}
		args[i].Dims = dims
	}
	dims := l.RowMajor(shape...)
	in, result := l.add(elementwise, l.squeeze(dims), args...)
	in.op, result.Dims = op, dims
	return result
}

// stretch is Broadcast, but free when x has the shape already.
func (l *List) stretch(x Ref, shape []int) Ref {
	if slices.EqualFunc(x.Dims, shape, func(d Dim, size int) bool { return d.Size == size }) {
		return x
	}
	return l.Broadcast(x, shape)
}

func (l *List) constantOf(x Ref) (float64, bool) {
	in := &l.instrs[x.base]
	return in.value, in.kind == constant
}

func (l *List) is(x Ref, value float64) bool {
	v, ok := l.constantOf(x)
	return ok && math.Float64bits(v) == math.Float64bits(value)
}

// maySimplify reports whether an instruction is a constant of the sort that simplify looks for.
func (in *instr) maySimplify() bool {
	return in.kind == constant && math.Abs(in.value) <= 4 && 2*in.value == float64(int(2*in.value))
}

// simplify returns a cheaper equal of op(a, b) that holds for every value, NaN and -0 included. A
// small power may differ by rounding.
func (l *List) simplify(op kernel.Op, a, b Ref) (Ref, bool) {
	switch {
	case op == kernel.Mul && l.is(a, 1), op == kernel.Or && l.is(a, 0):
		return l.alias(b), true
	case (op == kernel.Mul || op == kernel.Div || op == kernel.Pow) && l.is(b, 1), op == kernel.Or && l.is(b, 0):
		return l.alias(a), true
	case op == kernel.Mul && a.equal(b):
		return l.Elementwise(kernel.Square, a), true
	case op == kernel.Pow:
		if exponent, known := l.constantOf(b); known {
			return l.smallPower(a, exponent)
		}
	case op == kernel.Keep || op == kernel.Drop:
		condition, known := l.constantOf(a)
		if l.is(b, 0) || known && op.At(condition, 1) == 0 {
			return l.Constant(0), true
		}
		if known {
			return l.alias(b), true
		}
	}
	return Ref{}, false
}

func (l *List) smallPower(x Ref, exponent float64) (Ref, bool) {
	switch exponent {
	case 0:
		return l.Constant(1), true
	case 2:
		return l.Elementwise(kernel.Square, x), true
	case 3:
		return l.Elementwise(kernel.Mul, l.Elementwise(kernel.Square, x), x), true
	case 4:
		return l.Elementwise(kernel.Square, l.Elementwise(kernel.Square, x)), true
	case -1:
		return l.Elementwise(kernel.Div, l.Constant(1), x), true
	case -2, -3:
		return l.smallPower(l.Elementwise(kernel.Div, l.Constant(1), x), -exponent)
	case 0.5:
		// Unlike a root, a power is positive at -0 and at -Inf.
		isLowest := l.Elementwise(kernel.Equal, x, l.Constant(math.Inf(-1)))
		root := l.Elementwise(kernel.Sqrt, l.Elementwise(kernel.Drop, isLowest, x))
		return l.Elementwise(kernel.Add, root, l.Elementwise(kernel.Keep, isLowest, l.Constant(math.Inf(1)))), true
	case -0.5:
		root, _ := l.smallPower(x, 0.5)
		return l.smallPower(root, -1)
	}
	return Ref{}, false
}

// alias lets x stand for a computed value. A variable is copied, as it would go stale where that value would not.
func (l *List) alias(x Ref) Ref {
	if l.instrs[x.base].kind == variable {
		return l.Elementwise(kernel.Identity, x)
	}
	return x
}

// Pointwise calls f on each element of the arguments, which it broadcasts together.
func (l *List) Pointwise(f PointFunction, args []Ref) Ref {
	shape := make([]int, 0, UsualRank)
	for _, x := range args {
		shape, _ = BroadcastShape(shape, x.Dims)
	}
	l.routines[pointwise] = runPointwise
	in, result := l.eachElement(pointwise, shape, args...)
	in.function = f
	return result
}

// ToFloat converts integers to numbers. If bound > 0, each must lie in [0, bound).
func (l *List) ToFloat(x Ref, bound int) Ref {
	l.enter(toFloat, runToFloat[float32], runToFloat[float64])
	in, result := l.eachElement(toFloat, x.Shape(), x)
	in.n = bound
	return result
}

// ToInt converts whole numbers to integers.
func (l *List) ToInt(x Ref) Ref {
	l.enter(toInt, runToInt[float32], runToInt[float64])
	in, result := l.eachElement(toInt, x.Shape(), x)
	in.integer = true
	return result
}

// Positions returns the numbers from 0 up to n.
func (l *List) Positions(n int) Ref {
	l.enter(positions, runPositions[float32], runPositions[float64])
	_, result := l.eachElement(positions, []int{n})
	return result
}

// Uniform returns random draw number n of a run, in [0, 1).
func (l *List) Uniform(n int, shape []int) Ref {
	l.enter(uniform, runUniform[float32], runUniform[float64])
	in, result := l.eachElement(uniform, shape)
	in.n = n
	return result
}

// eachElement appends an instruction that works on flat, contiguous arguments.
func (l *List) eachElement(k kind, shape []int, args ...Ref) (*instr, Ref) {
	dims := l.RowMajor(shape...)
	size := Ref{Dims: dims}.Size()
	if size == 0 {
		in, zero := l.add(constant, nil)
		return in, l.Broadcast(zero, shape)
	}
	flat := l.refs.take(len(args))
	for i, x := range args {
		flat[i] = l.Reshape(l.contiguous(l.stretch(x, shape)), size)
	}
	in, result := l.add(k, l.RowMajor(size), flat...)
	result.Dims = dims
	return in, result
}

package kernel

import (
	"math"
	"unsafe"
)

// runPlain is Run without assembly. Its accumulator is a slot of memory.
func (m *Machine) runPlain(p Precision, routine []Step, operands []Operand, rows, cols int) {
	if memory := FloatsOf(m.memory[:]).As(p, slotCount*slotLen); p == Single {
		plainMachine[float32](Elements[float32](memory)).run(routine, operands, rows, cols)
	} else {
		plainMachine[float64](Elements[float64](memory)).run(routine, operands, rows, cols)
	}
}

// plainMachine is a machine's memory.
type plainMachine[T Float] []T

func (m plainMachine[T]) run(routine []Step, operands []Operand, rows, cols int) {
	for row := range rows {
		for col := 0; col < cols; col += slotLen {
			acc := m.slot(resultSlot, min(slotLen, cols-col))
			for _, s := range routine {
				x := m.operand(s, operands, row, col, len(acc))
				switch {
				case s.action == load:
					copy(acc, x)
				case s.action == store:
					copy(x, acc)
				case s.action == applySwapped:
					eachPair(s.op, acc, x, acc)
				case s.op.Binary():
					eachPair(s.op, acc, acc, x)
				default:
					each(s.op, acc)
				}
			}
		}
	}
}

func (m plainMachine[T]) slot(i, n int) []T { return m[i*slotLen:][:n] }

func (m plainMachine[T]) operand(s Step, operands []Operand, row, col, n int) []T {
	if s.source == Temp {
		return m.slot(int(s.slot), n)
	}
	data := Elements[T](operands[s.slot].Data)[row*operands[s.slot].RowStride:]
	if s.source == Vector {
		return data[col : col+n]
	}
	splat := m.slot(operandSlot, n)
	fill(splat, data[0])
	return splat
}

func fill[T Float](dst []T, x T) {
	for i := range dst {
		dst[i] = x
	}
}

// eachPair sets dst[i] to op(a[i], b[i]).
func eachPair[T Float](op Op, dst, a, b []T) {
	a, b = a[:len(dst)], b[:len(dst)]
	switch op {
	case Add:
		for i := range dst {
			dst[i] = a[i] + b[i]
		}
	case Sub:
		for i := range dst {
			dst[i] = a[i] - b[i]
		}
	case Mul:
		for i := range dst {
			dst[i] = a[i] * b[i]
		}
	case Div:
		for i := range dst {
			dst[i] = a[i] / b[i]
		}
	case Max:
		for i := range dst {
			dst[i] = max(a[i], b[i])
		}
	case Min:
		for i := range dst {
			dst[i] = min(a[i], b[i])
		}
	case Keep, Drop:
		for i := range dst {
			kept := bitsOf(&b[i])
			if (a[i] == 0) == (op == Keep) {
				kept = 0
			}
			setBits(&dst[i], kept)
		}
	case Or:
		for i := range dst {
			setBits(&dst[i], bitsOf(&a[i])|bitsOf(&b[i]))
		}
	default:
		for i := range dst {
			dst[i] = T(op.At(float64(a[i]), float64(b[i])))
		}
	}
}

func bitsOf[T Float](x *T) uint64 {
	if PrecisionOf[T]() == Single {
		return uint64(*(*uint32)(unsafe.Pointer(x)))
	}
	return *(*uint64)(unsafe.Pointer(x))
}

func setBits[T Float](x *T, bits uint64) {
	if PrecisionOf[T]() == Single {
		*(*uint32)(unsafe.Pointer(x)) = uint32(bits)
	} else {
		*(*uint64)(unsafe.Pointer(x)) = bits
	}
}

// each sets x[i] to op(x[i]).
func each[T Float](op Op, x []T) {
	switch op {
	case Identity:
	case Neg:
		for i := range x {
			x[i] = -x[i]
		}
	case Square:
		for i := range x {
			x[i] *= x[i]
		}
	case Sqrt:
		for i := range x {
			x[i] = T(math.Sqrt(float64(x[i])))
		}
	default:
		f := unary[op]
		for i := range x {
			x[i] = T(f(float64(x[i])))
		}
	}
}

// foldRowPlain sets dst[i] to op(dst[i], row[i]).
func foldRowPlain(op Op, dst, row Floats) {
	if dst.precision == Single {
		eachPair(op, Elements[float32](dst), Elements[float32](dst), Elements[float32](row))
	} else {
		eachPair(op, Elements[float64](dst), Elements[float64](dst), Elements[float64](row))
	}
}

// foldPlain folds a row in float64.
func foldPlain(op Op, row Floats) float64 {
	if row.precision == Single {
		return foldElements(op, Elements[float32](row))
	}
	return foldElements(op, Elements[float64](row))
}

func foldElements[T Float](op Op, row []T) float64 {
	total, rest := float64(row[0]), row[1:]
	switch op {
	case Add:
		for ; len(rest) >= 4; rest = rest[4:] {
			total += float64(rest[0]) + float64(rest[1]) + (float64(rest[2]) + float64(rest[3]))
		}
	case Square:
		total *= total
		for _, x := range rest {
			total += float64(float64(x) * float64(x))
		}
		return total
	case Max:
		for ; len(rest) >= 4; rest = rest[4:] {
			total = max(total, float64(max(max(rest[0], rest[1]), max(rest[2], rest[3]))))
		}
	}
	for _, x := range rest {
		total = op.At(total, float64(x))
	}
	return total
}

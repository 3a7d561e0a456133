package kernel

import "math"

// Op is an elementwise function of one or two numbers.
type Op uint8

// The functions of two numbers a and b. Comparisons give 0 or 1.
const (
	Add Op = iota
	Sub
	Mul
	Div
	Max // NaN if either is
	Min // NaN if either is
	Less
	LessEqual
	Equal
	NotEqual
	Keep // b where a != 0, and +0 elsewhere, whatever b holds
	Drop // b where a == 0, and +0 elsewhere, whatever b holds
	Or   // the union of the bits, which joins the results of Keep and Drop
	Pow
	Atan2
	firstUnary
)

// The functions of one number.
const (
	Identity Op = firstUnary + iota
	Neg
	Abs
	Sign // -1, 0, 1 or NaN
	Floor
	Ceil
	Square
	Sqrt
	Exp
	Expm1
	Log
	Log1p
	Log2
	Log10
	Sin
	Cos
	Tan
	Asin
	Acos
	Atan
	Sinh
	Cosh
	Tanh
	Asinh
	Erf
	Erfc
	Lgamma
	Sigmoid
	opCount
)

var opNames = [opCount]string{
	"add", "sub", "mul", "div", "maximum", "minimum", "less", "less_equal", "equal", "not_equal",
	"keep", "drop", "or", "pow", "atan2",
	"identity", "neg", "abs", "sign", "floor", "ceil", "square", "sqrt", "exp", "expm1",
	"log", "log1p", "log2", "log10", "sin", "cos", "tan", "asin", "acos", "atan",
	"sinh", "cosh", "tanh", "asinh", "erf", "erfc", "lgamma", "sigmoid",
}

func (op Op) String() string { return opNames[op] }

// Binary reports whether op takes two numbers.
func (op Op) Binary() bool { return op < firstUnary }

// At is the definition of op, which every vector kernel is tested against. A
// function of one number ignores b.
func (op Op) At(a, b float64) float64 {
	switch op {
	case Add:
		return a + b
	case Sub:
		return a - b
	case Mul:
		return a * b
	case Div:
		return a / b
	case Max:
		return max(a, b)
	case Min:
		return min(a, b)
	case Less:
		return truth(a < b)
	case LessEqual:
		return truth(a <= b)
	case Equal:
		return truth(a == b)
	case NotEqual:
		return truth(a != b)
	case Keep:
		return keep(a != 0, b)
	case Drop:
		return keep(a == 0, b)
	case Or:
		return math.Float64frombits(math.Float64bits(a) | math.Float64bits(b))
	case Pow:
		return pow(a, b)
	case Atan2:
		return atan2(a, b)
	case Neg:
		return -a
	default:
		return unary[op](a)
	}
}

var unary = [opCount]func(float64) float64{
	Identity: func(x float64) float64 { return x },
	Abs:      math.Abs,
	Sign:     sign,
	Floor:    math.Floor,
	Ceil:     math.Ceil,
	Square:   func(x float64) float64 { return x * x },
	Sqrt:     math.Sqrt,
	Exp:      exp,
	Expm1:    expm1,
	Log:      log,
	Log1p:    math.Log1p,
	Log2:     log2,
	Log10:    log10,
	Sin:      sin,
	Cos:      cos,
	Tan:      tan,
	Asin:     asin,
	Acos:     acos,
	Atan:     math.Atan,
	Sinh:     sinh,
	Cosh:     cosh,
	Tanh:     math.Tanh,
	Asinh:    math.Asinh,
	Erf:      math.Erf,
	Erfc:     math.Erfc,
	Lgamma:   lgamma,
	Sigmoid:  sigmoid,
}

func truth(holds bool) float64 { return keep(holds, 1) }

func keep(kept bool, x float64) float64 {
	if kept {
		return x
	}
	return 0
}

func sign(x float64) float64 {
	if math.IsNaN(x) {
		return x
	}
	return truth(x > 0) - truth(x < 0)
}

package main

import "math"

// A binaryOp is a function of two numbers.
type binaryOp struct {
	name      string
	symmetric bool
	define    func(f *formula, a, b *value) *value
}

// A unaryOp is a function of one number. A partial one may decline some lanes.
type unaryOp struct {
	name    string
	partial bool
	define  func(f *formula, x *value) *value
}

// The three lists follow the order of package kernel's Op.
var (
	// arithmetic ops have handlers that read their operands in place.
	arithmetic = []struct {
		name      string
		symmetric bool
		opcode    Opcode
	}{{"add", true, Add}, {"sub", false, Sub}, {"mul", true, Mul}, {"div", false, Div}}

	binaryOps = []binaryOp{
		{"max", true, maximum},
		{"min", true, minimum},
		{"less", false, comparison(LT)},
		{"lessEqual", false, comparison(LE)},
		{"equal", true, comparison(EQ)},
		{"notEqual", true, comparison(NE)},
		{"keep", false, selection(NE)},
		{"drop", false, selection(EQ)},
		{"or", true, func(_ *formula, a, b *value) *value { return a.op(Or, b) }},
		{"pow", false, pow},
		{"atan2", false, atan2},
	}

	unaryOps = []unaryOp{
		{"identity", false, func(_ *formula, x *value) *value { return x }},
		{"neg", false, func(_ *formula, x *value) *value { return x.neg() }},
		{"abs", false, func(_ *formula, x *value) *value { return x.abs() }},
		{"sign", false, sign},
		{"floor", false, func(_ *formula, x *value) *value { return x.op1(Floor) }},
		{"ceil", false, func(_ *formula, x *value) *value { return x.op1(Ceil) }},
		{"square", false, func(_ *formula, x *value) *value { return x.mul(x) }},
		{"sqrt", false, func(_ *formula, x *value) *value { return x.op1(Sqrt) }},
		{"exp", false, exp},
		{"expm1", false, expm1},
		{"log", false, ln},
		{"log1p", false, log1p},
		{"log2", false, log2},
		{"log10", false, log10},
		{"sin", true, sin},
		{"cos", true, cos},
		{"tan", true, tan},
		{"asin", false, asin},
		{"acos", false, acos},
		{"atan", false, atan},
		{"sinh", false, sinh},
		{"cosh", false, cosh},
		{"tanh", false, tanh},
		{"asinh", false, asinh},
		{"erf", false, erf},
		{"erfc", false, erfc},
		{"lgamma", true, lgamma},
		{"sigmoid", false, sigmoid},
	}
)

// declined is a partial op's result in the lanes that it leaves to Go.
func (f *formula) declined() *value { return f.c(math.Inf(-1)) }

// maximum and minimum pass NaN from either side, and put -0 below +0. Where x86's
// instructions cannot decide they return their second operand, so both orders are joined.
func maximum(f *formula, a, b *value) *value {
	switch f.asm.ISA {
	case NEON:
		return a.op(Max, b)
	case AVX512:
		return where(a, Unordered, b, f.nan(), f.avx512("VRANGE", "$5", a, b))
	}
	// The two orders differ only on a NaN, which the difference keeps, or on unlike zeros, of which it makes +0.
	one, other := a.op(Max, b), b.op(Max, a)
	return one.op(Or, other).op(Sub, one.op(Xor, other))
}

func minimum(f *formula, a, b *value) *value {
	if f.asm.ISA == NEON {
		return a.op(Min, b)
	}
	return a.op(Min, b).op(Or, b.op(Min, a))
}

func comparison(c Cond) func(f *formula, a, b *value) *value {
	return func(f *formula, a, b *value) *value { return where(a, c, b, f.c(1), f.c(0)) }
}

func selection(c Cond) func(f *formula, a, b *value) *value {
	return func(f *formula, a, b *value) *value { return where(a, c, f.c(0), b, f.c(0)) }
}

func sign(f *formula, x *value) *value {
	return where(x, LT, f.c(0), f.c(-1), where(x, GT, f.c(0), f.c(1), x.plus(0)))
}

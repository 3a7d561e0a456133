package kernel

import (
	"math"
	"math/bits"
)

// These functions stand in for those of package math that stray by more than a few
// units in the last place somewhere in their range.

const smallestNormal = 0x1p-1022

// exp mends math.Exp, which overflows early on amd64.
func exp(x float64) float64 {
	if x > 709 {
		return math.Exp(x-1) * math.E
	}
	return math.Exp(x)
}

// expm1 mends math.Expm1, which overflows at the last argument that should not.
func expm1(x float64) float64 {
	if x > 709 {
		return exp(x)
	}
	return math.Expm1(x)
}

// log mends math.Log, which is wrong for subnormal numbers on amd64.
func log(x float64) float64 {
	if x < smallestNormal {
		return math.Log(x*0x1p54) - 54*math.Ln2
	}
	return math.Log(x)
}

func sigmoid(x float64) float64 {
	e := math.Exp(-math.Abs(x))
	if x < 0 {
		return e / (1 + e)
	}
	return 1 / (1 + e)
}

func positiveFinite(x float64) bool { return x > 0 && x <= math.MaxFloat64 }

// split returns m, within a factor of √2 of 1, and e, with x = m·2ᵉ.
func split(x float64) (m, e float64) {
	m, exponent := math.Frexp(x)
	if m < 1/math.Sqrt2 {
		return 2 * m, float64(exponent - 1)
	}
	return m, float64(exponent)
}

func log2(x float64) float64 {
	m, e := split(x)
	return e + math.Log(m)*math.Log2E
}

// A long is a number to twice the precision, as a sum whose low part is far the smaller.
type long struct{ high, low float64 }

// plus needs x to be 0 or the larger.
func (x long) plus(y long) long {
	sum := x.high + y.high
	return long{sum, x.high - sum + y.high + x.low + y.low}
}

func (x long) times(y long) long {
	product := float64(x.high * y.high) // the conversion forbids a fused multiply-add
	return long{product, math.FMA(x.high, y.high, -product) + x.high*y.low + x.low*y.high}
}

// longLog uses log m = 2s + 2s³/3 + 2s⁵/5 + …, where s = (m-1) / (m+1).
func longLog(x float64) long {
	const twoThirds, ln2 = 0x1.5555555555555p-1, 0x1.62e42fefa39efp-1
	m, e := split(x)
	sum := m + 1
	inverse := 1 / sum
	s := long{high: float64((m - 1) * inverse)}
	s.low = (math.FMA(-s.high, sum, m-1) - s.high*(m-(sum-1))) * inverse
	z := s.times(s)
	tail := 0.0
	for _, c := range [...]float64{2. / 25, 2. / 23, 2. / 21, 2. / 19, 2. / 17, 2. / 15, 2. / 13, 2. / 11, 2. / 9, 2. / 7, 2. / 5} {
		tail = (tail + c) * z.high
	}
	factor := long{twoThirds, 2./3 - twoThirds}.plus(long{high: tail})
	logM := long{2 * s.high, 2 * s.low}.plus(z.times(s).times(factor))
	return long{high: e}.times(long{ln2, math.Ln2 - ln2}).plus(logM)
}

func log10(x float64) float64 {
	const log10E = 0x1.bcb7b1526e50ep-2
	if !positiveFinite(x) {
		return math.Log(x)
	}
	y := longLog(x).times(long{log10E, math.Log10E - log10E})
	return y.high + y.low
}

// pow mends math.Pow, whose error grows with both arguments.
func pow(x, y float64) float64 {
	switch {
	case y == 2:
		return x * x
	case y == 3:
		return x * x * x
	case y == 1 || y == -1 || y == 0.5 || !positiveFinite(math.Abs(x)) || !positiveFinite(math.Abs(y)):
		return math.Pow(x, y)
	case x < 0 && y != math.Floor(y):
		return math.NaN()
	case x < 0 && y/2 != math.Floor(y/2):
		return -pow(-x, y)
	}
	w := longLog(math.Abs(x)).times(long{high: y})
	if math.Abs(w.high) > 745 {
		return exp(w.high)
	}
	// One step of Newton's method, from a guess that has lost a few digits.
	guess := min(exp(w.high), math.MaxFloat64)
	reached := longLog(guess)
	return guess + guess*(w.high-reached.high+(w.low-reached.low))
}

// twoOverPi holds a word of zeros, and then the bits of 2/π.
var twoOverPi = [...]uint64{
	0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
	0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41,
	0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
	0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
}

// quarterTurns returns r and n, with x = r + n·π/2 up to whole turns and r at most π/4
// in size. Package math's own reduction loses digits where r is small.
func quarterTurns(x float64) (r float64, n int) {
	const halfPi, halfPiLow = 0x1.921fb54442d18p0, 0x1.1a62633145c07p-54
	switch size := math.Abs(x); {
	case size <= math.Pi/4 || !positiveFinite(size):
		return x, 0
	case size < 1<<30:
		turns := math.RoundToEven(x * (2 / math.Pi))
		r = math.FMA(-turns, halfPiLow, math.FMA(-turns, halfPi, x))
		return r - turns*(math.Pi/2-halfPi-halfPiLow), int(turns)
	case x < 0:
		r, n = quarterTurns(size)
		return -r, -n
	}
	// Payne and Hanek: multiply by only those bits of 2/π that do not give whole turns.
	fraction, exponent := math.Frexp(x)
	mantissa, skip := uint64(fraction*(1<<53)), exponent-53-2+64
	window := func(i int) uint64 { return twoOverPi[skip/64+i]<<(skip%64) | twoOverPi[skip/64+i+1]>>(64-skip%64) }
	carried, _ := bits.Mul64(mantissa, window(2))
	high, low := bits.Mul64(mantissa, window(1))
	low, carry := bits.Add64(low, carried, 0)
	high += mantissa*window(0) + carry
	n = int((high + 1<<61) >> 62)
	leading, trailing := int64(high<<2)>>11, float64(high<<55>>2|low>>11)*0x1p-62+float64(low&0x7ff)*0x1p-73
	y := long{high: float64(leading)}.plus(long{high: trailing}).times(long{halfPi, halfPiLow})
	return (y.high + y.low) * 0x1p-53, n
}

func shiftedSine(r float64, quarters int) float64 {
	sign := float64(1 - quarters&2)
	if quarters&1 == 0 {
		return sign * math.Sin(r)
	}
	return sign * math.Cos(r)
}

func sin(x float64) float64 { return shiftedSine(quarterTurns(x)) }

func cos(x float64) float64 {
	r, n := quarterTurns(x)
	return shiftedSine(r, n+1)
}

func tan(x float64) float64 {
	r, n := quarterTurns(x)
	y := math.Tan(r)
	if math.Abs(r) < 1e-6 { // where math.Tan drops the second term too soon
		y = r + r*r*r/3
	}
	if n&1 == 0 {
		return y
	}
	return -1 / y
}

func asin(x float64) float64 { return math.Atan(x / math.Sqrt((1-x)*(1+x))) }
func acos(x float64) float64 { return 2 * math.Atan(math.Sqrt((1-x)/(1+x))) }

// atan2 mends math.Atan2, which loses the sign when y/x underflows.
func atan2(y, x float64) float64 { return math.Copysign(math.Atan2(math.Abs(y), x), y) }

func sinh(x float64) float64 {
	if math.Abs(x) > 20 {
		return math.Copysign(cosh(x), x)
	}
	e := math.Expm1(math.Abs(x))
	return math.Copysign((e+e/(e+1))/2, x)
}

// cosh mends math.Cosh, which overflows early.
func cosh(x float64) float64 {
	if x := math.Abs(x); x > 709 {
		return math.Exp(x-2) * (math.E * math.E / 2)
	}
	return math.Cosh(x)
}

// lgamma mends math.Lgamma at -Inf, at subnormal numbers, and where it stretches one of
// its polynomials too far.
func lgamma(x float64) float64 {
	switch size := math.Abs(x); {
	case size < smallestNormal:
		return -log(size)
	case size > math.MaxFloat64:
		return size
	case x > 1.19 && x < 1.24:
		return lgammaNear(x - lgammaCenter)
	case x > 0.19 && x < 0.24:
		return lgammaNear(x-(lgammaCenter-1)) - math.Log(x)
	}
	y, _ := math.Lgamma(x)
	return y
}

const lgammaCenter = 1.21875

// lgammaNear sums Taylor's series about lgammaCenter.
func lgammaNear(offset float64) (sum float64) {
	for _, c := range [...]float64{
		0.013866493431275436, -0.01881806058767533, 0.02590512049068732, -0.03635601118572629,
		0.052448143416195504, -0.07892546002528035, 0.12752365793111334, -0.2364905304874083,
		0.6201117135127745, -0.26553287177395657, -0.09057241421755075,
	} {
		sum = sum*offset + c
	}
	return sum
}

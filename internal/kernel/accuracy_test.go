package kernel

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/adjoint/adjoint/internal/kernel/exact"
)

var thorough = flag.Int("thorough", 1, "multiplies the number of arguments that accuracy tests try")

const allowedULPs = 4

// An accuracyCase gives a function's true value, and the sizes of argument for which that is finite.
type accuracyCase struct {
	op       Op
	truth    func(x exact.Number) exact.Number
	from, to float64
}

var (
	exactOne = exact.Of(1)
	huge     = math.MaxFloat64
)

func exactSinh(x exact.Number) exact.Number { return x.Expm1().Sub(x.Times(-1).Expm1()).Times(0.5) }
func exactCosh(x exact.Number) exact.Number { return x.Exp().Add(x.Times(-1).Exp()).Times(0.5) }

func exactLogIn(base float64) func(exact.Number) exact.Number {
	scale := exact.Of(base).Log()
	return func(x exact.Number) exact.Number { return x.Log().Div(scale) }
}

func exactAsinh(x exact.Number) exact.Number {
	square := x.Mul(x)
	return x.Abs().Add(square.Div(square.Plus(1).Sqrt().Plus(1))).Log1p().Times(sign(x.Float()))
}

var accuracyCases = []accuracyCase{
	{Exp, exact.Number.Exp, -750, 712},
	{Expm1, exact.Number.Expm1, -750, 712},
	{Log, exact.Number.Log, 0, huge},
	{Log1p, exact.Number.Log1p, -1, huge},
	{Log2, exactLogIn(2), 0, huge},
	{Log10, exactLogIn(10), 0, huge},
	{Sin, exact.Number.Sin, -huge, huge},
	{Cos, exact.Number.Cos, -huge, huge},
	{Tan, func(x exact.Number) exact.Number { return x.Sin().Div(x.Cos()) }, -huge, huge},
	{Asin, exact.Number.Asin, -1, 1},
	{Acos, func(x exact.Number) exact.Number { return exact.Pi().Times(0.5).Sub(x.Asin()) }, -1, 1},
	{Atan, exact.Number.Atan, -huge, huge},
	{Sinh, exactSinh, -712, 712},
	{Cosh, exactCosh, -712, 712},
	{Tanh, func(x exact.Number) exact.Number { return exactSinh(x).Div(exactCosh(x)) }, -750, 750},
	{Asinh, exactAsinh, -huge, huge},
	{Erf, exact.Number.Erf, -8, 8},
	{Erfc, exact.Number.Erfc, -8, 28},
	{Lgamma, exact.Number.Lgamma, 0, huge},
	{Sigmoid, func(x exact.Number) exact.Number { return exactOne.Div(x.Times(-1).Exp().Plus(1)) }, -750, 750},
}

// landmarks are where functions have zeros, overflow, underflow or change method.
var landmarks = []float64{
	1e-7, 0.21, 0.5, 0.75, 1, 1.21, 1.5, 2, 2.5, 7.5, math.Ln2 / 4, math.Ln2 / 2, math.Pi / 4, math.Pi / 2, math.Pi, 1000 * math.Pi, 1e12 * math.Pi,
	9.2, 26.6, 87.3, 88.7228, 89.4159, 103.9, 708.4, 709.782712893384, 710.4758600739439, 745.1,
	0x1p18, 0x1p30, 0x1p45, 0x1.6ac5b262ca1ffp849, 0x1p-126, smallestNormal,
}

// argument draws from every scale, from moderate sizes and from close to landmarks.
func argument[T Float](random *rand.Rand) T {
	x := random.Float64()
	switch random.IntN(5) {
	case 0:
		x = math.Float64frombits(random.Uint64())
		if PrecisionOf[T]() == Single {
			x = float64(math.Float32frombits(random.Uint32()))
		}
	case 1:
		x = landmarks[random.IntN(len(landmarks))] * (1 + math.Ldexp(x-0.5, -random.IntN(15*int(PrecisionOf[T]())/2)))
	case 2:
		x = math.Ldexp(x, random.IntN(40)-20)
	default:
		x = math.Ldexp(x, random.IntN(6))
	}
	return T(math.Copysign(x, random.Float64()-0.5))
}

// ulps returns how far got is from want + rest, in units of T's last place.
func ulps[T Float](got T, want, rest float64) float64 {
	if got == T(want) && (math.IsInf(float64(got), 0) || want == 0) || isNaN(got) && isNaN(want) {
		return 0
	}
	digits, least := 53, -1074
	if PrecisionOf[T]() == Single {
		digits, least = 24, -149
	}
	_, exponent := math.Frexp(want)
	if want == 0 {
		exponent = least
	}
	distance := math.Ldexp(math.Abs(float64(got)-want-rest), -max(exponent-digits, least))
	if isNaN(distance) {
		return math.Inf(1)
	}
	return distance
}

// applyOp returns op(a[i], b[i]), computed by the machine.
func applyOp[T Float](op Op, a, b []T) []T {
	var step Step
	if op.Binary() {
		step = Binary(op, Vector, 1)
	} else {
		step = Unary(op)
	}
	out := make([]T, len(a))
	new(Machine).Run([]Step{Load(Vector, 0), step, Store(Vector, 2)}, []Operand{{Data: FloatsOf(a)}, {Data: FloatsOf(b)}, {Data: FloatsOf(out)}}, 1, len(a))
	return out
}

// checkAccuracy measures float64 against exact values, and float32 against At, which
// that vouches for. draw reports whether the arguments that it gives are in range.
func checkAccuracy[T Float](t *testing.T, op Op, draw func(*rand.Rand) (a, b T, ok bool), truth func(a, b exact.Number) exact.Number) {
	n := 400 * *thorough
	if PrecisionOf[T]() == Single {
		n *= 50
	}
	if testing.Short() {
		n /= 8
	}
	random := rand.New(rand.NewPCG(1, uint64(op)))
	var as, bs []T
	var wants, rests []float64
	for len(as) < n {
		a, b, ok := draw(random)
		if !ok {
			continue
		}
		want, rest := op.At(float64(a), float64(b)), 0.0
		if PrecisionOf[T]() == Double {
			value := truth(exact.Of(float64(a)), exact.Of(float64(b)))
			if want = value.Float(); !math.IsInf(want, 0) {
				rest = value.Plus(-want).Float()
			}
		}
		as, bs, wants, rests = append(as, a), append(bs, b), append(wants, want), append(rests, rest)
	}
	eachISA(t, func(t *testing.T) {
		worst, at, results := 0.0, 0, applyOp(op, as, bs)
		for i, got := range results {
			if distance := ulps(got, wants[i], rests[i]); distance > worst {
				worst, at = distance, i
			}
		}
		t.Logf("%.2f ulp", worst)
		assert.LessOrEqual(t, worst, float64(allowedULPs), "%v(%v, %v) is %v, not %v", op, as[at], bs[at], wants[at], results[at])
	})
}

func testAccuracy[T Float](t *testing.T) {
	for _, c := range accuracyCases {
		t.Run(c.op.String(), func(t *testing.T) {
			checkAccuracy(t, c.op, func(random *rand.Rand) (a, b T, ok bool) {
				a = argument[T](random)
				isZero := c.op == Lgamma && (a == 1 || a == 2)
				return a, 0, float64(a) > c.from && float64(a) < c.to && !isZero
			}, func(a, _ exact.Number) exact.Number { return c.truth(a) })
		})
	}
	t.Run("pow", func(t *testing.T) {
		checkAccuracy(t, Pow, func(random *rand.Rand) (a, b T, ok bool) {
			a, logarithm := argument[T](random), float64(argument[T](random))
			return a, T(logarithm / log(float64(a))), positiveFinite(float64(a)) && a != 1 && math.Abs(logarithm) < 750
		}, func(a, b exact.Number) exact.Number { return a.Log().Mul(b).Exp() })
	})
	t.Run("atan2", func(t *testing.T) {
		checkAccuracy(t, Atan2, func(random *rand.Rand) (a, b T, ok bool) {
			a, b = argument[T](random), argument[T](random)
			return a, b, positiveFinite(math.Abs(float64(a))) && positiveFinite(math.Abs(float64(b)))
		}, func(y, x exact.Number) exact.Number {
			return y.Div(x).Atan().Add(exact.Pi().Times(keep(x.Float() < 0, sign(y.Float()))))
		})
	})
}

func TestAccuracy(t *testing.T) {
	t.Run("float32", testAccuracy[float32])
	t.Run("float64", testAccuracy[float64])
}

func specialValues[T Float]() []T {
	values := []T{T(math.NaN())}
	for _, x := range []float64{
		0, 5e-324, 1e-310, 1e-45, 1e-40, 1e-20, 0.25, 0.5, 1, 1.5, 2, 3, 4, 100, 1000, 1<<24 - 1, 1<<53 - 1,
		1e30, math.MaxFloat32, huge, math.Inf(1),
	} {
		values = append(values, T(x), T(-x))
	}
	return values
}

func testSpecialValues[T Float](t *testing.T) {
	var as, bs []T
	for _, a := range specialValues[T]() {
		for _, b := range specialValues[T]() {
			as, bs = append(as, a), append(bs, b)
		}
	}
	for op := range opCount {
		allowed := keep(op == Pow || op == Atan2 || op > Sqrt, allowedULPs)
		for i, got := range applyOp(op, as, bs) {
			if op == Or && as[i] != 0 && bs[i] != 0 || !op.Binary() && bs[i] != 1 {
				continue
			}
			want := float64(T(op.At(float64(as[i]), float64(bs[i]))))
			if ulps(got, want, 0) > allowed || !isNaN(want) && math.Signbit(want) != math.Signbit(float64(got)) {
				t.Errorf("%v(%v, %v) is %v, not %v", op, as[i], bs[i], want, got)
			}
		}
	}
}

func TestSpecialValues(t *testing.T) {
	eachISA(t, func(t *testing.T) {
		t.Run("float32", testSpecialValues[float32])
		t.Run("float64", testSpecialValues[float64])
	})
}

// Some functions take a shorter way where a whole accumulator has no extreme argument. Sorting brings
// like arguments together, and a single argument never goes that way.
func testNeighbours[T Float](t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var arguments []T
	for range 4000 {
		arguments = append(arguments, argument[T](random))
	}
	slices.Sort(arguments)
	for i, x := range slices.Concat(specialValues[T](), []T{86, -86, 88, -88, 707, -707, 709, -709, 0x1p-64, 0x1p64}) {
		run := slices.Repeat([]T{0.3}, 2*depth*16)
		run[i*37%len(run)] = x
		arguments = append(arguments, run...)
	}
	m, alone := new(Machine), make([]T, 1)
	for op := firstUnary; op < opCount; op++ {
		routine := []Step{Load(Vector, 0), Unary(op), Store(Vector, 1)}
		for i, got := range applyOp(op, arguments, nil) {
			m.Run(routine, []Operand{{Data: FloatsOf(arguments[i:])}, {Data: FloatsOf(alone)}}, 1, 1)
			if math.Float64bits(float64(got)) != math.Float64bits(float64(alone[0])) && (!isNaN(got) || !isNaN(alone[0])) {
				t.Fatalf("%v(%v) is %v among others, and %v alone", op, arguments[i], got, alone[0])
			}
		}
	}
}

func TestResultsDoNotDependOnNeighbours(t *testing.T) {
	eachISA(t, func(t *testing.T) {
		t.Run("float32", testNeighbours[float32])
		t.Run("float64", testNeighbours[float64])
	})
}

// The vector kernels are held to At at special values, and At is held to package math.
func TestMendedFunctionsKeepTheStandardSpecialCases(t *testing.T) {
	oneArgument := func(f func(float64) float64) func(a, _ float64) float64 {
		return func(a, _ float64) float64 { return f(a) }
	}
	for op, standard := range map[Op]func(a, b float64) float64{
		Pow: math.Pow, Atan2: math.Atan2, Exp: oneArgument(math.Exp), Log: oneArgument(math.Log),
		Log2: oneArgument(math.Log2), Log10: oneArgument(math.Log10), Sin: oneArgument(math.Sin),
		Cos: oneArgument(math.Cos), Tan: oneArgument(math.Tan), Asin: oneArgument(math.Asin),
		Acos: oneArgument(math.Acos), Sinh: oneArgument(math.Sinh), Cosh: oneArgument(math.Cosh),
	} {
		values := []float64{0, math.Copysign(0, -1), 1, -1, 0.5, -0.5, 3, -3, math.Inf(1), math.Inf(-1), math.NaN()}
		for _, a := range values {
			for _, b := range values {
				want, got := standard(a, b), op.At(a, b)
				assert.LessOrEqual(t, ulps(got, want, 0), float64(allowedULPs), "%v(%v, %v)", op, a, b)
				assert.True(t, isNaN(want) || math.Signbit(want) == math.Signbit(got), "%v(%v, %v)", op, a, b)
			}
		}
	}
}

func testExactResults[T Float](t *testing.T) {
	check := func(op Op, a, b, want T) {
		assert.Equal(t, []T{want}, applyOp(op, []T{a}, []T{b}), "%v(%v, %v)", op, a, b)
	}
	for _, op := range []Op{Exp, Cos, Cosh, Erfc} {
		check(op, 0, 0, 1)
	}
	check(Sigmoid, 0, 0, 0.5)
	check(Sigmoid, 50, 0, 1)
	check(Tanh, 50, 0, 1)
	check(Erf, 50, 0, 1)
	check(Sin, math.Pi/2, 0, 1)
	check(Pow, 16, 1.5, 64)
	check(Lgamma, T(math.Inf(-1)), 0, T(math.Inf(1)))
	for n := -37; n <= 38; n++ {
		check(Log2, T(math.Ldexp(1, 3*n)), 0, T(3*n))
		check(Log10, T(math.Pow10(n)), 0, T(n))
	}
	for base := -60; base <= 60; base++ {
		for n, power := 0, 1; n < 25 && max(power, -power) < 1<<24; n, power = n+1, power*base {
			check(Pow, T(base), T(n), T(power))
		}
	}
}

func TestResultsThatAreFloatsComeOutExactly(t *testing.T) {
	eachISA(t, func(t *testing.T) {
		t.Run("float32", testExactResults[float32])
		t.Run("float64", testExactResults[float64])
	})
}

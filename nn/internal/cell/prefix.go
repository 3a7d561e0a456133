package cell

import (
	"math"
	"math/bits"
)

const (
	// exactDigits is how many decimal digits a float64 always holds, and wordDigits a uint64.
	exactDigits = 15
	wordDigits  = 19
)

var (
	powersOfTen  = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}
	powersOfFive = func() (powers [28]uint64) {
		powers[0] = 1
		for i := range powers[1:] {
			powers[i+1] = 5 * powers[i]
		}
		return powers
	}()
)

// Prefix reads a number as programs write them, such as -12.5 or 1.25e-3, from the start of
// text, and returns how many bytes it took. It gives the bits that strconv does, several times
// as fast. It takes 0 bytes of anything else: codes with leading zeros, whole numbers that may
// be long identifiers, and the rare sizes that it leaves to strconv.
func Prefix(text string, point Mark) (float64, int) {
	if len(text) == 0 {
		return 0, 0
	}
	// The sign, which in most data cannot be predicted, takes no branch.
	first := 0
	if text[0] == '-' {
		first = 1
	}
	var digits uint64
	at := first
	for ; at < len(text) && isDigit(text[at]); at++ {
		digits = digits*10 + uint64(text[at]-'0')
	}
	whole, places := at-first, 0
	if whole == 0 || whole > exactDigits || whole > 1 && text[first] == '0' {
		return 0, 0
	}
	if at < len(text) && text[at] == point {
		digits, places = appendDigits(digits, text[at+1:])
		at += 1 + places
	}
	if whole+places > wordDigits && (text[first] != '0' || places > wordDigits && !allZeros(text[first+2:at-wordDigits])) {
		return 0, 0
	}
	if at+1 < len(text) && text[at]|0x20 == 'e' {
		exponent, size := readExponent(text[at+1:])
		if size == 0 {
			return 0, 0
		}
		at, places = at+1+size, places-exponent
	}
	var v float64
	switch {
	case digits < 1<<53 && uint(places) < uint(len(powersOfTen)):
		v = float64(int64(digits)) / float64(int64(powersOfTen[places])) // of exact numbers, so correctly rounded
	case digits != 0 && uint(places) < uint(len(powersOfFive)):
		v = divide(digits, places)
	default:
		return 0, 0
	}
	return math.Float64frombits(math.Float64bits(v) | uint64(first)<<63), at
}

// appendDigits reads on through the digits at the start of text, eight at a time, and counts
// them. The number wraps around if there are too many.
func appendDigits(number uint64, text string) (uint64, int) {
	const ones = 0x0101010101010101
	count := 0
	for len(text) >= 8 {
		word := (uint64(text[0]) | uint64(text[1])<<8 | uint64(text[2])<<16 | uint64(text[3])<<24 |
			uint64(text[4])<<32 | uint64(text[5])<<40 | uint64(text[6])<<48 | uint64(text[7])<<56) ^ '0'*ones
		// Each byte is now its digit, and adding 118 sets the top bit of one that is over 9.
		n := bits.TrailingZeros64((word|(word+118*ones))&(0x80*ones)) / 8
		word <<= uint(64 - 8*n)
		word = (word*10 + word>>8) & 0x00ff00ff00ff00ff
		word = (word*100 + word>>16) & 0x0000ffff0000ffff
		word = (word*10000 + word>>32) & 0xffffffff
		if number, count = number*powersOfTen[n]+word, count+n; n < 8 {
			return number, count
		}
		text = text[8:]
	}
	for i := 0; i < len(text) && isDigit(text[i]); i++ {
		number, count = number*10+uint64(text[i]-'0'), count+1
	}
	return number, count
}

func allZeros(text string) bool {
	for i := range len(text) {
		if text[i] != '0' {
			return false
		}
	}
	return true
}

// readExponent reads a sign and up to three digits.
func readExponent(text string) (exponent, size int) {
	first := 0
	if text[0] == '-' || text[0] == '+' {
		first = 1
	}
	for size = first; size < len(text) && isDigit(text[size]); size++ {
		exponent = exponent*10 + int(text[size]-'0')
	}
	if size == first || size > first+3 {
		return 0, 0
	}
	if text[0] == '-' {
		exponent = -exponent
	}
	return exponent, size
}

// divide returns digits / 10^places, correctly rounded: the quotient by the power of five is
// taken to 62 bits or more, with a last bit that says whether anything remains.
func divide(digits uint64, places int) float64 {
	divisor := powersOfFive[places]
	up, down := bits.LeadingZeros64(digits), bits.LeadingZeros64(divisor)
	digits <<= up
	quotient, remainder := bits.Div64(digits>>2, digits<<62, divisor<<down)
	return float64(int64(quotient|min(remainder, 1))) * math.Float64frombits(uint64(1023+down-up-62-places)<<52)
}

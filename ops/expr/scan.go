package expr

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxNesting bounds brackets, and apart from them signs and exponents, and with them all recursion.
const maxNesting = 1000

type tokenKind uint8

const (
	endToken tokenKind = iota
	numberToken
	nameToken
	quotedToken // a name in back-quotes, which is never a constant or a function
	symbolToken
)

type token struct {
	place
	kind tokenKind
	text string
}

func (t token) is(symbol string) bool { return t.kind == symbolToken && t.text == symbol }

func (t token) isName() bool { return t.kind == nameToken || t.kind == quotedToken }

// Longer symbols come before their prefixes.
var symbols = strings.Fields("** <= >= == != + - * / @ ^ < > = ( ) [ ] , : ;")

var closers = map[string]string{"(": ")", "[": "]"}

// scan splits text into statements. Each has matched brackets and closes with an endToken.
func scan(text string) (statements [][]token) {
	var tokens, open []token
	finish := func(at place) {
		if len(open) > 0 {
			failf(open[len(open)-1].place, "this %q is never closed", open[len(open)-1].text)
		}
		if len(tokens) > 0 {
			statements, tokens = append(statements, append(tokens, token{place: at})), nil
		}
	}
	for at := place(0); int(at) < len(text); {
		r, width := utf8.DecodeRuneInString(text[at:])
		if (r == '\n' || r == '\r') && len(open) == 0 && !endsInOperator(tokens) || r == ';' {
			finish(at)
		} else if !unicode.IsSpace(r) && r != byteOrderMark {
			var t token
			t, width = scanToken(text[at:], at)
			tokens, open = append(tokens, t), matchBrackets(open, t)
		}
		at += place(width)
	}
	finish(place(len(text)))
	return statements
}

const byteOrderMark = '\ufeff'

func endsInOperator(tokens []token) bool {
	if len(tokens) == 0 {
		return false
	}
	last := tokens[len(tokens)-1]
	return last.kind == symbolToken && !last.is(")") && !last.is("]")
}

func matchBrackets(open []token, t token) []token {
	switch {
	case t.is("("), t.is("["):
		if len(open) == maxNesting {
			failf(t.place, "brackets are nested more than %d levels deep", maxNesting)
		}
		return append(open, t)
	case t.is(")"), t.is("]"):
		if len(open) == 0 {
			failf(t.place, "this %q closes nothing", t.text)
		}
		if want := closers[open[len(open)-1].text]; want != t.text {
			failf(t.place, "expected %q, not %q", want, t.text)
		}
		return open[:len(open)-1]
	default:
		return open
	}
}

// scanToken returns the token that rest starts with, and its length in bytes.
func scanToken(rest string, at place) (token, int) {
	if n := numberLength(rest); n > 0 {
		return token{at, numberToken, rest[:n]}, n
	}
	if n := nameLength(rest); n > 0 {
		return token{at, nameToken, rest[:n]}, n
	}
	if rest[0] == '`' {
		name, _, closed := strings.Cut(rest[1:], "`")
		if !closed {
			failf(at, "this back-quote is never closed")
		}
		if name == "" {
			failf(at, "a name cannot be empty")
		}
		return token{at, quotedToken, name}, len(name) + 2
	}
	for _, symbol := range symbols {
		if strings.HasPrefix(rest, symbol) {
			return token{at, symbolToken, symbol}, len(symbol)
		}
	}
	r, width := utf8.DecodeRuneInString(rest)
	if r == utf8.RuneError && width == 1 {
		failf(at, "byte %#x is not UTF-8 text", rest[0])
	}
	if meant, ok := lookalikes[r]; ok {
		failf(at, "unexpected %q; write %s", r, meant)
	}
	failf(at, "unexpected %q; a name that holds it goes in back-quotes", r)
	return token{}, 0
}

// lookalikes are what text pasted from a paper or another language tends to hold.
var lookalikes = map[rune]string{
	'−': "-", '–': "-", '×': "*", '·': "*", '÷': "/", '²': "^2", '³': "^3", '≤': "<=", '≥': ">=", '≠': "!=", '√': "sqrt(x)",
	'（': "(", '）': ")", '，': ",", '；': ";", '{': "( or [", '}': ") or ]",
	'&': "a product of comparisons, such as (0 < x)*(x < 1)", '|': "abs(x), or maximum(a, b) for either of two comparisons",
	'%': "a - b*floor(a/b)", '.': "functions bare, such as sum(x), and a name that holds a dot in back-quotes",
}

func numberLength(text string) int {
	digits := func(from int) int { return len(text) - len(strings.TrimLeft(text[from:], "0123456789")) }
	n := digits(0)
	if strings.HasPrefix(text[n:], ".") {
		n = digits(n + 1)
	}
	if n == 0 || text[:n] == "." {
		return 0
	}
	if n < len(text) && (text[n] == 'e' || text[n] == 'E') {
		exponent := n + 1
		if exponent < len(text) && (text[exponent] == '+' || text[exponent] == '-') {
			exponent++
		}
		if end := digits(exponent); end > exponent {
			return end
		}
	}
	return n
}

func nameLength(text string) int {
	for i, r := range text {
		starts := r == '_' || unicode.IsLetter(r)
		continues := unicode.IsDigit(r) || unicode.IsMark(r) || '₀' <= r && r <= '₉'
		if !starts && (i == 0 || !continues) {
			return i
		}
	}
	return len(text)
}

func isPlainName(name string) bool { return nameLength(name) == len(name) }

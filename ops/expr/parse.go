package expr

import (
	"maps"
	"math"
	"slices"
	"strconv"
)

var constants = map[string]float64{
	"pi": math.Pi, "inf": math.Inf(1), "nan": math.NaN(), "true": 1, "false": 0, "True": 1, "False": 0,
}

// A parser reads one statement after another by recursive descent.
type parser struct {
	tokens  []token // what is left of the statement
	depth   int     // of signs and exponents
	current *step
	steps   []*step
	named   map[string]*step
}

// parseSteps parses all statements but the last, whose tokens it returns.
func parseSteps(text string) (p *parser, last []token) {
	statements := scan(text)
	if len(statements) == 0 {
		failf(0, "the formula is empty")
	}
	p = &parser{named: map[string]*step{}}
	for _, tokens := range statements[:len(statements)-1] {
		if p.statement(tokens).name == "" {
			failf(tokens[0].place, "this statement's value is lost: give it a name, or end the line with an operator to continue it")
		}
	}
	return p, statements[len(statements)-1]
}

func (p *parser) statement(tokens []token) *step {
	p.tokens = tokens
	name, isNamed := p.label()
	if _, taken := constants[name.text]; taken && name.kind == nameToken {
		failf(name.place, "%s is a constant; in back-quotes it is an ordinary name", name.text)
	}
	s := p.record(p.expression)
	p.end()
	if isNamed {
		s.name = name.text
		p.steps, p.named[s.name] = append(p.steps, s), s
	}
	return s
}

func (p *parser) equation(tokens []token) (left, right *step) {
	p.tokens = tokens
	left = p.record(p.expression)
	if !p.accept("=") {
		p.end()
		failf(tokens[0].place, "the last statement must be an equation, such as y = a*x + b")
	}
	right = p.record(p.expression)
	p.end()
	return left, right
}

// record parses a step's value, and notes the steps and variables that it uses.
func (p *parser) record(parse func() term) *step {
	p.current = new(step)
	p.current.value = parse()
	return p.current
}

// label reads "name =", if that comes next.
func (p *parser) label() (name token, ok bool) {
	if !p.tokens[0].isName() || !p.tokens[1].is("=") {
		return token{}, false
	}
	name, p.tokens = p.tokens[0], p.tokens[2:]
	return name, true
}

func (p *parser) next() token {
	t := p.tokens[0]
	if t.kind != endToken {
		p.tokens = p.tokens[1:]
	}
	return t
}

func (p *parser) sees(symbols ...string) bool { return slices.ContainsFunc(symbols, p.tokens[0].is) }

func (p *parser) accept(symbol string) bool {
	if !p.sees(symbol) {
		return false
	}
	p.next()
	return true
}

func (p *parser) end() {
	if p.tokens[0].kind != endToken {
		p.unexpected()
	}
}

// unexpected fails at a token that cannot follow a whole expression.
func (p *parser) unexpected() {
	switch t := p.tokens[0]; {
	case t.is("="):
		failf(t.place, `unexpected "=": only a single name can be given a value, and == compares`)
	case t.is(","):
		failf(t.place, `unexpected ",": a list goes in square brackets, and a decimal mark is a point`)
	case t.kind == symbolToken && !t.is("("):
		failf(t.place, "unexpected %q", t.text)
	default:
		failf(t.place, "expected an operator before %q; a product needs its *", t.text)
	}
}

var comparisons = []string{"<", "<=", ">", ">=", "==", "!="}

func (p *parser) expression() term {
	left := p.sum()
	if !p.sees(comparisons...) {
		return left
	}
	op := p.next()
	comparison := chain{left, []link{operation{op, p.sum()}}}
	if p.sees(comparisons...) {
		failf(p.tokens[0].place, "comparisons cannot be chained; multiply them, as in (0 < x)*(x < 1)")
	}
	return comparison
}

func (p *parser) sum() term     { return p.leftToRight(p.product, "+", "-") }
func (p *parser) product() term { return p.leftToRight(p.signed, "*", "/", "@") }

func (p *parser) leftToRight(operand func() term, symbols ...string) term {
	c := chain{first: operand()}
	for p.sees(symbols...) {
		op := p.next()
		c.links = append(c.links, operation{op, operand()})
	}
	return c.simplified()
}

func (p *parser) signed() term {
	if !p.sees("-", "+") {
		return p.power()
	}
	sign := p.next()
	operand := p.deeper(sign)
	if sign.is("+") {
		return operand
	}
	if n, ok := operand.(literal); ok {
		return literal{sign.place, -n.value}
	}
	return negation{sign.place, operand}
}

func (p *parser) power() term {
	base := p.indexed()
	if !p.sees("^", "**") {
		return base
	}
	op := p.next()
	return chain{base, []link{operation{op, p.deeper(op)}}}
}

func (p *parser) deeper(after token) term {
	if p.depth++; p.depth > maxNesting {
		failf(after.place, "signs and exponents are nested more than %d levels deep", maxNesting)
	}
	operand := p.signed()
	p.depth--
	return operand
}

func (p *parser) indexed() term {
	c := chain{first: p.primary()}
	for p.sees("[") {
		s := subscript{place: p.next().place}
		p.items("]", func() { s.cuts = append(s.cuts, p.cut()) })
		if len(s.cuts) == 0 {
			failf(s.place, "expected an index or a slice in these brackets")
		}
		c.links = append(c.links, s)
	}
	return c.simplified()
}

func (p *parser) cut() cut {
	c := cut{place: p.tokens[0].place}
	if !p.sees(":") {
		c.bounds[0] = p.expression()
	}
	for i := 1; i < len(c.bounds) && p.accept(":"); i++ {
		if c.isSlice = true; !p.sees(":", ",", "]") {
			c.bounds[i] = p.expression()
		}
	}
	return c
}

// items reads what commas separate, up to and with the closing bracket.
func (p *parser) items(closer string, item func()) {
	for !p.accept(closer) {
		if item(); !p.accept(",") && !p.sees(closer) {
			p.unexpected()
		}
	}
}

func (p *parser) primary() term {
	switch t := p.next(); {
	case t.kind == numberToken:
		value, err := strconv.ParseFloat(t.text, 64)
		if err != nil {
			failf(t.place, "this number is too large for float64; infinity is written inf")
		}
		return literal{t.place, value}
	case t.kind == nameToken && p.accept("("):
		return p.call(t)
	case t.isName():
		return p.reference(t)
	case t.is("("):
		inner := p.expression()
		if !p.accept(")") {
			p.unexpected()
		}
		return inner
	case t.is("["):
		var items []term
		p.items("]", func() { items = append(items, p.expression()) })
		return newList(t.place, items)
	case t.kind == endToken:
		failf(t.place, "the statement ends where a number, a name or a bracket should come")
	default:
		failf(t.place, "expected a number, a name or a bracket, not %q", t.text)
	}
	return nil
}

func (p *parser) reference(name token) term {
	if value, ok := constants[name.text]; ok && name.kind == nameToken {
		return literal{name.place, value}
	}
	if s, ok := p.named[name.text]; ok {
		p.current.needs = append(p.current.needs, s)
		return stepValue{name.place, s}
	}
	v := variable{name.place, name.text}
	p.current.variables = append(p.current.variables, v)
	return v
}

func (p *parser) call(name token) term {
	f := lookUp(name)
	c := call{name.place, f, make([]term, len(f.parameters))}
	position, sawKeyword := 0, false
	p.items(")", func() {
		at, i := p.tokens[0].place, position
		switch keyword, ok := p.label(); {
		case ok:
			if i, sawKeyword = slices.Index(f.parameters, keyword.text), true; i < 0 {
				failf(at, "%s has no argument %q%s", f.signature(name.text), keyword.text, suggestion(keyword.text, f.parameters))
			}
			if c.arguments[i] != nil {
				failf(at, "%s is given twice", keyword.text)
			}
		case sawKeyword:
			failf(at, "an argument with no name cannot follow one with a name")
		case i == len(f.parameters):
			failf(at, "too many arguments for %s", f.signature(name.text))
		case i == 1 && (name.text == "max" || name.text == "min"):
			failf(at, "write %s(x, axis=...) to reduce along an axis, or %[1]simum(a, b) to compare two values", name.text)
		}
		c.arguments[i] = p.expression()
		position++
	})
	if i := slices.Index(c.arguments[:f.required], nil); i >= 0 {
		failf(name.place, "%s lacks its argument %s", f.signature(name.text), f.parameters[i])
	}
	return c
}

func lookUp(name token) function {
	f, ok := functions[name.text]
	if ok {
		return f
	}
	advice := suggestion(name.text, slices.Sorted(maps.Keys(functions)))
	if spelling, ok := otherSpellings[name.text]; ok {
		advice = "; write " + spelling
	} else if advice == "" {
		advice = "; a product needs its *"
	}
	failf(name.place, "unknown function %q%s", name.text, advice)
	return f
}

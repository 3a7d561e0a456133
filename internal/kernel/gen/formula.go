package main

import (
	"math"
	"slices"

	"github.com/adjoint/adjoint/internal/kernel/exact"
)

// A formula is a lanewise function without branches. It is recorded once, and then
// emitted for several vectors side by side, so that their latencies overlap.
type formula struct {
	asm   *Asm
	x     *value // the accumulator
	steps []*value
	// usual says that x is in the op's usual range, so that what guards the rest can be left out.
	usual bool
}

// A value is an input, a constant, or the result of one instruction.
type value struct {
	f        *formula
	args     []*value
	emit     func(dst V, args []V)
	constant []uint64
	// inPlace marks a multiply-add, which is cheapest in the register of its last argument.
	inPlace bool
}

func record(a *Asm, define func(f *formula, x *value) *value) *formula {
	return (&formula{asm: a}).record(define)
}

func (f *formula) record(define func(f *formula, x *value) *value) *formula {
	f.x = &value{f: f}
	define(f, f.x)
	return f
}

func (f *formula) step(emit func(dst V, args []V), args ...*value) *value {
	for _, arg := range args {
		if arg.emit != nil && !slices.Contains(f.steps, arg) {
			f.steps = append(f.steps, arg)
		}
	}
	v := &value{f: f, args: args, emit: emit}
	f.steps = append(f.steps, v)
	return v
}

// operand returns a second input, which is loaded just before its first use.
func (f *formula) operand(load func(dst V)) *value {
	return &value{f: f, emit: func(dst V, _ []V) { load(dst) }}
}

// A plan gives each value of a formula a bank, which has one register for each vector.
// Bank 0 holds the input and, at the end, the result.
type plan struct {
	bank      map[*value]int
	banks     int
	constants int // the most that one instruction reads
}

func (f *formula) plan() plan {
	lastUse := map[*value]*value{}
	for _, step := range f.steps {
		for _, arg := range step.args {
			lastUse[arg] = step
		}
	}
	p := plan{bank: map[*value]int{f.x: 0}}
	holders := []*value{f.x}
	for _, step := range f.steps[:len(f.steps)-1] {
		free := slices.Index(holders, nil)
		for i, arg := range step.args {
			if arg.constant == nil && lastUse[arg] == step {
				holders[p.bank[arg]] = nil
				if !step.inPlace || f.asm.ISA != NEON || i == 2 {
					free = p.bank[arg]
				}
			}
		}
		if free < 0 {
			free, holders = len(holders), append(holders, nil)
		}
		p.bank[step], holders[free] = free, step
	}
	for _, step := range f.steps {
		p.constants = max(p.constants, len(step.constantArgs()))
	}
	p.banks = len(holders)
	return p
}

func (v *value) constantArgs() []*value {
	return slices.DeleteFunc(slices.Clone(v.args), func(arg *value) bool { return arg.constant == nil })
}

// spares returns the number of registers, besides their own, that n vectors need.
func (f *formula) spares(n int) int {
	p := f.plan()
	return (p.banks-1)*n + p.constants
}

// apply emits the formula for these vectors, in place. pool holds the address of the constants.
func (f *formula) apply(vectors, spares []V, pool R) {
	p := f.plan()
	shared, banks := spares[:p.constants], slices.Concat(vectors, spares[p.constants:])
	for _, step := range f.steps {
		constants := step.constantArgs()
		f.asm.Each(len(vectors), func(i int) {
			args := make([]V, len(step.args))
			for j, arg := range step.args {
				k := slices.Index(constants, arg)
				if k < 0 {
					args[j] = banks[p.bank[arg]*len(vectors)+i]
					continue
				}
				if args[j] = shared[k]; i == 0 {
					f.asm.LoadConstant(args[j], pool, arg.constant...)
				}
			}
			step.emit(banks[p.bank[step]*len(vectors)+i], args)
		})
	}
}

func (f *formula) bits(bits uint64) *value { return &value{f: f, constant: []uint64{bits}} }
func (f *formula) c(x float64) *value      { return f.bits(f.asm.Bits(x)) }
func (f *formula) signBit() *value         { return f.c(math.Copysign(0, -1)) }
func (f *formula) nan() *value             { return f.bits(pick[uint64](f.asm, 0x7fc<<20, 0x7ff8<<48)) }

// by returns the one of its arguments that suits the precision.
func (f *formula) by(single, double float64) float64 { return pick(f.asm, single, double) }

func (f *formula) mantissaBits() int { return pick(f.asm, 23, 52) }
func (f *formula) bias() float64     { return f.by(127, 1023) }

// epsilon is the largest relative error of one rounding.
func (f *formula) epsilon() float64 { return f.by(0x1p-24, 0x1p-53) }

// parts returns n constants whose sum is x to n times the precision.
func (f *formula) parts(x exact.Number, n int) []*value {
	var parts []*value
	for range n {
		part := f.by(float64(float32(x.Float())), x.Float())
		parts, x = append(parts, f.c(part)), x.Plus(-part)
	}
	return parts
}

func (v *value) op(op Opcode, w *value) *value {
	return v.f.step(func(dst V, args []V) { v.f.asm.Op(op, dst, args[0], args[1]) }, v, w)
}

func (v *value) op1(op Opcode) *value {
	return v.f.step(func(dst V, args []V) { v.f.asm.Op1(op, dst, args[0]) }, v)
}

func (v *value) add(w *value) *value      { return v.op(Add, w) }
func (v *value) sub(w *value) *value      { return v.op(Sub, w) }
func (v *value) mul(w *value) *value      { return v.op(Mul, w) }
func (v *value) div(w *value) *value      { return v.op(Div, w) }
func (v *value) plus(x float64) *value    { return v.add(v.f.c(x)) }
func (v *value) times(x float64) *value   { return v.mul(v.f.c(x)) }
func (v *value) atMost(x float64) *value  { return v.f.c(x).op(Min, v) }
func (v *value) atLeast(x float64) *value { return v.f.c(x).op(Max, v) }
func (v *value) abs() *value              { return v.f.signBit().op(AndNot, v) }
func (v *value) neg() *value              { return v.op(Xor, v.f.signBit()) }

// flippedBy changes the sign of v where w's sign bit is set.
func (v *value) flippedBy(w *value) *value {
	if v.f.asm.ISA == AVX512 {
		return v.f.step(func(dst V, args []V) { avx{amd64{v.f.asm}}.xorAnd(dst, args[0], args[1], args[2]) }, v, w, v.f.signBit())
	}
	return v.op(Xor, w.op(And, v.f.signBit()))
}

func (v *value) shift(bits int) *value {
	return v.f.step(func(dst V, args []V) { v.f.asm.Shift(dst, args[0], bits) }, v)
}

// mulAdd returns v×w + sum.
func (v *value) mulAdd(w, sum *value) *value { return v.f.fused(v.f.asm.FMA, v, w, sum) }

// minusProduct returns v - a×b.
func (v *value) minusProduct(a, b *value) *value { return v.f.fused(v.f.asm.FNMA, a, b, v) }

func (f *formula) fused(emit func(dst, a V, b Operand, c V), a, b, c *value) *value {
	v := f.step(func(dst V, args []V) { emit(dst, args[0], args[1], args[2]) }, a, b, c)
	v.inPlace = true
	return v
}

// where returns yes in the lanes where a c b holds, and no in the others.
func where(a *value, c Cond, b, yes, no *value) *value {
	return a.f.step(func(dst V, args []V) { a.f.asm.Select(dst, args[0], c, args[1], args[2], args[3]) }, a, b, yes, no)
}

// avx512 records an instruction that only AVX-512 has, with an optional immediate.
func (f *formula) avx512(name, immediate string, args ...*value) *value {
	t := avx{amd64{f.asm}}
	return f.step(func(dst V, args []V) {
		operands := t.v(dst)
		for _, arg := range args {
			operands = t.v(arg) + ", " + operands
		}
		if immediate != "" {
			operands = immediate + ", " + operands
		}
		f.asm.Line("%s %s", t.packed(name), operands)
	}, args...)
}

// lookup returns the entry of a table of 16 that the lowest bits of index name, on AVX-512.
func lookup(index *value, entry func(i int) float64) *value {
	f, t := index.f, avx{amd64{index.f.asm}}
	var table []uint64
	for i := range 16 {
		table = append(table, f.asm.Bits(entry(i)))
	}
	if f.asm.Size == 4 {
		return f.avx512("VPERM", "", index, &value{f: f, constant: table})
	}
	return f.step(func(dst V, args []V) {
		t.Load(dst, args[0])
		f.asm.Line("VPERMI2PD %s, %s, %s", t.v(args[2]), t.v(args[1]), t.v(dst))
	}, index, &value{f: f, constant: table[:8]}, &value{f: f, constant: table[8:]})
}

type fitKey struct {
	name      string
	tolerance float64
}

var fits = map[fitKey][]float64{}

// polynomial returns the named curve at v, which lies from lo to hi, with an error in
// the final result of at most so many roundings.
func (v *value) polynomial(name string, lo, hi, roundings float64, at curve) *value {
	key := fitKey{name, roundings * v.f.epsilon()}
	if fits[key] == nil {
		fits[key] = fit(lo, hi, key.tolerance, at)
	}
	var sum *value
	for _, coefficient := range slices.Backward(fits[key]) {
		if sum == nil {
			sum = v.f.c(coefficient)
		} else {
			sum = sum.mulAdd(v, v.f.c(coefficient))
		}
	}
	return sum
}

// Package program holds a list of tensor instructions, the passes that optimise it and
// the executor that runs it. It knows no calculus.
//
// An [Evaluator] runs instructions of a [List] on demand, for an eager graph, and compiles
// the list into an [Executable]. Both turn instructions into the same steps.
package program

import "github.com/adjoint/adjoint/internal/kernel"

// id is an instruction's position in its list. Arguments always come earlier.
type id = int32

// kind is the closed set of instructions. Views are not among them: see [Ref].
type kind uint8

const (
	constant kind = iota // the scalar value
	data                 // an array that never changes
	input                // input number n of a compiled program
	variable             // the array of variable, at version n

	elementwise // op on arguments of the result's shape
	compact     // a contiguous copy of a strided argument
	reduce      // op folded along the middle axis of (outer, n, inner); Square sums squares, if inner is 1
	product     // (batch..., m, k) times (batch..., k, n)
	join        // arguments copied into regions that tile the result
	scatter     // arguments added into regions of zeros
	opaque      // function called on whole arguments

	// The rest work on each position of their first axis by itself.
	gather     // (outer, n, inner) read at the indices (outer, j, inner)
	scatterAdd // the transpose of gather
	cumSum     // running sums along the middle axis
	root       // the square roots of (outer, 1, inner), the sums of the squares of the first argument
	argMax     // the first greatest position along the middle axis
	toFloat    // integers to numbers; if n > 0, each must be in [0, n)
	toInt      // whole numbers to integers
	positions  // 0, 1, 2, ...
	uniform    // random draw number n, in [0, 1)
	pointwise  // function called on each element
)

var kindNames = [...]string{
	"constant", "data", "input", "parameter", "elementwise", "copy", "reduce", "matmul", "join", "scatter",
	"call", "gather", "scatter_add", "cumsum", "norm", "argmax", "to_float", "to_int", "positions", "uniform", "call",
}

func (k kind) String() string { return kindNames[k] }

func (k kind) isLeaf() bool { return k < elementwise }

// instr is one instruction. Its result is contiguous, and never empty unless it is a leaf.
type instr struct {
	kind kind
	op   kernel.Op
	// live says that the result depends on an input, a variable or a random draw.
	live    bool
	weight  bool  // whether a leaf is a variable, or stands for one
	integer bool  // whether the elements are encoded indices or labels
	runs    uint8 // how often an evaluator has computed it, up to mostRuns
	size    int
	shape   []Dim
	args    []Ref
	regions []Ref // where each argument of a join or a scatter goes
	n       int
	value   float64
	// variable is what a leaf reads, or what an elementwise instruction overwrites.
	variable *Variable
	function Function
}

// canFail reports whether running the instruction can give an error.
func (in *instr) canFail() bool {
	switch in.kind {
	case gather, scatterAdd, toInt, opaque, pointwise:
		return true
	default:
		return in.kind == toFloat && in.n > 0
	}
}

// Variable is an array that outlives lists and may be overwritten.
type Variable struct {
	Name    string
	Data    Array
	Version int // counts the overwrites
}

// Function is Go code that stands in a list: a [PointFunction] or an [ArrayFunction].
type Function interface{ Name() string }

// PointFunction makes one element from one of each argument.
type PointFunction interface {
	Function
	At(args []float64) float64
}

// ArrayFunction fills its result from whole arguments.
type ArrayFunction interface {
	Function
	Fill(result []float64, args [][]float64)
}

// List is a list of instructions in the order of their making. Its methods append to it and
// trust their callers to have checked the shapes.
type List struct {
	precision precision
	instrs    []instr
	dims      arena[Dim]
	refs      arena[Ref]
	// multiplier is nil until the first product.
	multiplier multiplier
	routines   [len(kindNames)]lineRoutine // by kind
}

type listMark struct {
	instrs     int
	dims, refs arenaMark
}

func (l *List) mark() listMark {
	return listMark{len(l.instrs), l.dims.arenaMark, l.refs.arenaMark}
}

func (l *List) rewind(m listMark) {
	l.instrs = l.instrs[:m.instrs]
	l.dims.arenaMark, l.refs.arenaMark = m.dims, m.refs
}

// add appends an instruction with a contiguous shape. The pointer is good until the next add.
func (l *List) add(k kind, shape []Dim, args ...Ref) (*instr, Ref) {
	at := len(l.instrs)
	l.instrs = Extend(l.instrs)
	in := &l.instrs[at]
	*in = instr{}
	in.kind, in.shape, in.size, in.live = k, shape, Ref{Dims: shape}.Size(), k == input || k == variable || k == uniform
	if len(args) > 0 {
		in.args = l.refs.take(len(args))
		for i, x := range args {
			in.args[i] = x
			in.live = in.live || l.instrs[x.base].live
		}
	}
	return in, Ref{Dims: shape, base: id(at)}
}

// push appends a copy of an instruction.
//
//go:noinline
func (l *List) push(in *instr) id {
	l.instrs = Extend(l.instrs)
	l.instrs[len(l.instrs)-1] = *in
	return id(len(l.instrs) - 1)
}

// IsLive reports whether x depends on an input, a variable or a random draw.
func (l *List) IsLive(x Ref) bool { return l.instrs[x.base].live }

// IsInteger reports whether x holds indices or labels.
func (l *List) IsInteger(x Ref) bool { return l.instrs[x.base].integer }

// typedAs says that a new instruction holds integers if source does.
func (l *List) typedAs(result, source Ref) Ref {
	l.instrs[result.base].integer = l.IsInteger(source)
	return result
}

// Constant returns a scalar, rounded to the list's precision.
func (l *List) Constant(value float64) Ref {
	in, result := l.add(constant, nil)
	in.value = value
	if l.precision == single {
		in.value = float64(float32(value))
	}
	return result
}

// Input returns input number n of a program that is to be compiled.
func (l *List) Input(n int, shape []int, integer bool) Ref {
	in, result := l.add(input, l.RowMajor(shape...))
	in.n, in.integer = n, integer
	return result
}

// Variable returns the present value of v. A list reads each variable through one Ref.
func (l *List) Variable(v *Variable, shape []int) Ref {
	in, result := l.add(variable, l.RowMajor(shape...))
	in.variable, in.n, in.weight = v, v.Version, true
	return result
}

// Stale returns the variable that x is a view of, if that has since been overwritten.
func (l *List) Stale(x Ref) *Variable {
	if in := &l.instrs[x.base]; in.kind == variable && in.n != in.variable.Version {
		return in.variable
	}
	return nil
}

package graph

import (
	"github.com/adjoint/adjoint/internal/kernel"
	"github.com/adjoint/adjoint/internal/program"
)

// Op is an operation with a derivative. To compute its value, it is also a [Composite], a
// [Pointwise] or an [Opaque]. [Apply] runs it.
type Op interface {
	// Name is shown in drawings and messages.
	Name() string
	// Derivative returns the cotangent of argument i, given that of the result: by the chain rule,
	// the cotangent times the slope. It is written with ops, and so has a derivative in its turn.
	//
	// It may answer in a shape that the argument broadcasts to, as an elementwise op does in its
	// result's. The zero Node says that no gradient passes to this argument.
	Derivative(c Call, i int, cotangent Node) Node
}

// Composite is an op whose value is made of other ops, and whose derivative is its own. Those ops
// fuse and compile like any others. If they are all elementwise, Derivative must be too.
type Composite interface {
	Op
	Compose(c Call) Node
}

// Pointwise is an op whose value is a Go function of one element from each argument. The
// arguments are broadcast together.
type Pointwise interface {
	Op
	// At may be called from several goroutines at once, and must not keep args.
	At(args []float64) float64
}

// Opaque is an op whose value is a Go function of whole tensors.
type Opaque interface {
	Op
	// Shape returns the result's shape, or says what is wrong with those of the arguments.
	Shape(args [][]int) ([]int, error)
	// Eval fills result, which starts as zeros. It must not keep its arguments.
	Eval(result *Tensor, args []*Tensor)
}

// Call is one application of an op.
type Call struct{ n Node }

// NumArgs returns the number of arguments.
func (c Call) NumArgs() int {
	var pair [2]index
	return len(c.n.g.argsOf(&c.n.g.records[c.n.at], &pair))
}

// Arg returns argument i.
func (c Call) Arg(i int) Node {
	switch r := &c.n.g.records[c.n.at]; {
	case r.traits&hasLongArgs != 0:
		c.n.at = c.n.g.longArgs[r.a:r.b][i]
	case i == 0:
		c.n.at = r.a
	case i == 1 && r.b != none:
		c.n.at = r.b
	default:
		return Node{}
	}
	return c.n
}

// Result returns the op's value. It is for Derivative; during Compose there is none yet.
func (c Call) Result() Node { return c.n }

// What follows is met by the built-in ops alone.
type (
	// kernelOp is one elementwise function of the kernel package.
	kernelOp interface{ Kernel() kernel.Op }
	// loweredOp appends its own instructions, having checked its arguments.
	loweredOp interface {
		Lower(l *program.List, args []program.Ref) program.Ref
	}
	// pureOp is a composite op whose inner ops depend on nothing but itself and its arguments' shapes.
	pureOp interface{ Pure(program.Sealed) }
	// elementwiseOp is a composite op that says in advance that it is elementwise.
	elementwiseOp interface{ Elementwise() }

	// selector chooses among elements. Selects is positive, or NaN, at those of argument i that
	// count and 0 at the others, or is the zero Node if all count.
	selector interface{ Selects(c Call, i int) Node }
	// mover only moves and adds up elements, so its derivative carries a mask as it does a
	// cotangent. MovesAll reports whether every element of an argument reaches the result.
	mover interface{ MovesAll() bool }
	// reducer makes each element of its result from one group of its first argument's elements.
	// Spread copies a tensor of the result's shape back over the groups.
	reducer interface{ Spread(c Call, x Node) Node }
)

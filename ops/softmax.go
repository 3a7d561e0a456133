package ops

import (
	"math"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/program"
)

// Softmax returns exp(x)/sum(exp(x)) along an axis, without overflow. For the result y, a cotangent
// d becomes y·(d - sum(d·y)).
func Softmax(x graph.Node, axis int) graph.Node {
	return graph.Apply(softmax(alongAxes("softmax", x, []int{axis}).kept()), x)
}

type softmax along

func (softmax) Name() string        { return "softmax" }
func (softmax) Pure(program.Sealed) {}
func (op softmax) Spread(c graph.Call, mask graph.Node) graph.Node {
	return along(op).spread(along(op).sum(BroadcastTo(mask, c.Arg(0).Shape()...)), c.Arg(0))
}
func (op softmax) Compose(c graph.Call) graph.Node {
	e := Exp(along(op).lessGreatest(c.Arg(0)))
	return Div(e, along(op).sum(e))
}
func (op softmax) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	return along(op).throughSoftmax(c.Result(), d)
}

func (a along) throughSoftmax(y, d graph.Node) graph.Node {
	return a.balance(y, Mul(y, Sub(d, a.sum(Mul(d, y)))))
}

// balance mends a gradient that sums to 0 in each group. The share of a class whose probability is
// near 1 is a difference of nearly equal numbers, so it is taken from the other shares instead.
func (a along) balance(probability, gradient graph.Node) graph.Node {
	dominant := Less(0.75, probability)
	others := Where(dominant, 0, gradient)
	return Sub(others, Where(dominant, a.sum(others), 0))
}

// lessGreatest subtracts the greatest element of each group, whose axes a keeps.
func (a along) lessGreatest(x graph.Node) graph.Node {
	if x.Size() == 0 {
		return x
	}
	return Sub(x, a.max(x))
}

// logTotal returns log(sum(exp(x))) for groups whose greatest element is 0. Leaving that element's 1
// out of the sum keeps the result accurate when the others are tiny.
func (a along) logTotal(x graph.Node) graph.Node {
	return Log1p(Add(a.sum(Where(x, Exp(x), 0)), Sub(a.sum(Equal(x, 0)), 1)))
}

// LogSoftmax returns x - logsumexp(x) along an axis. A cotangent d becomes d - softmax(x)·sum(d).
func LogSoftmax(x graph.Node, axis int) graph.Node {
	return graph.Apply(logSoftmax(alongAxes("log_softmax", x, []int{axis}).kept()), x)
}

type logSoftmax along

func (logSoftmax) Name() string        { return "log_softmax" }
func (logSoftmax) Pure(program.Sealed) {}
func (op logSoftmax) Spread(c graph.Call, mask graph.Node) graph.Node {
	return softmax(op).Spread(c, mask)
}
func (op logSoftmax) Compose(c graph.Call) graph.Node {
	shifted := along(op).lessGreatest(c.Arg(0))
	return Sub(shifted, along(op).logTotal(shifted))
}
func (op logSoftmax) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	a, y := along(op), Exp(c.Result())
	return a.balance(y, Sub(d, Mul(y, a.sum(d))))
}

// LogSumExp returns log(sum(exp(x))) along the axes, or along all, without overflow. Its derivative is
// softmax(x). A group that is all -Inf gets none.
func LogSumExp(x graph.Node, axes ...int) graph.Node {
	return graph.Apply(logSumExp(alongAxes("logsumexp", x, axes)), x)
}

type logSumExp along

func (logSumExp) Name() string        { return "logsumexp" }
func (logSumExp) Pure(program.Sealed) {}
func (op logSumExp) Spread(c graph.Call, y graph.Node) graph.Node {
	return along(op).spread(y, c.Arg(0))
}
func (op logSumExp) Selects(c graph.Call, _ int) graph.Node {
	return along(op).align(NotEqual(c.Result(), math.Inf(-1)), c.Arg(0))
}
func (op logSumExp) Compose(c graph.Call) graph.Node {
	a, x := along(op), c.Arg(0)
	if x.Size() == 0 {
		return Log(a.sum(x))
	}
	top := a.max(x)
	return Add(top, a.logTotal(below(x, a.align(top, x))))
}
func (op logSumExp) Derivative(c graph.Call, _ int, d graph.Node) graph.Node {
	a, x := along(op), c.Arg(0)
	if x.Size() == 0 {
		return op.Spread(c, d)
	}
	// Softmax is not defined for a group of infinities, so those become zeros first.
	top := StopGradient(a.kept().max(x))
	finite := Where(isInf(top), below(x, top), x)
	return Mul(a.align(d, x), graph.Apply(softmax(a.kept()), finite))
}

// below returns x - top, and 0 where they are equal, even if infinite.
func below(x, top graph.Node) graph.Node { return Where(Equal(x, top), 0, Sub(x, top)) }

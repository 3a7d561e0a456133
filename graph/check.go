package graph

import (
	"fmt"
	"math"
	"math/rand/v2"
)

// CheckGrad compares the first and second derivatives of f at a point with finite differences, in
// float64, and returns an error that names the first one to differ. The result of f may have any
// shape. Tensors of int32 are held fixed, and random draws repeat. The point should be away from
// any kink, and small: each of its elements costs four runs of f.
func CheckGrad(f func(in []Node) Node, at ...*Tensor) (err error) {
	defer catch(&err)
	point := make([]*Tensor, len(at))
	for i, t := range at {
		requireTensor("CheckGrad", t)
		point[i] = zerosOf(Float64, t.shape, t.data.Ints != nil)
		point[i].CopyFrom(t)
	}
	// A weighted sum of the gradient is again a function, whose gradient holds the second derivatives.
	gradient := func(in []Node) Node {
		y := f(in)
		return y.g.flatten(append(VJP(y, weights(y), floatNodes(in)...), y.g.Scalar("", 0)))
	}
	if err := checkFirstOrder(f, point); err != nil {
		return fmt.Errorf("first derivative: %w", err)
	}
	if err := checkFirstOrder(gradient, point); err != nil {
		return fmt.Errorf("second derivative: %w", err)
	}
	return nil
}

func checkFirstOrder(f func([]Node) Node, point []*Tensor) error {
	const step, tolerance, rounding = 1e-6, 1e-5, 1e-14
	g := New(Training)
	run := func() (y Node, in []Node) {
		g.Reset()
		g.Reseed(1)
		for _, t := range point {
			in = append(in, g.Tensor("x", t))
		}
		return f(in), in
	}
	weightedSum := func() (sum, magnitude float64) {
		y, _ := run()
		w := weights(y).Tensor().Floats()
		for i, v := range y.Tensor().Floats() {
			sum, magnitude = sum+w[i]*v, magnitude+math.Abs(w[i]*v)
		}
		return sum, magnitude
	}
	for input, t := range point {
		if t.data.F64 == nil {
			continue
		}
		y, in := run()
		for i, got := range VJP(y, weights(y), in[input])[0].Tensor().Floats() {
			x := t.data.F64[i]
			h := step * max(1, math.Abs(x))
			t.data.F64[i] = x + h
			above, magnitude := weightedSum()
			t.data.F64[i] = x - h
			below, _ := weightedSum()
			t.data.F64[i] = x
			want := (above - below) / (2 * h)
			if allowed := tolerance*math.Abs(want) + rounding*max(magnitude, 1)/h; !(math.Abs(got-want) <= allowed) {
				return fmt.Errorf("element %d of input %d, at %v: the rules give %.9g, but finite differences give %.9g", i, input, x, got, want)
			}
		}
	}
	return nil
}

// weights returns the same uneven numbers each time, so that errors in two elements do not cancel.
func weights(y Node) Node {
	random, t := rand.New(rand.NewPCG(1, uint64(y.Size()))), Zeros(Float64, y.Shape()...)
	for i := range t.data.F64 {
		t.data.F64[i] = 0.5 + random.Float64()
	}
	return y.g.Tensor("", t)
}

func floatNodes(nodes []Node) (floats []Node) {
	for _, n := range nodes {
		if !n.IsInteger() {
			floats = append(floats, n)
		}
	}
	return floats
}

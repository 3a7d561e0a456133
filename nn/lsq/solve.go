package lsq

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

type stop int

const (
	converged stop = iota
	stalled
	outOfIterations
)

// A search is the Levenberg-Marquardt method with a trust region.
type search struct {
	surface                   *surface
	here                      *point
	scale                     []float64 // each column's greatest length so far
	radius                    float64
	held                      []int // parameters that stay where they are
	iterations, maxIterations int
}

// minimise first fits the linear parameters alone, since an amplitude that starts far off tends to
// fling the others onto a plateau or past a pole. If the search from there fails, it tries the start as given.
func minimise(ctx context.Context, surface *surface, start *point, maxIterations int) (*search, stop, error) {
	first := &search{surface: surface, here: start, maxIterations: maxIterations}
	moved, err := first.fitLinear()
	if err != nil {
		return nil, stalled, err
	}
	why, err := first.run(ctx)
	if err != nil || !moved || (why == converged && first.here.rank() == len(start.at)) {
		return first, why, err
	}
	second := &search{surface: surface, here: start, maxIterations: maxIterations}
	whyAgain, err := second.run(ctx)
	if err != nil || second.here.rss < first.here.rss-first.here.noise() {
		return second, whyAgain, err
	}
	return first, why, nil
}

// fitLinear solves for as many parameters as the residuals are linear in together: those that
// can all move far and leave the linear model exact.
func (s *search) fitLinear() (moved bool, err error) {
	start := s.here
	var held []int
	probe := step{move: make([]float64, len(start.at))}
	for j, length := range start.lengths {
		if length == 0 {
			held = append(held, j)
			continue
		}
		probe.move[j] = math.Sqrt(start.rss) / length
		rss, err := s.surface.rssAt(probe.from(start))
		if err != nil {
			return false, err
		}
		if want := start.predict(probe.move); !(math.Abs(rss-want) <= 100*start.noise()*max(1, want/start.rss)) {
			probe.move[j], held = 0, append(held, j)
		}
	}
	if len(held) == len(start.at) {
		return false, nil
	}
	next, _, err := s.visit(start.holding(held).unit.step(math.Inf(1)).from(start), start.rss-start.noise())
	if next != nil {
		s.here = next
		s.iterations++
	}
	return next != nil, err
}

// run goes downhill. Slopes mislead on a kink, such as a broken line's break has at each x, so
// there it holds the parameters that are on one, and fits the others.
func (s *search) run(ctx context.Context) (stop, error) {
	for {
		why, err := s.followSlopes(ctx)
		if why != stalled || err != nil {
			return why, err
		}
		if s.held, err = s.kinks(); len(s.held) == 0 || err != nil {
			return stalled, err
		}
		before := s.here
		s.here = before.holding(s.held)
		if why, err = s.followSlopes(ctx); err != nil {
			return why, err
		}
		s.held = nil
		free, _, err := s.visit(s.here.at, math.Inf(1))
		if free == nil {
			return stalled, err
		}
		if s.here = free; free.rss >= before.rss-before.noise() {
			return why, nil
		}
	}
}

// kinks returns the parameters by which the slope jumps here.
func (s *search) kinks() ([]int, error) {
	var kinks []int
	noise := s.here.noise()
	for j, length := range s.here.lengths {
		if length == 0 {
			continue
		}
		// Over this distance a smooth sum of squares bends by no more than its noise.
		var bend float64
		for _, direction := range []float64{1, -1} {
			at := slices.Clone(s.here.at)
			at[j] += direction * math.Sqrt(noise) / length
			rss, err := s.surface.rssAt(at)
			if err != nil {
				return nil, err
			}
			bend += rss - s.here.rss
		}
		if cliff := 100 * math.Sqrt(noise*s.here.rss); bend > 100*noise && bend < cliff {
			kinks = append(kinks, j)
		}
	}
	return kinks, nil
}

func (s *search) visit(at []float64, ceiling float64) (*point, float64, error) {
	p, rss, err := s.surface.visit(at, ceiling)
	return p.holding(s.held), rss, err
}

func (s *search) followSlopes(ctx context.Context) (stop, error) {
	s.resetRegion()
	for fresh := true; ; {
		// The Gauss-Newton step is then a ten-billionth of the residuals.
		if s.here.gain() <= 1e-20*s.here.rss {
			return converged, nil
		}
		if s.iterations >= s.maxIterations {
			return outOfIterations, nil
		}
		polishing := s.here.gain() <= s.here.noise()
		move := s.descend
		if polishing {
			move = s.polish
		}
		next, err := move(ctx)
		switch {
		case err != nil:
			return stalled, err
		case next != nil:
			s.here, fresh = next, false
			s.iterations++
		case polishing:
			return converged, nil
		case fresh:
			return stalled, nil
		default:
			s.resetRegion() // the scale may stem from far away
			fresh = true
		}
	}
}

// resetRegion lets the parameters change by about their own size, or by enough to matter if they are near 0.
func (s *search) resetRegion() {
	s.scale = slices.Clone(s.here.lengths)
	size := floats.Norm(floats.MulTo(make([]float64, len(s.scale)), s.scale, s.here.at), 2)
	s.radius = max(size, math.Sqrt(s.here.gain())/1000)
}

// descend shrinks the trust region until a step lowers the sum of squares. It returns nil if
// none does before their gain is lost in rounding.
func (s *search) descend(ctx context.Context) (*point, error) {
	for j, length := range s.here.lengths {
		s.scale[j] = max(s.scale[j], length)
	}
	model := s.here.scaled(s.scale, s.here.rank())
	for ctx.Err() == nil {
		step := model.step(s.radius)
		if !(step.gain > s.here.noise()/16) {
			return nil, nil
		}
		next, rss, err := s.visit(step.from(s.here), s.here.rss-1e-4*step.gain)
		if err != nil {
			return nil, err
		}
		switch ratio := (s.here.rss - rss) / step.gain; {
		case !(ratio > -1):
			s.radius = min(s.radius, step.length) / 4
		case next == nil || ratio < 0.25:
			s.radius = min(s.radius, step.length) / 2
		case math.Abs(ratio-1) < 0.01:
			s.radius = max(s.radius, 10*step.length)
		case ratio > 0.75:
			s.radius = max(s.radius, 2*step.length)
		}
		if next != nil {
			return next, nil
		}
	}
	return nil, ctx.Err()
}

// polish takes a full Gauss-Newton step where rounding hides its gain. The slope is exact to
// twice as many digits as the sum of squares, so it judges the step.
func (s *search) polish(ctx context.Context) (*point, error) {
	next, _, err := s.visit(s.here.unit.step(math.Inf(1)).from(s.here), s.here.rss+s.here.noise())
	if next == nil || next.gain() > 0.9*s.here.gain() {
		return nil, err
	}
	return next, ctx.Err()
}

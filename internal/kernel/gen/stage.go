package main

import "slices"

// AVX2 has too few registers to take a long formula through more than two vectors side by side, and a
// core cannot look far enough ahead to overlap the pairs. So the formula is cut into stages, and the whole
// accumulator goes through each stage before the next. A stage leaves its last value in the
// accumulator, and any other that is still needed in memory.
type stage struct {
	f        *formula
	from, to int // in f.steps
}

// longestStage keeps a stage of the whole accumulator within the instructions that a core holds in waiting.
const longestStage = 8

// spillValues is how many values can wait in memory: two in each of package kernel's eight spill slots.
const spillValues = 16

func (s stage) steps() []*value { return s.f.steps[s.from:s.to] }

// held returns the value that the stage finds in the accumulator.
func (s stage) held() *value {
	if s.from == 0 {
		return s.f.x
	}
	return s.f.steps[s.from-1]
}

func anyReads(steps []*value, v *value) bool {
	return slices.ContainsFunc(steps, func(step *value) bool { return slices.Contains(step.args, v) })
}

func (s stage) outlives(v *value) bool { return anyReads(s.f.steps[s.to:], v) }

func (s stage) constants() (bits []uint64) {
	for _, step := range s.steps() {
		for _, arg := range step.constantArgs() {
			if !slices.Contains(bits, arg.constant[0]) {
				bits = append(bits, arg.constant[0])
			}
		}
	}
	return bits
}

// places numbers the registers of the stage's values, with 0 for the accumulator's.
func (s stage) places() (place map[*value]int, count int) {
	place, holders := map[*value]int{s.held(): 0}, []*value{s.held()}
	release := func(v *value, rest []*value) bool {
		done := slices.Contains(holders, v) && !anyReads(rest, v)
		if done {
			holders[place[v]] = nil
		}
		return done
	}
	take := func(v *value, at int) {
		if at < 0 {
			at, holders = len(holders), append(holders, nil)
		}
		place[v], holders[at] = at, v
	}
	steps := s.steps()
	release(s.held(), steps)
	for i, step := range steps {
		for _, arg := range step.args {
			if _, known := place[arg]; !known && arg.constant == nil {
				take(arg, slices.Index(holders, nil))
			}
		}
		free := slices.Index(holders, nil)
		for _, arg := range step.args {
			if release(arg, steps[i+1:]) && (free != 0 || holders[0] != nil) {
				free = place[arg]
			}
		}
		if i == len(steps)-1 {
			free = 0
		}
		take(step, free)
		release(step, steps[i+1:])
	}
	return place, len(holders)
}

func (s stage) fits(spares int) bool {
	_, places := s.places()
	return s.to-s.from <= longestStage && places-1+len(s.constants()) <= spares
}

// applyInStages is formula.apply for the whole accumulator.
func (m machine) applyInStages(f *formula) {
	spares := Span(depth, m.usable()-depth)
	var waiting [spillValues]*value
	for s := (stage{f: f}); s.to < len(f.steps); {
		s.from, s.to = s.to, min(s.to+longestStage, len(f.steps))
		for !s.fits(len(spares)) {
			s.to--
		}
		for i, v := range waiting {
			if !anyReads(f.steps[s.from:], v) {
				waiting[i] = nil
			}
		}
		for _, v := range append([]*value{s.held()}, f.steps[s.from:s.to-1]...) {
			if s.outlives(v) {
				waiting[slices.Index(waiting[:], nil)] = v
			}
		}
		m.applyStage(s, spares, waiting[:])
	}
}

func (m machine) applyStage(s stage, spares []V, waiting []*value) {
	constants := s.constants()
	place, _ := s.places()
	m.Each(len(constants), func(i int) { m.LoadConstant(spares[i], rPool, constants[i]) })
	for acc := range V(depth) {
		registers := append([]V{acc}, spares[len(constants):]...)
		home := func(v *value) Mem { return m.slot("spillSlot", slices.Index(waiting, v)*depth+int(acc)) }
		present := map[*value]bool{}
		arrived := func(v *value) {
			if present[v] = true; slices.Contains(waiting, v) {
				m.Store(home(v), registers[place[v]])
			}
		}
		m.Each(1, func(int) {
			arrived(s.held())
			for _, step := range s.steps() {
				args := make([]V, len(step.args))
				for i, arg := range step.args {
					if arg.constant != nil {
						args[i] = spares[slices.Index(constants, arg.constant[0])]
					} else if args[i] = registers[place[arg]]; !present[arg] {
						m.Load(args[i], home(arg))
						present[arg] = true
					}
				}
				step.emit(registers[place[step]], args)
				arrived(step)
			}
		})
	}
}

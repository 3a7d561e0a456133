package program

import (
	"slices"
	"testing"
)

// EachPassOff runs a test with all passes, then with each optional one left out, then with none.
func EachPassOff(t *testing.T, test func(t *testing.T)) {
	allRewrites, allScheduling := rewrites, scheduling
	defer func() { rewrites, scheduling = allRewrites, allScheduling }()
	without := func(name string, left func(pass) bool) {
		rewrites, scheduling = slices.DeleteFunc(slices.Clone(allRewrites), left), slices.DeleteFunc(slices.Clone(allScheduling), left)
		t.Run(name, test)
	}
	without("all passes", func(pass) bool { return false })
	for _, off := range slices.Concat(allRewrites, allScheduling) {
		if off.optional && !testing.Short() {
			without("without "+off.name, func(p pass) bool { return p.name == off.name })
		}
	}
	without("no optional pass", func(p pass) bool { return p.optional })
}

// Summary is what a test may know of a compiled program.
type Summary struct {
	Phases, ParallelPhases, Steps int
	// Scratch is the elements of memory that a run on one thread needs, and Live the most that
	// values which are stored and still needed ever take up, if each step ran whole.
	Scratch, Live int
	// Partials is the elements of the threads' partial sums, which are all live at once.
	Partials int
	// Cost is the estimated work of all the instructions.
	Cost float64
}

// Summarise returns the summary of the last program that compile makes.
func Summarise(compile func()) (s Summary) {
	all := scheduling
	defer func() { scheduling = all }()
	scheduling = append(slices.Clone(all), pass{name: "summarise", run: func(p *plan) {
		x := newExecutable(p)
		s = Summary{Phases: len(x.phases), Scratch: x.sizes.scratch + x.sizes.local, Live: mostLive(p), Partials: x.sizes.partials + 2*x.sizes.sums}
		for _, at := range p.order {
			s.Cost += p.instrs[at].cost()
		}
		for _, phase := range x.phases {
			s.ParallelPhases += min(phase.shares-1, 1)
			for _, l := range phase.loops {
				s.Steps += len(l.steps)
			}
		}
	}})
	compile()
	return s
}

func mostLive(p *plan) (most int) {
	lastUse := map[id]int32{}
	for _, e := range p.edges {
		if !e.overwrites && p.slots[e.from].stored {
			lastUse[e.from] = max(lastUse[e.from], p.slots[e.to].group)
		}
	}
	for _, now := range p.order {
		live := 0
		for at, last := range lastUse {
			if group := p.slots[now].group; p.slots[at].group <= group && group <= last {
				live += p.instrs[at].size
			}
		}
		most = max(most, live)
	}
	return most
}

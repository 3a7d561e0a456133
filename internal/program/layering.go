package program

import "math"

// tie is what an edge asks of the levels of its two ends.
type tie uint8

const (
	untied   tie = iota
	together     // the same level will do, if both are then in one set
	after        // the consumer needs a later level
)

// layering sorts instructions into levels, and those of a level into connected sets.
type layering struct {
	*plan
	ties    []tie
	levels  []int32
	parents []id // of the sets' trees
}

// layer puts each instruction on the earliest level that it can have.
func (p *plan) layer(tieOf func(edge) tie) *layering {
	l := &layering{plan: p, ties: make([]tie, len(p.edges)), levels: make([]int32, len(p.instrs))}
	for i, e := range p.edges {
		if l.ties[i] = tieOf(e); l.ties[i] != untied {
			l.levels[e.to] = max(l.levels[e.to], l.levels[e.from]+l.gap(i))
		}
	}
	return l
}

func (l *layering) gap(edge int) int32 { return int32(l.ties[edge] - together) }

func (l *layering) joins(edge int) bool {
	return l.ties[edge] == together && l.levels[l.edges[edge].from] == l.levels[l.edges[edge].to]
}

// settle moves what has no reason to be early down to its first consumer, then forms the sets.
func (l *layering) settle() {
	anchored, latest := make([]bool, len(l.instrs)), make([]int32, len(l.instrs))
	for at := range l.instrs {
		anchored[at], latest[at] = !l.instrs[at].isMovable(), math.MaxInt32
	}
	for i, e := range l.edges {
		anchored[e.to] = anchored[e.to] || anchored[e.from] && l.joins(i)
	}
	for at, i := len(l.instrs)-1, len(l.edges)-1; at >= 0; at-- {
		if !anchored[at] && latest[at] != math.MaxInt32 {
			l.levels[at] = latest[at]
		}
		for ; i >= 0 && l.edges[i].to == id(at); i-- {
			if from := l.edges[i].from; l.ties[i] != untied {
				latest[from] = min(latest[from], l.levels[at]-l.gap(i))
			}
		}
	}
	l.parents = latest
	l.formSets()
}

// joinLater moves a whole set down where that lets it join a consumer and delays no other.
func (l *layering) joinLater() {
	const unbounded = math.MaxInt32
	latest, joinable := make([]int32, len(l.instrs)), make([]int32, len(l.instrs))
	for at := range latest {
		latest[at], joinable[at] = unbounded, unbounded
	}
	for i, e := range l.edges {
		if set := l.find(e.from); !l.joins(i) {
			latest[set] = min(latest[set], l.levels[e.to]-l.gap(i))
			if l.ties[i] == together && !e.overwrites {
				joinable[set] = min(joinable[set], l.levels[e.to])
			}
		}
	}
	for at := range id(len(l.instrs)) {
		if l.instrs[at].canFail() {
			joinable[l.find(at)] = unbounded // it must stay ahead of every update
		}
	}
	for at := range id(len(l.instrs)) {
		if set := l.find(at); joinable[set] != unbounded && joinable[set] == latest[set] {
			l.levels[at] = latest[set]
		}
	}
	l.formSets()
}

func (l *layering) formSets() {
	for at := range l.parents {
		l.parents[at] = id(at)
	}
	for i, e := range l.edges {
		if l.joins(i) {
			a, b := l.find(e.from), l.find(e.to)
			l.parents[max(a, b)] = min(a, b)
		}
	}
}

// find returns the first instruction of the set that at is in.
func (l *layering) find(at id) id {
	for l.parents[at] != at {
		l.parents[at] = l.parents[l.parents[at]]
		at = l.parents[at]
	}
	return at
}

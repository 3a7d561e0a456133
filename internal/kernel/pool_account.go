package kernel

import "time"

// account tracks the time that sharing has saved. When it has not been paying, because
// calls are rare or the cores are taken, the pool rests: it runs jobs on the caller alone.
type account struct {
	credit time.Duration
	// rest is the work left to do alone. It is a multiple of the loss, which doubles with
	// each setback.
	rest     time.Duration
	setbacks int
	// wokeInVain says that no worker has helped since the last wake.
	wokeInVain bool
}

const (
	wakeCost = 20 * time.Microsecond
	// Waking pays only in later jobs, so it needs an overdraft.
	overdraft = 5 * wakeCost
	// A healthy pool has the credit to ride out a lost time slice or two.
	maxCredit   = 10 * time.Millisecond
	maxSetbacks = 6
	maxRest     = 100 * time.Millisecond
)

func (a *account) bookWake() {
	if a.wokeInVain {
		a.credit = min(a.credit, a.credit/2)
	}
	a.credit -= wakeCost
	a.wokeInVain = true
}

func (a *account) book(saved time.Duration, helped bool) {
	a.wokeInVain = a.wokeInVain && !helped
	switch a.credit += saved; {
	case a.credit >= maxCredit:
		a.credit, a.setbacks = maxCredit, 0
	case a.credit < -overdraft:
		a.setbacks = min(a.setbacks+1, maxSetbacks)
		a.credit, a.rest = 0, min(-a.credit<<a.setbacks, maxRest)
	}
}

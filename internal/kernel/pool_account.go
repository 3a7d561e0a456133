package kernel

import "time"

// account tracks the time that sharing has saved. When it has not been paying, because
// calls are rare or the cores are taken, the pool rests: it runs jobs on the caller alone.
type account struct {
	balance  time.Duration
	rest     time.Duration // the work left to do alone
	setbacks int           // each doubles the next rest
	// wokeInVain says that no worker has helped since the last wake.
	wokeInVain bool
}

const (
	wakeCost = 20 * time.Microsecond
	// The overdraft rides out a lost time slice, and savings a few more.
	overdraft  = 4 * time.Millisecond
	maxBalance = 10 * time.Millisecond
	// The longest rest is overdraft << maxSetbacks.
	maxSetbacks = 5
)

// bookWake charges for waking. Wakes that keep coming to nothing use up the funds quickly.
func (a *account) bookWake() {
	if a.wokeInVain {
		a.balance -= (a.balance + overdraft) / 2
	}
	a.balance -= wakeCost
	a.wokeInVain = true
}

func (a *account) book(saved time.Duration, helped bool) {
	a.wokeInVain = a.wokeInVain && !helped
	switch a.balance += saved; {
	case a.balance >= maxBalance:
		a.balance, a.setbacks = maxBalance, 0
	case a.balance < -overdraft:
		if !a.wokeInVain {
			a.setbacks = min(a.setbacks+1, maxSetbacks)
		}
		a.balance, a.rest = 0, overdraft<<a.setbacks
	}
}

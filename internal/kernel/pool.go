package kernel

import (
	"runtime"
	"sync/atomic"
	"time"
)

// Job is work that comes in shares.
type Job interface {
	// Do runs one share. It does not panic.
	Do(share, shares int)
}

var pool struct {
	_     [falseSharing]byte
	taken atomic.Bool
	// The rest belongs to the caller that has taken the pool.
	workers []*worker
	account
	_ [falseSharing]byte
}

// usher is woken after the workers and does nothing. The scheduler holds the goroutine
// that was woken last for the waker's own thread, and gives it up only after some 60 µs.
var usher sleeper

func startUsher() {
	usher = newSleeper()
	go func() {
		for {
			usher.sleepUnless(func() bool { return false })
		}
	}()
}

// threads remembers GOMAXPROCS, since asking for it takes the scheduler's lock.
var threads struct{ count, expires atomic.Int64 }

const threadsLifetime = 200 * time.Microsecond

var epoch = time.Now()

func clock() time.Duration { return time.Since(epoch) }

// Threads returns the number of shares worth splitting a large job into. It takes a
// few nanoseconds, and may lag a change of GOMAXPROCS by one job.
func Threads() int {
	// A count that is too high leads to Parallel, which corrects it.
	if n := int(threads.count.Load()); n == runtime.NumCPU() {
		return n
	}
	return threadsAt(clock())
}

func threadsAt(now time.Duration) int {
	if int64(now) >= threads.expires.Load() {
		threads.count.Store(int64(min(runtime.GOMAXPROCS(0), runtime.NumCPU())))
		threads.expires.Store(int64(now + threadsLifetime))
	}
	return max(1, int(threads.count.Load())) // A test's fake clock may precede the epoch.
}

// Parallel runs every share of job once and returns when all are done. Share 0 runs on
// the caller, and each other share on the same worker as in the last job where it can.
// Shares may run one after another, so none may wait for another.
func Parallel(job Job, shares int) {
	if shares < 2 || pool.taken.Load() || !pool.taken.CompareAndSwap(false, true) {
		runLane(job, shares, 1)
		return
	}
	defer pool.taken.Store(false)
	if lanes := min(shares, int(threads.count.Load())); lanes > 1 && pool.rest <= 0 {
		shareOut(job, shares, lanes)
		return
	}
	start := clock()
	threadsAt(start)
	runLane(job, shares, 1)
	pool.rest = max(0, pool.rest-(clock()-start))
}

// runLane runs the caller's shares: the first, and every lanes-th after it.
func runLane(job Job, shares, lanes int) {
	for share := 0; share < shares; share += lanes {
		job.Do(share, shares)
	}
}

// shareOut deals the shares to the caller and lanes-1 workers, and books the time saved.
func shareOut(job Job, shares, lanes int) {
	if pool.workers == nil {
		startUsher()
	}
	for len(pool.workers) < lanes-1 {
		pool.workers = append(pool.workers, startWorker(len(pool.workers)+1))
	}
	workers := pool.workers[:lanes-1]
	woke := false
	for _, w := range workers {
		woke = w.post(job, shares, lanes) || woke
	}
	// The workers start a little late, which hides the cost of reading the clock.
	start := clock()
	if woke {
		usher.wake()
		pool.bookWake()
	}
	threadsAt(start)
	runLane(job, shares, lanes)
	end := clock()
	own := end - start

	for _, w := range workers {
		w.reclaim(job)
	}
	// Any thread may have lost its core for a while, so the quickest gives the cost of a lane.
	lane, helpers := own, time.Duration(0)
	for _, w := range workers {
		if w.await(spinAfter(own)); w.busy > 0 {
			lane, end = min(lane, w.busy), max(end, w.finished)
			helpers++
		}
	}
	saved := lane*(1+helpers) - (end - start)
	if lane > maxSpin {
		saved = max(saved, 0) // Lanes this long that end far apart were unequal to begin with.
	}
	pool.book(saved, helpers > 0)
}

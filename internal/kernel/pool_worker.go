package kernel

import (
	"runtime"
	"sync/atomic"
	"time"
	"unsafe"
)

const (
	// Processors fetch cache lines in pairs, and Apple's lines are this long.
	falseSharing = 128

	minSpin       = 80 * time.Microsecond
	maxSpin       = time.Millisecond
	yieldInterval = 500 * time.Microsecond
	spinsPerClock = 64
)

// spinAfter says how long to spin before sleeping. Long shares end further apart.
func spinAfter(work time.Duration) time.Duration { return max(minSpin, min(work/2, maxSpin)) }

// worker runs one lane of a job: shares lane, lane+lanes and so on. All that changes from
// job to job lies in one cache line, which goes to the worker and comes back.
type worker struct {
	// The caller sets these before unclaimed, and the worker reads them after a claim.
	job                   Job
	shares                int
	lane, lanes, dealt    int32
	unclaimed, unfinished atomic.Int32

	// How long the worker spent on this job, and when it stopped.
	busy, finished time.Duration

	idle, waiting sleeper
}

func startWorker(lane int) *worker {
	// The allocator aligns an object whose size is a power of two.
	padded := new(struct {
		worker
		_ [falseSharing - unsafe.Sizeof(worker{})]byte
	})
	w := &padded.worker
	w.lane, w.idle, w.waiting = int32(lane), newSleeper(), newSleeper()
	go w.serve()
	return w
}

// post hands the worker its lane, and reports whether that took waking it.
func (w *worker) post(job Job, shares, lanes int) bool {
	w.job, w.shares, w.lanes, w.busy = job, shares, int32(lanes), 0
	w.dealt = int32((shares - int(w.lane) + lanes - 1) / lanes)
	w.unfinished.Store(w.dealt)
	w.unclaimed.Store(w.dealt)
	return w.idle.wake()
}

// claim takes the lane's next share, for the worker or for the caller.
func (w *worker) claim() (share int, ok bool) {
	for {
		left := w.unclaimed.Load()
		if left == 0 {
			return 0, false
		}
		if w.unclaimed.CompareAndSwap(left, left-1) {
			return int(w.lane) + int(w.dealt-left)*int(w.lanes), true
		}
	}
}

// reclaim runs, on the caller, the shares that the worker has not started.
func (w *worker) reclaim(job Job) {
	for share, ok := w.claim(); ok; share, ok = w.claim() {
		job.Do(share, w.shares)
		w.unfinished.Add(-1)
	}
}

// await waits for the lane to be done.
func (w *worker) await(spin time.Duration) {
	done := func() bool { return w.unfinished.Load() == 0 }
	var deadline time.Duration
	for !spinUntil(done) {
		switch now := clock(); {
		case deadline == 0:
			deadline = now + spin
		case now > deadline:
			// Otherwise the caller would resume on the worker's thread, whose core is contested.
			runtime.LockOSThread()
			w.waiting.sleepUnless(done)
			runtime.UnlockOSThread()
		}
	}
	if w.job != nil {
		w.job = nil
	}
}

func (w *worker) serve() {
	posted := func() bool { return w.unclaimed.Load() != 0 }
	now := clock()
	sleepAt, yieldAt := now+minSpin, now+yieldInterval
	for {
		found := spinUntil(posted)
		if found && w.work(now) {
			start := now
			now = clock()
			sleepAt = now + spinAfter(now-start)
		} else {
			now = clock()
		}
		switch {
		case !found && now > sleepAt:
			w.idle.sleepUnless(posted)
			now = clock()
			sleepAt, yieldAt = now+minSpin, now+yieldInterval
		case now > yieldAt:
			runtime.Gosched()
			now = clock()
			yieldAt = now + yieldInterval
		}
	}
}

// work runs one share if it can claim one.
func (w *worker) work(now time.Duration) bool {
	share, ok := w.claim()
	if !ok {
		return false
	}
	w.job.Do(share, w.shares)
	if share+int(w.lanes) >= w.shares {
		w.job = nil // The pool must not keep a job's memory alive.
	}
	w.finished = clock()
	w.busy += w.finished - now
	if w.unfinished.Add(-1) == 0 && w.waiting.wake() {
		runtime.Gosched() // The caller is now queued behind this goroutine.
	}
	return true
}

// spinUntil polls for about a microsecond.
func spinUntil(ready func() bool) bool {
	for range spinsPerClock {
		if ready() {
			return true
		}
		pause()
	}
	return false
}

// sleeper lets one goroutine sleep, at the cost of one load to those who find it awake.
type sleeper struct {
	asleep atomic.Bool
	alarm  chan struct{}
}

func newSleeper() sleeper { return sleeper{alarm: make(chan struct{}, 1)} }

func (s *sleeper) sleepUnless(ready func() bool) {
	s.asleep.Store(true)
	if !ready() || !s.asleep.CompareAndSwap(true, false) {
		<-s.alarm
	}
}

func (s *sleeper) wake() bool {
	if !s.asleep.Load() || !s.asleep.CompareAndSwap(true, false) {
		return false
	}
	s.alarm <- struct{}{}
	return true
}

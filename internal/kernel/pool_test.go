package kernel

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type jobFunc func(share, shares int)

func (f jobFunc) Do(share, shares int) { f(share, shares) }

// tally counts the runs of each share without atomics, so the race detector sees any gap
// in the pool's synchronisation.
type tally []int

func (t tally) Do(share, _ int) { t[share]++ }

func setProcs(t testing.TB, n int) {
	before := runtime.GOMAXPROCS(n)
	t.Cleanup(func() { runtime.GOMAXPROCS(before) })
}

func TestParallelRunsEachShareOnce(t *testing.T) {
	for _, procs := range []int{1, 2, 8} {
		setProcs(t, procs)
		for shares := range 20 {
			runs := make(tally, shares)
			for range 200 {
				Parallel(runs, shares)
			}
			require.Equal(t, slices.Repeat(tally{200}, shares), runs)
		}
	}
}

// More lanes than cores, with pauses on both sides, reach every way of sleeping and waking.
func TestShareOutSurvivesSleep(t *testing.T) {
	setProcs(t, 4)
	require.True(t, pool.taken.CompareAndSwap(false, true))
	defer pool.taken.Store(false)
	const rounds, shares = 120, 7
	runs := make(tally, shares)
	for round := range rounds {
		shareOut(jobFunc(func(share, _ int) {
			if share == 0 || share == round%shares {
				time.Sleep(time.Duration(round%4*(share+1)) * minSpin)
			}
			runs[share]++
		}), shares, 2+round%3)
		time.Sleep(time.Duration(round%3) * minSpin)
	}
	assert.Equal(t, slices.Repeat(tally{rounds}, shares), runs)
}

func TestParallelFromManyGoroutinesAndNested(t *testing.T) {
	var callers sync.WaitGroup
	for range 64 {
		callers.Go(func() {
			runs := make(tally, 6)
			for range 100 {
				Parallel(jobFunc(func(share, _ int) { Parallel(runs[3*share:], 3) }), 2)
			}
			assert.Equal(t, slices.Repeat(tally{100}, 6), runs)
		})
	}
	callers.Wait()
}

func TestParallelUsesAWorker(t *testing.T) {
	if runtime.NumCPU() < 2 {
		t.Skip("needs two cores")
	}
	setProcs(t, 2)
	require.Eventually(t, func() bool {
		var started atomic.Bool
		overlapped := false
		Parallel(jobFunc(func(share, _ int) {
			if share == 1 {
				started.Store(true)
				return
			}
			time.Sleep(5 * time.Millisecond)
			overlapped = started.Load()
		}), 2)
		return overlapped
	}, time.Minute, time.Millisecond)
}

func TestIdleWorkersSleepAndHoldNoJob(t *testing.T) {
	runs := make(tally, 64)
	memory := weak.Make(&runs[0])
	require.True(t, pool.taken.CompareAndSwap(false, true))
	shareOut(runs, len(runs), 3)
	workers := pool.workers
	pool.taken.Store(false)
	for _, w := range workers {
		require.Eventually(t, w.idle.asleep.Load, time.Minute, time.Millisecond)
	}
	runtime.GC()
	assert.Nil(t, memory.Value())
}

func TestThreadsFollowsGOMAXPROCS(t *testing.T) {
	for _, procs := range []int{1, 2, 8, 1} {
		setProcs(t, procs)
		time.Sleep(2 * threadsLifetime)
		Parallel(make(tally, 2), 2)
		assert.Equal(t, min(procs, runtime.NumCPU()), Threads())
	}
}

func TestThreadsIsPositiveUnderAFakeClock(t *testing.T) {
	threads.count.Store(0)
	synctest.Test(t, func(t *testing.T) { assert.Equal(t, 1, Threads()) })
}

func TestParallelAllocatesNothing(t *testing.T) {
	var job Job = make(tally, 4)
	assert.Zero(t, testing.AllocsPerRun(1000, func() { Parallel(job, 4) }))
}

func TestAccountRestsOnlyWhenSharingLoses(t *testing.T) {
	var a account
	a.book(-3*time.Millisecond, true)
	require.Zero(t, a.rest, "one lost time slice")

	wakes := 0
	for ; a.rest == 0 && wakes < 1000; wakes++ {
		a.bookWake()
		a.book(0, false)
	}
	assert.Less(t, wakes, 20, "rare calls")

	var rests []int64
	for _, saved := range []time.Duration{-1, -1, -1, -1, -1, -1, 1, -1} {
		a.rest = 0
		a.book(saved*time.Second, true)
		rests = append(rests, a.rest.Milliseconds())
	}
	assert.Equal(t, []int64{8, 16, 32, 64, 128, 128, 0, 8}, rests)
}

// chain is a job of so many dependent multiplications in each share.
type chain int

func (c chain) Do(share, _ int) {
	x := uint64(share) + 3
	for range c {
		x *= x
	}
	runtime.KeepAlive(x)
}

// BenchmarkParallel sets the pool against one thread. Run it also with -cpu at several
// times the cores, and beside a busy process.
func BenchmarkParallel(b *testing.B) {
	ways := []struct {
		name string
		run  func(Job, int)
	}{{"serial", func(job Job, shares int) { runLane(job, shares, 1) }}, {"pool", Parallel}}
	for _, length := range []chain{1000, 4000, 100000} {
		var job Job = length
		for _, way := range ways {
			b.Run(fmt.Sprintf("stream/%d/%s", length, way.name), func(b *testing.B) {
				for b.Loop() {
					way.run(job, 2)
				}
			})
			b.Run(fmt.Sprintf("crowd/%d/%s", length, way.name), func(b *testing.B) {
				b.SetParallelism(32)
				b.RunParallel(func(pb *testing.PB) {
					for pb.Next() {
						way.run(job, 2)
					}
				})
			})
			b.Run(fmt.Sprintf("paused/%d/%s", length, way.name), func(b *testing.B) {
				var busy time.Duration
				for b.Loop() {
					time.Sleep(time.Millisecond)
					start := clock()
					way.run(job, 2)
					busy += clock() - start
				}
				b.ReportMetric(float64(busy)/float64(b.N), "ns/op")
			})
		}
	}
}

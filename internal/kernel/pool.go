package kernel

// Job is work that comes in shares.
type Job interface {
	// Do runs one share. It does not panic.
	Do(share, shares int)
}

// Threads returns the number of shares worth splitting a large job into. It takes a
// few nanoseconds.
func Threads() int { return 1 }

// Parallel runs every share of job once and returns when all are done. Share 0 runs on
// the caller, and each other share on the same worker as in the last job where it can.
func Parallel(job Job, shares int) {
	for share := range shares {
		job.Do(share, shares)
	}
}

// Package kernel holds the vector and matrix kernels and the worker pool. It
// works on slices and knows nothing of graphs.
//
// Every kernel runs on the calling goroutine. Callers split work with [Parallel].
package kernel

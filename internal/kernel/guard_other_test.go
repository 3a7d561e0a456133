//go:build !unix

package kernel

import "testing"

// guarded has no guard pages to offer on this system.
func guarded[T Float](_ testing.TB, n int) []T { return make([]T, n) }

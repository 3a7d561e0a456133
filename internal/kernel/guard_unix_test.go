//go:build unix

package kernel

import (
	"os"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// guarded returns at least n zeros between two pages that fault when touched. A test
// cuts its operands from either end.
func guarded[T Float](t testing.TB, n int) []T {
	page, size := os.Getpagesize(), int(unsafe.Sizeof(T(0)))
	inner := (n*size/page + 1) * page
	memory, err := unix.Mmap(-1, 0, inner+2*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, unix.Munmap(memory)) })
	require.NoError(t, unix.Mprotect(memory[page:page+inner], unix.PROT_READ|unix.PROT_WRITE))
	return unsafe.Slice((*T)(unsafe.Pointer(&memory[page])), inner/size)
}

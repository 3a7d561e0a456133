package program

// arena hands out slices from blocks that it keeps when it is rewound, so that repeating
// the same requests allocates nothing. What it hands out is not zeroed.
type arena[T any] struct {
	blocks [][]T
	arenaMark
	// allocate makes a block, where make will not do.
	allocate func(n int) []T
}

// arenaMark is an arena's position: the blocks in use, and how much of the last one is.
type arenaMark struct{ inUse, used int }

func (a *arena[T]) take(n int) []T {
	if a.inUse == 0 || a.used+n > len(a.blocks[a.inUse-1]) {
		a.advance(n)
	}
	a.used += n
	return a.blocks[a.inUse-1][a.used-n : a.used : a.used]
}

func (a *arena[T]) advance(n int) {
	const smallest, doublings = 16, 14
	if a.inUse == len(a.blocks) {
		a.blocks = append(a.blocks, nil)
	}
	if block := &a.blocks[a.inUse]; len(*block) < n {
		n = max(n, smallest<<min(a.inUse, doublings))
		if a.allocate != nil {
			*block = a.allocate(n)
		} else {
			*block = make([]T, n)
		}
	}
	a.arenaMark = arenaMark{inUse: a.inUse + 1}
}

func (a *arena[T]) clone(s []T) []T {
	c := a.take(len(s))
	copy(c, s)
	return c
}

// Extend lengthens s by one element, which holds whatever was there before. It doubles a
// full slice, where append would copy a long one many more times.
func Extend[T any](s []T) []T {
	if len(s) == cap(s) {
		s = append(make([]T, 0, 2*len(s)+16), s...)
	}
	return s[:len(s)+1]
}

// Lengthen returns s with at least n elements. New ones are zero.
func Lengthen[T any](s []T, n int) []T {
	if n <= len(s) {
		return s
	}
	return append(s, make([]T, max(n-len(s), len(s)))...)
}

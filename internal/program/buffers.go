package program

import "slices"

// allocator lays values out in one buffer, reusing the room of those that are dead.
type allocator struct {
	size    int
	holes   []hole // in order, never adjacent
	singles []int  // free single elements, which would otherwise make many holes
}

type hole struct{ offset, size int }

func (a *allocator) take(size int) int {
	if size == 1 {
		if len(a.singles) == 0 {
			for i, line := padded(1)-1, a.take(padded(1)); i >= 0; i-- {
				a.singles = append(a.singles, line+i)
			}
		}
		offset := a.singles[len(a.singles)-1]
		a.singles = a.singles[:len(a.singles)-1]
		return offset
	}
	size = padded(size)
	// Looking at a few holes only keeps planning linear.
	const looked = 32
	best := -1
	for i := max(0, len(a.holes)-looked); i < len(a.holes); i++ {
		if a.holes[i].size >= size && (best < 0 || a.holes[i].size < a.holes[best].size) {
			best = i
		}
	}
	if best < 0 {
		if last := len(a.holes) - 1; last >= 0 && a.holes[last].offset+a.holes[last].size == a.size {
			a.size, a.holes = a.holes[last].offset, a.holes[:last]
		}
		a.size += size
		return a.size - size
	}
	h := a.holes[best]
	if a.holes[best] = (hole{h.offset + size, h.size - size}); h.size == size {
		a.holes = slices.Delete(a.holes, best, best+1)
	}
	return h.offset
}

func (a *allocator) free(h hole) {
	if h.size == 1 {
		a.singles = append(a.singles, h.offset)
		return
	}
	h.size = padded(h.size)
	i, _ := slices.BinarySearchFunc(a.holes, h.offset, func(h hole, offset int) int { return h.offset - offset })
	lo, hi := i, i
	if i > 0 && a.holes[i-1].offset+a.holes[i-1].size == h.offset {
		lo--
		h = hole{a.holes[lo].offset, a.holes[lo].size + h.size}
	}
	if i < len(a.holes) && h.offset+h.size == a.holes[i].offset {
		h.size += a.holes[i].size
		hi++
	}
	after := a.holes[hi:]
	a.holes = append(a.holes, h)[:lo+1+len(after)]
	copy(a.holes[lo+1:], after)
	a.holes[lo] = h
}

// lifetimes gives values room in a buffer from the time that they are made until the end of the time
// of their last use.
type lifetimes struct {
	allocator
	dying map[int32][]hole
}

func (l *lifetimes) place(size int, lastUse int32) int {
	if l.dying == nil {
		l.dying = map[int32][]hole{}
	}
	offset := l.take(size)
	l.dying[lastUse] = append(l.dying[lastUse], hole{offset, size})
	return offset
}

func (l *lifetimes) end(time int32) {
	for _, h := range l.dying[time] {
		l.free(h)
	}
	delete(l.dying, time)
}

package expr

// maxGrowth bounds the memory that a formula can ask for beyond what its variables imply. Go
// cannot recover from a failed allocation, so each op's result is sized before it is made.
const maxGrowth = 1 << 28

// A budget counts elements, in floats so that no product overflows.
type budget struct {
	free float64 // what any one result may hold: as much as all the variables together
	left float64 // what all results together may hold beyond that
}

func (s *scope) reserve(elements float64) {
	if s.left -= max(0, elements-s.free); s.left < 0 {
		failf(s.at, "a result of %.3g elements is too large: a formula's values may outgrow its variables by %d elements in all", elements, maxGrowth)
	}
}

// extent is a shape's size with empty axes counted as 1, since reducing them away leaves the rest.
func extent(shape []int) float64 { return broadcastExtent(shape) }

func broadcastExtent(shapes ...[]int) float64 {
	elements := 1.0
	for back, more := 1, true; more; back++ {
		longest := 1
		more = false
		for _, shape := range shapes {
			if back <= len(shape) {
				longest, more = max(longest, shape[len(shape)-back]), true
			}
		}
		elements *= float64(longest)
	}
	return elements
}

// productExtent is the extent of a @ b.
func productExtent(a, b []int) float64 {
	batchA, batchB := a[:max(len(a)-2, 0)], b[:max(len(b)-2, 0)]
	elements := broadcastExtent(batchA, batchB)
	if len(a) > 1 {
		elements *= float64(max(a[len(a)-2], 1))
	}
	if len(b) > 1 {
		elements *= float64(max(b[len(b)-1], 1))
	}
	return elements
}

// withoutAxis returns shape with size 1 along an axis, which the op itself will check.
func withoutAxis(shape []int, axis int) []int {
	if axis < 0 {
		axis += len(shape)
	}
	if 0 <= axis && axis < len(shape) {
		shape[axis] = 1
	}
	return shape
}

package nn

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/adjoint/adjoint/graph"
)

// Splitter divides rows at random into some to train on and some to test on.
type Splitter struct {
	// Rows is the number of rows.
	Rows int
	// Labels, if not nil, has each row's class, and each side gets its share of every class.
	Labels []int32
	// Groups, if not nil, has each row's group, and a group's rows stay on one side.
	Groups []int32
	Seed   graph.Seed
}

// Split is two sorted lists that hold every row once between them. Neither is empty.
type Split struct{ Train, Test []int }

// Holdout sets a fraction of the rows aside, or as near to it as whole groups allow.
// Without groups, every class keeps a row to train on.
func (s Splitter) Holdout(fraction float64) (Split, error) {
	if !(fraction > 0 && fraction < 1) {
		return Split{}, fmt.Errorf("the fraction to hold out must be above 0 and below 1, not %v", fraction)
	}
	if err := s.check(2); err != nil {
		return Split{}, err
	}
	parts, err := s.deal([]float64{1 - fraction, fraction})
	if err != nil {
		return Split{}, err
	}
	if s.Groups == nil {
		s.keepEveryClass(parts)
	}
	split := splitOff(parts, 1)
	if len(split.Train) == 0 || len(split.Test) == 0 {
		return Split{}, fmt.Errorf("%d rows are too few to hold out %v of them and train on every class", s.Rows, fraction)
	}
	return split, nil
}

// Folds returns k splits for cross-validation, which test on each row once.
func (s Splitter) Folds(k int) ([]Split, error) {
	if k < 2 {
		return nil, fmt.Errorf("cross-validation needs at least 2 folds, not %d", k)
	}
	if err := s.check(k); err != nil {
		return nil, err
	}
	parts, err := s.deal(slices.Repeat([]float64{1 / float64(k)}, k))
	if err != nil {
		return nil, err
	}
	splits := make([]Split, k)
	for fold := range splits {
		splits[fold] = splitOff(parts, fold)
	}
	return splits, nil
}

func (s Splitter) check(parts int) error {
	switch {
	case s.Labels != nil && len(s.Labels) != s.Rows:
		return fmt.Errorf("%d rows need as many labels, not %d", s.Rows, len(s.Labels))
	case s.Groups != nil && len(s.Groups) != s.Rows:
		return fmt.Errorf("%d rows need as many groups, not %d", s.Rows, len(s.Groups))
	case s.Rows < parts:
		return fmt.Errorf("%d rows are too few to split %d ways", s.Rows, parts)
	}
	return nil
}

func (s Splitter) label(row int) int32 {
	if s.Labels == nil {
		return 0
	}
	return s.Labels[row]
}

// deal returns each row's part, given the share of the rows that each part should get.
func (s Splitter) deal(shares []float64) ([]int, error) {
	random := rand.New(rand.NewPCG(uint64(s.Seed), splitStream))
	if s.Groups != nil {
		return s.dealGroups(shares, random)
	}
	// Class after class, each row goes to the part that is furthest behind.
	classes := groupRows(random.Perm(s.Rows), s.label)
	parts, counts := make([]int, s.Rows), make([]float64, len(shares))
	for _, row := range slices.Concat(classes...) {
		parts[row] = cheapest(len(shares), func(part int) float64 { return (counts[part] + 0.5) / shares[part] })
		counts[parts[row]]++
	}
	return parts, nil
}

// dealGroups gives each group, from the largest down, to the part where it adds least to
// the χ² distance between the parts' counts and their shares, of each class and of all rows.
func (s Splitter) dealGroups(shares []float64, random *rand.Rand) ([]int, error) {
	all := countFrom(make([]int, s.Rows), 0)
	groups := groupRows(all, func(row int) int32 { return s.Groups[row] })
	if len(groups) < len(shares) {
		return nil, fmt.Errorf("%d groups are too few to split %d ways", len(groups), len(shares))
	}
	random.Shuffle(len(groups), func(i, j int) { groups[i], groups[j] = groups[j], groups[i] })
	slices.SortStableFunc(groups, func(a, b []int) int { return cmp.Compare(len(b), len(a)) })

	type tally struct {
		total  float64
		byPart []float64
	}
	overall, byClass := &tally{float64(s.Rows), make([]float64, len(shares))}, map[int32]*tally{}
	for _, class := range groupRows(all, s.label) {
		byClass[s.label(class[0])] = &tally{float64(len(class)), make([]float64, len(shares))}
	}
	growth := func(t *tally, part, rows int) float64 {
		return float64(rows) * (2*t.byPart[part] + float64(rows)) / (shares[part] * t.total)
	}
	parts, empty := make([]int, s.Rows), len(shares)
	for i, group := range groups {
		classes := groupRows(group, s.label)
		part := cheapest(len(shares), func(part int) float64 {
			if len(groups)-i == empty && overall.byPart[part] > 0 {
				return math.Inf(1)
			}
			cost := growth(overall, part, len(group))
			for _, class := range classes {
				cost += growth(byClass[s.label(class[0])], part, len(class))
			}
			return cost
		})
		if overall.byPart[part] == 0 {
			empty--
		}
		for _, row := range group {
			parts[row] = part
			overall.byPart[part]++
			byClass[s.label(row)].byPart[part]++
		}
	}
	return parts, nil
}

func (s Splitter) keepEveryClass(parts []int) {
	trained := map[int32]bool{}
	for row, part := range parts {
		if part == 0 {
			trained[s.label(row)] = true
		}
	}
	for row := range parts {
		if !trained[s.label(row)] {
			parts[row], trained[s.label(row)] = 0, true
		}
	}
}

// groupRows collects rows with the same key, in order of first appearance.
func groupRows(rows []int, key func(row int) int32) [][]int {
	var groups [][]int
	index := map[int32]int{}
	for _, row := range rows {
		i, ok := index[key(row)]
		if !ok {
			i, groups = len(groups), append(groups, nil)
			index[key(row)] = i
		}
		groups[i] = append(groups[i], row)
	}
	return groups
}

func cheapest(parts int, cost func(part int) float64) int {
	best, least := 0, cost(0)
	for part := 1; part < parts; part++ {
		if c := cost(part); c < least {
			best, least = part, c
		}
	}
	return best
}

func splitOff(parts []int, test int) Split {
	var split Split
	for row, part := range parts {
		if part == test {
			split.Test = append(split.Test, row)
		} else {
			split.Train = append(split.Train, row)
		}
	}
	return split
}

package nn_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/property"
	"github.com/adjoint/adjoint/nn"
)

func tally(keys []int32, rows []int) map[int32]int {
	counts := map[int32]int{}
	for _, row := range rows {
		counts[keys[row]]++
	}
	return counts
}

func TestFoldsTestEveryRowOnceAndKeepClassesEvenOrGroupsWhole(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		k := rapid.IntRange(2, 6).Draw(t, "k")
		labels := rapid.SliceOfN(rapid.Int32Range(0, 3), k, 60).Draw(t, "labels")
		s := nn.Splitter{Rows: len(labels), Labels: labels, Seed: graph.Seed(rapid.Uint64().Draw(t, "seed"))}
		if rapid.Bool().Draw(t, "grouped") {
			s.Groups = rapid.SliceOfN(rapid.Int32Range(-3, 9), s.Rows, s.Rows).Draw(t, "groups")
		}
		folds, err := s.Folds(k)
		if s.Groups != nil && len(slices.Compact(slices.Sorted(slices.Values(s.Groups)))) < k {
			require.ErrorContains(t, err, "groups are too few")
			return
		}
		require.NoError(t, err)
		var tested []int
		for _, fold := range folds {
			all := slices.Sorted(slices.Values(slices.Concat(fold.Train, fold.Test)))
			require.Len(t, slices.Compact(all), s.Rows)
			require.NotEmpty(t, fold.Test)
			tested = append(tested, fold.Test...)
			if s.Groups != nil {
				for group := range tally(s.Groups, fold.Test) {
					require.NotContains(t, tally(s.Groups, fold.Train), group)
				}
				continue
			}
			for class, count := range tally(labels, all) {
				require.InDelta(t, float64(count)/float64(k), tally(labels, fold.Test)[class], 0.99)
			}
		}
		require.Len(t, tested, s.Rows)
		require.Len(t, slices.Compact(slices.Sorted(slices.Values(tested))), s.Rows)
	})
}

func TestHoldoutGivesEachClassItsShare(t *testing.T) {
	labels, groups := make([]int32, 1000), make([]int32, 1000)
	for row := range labels {
		labels[row], groups[row] = int32(row/900), int32(row/10)
	}
	for _, groups := range [][]int32{nil, groups} {
		s := nn.Splitter{Rows: 1000, Labels: labels, Groups: groups}
		split := must(s.Holdout(0.2))
		assert.Equal(t, map[int32]int{0: 180, 1: 20}, tally(labels, split.Test))
		assert.Equal(t, split, must(s.Holdout(0.2)))
		s.Seed++
		assert.NotEqual(t, split, must(s.Holdout(0.2)))
	}
}

func TestHoldoutTrainsOnEveryClass(t *testing.T) {
	labels := []int32{0, 0, 0, 0, 0, 0, 1, 2, 3, 4}
	for seed := range graph.Seed(20) {
		assert.Len(t, tally(labels, must(nn.Splitter{Rows: 10, Labels: labels, Seed: seed}.Holdout(0.5)).Train), 5)
	}
}

func TestImpossibleSplits(t *testing.T) {
	_, err := nn.Splitter{Rows: 2}.Holdout(0.1)
	assert.ErrorContains(t, err, "too few")
	_, err = nn.Splitter{Rows: 9}.Holdout(1)
	assert.ErrorContains(t, err, "below 1")
	_, err = nn.Splitter{Rows: 3}.Folds(4)
	assert.ErrorContains(t, err, "too few")
	_, err = nn.Splitter{Rows: 3, Labels: []int32{1}}.Folds(2)
	assert.ErrorContains(t, err, "as many labels")
}

func TestSubsetsOfSubsets(t *testing.T) {
	all := must(nn.NewExamples(graph.NewTensor([]float64{0, 1, 10, 11, 20, 21, 30, 31}, 4, 2), graph.NewTensor([]int32{0, 1, 2, 3}, 4)))
	view := nn.Subset(nn.Subset(all, []int{3, 1, 2}), []int{2, 0})
	x, y := view.NewBatch(2, graph.Float32)
	view.Fill(x, y, []int{1, 0})
	assert.Equal(t, []float32{30, 31, 20, 21}, graph.Data[float32](x))
	assert.Equal(t, []int32{3, 2}, graph.Data[int32](y))
	assert.ErrorContains(t, graph.Try(func() { nn.Subset(view, []int{2}) }), "row 2 is not among 2")
	_, err := nn.NewExamples(x, graph.NewTensor([]int32{1}, 1))
	assert.ErrorContains(t, err, "same number of rows")
}

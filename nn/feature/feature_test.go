package feature_test

import (
	"encoding/json"
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/adjoint/adjoint/nn/feature"
)

var nan = math.NaN()

func customers() *feature.Encoder {
	return &feature.Encoder{
		Columns: []feature.Column{
			{Name: "age", Fill: 30, Mean: 40, Scale: 10},
			{Name: "job title", Categories: []string{"12", "nurse", "true"}, Pooled: true, Blank: true},
		},
		Missing: []string{"-999"},
		Target:  feature.Target{Name: "y", Classes: []string{"no", "yes"}, Positive: 1},
	}
}

func ExampleEncode() {
	e := &feature.Encoder{Columns: []feature.Column{
		{Name: "age", Fill: 30, Mean: 40, Scale: 10},
		{Name: "job", Categories: []string{"cook", "nurse"}},
	}}
	raw, _ := e.Record(map[string]any{"age": 55.0, "job": "nurse"})
	inputs := make([]float32, e.Inputs())
	feature.Encode(e, inputs, raw)
	fmt.Println(raw, e.InputNames(), inputs)
	// Output: [55 1] [age job=cook job=nurse] [1.5 0 1]
}

func TestEncodeGivesEachKindOfValueItsInput(t *testing.T) {
	e, got := customers(), make([]float64, 18)
	feature.Encode(e, got, []float64{50, 1, nan, feature.Unseen, 40, nan})
	assert.Equal(t, []float64{1, 0, 1, 0, 0, 0, -1, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 1}, got)

	e.Columns[1].Pooled, e.Columns[1].Blank = false, false
	feature.Encode(e, got[:8], []float64{40, 7, 40, nan})
	assert.Equal(t, make([]float64, 8), got[:8])
	assert.Panics(t, func() { feature.Encode(e, got[:3], []float64{40, 7}) })

	feature.Encode(&feature.Encoder{Pixels: true, Shape: []int{1, 2}}, got[:2], []uint8{51, 255})
	assert.Equal(t, []float64{0.2, 1}, got[:2])
}

func TestRecord(t *testing.T) {
	read := func(e *feature.Encoder, text string) string {
		var record map[string]any
		require.NoError(t, json.Unmarshal([]byte(text), &record))
		raw, err := e.Record(record)
		if err != nil {
			return err.Error()
		}
		return fmt.Sprint(raw)
	}
	for text, want := range map[string]string{
		`{"age": 1.234, "job title": "nurse", "more": []}`: "[1.234 1]",
		`{"AGE": " 12,5", "Job_Title": "Nurse "}`:          "[12.5 1]",
		`{"age": null, "job title": null}`:                 "[NaN NaN]",
		`{"age": -999, "job title": "NA"}`:                 "[NaN NaN]",
		`{"age": 1e30, "job title": 12}`:                   "[1e+30 0]",
		`{"age": 1, "job title": true}`:                    "[1 2]",
		`{"age": 1, "job title": "pilot"}`:                 "[1 -1]",
		`{"job title": "nurse"}`:                           `no field "age"`,
		`{"age": "old", "job title": "nurse"}`:             `field "age": "old" is not a finite number`,
		`{"age": "1,234", "job title": "nurse"}`:           `field "age": "1,234" may have decimals or thousands`,
		`{"age": 1, "job title": ["nurse"]}`:               `field "job title"`,
	} {
		assert.Contains(t, read(customers(), text), want, text)
	}
	for text, want := range map[string]string{
		`{"x": [[1, 2, 3], [4, 5, 6]]}`:   "[1 2 3 4 5 6]",
		`{"x": [1, 2, 3, 4, 5, 6]}`:       "[1 2 3 4 5 6]",
		`{"x": [[1, 2], [3, 4], [5, 6]]}`: "has 3 items, not 2",
		`{"x": [1, 2, 3, 4, 5, 256]}`:     "not from 0 to 255",
		`{"y": 1}`:                        `no field "x"`,
	} {
		assert.Contains(t, read(&feature.Encoder{Pixels: true, Shape: []int{2, 3}}, text), want, text)
	}
}

func TestStoredEncodersAreValidated(t *testing.T) {
	text, err := json.Marshal(customers())
	require.NoError(t, err)
	var e feature.Encoder
	require.NoError(t, json.Unmarshal(text, &e))
	assert.Equal(t, customers(), &e)

	const column = `"columns": [{"name": "a", "scale": 1}]`
	for text, want := range map[string]string{
		`{}`:                           "no features",
		`{"columns": [{"name": "a"}]}`: "scale must be positive",
		`{"pixels": true, "shape": [1000000, 1000000]}`:                       "over",
		`{"columns": [{"name": "a", "categories": ["b", "b"]}]}`:              "twice",
		`{"columns": [{"name": "a", "scale": 1}, {"name": "a", "scale": 1}]}`: "two columns",
		`{` + column + `, "shape": [2]}`:                                      "does not hold",
		`{` + column + `, "unnamed": 1000000000, "target": {"positive": 2}}`:  "positive class",
		`{` + column + `, "target": {"classes": ["a", "b"], "threshold": 1}}`: "threshold",
	} {
		assert.ErrorContains(t, json.Unmarshal([]byte(text), &e), want, text)
	}
}

func fit(columns []feature.Column, table [][]float64, rows []int, scale bool) []feature.Column {
	return feature.Fit(columns, rows, func(raw []float64, row int) { copy(raw, table[row]) }, scale)
}

func TestFitLooksOnlyAtItsRows(t *testing.T) {
	columns := []feature.Column{{Name: "x"}, {Name: "t", Categories: []string{"a", "b", "c"}}, {Name: "same"}, {Name: "huge"}, {Name: "none"}}
	table := [][]float64{{1, 0, 0.1, 1e300, nan}, {2, 2, 0.1, -1e300, nan}, {nan, nan, 0.1, 1e300, nan}, {11, 2, 0.1, -1e300, nan}, {1e6, 1, 7, 0, 5}}
	got := fit(columns, table, []int{0, 1, 2, 3}, true)
	assert.Equal(t, 2.0, got[0].Fill)
	assert.InDelta(t, 4, got[0].Mean, 1e-14)
	assert.InDelta(t, math.Sqrt(16.5), got[0].Scale, 1e-14)
	assert.Equal(t, feature.Column{Name: "t", Categories: []string{"a", "c"}, Blank: true}, got[1])
	assert.Equal(t, feature.Column{Name: "same", Fill: 0.1, Mean: 0.1, Scale: 1}, got[2])
	assert.InEpsilon(t, 1e300, got[3].Scale, 1e-14)
	assert.Equal(t, feature.Column{Name: "none", Scale: 1}, got[4])
	assert.Equal(t, feature.Column{Name: "x", Fill: 2, Scale: 1}, fit(columns, table, []int{0, 1, 2, 3}, false)[0])
}

func TestFitPoolsAllButTheCommonestCategories(t *testing.T) {
	var column feature.Column
	var table [][]float64
	var rows []int
	for category := range 130 {
		column.Categories = append(column.Categories, fmt.Sprint("c", category))
		for range 1 + min(category/30, 1) {
			table, rows = append(table, []float64{float64(category)}), append(rows, len(rows))
		}
	}
	got := fit([]feature.Column{column}, table, rows, true)[0]
	assert.Equal(t, feature.Column{Categories: column.Categories[30:], Pooled: true}, got)
}

func TestCoefficientsAreInOwnUnits(t *testing.T) {
	e := customers()
	e.Target = feature.Target{Mean: 100, Scale: 2}
	coefficients, intercept := e.Coefficients([]float64{5, 1, 2, 3, 4, 5}, 0.5)
	assert.Equal(t, []float64{1, 2, 4, 6, 8, 10}, coefficients)
	assert.Equal(t, 61.0, intercept)
}

func TestChooseUsesThePositiveClassAndItsThreshold(t *testing.T) {
	assert.Equal(t, 0, (&feature.Target{Positive: 1}).Choose([]float64{0.5, 0.5}))
	assert.Equal(t, 1, (&feature.Target{Positive: 1, Threshold: 0.2}).Choose([]float64{0.7, 0.3}))
	assert.Equal(t, 0, (&feature.Target{Threshold: 0.2}).Choose([]float64{0.3, 0.7}))
	assert.Equal(t, 2, (&feature.Target{}).Choose([]float64{0.3, 0.3, 0.4}))
}

func TestSortClasses(t *testing.T) {
	numbers, words := []string{"10", "9", "-1"}, []string{"10", "9", "a"}
	feature.SortClasses(numbers)
	feature.SortClasses(words)
	assert.Equal(t, []string{"-1", "9", "10"}, numbers)
	assert.Equal(t, []string{"10", "9", "a"}, words)
}

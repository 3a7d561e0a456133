package workflow

import (
	"context"
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/adjoint/adjoint/nn"
	"github.com/adjoint/adjoint/nn/data"
)

const flatsFile = "testdata/flats.csv"

func reading(text string) data.TableOptions { return data.TableOptions{Stdin: strings.NewReader(text)} }

// generated opens a table whose rows come from a seeded generator.
func generated(t *testing.T, o data.Options, header string, rows int, line func(row int, r *rand.Rand) string) *data.Dataset {
	text, random := header+"\n", rand.New(rand.NewPCG(1, 2))
	for row := range rows {
		text += line(row, random) + "\n"
	}
	o.TableOptions = reading(text)
	d, err := data.Open(t.Context(), "-", o)
	require.NoError(t, err)
	return d
}

func flats(t *testing.T, target string) *data.Dataset {
	d, err := data.Open(t.Context(), flatsFile, data.Options{Target: target})
	require.NoError(t, err)
	return d
}

func trained(t *testing.T, d *data.Dataset, o Options) *Report {
	r, err := Train(t.Context(), d, o)
	require.NoError(t, err)
	return r
}

func predicted(t *testing.T, p *nn.Predictor, text string, keep ...string) [][]string {
	var out strings.Builder
	require.NoError(t, Predict(t.Context(), &out, p, "-", data.StreamOptions{TableOptions: reading(text), Keep: keep}))
	rows, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
	require.NoError(t, err)
	return rows
}

func TestLinearRegressionFindsCoefficientsInOwnUnits(t *testing.T) {
	d := generated(t, data.Options{}, "a,b,y", 50, func(_ int, r *rand.Rand) string {
		a, b := 1000+100*r.Float64(), r.Float64()/100
		return fmt.Sprint(a, ",", b, ",", 7+0.5*a-300*b)
	})
	r := trained(t, d, Options{Model: Linear, L2: new(0.0)})
	assert.InDelta(t, 0.5, r.Coefficients[0].Value, 1e-7)
	assert.InDelta(t, -300, r.Coefficients[1].Value, 1e-4)
	assert.InDelta(t, 7, r.Intercept, 1e-4)
	assert.Equal(t, []int{40, 10}, []int{r.Train.Rows, r.Test.Rows})
	// From zeros, the first loss is half the target's variance.
	assert.InEpsilon(t, r.Train.Baseline*r.Train.Baseline/2, r.History.Epochs[0].Loss, 1e-9)
}

func TestLogisticCoefficientsAreLogOddsOfThePositiveClass(t *testing.T) {
	// One in four is "yes" at 0, and three in four at 2.
	d := generated(t, data.Options{}, "x,y", 8, func(row int, _ *rand.Rand) string {
		return []string{"0,yes", "0,no", "0,no", "0,no", "2,yes", "2,yes", "2,yes", "2,no"}[row]
	})
	for positive, sign := range map[string]float64{"": 1, "NO": -1} {
		r := trained(t, d, Options{Model: Logistic, L2: new(0.0), Holdout: new(0.0), Positive: positive})
		assert.InDelta(t, sign*math.Log(3), r.Coefficients[0].Value, 1e-6)
		assert.InDelta(t, -sign*math.Log(3), r.Intercept, 1e-6)
		assert.Nil(t, r.Test)
	}
	r := trained(t, d, Options{Model: Logistic, Holdout: new(0.0), Threshold: 0.1})
	assert.Equal(t, "yes", predicted(t, r.Predictor, "x\n0\n")[1][0])
	assert.Equal(t, 1.0/8, r.L2)
}

func TestTestRowsLeaveNoTraceInTheModel(t *testing.T) {
	split, err := nn.Splitter{Rows: 40}.Holdout(defaultHoldout)
	require.NoError(t, err)
	modelWith := func(testValue float64) *Report {
		return trained(t, generated(t, data.Options{}, "x,y", 40, func(row int, r *rand.Rand) string {
			x, y := r.Float64(), r.Float64()
			if row == split.Test[0] {
				x, y = testValue, testValue
			}
			return fmt.Sprint(x, ",", y)
		}), Options{Model: Linear})
	}
	plain, outlier := modelWith(0.5), modelWith(1e6)
	assert.Equal(t, plain.Predictor.Encoder(), outlier.Predictor.Encoder())
	assert.Equal(t, plain.Coefficients, outlier.Coefficients)
	assert.Greater(t, outlier.Test.RMSE, 1000*plain.Test.RMSE)
}

func TestGroupsKeepAModelFromScoringOnWhatItMemorised(t *testing.T) {
	accuracy := func(group string) float64 {
		o := data.Options{Features: []string{"badge"}, Group: group}
		return trained(t, generated(t, o, "person,badge,y", 200, func(row int, _ *rand.Rand) string {
			return fmt.Sprintf("%d,b%d,%c", row/10, row/10, 'a'+row/10%2)
		}), Options{Model: Logistic, Folds: 5}).CV.Accuracy
	}
	assert.Equal(t, 1.0, accuracy(""))
	assert.Equal(t, 0.5, accuracy("person"))
}

func TestGroupsAreSaidNotToCoverATestSet(t *testing.T) {
	d, err := data.Open(t.Context(), flatsFile, data.Options{Target: "let", Group: "district"})
	require.NoError(t, err)
	d.Test, err = data.OpenFor(t.Context(), flatsFile, d.Schema(), data.TableOptions{})
	require.NoError(t, err)
	assert.Contains(t, trained(t, d, Options{Model: Logistic}).Notices[0], "--group does not reach")
}

func TestCrossValidationAveragesItsFolds(t *testing.T) {
	r := trained(t, flats(t, "let"), Options{Model: Logistic, Folds: 2})
	a, b := r.Folds[0].Test, r.Folds[1].Test
	assert.InDelta(t, (a.AUC+b.AUC)/2, r.CV.AUC, 1e-15)
	assert.InDelta(t, math.Abs(a.Accuracy-b.Accuracy)/2, r.CV.StandardError, 1e-15)
	assert.Equal(t, a.Confusion[0][1]+b.Confusion[0][1], r.CV.Confusion[0][1])
	assert.Equal(t, []int{200, 200}, []int{r.CV.Rows, r.Train.Rows})
}

func TestNoticesNameWhatWouldMislead(t *testing.T) {
	noticesOf := func(o Options, rows int, line func(row int, r *rand.Rand) string) string {
		return strings.Join(trained(t, generated(t, data.Options{}, "a,b,y", rows, line), o).Notices, "\n")
	}
	logistic := Options{Model: Logistic}
	rare := func(row int, r *rand.Rand) string { return fmt.Sprint(r.Float64(), ",", r.Float64(), ",", row%10 == 0) }
	assert.Contains(t, noticesOf(logistic, 200, rare), `never predicted: "true"`)
	assert.NotContains(t, noticesOf(Options{Model: Logistic, Balanced: true}, 200, rare), "never predicted")
	assert.NotContains(t, noticesOf(logistic, 200, rare), "one column")
	assert.Contains(t, noticesOf(logistic, 100, func(row int, _ *rand.Rand) string { return fmt.Sprint(row%5, ",", row%2, ",", row%5 > 2) }),
		"20 of the 20 test rows repeat a training row")
	for _, leak := range []func(row int, r *rand.Rand) string{
		func(row int, r *rand.Rand) string { return fmt.Sprint(r.Float64(), ",k", row%6, ",c", row%3) },
		func(row int, r *rand.Rand) string {
			return fmt.Sprint(r.Float64(), ",", float64(row%3)+r.Float64(), ",c", row%3)
		},
		func(row int, r *rand.Rand) string { return fmt.Sprint(r.Float64(), ",", row%2, ",c", row%2) },
	} {
		assert.Contains(t, noticesOf(logistic, 100, leak), `one column alone: "b";`)
	}
	assert.Contains(t, noticesOf(Options{Model: Linear}, 100, func(_ int, r *rand.Rand) string {
		y := r.Float64()
		return fmt.Sprint(y+r.Float64(), ",", math.Exp(y), ",", y)
	}), `one column alone: "b";`)
	assert.Contains(t, noticesOf(Options{Model: Logistic, L2: new(0.0)}, 30, func(_ int, r *rand.Rand) string {
		a, b := r.Float64(), r.Float64()
		return fmt.Sprint(a, ",", b, ",", a > b)
	}), "separable")
}

func TestARowAndItsRecordGiveTheSameBits(t *testing.T) {
	p := trained(t, flats(t, "let"), Options{Epochs: 3}).Predictor
	for line, record := range map[string]map[string]any{
		"hills,80.5,900": {"district": "hills", "area": 80.5, "rent": 900.0},
		"Centre,NA,1200": {"district": "Centre", "area": nil, "rent": "1200"},
		"moor,30,500":    {"district": "moor", "area": 30.0, "rent": 500.0},
	} {
		answer, err := p.PredictRecord(record)
		require.NoError(t, err)
		row := predicted(t, p, "district,area,rent\n"+line)[1]
		probability, err := strconv.ParseFloat(row[2], 64)
		require.NoError(t, err)
		assert.Equal(t, answer.Class, row[0])
		assert.Equal(t, answer.Probabilities["yes"], probability)
	}
}

func TestTextStaysTextInPredictions(t *testing.T) {
	d := generated(t, data.Options{}, "x,y", 20, func(row int, _ *rand.Rand) string { return []string{"0,=1+1", "1,-1"}[row%2] })
	require.Equal(t, []string{"-1", "=1+1"}, d.Classes())
	rows := predicted(t, trained(t, d, Options{Model: Logistic}).Predictor, "x,prediction\n0,@SUM(A1)\n1,\"a,\"\"b\"\n", "prediction")
	assert.Equal(t, []string{"input_prediction", "prediction", "p_-1", "p_=1+1"}, rows[0])
	assert.Equal(t, []string{"'@SUM(A1)", "'=1+1"}, rows[1][:2])
	assert.Equal(t, []string{`a,"b`, "-1"}, rows[2][:2])
}

func TestAHeaderOfNumbersIsKnownByTheModelsNames(t *testing.T) {
	o := data.Options{Target: "3", TableOptions: reading("1,2,3\n5,1.5,6.5\n2,7,9\n4,4.5,8.5\n1,1,2\n")}
	o.Header = data.WithHeader
	d, err := data.Open(t.Context(), "-", o)
	require.NoError(t, err)
	p := trained(t, d, Options{Model: Linear}).Predictor
	rows := predicted(t, p, "2,1\n30,10\n")
	assert.Len(t, rows, 2)
	assert.Equal(t, rows, predicted(t, p, "1,2\n10,30\n"))
}

func TestPredictKeepsOrderAcrossBatches(t *testing.T) {
	p := trained(t, flats(t, "rent"), Options{Model: Linear}).Predictor
	var text strings.Builder
	text.WriteString("n,district,area,let\n")
	for n := range 20_000 {
		fmt.Fprintf(&text, "%d,harbour,%d,yes\n", n, n)
	}
	rows := predicted(t, p, text.String(), "n")[1:]
	require.Len(t, rows, 20_000)
	previous := math.Inf(-1)
	for n, row := range rows {
		rent, _ := strconv.ParseFloat(row[1], 64)
		require.True(t, row[0] == strconv.Itoa(n) && rent > previous, row)
		previous = rent
	}
}

func TestAModelWithoutPreprocessingTakesPlainNumbers(t *testing.T) {
	model, err := nn.NewLogisticRegression(2, 2, 0)
	require.NoError(t, err)
	p, err := nn.NewPredictor(model, nil)
	require.NoError(t, err)
	assert.Equal(t, [][]string{{"prediction", "p_0", "p_1"}, {"0", "0.5", "0.5"}}, predicted(t, p, "1,2\n"))
}

func TestEvaluateAgreesWithTraining(t *testing.T) {
	for _, target := range []string{"let", "rent"} {
		r := trained(t, flats(t, target), Options{Epochs: 2, Holdout: new(0.0)})
		got, err := Evaluate(t.Context(), r.Predictor, flatsFile, data.TableOptions{})
		require.NoError(t, err)
		assert.Equal(t, r.Train.Loss, got.Loss)
		assert.Equal(t, r.Train.Confusion, got.Confusion)
	}
}

func TestAnInterruptedRunKeepsItsModel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r, err := Train(ctx, flats(t, "let"), Options{Epochs: 1000, Progress: func(_ int, epoch nn.Epoch) {
		if epoch.Number == 3 {
			cancel()
		}
	}})
	require.ErrorIs(t, err, context.Canceled)
	assert.Len(t, r.History.Epochs, 3)
	const row = "district,area,rent\nhills,50,600\n"
	assert.Equal(t, predicted(t, trained(t, flats(t, "let"), Options{Epochs: 3}).Predictor, row), predicted(t, r.Predictor, row))
}

func TestSaveNewOverwritesNothing(t *testing.T) {
	model, err := nn.NewLogisticRegression(2, 2, 0)
	require.NoError(t, err)
	folder := t.TempDir()
	first := filepath.Join(folder, ModelName("data/bank.v2.CSV.gz"))
	require.NoError(t, os.WriteFile(first, []byte("mine"), 0o600))
	for _, want := range []string{"bank.v2-2.safetensors", "bank.v2-3.safetensors"} {
		saved, err := SaveNew(first, model)
		require.NoError(t, err)
		assert.Equal(t, filepath.Join(folder, want), saved)
	}
	kept, err := os.ReadFile(first)
	require.NoError(t, err)
	assert.Equal(t, "mine", string(kept))
	assert.Equal(t, "model.safetensors", ModelName("-"))
	assert.Equal(t, "workflow.safetensors", ModelName("."))
}

package data

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/nn"
	"github.com/adjoint/adjoint/nn/feature"
)

func datasetOf(t *testing.T, text string, o Options) (*Dataset, error) {
	o.Stdin = strings.NewReader(text)
	return Open(t.Context(), "-", o)
}

func linesOf(header string, rows int, line func(row int) string) string {
	text := header + "\n"
	for row := range rows {
		text += line(row) + "\n"
	}
	return text
}

func rolesOf(d *Dataset) map[string]Role {
	roles := map[string]Role{}
	for _, c := range d.Columns {
		roles[c.Name] = c.Role
	}
	return roles
}

func TestColumnsThatAreLeftOutByDefault(t *testing.T) {
	text := linesOf("编号,shuffled,Shop ID,acid,name,when,sale date,same,blank,zip,size,Label", 20, func(i int) string {
		return fmt.Sprintf("%d,%d,%d,%d,n%d,%d Jan 2024,%d,1,,0%d,%d.5,%c", 101+i+i/9, i*7%20, i%3, i%3, i, 1+i%4, 45300+i%5, i%2, i, 'a'+i%2)
	})
	d, err := datasetOf(t, text, Options{})
	require.NoError(t, err)
	assert.Equal(t, map[string]Role{
		"编号": RoleIdentifier, "shuffled": RoleIdentifier, "Shop ID": RoleIdentifier, "name": RoleIdentifier, "when": RoleDate, "sale date": RoleDate,
		"same": RoleConstant, "blank": RoleEmpty, "acid": RoleFeature, "zip": RoleFeature, "size": RoleFeature, "Label": RoleTarget,
	}, rolesOf(d))
	assert.Equal(t, []string{"acid", "zip=00", "zip=01", "size"}, d.Fit(nil, true).InputNames())

	d, err = datasetOf(t, text, Options{Features: []string{"SIZE", "编号", "shop_id"}, Categorical: []string{"shop id"}, Group: "acid"})
	require.NoError(t, err)
	assert.Equal(t, []string{"size", "编号", "Shop ID=0", "Shop ID=1", "Shop ID=2"}, d.Fit(nil, true).InputNames())
	assert.Equal(t, []int32{1, 2, 0}, d.Splitter([]int{1, 2, 3}, 0).Groups)
}

func TestTheTaskFollowsTheTarget(t *testing.T) {
	classesOf := func(distinct int, format string, task *nn.Task) []string {
		d, err := datasetOf(t, linesOf("x,y", 60, func(i int) string { return fmt.Sprintf("%d.5,"+format, i, 8+i%distinct) }), Options{Task: task})
		require.NoError(t, err)
		assert.Equal(t, task == nil && d.Classes() != nil && format != "c%d", strings.Contains(fmt.Sprint(d.Notices), "--task"))
		return d.Classes()
	}
	assert.Equal(t, []string{"8", "9", "10"}, classesOf(3, "%d.0", nil))
	assert.Equal(t, []string{"c10", "c8", "c9"}, classesOf(3, "c%d", nil))
	assert.Len(t, classesOf(20, "%d", nil), 20)
	assert.Nil(t, classesOf(21, "%d", nil))
	assert.Nil(t, classesOf(3, "%d.5", nil))
	assert.Nil(t, classesOf(3, "0%d", new(nn.Regress)))
	assert.Len(t, classesOf(21, "%d", new(nn.Classify)), 21)
}

func TestTablesThatCannotBeTrainedOn(t *testing.T) {
	const text = "x,w,y\n1.5,1,a\n2.5,oops,b\n0.5,3,a\n4.5,2,b\n"
	for want, o := range map[string]Options{
		`line 3, column "w": "oops" is not a finite number`: {},
		`no column "z"; its columns are "x", "w", "y"`:      {Target: "z"},
		"is the target":                        {Drop: []string{"y"}},
		"no column to predict from":            {Drop: []string{"x", "w"}},
		"regression needs a target of numbers": {Drop: []string{"w"}, Task: new(nn.Regress)},
	} {
		_, err := datasetOf(t, text, o)
		assert.ErrorContains(t, err, want)
	}
	for text, want := range map[string]string{
		"a,b\n1,2\n":        `--target; its columns are "a", "b"`,
		"1,2\n3,4\n":        "--header yes",
		"x,y\n1,2\n3,2\n":   `is "2" in every row`,
		"x,y\n1,NA\n3,NA\n": "missing in every row",
	} {
		_, err := datasetOf(t, text, Options{})
		assert.ErrorContains(t, err, want)
	}
}

func TestExamplesAreEncodedByTheTrainingRowsAlone(t *testing.T) {
	d, err := datasetOf(t, "x,hue,y\n1,red,0.5\n7,red,\n3,blue,2.5\n,blue,1.5\n102,aqua,9.5\n", Options{Features: []string{"x", "hue"}})
	require.NoError(t, err)
	assert.Equal(t, []string{"standard input: left out 1 row with no target"}, d.Notices)
	e := d.Fit([]int{0, 1}, true)
	examples, err := d.Examples(e)
	require.NoError(t, err)
	for _, p := range []graph.Precision{graph.Float32, graph.Float64} {
		x, y := examples.NewBatch(3, p)
		examples.Fill(x, y, []int{3, 2, 0})
		assert.Equal(t, []float64{100, 0, 0, 0, 1, 0, -1, 0, 1}, x.Floats())
		assert.Equal(t, []float64{8, 0, -1}, y.Floats())
	}
	assert.Equal(t, `categories unseen in training: 1 row in column "hue"`, d.UnseenNotice(e, nil))
	assert.Empty(t, d.UnseenNotice(e, []int{0, 1, 2}))
	_, err = d.Examples(feature.Plain(2))
	assert.ErrorContains(t, err, "other features")
}

// streamOf returns the raw rows, the kept cells and the notices, or the error.
func streamOf(t *testing.T, text string, e *feature.Encoder, keep ...string) string {
	var raw []float64
	var kept, notices []string
	o := StreamOptions{TableOptions{Stdin: strings.NewReader(text)}, keep, func(text string) { notices = append(notices, text) }}
	for batch, err := range Stream(t.Context(), "-", e, o) {
		if err != nil {
			return err.Error()
		}
		raw, kept = append(raw, batch.Rows.Floats()...), append(kept, cleanAll(batch.Kept)...)
	}
	return fmt.Sprint(raw, kept, notices)
}

func TestStreamMatchesColumnsByName(t *testing.T) {
	e := &feature.Encoder{Missing: []string{"-1"}, Columns: []feature.Column{{Name: "body_mass"}, {Name: "code", Categories: []string{"1.10", "1.1", "a"}}}}
	assert.Equal(t, "[5 0 NaN 2] [007 8] []", streamOf(t, "id;CODE;Body Mass\n007;1.10;5\n8;A;-1\n", e, "ID"))
	assert.Equal(t, `[5 -1] [] [categories unseen in training: 1 row in column "code", such as "b"]`, streamOf(t, "body_mass,code\n5,b\n", e))
	assert.Equal(t, `[NaN 2] [] [standard input has no value at all for "body_mass"]`, streamOf(t, "body_mass,code\n,a\n", e))
	assert.Contains(t, streamOf(t, "body_mass,code\n-,\n5,a\n", e), "every feature is missing in 1 row, first on line 2")
	assert.Equal(t, "[] [] []", streamOf(t, "body_mass,code\n", e))
	assert.Contains(t, streamOf(t, "body_mass,code\nbig,a\n", e), `line 2, column "body_mass": "big" is not`)
	assert.Contains(t, streamOf(t, "mass,code\n5,a\n", e), `lacks 1 column that the model needs, "body_mass"; its columns are "mass", "code"`)
}

func TestStreamMatchesColumnsByPositionWithoutAHeader(t *testing.T) {
	e := &feature.Encoder{Unnamed: 4, Columns: []feature.Column{{Name: "1"}, {Name: "3"}}, Target: feature.Target{Name: "2"}}
	assert.Equal(t, "[10 30] [] []", streamOf(t, "10,20,30,40\n", e))
	assert.Equal(t, "[10 30] [] []", streamOf(t, "10,30,40\n", e))
	assert.Contains(t, streamOf(t, "10,30\n", e), "on 4, so it takes that many, or 3 without the target")
	assert.Contains(t, streamOf(t, "10,20,30,\n", e), "not clear whether the target")
}

func TestATestSetKeepsTheTrainingSetsNumbers(t *testing.T) {
	d, err := datasetOf(t, "x,y\n1.5,a\n2.5,b\n3.5,c\n", Options{})
	require.NoError(t, err)
	open := func(text string) (*Dataset, error) {
		return OpenFor(t.Context(), "-", d.Schema(), TableOptions{Stdin: strings.NewReader(text)})
	}
	test, err := open("Y,X\nc,3.5\n,1\nc,1.5\n")
	require.NoError(t, err)
	assert.Equal(t, []int32{2, 2}, test.Splitter(nil, 0).Labels)
	assert.Equal(t, []string{"standard input: left out 1 row with no target"}, test.Notices)
	assert.Equal(t, d.Fingerprints()[2], test.Fingerprints()[0])
	assert.NotContains(t, d.Fingerprints(), test.Fingerprints()[1])
	_, err = open("x,y\n1,d\n")
	assert.ErrorContains(t, err, `line 2, column "y": the class "d" is not among`)
}

func TestArraysOfNumbersAreFittedLikeColumns(t *testing.T) {
	path := fileOf(t, "a.npz", npzOf(t, map[string][]byte{
		"x": npyOf("'<f8'", "2, 2", []float64{1, 10, 3, 30}), "y": npyOf("'<i8'", "2,", []int64{7, 5}),
	}))
	d, err := Open(t.Context(), path, Options{})
	require.NoError(t, err)
	assert.Equal(t, []string{"5", "7"}, d.Classes())
	examples, err := d.Examples(d.Fit(nil, true))
	require.NoError(t, err)
	x, y := examples.NewBatch(2, graph.Float64)
	examples.Fill(x, y, []int{0, 1})
	assert.Equal(t, []float64{-1, -1, 1, 1}, x.Floats())
	assert.Equal(t, []float64{1, 0}, y.Floats())
	_, err = Open(t.Context(), path, Options{Target: "y"})
	assert.ErrorContains(t, err, "is not a table")
}

func FuzzOpen(f *testing.F) {
	f.Add("x,hue,y\n1,red,a\n2.5,red,b\n,red,a\n", "hue;x\nblue;1,5\n")
	f.Add("Pets\nid y x\n1 2 $3\n2 3 $4\n3 3.5 NA\n", "y,x\n1,2\nTotal,3")
	f.Fuzz(func(t *testing.T, training, test string) {
		d, err := datasetOf(t, training, Options{})
		if err != nil {
			return
		}
		e := d.Fit([]int{0}, true)
		require.NoError(t, e.Validate())
		streamOf(t, test, e)
		// Read as a test set, the training file must give the same rows.
		again, err := OpenFor(t.Context(), "-", d.Schema(), TableOptions{Stdin: strings.NewReader(training)})
		if err == nil && again.Len() == d.Len() {
			require.Equal(t, d.Fingerprints(), again.Fingerprints())
		}
	})
}

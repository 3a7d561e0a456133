package data

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestColumnNumbersFromPandasAreNotARow(t *testing.T) {
	table, err := tableOf("0,1,2,3,4\n.5,1,2,3,9\n", TableOptions{}, 0)
	require.NoError(t, err)
	column, err := table.Find("4")
	require.NoError(t, err)
	assert.Equal(t, []int{1, 4}, []int{table.Len(), column})

	for _, text := range []string{"0,1,2\n5,6,7\n", ",0,1,2\n0,5,6,7\n"} {
		_, err = tableOf(text, TableOptions{}, 0)
		assert.ErrorContains(t, err, "--header yes or no")
		for header, rows := range map[Header]int{WithHeader: 1, NoHeader: 2} {
			table, err = tableOf(text, TableOptions{Header: header}, 0)
			require.NoError(t, err)
			assert.Equal(t, rows, table.Len())
		}
	}
}

func TestNamesTellIdentifiersInAnyStyle(t *testing.T) {
	text := "customer_id,CustomerID,orderId,paid,GRID,Year,y\n"
	for row := range 12 {
		text += strings.Repeat(fmt.Sprint(row*37%100, ","), 5) + fmt.Sprint(1990+row, ",", row%2, "\n")
	}
	d, err := Open(t.Context(), "-", Options{TableOptions: TableOptions{Stdin: strings.NewReader(text)}})
	require.NoError(t, err)
	assert.Equal(t, []string{"paid", "GRID", "Year"}, d.Schema().FeatureNames())
}

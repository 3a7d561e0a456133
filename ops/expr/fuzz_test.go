package expr_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/ops"
	"github.com/adjoint/adjoint/ops/expr"
)

// FuzzFormula takes any text as far as its second derivative. Only a placed error may stop it.
func FuzzFormula(f *testing.F) {
	for marked := range mistakes {
		if len(marked) < 100 {
			f.Add(strings.ReplaceAll(marked, "§", ""))
		}
	}
	for _, name := range expr.FunctionNames() {
		f.Add(name + "(m)")
		f.Add(name + "(m[::-1, :x], [1, 0])*x")
		f.Add(name + "([v, v], [[1], [0]], 1)")
	}
	f.Fuzz(func(t *testing.T, text string) {
		placed := func(err error) bool {
			if err != nil {
				var mistake *expr.Error
				require.ErrorAs(t, err, &mistake)
				require.NotEmpty(t, err.Error())
			}
			return err != nil
		}
		_, _, err := expr.ParseEquation(text)
		placed(err)
		formula, err := expr.Parse(text)
		if placed(err) {
			return
		}
		g := graph.New()
		values := sampleValues(g)
		y, err := formula.ApplyWithin(g, values, 1<<12)
		if placed(err) {
			return
		}
		for _, grad := range graph.Grad(ops.Sum(y), values["x"], values["v"], values["m"]) {
			graph.Grad(ops.Sum(grad), values["x"], values["v"], values["m"])
		}
	})
}

package expr_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/adjoint/adjoint/ops/expr"
)

func TestTheManualListsEveryFunction(t *testing.T) {
	page, err := os.ReadFile("../../docs/ops.md")
	require.NoError(t, err)
	for _, name := range expr.FunctionNames() {
		assert.Contains(t, string(page), "`"+name+"(")
	}
}

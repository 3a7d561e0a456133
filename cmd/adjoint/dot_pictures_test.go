package main

//go:generate go test -run TestPicturesAreCurrent . -redraw

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/dot/dottest"
	"github.com/adjoint/adjoint/nn"
	"github.com/adjoint/adjoint/ops"
)

var redraw = flag.Bool("redraw", false, "write the manual's pictures again; needs Graphviz")

// deepSigmoids draws seven sigmoid layers with small weights, folded.
func deepSigmoids(t *testing.T) string {
	g := graph.New()
	x := g.Uniform(16, 8).Named("x")
	for layer := range 7 {
		w := graph.NewParam("w", ops.Mul(ops.Sub(g.Uniform(8, 8), 0.5), 0.3).Tensor())
		g.Scope(fmt.Sprint("layer ", layer+1), func() { x = ops.Sigmoid(ops.MatMul(x, g.Param(w))) })
	}
	var text strings.Builder
	require.NoError(t, graph.WriteDOT(&text, ops.Mean(x).Named("loss"), graph.DrawAtMost(10)))
	return text.String()
}

// The DOT is compared and not the SVG, which differs with Graphviz's release and fonts.
func TestPicturesAreCurrent(t *testing.T) {
	const chain, logistic = "u = b*c; v = a + u; J = 3*v", "z = w*x + b; a = sigmoid(z); L = -log(a)"
	mlp := untrainedModel(t, nn.MLPConfig{Sizes: []int{64, 32, 16, 10}, Precision: graph.Float64})
	for name, text := range map[string]string{
		"chain-rule": drawn(t, chain, "a=5", "b=3", "c=2"),
		"backward":   drawn(t, chain, "a=5", "b=3", "c=2", "--backward"),
		"shared":     drawn(t, "f = x*y + sin(x)", "x=2", "y=3"),
		"logistic":   drawn(t, logistic, "w=0.5", "x=2", "b=-0.25", "--wrt", "w,b"),
		"nan":        drawn(t, "u = x - y; L = 2*sqrt(u)", "x=1", "y=3"),
		"compiled":   drawn(t, "y = sum(tanh(2*(X @ w) + 1))", "X=[[1, 2], [3, 4], [5, 6]]", "w=[1, 2]", "--compiled", "--no-grad"),
		"mlp":        drawn(t, mlp),
		"vanishing":  deepSigmoids(t),
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join("..", "..", "docs", "pictures", name)
			if *redraw {
				require.NoError(t, os.WriteFile(path+".svg", dottest.SVG(t, text), 0o666))
				require.NoError(t, os.WriteFile(path+".dot", []byte(text), 0o666))
			}
			kept, err := os.ReadFile(path + ".dot")
			require.NoError(t, err)
			assert.Equal(t, text, strings.ReplaceAll(string(kept), "\r\n", "\n"), "run go generate ./cmd/adjoint")
		})
	}
}

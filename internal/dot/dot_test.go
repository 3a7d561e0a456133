package dot

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/adjoint/adjoint/internal/dot/dottest"
	"github.com/adjoint/adjoint/internal/property"
)

// plain returns a graph with no nodes, whose boxes will show their numbers.
func plain(limit int) *Graph {
	return &Graph{
		Scopes: []Scope{{}}, Limit: limit,
		Box:   func(node int32) Box { return Box{Kind: Op, Title: fmt.Sprint("node ", node)} },
		Arrow: func(int) Arrow { return Arrow{} },
	}
}

// extend adds a chain of nodes to the graph's output.
func (g *Graph) extend(nodes int, scope int32) {
	for range nodes {
		n := int32(len(g.Nodes))
		if g.Nodes, g.Outputs = append(g.Nodes, Node{Scope: scope}), []int32{n}; n > 0 {
			g.Edges = append(g.Edges, Edge{n - 1, n})
		}
	}
}

func (g *Graph) addScope(name string, parent int32) int32 {
	g.Scopes = append(g.Scopes, Scope{name, parent})
	return int32(len(g.Scopes) - 1)
}

func (g *Graph) text(t require.TestingT) string {
	var text strings.Builder
	require.NoError(t, g.Write(&text))
	return text.String()
}

func TestTextStaysText(t *testing.T) {
	shown := map[string][]string{
		"two\nlines": {"two", "lines"}, "as on\r\nWindows": {"as on", "Windows"}, "\n": {"", ""},
		"nul\x00 tab\t": {`nul\x00 tab\t`}, "turn\u202e": {`turn\u202e`}, "bad\xff\uffff": {"bad\ufffd" + `\uffff`},
		strings.Repeat("密", 20000): {strings.Repeat("密", mostRunes) + "…"},
	}
	for _, name := range []string{`say "hi"`, `a\N\G\l\n\`, `\\`, "<b>x</b>", "a&b &amp; &#65;", "密度 η 😀", "]", "{a|b}", "--> ]]>", "100%s", "'"} {
		shown[name] = []string{name}
	}
	g := plain(DefaultLimit)
	for name := range shown {
		g.extend(2, g.addScope(name, 0))
	}
	nameOf := func(node int32) string { return g.Scopes[g.Nodes[node].Scope].Name }
	g.Box = func(node int32) Box { return Box{Kind: Op, Title: nameOf(node)} }
	g.Arrow = func(edge int) Arrow { return Arrow{Text: nameOf(g.Edges[edge].To)} }

	counts := map[string]int{}
	for _, text := range dottest.Render(t, g.text(t)) {
		counts[text]++
	}
	for name, lines := range shown {
		for _, line := range lines {
			assert.GreaterOrEqual(t, counts[line], 4, "%.20q is on a cluster, two boxes and an arrow", name)
		}
	}
}

func TestLikeScopesFoldTogether(t *testing.T) {
	g := plain(30)
	model := g.addScope("model", 0)
	for i := range 5 {
		g.extend(10, g.addScope(fmt.Sprint("layer ", i), model))
	}
	g.extend(3, g.addScope("head", model))
	text := g.text(t)
	assert.Contains(t, text, "(53 nodes): 5 scopes folded.")
	assert.Contains(t, text, "10 nodes, ending in node 49")
	assert.Equal(t, 2, strings.Count(text, "subgraph"), "the model and its head stay open")

	g.Limit = 53
	assert.NotContains(t, g.text(t), "folded")
}

func TestCutKeepsBothEndsAndTheFault(t *testing.T) {
	g := plain(DefaultLimit)
	g.extend(10_000, 0)
	g.Fault = &Fault{Node: 5000, Tag: "here"}
	text := g.text(t)
	for _, want := range []string{">node 0<", ">node 4999<", ">node 5000<", ">node 9999<", ">here<", "9,960 nodes not shown", "(10,000 nodes): 9,960 nodes cut."} {
		assert.Contains(t, text, want)
	}
}

func TestLongEdgesBecomeReferences(t *testing.T) {
	fan := func(nodes int32) string {
		g := plain(DefaultLimit)
		g.extend(2, 0)
		for n := int32(2); n < nodes; n++ {
			g.extend(1, 0)
			g.Edges = append(g.Edges, Edge{0, n})
		}
		return g.text(t)
	}
	assert.NotContains(t, fan(12), "#1 ")
	text := fan(DefaultLimit)
	assert.Equal(t, 2*DefaultLimit-3, strings.Count(text, " -> "), "no edge is lost")
	assert.Equal(t, 4, strings.Count(text, "n0 -> "))
	assert.Contains(t, dottest.Render(t, text), "#1 node 0")
}

func TestDeepScopesAreFlattened(t *testing.T) {
	g, scope := plain(DefaultLimit), int32(0)
	for range 100 {
		scope = g.addScope("call", scope)
		g.extend(1, scope)
	}
	text := g.text(t)
	assert.Equal(t, deepestScopes, strings.Count(text, "subgraph"))
	assert.NotContains(t, text, "folded")
}

func TestAnyGraphFitsAndAccountsForEveryNode(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		g := plain(rapid.IntRange(2, 60).Draw(t, "limit"))
		for range rapid.IntRange(0, 30).Draw(t, "scopes") {
			g.addScope("scope", rapid.Int32Range(0, int32(len(g.Scopes)-1)).Draw(t, "parent"))
		}
		for n := range rapid.Int32Range(1, 150).Draw(t, "nodes") {
			g.extend(1, rapid.Int32Range(0, int32(len(g.Scopes)-1)).Draw(t, "scope"))
			for range rapid.Int32Range(0, min(n, 6)).Draw(t, "args") {
				g.Edges = append(g.Edges, Edge{rapid.Int32Range(0, n-1).Draw(t, "arg"), n})
			}
		}
		o, links := g.fit()
		require.LessOrEqual(t, len(o.parts), g.Limit)
		require.LessOrEqual(t, len(links), linksPerBox*g.Limit)
		nodes, edges := 0, 0
		for _, p := range o.parts {
			require.Positive(t, p.nodes)
			nodes += p.nodes
		}
		for _, l := range links {
			edges += l.edges
		}
		for _, e := range g.Edges {
			if o.partOf[e.From] == o.partOf[e.To] {
				edges++
			}
		}
		require.Equal(t, len(g.Nodes), nodes)
		require.Equal(t, len(g.Edges), edges)
		require.Equal(t, len(o.parts) < len(g.Nodes), o.whatIsHidden() != "")
		require.Equal(t, g.text(t), g.text(t))
	})
}

func TestShades(t *testing.T) {
	for size, want := range map[float64]shade{
		0: nothing, 1e-300: vanishing[0], 1e-7: vanishing[1], 1e-4: vanishing[2], 1e-3: {}, 1: {}, 1e3: {},
		1e4: exploding[2], 1e7: exploding[1], 1e300: exploding[0], math.Inf(1): notFinite,
	} {
		assert.Equal(t, want, Row{IsGradient: true, Size: size}.shade(), size)
	}
	assert.Zero(t, Row{Size: 1e-12}.shade(), "a small value is no vanishing gradient")
	assert.Equal(t, notFinite, Row{Size: math.NaN()}.shade())
}

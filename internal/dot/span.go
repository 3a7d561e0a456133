package dot

import (
	"cmp"
	"slices"
)

// mostCrossings bounds the rows that arrows cross in all. They crowd a picture, and since Graphviz
// places a hidden node at each crossing, ten thousand take it minutes.
const mostCrossings = 300

// shortenLinks turns the long links into references, if they cross too many rows.
func shortenLinks(links []link, rows []int) {
	crossed := func(l link) int { return max(rows[l.to]-rows[l.from], rows[l.from]-rows[l.to]) - 1 }
	total := 0
	for _, l := range links {
		total += crossed(l)
	}
	// Once some must go, a picture is clearer without any that are long.
	const short = 3
	for i, l := range links {
		links[i].byReference = total > mostCrossings && crossed(l) > short
	}
}

// rows estimates the row that Graphviz will put each part in.
func (o *outline) rows(links []link) []int {
	position := func(part int32) int {
		if o.isReturning(part) {
			return 2*len(o.Nodes) - int(o.parts[part].last)
		}
		return int(o.parts[part].last)
	}
	byPosition := func(a, b int32) int { return cmp.Compare(position(a), position(b)) }
	down := make([]Edge, len(links))
	for i, l := range links {
		if down[i] = (Edge{l.from, l.to}); byPosition(l.from, l.to) > 0 {
			down[i] = Edge{l.to, l.from}
		}
	}
	slices.SortFunc(down, func(a, b Edge) int { return byPosition(a.From, b.From) })
	rows, surplus, lowest := make([]int, len(o.parts)), make([]int, len(o.parts)), map[int32]int{}
	for _, e := range down {
		rows[e.To] = max(rows[e.To], rows[e.From]+1)
		surplus[e.From]++
		surplus[e.To]--
	}
	// A part with no more links in than out sinks to just above its first use.
	for i, e := range slices.Backward(down) {
		if row, ok := lowest[e.From]; !ok || rows[e.To]-1 < row {
			lowest[e.From] = rows[e.To] - 1
		}
		if (i == 0 || down[i-1].From != e.From) && surplus[e.From] >= 0 {
			rows[e.From] = lowest[e.From]
		}
	}
	return rows
}

func (o *outline) isReturning(i int32) bool {
	return o.parts[i].kind != omitted && o.Nodes[o.parts[i].last].Returning
}

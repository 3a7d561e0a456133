package dot

import (
	"cmp"
	"slices"
)

// A part is what one box stands for: a node, a folded scope, or all that was cut.
type part struct {
	kind  Kind  // folded, omitted, or Op for a single node
	last  int32 // of its nodes
	nodes int
	scope int32 // the cluster that it is in
	own   int32 // the scope that a folded part is
}

// A link is what one arrow stands for.
type link struct {
	from, to int32 // parts
	edge     int   // the first of its edges
	edges    int
	// byReference starts the arrow at a tag that names its source, and not at the source itself.
	byReference bool
}

// outline is a graph brought down to a size that can be laid out and read.
type outline struct {
	*Graph
	parts  []part
	partOf []int32 // for each node
}

const (
	linksPerBox   = 2  // on average
	mostParallel  = 3  // arrows between two nodes
	deepestScopes = 12 // those further in count as part of their parent
)

// fit folds scopes, and if that is not enough cuts the graph, until it is within the limit.
func (g *Graph) fit() (*outline, []link) {
	o := g.fold(g.Limit)
	links, fits := o.join()
	if !fits && len(o.parts) <= g.Limit {
		o = g.fold(0)
		links, fits = o.join()
	}
	// A graph that is cut shows less than it could, since no one reads a long run of what repeats.
	for whole, room := o, min(g.Limit-1, max(g.Limit/10, DefaultLimit/10)); !fits; room /= 2 {
		o = whole.cut(room)
		links, fits = o.join()
	}
	return o, links
}

// fold opens as many scopes as fit in so many boxes.
func (g *Graph) fold(room int) *outline {
	type place struct{ cluster, folded int32 }
	open, depths := g.openScopes(room)
	places := make([]place, len(g.Scopes))
	for s := int32(1); int(s) < len(g.Scopes); s++ {
		switch places[s] = places[g.Scopes[s].Parent]; {
		case places[s].folded != 0 || depths[s] > deepestScopes:
		case open[s]:
			places[s].cluster = s
		default:
			places[s].folded = s
		}
	}
	// A part takes the position of its last node, so that it follows all that it uses.
	o, last := &outline{Graph: g, partOf: make([]int32, len(g.Nodes))}, make([]int32, len(g.Scopes))
	for i, n := range g.Nodes {
		last[places[n.Scope].folded] = int32(i)
	}
	for i, n := range g.Nodes {
		if p := places[n.Scope]; p.folded == 0 || last[p.folded] == int32(i) {
			o.partOf[i], o.parts = int32(len(o.parts)), append(o.parts, part{kind: Op, last: int32(i), scope: p.cluster, own: p.folded})
		}
	}
	for i, n := range g.Nodes {
		if s := places[n.Scope].folded; s != 0 {
			o.partOf[i] = o.partOf[last[s]]
			o.parts[o.partOf[i]].kind = folded
		}
		o.parts[o.partOf[i]].nodes++
	}
	return o
}

// openScopes goes from the outside in and from small to large. Scopes that are alike, as layers
// are, open together or not at all.
func (g *Graph) openScopes(room int) (open []bool, depths []int32) {
	open, depths = make([]bool, len(g.Scopes)), make([]int32, len(g.Scopes))
	nodes, boxes, hasScopes := make([]int, len(g.Scopes)), make([]int, len(g.Scopes)), make([]bool, len(g.Scopes))
	for _, n := range g.Nodes {
		nodes[n.Scope]++
		boxes[n.Scope]++
	}
	for s := 1; s < len(g.Scopes); s++ {
		depths[s] = depths[g.Scopes[s].Parent] + 1
	}
	var order []int32
	for s := int32(len(g.Scopes)) - 1; s > 0; s-- {
		parent := g.Scopes[s].Parent
		if nodes[parent] += nodes[s]; depths[s] > deepestScopes {
			boxes[parent] += boxes[s]
		} else if nodes[s] > 0 {
			boxes[parent]++
			hasScopes[parent], order = true, append(order, s)
		}
	}
	compare := func(a, b int32) int {
		return cmp.Or(cmp.Compare(depths[a], depths[b]), cmp.Compare(boxes[a], boxes[b]))
	}
	slices.SortFunc(order, compare)
	open[0], room = true, room-boxes[0]
	for len(order) > 0 {
		alike, more := 0, 0
		for ; alike < len(order) && compare(order[0], order[alike]) == 0; alike++ {
			if s := order[alike]; open[g.Scopes[s].Parent] {
				more += boxes[s] - 1
			}
		}
		for _, s := range order[:alike] {
			wrapsAll := hasScopes[s] && nodes[s] > len(g.Nodes)/10*9 // folded, it would leave no picture
			open[s] = open[g.Scopes[s].Parent] && (more <= max(room, 0) || wrapsAll)
		}
		if slices.ContainsFunc(order[:alike], func(s int32) bool { return open[s] }) {
			room -= more
		}
		order = order[alike:]
	}
	return open, depths
}

// join makes links of the edges between parts. It gives up on an outline that is too large.
func (o *outline) join() (links []link, fits bool) {
	if len(o.parts) > o.Limit {
		return nil, false
	}
	var pairs []Edge
	between := map[Edge][]link{}
	for i, e := range o.Edges {
		pair := Edge{o.partOf[e.From], o.partOf[e.To]}
		if pair.From == pair.To {
			continue
		}
		single := link{from: pair.From, to: pair.To, edge: i, edges: 1}
		switch known := between[pair]; {
		case len(known) == 0:
			pairs, between[pair] = append(pairs, pair), []link{single}
		case known[0].edges > 1 || o.parts[pair.From].kind != Op || o.parts[pair.To].kind != Op:
			known[0].edges++
		case len(known) == mostParallel:
			between[pair], known[0].edges = known[:1], mostParallel+1
		default:
			between[pair] = append(known, single)
		}
	}
	for _, pair := range pairs {
		links = append(links, between[pair]...)
	}
	return links, len(links) <= linksPerBox*o.Limit
}

package dot

import (
	"cmp"
	"slices"
)

// cut keeps about the fault, the outputs and the first steps as many parts as there is room for,
// and makes one part of all the others.
func (o *outline) cut(room int) *outline {
	c := &cutter{room: room, kept: make([]bool, len(o.parts))}
	for _, e := range o.Edges {
		if from, to := o.partOf[e.From], o.partOf[e.To]; from != to {
			c.edges = append(c.edges, Edge{from, to})
		}
	}
	slices.SortStableFunc(c.edges, func(a, b Edge) int { return cmp.Compare(a.To, b.To) })
	if o.Fault != nil {
		c.keepUpstream(room/4+1, o.partOf[o.Fault.Node])
	}
	outputs := make([]int32, len(o.Outputs))
	for i, node := range o.Outputs {
		outputs[i] = o.partOf[node]
	}
	c.keepUpstream(c.room/2+1, outputs...)
	// The start shows the inputs, and what is left of the gradient when it gets there.
	for _, e := range c.edges {
		c.keep(e.To)
		c.keep(e.From)
	}

	cut := &outline{Graph: o.Graph, parts: []part{{kind: omitted}}, partOf: make([]int32, len(o.partOf))}
	moved := make([]int32, len(o.parts))
	for i, p := range o.parts {
		if c.kept[i] {
			moved[i], cut.parts = int32(len(cut.parts)), append(cut.parts, p)
		} else {
			if cut.parts[0].nodes += p.nodes; i <= len(o.parts)/2 {
				cut.parts[0].last = p.last // it is drawn in the middle
			}
		}
	}
	for node, p := range o.partOf {
		cut.partOf[node] = moved[p]
	}
	return cut
}

type cutter struct {
	room  int
	kept  []bool
	edges []Edge // between parts, in the order of To
}

func (c *cutter) keep(part int32) bool {
	if c.kept[part] || c.room == 0 {
		return false
	}
	c.kept[part] = true
	c.room--
	return true
}

// keepUpstream keeps up to n of some parts and of those that they use, nearest first.
func (c *cutter) keepUpstream(n int, parts ...int32) {
	var queue []int32
	visit := func(part int32) {
		if len(queue) < n && c.keep(part) {
			queue = append(queue, part)
		}
	}
	for _, part := range parts {
		visit(part)
	}
	for next := 0; next < len(queue); next++ {
		i, _ := slices.BinarySearchFunc(c.edges, queue[next], func(e Edge, to int32) int { return cmp.Compare(e.To, to) })
		for ; i < len(c.edges) && c.edges[i].To == queue[next]; i++ {
			visit(c.edges[i].From)
		}
	}
}

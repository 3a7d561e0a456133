package dot

import (
	"bytes"
	"fmt"
	"io"
	"strings"
)

// Write writes the graph as DOT, in one call of w. The same graph gives the same bytes.
func (g *Graph) Write(w io.Writer) error {
	o, links := g.fit()
	p := &printer{outline: o, members: map[int32][]int32{}, inner: map[int32][]int32{}, kinds: make([]Kind, len(o.parts)), flanked: map[int32]bool{}}
	for i, part := range o.parts {
		p.listScope(part.scope)
		p.members[part.scope] = append(p.members[part.scope], int32(i))
	}
	direction := "TB"
	if g.Sideways {
		direction = "LR"
	}
	p.printf(0, "digraph adjoint {")
	// The limits stop Graphviz from polishing a large layout for minutes.
	p.printf(1, `graph [rankdir=%s fontname="Helvetica,Arial,sans-serif" nodesep=0.3 ranksep=0.35 pad=0.2 newrank=true nslimit=20 mclimit=1]`, direction)
	p.printf(1, `node [shape=box fontname="Helvetica,Arial,sans-serif" margin=0.05 width=0.3 height=0.3]`)
	p.printf(1, `edge [fontname="Helvetica,Arial,sans-serif" color="%s" arrowsize=0.7 penwidth=1.2]`, faint)
	p.printScope(1, 0)
	p.uses = make([]int, len(o.parts))
	for _, l := range links {
		if !p.isReturning(l.to) {
			p.uses[l.from]++
		}
	}
	for _, l := range links {
		p.printLink(l)
	}
	p.printCaption()
	p.printf(0, "}")
	_, err := w.Write(p.text.Bytes())
	return err
}

type printer struct {
	*outline
	members, inner map[int32][]int32 // the parts and the clusters in each cluster
	kinds          []Kind            // of each part
	uses           []int             // of each part, going forward
	flanked        map[int32]bool    // the parts that have a parameter beside them
	legend         legend
	text           bytes.Buffer
}

func (p *printer) printf(depth int, format string, args ...any) {
	fmt.Fprintf(&p.text, "%s%s\n", strings.Repeat("\t", depth), fmt.Sprintf(format, args...))
}

// listScope enters a scope in its parent's list, the first time that it turns out to hold something.
func (p *printer) listScope(s int32) {
	if s != 0 && p.members[s] == nil && p.inner[s] == nil {
		parent := p.Scopes[s].Parent
		p.listScope(parent)
		p.inner[parent] = append(p.inner[parent], s)
	}
}

func (p *printer) printScope(depth int, s int32) {
	for _, i := range p.members[s] {
		box, tag := p.boxOf(p.parts[i]), ""
		if p.Fault != nil && p.partOf[p.Fault.Node] == i {
			tag = p.Fault.Tag
		}
		p.kinds[i] = box.Kind
		p.legend.add(box)
		p.printf(depth, "n%d [%s]", i, box.attributes(tag))
	}
	for _, inner := range p.inner[s] {
		p.printf(depth, "subgraph cluster_%d {", inner)
		p.printf(depth+1, `graph [style="rounded,filled" fillcolor="%s" color="#cbd5e1" labelloc=t labeljust=l margin=10 label=<%s>]`,
			[...]string{"#f1f5f9", "#f8fafc"}[depth%2], font{faint, 13, true}.markup(p.Scopes[inner].Name))
		p.printScope(depth+1, inner)
		p.printf(depth, "}")
	}
}

func (p *printer) boxOf(part part) Box {
	switch part.kind {
	case omitted:
		return Box{Kind: omitted, Title: "… " + Count(part.nodes, "node") + " not shown …"}
	case folded:
		box := Box{Kind: folded, Title: p.Scopes[part.own].Name, Detail: Count(part.nodes, "node")}
		last := p.Box(part.last)
		box.Detail, box.Rows = box.Detail+", ending in "+last.Title, last.Rows
		if last.Kind == Output {
			box.Kind = Output
		}
		return box
	default:
		return p.Box(part.last)
	}
}

func (p *printer) isReturning(i int32) bool {
	return p.parts[i].kind != omitted && p.Nodes[p.parts[i].last].Returning
}

// fitsBeside reports whether a link is from a parameter that can stand level with its one use. Layers
// then line up, where they would otherwise make a staircase.
func (p *printer) fitsBeside(l link) bool {
	return !p.Sideways && p.kinds[l.from] == Parameter && p.uses[l.from] == 1 && !p.flanked[l.to] &&
		p.parts[l.from].scope == p.parts[l.to].scope
}

func (p *printer) printLink(l link) {
	var arrow Arrow
	var attributes []string
	switch {
	case l.edges > 1:
		arrow.Text = Count(l.edges, "edge")
	case p.parts[l.from].kind == Op && p.parts[l.to].kind == Op:
		arrow = p.Arrow(l.edge)
	}
	switch from, to := p.isReturning(l.from), p.isReturning(l.to); {
	case from:
		l.from, l.to = l.to, l.from
		attributes = append(attributes, fmt.Sprintf(`dir=back color="%s" weight=4`, gradient))
	case to:
		attributes = append(attributes, `style=dashed color="#b6c0cf" weight=0`)
	case arrow.Blocked:
		attributes = append(attributes, "style=dotted")
	case p.fitsBeside(l) && arrow == Arrow{}:
		p.flanked[l.to], attributes = true, append(attributes, "minlen=0")
	}
	if label := arrow.label(); label != "" {
		attributes = append(attributes, label)
	}
	p.printf(1, "n%d -> n%d [%s]", l.from, l.to, strings.Join(attributes, " "))
}

func (p *printer) printCaption() {
	var rows []string
	if p.Fault != nil {
		rows = append(rows, cell("", "", font{alarm, 14, true}, p.Fault.Account))
	}
	if note := p.whatIsHidden(); note != "" {
		rows = append(rows, cell("", "", font{ink, 13, true}, note))
	}
	rows = append(rows, p.legend.rows()...)
	for _, note := range p.Notes {
		rows = append(rows, cell("", "", font{color: faint, size: 11}, note))
	}
	if rows != nil {
		p.printf(1, "graph [labelloc=b label=<%s>]", table(`cellspacing="0" cellpadding="2"`, append([]string{`<td height="10"></td>`}, rows...)...))
	}
}

func (o *outline) whatIsHidden() string {
	var scopes int
	var hidden []string
	for _, p := range o.parts {
		if p.kind == folded {
			scopes++
		}
	}
	if scopes > 0 {
		hidden = append(hidden, Count(scopes, "scope")+" folded")
	}
	if len(o.parts) > 0 && o.parts[0].kind == omitted {
		hidden = append(hidden, Count(o.parts[0].nodes, "node")+" cut")
	}
	if hidden == nil {
		return ""
	}
	return fmt.Sprintf("Too large to draw whole (%s): %s.", Count(len(o.Nodes), "node"), strings.Join(hidden, ", "))
}

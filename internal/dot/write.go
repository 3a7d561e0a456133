package dot

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Write writes the graph as DOT, in one call of w. The same graph gives the same bytes.
func (g *Graph) Write(w io.Writer) error {
	o, links := g.fit()
	rows, direction := o.rows(links), "LR"
	for i, row := range rows {
		if row >= g.Columns && !o.isReturning(int32(i)) {
			direction = "TB"
		}
	}
	shortenLinks(links, rows)
	p := newPrinter(o, links)
	p.printf(0, "digraph adjoint {")
	// nslimit stops Graphviz from polishing a large layout for minutes.
	p.printf(1, `graph [rankdir=%s fontname="%s" nodesep=0.3 ranksep=0.35 pad=0.2 newrank=true nslimit=20]`, direction, typeface)
	p.printf(1, `node [shape=box fontname="%s" margin=0.05 width=0.3 height=0.3]`, typeface)
	p.printf(1, `edge [fontname="%s" color="%s" arrowsize=0.7 penwidth=1.2]`, typeface, faint)
	p.printCluster(1, &p.whole)
	for i := range p.links {
		p.printLink(i)
	}
	p.printCaption()
	p.printf(0, "}")
	_, err := w.Write(p.text.Bytes())
	return err
}

type printer struct {
	*outline
	links    []link
	boxes    []placedBox // for each part
	whole    cluster
	clusters map[clusterKey]*cluster
	legend   legend
	text     bytes.Buffer
}

type placedBox struct {
	Box
	uses       int   // going forward
	flanked    bool  // whether a parameter stands beside it
	mark       int   // the number that references know it by, or 0
	references []int // the links that reach it by reference
}

type cluster struct {
	id    int
	name  string
	parts []int32
	inner []*cluster
}

type clusterKey struct {
	scope     int32
	returning bool
}

func newPrinter(o *outline, links []link) *printer {
	p := &printer{outline: o, links: links, boxes: make([]placedBox, len(o.parts)), clusters: map[clusterKey]*cluster{}}
	if len(o.parts) == 0 || !o.isReturning(int32(len(o.parts)-1)) {
		p.clusters[clusterKey{}] = &p.whole // one pass needs no frame
	}
	for i, part := range o.parts {
		c := p.cluster(clusterKey{part.scope, o.isReturning(int32(i))})
		if part.kind == omitted {
			c = &p.whole
		}
		c.parts, p.boxes[i].Box = append(c.parts, int32(i)), p.boxOf(part)
		p.legend.add(p.boxes[i].Box)
	}
	marks := 0
	for i, l := range links {
		from, to := &p.boxes[l.from], &p.boxes[l.to]
		if !o.isReturning(l.to) {
			from.uses++
		}
		if l.byReference {
			to.references = append(to.references, i)
		}
		if l.byReference && from.mark == 0 {
			marks++
			from.mark = marks
		}
	}
	return p
}

// cluster returns that of a scope, and makes it when it first turns out to hold something.
func (p *printer) cluster(key clusterKey) *cluster {
	if c, ok := p.clusters[key]; ok {
		return c
	}
	c, parent := &cluster{name: "forward pass"}, &p.whole
	if key.scope != 0 {
		c.name, parent = p.Scopes[key.scope].Name, p.cluster(clusterKey{p.Scopes[key.scope].Parent, key.returning})
	} else if key.returning {
		c.name = "backward pass"
	}
	c.id, p.clusters[key], parent.inner = len(p.clusters), c, append(parent.inner, c)
	return c
}

func (p *printer) printf(depth int, format string, args ...any) {
	fmt.Fprintf(&p.text, "%s%s\n", strings.Repeat("\t", depth), fmt.Sprintf(format, args...))
}

func (p *printer) printCluster(depth int, c *cluster) {
	for _, i := range c.parts {
		box, tag := p.boxes[i], ""
		if p.Fault != nil && p.partOf[p.Fault.Node] == i {
			tag = p.Fault.Tag
		}
		box.Title = box.markedTitle()
		p.printf(depth, "n%d [%s]", i, box.attributes(tag))
		for _, l := range box.references {
			p.printf(depth, "r%d [shape=plaintext label=<%s>]", l, font{color: faint, size: 12}.markup(p.boxes[p.links[l].from].markedTitle()))
		}
	}
	for _, inner := range c.inner {
		p.printf(depth, "subgraph cluster_%d {", inner.id)
		p.printf(depth+1, `graph [style="rounded,filled" fillcolor="%s" color="#cbd5e1" labelloc=t labeljust=l margin=10 label=<%s>]`,
			[...]string{paper, "#f8fafc"}[depth%2], font{faint, 13, true}.markup(inner.name))
		p.printCluster(depth+1, inner)
		p.printf(depth, "}")
	}
}

func (b placedBox) markedTitle() string {
	if b.mark == 0 {
		return b.Title
	}
	return fmt.Sprintf("#%d  %s", b.mark, b.Title)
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

// fitsBeside reports whether a link is from a parameter that can stand level with its one use. Layers
// then line up, where they would otherwise make a staircase.
func (p *printer) fitsBeside(l link) bool {
	from := &p.boxes[l.from]
	return from.Kind == Parameter && from.uses == 1 && !l.byReference && !p.boxes[l.to].flanked &&
		p.parts[l.from].scope == p.parts[l.to].scope
}

func (p *printer) printLink(i int) {
	var arrow Arrow
	l := p.links[i]
	switch {
	case l.edges > 1:
		arrow.Text = Count(l.edges, "edge")
	case p.parts[l.from].kind == Op && p.parts[l.to].kind == Op:
		arrow = p.Arrow(l.edge)
	}
	tail, head, style := fmt.Sprint("n", l.from), fmt.Sprint("n", l.to), ""
	if l.byReference {
		tail = fmt.Sprint("r", i)
	}
	switch {
	case p.isReturning(l.from) || p.isReturning(l.to) && p.parts[l.from].kind == omitted:
		tail, head, style = head, tail, fmt.Sprintf(`dir=back color="%s" weight=4`, gradient)
	case p.isReturning(l.to) && !l.byReference:
		style = `style=dashed color="#b6c0cf" weight=0`
	case arrow.Blocked:
		style = "style=dotted"
	case p.fitsBeside(l) && arrow == Arrow{}:
		p.boxes[l.to].flanked, style = true, "minlen=0"
	case !l.byReference && p.boxes[l.from].Kind >= Op:
		style = "weight=3" // keeps a chain of ops straight
	}
	p.printf(1, "%s -> %s [%s]", tail, head, strings.TrimSpace(style+" "+arrow.label()))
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
	notes := p.Notes
	if slices.ContainsFunc(p.links, func(l link) bool { return l.byReference }) {
		notes = append(notes, "A long edge is drawn short: #1 stands for the box that is marked #1.")
	}
	for _, note := range notes {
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

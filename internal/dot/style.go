package dot

import (
	"fmt"
	"math"
	"strings"
)

const typeface = "Helvetica,Arial,sans-serif"

const (
	ink      = "#1f2937"
	faint    = "#64748b"
	paper    = "#ffffff"
	gradient = "#6d28d9"
	alarm    = "#dc2626"
)

// look is how a kind of box is drawn. The kinds differ in outline too, for print and for the colour-blind.
type look struct {
	name                string
	fill, border, title string
	style               string
	width               float64
}

var looks = [kindCount]look{
	Input:      {"input", "#d1fae5", "#059669", ink, "solid", 1.5},
	Parameter:  {"parameter", "#fef3c7", "#d97706", ink, "solid", 2.5},
	Constant:   {"constant", paper, "#94a3b8", faint, "dashed", 1},
	Op:         {"op", "#eef2f7", "#94a3b8", ink, "rounded", 1},
	BackwardOp: {"backward op", "#ede9fe", "#8b5cf6", gradient, "rounded", 1},
	Fused:      {"fused ops", "#ffe4cc", "#ea580c", ink, "rounded", 2},
	Output:     {"output", "#334155", "#334155", paper, "rounded", 2.5},
	Update:     {"update", "#b45309", "#b45309", paper, "rounded", 2.5},
	folded:     {"folded scope", "#eef2f7", faint, ink, "rounded,dashed", 1.5},
	omitted:    {"", paper, faint, faint, "rounded,dashed", 1.5},
}

// shade is the colour of the gradients whose norm is beyond a bound.
type shade struct {
	name       string
	bound      float64
	fill, text string
}

var (
	vanishing = []shade{{"< 1e-9", 1e-9, "#1e40af", paper}, {"< 1e-6", 1e-6, "#60a5fa", ink}, {"< 1e-3", 1e-3, "#cfe3fe", ink}}
	exploding = []shade{{"> 1e9", 1e9, "#c2410c", paper}, {"> 1e6", 1e6, "#fb923c", ink}, {"> 1e3", 1e3, "#fed7aa", ink}}
	nothing   = shade{fill: "#e2e8f0", text: faint}
	notFinite = shade{fill: "#fee2e2", text: alarm}
)

// shade returns the zero shade for a row that is nothing out of the way.
func (r Row) shade() shade {
	if math.IsNaN(r.Size) || math.IsInf(r.Size, 0) {
		return notFinite
	}
	for i := range vanishing {
		switch {
		case !r.IsGradient:
		case r.Size == 0:
			return nothing
		case r.Size < vanishing[i].bound:
			return vanishing[i]
		case r.Size > exploding[i].bound:
			return exploding[i]
		}
	}
	return shade{}
}

func cell(attributes, fill string, f font, text string) string {
	if fill != "" {
		attributes += fmt.Sprintf(` bgcolor="%s"`, fill)
	}
	return fmt.Sprintf("<td%s>%s</td>", attributes, f.markup(text))
}

// table lays out rows of cells. Each cell holds one run of text, since a viewer whose fonts are not
// Graphviz's would let the runs of one line overlap.
func table(attributes string, rows ...string) string {
	return fmt.Sprintf(`<table border="0" %s><tr>%s</tr></table>`, attributes, strings.Join(rows, "</tr><tr>"))
}

// attributes returns the box as those of a node. A tag marks it as the fault.
func (b Box) attributes(tag string) string {
	l := looks[b.Kind]
	var rows, lines []string
	if tag != "" {
		l.border, l.width = alarm, 4
		rows = append(rows, cell("", alarm, font{paper, 13, true}, tag))
	}
	rows = append(rows, cell("", "", font{l.title, 14, true}, b.Title))
	if b.Detail != "" {
		small := font{color: faint, size: 11}
		if l.title == paper {
			small.color = paper
		}
		rows = append(rows, cell(` cellpadding="1"`, "", small, b.Detail))
	}
	for _, r := range b.Rows {
		label, text, fill := font{color: faint, size: 11}, font{color: ink, size: 13}, ""
		if r.IsGradient {
			label.color, text.color = gradient, gradient
		}
		if s := r.shade(); s.fill != "" {
			label.color, text.color, fill = s.text, s.text, s.fill
		}
		lines = append(lines, cell(` align="right"`, fill, label, r.Label)+cell(` align="left"`, fill, text, r.Text))
	}
	if lines != nil {
		rows = append(rows, `<td cellpadding="2">`+table(`bgcolor="`+paper+`" cellspacing="0" cellpadding="3"`, lines...)+"</td>")
	}
	return fmt.Sprintf(`style="filled,%s" fillcolor="%s" color="%s" penwidth=%g label=<%s>`,
		l.style, l.fill, l.border, l.width, table(`cellspacing="0" cellpadding="3"`, rows...))
}

// label returns the arrow's text as an attribute, or "".
func (a Arrow) label() string {
	var rows []string
	if a.Text != "" {
		rows = append(rows, cell("", "", font{color: ink, size: 11}, a.Text))
	}
	if a.Gradient != "" {
		rows = append(rows, cell("", "", font{color: gradient, size: 11}, a.Gradient))
	}
	if rows == nil {
		return ""
	}
	// Graphviz sets a label above its arrow or to its right. Room on the far sides keeps it from
	// seeming to belong to the next.
	rows = append([]string{`<td height="8"></td><td width="8"></td>`}, rows...)
	return "label=<" + table(`cellspacing="0" cellpadding="2"`, rows...) + ">"
}

// legend collects what a picture uses, and explains only that.
type legend struct {
	kinds  [kindCount]bool
	shaded bool
}

func (l *legend) add(b Box) {
	l.kinds[b.Kind] = true
	for _, r := range b.Rows {
		l.shaded = l.shaded || r.shade().name != ""
	}
}

// rows returns the legend as rows of the caption.
func (l *legend) rows() []string {
	const spacing = `cellspacing="4" cellpadding="3"`
	var chips string
	for kind, k := range looks {
		if l.kinds[kind] && k.name != "" {
			chips += cell(fmt.Sprintf(` border="1" color="%s"`, k.border), k.fill, font{color: k.title, size: 10}, k.name)
		}
	}
	if l.shaded {
		chips += cell("", "", font{color: faint, size: 10}, "   vanishing")
		for _, s := range vanishing {
			chips += cell("", s.fill, font{color: s.text, size: 10}, s.name)
		}
		chips += cell("", "", font{color: gradient, size: 10}, "gradient norm")
		for i := range exploding {
			s := exploding[len(exploding)-1-i]
			chips += cell("", s.fill, font{color: s.text, size: 10}, s.name)
		}
		chips += cell("", "", font{color: faint, size: 10}, "exploding")
	}
	if chips == "" {
		return nil
	}
	// The empty cells take up most of the slack, which would otherwise stretch the chips.
	slack := strings.Repeat("<td></td>", 6)
	return []string{"<td>" + table(spacing, slack+chips+slack) + "</td>"}
}

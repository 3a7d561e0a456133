// Package dottest reads drawings back, for tests.
package dottest

import (
	"encoding/xml"
	"html"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// NeedGraphviz skips the test if Graphviz is not installed.
func NeedGraphviz(t testing.TB) {
	t.Helper()
	if _, err := exec.LookPath("dot"); err != nil {
		t.Skip("Graphviz is not installed")
	}
}

// SVG returns what Graphviz makes of a drawing, and fails if it complains.
func SVG(t testing.TB, drawing string) []byte {
	t.Helper()
	NeedGraphviz(t)
	var complaints strings.Builder
	graphviz := exec.CommandContext(t.Context(), "dot", "-Tsvg")
	graphviz.Stdin, graphviz.Stderr = strings.NewReader(drawing), &complaints
	svg, err := graphviz.Output()
	require.NoError(t, err, complaints.String())
	require.NotRegexp(t, `Error|Warning`, complaints.String())
	return svg
}

// Render returns the lines of text that Graphviz shows, with runs of spaces closed up.
func Render(t testing.TB, drawing string) []string {
	t.Helper()
	var svg group
	require.NoError(t, xml.Unmarshal(SVG(t, drawing), &svg))
	return svg.appendLines(nil)
}

type group struct {
	Texts  []string `xml:"text"`
	Groups []group  `xml:"g"`
}

func (g group) appendLines(lines []string) []string {
	for _, text := range g.Texts {
		lines = append(lines, strings.Join(strings.Fields(text), " "))
	}
	for _, inner := range g.Groups {
		lines = inner.appendLines(lines)
	}
	return lines
}

var (
	statement = regexp.MustCompile(`(?m)^\t*(\w+)(?: -> (\w+))? \[(.*)\]$`)
	run       = regexp.MustCompile(`<font [^>]*>(?:<b>)?(.*?)(?:</b>)?</font>`)
)

// Picture is the text of a drawing, read without Graphviz. The cells of a label are joined by " | ".
type Picture struct {
	Boxes []string
	// Arrows are "tail -> head: label", with each box known by its first cell.
	Arrows []string
	// Captions are those of the clusters, and then that of the whole.
	Captions []string
}

// Read takes a drawing apart.
func Read(drawing string) (p Picture) {
	titles := map[string]string{}
	for _, match := range statement.FindAllStringSubmatch(drawing, -1) {
		var cells []string
		for _, cell := range run.FindAllStringSubmatch(match[3], -1) {
			cells = append(cells, html.UnescapeString(cell[1]))
		}
		switch id, head, text := match[1], match[2], strings.Join(cells, " | "); {
		case head != "":
			p.Arrows = append(p.Arrows, strings.TrimSuffix(titles[id]+" -> "+titles[head]+": "+text, ": "))
		case cells == nil:
		case id == "graph":
			p.Captions = append(p.Captions, text)
		default:
			titles[id], p.Boxes = cells[0], append(p.Boxes, text)
		}
	}
	return p
}

// Caption returns the text under the picture.
func (p Picture) Caption() string { return p.Captions[len(p.Captions)-1] }

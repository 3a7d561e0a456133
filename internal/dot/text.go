package dot

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/adjoint/adjoint/internal/plural"
)

// mostRunes bounds a piece of text. Graphviz refuses a token of 16 kB, and a cell of 65,536 points.
const mostRunes = 500

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// font is the style of a run of text.
type font struct {
	color string
	size  int
	bold  bool
}

// markup returns text as part of an HTML-like label that shows it as it is.
func (f font) markup(text string) string {
	if runes := []rune(text); len(runes) > mostRunes {
		text = string(runes[:mostRunes]) + "…"
	}
	lines := strings.Split(lineEnds.Replace(text), "\n")
	for i, line := range lines {
		if lines[i] = escape(line); line == "" {
			lines[i] = " " // an empty element is a syntax error
		}
	}
	text = strings.Join(lines, "<br/>")
	if f.bold {
		text = "<b>" + text + "</b>"
	}
	return fmt.Sprintf(`<font color="%s" point-size="%d">%s</font>`, f.color, f.size, text)
}

func escape(line string) string {
	var safe strings.Builder
	for _, r := range line {
		switch {
		case r == '&':
			safe.WriteString("&amp;")
		case r == '<':
			safe.WriteString("&lt;")
		case r == '>':
			safe.WriteString("&gt;")
		case r == '"':
			safe.WriteString("&quot;")
		case r == ']':
			safe.WriteString("&#93;") // some releases of Graphviz lose text that is only this
		case r == '\\':
			safe.WriteString(`\\`) // even here, Graphviz puts the node's name for \N
		case unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control, unicode.Noncharacter_Code_Point):
			// XML forbids some of these, and the rest would move the text around them.
			safe.WriteString(`\` + strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// Count returns "1 node" or "1,000 nodes".
func Count(n int, noun string) string {
	digits := strconv.Itoa(n)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits + " " + plural.Noun(n, noun)
}

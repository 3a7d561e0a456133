package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
	"github.com/spf13/cobra"
)

// printable escapes whatever a terminal would obey or reorder by, so that users' text stays text.
func printable(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) {
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// printableLines is printable for a message, which keeps its line ends.
func printableLines(text string) string {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	for i, line := range lines {
		lines[i] = printable(line)
	}
	return strings.Join(lines, "\n")
}

// noticef tells the user something on standard error, beside the result.
func noticef(cmd *cobra.Command, format string, args ...any) {
	fmt.Fprintf(cmd.ErrOrStderr(), "notice: %s\n", printableLines(fmt.Sprintf(format, args...)))
}

// printTable writes rows in aligned columns. Each letter of align, l or r, puts one column to
// the left or the right, and the last letter serves all the columns after it.
func printTable(w io.Writer, align string, rows [][]string) error {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], uniseg.StringWidth(printable(cell)))
		}
	}
	var text strings.Builder
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cell = printable(cell)
			padding := strings.Repeat(" ", widths[i]-uniseg.StringWidth(cell))
			if align[min(i, len(align)-1)] == 'r' {
				cells[i] = padding + cell
			} else {
				cells[i] = cell + padding
			}
		}
		text.WriteString(strings.TrimRight(strings.Join(cells, "  "), " ") + "\n")
	}
	_, err := io.WriteString(w, text.String())
	return err
}

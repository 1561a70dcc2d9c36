package output

import (
	"fmt"
	"strings"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/pkg/twwidth"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"
)

// gap separates a table's columns, as in kubectl.
const gap = "   "

// table holds cells that have been escaped. Its first row is the header.
type table [][]string

func (t table) columnWidths() []int {
	var widths []int
	for _, row := range t {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], twwidth.Width(cell))
		}
	}
	return widths
}

func (t table) width() int {
	total := -len(gap)
	for _, width := range t.columnWidths() {
		total += width + len(gap)
	}
	return total
}

func (t table) render() (string, error) {
	var padded strings.Builder
	writer := tablewriter.NewTable(&padded,
		tablewriter.WithRenderer(renderer.NewBlueprint(tw.Rendition{
			Borders:  tw.BorderNone,
			Symbols:  tw.NewSymbols(tw.StyleNone),
			Settings: tw.Settings{Lines: tw.LinesNone, Separators: tw.SeparatorsNone},
		})),
		// The default would turn the cluster prod-eu1 into PROD - EU 1.
		tablewriter.WithHeaderAutoFormat(tw.Off),
		tablewriter.WithHeaderAutoWrap(tw.WrapNone),
		tablewriter.WithRowAutoWrap(tw.WrapNone),
		tablewriter.WithHeaderAlignment(tw.AlignLeft),
		tablewriter.WithRowAlignment(tw.AlignLeft),
		tablewriter.WithPadding(tw.Padding{Right: gap, Overwrite: true}),
	)
	writer.Header(t[0])
	if err := writer.Bulk([][]string(t[1:])); err != nil {
		return "", fmt.Errorf("laying out a table: %w", err)
	}
	if err := writer.Render(); err != nil {
		return "", fmt.Errorf("laying out a table: %w", err)
	}
	var text strings.Builder
	// The library pads the last column too, and repeats a cell's reset after that.
	for line := range strings.Lines(strings.ReplaceAll(padded.String(), " "+reset, " ")) {
		text.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return text.String(), nil
}

// list lines up rows that have no header and end in free text, which may be long
// or have several lines.
func list(rows [][]string) string { return alignedWith(rows, rows) }

// alignedWith is list, with columns that are as wide as some of the rows need.
func alignedWith(rows, measured [][]string) string {
	leading := make(table, len(measured))
	for i, row := range measured {
		leading[i] = row[:len(row)-1]
	}
	widths := leading.columnWidths()
	var text strings.Builder
	for _, row := range rows {
		var line string
		for column, cell := range row[:len(row)-1] {
			padding := 0
			if column < len(widths) {
				padding = max(0, widths[column]-twwidth.Width(cell))
			}
			line += cell + strings.Repeat(" ", padding+2)
		}
		line += strings.ReplaceAll(row[len(row)-1], "\n", "\n    ")
		text.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return text.String()
}

// clip cuts an uncoloured line to a width.
func clip(line string, width int) string {
	if twwidth.Width(line) <= width {
		return line
	}
	return twwidth.Truncate(line, width, "…")
}

// screenRows counts the rows that text takes on a terminal that wraps it.
func screenRows(text string, width int) int {
	rows := 0
	for line := range strings.Lines(text) {
		rows += max(1, (twwidth.Width(strings.TrimSuffix(line, "\n"))+width-1)/width)
	}
	return rows
}

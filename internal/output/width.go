package output

import (
	"io"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/olekukonko/tablewriter/pkg/twwidth"
)

// pipeHelpWidth is the width of help that does not go to a terminal.
const pipeHelpWidth = 80

// HelpWidth returns the columns that help may take on a writer.
func HelpWidth(w io.Writer) int {
	if s := newStream(w); s.terminal {
		return s.columns()
	}
	return pipeHelpWidth
}

// columns is the room for a line. A pipe has no limit, so that scripts find each message on one line.
func (s stream) columns() int {
	if !s.terminal {
		return math.MaxInt32
	}
	width, _ := s.size()
	return width - s.margin
}

// indented returns the stream for text that goes into an app's section.
func (s stream) indented() stream {
	s.margin += len(sectionIndent)
	return s
}

// fit wraps the lines that are too long for a terminal, and indents their rest.
func (s stream) fit(text string) string {
	if !s.terminal {
		return text
	}
	var fitted strings.Builder
	width := s.columns()
	for line := range strings.Lines(text) {
		indent := line[:len(line)-len(strings.TrimLeft(line, " "))]
		fitted.WriteString(Wrap(line, width, indent+"    "))
	}
	return fitted.String()
}

var spacedWord = regexp.MustCompile(` *[^ ]+`)

// Wrap breaks a line at spaces, and starts each further line with lead. It keeps colours and the
// gaps between columns. A word is never broken, and gives up the lead if it fits only without.
func Wrap(line string, width int, lead string) string {
	if twwidth.Width(line) <= width {
		return line
	}
	var wrapped strings.Builder
	used := 0
	for _, word := range spacedWord.FindAllString(line, -1) {
		if bare := strings.TrimLeft(word, " "); used > 0 && used+twwidth.Width(word) > width {
			wrapped.WriteByte('\n')
			used, word = 0, lead+bare
			if over := twwidth.Width(word) - width; over > 0 && over < len(lead) && strings.TrimSpace(lead) == "" {
				word = word[over:]
			}
		}
		wrapped.WriteString(word)
		used += twwidth.Width(word)
	}
	return wrapped.String()
}

// list is the function of that name, but a row with very long names does not push the others off a terminal.
func (s stream) list(rows [][]string) string {
	whole := list(rows)
	if !s.terminal || screenRows(whole, s.columns()) == strings.Count(whole, "\n") {
		return whole
	}
	long := func(row []string) bool { return table{row[:len(row)-1]}.width() > s.columns()/2 }
	return s.fit(alignedWith(rows, slices.DeleteFunc(slices.Clone(rows), long)))
}

// leastNameWidth is the narrowest that a table's first column is made.
const leastNameWidth = 24

// layOut renders a table within a terminal. Long names in the first column get a line of their
// own. If that is not enough, the last columns go to another table below, with the names again.
func (s stream) layOut(t table) (string, error) {
	if t.width() <= s.columns() {
		return t.render()
	}
	widths := t.columnWidths()
	room, shown := s.columns()-len(gap)-widths[min(1, len(widths)-1)], 2
	for ; shown < len(widths) && room-len(gap)-widths[shown] >= min(widths[0], leastNameWidth); shown++ {
		room -= len(gap) + widths[shown]
	}
	shown = min(shown, len(widths))
	var first, rest table
	apart := map[int]string{}
	for i, row := range t {
		cells := slices.Clone(row[:shown])
		if i > 0 && twwidth.Width(row[0]) > max(room, leastNameWidth) {
			apart[i], cells[0] = row[0]+"\n", ""
		}
		first, rest = append(first, cells), append(rest, slices.Concat(row[:1], row[shown:]))
	}
	rendered, err := first.render()
	lines := slices.Collect(strings.Lines(rendered))
	for i := range lines {
		lines[i] = apart[i] + lines[i]
	}
	text := s.fit(strings.Join(lines, ""))
	if err != nil || shown == len(widths) {
		return text, err
	}
	below, err := s.layOut(rest)
	return paragraphs(text, below), err
}

// layOutDetail is layOut for the detail view. Where that is too wide, its first two
// columns, the cluster and the namespace, become a heading above a table of their objects.
func (s stream) layOutDetail(t table) (string, error) {
	if t.width() <= s.columns() {
		return t.render()
	}
	var headings []string
	groups := map[string]table{}
	for _, row := range t[1:] {
		heading := strings.TrimSuffix(row[0]+" -n "+row[1], " -n "+none)
		if groups[heading] == nil {
			headings, groups[heading] = append(headings, heading), table{t[0][2:]}
		}
		groups[heading] = append(groups[heading], row[2:])
	}
	blocks := make([]string, len(headings))
	for i, heading := range headings {
		body, err := s.layOut(groups[heading])
		if err != nil {
			return "", err
		}
		blocks[i] = s.fit(s.paint(bold, heading)+"\n") + body
	}
	return paragraphs(blocks...), nil
}

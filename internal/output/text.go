package output

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// colour is an ANSI graphics code.
type colour string

const (
	plain  colour = ""
	red    colour = "31"
	green  colour = "32"
	yellow colour = "33"
	cyan   colour = "36"
	bold   colour = "1"
)

const reset = "\x1b[0m"

// paint colours text that has already been escaped.
func (s stream) paint(c colour, text string) string {
	if !s.coloured || c == plain {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + reset
}

func unsafeRune(r rune) bool {
	return unicode.IsControl(r) || r >= utf8.RuneSelf && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// escape spells out whatever could move the cursor, recolour the terminal or
// reorder a line. The result is one line.
func escape(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, unsafeRune) {
		return text
	}
	var escaped strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if unsafeRune(r) || r == utf8.RuneError && size == 1 {
			escaped.WriteString(strings.Trim(strconv.QuoteToASCII(text[:size]), `"`))
		} else {
			escaped.WriteString(text[:size])
		}
		text = text[size:]
	}
	return escaped.String()
}

// escapeLines is escape for text that may have several lines.
func escapeLines(text string) string {
	lines := strings.Split(strings.TrimRight(text, "\r\n"), "\n")
	for i, line := range lines {
		lines[i] = escape(strings.TrimSuffix(line, "\r"))
	}
	return strings.Join(lines, "\n")
}

// hang makes sure that every line but the first is indented, so that none can
// pass for a message of its own.
func hang(text string) string {
	if strings.Count(text, "\n") == strings.Count(text, "\n ") {
		return text
	}
	return strings.ReplaceAll(text, "\n", "\n  ")
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return escape(line)
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// paragraphs joins the blocks that are not empty with a blank line.
func paragraphs(blocks ...string) string {
	var text strings.Builder
	for _, block := range blocks {
		if block != "" && text.Len() > 0 {
			text.WriteByte('\n')
		}
		text.WriteString(block)
	}
	return text.String()
}

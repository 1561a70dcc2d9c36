package source

import (
	"bytes"
	"strings"
)

// parserDepth is the nesting at which the YAML and JSON parsers give up by themselves.
const parserDepth = 10_000

// countValues returns how many list items and map entries a YAML or JSON text has,
// without building them. The parsers cannot be asked: they report nothing until
// a whole document is in memory. So this follows YAML's tokens just far enough
// to tell structure from text.
func countValues(text []byte) int {
	c := counter{text: text, indents: []int{-1}, key: -1}
	for c.skipSpace() && len(c.flows) <= parserDepth {
		c.token()
	}
	return c.values
}

type counter struct {
	text          []byte
	at, lineStart int
	values        int

	indents []int  // the columns of the open block lists and maps
	flows   []byte // the open brackets
	key     int    // the column where a key may have begun on this line, or -1
	// itemDue is set after an opening bracket or a comma.
	itemDue bool
	// inPlain is set after unquoted text, which the next line may continue.
	inPlain bool
}

func (c *counter) indent() int { return c.indents[len(c.indents)-1] }

// lineBreak returns the length of the line break at an offset, or 0.
func (c *counter) lineBreak(at int) int {
	switch c.text[at] {
	case '\n', '\r':
		return 1
	case 0xC2, 0xE2:
		for _, mark := range []string{"\u0085", "\u2028", "\u2029"} {
			if bytes.HasPrefix(c.text[at:], []byte(mark)) {
				return len(mark)
			}
		}
	}
	return 0
}

func (c *counter) blank(at int) bool {
	return at >= len(c.text) || c.text[at] == ' ' || c.text[at] == '\t' || c.lineBreak(at) > 0
}

// skipSpace moves past spaces and line breaks, and reports whether any text is left.
func (c *counter) skipSpace() bool {
	for c.at < len(c.text) && c.blank(c.at) {
		length := c.lineBreak(c.at)
		c.at += max(length, 1)
		if length > 0 {
			c.lineStart, c.key = c.at, -1
		}
	}
	return c.at < len(c.text)
}

func (c *counter) skipLine() {
	for c.at < len(c.text) && c.lineBreak(c.at) == 0 {
		c.at++
	}
}

func (c *counter) token() {
	first, column, inFlow := c.text[c.at], c.at-c.lineStart, len(c.flows) > 0
	rest := c.text[c.at:]
	switch {
	case first == '#':
		c.inPlain = false
		c.skipLine()
		return
	case column == 0 && (bytes.HasPrefix(rest, []byte("---")) || bytes.HasPrefix(rest, []byte("..."))) && c.blank(c.at+3):
		c.at, c.indents, c.inPlain = c.at+3, c.indents[:1], false
		return
	case c.inPlain && (inFlow || column > c.indent()) && !c.endsPlain():
		c.plain()
		return
	}
	c.inPlain = false
	for !inFlow && c.indent() > column {
		c.indents = c.indents[:len(c.indents)-1]
	}
	if c.itemDue && first != ']' && first != '}' {
		c.values++
	}
	c.itemDue = false
	if c.key < 0 {
		c.key = column
	}

	c.at++
	switch {
	case first == '[' || first == '{':
		c.flows, c.itemDue = append(c.flows, first), true
	case inFlow && (first == ']' || first == '}'):
		c.flows = c.flows[:len(c.flows)-1]
	case inFlow && first == ',':
		c.itemDue = true
	case inFlow && (first == ':' || first == '?'):
		if c.flows[len(c.flows)-1] == '[' { // [a: b] is a list of a map
			c.values++
		}
	case (first == '-' || first == '?' || first == ':') && c.blank(c.at):
		c.blockEntry()
	case first == '"' || first == '\'':
		c.quoted(first)
	case !inFlow && (first == '|' || first == '>'):
		c.blockScalar()
	case first == '&' || first == '*':
		for c.at < len(c.text) && isNameByte(c.text[c.at]) {
			c.at++
		}
	case first == '!':
		for !c.blank(c.at) {
			c.at++
		}
	default:
		c.plain()
	}
}

// blockEntry counts an item or a key, which opens a list or a map if it is indented further.
func (c *counter) blockEntry() {
	c.values++
	if c.key > c.indent() {
		c.indents = append(c.indents, c.key)
	}
	c.key = -1
}

func (c *counter) endsPlain() bool {
	next := c.text[c.at]
	return next == ':' && c.blank(c.at+1) || len(c.flows) > 0 && strings.IndexByte(",?[]{}", next) >= 0
}

// plain skips one word of unquoted text.
func (c *counter) plain() {
	c.inPlain = true
	for !c.blank(c.at) && !c.endsPlain() {
		c.at++
	}
}

// quoted skips to the end of a string. A doubled single quote reads as two strings in a row.
func (c *counter) quoted(quote byte) {
	for c.at < len(c.text) {
		next := c.text[c.at]
		c.at++
		if next == quote {
			return
		}
		if next == '\\' && quote == '"' {
			c.at++
		}
	}
}

// blockScalar skips the text after | or >, which is indented as its header says, or else as its first line.
func (c *counter) blockScalar() {
	indent := 0
	for ; !c.blank(c.at) && c.text[c.at] != '#'; c.at++ {
		if digit := c.text[c.at]; '1' <= digit && digit <= '9' {
			indent = max(c.indent(), 0) + int(digit-'0')
		}
	}
	c.skipLine()
	for c.skipSpace() {
		line := c.text[c.lineStart:c.at]
		spaces := len(line) - len(bytes.TrimLeft(line, " "))
		if indent == 0 {
			indent = max(spaces, c.indent()+1, 1)
		}
		if spaces < indent {
			return
		}
		c.skipLine()
	}
}

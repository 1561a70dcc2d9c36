// Package diff shows how two versions of an object differ. It never talks to a cluster.
package diff

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
)

// contextLines is how many unchanged lines surround a change.
const contextLines = 3

// Text returns a unified diff of two objects as YAML, or "" if they are equal.
// A nil before is a creation, and a nil after a deletion. With mask, the objects
// are Secrets, and their values are hidden.
//
// A hunk is headed by the path that its changes are in, not by line numbers, so
// the same change reads the same on every cluster.
func Text(before, after map[string]any, mask bool) (string, error) {
	if reflect.DeepEqual(before, after) {
		return "", nil
	}
	if mask {
		before, after = maskAgainst(before, after, " (before)"), maskAgainst(after, before, " (after)")
	}
	from, err := linesOf(before)
	if err != nil {
		return "", err
	}
	to, err := linesOf(after)
	if err != nil {
		return "", err
	}
	from, to = trimEqualEnds(from, to)

	var text strings.Builder
	for _, hunk := range difflib.NewMatcher(keysOf(from), keysOf(to)).GetGroupedOpCodes(contextLines) {
		var body strings.Builder
		var changed []line
		write := func(sign byte, lines []line) {
			for _, l := range lines {
				body.WriteByte(sign)
				body.WriteString(l.text)
			}
		}
		for _, op := range hunk {
			removed, added := from[op.I1:op.I2], to[op.J1:op.J2]
			if op.Tag == 'e' {
				write(' ', added)
				continue
			}
			write('-', removed)
			write('+', added)
			changed = append(append(changed, removed...), added...)
		}
		fmt.Fprintf(&text, "@@ %s @@\n%s", commonPath(changed), &body)
	}
	return text.String(), nil
}

// trimEqualEnds spares the matcher, whose work grows faster than its input, the
// lines that no hunk can show.
func trimEqualEnds(from, to []line) (_, _ []line) {
	shorter := min(len(from), len(to))
	head, tail := 0, 0
	for head < shorter && from[head].key == to[head].key {
		head++
	}
	for head+tail < shorter && from[len(from)-1-tail].key == to[len(to)-1-tail].key {
		tail++
	}
	head, tail = max(0, head-contextLines), max(0, tail-contextLines)
	return from[head : len(from)-tail], to[head : len(to)-tail]
}

func keysOf(lines []line) []string {
	keys := make([]string, len(lines))
	for i, l := range lines {
		keys[i] = l.key
	}
	return keys
}

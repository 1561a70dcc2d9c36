package diff

import (
	"slices"

	"github.com/pmezard/go-difflib/difflib"
)

// edit is a line that is kept (' '), removed ('-') or added ('+').
type edit struct {
	sign byte
	line
}

func appendEdits(edits []edit, sign byte, lines []line) []edit {
	for _, l := range lines {
		edits = append(edits, edit{sign, l})
	}
	return edits
}

// maxMatched is how many lines the matcher gets at once, if they can be split.
// Its work grows with the square of its input.
const maxMatched = 200

// align appends the edits that turn one text into another.
func align(edits []edit, from, to []line) []edit {
	shorter := min(len(from), len(to))
	head, tail := 0, 0
	for head < shorter && from[head].key == to[head].key {
		head++
	}
	for head+tail < shorter && from[len(from)-1-tail].key == to[len(to)-1-tail].key {
		tail++
	}
	edits = appendEdits(edits, ' ', to[:head])
	ending := to[len(to)-tail:]
	from, to = from[head:len(from)-tail], to[head:len(to)-tail]

	if at, ok := splitPoint(from, to); ok {
		edits = append(align(edits, from[:at.from], to[:at.to]), edit{' ', to[at.to]})
		return appendEdits(align(edits, from[at.from+1:], to[at.to+1:]), ' ', ending)
	}
	for _, op := range difflib.NewMatcher(keysOf(from), keysOf(to)).GetOpCodes() {
		if removed, added := from[op.I1:op.I2], to[op.J1:op.J2]; op.Tag == 'e' {
			edits = appendEdits(edits, ' ', added)
		} else {
			edits = appendEdits(appendEdits(edits, '-', removed), '+', added)
		}
	}
	return appendEdits(edits, ' ', ending)
}

// position is the index of one line in both texts.
type position struct{ from, to int }

// splitPoint finds a line near the middle of long texts that each has just once.
func splitPoint(from, to []line) (position, bool) {
	if len(from) <= maxMatched || len(to) == 0 {
		return position{}, false
	}
	inFrom, inTo := uniqueLines(from), uniqueLines(to)
	var shared []position
	for i, l := range from {
		if j, ok := inTo[l.key]; ok && j >= 0 && inFrom[l.key] == i {
			shared = append(shared, position{i, j})
		}
	}
	if len(shared) == 0 {
		return position{}, false
	}
	// The median of a few passes over a line that has moved far.
	const few = 4
	middle := shared[max(0, len(shared)/2-few):min(len(shared), len(shared)/2+few+1)]
	slices.SortFunc(middle, func(a, b position) int { return a.to - b.to })
	return middle[len(middle)/2], true
}

// uniqueLines gives each key's index, or -1 if it is repeated.
func uniqueLines(lines []line) map[string]int {
	indexes := make(map[string]int, len(lines))
	for i, l := range lines {
		if _, repeated := indexes[l.key]; repeated {
			i = -1
		}
		indexes[l.key] = i
	}
	return indexes
}

func keysOf(lines []line) []string {
	keys := make([]string, len(lines))
	for i, l := range lines {
		keys[i] = l.key
	}
	return keys
}

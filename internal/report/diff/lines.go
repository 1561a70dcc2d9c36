package diff

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

// line is one line of an object's YAML.
type line struct {
	text string
	// path has the keys around the line. It has no indexes, since an item that
	// moves down a list is still the same.
	path []string
	// key is the path and the text. Matching by it keeps a schema's thousands of
	// "type: string" apart, which is both quicker and truer.
	key string
}

// errEncoding leaves out the library's words, which may quote a Secret.
var errEncoding = errors.New("the object cannot be written as YAML")

func linesOf(content map[string]any) ([]line, error) {
	if content == nil {
		return nil, nil
	}
	encoded, err := manifest.EncodeYAML(content)
	var document yaml.Node
	if err != nil || yaml.Unmarshal(encoded, &document) != nil {
		return nil, errEncoding
	}
	starts := map[int]start{}
	findStarts(&document, nil, starts)

	var lines []line
	var within []string
	number := 1
	for text := range strings.Lines(string(encoded)) {
		path := within
		if found, ok := starts[number]; ok {
			path, within = found.outer, found.inner
		}
		lines = append(lines, line{text, path, strings.Join(path, "\n") + "\n" + text})
		// YAML counts these as line breaks too.
		number += 1 + strings.Count(text, "\u2028") + strings.Count(text, "\u2029")
	}
	return lines, nil
}

// start has the paths of a line on which something begins, and of the lines
// that continue it.
type start struct{ outer, inner []string }

func findStarts(node *yaml.Node, path []string, starts map[int]start) {
	found, ok := starts[node.Line]
	if !ok {
		found.outer = path
	}
	found.inner = path
	starts[node.Line] = found
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 1 {
			findStarts(child, append(slices.Clip(path), node.Content[i-1].Value), starts)
		} else {
			findStarts(child, path, starts)
		}
	}
}

// commonPath names the deepest field that holds all the lines, or "." for the object.
func commonPath(lines []line) string {
	shared := lines[0].path
	for _, l := range lines {
		n := 0
		for n < len(shared) && n < len(l.path) && shared[n] == l.path[n] {
			n++
		}
		shared = shared[:n]
	}
	if len(shared) == 0 {
		return "."
	}
	// Quoting keeps a key with a line break on the header's line.
	return strings.Trim(strconv.Quote(strings.Join(shared, ".")), `"`)
}

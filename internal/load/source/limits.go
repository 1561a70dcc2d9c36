package source

import (
	"bytes"
	"errors"
	"fmt"

	yamlnode "go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

// The limits on input, as docs/reference/limits.md states them.
const (
	maxFileBytes  = 64 << 20
	maxDepth      = 200
	maxAliasBytes = 16 << 20 // what aliases may add to one file
	nodeBytes     = 16       // what a value counts for, besides its text

	maxFileValues  = 2_000_000
	maxTotalValues = 4_000_000 // in all that one Reader reads
	documentValues = 10        // what a document counts for, besides its values

	maxListProblems = 1000 // after which the rest of a List is not looked at
)

var (
	errTooDeep     = fmt.Errorf("nested deeper than the limit of %d levels", maxDepth)
	errFileValues  = errors.New("holds more than the limit of 2,000,000 values")
	errTotalValues = errors.New("takes the input past the limit of 4,000,000 values in all files")
)

// CheckValues returns an error if a file that another tool is about to parse has too many values.
func CheckValues(data []byte) error {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return err
	}
	if _, values := cutWithinLimit("", text); values > maxFileValues {
		return errFileValues
	}
	return nil
}

// cutWithinLimit returns a file's chunks and the number of values in them. It stops once that is past the limit.
func cutWithinLimit(name string, text []byte) (chunks []*chunk, values int) {
	for c := range cut(name, text) {
		values += documentValues + countValues(c.text)
		if values > maxFileValues {
			return nil, values
		}
		chunks = append(chunks, c)
	}
	return chunks, values
}

// admit adds a file's values to the total, and reports whether that is still within the limit.
func (r *Reader) admit(name string, values int) bool {
	r.values += values
	if r.full() {
		r.problems.Add(manifest.Problem{Origin: manifest.Origin{File: name}, Message: errTotalValues.Error(), Hint: "split it into several federations"})
	}
	return !r.full()
}

// full reports whether the input has been refused as too large, so that nothing more is parsed.
func (r *Reader) full() bool { return r.values > maxTotalValues }

// aliasesFit measures what a file's aliases would expand to, without expanding them.
func (r *Reader) aliasesFit(name string, chunks []*chunk) bool {
	e := expansion{sizes: map[*yamlnode.Node]int{}}
	for _, c := range chunks {
		if c.json || !mayIntroduce(c.text, '&') || !mayIntroduce(c.text, '*') {
			continue
		}
		root, err := c.tree()
		if err != nil {
			r.problems.Add(c.explain(err))
			return false
		}
		if e.measure(root); e.excess != nil {
			r.problems.Add(manifest.Problem{
				Origin:  c.line(e.excess.Line),
				Message: fmt.Sprintf("aliases expand to more than the limit of %d MiB", maxAliasBytes>>20),
				Hint:    "look for an anchor that contains itself, or aliases of aliases",
			})
			return false
		}
	}
	return r.admit(name, e.added/nodeBytes)
}

// mayIntroduce reports whether sigil may start an anchor or alias in the text.
func mayIntroduce(text []byte, sigil byte) bool {
	for {
		i := bytes.IndexByte(text, sigil)
		if i < 0 || i+1 == len(text) {
			return false
		}
		if (i == 0 || !isNameByte(text[i-1])) && isNameByte(text[i+1]) {
			return true
		}
		text = text[i+1:]
	}
}

func isNameByte(b byte) bool {
	return b == '_' || b == '-' || '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'
}

type expansion struct {
	sizes  map[*yamlnode.Node]int // of anchored nodes, once measured
	added  int
	excess *yamlnode.Node // the alias that passed the limit
}

func (e *expansion) measure(node *yamlnode.Node) int {
	if e.excess != nil {
		return 0
	}
	if node.Alias != nil {
		size, measured := e.sizes[node.Alias] // not yet, if the alias is inside its own anchor
		if e.added += size; !measured || e.added > maxAliasBytes {
			e.excess = node
		}
		return size
	}
	size := nodeBytes + len(node.Value)
	for _, item := range node.Content {
		size += e.measure(item)
	}
	if node.Anchor != "" {
		e.sizes[node] = size
	}
	return size
}

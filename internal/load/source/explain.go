package source

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v2"
	yamlnode "go.yaml.in/yaml/v3"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

var (
	// Syntax errors are fixed sentences. The library's others can quote values.
	syntaxError = regexp.MustCompile(`^yaml: (?:line (\d+): )?` +
		`((?:did not find|could not find|found|mapping (?:values|keys)|block sequence|exceeded max) .*)$`)
	// For these, the library counts lines from 0.
	parserError   = regexp.MustCompile(`^did not find expected (key|node|'-'|',' or|<)|^found (undefined|incompatible|duplicate)`)
	unknownAnchor = regexp.MustCompile(`^yaml: unknown anchor '(.*)' referenced`)
)

const templateHint = "quote a value that starts with {; a Helm template needs a `helm:` source"

// SyntaxProblem finds the first document of a file that is no YAML, and says why.
func SyntaxProblem(name string, text []byte) (_ manifest.Problem, found bool) {
	for c := range cut(name, text) {
		if _, err := c.decode(false); err != nil {
			return c.explain(err), true
		}
	}
	return manifest.Problem{}, false
}

// explain places a parser's error, in words that never repeat a value.
func (c *chunk) explain(err error) manifest.Problem {
	problem := manifest.Problem{Origin: c.at(nil), Message: "not valid YAML"}
	text := err.Error()
	syntax, anchor := syntaxError.FindStringSubmatch(text), unknownAnchor.FindStringSubmatch(text)
	switch {
	case errors.Is(err, errTooDeep), strings.Contains(text, "exceeded max depth"):
		problem.Message = errTooDeep.Error()
	case syntax != nil:
		return c.explainSyntax(syntax)
	case anchor != nil:
		problem.Origin = c.line(lineOf(c.text, bytes.Index(c.text, []byte("*"+anchor[1]))))
		problem.Message = "an alias has no anchor in this document"
		problem.Hint = "quote a value that starts with *"
	case errors.Is(err, errTrailing):
		problem.Message = errTrailing.Error()
		problem.Hint = `put "---" on a line of its own between documents, and end lines with LF or CRLF`
	case strings.Contains(text, "control characters"):
		problem.Origin = c.line(lineOf(c.text, bytes.IndexFunc(c.text, func(r rune) bool {
			return unicode.IsControl(r) && !strings.ContainsRune("\t\r\n\u0085", r)
		})))
		problem.Message = "control characters are not allowed in YAML"
	case strings.Contains(text, "excessive aliasing"):
		problem.Message = "aliases make up too much of this document"
	default:
		if errors.Is(err, errNumber) || errors.Is(err, errKey) {
			problem.Message = text
		}
		root, _ := c.tree()
		walk(root, func(node *yamlnode.Node) bool {
			culprit, message, hint := unreadable(node)
			if culprit != nil {
				problem = manifest.Problem{Origin: c.line(culprit.Line), Message: message, Hint: hint}
			}
			return culprit == nil
		})
	}
	return problem
}

func (c *chunk) explainSyntax(match []string) manifest.Problem {
	message := match[2]
	if message == "could not find expected ':'" || message == "found unexpected end of stream" {
		// The other parser tells where the key or the quote began.
		if _, err := c.tree(); err != nil {
			if other := syntaxError.FindStringSubmatch(err.Error()); other != nil && other[2] == message {
				match = other
			}
		}
	}
	number, _ := strconv.Atoi(match[1]) // absent on the first line
	if number == 0 || parserError.MatchString(message) {
		number++
	}
	lines := slices.Collect(bytes.Lines(c.text))
	number = min(number, len(lines))
	problem := manifest.Problem{Origin: c.line(number), Message: "not valid YAML: " + message}
	switch line := lines[number-1]; {
	case strings.Contains(message, "<document start>"):
		problem.Message = errTrailing.Error()
		problem.Hint = `start each document with "---": "...", or less indentation than the first line has, ends one`
	case bytes.Contains(line, []byte("{{")):
		problem.Hint = templateHint
	case bytes.HasPrefix(bytes.TrimLeft(line, " "), []byte("\t")):
		problem.Hint = "indent with spaces, not tabs"
	case bytes.HasPrefix(line, []byte("```")):
		problem.Hint = "remove the Markdown fence"
	case bytes.HasPrefix(bytes.TrimSpace(c.text), []byte("//")):
		problem.Hint = "JSON has no comments, and YAML's start with #"
	case bytes.ContainsRune(c.text, '\u00a0'):
		nbsp := c.line(lineOf(c.text, bytes.IndexRune(c.text, '\u00a0')))
		problem.Hint = fmt.Sprintf("line %d has a no-break space, which YAML does not take for a space", nbsp.Line)
	}
	return problem
}

// unreadable finds what in a node is well-formed, yet has no value in JSON.
func unreadable(node *yamlnode.Node) (culprit *yamlnode.Node, message, hint string) {
	switch {
	case node.Kind == yamlnode.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			if _, ok := keyName(pair[0]); !ok {
				return pair[0], errKey.Error(), templateHint
			}
			if isMerge(pair[0]) && pair[1].Kind == yamlnode.ScalarNode {
				return pair[0], `"<<" can only merge maps`, ""
			}
		}
	case node.Kind != yamlnode.ScalarNode:
	case node.Style&yamlnode.TaggedStyle != 0 && node.Decode(new(any)) != nil:
		return node, "the value does not fit its tag", "quote a value that starts with !"
	case node.Tag == "!!float" && strings.ContainsAny(node.Value, "nN"):
		return node, errNumber.Error(), "quote it if it is text"
	}
	return nil, "", ""
}

// duplicates finds keys written twice in one map. Overriding a merged key is fine.
func (c *chunk) duplicates() []manifest.Problem {
	const hint = `remove one of them, or put "---" between two objects`
	root, err := c.tree()
	if err != nil {
		return []manifest.Problem{{Origin: c.at(nil), Message: errDuplicate.Error(), Hint: hint}}
	}
	var found []manifest.Problem
	walk(root, func(node *yamlnode.Node) bool {
		if node.Kind != yamlnode.MappingNode {
			return true
		}
		first := map[string]int{}
		for pair := range slices.Chunk(node.Content, 2) {
			name, ok := keyName(pair[0])
			if !ok || isMerge(pair[0]) {
				continue
			}
			if origin := c.line(pair[0].Line); first[name] == 0 {
				first[name] = origin.Line
			} else {
				message := fmt.Sprintf("duplicate key %q, first given on line %d", name, first[name])
				found = append(found, manifest.Problem{Origin: origin, Message: message, Hint: hint})
			}
		}
		return true
	})
	return found
}

// keyName returns the field name that a key becomes: `on` is "true".
func keyName(key *yamlnode.Node) (string, bool) {
	if key.Alias != nil {
		key = key.Alias
	}
	if key.Kind != yamlnode.ScalarNode || key.Tag == "!!null" {
		return "", false
	}
	var value any
	if key.Style == 0 && yaml.Unmarshal([]byte(key.Value), &value) == nil {
		if name, ok := jsonKey(value); ok {
			return name, true
		}
	}
	return key.Value, true
}

// walk visits nodes in the order written, until visit returns false.
func walk(node *yamlnode.Node, visit func(*yamlnode.Node) bool) bool {
	return visit(node) && !slices.ContainsFunc(node.Content, func(item *yamlnode.Node) bool { return !walk(item, visit) })
}

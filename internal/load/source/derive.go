package source

import (
	"strings"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

// Derivation ties a document that was made from others to what the user wrote.
type Derivation struct {
	// Title is what messages call the document, such as `FederatedJob "report"`.
	Title string
	// Terms turns the names of its fields into those that the user wrote.
	Terms *strings.Replacer
	// Locate returns the place that a field came from.
	Locate func(path []string) manifest.Origin
}

// Derive returns a document with other content, which stands where d does.
func (d Document) Derive(content map[string]any, from Derivation) Document {
	d.Object, d.derived = d.WithContent(content), &from
	return d
}

// Title returns what messages call a derived document, and "" for any other.
func (d Document) Title() string {
	if d.derived == nil {
		return ""
	}
	return d.derived.Title
}

// Reword puts a message about the document into the terms that the user wrote.
func (d Document) Reword(message string) string {
	if d.derived == nil || d.derived.Terms == nil {
		return message
	}
	return d.derived.Terms.Replace(message)
}

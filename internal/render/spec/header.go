package spec

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

// Locator finds the line of a field in a document.
type Locator interface {
	At(path ...string) manifest.Origin
}

// translated is a Locator whose document may have been made from another tool's object.
type translated interface {
	// Title is what the user knows that object as, or "" if there is none.
	Title() string
	// Reword puts a message into that tool's terms.
	Reword(message string) string
}

// Field is the way to a field of a document: keys, and indexes in lists.
type Field []string

// Key returns the way to something inside the field.
func (f Field) Key(keys ...string) Field { return slices.Concat(f, keys) }

// Item returns the way to an item of the list.
func (f Field) Item(index int) Field { return f.Key(strconv.Itoa(index)) }

// String returns a form such as "spec.resources[0].kind".
func (f Field) String() string {
	var text strings.Builder
	for _, key := range f {
		if _, err := strconv.Atoi(key); err == nil {
			text.WriteString("[" + key + "]")
		} else {
			text.WriteString("." + key)
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}

// Header is what every kind of document has.
type Header struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Metadata   Metadata `json:"metadata" is:"required"`

	locator Locator
	faults  []Field
	vars    Vars
}

func (h *Header) header() *Header { return h }

// String returns a form such as `Placement "canary"`.
func (h *Header) String() string {
	if from, ok := h.locator.(translated); ok && h.Translated() {
		return from.Title()
	}
	if h.Metadata.Name == "" {
		return h.Kind
	}
	return fmt.Sprintf("%s %q", h.Kind, h.Metadata.Name)
}

// Translated reports whether the document was made from another tool's object.
func (h *Header) Translated() bool {
	from, ok := h.locator.(translated)
	return ok && from.Title() != ""
}

// At returns the place of a field, or of the document when given none.
func (h *Header) At(path ...string) manifest.Origin {
	if h.locator == nil {
		return manifest.Origin{}
	}
	return h.locator.At(path...)
}

// Problem describes a mistake at a field. The message follows the document's
// kind and name.
func (h *Header) Problem(at Field, hint, format string, args ...any) manifest.Problem {
	message := fmt.Sprintf(format, args...)
	if from, ok := h.locator.(translated); ok {
		message = from.Reword(message)
	}
	return manifest.Problem{Origin: h.At(at...), Message: h.String() + message, Hint: hint}
}

// Broken reports whether a mistake was found in or around a field, or anywhere
// when given none. Later checks skip such fields, so that one mistake gives
// one message and the rest of the document is still checked.
func (h *Header) Broken(path ...string) bool {
	return slices.ContainsFunc(h.faults, func(fault Field) bool {
		shared := min(len(fault), len(path))
		return slices.Equal(fault[:shared], path[:shared])
	})
}

// checker reports the mistakes of one document.
type checker struct {
	*Header
	found []finding
}

// finding is a mistake that waits for the document's name to be known.
type finding struct {
	at            Field
	message, hint string
}

func (c *checker) fail(at Field, hint, format string, args ...any) {
	c.faults = append(c.faults, at)
	c.found = append(c.found, finding{at, fmt.Sprintf(format, args...), hint})
}

// reject reports why a field is invalid, if there are reasons and nothing has
// been said about the field yet.
func (c *checker) reject(at Field, what string, reasons []string) {
	if len(reasons) > 0 && !c.Broken(at...) {
		c.fail(at, reasons[0], "%s is not a valid %s", at, what)
	}
}

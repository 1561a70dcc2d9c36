package kubefed

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-fed/kubectl-fed/internal/load/source"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

const halfDeleted = "fill it in, or delete it whole"

// reading is one of KubeFed's objects being read.
type reading struct {
	document source.Document
	problems *manifest.Problems
	broken   bool
}

// field is a value in one of KubeFed's objects, and the way to it. Its methods
// report what does not fit, and never quote a value, which might be a Secret's.
type field struct {
	*reading
	path  spec.Field
	value any
	given bool
}

func (t *translation) open(document source.Document) field {
	return field{reading: &reading{document: document, problems: t.problems}, value: document.Object.Object, given: true}
}

func (r *reading) title() string {
	return fmt.Sprintf("%s %q", r.document.GetKind(), r.document.GetName())
}

func (f field) get(keys ...string) field {
	for _, key := range keys {
		fields, _ := f.value.(map[string]any)
		f.path = f.path.Key(key)
		f.value, f.given = fields[key]
	}
	return f
}

func (f field) problem(hint, format string, args ...any) manifest.Problem {
	return manifest.Problem{Origin: f.document.At(f.path...), Message: f.title() + ": " + fmt.Sprintf(format, args...), Hint: hint}
}

func (f field) fail(hint, format string, args ...any) {
	f.broken = true
	f.problems.Add(f.problem(hint, format, args...))
}

func (f field) warn(hint, format string, args ...any) {
	f.problems.Warn(f.problem(hint, format, args...))
}

// as returns a field's value, or the zero value if it has none.
func as[T any](f field, what string) T {
	value, ok := f.value.(T)
	if !ok && f.value != nil {
		f.fail("", "%s must be %s", f.path, what)
	}
	return value
}

func (f field) text() string { return as[string](f, "a string") }
func (f field) flag() bool   { return as[bool](f, "true or false") }

func (f field) keys() []string { return slices.Sorted(maps.Keys(as[map[string]any](f, "a map"))) }

func (f field) items() []field {
	var items []field
	for i, value := range as[[]any](f, "a list") {
		items = append(items, field{f.reading, f.path.Item(i), value, true})
	}
	return items
}

// required returns a string that may not be left out.
func (f field) required() string {
	if f.value == nil || f.value == "" {
		f.fail("", "%s is missing", f.path)
	}
	return f.text()
}

// only refuses other keys. The host cluster would have dropped a misspelt one in silence.
func (f field) only(known ...string) field {
	for _, key := range f.keys() {
		if !slices.Contains(known, key) {
			f.get(key).fail(spec.Suggest(key, "fields", known), "unknown field %s", f.path.Key(key))
		}
	}
	return f
}

// filled refuses a key with nothing after it, where leaving it out could select more.
func (f field) filled() field {
	if f.given && f.value == nil {
		f.fail(halfDeleted, "%s has nothing after it", f.path)
	}
	return f
}

// places says where the fields of a derived document came from, by their
// dotted paths. The entry for "" stands for all others.
type places map[string]field

func (p places) locate(path []string) manifest.Origin {
	shared := len(path)
	for shared > 0 && p[strings.Join(path[:shared], ".")].reading == nil {
		shared--
	}
	from := p[strings.Join(path[:shared], ".")]
	return from.document.At(from.path.Key(path[shared:]...)...)
}

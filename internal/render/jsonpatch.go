package render

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
	"github.com/kubectl-fed/kubectl-fed/internal/secret"
)

// maxObjectBytes is far more than an API server stores. It stops a run of copy
// operations, each of which can double an object.
const maxObjectBytes = 16 << 20

var errTooLarge = fmt.Errorf("the object would be larger than %d MiB", maxObjectBytes>>20)

// operation is a step of a JSON patch with its variables filled in.
type operation struct {
	op         string
	path, from manifest.Path
	value      any
}

func (b *binding) addJSONPatch(e *expander) {
	for i, given := range b.Spec.JSONPatch {
		at := spec.Field{"spec", "jsonPatch"}.Item(i)
		parse := func(key, text string) manifest.Path {
			path := e.path(text, at.Key(key))
			b.seesNamespace = b.seesNamespace || path.String() == "/metadata" || path.String() == "/metadata/namespace"
			return path
		}
		step := operation{op: given.Op, path: parse("path", given.Path), from: parse("from", given.From)}
		if given.Value != nil {
			step.value = e.value(*given.Value, at.Key("value"))
		}
		b.actions = append(b.actions, action{at, step.apply})
	}
}

// apply resolves the paths itself and leaves only the edit to the library,
// which knows no key=value, replaces fields that are missing, and takes
// negative indexes.
func (o operation) apply(content map[string]any) (patched map[string]any, err error) {
	defer recoverMisfit(&err)
	if o.from != nil {
		if o.value, _, err = find(o.from, content); err != nil {
			return nil, err
		}
	}
	if o.op == "move" {
		if len(o.path) > len(o.from) && slices.Equal(o.path[:len(o.from)], o.from) {
			return nil, fmt.Errorf("%s cannot be moved into itself", o.from)
		}
		content = o.from.Without(content)
	}

	var resolved []string
	if o.op == "add" || o.from != nil {
		o.op = "add"
		if resolved, err = insertionPoint(o.path, content); err != nil {
			return nil, err
		}
	} else {
		var current any
		if current, resolved, err = find(o.path, content); err != nil {
			return nil, err
		}
		if o.op == "test" {
			if !reflect.DeepEqual(current, o.value) {
				return nil, fmt.Errorf("the test failed: %s has another value", o.path)
			}
			return content, nil
		}
	}
	edit := map[string]any{"op": o.op, "path": manifest.PathOf(resolved...).String(), "value": o.value}
	return viaJSON(content, []any{edit}, func(document, text []byte) ([]byte, error) {
		patch, err := jsonpatch.DecodePatch(text)
		if err != nil {
			return nil, err
		}
		return patch.Apply(document)
	})
}

// insertionPoint resolves a path whose last segment need not exist yet.
func insertionPoint(path manifest.Path, content map[string]any) ([]string, error) {
	within, last := path[:len(path)-1], string(path[len(path)-1])
	parent, resolved, err := find(within, content)
	if err != nil {
		return nil, err
	}
	switch parent := parent.(type) {
	case map[string]any:
		return append(resolved, last), nil
	case []any:
		if last == "-" || last == strconv.Itoa(len(parent)) {
			return append(resolved, last), nil
		}
		_, resolved, err = find(path, content)
		return resolved, err
	default:
		return nil, fmt.Errorf("%s is neither a map nor a list", within)
	}
}

// find is Path.Find with a hint, drawn from where the path went astray.
func find(path manifest.Path, content map[string]any) (any, []string, error) {
	value, resolved, err := path.Find(content)
	if err == nil {
		return value, resolved, nil
	}
	if errors.Is(err, manifest.ErrAmbiguous) {
		return nil, nil, hinted(err.Error(), "address the item by another key, or by its index")
	}
	if content["apiVersion"] == "v1" && content["kind"] == "Secret" {
		content = secret.Mask(content) // the hint names the items of lists
	}
	for end := len(path) - 1; ; end-- {
		if parent, ok := path[:end].Get(content); ok {
			return nil, nil, hinted(err.Error(), suggestSegment(string(path[end]), parent))
		}
	}
}

// suggestSegment offers keys and names only, never other values.
func suggestSegment(segment string, parent any) string {
	switch parent := parent.(type) {
	case map[string]any:
		return spec.Suggest(segment, "fields there", slices.Collect(maps.Keys(parent)))
	case []any:
		var names []string
		for _, item := range parent {
			fields, _ := item.(map[string]any)
			if name, ok := fields["name"].(string); ok {
				names = append(names, "name="+name)
			}
		}
		if len(names) > 0 && strings.Contains(segment, "=") {
			return spec.Suggest(segment, "items", names)
		}
		return fmt.Sprintf("the list's length is %d", len(parent))
	default:
		return ""
	}
}

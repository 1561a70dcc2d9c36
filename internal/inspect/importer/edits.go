package importer

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

// step leads to a field or, with an id, to the list item whose field has that value.
type step struct {
	field string
	id    any
}

func (s step) segment() manifest.Segment {
	if s.id == nil {
		return manifest.Segment(s.field)
	}
	return manifest.Segment(fmt.Sprintf("%s=%v", s.field, s.id))
}

// The operations of an edit. All but insert are those of a JSON patch.
const (
	add     = "add"
	remove  = "remove"
	replace = "replace"
	// insert puts a run of items before the one at the path, or at the end for "-".
	insert = "insert"
)

// edit is one difference from a template. The edits of one variant can be made in any order.
type edit struct {
	op    string
	at    []step
	value any
}

func (e edit) path() (path manifest.Path) {
	for _, s := range e.at {
		path = append(path, s.segment())
	}
	return path
}

func below(at []step, s step) []step { return append(slices.Clip(at), s) }

// editsOf returns how an object differs from its template, with labels and annotations one by one.
func editsOf(template, content map[string]any) []edit {
	padded := func(content map[string]any) map[string]any {
		for _, field := range []string{"labels", "annotations"} {
			if path := manifest.PathOf("metadata", field); !has(content, path) {
				content, _ = path.With(content, map[string]any{}) // every object has metadata
			}
		}
		return content
	}
	return difference(nil, padded(template), padded(content))
}

func difference(at []step, from, to any) []edit {
	if reflect.DeepEqual(from, to) {
		return nil
	}
	if objects, ok := all[map[string]any]([]any{from, to}); ok {
		return fieldEdits(at, objects[0], objects[1])
	}
	if lists, ok := all[[]any]([]any{from, to}); ok && itemKey(lists...) != "" {
		if edits, ok := itemEdits(at, lists[0], lists[1], itemKey(lists...)); ok {
			return edits
		}
	}
	return []edit{{replace, at, to}}
}

func fieldEdits(at []step, from, to map[string]any) (edits []edit) {
	either := maps.Clone(from)
	maps.Copy(either, to)
	for _, key := range slices.Sorted(maps.Keys(either)) {
		here := below(at, step{field: key})
		before, had := from[key]
		switch after, stays := to[key]; {
		case !stays:
			edits = append(edits, edit{op: remove, at: here})
		case !had:
			edits = append(edits, edit{add, here, after})
		default:
			edits = append(edits, difference(here, before, after)...)
		}
	}
	return edits
}

// itemEdits fails if the lists share no item, or have them in another order.
func itemEdits(at []step, from, to []any, key string) (edits []edit, ok bool) {
	var run []any
	last := -1
	for _, item := range to {
		here := below(at, step{key, fieldOf(item, key)})
		index := indexOf(from, key, fieldOf(item, key))
		if index < 0 {
			run = append(run, item)
			continue
		} else if index < last {
			return nil, false
		}
		if run != nil {
			edits = append(edits, edit{insert, here, run})
		}
		edits, run, last = append(edits, difference(here, from[index], item)...), nil, index
	}
	if run != nil {
		edits = append(edits, edit{insert, below(at, step{field: "-"}), run})
	}
	for _, item := range from {
		if id := fieldOf(item, key); indexOf(to, key, id) < 0 {
			edits = append(edits, edit{op: remove, at: below(at, step{key, id})})
		}
	}
	return edits, last >= 0
}

package fields

import (
	"maps"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// Swapped returns content less the field at out, and with the source's value at in.
// Both have one parent, and in may be nil. A new list item takes the place of the old one.
// It copies what it changes.
func Swapped(content map[string]any, out, in fieldpath.Path, source map[string]any) map[string]any {
	value, found := Lookup(source, in)
	found = found && in != nil
	swapped, _ := rewrite(content, out[:len(out)-1], func(parent any) any {
		switch parent := parent.(type) {
		case map[string]any:
			members := maps.Clone(parent)
			delete(members, *out[len(out)-1].FieldName)
			if found {
				members[*in[len(in)-1].FieldName] = value
			}
			return members
		case []any:
			items, at := slices.Clone(parent), indexOf(parent, out[len(out)-1])
			if at < 0 {
				at = len(items)
			} else {
				items = slices.Delete(items, at, at+1)
			}
			if !found {
				return items
			}
			if existing := indexOf(items, in[len(in)-1]); existing >= 0 {
				items[existing] = value
				return items
			}
			return slices.Insert(items, at, value)
		}
		return parent
	}).(map[string]any)
	return swapped
}

func rewrite(node any, path fieldpath.Path, change func(any) any) any {
	if len(path) == 0 {
		return change(node)
	}
	member, found := child(node, path[0])
	if !found {
		return node
	}
	if items, isList := node.([]any); isList {
		items = slices.Clone(items)
		items[indexOf(items, path[0])] = rewrite(member, path[1:], change)
		return items
	}
	members := maps.Clone(node.(map[string]any))
	members[*path[0].FieldName] = rewrite(member, path[1:], change)
	return members
}

// Spread returns the field at a path, and the members of the maps below it.
func Spread(content map[string]any, path fieldpath.Path) *fieldpath.Set {
	set := fieldpath.NewSet(path)
	value, _ := Lookup(content, path)
	members, _ := value.(map[string]any)
	for name := range members {
		set = set.Union(Spread(content, below(path, name)))
	}
	return set
}

func below(path fieldpath.Path, name string) fieldpath.Path {
	return append(path.Copy(), fieldpath.FieldNameElement(name))
}

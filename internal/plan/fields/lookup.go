package fields

import (
	"reflect"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// Lookup returns the value at a path of managedFields.
func Lookup(content any, path fieldpath.Path) (any, bool) {
	for _, element := range path {
		var found bool
		if content, found = child(content, element); !found {
			return nil, false
		}
	}
	return content, true
}

func child(parent any, element fieldpath.PathElement) (any, bool) {
	if element.FieldName != nil {
		members, _ := parent.(map[string]any)
		member, found := members[*element.FieldName]
		return member, found
	}
	list, _ := parent.([]any)
	if i := indexOf(list, element); i >= 0 {
		return list[i], true
	}
	return nil, false
}

func indexOf(list []any, element fieldpath.PathElement) int {
	for i, item := range list {
		if addresses(element, i, item) {
			return i
		}
	}
	return -1
}

func addresses(element fieldpath.PathElement, index int, item any) bool {
	switch {
	case element.Key != nil:
		for _, key := range *element.Key {
			if !value.Equals(key.Value, value.NewValueInterface(keyOf(item, key.Name))) {
				return false
			}
		}
		return true
	case element.Value != nil:
		return value.Equals(*element.Value, value.NewValueInterface(item))
	default:
		return element.Index != nil && *element.Index == index
	}
}

// keyOf returns one key of a list item. Of the built-in kinds' keys only a
// port's protocol has a default, which the server fills in before it keys the item.
func keyOf(item any, name string) any {
	members, _ := item.(map[string]any)
	if members[name] == nil && name == "protocol" {
		return "TCP"
	}
	return members[name]
}

// Differing returns those of a set's fields whose values differ between two objects.
func Differing(set *fieldpath.Set, before, after map[string]any) []fieldpath.Path {
	var paths []fieldpath.Path
	for path := range set.Leaves().All() {
		was, _ := Lookup(before, path)
		is, _ := Lookup(after, path)
		if !reflect.DeepEqual(was, is) {
			paths = append(paths, path.Copy())
		}
	}
	return paths
}

// Reordered reports whether the set's items of some list come in another order
// in the second object. That changes no field, but matters, as in env.
func Reordered(set *fieldpath.Set, before, after any) bool {
	was, _ := before.([]any)
	is, _ := after.([]any)
	var moves [][2]int
	for element := range set.Members.All() {
		if from, to := indexOf(was, element), indexOf(is, element); from >= 0 && to >= 0 {
			moves = append(moves, [2]int{from, to})
		}
	}
	slices.SortFunc(moves, func(a, b [2]int) int { return a[0] - b[0] })
	if !slices.IsSortedFunc(moves, func(a, b [2]int) int { return a[1] - b[1] }) {
		return true
	}
	// The set's own iterator panics when its loop is left early.
	return slices.ContainsFunc(slices.Collect(set.Children.All()), func(element fieldpath.PathElement) bool {
		below, _ := set.Children.Get(element)
		from, _ := child(before, element)
		to, _ := child(after, element)
		return Reordered(below, from, to)
	})
}

// Extract returns an object cut down to the fields of a set, with the keys that
// its list items need. It shares values with the object.
func Extract(content map[string]any, set *fieldpath.Set) map[string]any {
	extracted, _ := extract(content, set, withKeys).(map[string]any)
	return extracted
}

// AsWritten is Extract without the keys that the server has filled in, such as a port's protocol.
func AsWritten(content map[string]any, set *fieldpath.Set) map[string]any {
	extracted, _ := extract(content, set, func(part, _ any, _ fieldpath.PathElement) any { return part }).(map[string]any)
	return extracted
}

// extract has complete finish what it keeps of each item of a keyed list.
func extract(node any, set *fieldpath.Set, complete func(part, item any, element fieldpath.PathElement) any) any {
	switch node := node.(type) {
	case map[string]any:
		kept := map[string]any{}
		for name, member := range node {
			element := fieldpath.FieldNameElement(name)
			if below, ok := set.Children.Get(element); ok {
				kept[name] = extract(member, below, complete)
			} else if set.Members.Has(element) {
				kept[name] = member
			}
		}
		return kept
	case []any:
		kept := []any{}
		address := itemAddresser(set)
		for _, item := range node {
			if address == nil {
				break
			}
			element := address(item)
			below, ok := set.Children.Get(element)
			switch {
			case element.Key != nil && ok:
				kept = append(kept, complete(extract(item, below, complete), item, element))
			case element.Key != nil && set.Members.Has(element):
				kept = append(kept, complete(map[string]any{}, item, element))
			case set.Members.Has(element):
				kept = append(kept, item)
			}
		}
		return kept
	}
	return node
}

func withKeys(part, item any, element fieldpath.PathElement) any {
	if members, ok := part.(map[string]any); ok {
		for _, key := range *element.Key {
			members[key.Name] = keyOf(item, key.Name)
		}
	}
	return part
}

// itemAddresser learns from the owned items of a list how its items are
// addressed, which spares us the schema. It returns nil if the list is atomic
// or nobody owns an item.
func itemAddresser(set *fieldpath.Set) func(item any) fieldpath.PathElement {
	var sample fieldpath.PathElement
	set.Members.Iterate(func(element fieldpath.PathElement) { sample = element })
	set.Children.Iterate(func(element fieldpath.PathElement) { sample = element })
	switch {
	case sample.Key != nil:
		return func(item any) fieldpath.PathElement {
			keys := make(value.FieldList, len(*sample.Key))
			for i, key := range *sample.Key {
				keys[i] = value.Field{Name: key.Name, Value: value.NewValueInterface(keyOf(item, key.Name))}
			}
			return fieldpath.PathElement{Key: &keys}
		}
	case sample.Value != nil:
		return func(item any) fieldpath.PathElement { return fieldpath.ValueElement(value.NewValueInterface(item)) }
	}
	return nil
}

package fields

import (
	"encoding/json"
	"reflect"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

// Locate translates a user's path into one of managedFields. If it leads into
// an atomic value, which has one owner as a whole, the result is that value's
// path and inside is set.
func Locate(live map[string]any, path manifest.Path, known *fieldpath.Set) (located fieldpath.Path, inside, found bool) {
	segments, found := path.Resolve(live)
	var node any = live
	for i, segment := range segments {
		element := fieldpath.FieldNameElement(segment)
		if list, ok := node.([]any); ok {
			address := itemAddresser(known)
			if address == nil {
				return located, true, true
			}
			index, _ := strconv.Atoi(segment)
			element = address(list[index])
		}
		node, _ = child(node, element)
		located = append(located, element)
		if _, granular := known.Children.Get(element); !granular && known.Members.Has(element) && i < len(segments)-1 {
			return located, true, true
		}
		known = known.WithPrefix(element)
	}
	return located, false, found
}

// Subtree returns a set's fields at and below a path.
func Subtree(set *fieldpath.Set, path fieldpath.Path) *fieldpath.Set {
	return set.Difference(set.RecursiveDifference(fieldpath.NewSet(path)))
}

// Without returns an object less the fields of drop, as a server-side apply
// removes them: a field stays if keep has it, or anything below it.
func Without(content map[string]any, drop, keep *fieldpath.Set) map[string]any {
	rest, _ := without(content, drop, keep).(map[string]any)
	return rest
}

func without(node any, drop, keep *fieldpath.Set) any {
	visit := func(element fieldpath.PathElement, member any) (_ any, stays bool) {
		kept, needed := keep.Children.Get(element)
		if drop.Members.Has(element) && !needed && !keep.Members.Has(element) {
			return nil, false
		}
		if below, ok := drop.Children.Get(element); ok {
			if !needed {
				kept = fieldpath.NewSet()
			}
			rest := without(member, below, kept)
			return rest, needed || !isEmpty(rest)
		}
		return member, true
	}
	switch node := node.(type) {
	case map[string]any:
		members := map[string]any{}
		for name, member := range node {
			if rest, stays := visit(fieldpath.FieldNameElement(name), member); stays {
				members[name] = rest
			}
		}
		return members
	case []any:
		address := itemAddresser(drop)
		if address == nil {
			return node
		}
		items := []any{}
		for _, item := range node {
			if rest, stays := visit(address(item), item); stays {
				items = append(items, rest)
			}
		}
		return items
	}
	return node
}

// MergePatch returns the JSON merge patch that turns before into after.
// Unlike the libraries', it works on values and so keeps 64-bit integers exact.
func MergePatch(before, after map[string]any) map[string]any {
	patch := map[string]any{}
	for name := range before {
		if _, stays := after[name]; !stays {
			patch[name] = nil
		}
	}
	for name, is := range after {
		was, wasMap := before[name].(map[string]any)
		members, isMap := is.(map[string]any)
		switch {
		case reflect.DeepEqual(before[name], is):
		case wasMap && isMap:
			patch[name] = MergePatch(was, members)
		default:
			patch[name] = is
		}
	}
	return patch
}

// Give returns the managers with some fields taken from those that yield them
// and given to one manager's apply.
func (m Managers) Give(to, apiVersion string, yielded func(Manager) *fieldpath.Set) Managers {
	ours, exists := m.Applied(to)
	if !exists {
		ours.ManagedFieldsEntry = metav1.ManagedFieldsEntry{
			Manager: to, Operation: metav1.ManagedFieldsOperationApply, APIVersion: apiVersion, FieldsType: "FieldsV1",
		}
	}
	var result Managers
	for _, other := range m {
		if other.Applies(to) {
			continue
		}
		taken := yielded(other)
		ours.Set, other.Set = ours.Set.Union(taken), other.Set.Difference(taken)
		if !other.Set.Empty() {
			result = append(result, other)
		}
	}
	return slices.Insert(result, 0, ours)
}

// Encode returns the value of metadata.managedFields for a merge patch.
func (m Managers) Encode() (json.RawMessage, error) {
	if len(m) == 0 {
		// The server takes an empty list for "leave them as they are".
		return json.RawMessage("[{}]"), nil
	}
	entries := make([]metav1.ManagedFieldsEntry, len(m))
	for i, manager := range m {
		encoded, err := manager.Set.ToJSON()
		if err != nil {
			return nil, err
		}
		entries[i] = manager.ManagedFieldsEntry
		entries[i].FieldsV1 = metav1.NewFieldsV1(string(encoded))
	}
	return json.Marshal(entries)
}

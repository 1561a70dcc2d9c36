package fields

import (
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// An apply that removes the last member of a map or list turns it into null, even if the
// manifest says {} or []. A built-in kind takes that for absent, and a custom one may refuse it.

// emptied looks at a map or list that the manifest gives as null or empty.
func (s *search) emptied(path fieldpath.Path, wanted any) {
	if *path[0].FieldName == "metadata" || !s.goesAnyway(path) || Subtree(s.ours, path).Difference(fieldpath.NewSet(path)).Empty() {
		return
	}
	if wanted != nil && !scheme.Scheme.Recognizes(s.object.GroupVersionKind()) {
		s.found = append(s.found, Leftover{Path: path, Instead: path, ByPatch: true})
		return
	}
	// The defaults inside would keep the map alive. Those of a whole spec include allocations.
	defaults := Spread(s.object.Object, path).Leaves().Difference(s.ours)
	if len(path) > 1 && !defaults.Empty() {
		s.found = append(s.found, Leftover{Path: path, Instead: path})
	}
}

// Vanished reports whether an apply removed a map that its body gives as {}, and that
// the kind can store as such. A second apply puts it there.
func Vanished(body, before, after map[string]any, ours *fieldpath.Set) bool {
	vanished := false
	for path := range ours.Leaves().All() {
		wanted, _ := Lookup(body, path)
		if _, isMap := wanted.(map[string]any); !isMap || !isEmpty(wanted) {
			continue
		}
		was, _ := Lookup(before, path)
		if _, exists := Lookup(after, path); !exists && !isEmpty(was) {
			stored, _ := asStored(body)
			_, storable := Lookup(stored, path)
			vanished = vanished || storable
		}
	}
	return vanished
}

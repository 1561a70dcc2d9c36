package fields

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// Leftover is a live field that a server-side apply would keep, although an
// object created from the same manifest would not have it.
type Leftover struct {
	Path fieldpath.Path
	// Instead is the manifest's field that cannot take effect while this one is there. It may be nil.
	Instead fieldpath.Path
	// Disputed is the field whose other managers have a say in the removal. It may be nil.
	Disputed fieldpath.Path
	// ByPatch is set for the content of a map or list that must stay, empty. No apply can do that.
	ByPatch bool
}

// Leftovers returns what must be removed for an apply to end where a creation would.
func Leftovers(body map[string]any, live *unstructured.Unstructured, managers Managers, manager string) []Leftover {
	s := newSearch(live, managers, manager)
	s.visit(place{wanted: body, live: live.Object}, s.ours.Union(s.theirs))
	return s.found
}

// search walks the maps that both a manifest and its live object have.
type search struct {
	object       *unstructured.Unstructured
	ours, theirs *fieldpath.Set
	// applied are those of theirs that a manifest states. A patch owns defaults too.
	applied *fieldpath.Set
	found   []Leftover
}

func newSearch(live *unstructured.Unstructured, managers Managers, manager string) *search {
	ours, _ := managers.Applied(manager)
	others := slices.DeleteFunc(slices.Clone(managers), func(m Manager) bool { return m.Applies(manager) })
	s := &search{object: live, ours: ours.Set, theirs: others.All()}
	s.applied = slices.DeleteFunc(others, func(m Manager) bool { return !m.Applies(m.Manager) }).All()
	return s
}

// place is one map, as the manifest has it and as it is live.
type place struct {
	path         fieldpath.Path
	wanted, live map[string]any
}

func (p place) field(name string) fieldpath.Path { return below(p.path, name) }

// states reports whether the manifest gives a member a value.
func (p place) states(name string) bool { return p.wanted[name] != nil && p.wanted[name] != "" }

// owns reports whether a set has a field, or anything below it.
func owns(set *fieldpath.Set, path fieldpath.Path) bool {
	for _, element := range path[:len(path)-1] {
		set = set.WithPrefix(element)
	}
	_, granular := set.Children.Get(path[len(path)-1])
	return granular || set.Members.Has(path[len(path)-1])
}

// goesAnyway reports whether an apply removes a field by no longer sending it.
func (s *search) goesAnyway(path fieldpath.Path) bool {
	return owns(s.ours, path) && !owns(s.theirs, path)
}

func (s *search) visit(p place, known *fieldpath.Set) {
	if groupsWithRules.Has(s.object.GroupVersionKind().Group) {
		s.derivedDefaults(p)
		s.strategy(p)
		s.twins(p)
		s.rivalMembers(p)
	}
	// A spec is there, with its defaults, even if the manifest has none.
	hasRules := groupsWithRules.Has(s.object.GroupVersionKind().Group)
	if spec, _ := p.live["spec"].(map[string]any); len(p.path) == 0 && isEmpty(p.wanted["spec"]) && hasRules {
		s.derivedDefaults(place{path: p.field("spec"), live: spec})
	}
	for _, name := range slices.Sorted(maps.Keys(p.wanted)) {
		element := fieldpath.FieldNameElement(name)
		switch live := p.live[name].(type) {
		case map[string]any:
			if wanted, _ := p.wanted[name].(map[string]any); len(wanted) > 0 {
				s.visit(place{p.field(name), wanted, live}, known.WithPrefix(element))
			} else {
				s.emptied(p.field(name), p.wanted[name])
			}
		case []any:
			if wanted, _ := p.wanted[name].([]any); len(wanted) > 0 {
				s.visitItems(p.field(name), wanted, live, known.WithPrefix(element))
			} else {
				s.emptied(p.field(name), p.wanted[name])
			}
		}
	}
}

func (s *search) visitItems(path fieldpath.Path, wanted, live []any, known *fieldpath.Set) {
	address := itemAddresser(known)
	if address == nil {
		return
	}
	s.rivalPorts(path, wanted, live, address)
	for _, item := range wanted {
		element := address(item)
		counterpart, _ := child(live, element)
		if liveMembers, ok := counterpart.(map[string]any); ok {
			members, _ := item.(map[string]any)
			s.visit(place{append(path.Copy(), element), members, liveMembers}, known.WithPrefix(element))
		}
	}
}

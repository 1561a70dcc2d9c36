package fields

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

// A pod spec has one value under two names. The server fills in either from
// the other, and the current name wins, so the value goes only if both do.
const (
	currentName    = "serviceAccountName"
	deprecatedName = "serviceAccount"
)

// twinsAt returns the place of the twins in a built-in pod template, or nil.
// A Pod's own account is set by the server, and cannot change.
func twinsAt(live *unstructured.Unstructured) fieldpath.Path {
	if !groupsWithRules.Has(live.GroupVersionKind().Group) || live.GetKind() == "Pod" {
		return nil
	}
	var path fieldpath.Path
	for _, name := range manifest.PodSpecPath(live.Object) {
		path = below(path, name)
	}
	return path
}

// Twin returns the other name of a field, or nil if it has only one.
func Twin(live *unstructured.Unstructured, path fieldpath.Path) fieldpath.Path {
	spec := twinsAt(live)
	switch {
	case spec == nil:
	case path.Equals(below(spec, currentName)):
		return below(spec, deprecatedName)
	case path.Equals(below(spec, deprecatedName)):
		return below(spec, currentName)
	}
	return nil
}

func (s *search) twins(p place) {
	if p.live[currentName] == nil || p.states(currentName) || p.wanted[deprecatedName] == p.live[currentName] || !p.path.Equals(twinsAt(s.object)) {
		return
	}
	current, deprecated := p.field(currentName), p.field(deprecatedName)
	_, blanked := p.wanted[currentName]
	switch {
	case p.states(deprecatedName):
		s.found = append(s.found, Leftover{Path: current, Instead: deprecated, Disputed: current})
	case blanked, s.goesAnyway(current) && !owns(s.applied, deprecated), s.goesAnyway(deprecated) && !owns(s.theirs, current):
		s.found = append(s.found, Leftover{Path: current, Disputed: current}, Leftover{Path: deprecated})
	}
}

// Lingering returns twins that neither a body nor any manager accounts for. They are
// what a plain server-side apply leaves when a manifest drops one of them. The deprecated one comes last.
func Lingering(body map[string]any, live *unstructured.Unstructured, managers Managers) []Leftover {
	spec := twinsAt(live)
	if spec == nil {
		return nil
	}
	var lingering []Leftover
	for _, path := range []fieldpath.Path{below(spec, currentName), below(spec, deprecatedName)} {
		_, present := Lookup(live.Object, path)
		if wanted, _ := Lookup(body, path); !present || !isZero(wanted) {
			return nil
		}
		_, blanked := Lookup(body, path)
		for _, manager := range managers {
			if manager.Set.Has(path) && (!blanked || !manager.Applies(manager.Manager)) {
				return nil
			}
		}
		lingering = append(lingering, Leftover{Path: path})
	}
	return lingering
}

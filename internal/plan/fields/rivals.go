package fields

import (
	"maps"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// union tells the members of a map of which only one may be set.
type union func(name string) bool

func oneOf(names ...string) union {
	return func(name string) bool { return slices.Contains(names, name) }
}

func allBut(names ...string) union {
	return func(name string) bool { return !slices.Contains(names, name) }
}

var handler = oneOf("exec", "httpGet", "tcpSocket", "grpc", "sleep")

// unions go by the name of the map, or of the list that holds it. Those inside
// atomic values are not listed, since an apply replaces such a value whole.
var unions = map[string]union{
	"livenessProbe": handler, "readinessProbe": handler, "startupProbe": handler, "postStart": handler, "preStop": handler,
	"env":            oneOf("value", "valueFrom"),
	"valueFrom":      allBut(),
	"volumes":        allBut("name"),
	"volumeMounts":   oneOf("subPath", "subPathExpr"),
	"resourceClaims": allBut("name"),
	"defaultBackend": oneOf("service", "resource"),
	"port":           oneOf("name", "number"),
	"spec":           oneOf("minAvailable", "maxUnavailable"),
}

// rivalMembers finds the live members of a union for which the manifest chooses another.
func (s *search) rivalMembers(p place) {
	isMember := unions[lastName(p.path)]
	if isMember == nil {
		return
	}
	names := slices.Sorted(maps.Keys(p.wanted))
	chosen := slices.IndexFunc(names, func(name string) bool { return isMember(name) && p.states(name) })
	if chosen < 0 {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(p.live)) {
		if rival := p.field(name); isMember(name) && !p.states(name) && !s.goesAnyway(rival) {
			s.found = append(s.found, Leftover{Path: rival, Instead: p.field(names[chosen]), Disputed: rival})
		}
	}
}

// rivalPorts finds the live ports that have the name of one in the manifest. Ports are
// keyed by number, so one whose number was edited counts as another, yet names must differ.
func (s *search) rivalPorts(path fieldpath.Path, wanted, live []any, address func(any) fieldpath.PathElement) {
	if lastName(path) != "ports" || !groupsWithRules.Has(s.object.GroupVersionKind().Group) {
		return
	}
	nameOf := func(port any) string {
		name, _ := keyOf(port, "name").(string)
		return name
	}
	for _, port := range live {
		rival := append(path.Copy(), address(port))
		if indexOf(wanted, address(port)) >= 0 || s.goesAnyway(rival) {
			continue
		}
		namesake := slices.IndexFunc(wanted, func(other any) bool {
			// A container may have many ports without a name, but a Service only a single one.
			if nameOf(port) == "" || nameOf(other) == "" {
				return s.object.GetKind() == "Service"
			}
			return nameOf(other) == nameOf(port)
		})
		if namesake >= 0 {
			s.found = append(s.found, Leftover{Path: rival, Instead: append(path.Copy(), address(wanted[namesake])), Disputed: rival})
		}
	}
}

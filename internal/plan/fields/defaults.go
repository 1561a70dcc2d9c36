package fields

import (
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// groupsWithRules are the API groups whose defaults, twins and unions this package knows.
var groupsWithRules = sets.New("", "apps", "batch", "networking.k8s.io", "policy")

// derivedDefault is a default that the server works out from a neighbouring field,
// once. Nobody owns it, so it outlives that field's value.
type derivedDefault struct {
	// kind is "" for any. parent is the name of the map, or of the list that holds it.
	kind, parent, field, source string
	// aspect is what of the source's value decides the default.
	aspect func(source any) any
}

var derivedDefaults = []derivedDefault{
	{"", "containers", "imagePullPolicy", "image", isLatest},
	{"", "initContainers", "imagePullPolicy", "image", isLatest},
	{"", "image", "pullPolicy", "reference", isLatest},
	{"NetworkPolicy", "spec", "policyTypes", "egress", isSet},
	{"Job", "spec", "completions", "parallelism", nil},
	{"Job", "spec", "backoffLimit", "backoffLimitPerIndex", isSet},
	{"Job", "spec", "podReplacementPolicy", "podFailurePolicy", isSet},
	{"StatefulSet", "updateStrategy", "rollingUpdate", "type", nil},
	{"ReplicationController", "spec", "selector", "template", labelsOf},
}

func isSet(source any) any { return !isEmpty(source) }

// isLatest reports whether an image has the tag latest, or neither tag nor digest.
func isLatest(source any) any {
	image, _ := source.(string)
	name, _, pinned := strings.Cut(image, "@")
	_, tag, tagged := strings.Cut(name[strings.LastIndex(name, "/")+1:], ":")
	return tag == "latest" || !tagged && !pinned && image != ""
}

func labelsOf(template any) any {
	labels, _ := Lookup(template, fieldpath.MakePathOrDie("metadata", "labels"))
	return labels
}

func (s *search) derivedDefaults(p place) {
	kind := s.object.GetKind()
	for _, rule := range derivedDefaults {
		// A Pod's image can change, but its pull policy cannot.
		if kind == "Pod" || rule.kind != "" && rule.kind != kind || rule.parent != lastName(p.path) {
			continue
		}
		field := p.field(rule.field)
		unowned := p.live[rule.field] != nil && !p.states(rule.field) && !owns(s.ours, field) && !owns(s.theirs, field)
		if unowned && s.sourceChanges(p, rule) {
			s.found = append(s.found, Leftover{Path: field})
		}
	}
}

func (s *search) sourceChanges(p place, rule derivedDefault) bool {
	source := p.field(rule.source)
	if _, sent := p.wanted[rule.source]; !sent && !s.goesAnyway(source) {
		return false
	}
	if rule.aspect == nil {
		// The source has a default of its own, and what counts is whether anyone states it.
		return p.states(rule.source) && !owns(s.ours, source) && !owns(s.theirs, source)
	}
	return !reflect.DeepEqual(rule.aspect(p.wanted[rule.source]), rule.aspect(p.live[rule.source]))
}

// strategy finds the rollingUpdate of a strategy that becomes one without it.
func (s *search) strategy(p place) {
	isStrategy := slices.Contains([]string{"strategy", "updateStrategy"}, lastName(p.path))
	kind := p.wanted["type"]
	if !isStrategy || kind != "Recreate" && kind != "OnDelete" || p.live["rollingUpdate"] == nil || p.states("rollingUpdate") {
		return
	}
	if kind != p.live["type"] {
		// Whoever chose the old strategy has a say. Its settings go with it.
		s.found = append(s.found, Leftover{Path: p.field("rollingUpdate"), Instead: p.field("type"), Disputed: p.field("type")})
	}
}

package kubefed

import (
	"slices"
	"strconv"
	"strings"

	"github.com/kubectl-fed/kubectl-fed/internal/load/source"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// selection is the clusters that meet all of its conditions.
type selection struct {
	// at is the field that makes the choice.
	at field
	// listed is whether a cluster must be among names.
	listed       bool
	names        []term[string]
	requirements []term[any]
}

// term is a condition, and the field that states it.
type term[T any] struct {
	value T
	at    field
}

func (s *selection) list(name string, at field) {
	if name != "" && exact(name, at) {
		s.names = append(s.names, term[string]{name, at})
	}
}

// exact reports whether a name can be a cluster's. KubeFed had no wildcards.
func exact(name string, at field) bool {
	if !spec.Plain(name) {
		at.warn("in KubeFed's files, * is no wildcard", "there is no cluster %q", name)
	}
	return spec.Plain(name)
}

func (f *federated) readPlacement() {
	placement := f.root.get("spec", "placement").filled().only("clusters", "clusterSelector")
	if selector := placement.get("clusterSelector").filled(); selector.given {
		f.selector = readSelector(selector)
	}
	if listed := placement.get("clusters").filled(); listed.given {
		f.clusters = selection{at: listed, listed: true}
		for _, item := range listed.items() {
			f.clusters.list(item.only("name").get("name").required(), item)
		}
	} else if f.selector != nil {
		f.clusters = *f.selector
	} else {
		f.clusters = selection{at: placement, listed: true}
	}
	if f.root.broken {
		f.clusters = selection{at: placement, listed: true}
	}
}

// readSelector takes an empty matchLabels for every cluster, since kubefedctl wrote just that.
func readSelector(selector field) *selection {
	s := &selection{at: selector.only("matchLabels", "matchExpressions")}
	labels := selector.get("matchLabels").filled()
	for _, key := range labels.keys() {
		label := labels.get(key).filled()
		s.requirements = append(s.requirements, term[any]{map[string]any{"key": key, "operator": "In", "values": []any{label.text()}}, label})
	}
	for _, item := range selector.get("matchExpressions").filled().items() {
		s.requirements = append(s.requirements, term[any]{item.value, item})
	}
	return s
}

// within returns the clusters that both select, and whether that may be fewer than s does.
func (s selection) within(bound selection) (_ selection, narrowed bool) {
	s.requirements = slices.Concat(s.requirements, bound.requirements)
	narrowed = len(bound.requirements) > 0
	if !bound.listed {
		return s, narrowed
	}
	if !s.listed {
		s.listed, s.names = true, bound.names
		return s, true
	}
	var allowed []string
	for _, name := range bound.names {
		allowed = append(allowed, name.value)
	}
	s.names = slices.DeleteFunc(slices.Clone(s.names), func(name term[string]) bool {
		outside := !slices.Contains(allowed, name.value)
		if outside && !bound.at.broken {
			name.at.warn(manifest.DidYouMean(name.value, allowed), "there is no cluster %q in the placement of %s", name.value, bound.at.title())
		}
		narrowed = narrowed || outside
		return outside
	})
	return s, narrowed
}

// placement returns the Placement of a wrapper's object. There always is one,
// since a template without any would go to every cluster.
func (t *translation) placement(f *federated) source.Document {
	chosen := f.clusters
	if f.preference != nil {
		chosen = f.preference.clusters
	}
	title := chosen.at.title()
	if namespace, namespaced := t.namespaceOf(f); namespaced {
		if namespace == "" {
			namespace = t.namespace
		}
		if bound := t.namespaces[namespace]; bound != nil {
			var narrowed bool
			if chosen, narrowed = chosen.within(bound.clusters); narrowed {
				title += " in " + bound.root.title()
			}
		}
	}

	selector, from := map[string]any{}, places{"": f.root, "spec.clusters": chosen.at}
	var terms []string
	if chosen.listed {
		names := []any{}
		for i, name := range chosen.names {
			names = append(names, name.value)
			from["spec.clusters.names."+strconv.Itoa(i)] = name.at
		}
		selector["names"] = names
	}
	var expressions []any
	for i, requirement := range chosen.requirements {
		expressions = append(expressions, requirement.value)
		from["spec.clusters.matchExpressions."+strconv.Itoa(i)] = requirement.at
		ours, theirs := spec.Field{"spec", "clusters", "matchExpressions"}.Item(i).String(), requirement.at.path.String()
		if _, isLabel := requirement.at.value.(string); isLabel {
			terms = append(terms, ours+".key", theirs, ours+".values[0]", theirs)
		}
		terms = append(terms, ours, theirs)
	}
	if expressions != nil {
		selector["matchExpressions"] = expressions
	}
	return t.document(f, "Placement", "placement", map[string]any{"clusters": selector},
		source.Derivation{Title: title, Terms: strings.NewReplacer(terms...), Locate: from.locate})
}

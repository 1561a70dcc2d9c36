package placement

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// Selection is the clusters and templates that a document's scope matches.
type Selection struct {
	Clusters []*Destination
	// Doubtful is whether an entry of resources is wrong or matches nothing.
	Doubtful bool

	matches []match
}

// match is a selected template. A floating one can be selected or excepted
// only where the default namespace is one that an entry names.
type match struct {
	template     *Template
	only, except []string // only is nil for every namespace
}

func (m match) holdsOn(cluster *Destination) bool {
	return m.template.ExistsOn(cluster) &&
		(m.only == nil || slices.Contains(m.only, cluster.Namespace)) && !slices.Contains(m.except, cluster.Namespace)
}

// On yields the templates that are selected on a cluster, in reading order.
func (s *Selection) On(cluster *Destination) iter.Seq[*Template] {
	return func(yield func(*Template) bool) {
		for _, m := range s.matches {
			if m.holdsOn(cluster) && !yield(m.template) {
				return
			}
		}
	}
}

func (s *Selection) has(template *Template, cluster *Destination) bool {
	i, found := slices.BinarySearchFunc(s.matches, template.Index, func(m match, index int) int { return m.template.Index - index })
	return found && s.matches[i].holdsOn(cluster)
}

// Select evaluates a document's scope and reports its typos.
func (v *Inventory) Select(doc *spec.Header, scope *spec.Scope, strictness Strictness) *Selection {
	if scope.Optional {
		strictness = Waived
	}
	selection := &Selection{Clusters: v.SelectClusters(doc, spec.Field{"spec", "clusters"}, &scope.Clusters, strictness)}
	matches := map[*Template]match{}
	if scope.Resources == nil {
		for _, template := range v.Templates {
			matches[template] = match{template: template}
		}
	}
	for at, entry := range scope.Entries() {
		if doc.Broken(at...) {
			selection.Doubtful = true
			continue
		}
		found := v.matching(entry)
		if len(found) == 0 && !scope.Optional && !v.partial {
			selection.Doubtful = true
			verb := "selects"
			if at[1] == "except" {
				verb = "excepts"
			}
			key, cause, hint := v.explainMiss(entry)
			v.problems.Add(doc.Problem(at.Key(key), hint, " %s no template: %s", verb, cause))
		}
		for _, template := range found {
			m, selected := matches[template]
			conditional := template.Floating && entry.Namespace != ""
			switch except := at[1] == "except"; {
			case !conditional && except:
				delete(matches, template)
			case !conditional:
				matches[template] = match{template: template}
			case except && selected:
				matches[template] = match{template, m.only, append(m.except, entry.Namespace)}
			case !except && (!selected || m.only != nil):
				matches[template] = match{template: template, only: append(m.only, entry.Namespace)}
			}
		}
	}
	selection.matches = slices.SortedFunc(maps.Values(matches), func(a, b match) int { return a.template.Index - b.template.Index })
	return selection
}

// matching returns the templates that an entry matches on some cluster.
func (v *Inventory) matching(entry *spec.ResourceSelector) (found []*Template) {
	candidates := v.Templates
	if entry.Name != "" && spec.Plain(entry.Name) {
		candidates = v.byName[entry.Name]
	}
	for key, value := range entry.MatchLabels {
		if labelled := v.byLabel[[2]string{key, value}]; len(labelled) < len(candidates) {
			candidates = labelled
		}
	}
	// With no cluster at all, which is reported elsewhere, any default could be meant.
	possible := v.namespaces.Has(entry.Namespace) || len(v.namespaces) == 0
	for _, template := range candidates {
		id := template.id
		if template.Floating && possible {
			id.Namespace = entry.Namespace
		}
		if entry.Matches(id, template.labels) {
			found = append(found, template)
		}
	}
	return found
}

// explainMiss adds an entry's fields one at a time, and blames the first that
// leaves no template.
func (v *Inventory) explainMiss(entry *spec.ResourceSelector) (key, cause, hint string) {
	var partial spec.ResourceSelector
	left := v.Templates
	misses := func() bool {
		found := v.matching(&partial)
		if len(found) > 0 {
			left = found
		}
		return len(found) == 0
	}
	suggest := func(word, plural string, of func(*Template) []string) string {
		var valid []string
		for _, template := range left {
			valid = append(valid, of(template)...)
		}
		return spec.Suggest(word, plural, valid)
	}

	what := cmp.Or(entry.Kind, "template")
	if partial.Kind = entry.Kind; misses() {
		return "kind", "there is no " + what, suggest(entry.Kind, "kinds", func(t *Template) []string { return []string{t.id.Kind} })
	}
	if partial.Name = entry.Name; entry.Name != "" {
		if what += fmt.Sprintf(" %q", entry.Name); misses() {
			return "name", "there is no " + what, suggest(entry.Name, "names", func(t *Template) []string { return []string{t.id.Name} })
		}
	}
	if partial.APIGroup = entry.APIGroup; misses() {
		return "apiGroup", fmt.Sprintf("there is no %s in the API group %q", what, *entry.APIGroup), fmt.Sprintf("did you mean %q?", left[0].id.Group)
	}
	if partial.Namespace = entry.Namespace; misses() {
		return "namespace", fmt.Sprintf("there is no %s in the namespace %q", what, entry.Namespace), suggest(entry.Namespace, "namespaces", v.namespacesOf)
	}
	for _, label := range slices.Sorted(maps.Keys(entry.MatchLabels)) {
		want := label + "=" + entry.MatchLabels[label]
		if partial.MatchLabels = map[string]string{label: entry.MatchLabels[label]}; misses() {
			return "matchLabels", fmt.Sprintf("there is no %s with the label %s", what, want), suggest(want, "labels", labelsOf)
		}
	}
	key = "matchExpressions"
	if entry.MatchExpressions == nil {
		key = "matchLabels"
	}
	return key, fmt.Sprintf("no %s meets all of its conditions on labels", what), suggest("", "labels", labelsOf)
}

func (v *Inventory) namespacesOf(template *Template) []string {
	if template.Floating {
		return v.namespaces.UnsortedList()
	}
	return strings.Fields(template.id.Namespace)
}

func labelsOf(template *Template) (pairs []string) {
	for key, value := range template.labels {
		pairs = append(pairs, key+"="+value)
	}
	return pairs
}

package render

import (
	"slices"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render/placement"
)

// Blame says which place in the files is behind a rendered object, or a field of it.
type Blame struct {
	evaluation *Evaluation
	locate     Locator
	clusters   map[string]*placement.Destination
	// templates are by identity without the namespace.
	templates map[manifest.ID][]*placement.Template
	edits     map[*revision][]edit
}

// Locator finds a field in the document that starts at some place.
type Locator func(document manifest.Origin, keys []string) manifest.Origin

// Blame returns a Blame for the result. It is not safe for concurrent use.
func (r *Result) Blame(locate Locator) *Blame {
	b := &Blame{
		evaluation: r.evaluation, locate: locate, clusters: map[string]*placement.Destination{},
		templates: map[manifest.ID][]*placement.Template{}, edits: map[*revision][]edit{},
	}
	for _, cluster := range r.evaluation.inventory.Clusters {
		b.clusters[cluster.Name()] = cluster
	}
	for _, template := range r.evaluation.inventory.Templates {
		id := template.ID()
		id.Namespace = ""
		b.templates[id] = append(b.templates[id], template)
	}
	return b
}

// Differences returns the paths at which two objects differ.
func Differences(before, after map[string]any) []manifest.Path {
	return differences(nil, before, after)
}

// find returns the template that an object has or could have come from, and its
// last revision if it is on the cluster.
func (b *Blame) find(cluster *placement.Destination, id manifest.ID) (unplaced *placement.Template, _ *revision) {
	if cluster == nil {
		return nil, nil
	}
	for _, template := range b.templates[manifest.ID{Group: id.Group, Kind: id.Kind, Name: id.Name}] {
		final := b.evaluation.renderings[cluster][template.Index]
		if final != nil && final.object.ID() == id {
			return template, final
		}
		if final == nil && template.IDOn(cluster) == id && (unplaced == nil || template.ExistsOn(cluster)) {
			unplaced = template
		}
	}
	return unplaced, nil
}

// Placement says what sends an object to a cluster or keeps it away, or returns "" if no line does.
func (b *Blame) Placement(cluster string, id manifest.ID) string {
	template, _ := b.find(b.clusters[cluster], id)
	if template == nil {
		return ""
	}
	text, origin := b.evaluation.plan.Decision(template, b.clusters[cluster]).Explain()
	if origin.File == "" {
		return ""
	}
	return at(text, origin)
}

// Field names what last set a field of an object on a cluster, and reports whether that is the template.
func (b *Blame) Field(cluster string, id manifest.ID, path manifest.Path) (cause string, byTemplate bool) {
	destination := b.clusters[cluster]
	template, final := b.find(destination, id)
	if final == nil {
		return "", true
	}
	for _, e := range b.editsOf(final) {
		if !e.overlaps(path) {
			continue
		}
		for _, w := range b.evaluation.workloads {
			if &w.schedule.Header != e.by {
				continue
			}
			if i := slices.IndexFunc(w.parts, func(p part) bool { return p.cluster == destination && p.template == template }); i >= 0 {
				return w.explain(w.parts[i]), false
			}
		}
		return at(e.by.String(), e.origin), false
	}
	for ; len(path) > 0; path = path[:len(path)-1] {
		if keys, ok := path.Resolve(template.Object.Object); ok {
			return at("the template", b.locate(template.Origin, keys)), true
		}
	}
	return at("the template", template.Origin), true
}

// Origin returns the line that last set a field of an object on a cluster. The keys have an index for each list item.
func (b *Blame) Origin(cluster string, object *manifest.Object, keys []string) manifest.Origin {
	template, final := b.find(b.clusters[cluster], object.ID())
	if final == nil {
		return b.locate(object.Origin, keys)
	}
	path := namedPath(object.Object, keys)
	for _, e := range b.editsOf(final) {
		_, written := path.Get(template.Object.Object)
		// A change within a field is not to blame for a field that the template has.
		if e.overlaps(path) && (len(e.path) <= len(path) || !written) {
			return e.origin
		}
	}
	if resolved, ok := path.Resolve(template.Object.Object); ok {
		keys = resolved
	}
	return b.locate(template.Origin, keys)
}

// namedPath spells keys as differences does, with list items by their names where they have them.
func namedPath(content map[string]any, keys []string) manifest.Path {
	indexed, named := manifest.PathOf(keys...), manifest.PathOf(keys...)
	for i := 1; i < len(keys); i++ {
		parent, _ := indexed[:i].Get(content)
		_, isList := parent.([]any)
		if _, keyed := byKey(parent); isList && keyed {
			name, _ := append(slices.Clone(indexed[:i+1]), "name").Get(content)
			named[i] = manifest.Segment("name=" + textOf(name))
		}
	}
	return named
}

// editsOf returns the edits that led to a revision, the latest first.
func (b *Blame) editsOf(r *revision) []edit {
	edits, known := b.edits[r]
	if !known && r.parent != nil {
		edits = r.edits()
		slices.Reverse(edits)
		edits = append(edits, b.editsOf(r.parent)...)
		b.edits[r] = edits
	}
	return edits
}

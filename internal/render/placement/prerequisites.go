package placement

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// addPrerequisites sends Namespaces and CRDs wherever a placed object needs them.
func (p *Plan) addPrerequisites() {
	namespaces := map[string][]*Template{}
	definitions := map[schema.GroupKind][]*Template{}
	for _, template := range p.inventory.Templates {
		switch template.id.GroupKind() {
		case manifest.Namespace:
			namespaces[template.id.Name] = append(namespaces[template.id.Name], template)
		case manifest.CRD:
			kind, _ := manifest.Defines(&template.Unstructured)
			definitions[kind] = append(definitions[kind], template)
		}
	}
	for _, cluster := range p.inventory.Clusters {
		settled := map[*Template]bool{}
		for template := range p.On(cluster) {
			id := template.IDOn(cluster)
			for _, variants := range [...][]*Template{namespaces[id.Namespace], definitions[id.GroupKind()]} {
				if len(variants) > 0 && !settled[variants[0]] {
					settled[variants[0]] = true
					p.provide(existing(variants, cluster), template, cluster)
				}
			}
		}
	}
}

// provide makes sure that a cluster gets some variant of a Namespace or CRD.
func (p *Plan) provide(variants []*Template, dependant *Template, cluster *Destination) {
	row := p.decisions[cluster]
	placed := func(variant *Template) bool { return row[variant.Index].Placed }
	if len(variants) == 0 || slices.ContainsFunc(variants, placed) {
		return
	}
	var refusing *guard
	for _, variant := range variants {
		if g := p.forbidding(variant, cluster); g != nil {
			refusing = g
		} else if !row[variant.Index].explicit() {
			row[variant.Index] = &Decision{Placed: true, NeededBy: dependant}
		}
	}
	switch needed := variants[0]; {
	case slices.ContainsFunc(variants, placed) || p.Doubtful:
	case refusing != nil:
		p.refuse(refusing, dependant, cluster)
	default:
		p.errors.Add(row[needed.Index].Placement.Problem(spec.Field{"spec", "resources"},
			"leave it out of this Placement's resources, and it goes wherever it is needed",
			" keeps %s from where %s (%s) needs it", needed.id, dependant.id, dependant.Origin), cluster.Name())
	}
}

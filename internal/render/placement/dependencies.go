package placement

import (
	"fmt"
	"slices"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// dependencies is what withDependencies has to go by.
type dependencies struct {
	byID       map[manifest.ID][]*Template
	references map[*Template][]manifest.Reference
	// carriers are the workloads that take along what they refer to, and followers
	// are what they refer to. Each is mapped to the Placement that says so.
	carriers, followers map[*Template]*spec.Placement
}

// named returns the variants of what a workload refers to on a cluster.
func (d *dependencies) named(reference manifest.Reference, workload *Template, cluster *Destination) []*Template {
	namespace := workload.IDOn(cluster).Namespace
	if namespace != cluster.Namespace {
		return existing(d.byID[reference.In(namespace)], cluster)
	}
	return existing(slices.Concat(d.byID[reference.In(namespace)], d.byID[reference.In("")]), cluster)
}

// findDependencies settles which templates leave the default to follow workloads.
func (p *Plan) findDependencies(rules []rule) {
	p.dependencies = dependencies{
		byID: map[manifest.ID][]*Template{}, references: map[*Template][]manifest.Reference{},
		carriers: map[*Template]*spec.Placement{}, followers: map[*Template]*spec.Placement{},
	}
	for _, template := range p.inventory.Templates {
		p.byID[template.id] = append(p.byID[template.id], template)
		if manifest.PodSpecPath(template.Object.Object) != nil {
			p.references[template] = manifest.References(template.Object.Object)
		}
	}
	// What a name refers to differs between clusters only by their default namespace and their sources.
	samples := map[string]*Destination{}
	for _, cluster := range p.inventory.Clusters {
		if p.inventory.perCluster {
			samples[cluster.Name()] = cluster
		} else {
			samples[cluster.Namespace] = cluster
		}
	}
	for _, r := range slices.Backward(rules) {
		if !r.placement.Spec.WithDependencies {
			continue
		}
		for _, cluster := range samples {
			for workload := range p.governed(r, cluster) {
				p.carriers[workload] = r.placement
				for _, reference := range p.references[workload] {
					for _, template := range p.named(reference, workload, cluster) {
						p.followers[template] = r.placement
					}
				}
			}
		}
	}
}

// releaseDependencies takes the followers out of the default.
func (p *Plan) releaseDependencies() {
	for template, placement := range p.followers {
		unreferenced := &Decision{Placement: placement, Unreferenced: true}
		for _, row := range p.decisions {
			if d := row[template.Index]; !d.explicit() && d.RestrictedBy == nil && d.Unproduced == nil {
				row[template.Index] = unreferenced
			}
		}
	}
}

// addDependencies sends the followers wherever any workload refers to them.
func (p *Plan) addDependencies() {
	if len(p.followers) == 0 {
		return
	}
	isAccount := func(r manifest.Reference) bool { return r.Kind == manifest.ServiceAccount }
	implied := manifest.Reference{Kind: manifest.ServiceAccount, Name: "default", Optional: true}
	for _, cluster := range p.inventory.Clusters {
		for workload := range p.On(cluster) {
			references, hasPods := p.references[workload]
			for _, reference := range references {
				p.supply(reference, workload, cluster, nil)
			}
			if hasPods && !slices.ContainsFunc(references, isAccount) {
				p.supply(implied, workload, cluster, nil)
			}
		}
	}
}

// Supply takes the references of a workload as rendered, and deals with those
// that Overrides brought in: withDependencies covers them too, and without it
// a template that is missing draws a warning. It reports whether it placed any.
func (p *Plan) Supply(references []manifest.Reference, workload *Template, cluster *Destination) (added bool) {
	for _, reference := range references {
		if slices.Contains(p.references[workload], reference) {
			continue
		}
		placed, missing := p.supply(reference, workload, cluster, p.carriers[workload])
		added = added || placed
		if missing != nil && !reference.Optional && !p.Doubtful {
			p.warnings.Add(manifest.Problem{
				Origin:  workload.Origin,
				Message: fmt.Sprintf("an Override makes %s refer to %s (%s), which does not go where it goes", workload.id, missing.id, missing.Origin),
				Hint:    "place them together, or set withDependencies on the workload's Placement",
			}, cluster.Name())
		}
	}
	return added
}

// supply sees to it that a cluster gets some variant of what a workload refers to,
// if that is a follower or a Placement is given. Otherwise it returns what is missing.
func (p *Plan) supply(reference manifest.Reference, workload *Template, cluster *Destination, by *spec.Placement) (added bool, missing *Template) {
	row, variants := p.decisions[cluster], p.named(reference, workload, cluster)
	if slices.ContainsFunc(variants, func(t *Template) bool { return row[t.Index].Placed }) {
		return false, nil
	}
	var eligible []*Template
	var refusing *guard
	for _, template := range variants {
		switch g := p.forbidding(template, cluster); {
		case p.excluded(template, cluster):
		case by == nil && p.followers[template] == nil:
			missing = template
		case g != nil:
			refusing = g
			row[template.Index] = &Decision{RestrictedBy: g.policy, DependencyOf: workload}
		default:
			eligible = append(eligible, template)
		}
	}
	if len(eligible) == 0 {
		switch {
		case refusing == nil:
		case reference.Optional:
			kept := refusing.policy.Problem(spec.Field{"spec", "allow"}, "", " keeps %s from %s, for which it is optional%s",
				refusing.template.id, workload.id, messageOf(refusing.policy))
			kept.Notice = true
			p.warnings.Add(kept, cluster.Name())
		default:
			p.refuse(refusing, workload, cluster)
		}
		return false, missing
	}

	// A variant that a Placement sends elsewhere is the last resort.
	if free := slices.DeleteFunc(slices.Clone(eligible), func(t *Template) bool { return row[t.Index].explicit() }); len(free) > 0 {
		eligible = free
	}
	first := eligible[0]
	if by == nil {
		by = p.followers[first]
	}
	row[first.Index] = &Decision{Placed: true, Placement: by, DependencyOf: workload}
	for _, other := range eligible[1:] {
		p.dropDuplicate(other, first, cluster)
	}
	return true, nil
}

package render

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/placement"
	"github.com/kubectl-fed/kubectl-fed/internal/spec"
)

// overrider applies the Overrides to the placed templates.
type overrider struct {
	overrides []*override
	byCluster map[*placement.Cluster][]*override
	templates []revision
	problems  *manifest.Problems
	found     spec.ClusterProblems
}

func newOverrider(inventory *placement.Inventory, documents []*spec.Override, problems *manifest.Problems) *overrider {
	o := &overrider{
		byCluster: map[*placement.Cluster][]*override{},
		templates: make([]revision, len(inventory.Templates)),
		problems:  problems,
	}
	for i, template := range inventory.Templates {
		o.templates[i].object = template.Object
	}
	for _, document := range documents {
		selection := inventory.Select(&document.Header, &document.Spec.Scope, placement.Lenient)
		override := newOverride(document, selection, problems)
		if document.Broken() || override.unusable {
			continue
		}
		o.overrides = append(o.overrides, override)
		for _, cluster := range selection.Clusters {
			o.byCluster[cluster] = append(o.byCluster[cluster], override)
		}
	}
	return o
}

// rendering holds a cluster's objects by the index of their templates, with nil
// for those that are not placed there.
type rendering []*revision

func (r rendering) objects() []*manifest.Object {
	objects := make([]*manifest.Object, 0, len(r))
	for _, final := range r {
		if final != nil {
			objects = append(objects, final.object)
		}
	}
	return objects
}

func (o *overrider) render(cluster *placement.Cluster, plan *placement.Plan) rendering {
	note := func(problems []manifest.Problem) {
		for _, problem := range problems {
			o.found.Add(problem, cluster.Name())
		}
	}
	current := make(rendering, len(o.templates))
	for template := range plan.On(cluster) {
		current[template.Index] = &o.templates[template.Index]
	}

	for _, override := range o.byCluster[cluster] {
		var bound *binding
		for template := range override.selection.On(cluster) {
			before := current[template.Index]
			if before == nil {
				continue
			}
			if bound == nil {
				bound = override.bind(cluster)
				note(bound.problems)
			}
			if len(bound.problems) > 0 {
				break
			}
			// The namespace is filled in as late as can be, to share more.
			if bound.seesNamespace {
				before = before.inNamespace(template.IDOn(cluster).Namespace)
			}
			after := before.step(bound, func() *revision { return bound.apply(before.object) })
			if after.object == nil {
				note(after.problems)
			} else if after.object != before.object {
				current[template.Index] = after
			}
		}
	}

	targets := scaleTargets{sets.New[manifest.ID]()}
	for template := range plan.On(cluster) {
		targets.note(template.IDOn(cluster), current[template.Index].object)
	}
	for template := range plan.On(cluster) {
		final := current[template.Index]
		note(final.check())
		if targets.include(template.IDOn(cluster)) {
			final = final.autoscaled()
		}
		if template.Floating {
			final = final.inNamespace(cluster.Namespace)
		}
		current[template.Index] = final
	}
	return current
}

// report adds what is only known once every cluster has been rendered.
func (o *overrider) report(plan *placement.Plan) {
	o.found.Report(o.problems)
	if !plan.Doubtful {
		for _, override := range o.overrides {
			override.reportUnmatchedImages(o.problems)
		}
	}
}

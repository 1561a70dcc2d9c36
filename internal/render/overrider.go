package render

import (
	"fmt"
	"slices"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/placement"
	"github.com/kubectl-fed/kubectl-fed/internal/source"
	"github.com/kubectl-fed/kubectl-fed/internal/spec"
)

// revision is a template after some steps. The revisions of a template form a
// tree, and each cluster walks one branch of it: clusters that take the same
// steps share the work and the result, and the branch is the object's history.
type revision struct {
	object *manifest.Object
	parent *revision
	by     *override // nil for the template, and for filling in a namespace

	// next is keyed by a step: a *binding, or a namespace.
	next map[any]*revision
	// problems are why the step failed, in which case object is nil, or else,
	// once checked is set, the faults that Overrides brought into the object.
	problems []manifest.Problem
	checked  bool
}

// step returns the revision that a step leads to, building it the first time.
func (r *revision) step(key any, build func() *revision) *revision {
	next, ok := r.next[key]
	if !ok {
		next = build()
		next.parent = r
		if r.next == nil {
			r.next = map[any]*revision{}
		}
		r.next[key] = next
	}
	return next
}

func (r *revision) inNamespace(namespace string) *revision {
	if r.object.GetNamespace() == namespace {
		return r
	}
	return r.step(namespace, func() *revision { return &revision{object: r.object.InNamespace(namespace)} })
}

// check finds the faults in a final revision, and blames each on the Override
// that brought it in. Those of the template itself were reported on reading.
func (r *revision) check() []manifest.Problem {
	if r.checked || r.object == nil || r.parent == nil {
		return r.problems
	}
	r.checked = true
	for _, fault := range faultsOf(r.object) {
		same := func(other source.Fault) bool { return other.Message == fault.Message }
		first := r
		for first.parent != nil && slices.ContainsFunc(faultsOf(first.parent.object), same) {
			first = first.parent
		}
		if first.by != nil {
			r.problems = append(r.problems, first.by.Problem(nil, fault.Hint, " breaks %s: %s", r.object.ID(), fault.Message))
		}
	}
	return r.problems
}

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

// objectsFor returns a cluster's objects in reading order.
func (o *overrider) objectsFor(cluster *placement.Cluster, plan *placement.Plan) []*manifest.Object {
	note := func(problems []manifest.Problem) {
		for _, problem := range problems {
			o.found.Add(problem, cluster.Name())
		}
	}
	current := make([]*revision, len(o.templates))
	placed := 0
	for template := range plan.On(cluster) {
		current[template.Index] = &o.templates[template.Index]
		placed++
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

	objects := make([]*manifest.Object, 0, placed)
	for template := range plan.On(cluster) {
		final := current[template.Index]
		note(final.check())
		if template.Floating {
			final = final.inNamespace(cluster.Namespace)
		}
		objects = append(objects, final.object)
	}
	return objects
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

// faultsOf adds to source.Check the slip that variables invite: one that stands
// alone brings its type along, and a ConfigMap or Secret holds only text.
func faultsOf(object *manifest.Object) []source.Fault {
	faults := source.Check(object.Object)
	if kind := object.ID().GroupKind(); kind == manifest.ConfigMap || kind == manifest.Secret {
		for _, field := range []string{"data", "stringData", "binaryData"} {
			entries, _ := object.Object[field].(map[string]any)
			for key, value := range entries {
				if _, ok := value.(string); !ok && value != nil {
					faults = append(faults, source.Fault{
						Message: fmt.Sprintf("%s %q must be a string", field, key),
						Hint:    "put the value in quotes; if it comes from a variable, do so in the Cluster's spec.values",
					})
				}
			}
		}
	}
	return faults
}

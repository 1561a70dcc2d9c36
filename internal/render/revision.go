package render

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest/wellformed"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
	"github.com/kubectl-fed/kubectl-fed/internal/secret"
)

// revision is a template after some steps. The revisions of a template form a
// tree, and each cluster walks one branch of it: clusters that take the same
// steps share the work and the result, and the branch is the object's history.
type revision struct {
	object *manifest.Object
	parent *revision
	by     *binding // nil for the template, and for the steps that no Override takes
	// cause is what made a step that changes content and is no Override's binding.
	cause *cause

	// next is keyed by a step: a *binding, a namespace, or the handover to an autoscaler.
	next map[any]*revision
	// problems are why the step failed, in which case object is nil, or else,
	// once checked is set, the faults that Overrides brought into the object.
	problems []manifest.Problem
	checked  bool
}

// cause is the field of a document that is behind a change.
type cause struct {
	document *spec.Header
	at       spec.Field
}

// step returns the revision that a step leads to, building it the first time.
func (r *revision) step(key any, build func() *revision) *revision {
	next, ok := r.next[key]
	if !ok {
		next = build()
		next.parent = r
		if next.by != nil && next.object != nil {
			next.object = secret.Follow(r.object, next.object)
		}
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

// check finds the faults in a final revision, and blames each on the action
// that brought it in. Those of the template itself count unless they were mended.
func (r *revision) check() []manifest.Problem {
	if r.checked || r.object == nil {
		return r.problems
	}
	r.checked = true
	template := r
	for template.parent != nil {
		template = template.parent
	}
	r.problems = append(r.problems, unmended(template.object.Faults, r.object)...)
	// These too are judged as rendered, since an Override may put them right.
	for _, fault := range annotationFaults(r.object) {
		if slices.ContainsFunc(annotationFaults(template.object), func(other wellformed.Fault) bool { return other.Message == fault.Message }) {
			r.problems = append(r.problems, manifest.Problem{
				Origin: r.object.Origin, Message: fmt.Sprintf("%s: %s", r.object.ID(), fault.Message), Hint: fault.Hint,
			})
		}
	}
	if r == template {
		return r.problems
	}
	for _, fault := range faultsOf(r.object) {
		same := func(other wellformed.Fault) bool { return other.Message == fault.Message }
		first := r
		for first.parent != nil && slices.ContainsFunc(faultsOf(first.parent.object), same) {
			first = first.parent
		}
		if first.by == nil {
			continue
		}
		content := first.parent.object.Object
		for _, action := range first.by.actions {
			content, _ = action.run(content) // it has succeeded before
			if slices.ContainsFunc(faultsOf(r.object.WithContent(content)), same) {
				r.problems = append(r.problems, first.by.Problem(action.at, fault.Hint, ": %s breaks %s: %s", action.at[1:], r.object.ID(), fault.Message))
				break
			}
		}
	}
	return r.problems
}

// unmended returns those of a template's faults that the rendered object still has.
func unmended(written []manifest.Problem, rendered *manifest.Object) []manifest.Problem {
	if len(written) == 0 {
		return nil
	}
	left := sets.New[string]()
	for _, fault := range wellformed.Check(rendered.Object) {
		left.Insert(fault.Message)
	}
	return slices.DeleteFunc(slices.Clone(written), func(fault manifest.Problem) bool { return !left.Has(fault.Message) })
}

// faultsOf adds to the checks of any object the two slips that Overrides invite: a misspelt
// name in a patch adds a container, and a variable that stands alone brings its
// type to where only text may be.
func faultsOf(object *manifest.Object) []wellformed.Fault {
	faults := append(wellformed.Check(object.Object), annotationFaults(object)...)
	for _, container := range manifest.Containers(object.Object) {
		if name, ok := container["name"].(string); ok && container["image"] == nil && manifest.BuiltIn(object.ID().GroupKind()) {
			faults = append(faults, wellformed.Fault{
				Message: fmt.Sprintf("container %q has no image", name),
				Hint:    "a patch adds a container when none has that name: check the spelling",
			})
		}
	}
	if kind := object.ID().GroupKind(); kind == manifest.ConfigMap || kind == manifest.Secret {
		for _, field := range []string{"data", "stringData", "binaryData"} {
			entries, _ := object.Object[field].(map[string]any)
			for key, value := range entries {
				if _, ok := value.(string); !ok && value != nil {
					faults = append(faults, wellformed.Fault{
						Message: fmt.Sprintf("%s %q must be a string", field, key),
						Hint:    "put the value in quotes; if it comes from a variable, do so in the Cluster's spec.values",
					})
				}
			}
		}
	}
	return faults
}

package placement

import (
	"fmt"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// Decision says whether a template goes to a cluster, and what settled that.
// With no cause set, no Placement is about the template, so it goes everywhere.
type Decision struct {
	Placed bool
	// Placement sent it here or excluded it, or sends it only elsewhere.
	Placement *spec.Placement
	// Drained is set where it would go, were the cluster not drained.
	Drained bool
	// RestrictedBy is the Policy that keeps it from this cluster. With Placement,
	// it does so through another template of that Placement's pick.
	RestrictedBy *spec.Policy
	// Picked and NotPicked say how the cluster fared in the Placement's pick.
	Picked, NotPicked bool
	// DependencyOf is the workload that it follows, by Placement's withDependencies.
	DependencyOf *Template
	// Unreferenced is set for such a dependency where nothing refers to it.
	Unreferenced bool
	// NeededBy is the template that this Namespace or CRD follows.
	NeededBy *Template
	// DuplicateOf is the earlier template that has the same identity here.
	DuplicateOf *Template
	// Unproduced is the template itself, where its source does not give it.
	Unproduced *Template

	drainedAt manifest.Origin
}

// Explain gives the cause in words, and its place in the files if it has one.
// The text names no cluster, so clusters with the same story can be grouped.
func (d Decision) Explain() (text string, at manifest.Origin) {
	switch p := d.Placement; {
	case d.Unproduced != nil:
		return "its source does not give it for this cluster", d.Unproduced.Source
	case d.Drained:
		return "this cluster is drained", d.drainedAt
	case d.RestrictedBy != nil && p != nil:
		return fmt.Sprintf("%s picks for all of its templates at once, and %s does not allow this cluster for one of them%s",
			p, d.RestrictedBy, messageOf(d.RestrictedBy)), d.RestrictedBy.At("spec", "allow")
	case d.RestrictedBy != nil:
		return fmt.Sprintf("%s does not allow this cluster%s", d.RestrictedBy, messageOf(d.RestrictedBy)), d.RestrictedBy.At("spec", "allow")
	case d.DuplicateOf != nil:
		return "an identical template already goes to this cluster", d.DuplicateOf.Origin
	case d.NeededBy != nil:
		return fmt.Sprintf("%s needs it on this cluster", d.NeededBy.id), d.NeededBy.Origin
	case p == nil:
		return "no Placement selects it, so it goes to every cluster", manifest.Origin{}
	case d.DependencyOf != nil:
		return fmt.Sprintf("%s refers to it, and %s has withDependencies", d.DependencyOf.id, p), p.At("spec", "withDependencies")
	case d.Unreferenced:
		return fmt.Sprintf("no workload on this cluster refers to it, and %s has withDependencies", p), p.At("spec", "withDependencies")
	case d.Picked:
		return fmt.Sprintf("%s picks this cluster", p), p.At("spec", "pick")
	case d.NotPicked:
		return fmt.Sprintf("%s selects this cluster, but picks others", p), p.At("spec", "pick")
	case p.Spec.Exclude:
		return fmt.Sprintf("%s excludes this cluster", p), p.At("spec", "exclude")
	case d.Placed:
		return fmt.Sprintf("%s selects this cluster", p), p.At("spec", "clusters")
	default:
		return fmt.Sprintf("%s does not select this cluster", p), p.At("spec", "clusters")
	}
}

// messageOf returns a Policy's message as the end of a sentence.
func messageOf(policy *spec.Policy) string {
	if policy.Spec.Message == "" {
		return ""
	}
	return ": " + policy.Spec.Message
}

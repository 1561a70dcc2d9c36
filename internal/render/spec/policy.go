package spec

import (
	"slices"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

// Policy forbids, whatever the other documents say.
type Policy struct {
	Header
	Spec PolicySpec `json:"spec" is:"required"`
}

// PolicySpec is the body of a Policy.
type PolicySpec struct {
	Subjects
	Allow   *ClusterSelector `json:"allow" doc:"The only clusters that the selected objects may go to."`
	Action  string           `json:"action" enum:"Restrict,Deny" doc:"Restrict, the default, drops other clusters from a placement. Deny makes it an error."`
	Rego    []string         `json:"rego" is:"filled" doc:"Files or folders of rules in Conftest's convention, relative to this file."`
	Message string           `json:"message" doc:"Shown with every refusal."`
}

// Denies reports whether a placement outside Allow is an error, and not just dropped.
func (p *PolicySpec) Denies() bool { return p.Action == "Deny" }

func (p *Policy) validate(c *checker) {
	p.Spec.validate(c)
	switch {
	case p.Spec.Allow != nil:
		p.Spec.Allow.validate(c, Field{"spec", "allow"})
	case c.Broken():
	case p.Spec.Rego == nil:
		c.fail(Field{"spec"}, "give it allow or rego", "spec has no rule")
	case p.Spec.Action != "":
		c.fail(Field{"spec", "action"}, "Rego's deny rules always refuse, and its warn rules never do", "spec.action needs spec.allow")
	}
}

// RegoPolicy returns the Policy that .rego files named on the command line
// stand for: it is about every object.
func RegoPolicy(files []string) *Policy {
	return &Policy{
		Header: Header{APIVersion: APIVersion, Kind: "Policy", Metadata: Metadata{Name: "--policy"}},
		Spec:   PolicySpec{Rego: files},
	}
}

// Selects reports whether the Policy is about an object.
func (p *PolicySpec) Selects(id manifest.ID, labels map[string]string) bool {
	matches := func(entry ResourceSelector) bool { return entry.Matches(id, labels) }
	return (p.Resources == nil || slices.ContainsFunc(p.Resources, matches)) && !slices.ContainsFunc(p.Except, matches)
}

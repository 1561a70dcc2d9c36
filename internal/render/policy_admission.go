package render

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render/placement"
	"github.com/kubectl-fed/kubectl-fed/internal/render/policy"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// Admission returns the documents that make API servers enforce the Policies.
// It covers every Cluster, even those that a Federation leaves out, and renders no template.
func Admission(set *spec.Set, options Options, problems *manifest.Problems) (documents []*manifest.Object) {
	inventory := placement.NewInventory(&spec.Set{Partial: set.Partial}, members(set, options, "", problems), problems)
	taken := sets.New[string]()
	for _, document := range set.Policies {
		if document.Broken() || !enforceable(document, problems) {
			continue
		}
		name := "fed-" + document.Metadata.Name
		if reasons := validation.IsDNS1123Subdomain(name); len(reasons) > 0 {
			problems.Add(document.Problem(spec.Field{"metadata", "name"}, reasons[0], ": %q is not a valid name for an admission policy", name))
		} else if taken.Has(name) {
			problems.Add(document.Problem(spec.Field{"metadata", "name"}, "rename one: each becomes an object of that name", " is also in --policy"))
		}
		taken.Insert(name)
		var names []string
		for _, cluster := range forbidden(inventory, document, set, problems) {
			names = append(names, cluster.Name())
		}
		documents = append(documents, policy.Admission(document, name, names)...)
	}
	return documents
}

// enforceable reports whether servers can enforce a Policy, and warns of how they would differ.
func enforceable(document *spec.Policy, problems *manifest.Problems) bool {
	if document.Spec.Resources == nil || document.Spec.Allow == nil {
		problems.Warn(document.Problem(nil, "", " is left out: API servers can enforce only a Policy with resources and allow"))
		return false
	}
	if document.Spec.Rego != nil {
		problems.Warn(document.Problem(spec.Field{"spec", "rego"}, "", ": its Rego is left out, since API servers do not run it"))
	}
	for i, entry := range document.Spec.Resources {
		needsLabel := len(entry.MatchLabels) > 0 ||
			slices.ContainsFunc(entry.MatchExpressions, func(r spec.Requirement) bool { return !policy.Negative(r) })
		if at := (spec.Field{"spec", "resources"}).Item(i); !needsLabel && entry.Namespace == "" && (entry.Name == "" || entry.Name == "*") {
			problems.Warn(document.Problem(at, "narrow it by a label, a namespace or a name",
				": on a server, %s also selects Kubernetes' own objects, as in kube-system", at))
		}
	}
	return true
}

package render

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// checkKinds holds the Federation's spec.kinds against the templates.
func (e *Evaluation) checkKinds() {
	federation := e.set.Federation
	if federation == nil || len(federation.Spec.Kinds) == 0 {
		return
	}
	used, crds := sets.New[string](), map[schema.GroupKind]*manifest.Object{}
	for _, template := range e.inventory.Templates {
		kind := template.ID().GroupKind()
		used.Insert(kind.String())
		if kind == manifest.CRD {
			defined, _ := manifest.Defines(&template.Unstructured)
			crds[defined] = template.Object
		}
	}
	for i, entry := range federation.Spec.Kinds {
		at, kind := spec.Field{"spec", "kinds"}.Item(i), entry.GroupKind()
		switch crd := crds[kind]; {
		case federation.Broken(at...):
		case crd != nil && contradicts(entry, crd):
			e.problems.Add(federation.Problem(at, "leave out scope and plural", ": %s contradicts the CRD of %s at %s", at, kind, crd.Origin))
		case !used.Has(kind.String()) && !e.set.Partial:
			e.problems.Warn(federation.Problem(at, spec.Suggest(kind.String(), "kinds", sets.List(used)), ": %s: no template is a %s", at, kind))
		}
	}
}

func contradicts(entry spec.Kind, crd *manifest.Object) bool {
	_, namespaced := manifest.Defines(&crd.Unstructured)
	return entry.Scope != "" && namespaced != (entry.Scope == manifest.NamespacedScope) ||
		entry.Plural != "" && entry.Plural != manifest.PluralOf(&crd.Unstructured)
}

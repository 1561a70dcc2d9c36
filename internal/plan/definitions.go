package plan

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/drift"
)

// MustSeeServed reports whether a run has to wait until a CRD that it has stored is served, which
// takes a server long for a large one. It has to if the files use the kind, or if the server may
// refuse the CRD's names: if another CRD of the files has one, or another resource of its group.
func MustSeeServed(crd *manifest.Object, files []*manifest.Object, group []metav1.APIResource) bool {
	kind, _ := manifest.Defines(&crd.Unstructured)
	names, plural := namesOf(&crd.Unstructured), manifest.PluralOf(&crd.Unstructured)
	usesOrRivals := func(other *manifest.Object) bool {
		if id := other.ID(); id.GroupKind() != manifest.CRD || id.Name == crd.GetName() {
			return id.GroupKind() == kind
		}
		theirs, _ := manifest.Defines(&other.Unstructured)
		return theirs.Group == kind.Group && names.HasAny(namesOf(&other.Unstructured).UnsortedList()...)
	}
	rivals := func(served metav1.APIResource) bool {
		resource, _, _ := strings.Cut(served.Name, "/")
		taken := append([]string{resource, served.SingularName, served.Kind, served.Kind + "List"}, served.ShortNames...)
		return resource != plural && names.HasAny(taken...)
	}
	return slices.ContainsFunc(files, usesOrRivals) || slices.ContainsFunc(group, rivals)
}

// namesOf returns every name that a CRD claims in its group, with the server's defaults.
func namesOf(crd *unstructured.Unstructured) sets.Set[string] {
	name := func(field string) string {
		text, _, _ := unstructured.NestedString(crd.Object, "spec", "names", field)
		return text
	}
	short, _, _ := unstructured.NestedStringSlice(crd.Object, "spec", "names", "shortNames")
	kind := name("kind")
	return sets.New(short...).Insert(name("plural"), name("singular"), strings.ToLower(kind), kind, name("listKind"), kind+"List").Delete("")
}

// leavesToOthers reports whether a chart's CRD is someone else's. Even --adopt takes it only if that loses nothing.
func (r Request) leavesToOthers(o *drift.Object) bool {
	if !o.InstalledByOthers() || r.inherits(o) {
		return false
	}
	return !r.Adopt || !manifest.Covers(o.Manifest(), o.Live.Object)
}

// guardDefinition keeps the update of a CRD from dropping what objects may hold. Going back leaves such a CRD, and goes on.
func (r Request) guardDefinition(op Operation) Operation {
	if op.ID().GroupKind() != manifest.CRD || op.Verb != Update {
		return op
	}
	lost := manifest.Narrowings(op.Live.Object, op.Body)
	if len(lost) == 0 {
		return op
	}
	what := lost[0]
	if len(lost) > 1 {
		what += fmt.Sprintf(" and %d more", len(lost)-1)
	}
	switch {
	case r.GoesBack || r.undoing != nil:
		return op.as(None, "it is left as it is, since going back would drop "+what)
	case !r.AllowDataLoss:
		return op.refused("the change drops " + what + ", which can lose data, so that needs --allow-data-loss")
	}
	return op
}

package plan

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/drift"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/fields"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
)

var (
	lastApplied = fieldpath.MakePathOrDie("metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	restartedAt = fieldpath.MakePathOrDie("spec", "template", "metadata", "annotations", "kubectl.kubernetes.io/restartedAt")

	// predecessors made objects from the same kind of files, and hand them over unasked.
	predecessors = sets.New("kubectl-client-side-apply", record.UnnamedManager)
	// deployers are the managers, besides kubectl's, that act for a person and not for the cluster.
	deployers = sets.New("helm", "helm-controller", "kustomize-controller", "argocd-controller", "argocd-application-controller",
		"kapp", "k9s", "Terraform", "HashiCorp", "terraform-provider-helm", "pulumi-kubernetes",
		"OpenAPI-Generator", "curl", fields.Nobody)
)

func isDeployer(o *drift.Object, m fields.Manager) bool {
	return m.Subresource == "" &&
		(strings.HasPrefix(m.Manager, "kubectl") || deployers.Has(m.Manager) || strings.HasPrefix(m.Manager, "pulumi-") || isKubeFed(o, m))
}

// isKubeFed goes by KubeFed's label too, since many controllers share its manager's name.
func isKubeFed(o *drift.Object, m fields.Manager) bool {
	return m.Manager == "controller-manager" && o.Live.GetLabels()["kubefed.io/managed"] == "true"
}

// freelyAdopted reports whether a predecessor made the object, and no other tool deploys it.
func freelyAdopted(o *drift.Object) bool {
	return slices.ContainsFunc(o.Managers, func(m fields.Manager) bool { return predecessors.Has(m.Manager) }) &&
		otherFederation(o) == "" && !slices.ContainsFunc(o.Managers, func(m fields.Manager) bool {
		return isKubeFed(o, m) || deployers.Has(m.Manager) && m.Manager != fields.Nobody
	})
}

// yields returns a test for the managers that hand all their fields over.
// Once an object is ours, a colleague's kubectl apply is an edit like any other.
func (r Request) yields(o *drift.Object) func(fields.Manager) bool {
	manager, first := o.Federation.Manager(), !o.Held() && freelyAdopted(o)
	return func(m fields.Manager) bool {
		switch {
		case m.Applies(manager) || m.Subresource != "":
			return false
		case m.Manager == manager:
			// From a patch of ours. Whatever of it the files do not set must stay.
			return !stated(o, m.Set).Empty()
		case r.hands(m, o), m.Manager == manifest.HelmManager && r.holdsRelease(o):
			return true
		case r.Adopt:
			return isDeployer(o, m) && !handedOver(m).Empty()
		}
		return first && predecessors.Has(m.Manager)
	}
}

// holdsRelease reports whether the live object bears the marks of one of the run's releases. As in Helm, it is then that release's.
func (r Request) holdsRelease(o *drift.Object) bool {
	return o.MarkedForItsRelease() && r.Releases.Has(o.Wanted.Chart.Release)
}

// Hands reports whether the app with some key gives up the object in this run.
func (r Request) Hands(app string, o *drift.Object) bool {
	return slices.ContainsFunc(o.Managers, func(m fields.Manager) bool {
		key, _ := record.FederationOf(m.Manager)
		return key == app && r.hands(m, o)
	})
}

func (r Request) hands(m fields.Manager, o *drift.Object) bool {
	return r.HandedBy != nil && record.LabelOf(m.Manager) != "" && m.Manager != o.Federation.Manager() && r.HandedBy(m.Manager, o.ID())
}

// inherits reports whether another app hands over an object that it owned.
func (r Request) inherits(o *drift.Object) bool {
	return slices.ContainsFunc(o.Managers, func(m fields.Manager) bool {
		return r.hands(m, o) && o.Live.GetLabels()[record.LabelOf(m.Manager)] == record.Owned
	})
}

// handedOver leaves a restart in place: removing its annotation would restart the pods again.
func handedOver(m fields.Manager) *fieldpath.Set {
	if !m.Set.Has(restartedAt) {
		return m.Set
	}
	return m.Set.Difference(fieldpath.NewSet(restartedAt, restartedAt[:len(restartedAt)-1]))
}

// known reports whether the live object is one that the federation applied.
func known(o *drift.Object) bool {
	return o.Held() || o.Entry != nil && o.Entry.UID == o.UID() && o.Label() != ""
}

// recorded reports whether the record's entry can mean the live object. The entry of an intended write has no UID.
func recorded(o *drift.Object) bool {
	return o.Entry != nil && (o.Entry.UID == "" || o.Entry.UID == o.UID())
}

// ours reports whether the live object is known, and no successor of the one on record.
func ours(o *drift.Object) bool { return known(o) && (o.Entry == nil || recorded(o)) }

// wasBorrowed is what the record or, failing that, the label remembers.
func wasBorrowed(o *drift.Object) bool {
	return recorded(o) && o.Entry.Borrowed || o.Label() == record.Borrowed
}

// cameFromOthers reports whether someone else than the federation created the live object.
func cameFromOthers(o *drift.Object) bool {
	return !known(o) || wasBorrowed(o) || wasTakenOver(o)
}

func wasTakenOver(o *drift.Object) bool { return recorded(o) && o.Entry.TakenOver }

// Owns reports whether the federation holds an object that it did not borrow.
func Owns(o *drift.Object) bool { return o.Held() && !wasBorrowed(o) }

// otherFederation names another federation that holds the object, or is "".
func otherFederation(o *drift.Object) string { return cmp.Or(o.OtherHolders()...) }

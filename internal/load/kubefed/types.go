package kubefed

import (
	"cmp"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

// target is what a FederatedTypeConfig says that a federated kind holds.
type target struct {
	schema.GroupVersionKind
	clusterScoped, disabled bool
}

func (t *translation) readTypeConfig(root field) {
	wrapper, held := root.get("spec", "federatedType"), root.get("spec", "targetType")
	kind := schema.GroupKind{Group: cmp.Or(wrapper.get("group").text(), typesGroup), Kind: wrapper.get("kind").required()}
	found := target{
		GroupVersionKind: schema.GroupVersionKind{
			Group: held.get("group").text(), Version: held.get("version").required(), Kind: held.get("kind").required(),
		},
		clusterScoped: held.get("scope").text() == "Cluster",
		disabled:      root.get("spec", "propagation").text() == "Disabled",
	}
	if first, taken := t.targets[kind]; taken && first != found {
		held.fail("keep one of them", "another FederatedTypeConfig says otherwise of %s", kind.Kind)
	} else if !root.broken {
		t.targets[kind] = found
	}
}

// builtIn returns the most stable version of each of Kubernetes' own kinds, by name.
var builtIn = sync.OnceValue(func() map[string]schema.GroupVersionKind {
	kinds := map[string]schema.GroupVersionKind{
		manifest.CRD.Kind:        manifest.CRD.WithVersion("v1"),
		manifest.APIService.Kind: manifest.APIService.WithVersion("v1"),
	}
	for kind := range scheme.Scheme.AllKnownTypes() {
		best, seen := kinds[kind.Kind]
		better := !seen || cmp.Or(version.CompareKubeAwareVersionStrings(kind.Version, best.Version), cmp.Compare(best.Group, kind.Group)) > 0
		if better && manifest.BuiltIn(kind.GroupKind()) && !strings.HasPrefix(kind.Version, "__") {
			kinds[kind.Kind] = kind
		}
	}
	return kinds
})

// typeOf settles the type of the object in a wrapper.
func (t *translation) typeOf(root field) (found target, ok bool) {
	found, configured := t.targets[root.document.ID().GroupKind()]
	if !configured {
		name, prefixed := strings.CutPrefix(root.document.GetKind(), "Federated")
		if !prefixed || name == "" {
			root.get("kind").fail("write Federated and then the kind, as in FederatedDeployment", "there is no such kind in %s", typesGroup)
			return found, false
		}
		found.GroupVersionKind = builtIn()[name]
		found.Kind = name
	}
	if apiVersion := root.get("spec", "template", "apiVersion").text(); apiVersion != "" {
		parsed, _ := schema.ParseGroupVersion(apiVersion) // checked with the rest of the template
		found.GroupVersionKind = parsed.WithKind(found.Kind)
	}
	switch {
	case found.Version == "":
		var kinds []string
		for name := range builtIn() {
			kinds = append(kinds, "Federated"+name)
		}
		hint := cmp.Or(manifest.DidYouMean(root.document.GetKind(), kinds), "set spec.template.apiVersion, or add its FederatedTypeConfig to the files")
		root.get("kind").fail(hint, "the API version of %s is not known", found.Kind)
		return found, false
	case groupOf(found.GroupKind()) != "":
		root.get("kind").fail("", "KubeFed's own objects cannot be sent to clusters")
		return found, false
	case found.disabled:
		root.warn("to keep it off the clusters, take it out of the files", "its FederatedTypeConfig disables propagation, which has no effect here")
	}
	return found, true
}

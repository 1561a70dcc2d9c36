package standin

import (
	"net/http"
	"strings"

	discoveryv2 "k8s.io/api/apidiscovery/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func wantsAggregated(r *http.Request) bool {
	return strings.Contains(r.Header.Get("Accept"), "as=APIGroupDiscoveryList") && (r.URL.Path == "/api" || r.URL.Path == "/apis")
}

// discoverAll answers for the core group or for all others. Each group has one version.
func discoverAll(w http.ResponseWriter, core bool) {
	versions := map[string]discoveryv2.APIVersionDiscovery{}
	for resource, kind := range kinds {
		if core != (kind.Group == "") {
			continue
		}
		scope := discoveryv2.ScopeNamespace
		if resource == "namespaces" {
			scope = discoveryv2.ScopeCluster
		}
		version := versions[kind.Group]
		version.Version = kind.Version
		version.Resources = append(version.Resources, discoveryv2.APIResourceDiscovery{
			Resource: resource, SingularResource: strings.ToLower(kind.Kind), Scope: scope, Verbs: verbs,
			ResponseKind: new(metav1.GroupVersionKind(kind)),
		})
		versions[kind.Group] = version
	}
	list := discoveryv2.APIGroupDiscoveryList{TypeMeta: metav1.TypeMeta{APIVersion: "apidiscovery.k8s.io/v2", Kind: "APIGroupDiscoveryList"}}
	for group, version := range versions {
		list.Items = append(list.Items, discoveryv2.APIGroupDiscovery{
			ObjectMeta: metav1.ObjectMeta{Name: group}, Versions: []discoveryv2.APIVersionDiscovery{version},
		})
	}
	answer(w, http.StatusOK, list)
}

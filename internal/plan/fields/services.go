package fields

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// When an update of a Service lacks its addresses or their policy, the server copies
// them from the old object. So removing those fields resets nothing.

// WithResets returns a body that states a Service's default ipFamilyPolicy, if the old one would stay in its place.
func WithResets(body map[string]any, live *unstructured.Unstructured, managers Managers, manager string) map[string]any {
	spec, addressed := serviceSpec(body, live)
	if !addressed || spec.states("ipFamilyPolicy") {
		return body
	}
	s, path, policy := newSearch(live, managers, manager), spec.field("ipFamilyPolicy"), defaultFamilyPolicy(spec.wanted)
	outdated := owns(s.ours, path) ||
		spec.live["clusterIP"] == corev1.ClusterIPNone && policy != defaultFamilyPolicy(spec.live) && !owns(s.theirs, spec.field("selector"))
	if !outdated || owns(s.theirs, path) || spec.live["ipFamilyPolicy"] == policy {
		return body
	}
	return Swapped(body, path, path, map[string]any{"spec": map[string]any{"ipFamilyPolicy": policy}})
}

func defaultFamilyPolicy(spec map[string]any) string {
	if spec["clusterIP"] == corev1.ClusterIPNone && isEmpty(spec["selector"]) {
		return string(corev1.IPFamilyPolicyRequireDualStack)
	}
	return string(corev1.IPFamilyPolicySingleStack)
}

// StaysHeadless reports whether a body drops a Service's clusterIP: None. The
// server accepts that and changes nothing: only a new Service gets an address.
func StaysHeadless(body map[string]any, live *unstructured.Unstructured, managers Managers, manager string) bool {
	spec, addressed := serviceSpec(body, live)
	return addressed && spec.live["clusterIP"] == corev1.ClusterIPNone && !spec.states("clusterIP") && isEmpty(spec.wanted["clusterIPs"]) &&
		newSearch(live, managers, manager).goesAnyway(spec.field("clusterIP"))
}

// serviceSpec returns the spec of a Service that is going to have addresses.
func serviceSpec(body map[string]any, live *unstructured.Unstructured) (spec place, addressed bool) {
	spec.path = fieldpath.MakePathOrDie("spec")
	spec.wanted, _ = body["spec"].(map[string]any)
	spec.live, _ = live.Object["spec"].(map[string]any)
	return spec, live.GetAPIVersion() == "v1" && live.GetKind() == "Service" && spec.wanted["type"] != string(corev1.ServiceTypeExternalName)
}

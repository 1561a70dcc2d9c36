package rbac

import (
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

// Objects returns a Role for each namespace that the clusters use, a ClusterRole
// if one is needed, and, given subjects, their bindings. History is how many revisions are kept.
func Objects(
	federation string, history int, clusters []*fleet.Cluster, role Role, withLogs bool, subjects []rbacv1.Subject,
) (objects []*manifest.Object, warnings []string, _ error) {
	n := collect(federation, history, clusters, role)
	if withLogs {
		n.logs(clusters)
	}
	rules := n.rules()
	for _, namespace := range slices.Sorted(maps.Keys(rules)) {
		kind, parts := "Role", []string{"kubectl-fed", federation, string(role)}
		if namespace == "" {
			// Federations of one name in different namespaces must not share it.
			kind, parts = "ClusterRole", slices.Insert(parts, 1, clusters[0].Namespace)
		}
		metadata := metav1.ObjectMeta{Namespace: namespace, Name: strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), ":")}
		typeOf := func(kind string) metav1.TypeMeta {
			return metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: kind}
		}
		// The cluster-wide kinds have the same fields.
		typed := []runtime.Object{&rbacv1.Role{TypeMeta: typeOf(kind), ObjectMeta: metadata, Rules: rules[namespace]}}
		if len(subjects) > 0 {
			ref := rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: metadata.Name}
			typed = append(typed, &rbacv1.RoleBinding{TypeMeta: typeOf(kind + "Binding"), ObjectMeta: metadata, RoleRef: ref, Subjects: subjects})
		}
		for _, object := range typed {
			content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
			if err != nil {
				return nil, nil, err
			}
			objects = append(objects, (&manifest.Object{}).WithContent(content))
		}
	}
	return objects, sets.List(n.warnings), nil
}

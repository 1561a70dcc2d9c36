package rbac

import (
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

// clusterIn has a Namespace, and a Pod and a Secret in it.
func clusterIn(namespace string) *fleet.Cluster {
	object := func(kind, namespace, name string) *manifest.Object {
		o := new(manifest.Object).WithContent(map[string]any{"apiVersion": "v1", "kind": kind})
		o.SetNamespace(namespace)
		o.SetName(name)
		return o
	}
	pod := object("Pod", namespace, "web")
	pod.Object["spec"] = map[string]any{"containers": []any{map[string]any{"name": "app"}}}
	return &fleet.Cluster{Namespace: namespace, Objects: []*manifest.Object{object("Namespace", "", namespace), pod, object("Secret", namespace, "db")}}
}

func convert[T any](t *testing.T, object *manifest.Object) (typed T) {
	t.Helper()
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &typed); err != nil {
		t.Fatal(err)
	}
	return typed
}

// checkRights tries requests, each written "VERB NAMESPACE/RESOURCE/NAME", against the roles of the federation shop.
func checkRights(t *testing.T, c *fleet.Cluster, role Role, withLogs bool, requests map[string]bool) {
	t.Helper()
	roles, _, err := Objects("shop", 1, []*fleet.Cluster{c}, role, withLogs, nil)
	if err != nil {
		t.Fatal(err)
	}
	for request, want := range requests {
		verb, target, _ := strings.Cut(request, " ")
		namespace, rest, _ := strings.Cut(target, "/")
		last := strings.LastIndex(rest, "/")
		covers := func(rule rbacv1.PolicyRule) bool {
			return slices.Contains(rule.Verbs, verb) && slices.Contains(rule.Resources, rest[:last]) && (rule.ResourceNames == nil || slices.Contains(rule.ResourceNames, rest[last+1:]))
		}
		got := slices.ContainsFunc(roles, func(o *manifest.Object) bool {
			return (o.GetNamespace() == "" || o.GetNamespace() == namespace) && slices.ContainsFunc(convert[rbacv1.Role](t, o).Rules, covers)
		})
		if got != want {
			t.Errorf("the %s may %s: %t", role, request, got)
		}
	}
}

func TestEachRoleIsBoundToTheSubjects(t *testing.T) {
	const clusterWide, local = "/kubectl-fed:home:shop:viewer", "home/kubectl-fed:shop:viewer"
	for _, c := range []struct {
		subjects []rbacv1.Subject
		want     []string
	}{
		{nil, []string{"ClusterRole " + clusterWide, "Role " + local}},
		{[]rbacv1.Subject{{Kind: "User", Name: "dashboard"}}, []string{"ClusterRole " + clusterWide, "ClusterRoleBinding " + clusterWide, "Role " + local, "RoleBinding " + local}},
	} {
		objects, _, err := Objects("shop", 0, []*fleet.Cluster{clusterIn("home")}, Viewer, false, c.subjects)
		var got []string
		for _, o := range objects {
			got = append(got, o.GetKind()+" "+o.GetNamespace()+"/"+o.GetName())
			if kind, binds := strings.CutSuffix(o.GetKind(), "Binding"); binds {
				binding := convert[rbacv1.RoleBinding](t, o)
				if binding.RoleRef != (rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: o.GetName()}) || !slices.Equal(binding.Subjects, c.subjects) {
					t.Errorf("got %+v", binding)
				}
			}
		}
		if err != nil || !slices.Equal(got, c.want) {
			t.Errorf("got %q and %v, want %q", got, err, c.want)
		}
	}
}

func TestAViewerReadsOnlyWhatItNeeds(t *testing.T) {
	for _, withLogs := range []bool{false, true} {
		checkRights(t, clusterIn("home"), Viewer, withLogs, map[string]bool{
			"get home/configmaps/kubectl-fed.shop": true, "patch home/configmaps/kubectl-fed.shop": false,
			"list home/pods/": true, "list other/pods/": false, "delete home/pods/web": false,
			"get home/secrets/db": true, "get home/secrets/other": false, "list home/secrets/": false,
			"get /namespaces/home": true, "get /namespaces/other": false,
			"get home/pods/log/web": withLogs,
		})
	}
}

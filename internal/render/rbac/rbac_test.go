package rbac

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

func TestRightsToClusterScopedObjects(t *testing.T) {
	for _, c := range []struct {
		apiVersion, kind   string
		declared           manifest.Declaration
		role               Role
		unnamed, warnsWith string
	}{
		{"a.io/v1", "Goose", manifest.Declaration{Scope: manifest.ClusterScope, Plural: "geese"}, Deployer, "geese create", ""},
		{"a.io/v1", "Goose", manifest.Declaration{Scope: manifest.ClusterScope}, Deployer, "gooses create", "the plural of Goose.a.io"},
		{"a.io/v1", "Goose", manifest.Declaration{Scope: manifest.ClusterScope, Plural: "geese"}, Viewer, "", ""},
		{"v1", "Namespace", manifest.Declaration{}, Deployer, "", ""},
	} {
		object := &manifest.Object{Declared: c.declared}
		object.SetAPIVersion(c.apiVersion)
		object.SetKind(c.kind)
		object.SetName("one")
		n := collect("", 0, []*fleet.Cluster{{Objects: []*manifest.Object{object}}}, c.role)
		var unnamed []string
		for _, rule := range n.rules()[""] {
			if rule.ResourceNames == nil {
				unnamed = append(append(unnamed, rule.Resources...), rule.Verbs...)
			}
		}
		got, warnings := strings.Join(unnamed, " "), strings.Join(sets.List(n.warnings), "\n")
		if got != c.unnamed || !strings.HasPrefix(warnings, c.warnsWith) || (warnings == "") != (c.warnsWith == "") {
			t.Errorf("%+v: the whole kind gets %q, with the warnings %q", c, got, warnings)
		}
	}
}

package render_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/kubectl-fed/kubectl-fed/internal/load"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

func TestAKindsDeclarationReachesItsObjectsAndNotTheirManifests(t *testing.T) {
	fleet := mustLoad(t, requestFor(onFleet(
		own("Federation", "app", "kinds: [{group: a.io, kind: Widget, scope: Cluster, readyWhen: condition=Up}]"),
		object("a.io/v1", "Widget", "w, namespace: stray", ""), object("b.io/v1", "Widget", "other", ""),
		change("o", "labels: {a: b}"))))
	for _, cluster := range fleet.Clusters {
		declared, other := cluster.Objects[0], cluster.Objects[1]
		if declared.GetNamespace() != "" || declared.ReadyWhen() != "condition=Up" || len(declared.GetAnnotations()) > 0 {
			t.Errorf("%s has %+v", cluster.Name, declared)
		}
		if other.GetNamespace() == "" || other.Declared != (manifest.Declaration{}) {
			t.Errorf("%s has %+v", cluster.Name, other)
		}
	}
}

func TestMistakesInKindsNameTheirLine(t *testing.T) {
	for entry, want := range map[string]string{
		"{kind: Widget, scope: Cluster}":                  "group",
		"{group: a.io/v1, kind: Widget, scope: Cluster}":  "not a valid API group",
		"{group: a.io, kind: Widget, scope: cluster}":     `"Cluster"`,
		"{group: a.io, kind: Widget, plural: Widgets}":    "not a valid plural",
		"{group: a.io, kind: Widget, readyWhen: Ready}":   "readyWhen is not a valid criterion",
		"{group: a.io, kind: Widget, failedWhen: Broken}": "failedWhen is not a valid criterion",
		"{group: a.io, kind: Widget, failedWhen: create}": "every object would fail",
		"{group: a.io, kind: Widget}":                     "says nothing",
		"{group: a.io, kind: Widget, scope: Cluster}":     "contradicts the CRD",
		"{group: a.io, kind: Widget, plural: wodgets}":    "contradicts the CRD",
		"{group: apps, kind: Deployment, scope: Cluster}": "built in",
		`{group: "", kind: ConfigMap, readyWhen: create}`: "already in spec.kinds[0]",
		"{group: a.io, kind: Widgit, readyWhen: create}":  "no template is a Widgit.a.io",
	} {
		federation := "apiVersion: kubectl-fed.dev/v1alpha1\nkind: Federation\nmetadata: {name: app}\nspec:\n  kinds:\n" +
			"  - {group: '', kind: ConfigMap, readyWhen: create}\n  - " + entry
		_, warnings, err := load.Explained(context.Background(), requestFor(onFleet(
			federation, configMap("c"), widgetCRD("Namespaced"), object("a.io/v1", "Widget", "w", ""))))
		if got := fmt.Sprint(err, warnings); !strings.Contains(got, want) || strings.Count(got, ":7") != 1 {
			t.Errorf("%s: got %s, want %q once, at line 7", entry, got, want)
		}
	}
}

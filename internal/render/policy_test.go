package render_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/kubectl-fed/kubectl-fed/internal/load"
)

const personalInEurope = "resources: [{matchLabels: {data: personal}}], allow: {matchLabels: {region: europe}}, message: Stay."

func TestImposedPolicies(t *testing.T) {
	const refuse = "package main\ndeny contains \"no\" if true"
	type files = map[string]string
	personal := configMap("a, labels: {data: personal}")
	for name, c := range map[string]struct {
		files     files
		documents []string
		want      string // the one error, if any
	}{
		"a label brought in": {
			files{"p.yaml": own("Policy", "p", personalInEurope)},
			[]string{configMap("a"), change("o", "labels: {data: personal}")},
			"<stdin>:1: Policy \"p\" does not allow configmap/a, which it selects as rendered, after Overrides (on clusters ap",
		},
		"a namesake, and a label shed": {
			files{"p.yaml": own("Policy", "p", personalInEurope+", action: Deny")},
			[]string{personal, own("Policy", "p", "allow: {}, optional: true"), change("o", "labels: {data: null}")}, "Stay.",
		},
		"loose rules":  {files{"sub/a.rego": refuse, "a_test.rego": "junk"}, []string{personal}, `refuses configmap/a: no (on clusters ap, eu`},
		"scoped rules": {files{"a.rego": refuse, "p.yaml": own("Policy", "p", "resources: [{kind: Pod}], rego: [a.rego]")}, []string{personal}, ""},
		"rules that an author scopes": {
			files{"a.rego": refuse}, []string{personal, own("Policy", "p", "resources: [{kind: Pod}], rego: [rules/a.rego]")}, "refuses configmap/a",
		},
		"no policy":     {files{"README.md": "text"}, []string{personal}, "holds no policy"},
		"another kind":  {files{"p.yaml": place("p", "clusters: {}")}, []string{personal}, "is not a Policy"},
		"another group": {files{"p.yaml": object("kyverno.io/v1", "Policy", "p", "")}, []string{personal}, "is not a Policy"},
		"a field typo":  {files{"p.yaml": own("Policy", "p", "allow: {matchLabel: {a: b}}")}, []string{personal}, "matchLabel"},
		"a label typo": {
			files{"p.yaml": own("Policy", "p", "allow: {matchExpressions: [{key: regoin, operator: NotIn, values: [asia]}]}")},
			[]string{personal}, "forbids nothing",
		},
		"missing rules": {files{"p.yaml": own("Policy", "p", "rego: [gone]")}, []string{personal}, "cannot be read"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			if err := os.MkdirAll("rules/sub", 0o700); err != nil {
				t.Fatal(err)
			}
			for file, text := range c.files {
				if err := os.WriteFile(filepath.Join("rules", file), []byte(text), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			request := requestFor(onFleet(c.documents...))
			request.Policies = []string{"rules"}
			if got := errorsOf(request); len(got) != min(1, len(c.want)) || len(got) > 0 && !strings.Contains(got[0].String(), c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestNothingGetsPastAPolicy(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		one := func(of ...string) string { return rapid.SampledFrom(of).Draw(t, "choice") }
		documents := []string{own("Policy", "p", personalInEurope+", action: "+one("Restrict", "Deny"))}
		personal := map[string]bool{}
		for _, name := range []string{"a", "b", "shop"} {
			label := one("personal", "public")
			personal[name] = label == "personal"
			documents = append(documents, object("v1", map[bool]string{true: "Namespace", false: "ConfigMap"}[name == "shop"], name+", labels: {data: "+label+"}", ""))
		}
		documents = append(documents, object("apps/v1", "Deployment", "web", "spec: {template: {spec: {containers: [{name: c, image: i, envFrom: [{configMapRef: {name: a}}]}]}}}"))
		for i := range rapid.IntRange(0, 4).Draw(t, "documents") {
			name := fmt.Sprint("d", i)
			scope := fmt.Sprintf("resources: [{name: %s}], clusters: {names: [%s]}, ", one("a", "b", "web", "'*'"), one("us", "eu", "eu, ap", "'*'"))
			documents = append(documents, one(
				place(name, scope+one("exclude: false", "exclude: true", "withDependencies: true", "pick: {count: 1}")),
				change(name, scope+one("labels: {data: personal}", "labels: {data: null}", "patch: {metadata: {labels: {data: personal}}}"))))
		}
		fleet, _, err := load.Explained(context.Background(), requestFor(onFleet(documents...)))
		if err != nil {
			return
		}
		for _, cluster := range fleet.Clusters {
			for _, o := range cluster.Objects {
				if cluster.Name != "eu" && (personal[o.GetName()] || o.GetLabels()["data"] == "personal") {
					t.Fatalf("%s reached %s", o.ID(), cluster.Name)
				}
			}
		}
	})
}

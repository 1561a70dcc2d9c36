package render_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/load"
	"github.com/kubectl-fed/kubectl-fed/internal/render"
)

func inFolder(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for path, text := range files {
		if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestNamespacesAndFlags(t *testing.T) {
	templates := []string{configMap("a"), configMap("b, namespace: own"), widgetCRD("Cluster"), object("a.io/v1", "Widget", "w, namespace: x", "")}
	federation, cluster := own("Federation", "f, namespace: fed", ""), own("Cluster", "c", "namespace: local")
	contexts := []render.Context{{"c", "context"}}
	for _, test := range []struct {
		documents []string
		flags     load.Request
		want      string
	}{
		{[]string{federation, cluster}, load.Request{Namespace: "fed", Name: "f"}, `"f" true [fed own  ]`},
		{[]string{cluster}, load.Request{Namespace: "flag", Name: "n"}, `"n" true [flag own  ]`},
		{[]string{cluster}, load.Request{}, `"" true [local own  ]`},
		{nil, load.Request{Contexts: contexts}, `"" false [context own  ]`},
		{nil, load.Request{Contexts: []render.Context{{Name: "c"}}}, `"" false [default own  ]`},
		{nil, load.Request{}, "no clusters are given"},
		{[]string{cluster}, load.Request{Contexts: contexts}, "use --clusters"},
		{[]string{federation, cluster}, load.Request{Namespace: "flag"}, `-n asks for "flag"`},
		{[]string{federation, cluster}, load.Request{Name: "g"}, "contradicts --name"},
		{[]string{cluster}, load.Request{Name: strings.Repeat("a", 64)}, "not a valid name"},
	} {
		request := requestFor(append(test.documents, templates...))
		request.Name, request.Namespace, request.Contexts = test.flags.Name, test.flags.Namespace, test.flags.Contexts
		fleet, _, err := load.Explained(context.Background(), request)
		got := fmt.Sprint(err)
		if err == nil {
			var namespaces []string
			for _, object := range fleet.Clusters[0].Objects {
				namespaces = append(namespaces, object.GetNamespace())
			}
			got = fmt.Sprintf("%q %t %v", fleet.Name, fleet.Declared, namespaces)
		}
		if !strings.Contains(got, test.want) {
			t.Errorf("%+v: got %s, want %s", test.flags, got, test.want)
		}
	}
}

func TestSourcesComeAfterFlagsAndTheLaterOverrideWins(t *testing.T) {
	inFolder(t, map[string]string{
		"app/fed.yaml":     own("Federation", "f", "sources: [{path: z.yaml}, {path: .}]") + "\n---\n" + own("Cluster", "c", ""),
		"app/z.yaml":       configMap("z") + "\n---\n" + change("z", "labels: {by: z}"),
		"app/deep/er.yaml": configMap("deep") + "\n---\n" + change("deep", "labels: {by: deep}"),
		"flag.yaml":        configMap("flag") + "\n---\n" + change("flag", "labels: {by: flag}"),
	})
	fleet := mustLoad(t, load.Request{Paths: []string{"app/fed.yaml", "flag.yaml"}})
	if got := layout(fleet.Clusters) + " " + fleet.Clusters[0].Objects[0].GetLabels()["by"]; got != "c: flag z deep deep" {
		t.Errorf("got %q", got)
	}
	if problems := errorsOf(load.Request{}); len(problems) != 1 || !strings.Contains(problems[0].Message, "no fed.yaml") {
		t.Errorf("with no fed.yaml: %q", problems)
	}
}

func TestTheReferencePageIsOneValidInput(t *testing.T) {
	page, err := os.ReadFile("../../docs/reference/files.md")
	if err != nil {
		t.Fatal(err)
	}
	var blocks []string
	for _, match := range regexp.MustCompile("(?s)```yaml\r?\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		blocks = append(blocks, match[1])
	}
	inFolder(t, map[string]string{"manifests/app.yaml": blocks[0], "fed.yaml": strings.Join(blocks[1:], "---\n")})
	fleet, warnings, err := load.Explained(context.Background(), load.Request{})
	if err != nil || len(warnings) > 0 {
		t.Fatal(err, warnings)
	}
	if got := layout(fleet.Clusters); got != "us: web; eu: web consent" {
		t.Fatalf("got %q", got)
	}
	const want = `{"env":[{"name":"DOMAIN","value":"shop.example.eu"}],"image":"eu.registry.example.com/acme/web:1.4","name":"web"}`
	web := fleet.Clusters[1].Objects[0]
	if got := valueAt(t, web, "/spec/template/spec/containers/0"); got != want || valueAt(t, web, "/spec/replicas") != "2" {
		t.Errorf("eu has %v", web.Object)
	}
}

func TestChoose(t *testing.T) {
	fleet := mustLoad(t, requestFor(onFleet()))
	for _, test := range [][3]string{
		{"", "", "us:; eu:; ap:"},
		{"ap us us", "", "us:; ap:"},
		{"*u*", "region!=europe", "us:"},
		{"us euu", "", `did you mean "eu"?`},
		{"z*", "", "the clusters are ap, eu, us"},
		{"", "regon!=asia", `did you mean "region"?`},
		{"", "region=europa", `did you mean "region=europe"?`},
		{"us", "region=asia", "none of --clusters"},
		{"", "a b", "kubectl -l"},
	} {
		chosen, err := fleet.Choose(strings.Fields(test[0]), test[1])
		if layout(chosen) != test[2] && (err == nil || !strings.Contains(err.Error(), test[2])) {
			t.Errorf("%q: got %q, %v", test, layout(chosen), err)
		}
	}
}

func TestFilter(t *testing.T) {
	clusters := mustLoad(t, requestFor(onFleet(deployment("web", ""), configMap("a"), configMap("b"), widgetCRD("Namespaced"),
		object("a.io/v1", "Widget", "w", ""), object("b.io/v1", "Gateway", "g", ""), object("b.io/v1", "Policy", "p", "")))).Clusters[:1]
	for args, want := range map[string]string{
		"Deployment/web":          "us: web",
		"cm/b deploy":             "us: web b",
		"configmaps,wd":           "us: a b w",
		"deployments.v1.apps/web": "us: web",
		"widget.a.io/w":           "us: w",
		"gateways policies":       "us: g p",
		"deploy/wev":              `did you mean "web"?`,
		"deploymnt/web":           `did you mean "deployment"?`,
		"widget.b.io":             "no object of the type",
		"deploy web":              "as in deployment/web",
	} {
		filtered, err := fleet.Filter(clusters, strings.Fields(args))
		if layout(filtered) != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %q, %v; want %q", args, layout(filtered), err, want)
		}
	}
	if len(clusters[0].Objects) != 7 {
		t.Errorf("Filter changed its input to %q", layout(clusters))
	}
}

package render_test

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-fed/kubectl-fed/internal/load"
)

// withSources writes a Federation with sources, the three clusters and other files.
func withSources(t *testing.T, sources string, files map[string]string, documents ...string) load.Request {
	t.Helper()
	files = maps.Clone(files)
	files["fed.yaml"] = strings.Join(onFleet(append(documents, own("Federation", "app", "sources: ["+sources+"]"))...), "\n---\n")
	inFolder(t, files)
	return load.Request{}
}

func TestPerClusterSources(t *testing.T) {
	web := func(tag string) string {
		return deployment("web", "{name: c, image: 'web:"+tag+"', envFrom: [{configMapRef: {name: env}}]}")
	}
	files := map[string]string{
		"us/all.yaml":                web("us") + "\n---\n" + configMap("env"),
		"eu/all.yaml":                web("eu") + "\n---\n" + configMap("env") + "\n---\n" + object("v1", "Namespace", "default", ""),
		"ap/all.yaml":                configMap("env"),
		"own/a.yaml":                 place("p", "clusters: {}"),
		"k/empty/kustomization.yaml": "resources: []\nnamespace: a",
	}
	const each, onWeb = `{path: "${cluster.name}"}`, "resources: [{name: web}]"
	for name, c := range map[string]struct {
		sources   string
		documents []string
		want      string // a layout, or part of an error
	}{
		"each its own":        {each, nil, "us: web env; eu: env web default; ap: env"},
		"clusters":            {"{path: us, clusters: {names: [ap]}}", nil, "us:; eu:; ap: web env"},
		"never widened":       {each, []string{place("p", onWeb+", clusters: {names: [eu, ap]}")}, "us: env; eu: env web default; ap: env"},
		"dependencies":        {each, []string{place("p", onWeb+", withDependencies: true")}, "us: web env; eu: env web default; ap:"},
		"pick":                {each, []string{place("p", onWeb+", pick: {count: 2}")}, "us: web env; eu: env web default; ap: env"},
		"pick of too many":    {each, []string{place("p", onWeb+", pick: {count: 3}")}, "do not give its templates for cluster ap"},
		"restrict":            {each, []string{own("Policy", "p", onWeb+", allow: {names: [eu]}")}, "us: env; eu: env web default; ap: env"},
		"restrict to nothing": {each, []string{own("Policy", "p", onWeb+", allow: {names: [ap]}")}, "leaves no cluster"},
		"duplicate":           {each, []string{web("all")}, "is also defined, differently"},
		"also read for all":   {each + ", {path: us}", nil, "is read for some clusters here"},
		"our documents":       {"{path: own, clusters: {}}", nil, `Placement "p" cannot come from the source`},
		"missing variable":    {`{path: "${cluster.values.tag}"}`, nil, "has no value (on clusters ap, eu)"},
		"missing overlay":     {`{kustomize: "k/${cluster.name}"}`, nil, "there is no such folder (on cluster eu)"},
		"empty kustomization": {"{kustomize: k/empty}", nil, "gives no objects"},
		"two forms":           {"{path: us, kustomize: k}", nil, "exactly one of"},
		"misspelt cluster":    {"{path: us, clusters: {names: [uss]}}", nil, `there is no cluster "uss"`},
		"blank clusters":      {"{path: us, clusters: }", nil, "has nothing after it"},
	} {
		t.Run(name, func(t *testing.T) {
			fleet, _, err := load.Explained(context.Background(), withSources(t, c.sources, files, c.documents...))
			if err != nil && !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			} else if err == nil && layout(fleet.Clusters) != c.want {
				t.Errorf("got %q, want %q", layout(fleet.Clusters), c.want)
			}
		})
	}
}

func TestOverlays(t *testing.T) {
	files := map[string]string{
		"base/kustomization.yaml": "resources: [web.yaml]\nconfigMapGenerator: [{name: env, envs: [a.env]}]",
		"base/web.yaml":           deployment("web", "{name: c, image: web}"),
		"base/a.env":              "A=b",
		"us/kustomization.yaml":   "resources: [../base]\nnamespace: west",
		"eu/kustomization.yaml":   "resources: [../base]\nnamespace: east",
	}
	request := withSources(t, `{kustomize: "${cluster.name}", clusters: {names: [us, eu]}}`, files,
		own("Schedule", "s", "resources: [{kind: Deployment, name: web}], total: 6"))
	var visited []string
	request.Visit = func(path string) { visited = append(visited, filepath.ToSlash(path)) }
	fleet := mustLoad(t, request)
	for name := range files {
		if !slices.ContainsFunc(visited, func(path string) bool { return strings.HasSuffix(path, name) }) {
			t.Errorf("%s is not among %q", name, visited)
		}
	}
	var origins []string
	for _, object := range fleet.Clusters[0].Objects {
		origins = append(origins, filepath.ToSlash(object.Origin.String()))
	}
	if want := []string{"base/kustomization.yaml", "base/web.yaml"}; !slices.Equal(origins, want) {
		t.Errorf("the origins are %q, want %q", origins, want)
	}
	why, err := fleet.Why(fleet.Clusters, "deploy/web")
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{"gives it 3 of 6", "gives it 3 of 6", "its source does not give it for this cluster (fed.yaml:3)"} {
		if got := fmt.Sprint(why.Clusters[i].Reasons); !strings.Contains(got, want) || strings.Contains(got, "the one at") {
			t.Errorf("why on %s is %s, want %q", why.Clusters[i].Name, got, want)
		}
	}
}

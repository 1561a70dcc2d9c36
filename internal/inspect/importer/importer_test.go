package importer

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"pgregory.net/rapid"

	"github.com/kubectl-fed/kubectl-fed/internal/load"
)

func parse(t rapid.TB, text string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte("# YAML\n"+text), &object.Object); err != nil {
		t.Fatal(err)
	}
	return object
}

func TestEachDifferenceGetsItsMostReadableAction(t *testing.T) {
	const usual = `image: "web:1", imagePullPolicy: IfNotPresent, env: [{name: A, value: a}, {name: B}]`
	for _, test := range []struct{ from, to, want string }{
		{"web:1", "web:2", "images: - name: web newTag: \"2\""},
		{"web:1", "eu.example/web:1", "images: - name: web newName: eu.example/web"},
		{"web:1", "web", "patch: spec: containers: - image: web name: web"},
		{"IfNotPresent", "Always", "patch: spec: containers: - imagePullPolicy: Always name: web"},
		{"value: a", `value: "${cluster.name}"`, "patch: spec: containers: - env: - name: A value: $${cluster.name} name: web"},
		{", {name: B}", "", "patch: spec: containers: - env: - $patch: delete name: B name: web"},
		{"{name: B}", "{name: B}, {name: C}", "jsonPatch: - op: add path: /spec/containers/name=web/env/- value: name: C"},
	} {
		var clusters []Contents
		for i, container := range []string{strings.Replace(usual, test.from, test.to, 1), usual, usual} {
			pod := parse(t, "{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: web, "+container+"}]}}")
			clusters = append(clusters, Contents{Name: fmt.Sprint("c", i), Context: fmt.Sprint("c", i), Namespace: "shop", Objects: []*unstructured.Unstructured{pod}})
		}
		folder, err := Build("shop", clusters)
		if err != nil {
			t.Fatal(err)
		}
		_, got, _ := strings.Cut(strings.Join(strings.Fields(string(folder.Files[mainFile])), " "), "names: - c0 ")
		if got != test.want {
			t.Errorf("%s gives\n%s, want\n%s", test.to, got, test.want)
		}
	}
}

// drawWorkload has no field that import drops, so it must come back whole.
func drawWorkload(t *rapid.T, kind, name string) string {
	pick := func(options ...string) string { return rapid.SampledFrom(options).Draw(t, "value") }
	text := func() string {
		return pick(`a`, `a`, `""`, `"no"`, `"${cluster.name}"`, `"$${cluster.x"`, `"two\n lines\n"`)
	}
	some := func(item func(string) string, names ...string) string {
		if rapid.IntRange(0, 5).Draw(t, "order") == 5 {
			names = rapid.Permutation(names).Draw(t, "names")
		}
		var items []string
		for i, name := range names {
			if i == 1 || rapid.Bool().Draw(t, "present") {
				items = append(items, item(name))
			}
		}
		return strings.Join(items, ", ")
	}
	entry := func(key string) string { return key + ": " + text() }
	variable := func(name string) string { return "{name: " + name + ", value: " + text() + "}" }
	port := func(number string) string { return "{containerPort: " + number + pick("", ", protocol: UDP") + "}" }
	container := func(name string) string {
		return fmt.Sprintf("{name: %s, image: %q, args: [%s], env: [%s]%s}", name, pick("web:1", "web:2", "db:1", "x.example/db", name+":1", name+":2"),
			text(), some(variable, "A", "B", "C", `"${cluster.name}/~"`), pick("", ", ports: ["+some(port, "80", "81")+"]"))
	}
	return fmt.Sprintf("{%s, metadata: {name: %s%s}, spec: {replicas: %s, template: {spec: {nodeSelector: {%s}, containers: [%s]}}}}",
		kind, name, pick("", ", labels: {a: b}", ", annotations: {"+some(entry, "a", "b/c")+"}"), pick("2", "9007199254740993"),
		some(entry, "$patch", "a/b", `"${cluster.name}"`), some(container, "one", "two", "three"))
}

func TestTheFolderRendersToWhatWasRead(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	root := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		clusters, want := make([]Contents, rapid.IntRange(1, 4).Draw(t, "clusters")), map[string]string{}
		for i := range clusters {
			c := Contents{Name: fmt.Sprint("c", i), Context: fmt.Sprint("c", i), Namespace: rapid.SampledFrom([]string{"a", "b"}).Draw(t, "namespace")}
			for j, kind := range []string{"apiVersion: apps/v1, kind: Deployment", "apiVersion: example.com/v1, kind: Deployment"} {
				if i+j == 0 || rapid.IntRange(0, 3).Draw(t, "placed") > 0 {
					object := parse(t, drawWorkload(t, kind, "web"))
					object.SetNamespace(c.Namespace)
					c.Objects, want[c.Name+object.GetAPIVersion()] = append(c.Objects, object), canonical(object.Object)
				}
			}
			clusters[i] = c
		}
		check := func(err error) {
			if err != nil {
				t.Fatal(err)
			}
		}
		folder, err := Build("shop", clusters)
		check(err)
		dir, err := os.MkdirTemp(root, "")
		check(err)
		check(folder.Write(dir))
		fleet, _, err := load.Fleet(context.Background(), load.Request{Paths: []string{filepath.Join(dir, mainFile)}})
		check(err)
		got := map[string]string{}
		for _, c := range fleet.Clusters {
			for _, object := range c.Objects {
				got[c.Name+object.GetAPIVersion()] = canonical(tidy(object.Object))
			}
		}
		if canonical(got) != canonical(want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

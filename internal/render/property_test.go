package render_test

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/load"
	"github.com/kubectl-fed/kubectl-fed/internal/load/source"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// input is a random federation, with its documents by kind.
type input struct{ templates, clusters, placements, overrides []string }

func (in input) request() load.Request {
	return requestFor(slices.Concat(in.templates, in.clusters, in.placements, in.overrides))
}

func forRandomInputs(t *testing.T, check func(in input, seed int)) {
	t.Helper()
	generator := rapid.Custom(func(t *rapid.T) input {
		one := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }
		scope := func() string {
			return "optional: true, " +
				one("", "resources: [{name: web}], ", "resources: [{namespace: shop}], ", "resources: [{kind: Widget}, {name: 's'}, {name: 'w*b'}], ") +
				one("", "except: [{kind: Widget}], ", "except: [{namespace: default}], ") +
				one("", "clusters: {names: []}, ", "clusters: {names: [c0, c2]}, ", "clusters: {matchLabels: {ring: a}}, ")
		}
		in := input{templates: []string{
			object("v1", "Namespace", "shop", ""), deployment("web, labels: {a: b}", "{name: web, image: redis}"),
			object("v1", "Secret", "s", "stringData: {a: b}"), widgetCRD("Namespaced"), object("a.io/v1", "Widget", "w, namespace: shop", ""),
		}}
		for i := range 4 {
			name := fmt.Sprint("c", i)
			in.clusters = append(in.clusters, own("Cluster", name+", labels: {ring: "+one("a", "b")+"}", one("", "namespace: shop")))
			in.placements = append(in.placements, place(name, scope()+one("", "exclude: true")))
			in.overrides = append(in.overrides, change(name, scope()+one(
				"labels: {a: null}", "annotations: {a: '${cluster.name}'}", "images: [{newRegistry: '${cluster.labels.ring}.io'}]",
				"patch: {data: {a: '${cluster.labels.ring}'}}", "jsonPatch: [{op: copy, from: /metadata, path: /copy}]")))
		}
		return in
	})
	for seed := range 100 {
		check(generator.Example(seed), seed)
		if t.Failed() {
			t.Fatalf("seed %d", seed)
		}
	}
}

func contents(fleet *render.Result) map[string][]map[string]any {
	all := map[string][]map[string]any{}
	for _, cluster := range fleet.Clusters {
		for _, object := range cluster.Objects {
			all[cluster.Name] = append(all[cluster.Name], object.Object)
		}
	}
	return all
}

func TestOrderOfClustersAndPlacementsChangesNothing(t *testing.T) {
	forRandomInputs(t, func(in input, seed int) {
		want := contents(mustLoad(t, in.request()))
		in.clusters = rapid.Permutation(in.clusters).Example(seed)
		in.placements = rapid.Permutation(in.placements).Example(seed + 1)
		if got := contents(mustLoad(t, in.request())); !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestSharingChangesNothing(t *testing.T) {
	forRandomInputs(t, func(in input, _ int) {
		want := contents(mustLoad(t, in.request()))["c3"]
		in.clusters = append(in.clusters, own("Federation", "f", "clusters: {names: [c3]}"))
		if got := contents(mustLoad(t, in.request()))["c3"]; !reflect.DeepEqual(got, want) {
			t.Errorf("alone, a cluster gets %v; in the fleet, %v", got, want)
		}
	})
}

func TestEvaluationIsRepeatableAndLeavesTemplatesAlone(t *testing.T) {
	forRandomInputs(t, func(in input, _ int) {
		var problems manifest.Problems
		set := &spec.Set{}
		for _, document := range source.NewReader(in.request().Stdin, &problems).ReadFlag("-", false) {
			set.Add(document.Object, document, &problems)
		}
		evaluate := func() *fleet.Fleet {
			evaluation := render.Start(set, render.Options{}, &problems)
			return evaluation.Finish(evaluation.Builds(), nil).Fleet
		}
		var before []map[string]any
		for _, template := range set.Templates {
			before = append(before, runtime.DeepCopyJSON(template.Object))
		}
		first, second := evaluate(), evaluate()
		if problems.Err() != nil || !reflect.DeepEqual(first, second) {
			t.Errorf("two runs differ, or failed: %v", problems.Err())
		}
		for i, template := range set.Templates {
			if !reflect.DeepEqual(template.Object, before[i]) {
				t.Errorf("%v became %v", before[i], template.Object)
			}
		}
	})
}

func FuzzOverride(f *testing.F) {
	for _, seed := range []string{
		"annotations: {a: '${cluster.'}", "annotations: {a: '${cluster.values.}$$${cluster.name}}'}",
		"patch: {metadata: null}", "patch: {spec: {template: {spec: {containers: [[], null]}}}}", "patch: {$retainKeys: 1}",
		"patch: {spec: {$setElementOrder/a: [{}]}}", "jsonPatch: [{op: add, path: /, value: [null]}, {op: remove, path: //0}]",
		"images: [{name: '@', newName: ':'}]", "resources: [{name: '*', matchExpressions: [{}]}], labels: {a: b}",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, body string) {
		documents := onFleet(deployment("web", "{name: web, image: redis}"), object("a.io/v1", "Widget", "w", ""), change("o", body))
		if first, second := errorsOf(requestFor(documents)), errorsOf(requestFor(documents)); !slices.Equal(first, second) {
			t.Errorf("one run gave %q and the next %q", first, second)
		}
	})
}

// BenchmarkLoad grows the clusters and the objects tenfold, each with an
// Override of its own, so that any quadratic step shows.
func BenchmarkLoad(b *testing.B) {
	for _, size := range [][2]int{{100, 35}, {1000, 35}, {3, 1000}, {3, 10000}} {
		b.Run(fmt.Sprintf("clusters=%d/objects=%d", size[0], size[1]), func(b *testing.B) {
			documents := []string{change("mirror", "images: [{newRegistry: '${cluster.labels.region}.example.com'}]")}
			for i := range size[0] {
				name := fmt.Sprint("c", i)
				documents = append(documents,
					own("Cluster", fmt.Sprintf("%s, labels: {region: r%d}", name, i%3), "namespace: "+name),
					place(name, "clusters: {names: ["+name+"]}"),
					change(name, "clusters: {names: ["+name+"]}, resources: [{name: d0}], labels: {a: "+name+"}"))
			}
			for i := range size[1] {
				name := fmt.Sprint("d", i)
				documents = append(documents, deployment(name, "{name: web, image: redis}"),
					change(name, "resources: [{name: "+name+"}], patch: {spec: {replicas: 2}}"))
			}
			b.ReportAllocs()
			for b.Loop() {
				mustLoad(b, requestFor(documents))
			}
		})
	}
}

package render_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/kubectl-fed/kubectl-fed/internal/load"
	"github.com/kubectl-fed/kubectl-fed/internal/render"
)

// threeRegions adds clusters after the documents, and drains those named.
func threeRegions(drained string, documents ...string) []string {
	documents = slices.Clone(documents)
	for _, name := range []string{"us", "eu", "ap"} {
		documents = append(documents, own("Cluster", fmt.Sprintf("%s, labels: {region: %[1]s}", name), fmt.Sprint("drain: ", strings.Contains(drained, name))))
	}
	return documents
}

func reading(name, settings string) string {
	return deployment(name, "{name: c, image: i, envFrom: [{configMapRef: {name: "+settings+"}}]}")
}

func TestPickDrainDependenciesAndAllow(t *testing.T) {
	a, b, web := configMap("a"), configMap("b"), reading("web", "a")
	to := func(name, clusters, more string) string {
		return place(name, "resources: [{name: "+name+"}], clusters: {names: ["+clusters+"]}, "+more)
	}
	carried := func(clusters string) string { return to("web", clusters, "withDependencies: true") }
	only := func(name, clusters, more string) string {
		return own("Policy", "only", "resources: [{name: "+name+"}], allow: {names: ["+clusters+"]}, message: Why., "+more)
	}
	exclude := func(name string) string {
		return place("x", "exclude: true, resources: [{name: "+name+"}], clusters: {names: [eu]}")
	}
	preset := change("o", "resources: [{name: web}], podSpec: {volumes: [{name: v, configMap: {name: b}}]}")
	namespace, one := object("v1", "Namespace", "default", ""), place("p", "pick: {count: 1}")
	for name, test := range map[string]struct {
		drained   string
		documents []string
		// want is the layout, or "" for an error; says is the one error or warning.
		want, says string
	}{
		// By SHA-256, Placement "p" prefers eu, then us, then ap.
		"pick":                              {"", []string{a, b, one}, "us:; eu: a b; ap:", ""},
		"pick drained":                      {"eu", []string{a, b, one}, "us: a b; eu:; ap:", ""},
		"pick for all":                      {"", []string{a, b, one, only("a", "ap", "")}, "us:; eu:; ap: a b", "keeps configmap/a from clusters"},
		"pick and Deny":                     {"", []string{a, one, only("a", "ap", "action: Deny")}, "", "denies configmap/a (<stdin>:1) on cluster eu: Why."},
		"a default's pick is about its own": {"", []string{a, b, configMap("c"), one, to("c", "", ""), only("c", "ap", "")}, "us:; eu: a b; ap:", ""},
		"too few":                           {"us", []string{a, place("p", "pick: {count: 3}")}, "", "too few clusters to pick 3 from: it has clusters ap, eu"},
		"none to pick":                      {"", []string{a, one, only("a", "", "")}, "", `3 ruled out by Policy "only"`},
		"no label":                          {"", []string{a, place("p", "pick: {count: 1, spreadBy: zone}")}, "", "missing on clusters ap, eu, us"},

		"drain":               {"eu", []string{namespace, web, a, carried("us, eu")}, "us: default web a; eu:; ap: default", ""},
		"drain all":           {"us eu ap", []string{web, a, only("a", "eu", ""), change("o", "images: [{name: i, newTag: b}], podSpec: {hostname: h}, restartOnChange: true")}, "us:; eu:; ap:", ""},
		"drain hides no typo": {"eu", []string{web, change("o", "images: [{name: z, newTag: b}]")}, "", "matches no image"},

		"follows":           {"", []string{web, a, b, carried("eu")}, "us: b; eu: web a b; ap: b", ""},
		"any workload":      {"", []string{web, reading("job", "a"), a, carried("eu"), to("job", "us", "")}, "us: job a; eu: web a; ap:", ""},
		"its own too":       {"", []string{web, a, carried("eu"), to("a", "ap", "")}, "us:; eu: web a; ap: a", ""},
		"other namespace":   {"", []string{web, configMap("a, namespace: z"), carried("eu")}, "us: a; eu: web a; ap: a", ""},
		"same namespace":    {"", []string{web, configMap("a, namespace: default"), carried("eu")}, "us:; eu: web a; ap:", ""},
		"workload excluded": {"", []string{web, a, carried("us, eu"), exclude("web")}, "us: web a; eu:; ap:", ""},
		"itself excluded":   {"", []string{web, a, carried("us, eu"), exclude("a")}, "us: web a; eu: web; ap:", ""},
		"preset carried":    {"", []string{web, b, preset, carried("eu"), place("d", "clusters: {names: [us]}")}, "us: b; eu: web b; ap:", ""},
		"preset's follower": {"", []string{web, reading("job", "b"), b, preset, to("web", "eu", ""), to("job", "us", "withDependencies: true")}, "us: job b; eu: web b; ap:", ""},
		"preset stranded":   {"", []string{web, b, preset, to("web", "eu", ""), to("b", "us", "")}, "us: b; eu: web; ap:", "makes deployment/web refer to configmap/b"},

		"Restrict":            {"", []string{a, b, only("a", "eu", "")}, "us: b; eu: a b; ap: b", `Policy "only" keeps configmap/a from clusters ap, us: Why.`},
		"none left":           {"", []string{a, to("a", "us", ""), only("a", "eu", "")}, "", "leaves no cluster for configmap/a"},
		"left drained":        {"eu", []string{a, only("a", "eu", "")}, "", "leaves no cluster for configmap/a"},
		"Deny":                {"", []string{a, only("a", "eu", "action: Deny")}, "", "denies configmap/a (<stdin>:1) on clusters ap, us: Why."},
		"Deny, excluded":      {"", []string{a, exclude("a"), only("a", "us, ap", "action: Deny")}, "us: a; eu:; ap: a", ""},
		"no subject":          {"", []string{a, only("z", "eu", "")}, "us: a; eu: a; ap: a", ""},
		"allowed dependency":  {"", []string{web, a, carried("eu"), only("a", "eu", "")}, "us:; eu: web a; ap:", ""},
		"kept dependency":     {"", []string{web, a, carried("us"), only("a", "eu", "")}, "", "keeps configmap/a from where deployment/web"},
		"optional dependency": {"", []string{reading("web", "a, optional: true"), a, carried("us"), only("a", "eu", "")}, "us: web; eu:; ap:", "for which it is optional"},
		"kept from a preset":  {"", []string{web, b, preset, carried("us"), to("b", "eu", ""), only("b", "eu", "")}, "", "keeps configmap/b from where deployment/web"},
		"kept Namespace":      {"", []string{namespace, a, to("a", "us", ""), place("d", "clusters: {names: []}"), only("default", "eu", "")}, "", "keeps namespace/default from where configmap/a"},
	} {
		t.Run(name, func(t *testing.T) {
			documents := threeRegions(test.drained, test.documents...)
			fleet, said, err := load.Explained(context.Background(), requestFor(documents))
			got := ""
			if err == nil {
				got = layout(fleet.Clusters)
			} else {
				said = errorsOf(requestFor(documents))
			}
			if got != test.want || len(said) != min(len(test.says), 1) || !strings.Contains(fmt.Sprint(said), test.says) {
				t.Errorf("got %q and %q, want %q and %q", got, said, test.want, test.says)
			}
		})
	}
}

func TestPickNeedsClusterDocuments(t *testing.T) {
	request := requestFor([]string{configMap("a"), place("p", "pick: {count: 1}")})
	request.Contexts = []render.Context{{Name: "us"}}
	if got := fmt.Sprint(errorsOf(request)); !strings.Contains(got, "pick needs Cluster documents") {
		t.Errorf("got %s", got)
	}
}

func TestOrderOfDocumentsChangesNoPick(t *testing.T) {
	for seed := range 40 {
		documents := []string{
			own("Federation", fmt.Sprint("f", seed), ""), reading("web", "a"), configMap("a"), configMap("b"),
			place("p", "resources: [{name: web}], pick: {count: 3, spreadBy: region}, withDependencies: true"), place("q", "pick: {count: 2}"),
			own("Policy", "only", "resources: [{name: web}], allow: {matchExpressions: [{key: region, operator: NotIn, values: [r0]}]}"),
		}
		for i := range 9 {
			documents = append(documents, own("Cluster", fmt.Sprintf("c%d, labels: {region: r%d}", i, i%3), fmt.Sprint("drain: ", i == seed%9)))
		}
		placed := func(documents []string) (pairs []string) {
			for _, cluster := range mustLoad(t, requestFor(documents)).Clusters {
				for _, object := range cluster.Objects {
					pairs = append(pairs, cluster.Name+"/"+object.GetName())
				}
			}
			return slices.Sorted(slices.Values(pairs))
		}
		want, got := placed(documents), placed(rapid.Permutation(documents).Example(seed))
		if len(want) != 3+3+2 || !slices.Equal(got, want) {
			t.Fatalf("seed %d: %q, and shuffled %q", seed, want, got)
		}
	}
}

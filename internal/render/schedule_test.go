package render_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render"
)

const threeTwoOne = "shares: [{clusters: {names: [us]}, weight: 3}, {clusters: {matchLabels: {region: europe}}, weight: 2}, {}]"

func scheduleOf(kind, body string) string {
	return own("Schedule", "s", "resources: [{kind: "+kind+"}], "+body)
}

// counts returns some fields of the first object on each cluster, as in "us:6 eu:4".
func counts(fleet *render.Result, paths ...string) string {
	var cells []string
	for _, cluster := range fleet.Clusters {
		cell := cluster.Name
		for _, text := range paths {
			path, _ := manifest.ParsePath(text)
			if len(cluster.Objects) > 0 {
				value, _ := path.Get(cluster.Objects[0].Object)
				cell += fmt.Sprint(":", value)
			}
		}
		cells = append(cells, cell)
	}
	slices.Sort(cells)
	return strings.Join(cells, " ")
}

func TestSchedule(t *testing.T) {
	web := deployment("web", "{name: c, image: i}")
	for name, c := range map[string]struct {
		documents, paths []string
		want             string
	}{
		"weights": {[]string{web, scheduleOf("Deployment", "total: 12, "+threeTwoOne)}, []string{"/spec/replicas"}, "ap:2 eu:4 us:6"},
		"no share is zero, and not placed is nothing": {
			[]string{web, place("p", "clusters: {names: [us, eu]}"), scheduleOf("Deployment", "total: 5, shares: [{clusters: {names: [us, ap]}}]")},
			[]string{"/spec/replicas"}, "ap eu:0 us:5",
		},
		"an Override is superseded": {
			[]string{web, scheduleOf("Deployment", "total: 6"), change("o", "patch: {spec: {replicas: 50}}")}, []string{"/spec/replicas"}, "ap:2 eu:2 us:2",
		},
		"a Job": {
			[]string{object("batch/v1", "Job", "j", "spec: {parallelism: 3}"), scheduleOf("Job", "total: 100, shares: [{clusters: {names: [us]}, weight: 99}, {clusters: {names: [eu]}}]")},
			[]string{"/spec/completions", "/spec/parallelism"}, "ap:0:0 eu:1:1 us:99:2",
		},
		"a paused Job": {
			[]string{object("batch/v1", "Job", "j", "spec: {parallelism: 0}"), scheduleOf("Job", "total: 3")},
			[]string{"/spec/completions", "/spec/parallelism"}, "ap:1:0 eu:1:0 us:1:0",
		},
		"an autoscaler": {
			[]string{object("autoscaling/v2", "HorizontalPodAutoscaler", "h", "spec: {minReplicas: 6}"),
				scheduleOf("HorizontalPodAutoscaler", "total: 21, shares: [{clusters: {names: [us]}, weight: 4}, {clusters: {names: [eu]}}]")},
			[]string{"/spec/minReplicas", "/spec/maxReplicas"}, "ap:1:1 eu:1:4 us:4:16",
		},
		"a custom kind": {
			[]string{object("a.io/v1", "Widget", "w", "spec: {pools: [{name: a, size: 1}, {name: b}]}"), scheduleOf("Widget", "total: 6, replicasPath: /spec/pools/name=b/size, "+threeTwoOne)},
			[]string{"/spec/pools/0/size", "/spec/pools/1/size"}, "ap:1:1 eu:1:2 us:1:3",
		},
	} {
		documents := onFleet(c.documents...)
		for range 2 {
			if got := counts(mustLoad(t, requestFor(documents)), c.paths...); got != c.want {
				t.Errorf("%s: got %s, want %s", name, got, c.want)
			}
			slices.Reverse(documents)
		}
	}
}

func TestScheduleMistakes(t *testing.T) {
	web := deployment("web", "{name: c, image: i}")
	for want, documents := range map[string][]string{
		"minimums add up to 6":            {scheduleOf("Deployment", "total: 5, shares: [{min: 2}]"), web},
		"allow at most 3":                 {scheduleOf("Deployment", "total: 5, shares: [{max: 1}]"), web},
		"total must be between 0":         {scheduleOf("Deployment", "total: -1"), web},
		"weight must be a whole number":   {scheduleOf("Deployment", "total: 1, shares: [{weight: 0.5}]"), web},
		"below its min":                   {scheduleOf("Deployment", "total: 1, shares: [{min: 2, max: 1}]"), web},
		"needs a kind":                    {own("Schedule", "s", "total: 1, resources: [{name: web}]"), web},
		`there is no cluster "ue"`:        {scheduleOf("Deployment", "total: 0, shares: [{clusters: {names: [ue]}}]"), web},
		"placed on no cluster":            {scheduleOf("Deployment", "total: 1"), web, place("p", "clusters: {names: []}")},
		"where a Widget keeps":            {scheduleOf("Widget", "total: 1"), object("a.io/v1", "Widget", "w", "spec: {}")},
		"/spc does not exist":             {scheduleOf("Widget", "total: 1, replicasPath: /spc/size"), object("a.io/v1", "Widget", "w", "spec: {}")},
		"same indexes":                    {scheduleOf("Job", "total: 1"), object("batch/v1", "Job", "j", "spec: {completionMode: Indexed}")},
		"an autoscaler sets its replicas": {scheduleOf("Deployment", "total: 1"), web, object("autoscaling/v2", "HorizontalPodAutoscaler", "h", "spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}")},
		"schedules it too":                {scheduleOf("Deployment", "total: 1"), own("Schedule", "t", "total: 1, resources: [{kind: Deployment}]"), web},
	} {
		problems := errorsOf(requestFor(onFleet(documents...)))
		if len(problems) != 1 || !strings.Contains(problems[0].Message, want) || problems[0].Origin.Line == 0 {
			t.Errorf("got %v, want one error with a line and %q", problems, want)
		}
	}
}

func TestWhy(t *testing.T) {
	request := requestFor(onFleet(
		deployment("web", "{name: c, image: i, env: [{name: A, value: a}]}"),
		scheduleOf("Deployment", "total: 5, shares: [{clusters: {names: [us]}, weight: 9, max: 3}, {}]"),
		place("two", "resources: [{kind: Deployment}], clusters: {names: [us, eu]}"),
		change("first", "resources: [{kind: Deployment}], labels: {a: one, b: one}"),
		change("second", `resources: [{kind: Deployment}], clusters: {names: [us]}, labels: {b: two}, ignore: [/spec/paused],
 patch: {spec: {template: {spec: {containers: [{name: c,
 env: [{name: A, value: "${cluster.name}"}]}]}}}}`),
		object("v1", "Secret", "db", "stringData: {key: hunter2}"),
		change("third", "resources: [{kind: Secret}], patch: {stringData: {key: hunter3}}"),
	))
	fleet := mustLoad(t, request)
	why, err := fleet.Why(fleet.Clusters, "deploy/web")
	if err != nil {
		t.Fatal(err)
	}
	want := []string{
		`Schedule "s" gives it 3 of 5, for weight 9 of 10; that is its max (<stdin>:3)`,
		`/metadata/labels/a: unset → "one", by Override "first" (<stdin>:7)`,
		`/metadata/labels/b: unset → "two", by Override "second" (<stdin>:9)`,
		`/spec/replicas: unset → 3, by Schedule "s" (<stdin>:3)`,
		`/spec/template/spec/containers/name=c/env/name=A/value: "a" → "us", by Override "second" (<stdin>:11)`,
		`/spec/paused is set at creation and then left to others, by Override "second" (<stdin>:9)`,
		`/metadata/labels/b: Override "second", which comes later, overrules "one", by Override "first" (<stdin>:7)`,
	}
	if us := why.Clusters[0]; !us.Placed || *us.Replicas != 3 || !strings.Contains(us.Reasons[0], `"two"`) || !slices.Equal(us.Reasons[1:], want) {
		t.Errorf("us: got\n%s\nwant\n%s", strings.Join(us.Reasons, "\n"), strings.Join(want, "\n"))
	}
	if ap := why.Clusters[2]; ap.Placed || ap.Replicas != nil || len(ap.Reasons) != 1 || !strings.Contains(ap.Reasons[0], `"two"`) {
		t.Errorf("ap: got %+v", ap)
	}
	why, err = fleet.Why(fleet.Clusters, "secret/db")
	if text := fmt.Sprint(why); err != nil || strings.Contains(text, "hunter") || !strings.Contains(text, `/stringData/key: "***" → "***", by Override "third"`) {
		t.Errorf("secret: got %s, %v", text, err)
	}
	if _, err := fleet.Why(fleet.Clusters, "deploy/webb"); err == nil || !strings.Contains(err.Error(), `did you mean "web"?`) {
		t.Errorf("a typo: got %v", err)
	}
}

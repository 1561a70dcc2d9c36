package render_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/kubectl-fed/kubectl-fed/internal/load"
	"github.com/kubectl-fed/kubectl-fed/internal/render"
)

func TestPresets(t *testing.T) {
	const pod = "{tolerations: [{key: a}], initContainers: [{name: i, image: i}], containers: [{name: c, image: c, env: [{name: A, value: a}]}]}"
	shapes := map[string]string{
		"/spec":                                object("v1", "Pod", "w", "spec: "+pod),
		"/spec/template/spec":                  object("a.io/v1", "Rollout", "w", "spec: {template: {spec: "+pod+"}}"),
		"/spec/jobTemplate/spec/template/spec": object("batch/v1", "CronJob", "w", "spec: {jobTemplate: {spec: {template: {spec: "+pod+"}}}}"),
	}
	for _, test := range [][3]string{
		{"podSpec: {tolerations: [{key: b}, {key: a}]}", "/tolerations", `[{"key":"a"},{"key":"b"}]`},
		{"podSpec: {nodeSelector: {r: '${cluster.name}'}}", "/nodeSelector", `{"r":"us"}`},
		{"podSpec: {containers: [{name: c, tty: true}]}", "/containers/0/image", `"c"`},
		{"everyContainer: {env: [{name: B, value: b}]}", "/containers/0/env", `[{"name":"B","value":"b"},{"name":"A","value":"a"}]`},
		{"everyContainer: {env: [{name: A, $patch: delete}, {name: B}]}", "/initContainers/0/env", `[{"name":"B"}]`},
		{"everyContainer: {tty: true}, podSpec: {containers: [{name: s, image: s}]}", "/containers/name=s/tty", "true"},
	} {
		for path, workload := range shapes {
			fleet := mustLoad(t, requestFor(onFleet(workload, configMap("skipped"), change("o", test[0]))))
			if got := valueAt(t, fleet.Clusters[0].Objects[0], path+test[1]); got != test[2] {
				t.Errorf("%s at %s: got %s, want %s", test[0], path, got, test[2])
			}
		}
	}
}

func TestPresetMistakes(t *testing.T) {
	for body, want := range map[string]string{
		"resources: [{name: a}], podSpec: {hostname: h}":                                            "podSpec matches no pod spec",
		"resources: [{name: a}], everyContainer: {tty: true}":                                       "everyContainer matches no pod spec",
		"resources: [{name: a}], restartOnChange: true":                                             "restartOnChange matches no pod template",
		"everyContainer: {name: c}":                                                                 "cannot set name",
		"everyContainer: {env: [{value: v}]}, podSpec: {containers: [{name: c, env: [{name: A}]}]}": "everyContainer cannot be applied to deployment/web",
		"everyContainer: {envFrom: [{secretRef: {name: s}}]}":                                       "replaces the envFrom of deployment/web",
		"podSpec: {containers: null}":                                                               "leaves the pod no container",
		"podSpec: {containers: [{name: typo}]}":                                                     `container "typo" has no image`,
		"podSpec: {tolerations: [{$patch: replace}]}":                                               "take no $patch",
	} {
		_, warnings, err := load.Explained(context.Background(), requestFor(onFleet(reading("web", "a"), configMap("a"), change("o", body))))
		if got := fmt.Sprint(err, warnings); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %q", body, got, want)
		}
	}
}

func TestTheChecksumFollowsContentAlone(t *testing.T) {
	secret := func(metadata, body string) string { return object("v1", "Secret", metadata, body) }
	base := secret("s", "stringData: {k: v}")
	load := func(documents ...string) *render.Result {
		return mustLoad(t, requestFor(threeRegions("", append([]string{
			reading("web", "a"), configMap("a"), change("restart", "restartOnChange: true"),
			change("preset", "podSpec: {volumes: [{name: v, secret: {secretName: s}}]}"),
		}, documents...)...)))
	}
	before := load(base)
	if before.Clusters[0].Objects[0] != before.Clusters[1].Objects[0] {
		t.Error("clusters with the same settings do not share the workload")
	}
	for _, test := range []struct {
		rolled    string
		documents []string
	}{
		{"", []string{secret("s", "data: {k: dg==}")}},
		{"", []string{secret("s, labels: {a: b}", "data: {k: eA==}, stringData: {k: v}")}},
		{"", []string{base, secret("s, namespace: other", "stringData: {k: x}"), configMap("s")}},
		{"us eu ap ", []string{secret("s", "stringData: {k: x}")}},
		{"us eu ap ", []string{secret("s", "stringData: {kv: ''}")}},
		{"eu ", []string{base, change("o", "resources: [{name: s}], clusters: {names: [eu]}, patch: {stringData: {k: x}}")}},
		{"ap ", []string{base, change("o", "resources: [{name: a}], clusters: {names: [ap]}, patch: {binaryData: {k: eA==}}")}},
	} {
		const path = "/spec/template/metadata/annotations"
		rolled := ""
		for i, cluster := range load(test.documents...).Clusters {
			if valueAt(t, cluster.Objects[0], path) != valueAt(t, before.Clusters[i].Objects[0], path) {
				rolled += cluster.Name + " "
			}
		}
		if rolled != test.rolled {
			t.Errorf("%q rolls %q, want %q", test.documents, rolled, test.rolled)
		}
	}
}

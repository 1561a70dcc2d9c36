package render_test

import (
	"context"
	"reflect"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/kubectl-fed/kubectl-fed/internal/load"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

func valueAt(t *testing.T, object *manifest.Object, text string) string {
	t.Helper()
	path, err := manifest.ParsePath(text)
	if err != nil {
		t.Fatal(err)
	}
	value, ok := path.Get(object.Object)
	if !ok {
		return "absent"
	}
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestActions(t *testing.T) {
	const containers = "/spec/template/spec/containers"
	web := deployment("web, labels: {a: b}", "{name: a, image: a}, {name: b, image: b}")
	widget := object("a.io/v1", "Widget", "w", "spec: {big: 9007199254740993, list: [{name: a}], gone: 1}")
	secret := object("v1", "Secret", "s", "data: {a: YQ==}, stringData: {b: b}")
	inPod := func(items string) string { return "patch: {spec: {template: {spec: {containers: [" + items + "]}}}}" }
	for _, test := range []struct{ template, action, path, want string }{
		{web, "labels: {a: null, c: '${cluster.values.count}'}", "/metadata/labels", `{"c":"3"}`},
		{web, "labels: {a: null}", "/metadata/labels", "absent"},
		{web, "annotations: {a: '${cluster.name}-${cluster.labels.a.io/ring} $${cluster.name} ${HOME} $$'}", "/metadata/annotations/a", `"us-1 ${cluster.name} ${HOME} $$"`},
		{web, inPod("{name: a, $patch: delete}, {name: b, tty: true}"), containers, `[{"image":"b","name":"b","tty":true}]`},
		{web, inPod("{name: a, env: [{name: A, $patch: delete}, {name: B}]}"), containers + "/0/env", `[{"name":"B"}]`},
		{web, "patch: {spec: {replicas: '${cluster.values.count}'}}", "/spec/replicas", "3"},
		{web, "patch: {spec: {a: ['${cluster.labels.a.io/ring}', '${cluster.values.text}', '${cluster.values.big}', '$${cluster.name}']}}", "/spec/a", `["1","a: [b/c]",9007199254740993,"${cluster.name}"]`},
		{web, "jsonPatch: [{op: test, path: /metadata/labels/a, value: d}, {op: remove, path: /metadata/labels}], patch: {metadata: {labels: {a: d}}}, labels: {a: c}", "/metadata/labels", "absent"},
		{web, "jsonPatch: [{op: replace, path: " + containers + "/name=b/image, value: c}]", containers + "/1/image", `"c"`},
		{web, "jsonPatch: [{op: move, from: " + containers + "/name=a, path: " + containers + "/-}]", containers + "/1/name", `"a"`},
		{web, "jsonPatch: [{op: add, path: " + containers + "/name=b, value: {name: c, image: c}}]", containers + "/1/name", `"c"`},
		{web, "jsonPatch: [{op: copy, from: /metadata/namespace, path: /spec/a}]", "/spec/a", `"default"`},
		{web, "jsonPatch: [{op: add, path: '/spec/${cluster.values.text}', value: null}]", "/spec/a: [b~1c]", "null"},
		{widget, "patch: {spec: {list: [{name: b}], gone: null}}", "/spec", `{"big":9007199254740993,"list":[{"name":"b"}]}`},
		{widget, "jsonPatch: [{op: replace, path: /spec/list, value: null}]", "/spec", `{"big":9007199254740993,"gone":1,"list":null}`},
		{object("apps/v1", "Deployment", "d", "spec: {newer: {a: 1, l: [1]}}"), "patch: {spec: {newer: {b: 2, l: [2]}}}", "/spec/newer", `{"a":1,"b":2,"l":[2]}`},
		{widgetCRD("Cluster"), "patch: {spec: {names: {$patch: replace, kind: Widget}}}", "/spec/names", `{"kind":"Widget"}`},
		{secret, "patch: {data: {b: Yw==}}", "/stringData", "absent"},
		{secret, "patch: {stringData: {a: null}}", "/data", "absent"},
		{secret, "patch: {stringData: {a: c}}", "/stringData", `{"a":"c","b":"b"}`},
	} {
		fleet, _, err := load.Explained(context.Background(), requestFor(onFleet(test.template, change("o", "clusters: {names: [us]}, "+test.action))))
		if err != nil {
			t.Errorf("%s: %v", test.action, err)
		} else if got := valueAt(t, fleet.Clusters[0].Objects[0], test.path); got != test.want {
			t.Errorf("%s: %s is %s, want %s", test.action, test.path, got, test.want)
		}
	}
}

func TestImages(t *testing.T) {
	digest := "sha256:" + strings.Repeat("a", 64)
	for _, test := range [][3]string{
		{"redis:6", "{name: docker.io/library/redis, newTag: '7'}", "redis:7"},
		{"docker.io/library/redis:6@" + digest, "{name: redis, newTag: '${cluster.values.tag}'}", "docker.io/library/redis:v2"},
		{"redis:6@" + digest, "{name: redis, newName: a.io/r}", "a.io/r:6@" + digest},
		{"redis:6", "{name: redis, digest: '" + digest + "'}", "redis@" + digest},
		{"APP", "{name: APP, newName: a.io/app}", "a.io/app"},
		{"redis:6", "{prefix: docker.io, newPrefix: a.io/hub}", "a.io/hub/library/redis:6"},
		{"bitnami/redis", "{prefix: bitnami/, newPrefix: a.io}", "a.io/redis"},
		{"a.io:5000/b/c:1", "{prefix: 'a.io:5000', newPrefix: b.io}", "b.io/b/c:1"},
		{"a.io/b/c:1", "{prefix: a.io/b/c, newPrefix: b.io/d}", "b.io/d:1"},
		{"redis", "{newRegistry: 'localhost:5000'}", "localhost:5000/library/redis"},
		{"a.io/b:1", "{name: a.io/b, newTag: '2'}, {newRegistry: b.io}", "a.io/b:2"},
	} {
		pod := object("v1", "Pod", "p", "spec: {containers: [], initContainers: [{name: a, image: '"+test[0]+"'}]}")
		fleet, _, err := load.Explained(context.Background(), requestFor(onFleet(pod, configMap("a"), change("o", "clusters: {names: [us]}, images: ["+test[1]+"]"))))
		if err != nil {
			t.Errorf("%s: %v", test[1], err)
		} else if got := valueAt(t, fleet.Clusters[0].Objects[0], "/spec/initContainers/0/image"); got != `"`+test[2]+`"` {
			t.Errorf("%s on %s gave %s, want %s", test[1], test[0], got, test[2])
		}
	}
}

func TestOverridesRunOnlyWherePlacedAndKeepTypesApart(t *testing.T) {
	clusters := mustLoad(t, requestFor(onFleet(object("a.io/v1", "Widget", "w", ""),
		place("p", "clusters: {names: [us, eu]}"), change("o", "patch: {size: '${cluster.values.count}'}")))).Clusters
	if us, eu := valueAt(t, clusters[0].Objects[0], "/size"), valueAt(t, clusters[1].Objects[0], "/size"); us != "3" || eu != `"3"` {
		t.Errorf("us has %s and eu %s", us, eu)
	}
}

func TestClustersShareObjects(t *testing.T) {
	clusters := mustLoad(t, requestFor(onFleet(deployment("web", ""), change("o", "patch: {spec: {replicas: 2}}")))).Clusters
	us, eu, ap := clusters[0].Objects[0], clusters[1].Objects[0], clusters[2].Objects[0]
	if us != ap {
		t.Error("two clusters with the same Overrides and namespace have an object each")
	}
	if reflect.ValueOf(us.Object["spec"]).Pointer() != reflect.ValueOf(eu.Object["spec"]).Pointer() {
		t.Error("two clusters that differ only in namespace have a spec each")
	}
}

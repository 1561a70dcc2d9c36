package render_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kubectl-fed/kubectl-fed/internal/render"
)

func TestAbsentAndIgnore(t *testing.T) {
	const hpa, keda = "autoscaling/v2", "keda.sh/v1alpha1"
	web := object("apps/v1", "Deployment", "web", "spec: {replicas: 2, list: [{name: a}, {name: us}]}")
	secret := object("v1", "Secret", "web", "stringData: {a: b, c: d}")
	on := func(name, body string) string { return change(name, "resources: [{name: web}], "+body) }
	const whole = `{"list":[{"name":"a"},{"name":"us"}],"replicas":2}`
	for _, test := range []struct {
		documents  []string
		path, want string
	}{
		{[]string{web, on("a", "absent: [/spec/replicas, '/spec/list/name=${cluster.name}', /no/where]")},
			"/spec", `{"list":[{"name":"a"}]} [/spec/replicas /spec/list/name=us /no/where] []`},
		{[]string{web, on("a", "ignore: [/spec/replicas]")}, "/spec", whole + " [] [/spec/replicas]"},
		{[]string{web, on("a", "absent: [/spec/replicas]"), on("b", "patch: {spec: {replicas: 2}}")}, "/spec", whole + " [] []"},
		{[]string{web, on("a", "ignore: [/spec/list]"), on("b", "absent: [/spec/list]")}, "/spec", `{"replicas":2} [/spec/list] []`},
		{[]string{secret, on("a", "absent: [/data/a]")}, "/stringData", `{"c":"d"} [/data/a /stringData/a] []`},
		{[]string{web, object(keda, "ScaledObject", "s", "spec: {scaleTargetRef: {name: web}}")}, "/spec", whole + " [] [/spec/replicas]"},
		{[]string{web, object(keda, "ScaledObject", "s, namespace: other", "spec: {scaleTargetRef: {name: web}}")}, "/spec", whole + " [] []"},
		{[]string{web, object(hpa, "HorizontalPodAutoscaler", "s", "spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}"),
			on("a", "absent: [/spec/replicas, /spec/list]")}, "/spec", "{} [/spec/list] [/spec/replicas]"},
		{[]string{web, object(hpa, "HorizontalPodAutoscaler", "s", "spec: {scaleTargetRef: {kind: Deployment, name: web}}"),
			place("p", "resources: [{name: s}], clusters: {names: [eu]}")}, "/spec", whole + " [] []"},
	} {
		o := mustLoad(t, requestFor(onFleet(test.documents...))).Clusters[0].Objects[0]
		if got := fmt.Sprintf("%s %v %v", valueAt(t, o, test.path), o.Absent, o.Ignore); got != test.want {
			t.Errorf("%s\ngave %s\nwant %s", test.documents[1:], got, test.want)
		}
	}
}

func TestAutoscaledWorkloadsStayShared(t *testing.T) {
	fleet := mustLoad(t, requestFor(onFleet(deployment("web", "{name: a, image: a}"),
		object("keda.sh/v1alpha1", "ScaledObject", "s", "spec: {scaleTargetRef: {name: web}}"))))
	if us, ap := fleet.Clusters[0].Objects[0], fleet.Clusters[2].Objects[0]; us != ap || len(us.Ignore) != 1 {
		t.Errorf("us has %p, ignoring %v, and ap has %p", us, us.Ignore, ap)
	}
}

func TestPruneAndUID(t *testing.T) {
	const uid = "0c6a7a52-6f1e-4b7b-9d0e-2f5d3c1b8a90"
	fleet := mustLoad(t, requestFor([]string{own("Federation", "f", "prune: true"), own("Cluster", "us", "uid: "+uid)}))
	if !fleet.Prune || fleet.Clusters[0].UID != uid {
		t.Errorf("got prune %v and the UID %q", fleet.Prune, fleet.Clusters[0].UID)
	}
}

func TestLifeCycleMistakes(t *testing.T) {
	web := deployment("web", "{name: a, image: a, ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}]}")
	annotated := func(annotations string) string { return configMap("c, annotations: {" + annotations + "}") }
	many := make([]string, render.MaxObjects)
	for i := range many {
		many[i] = configMap(fmt.Sprint("c", i))
	}
	for want, documents := range map[string][]string{
		"spec.uid is not a valid UID":        {own("Cluster", "x", "uid: kube-system")},
		"must start with a slash":            {change("o", "absent: [spec.replicas]")},
		"says which object it is":            {change("o", "absent: [/metadata/name]")},
		"ignore[0] cannot be /metadata":      {change("o", "ignore: [/metadata]")},
		"address it as key=value":            {change("o", "absent: [/spec/template/spec/containers/0]")},
		"matches more than one item":         {change("o", "absent: [/spec/template/spec/containers/0/ports/containerPort=53]")},
		"has no value":                       {change("o", "ignore: ['/spec/${cluster.values.none}']")},
		`did you mean "kubectl-fed.dev/keep`: {annotated("kubectl-fed.dev/kep: 'true'")},
		"unknown annotation kubectl-fed.io":  {annotated("kubectl-fed.io/keep: 'true'")},
		`keep cannot be "yes"`:               {annotated("kubectl-fed.dev/keep: 'yes'")},
		`Override "o": annotations breaks`:   {change("o", "annotations: {kubectl-fed.dev/recreate: 'True'}")},
		"keeps its record":                   {own("Federation", "f", ""), configMap("kubectl-fed.f")},
		"holds at most 15000":                append(many, own("Federation", "f", "")),
		"unreadable.yaml": {
			own("Federation", "f", "sources: [{path: unreadable.yaml}]"), place("p", "resources: [{name: db}], clusters: {names: [za]}"),
			change("o", "images: [{name: db, newTag: '2'}]"),
		},
	} {
		if problems := errorsOf(requestFor(onFleet(append(documents, web)...))); len(problems) != 1 || !strings.Contains(problems[0].String(), want) {
			t.Errorf("got %q, want only %q", problems, want)
		}
	}
	mustLoad(t, requestFor(onFleet(annotated("kubectl-fed.dev/keep: 'yes'"), change("o", "annotations: {kubectl-fed.dev/keep: 'true'}"))))
}

package fields

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

func parse(t *testing.T, text string) map[string]any {
	t.Helper()
	content := map[string]any{}
	if err := yaml.Unmarshal([]byte(text), &content); err != nil {
		t.Fatal(err)
	}
	return content
}

// livePod has defaults, a sidecar of another manager's, and an atomic map and struct.
const livePod = `
apiVersion: v1
kind: Pod
metadata:
  name: web
  managedFields:
  - {manager: us, operation: Apply, apiVersion: v1, fieldsType: FieldsV1, fieldsV1: {"f:spec": {"f:nodeSelector": {}, "f:containers": {
      'k:{"name":"main"}': {".": {}, "f:name": {}, "f:resources": {"f:limits": {"f:cpu": {}}},
        "f:ports": {'k:{"containerPort":80,"protocol":"TCP"}': {".": {}, "f:containerPort": {}}},
        "f:env": {'k:{"name":"A"}': {".": {}, "f:name": {}, "f:value": {}},
                  'k:{"name":"B"}': {".": {}, "f:name": {}, "f:valueFrom": {"f:fieldRef": {}}}}}}}}}
  - {manager: injector, operation: Update, apiVersion: v1, fieldsType: FieldsV1, fieldsV1: {"f:spec": {"f:containers": {
      'k:{"name":"proxy"}': {".": {}, "f:name": {}}}}}}
spec:
  dnsPolicy: ClusterFirst
  nodeSelector: {disk: ssd, protocol: TCP}
  containers:
  - {name: proxy}
  - name: main
    resources: {limits: {cpu: 500m}}
    ports: [{containerPort: 80, protocol: TCP}]
    env: [{name: A}, {name: B, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}}]
`

func TestCompare(t *testing.T) {
	const (
		selector = "nodeSelector: {disk: ssd, protocol: TCP}"
		a, b     = `{name: A, value: ""}`, "{name: B, valueFrom: {fieldRef: {fieldPath: metadata.name}}}"
		ports    = "ports: [{containerPort: 80}]"
		main     = `.spec.containers[name="main"]`
	)
	live := &unstructured.Unstructured{Object: parse(t, livePod)}
	managers, err := ManagersOf(live)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ name, spec, cpu, env, more, want string }{
		{"defaults, zero values and quantities", selector, "0.5", a + "," + b, ports, "[] [] false"},
		{"a new value", selector, "1", a + "," + b, ports, "[" + main + ".resources.limits.cpu] [] false"},
		{"a new order", selector, "500m", b + "," + a, ports, "[" + main + ".env] [] false"},
		{"a key dropped from an atomic map", "nodeSelector: {disk: ssd}", "500m", a + "," + b, ports, "[.spec.nodeSelector] [] false"},
		{"an emptied atomic map", "nodeSelector: {}", "500m", a + "," + b, ports, "[.spec.nodeSelector] [] false"},
		{"a dropped item", selector, "500m", a + "," + b, "", "[] [" + main + `.ports[containerPort=80,protocol="TCP"].containerPort] false`},
		{"a default spelt out", selector + ", dnsPolicy: ClusterFirst", "500m", a + "," + b, ports, "[] [] true"},
		{"false where unset means true", selector + ", enableServiceLinks: false", "500m", a + "," + b, ports, "[.spec.enableServiceLinks] [] true"},
		{"a misspelt field", selector + ", dnsPolcy: None", "500m", a + "," + b, ports, "[.spec.dnsPolcy] [] true"},
	} {
		t.Run(c.name, func(t *testing.T) {
			manifest := parse(t, fmt.Sprintf(
				"{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {%s, containers: [{name: main, resources: {limits: {cpu: %s}}, env: [%s], %s}]}}",
				c.spec, c.cpu, c.env, c.more))
			result := Compare(manifest, live, managers, "us")
			if got := fmt.Sprint(result.Changed, result.Dropped, result.Unclaimed); got != c.want {
				t.Errorf("changed, dropped and unclaimed are %s, want %s", got, c.want)
			}
		})
	}
}

package e2e

import (
	"fmt"
	"strings"
	"testing"
)

const service = "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}"

func TestAnApplyWithNothingToDoSendsNoWrite(t *testing.T) {
	u := newUser(t)
	u.files(app("us", "eu"), configMap("settings", "a: b"), secret("db", "a: b"), service, widgets("Namespaced"), widget("first", "size: 1"),
		deployment("web", "replicas: 3", "resources: {limits: {cpu: 0.01}}"))
	u.fed(0, "apply")
	u.wantNoWrite(func() { u.json(0, "apply", "--prune", "--preflight").all("unchanged") })

	u.kubectl("us", "delete", "pods", "--all", "--wait=false")
	u.kubectl("us", "patch", "service/web", "--subresource=status", "-p", `{"status":{"conditions":[{"type":"Seen","status":"True","reason":"Seen","message":"","lastTransitionTime":"2020-01-01T00:00:00Z"}]}}`)
	u.kubectl("us", "annotate", "configmap/settings", "secret/db", "deployment/web", "note=theirs")
	u.wantNoWrite(func() {
		u.json(0, "apply", "--wait").all("unchanged")
		u.json(0, "apply", "--dry-run=server").all("unchanged")
		u.json(0, "status", "--check").all("InSync")
	})
}

func TestNoEditToOurFieldsPassesForUnchanged(t *testing.T) {
	u := newUser(t)
	const (
		image     = `{"spec":{"template":{"spec":{"containers":[{"name":"main","image":"other"}]}}}}`
		asOurs    = "--field-manager=kubectl-fed/app.$NS"
		container = "/spec/template/spec/containers/0"
	)
	edits := [][]string{
		{"configmap", "patch", "-p", `{"data":{"a":"x"}}`},
		{"configmap", "patch", "-p", `{"data":{"a":null}}`},
		{"configmap", "patch", "-p", `{"data":{"a":"x"}}`, asOurs},
		{"configmap", "patch", "--type=merge", "-p", `{"data":{"a":"x"},"metadata":{"managedFields":[{}]}}`},
		{"configmap", "patch", "--type=merge", "-p", `{"data":{"a":"x"},"metadata":{"labels":null}}`},
		{"secret", "patch", "-p", `{"stringData":{"a":"x"}}`},
		{"deployment", "scale", "--replicas=1"},
		{"deployment", "patch", "-p", image},
		{"deployment", "patch", "--type=json", "-p", `[{"op":"remove","path":"` + container + `/env/0"}]`},
		{"deployment", "patch", "--type=json", "-p", `[{"op":"move","from":"` + container + `/env/0","path":"` + container + `/env/1"}]`},
		{"deployment", "patch", "--type=json", "-p", `[{"op":"add","path":"` + container + `/args/-","value":"more"}]`},
		{"deployment", "label", "tier-"},
		{"widget.$NS.example.com", "patch", "--type=merge", "-p", `{"spec":{"size":2}}`},
	}
	documents := []string{app("us"), widgets("Namespaced")}
	for i, edit := range edits {
		name := fmt.Sprint("o", i)
		documents = append(documents, map[byte]string{
			'c': configMap(name, "a: b"), 's': secret(name, "a: b"), 'w': widget(name, "size: 1"),
			'd': withMetadata(deployment(name, "replicas: 0", "args: [a], env: [{name: A, value: a}, {name: B, value: b}]"), "labels: {tier: web}"),
		}[edit[0][0]])
	}
	u.files(documents...)
	u.fed(0, "apply")
	for i, edit := range edits {
		u.kubectl("us", append([]string{edit[1], fmt.Sprint(edit[0], "/o", i)}, edit[2:]...)...)
	}

	var status *process
	u.wantNoWrite(func() { status = u.json(1, "status", "--check") })
	applied := u.json(0, "apply", "--force-conflicts")
	for i, edit := range edits {
		kind, _, _ := strings.Cut(edit[0], ".")
		status.has("us", fmt.Sprint(kind, "/o", i), "Drifted")
		applied.has("us", fmt.Sprint(kind, "/o", i), "configured")
	}
	u.wantNoWrite(func() { u.json(0, "apply").all("unchanged") })
}

func TestStatusShowsSyncFromReadsAlone(t *testing.T) {
	u := newUser(t)
	u.files(app("us"), configMap("same", "a: b"), configMap("edited", "a: b"), configMap("changed", "a: b"), configMap("shrunk", "a: b, c: d"),
		configMap("dropped", "a: b"), configMap("lost", "a: b"))
	u.fed(0, "apply")
	u.kubectl("us", "patch", "configmap/edited", "-p", `{"data":{"a":"x"}}`)
	u.kubectl("us", "delete", "configmap/lost")
	u.files(app("us"), configMap("same", "a: b"), configMap("edited", "a: b"), configMap("changed", "a: c"), configMap("shrunk", "a: b"),
		configMap("new", "a: b"), configMap("lost", "a: b"))
	u.wantNoWrite(func() {
		u.json(0, "status").has("us", "configmap/same", "InSync").has("us", "configmap/edited", "Drifted").
			has("us", "configmap/changed", "Outdated").has("us", "configmap/shrunk", "Outdated").has("us", "configmap/dropped", "Stale").
			has("us", "configmap/new", "Missing", "Outdated").has("us", "configmap/lost", "Missing", "Drifted")
		u.fed(1, "status", "--check").says("ok, drifted", ".data.a was changed by kubectl-patch")
		u.fed(1, "status", "--wait", "--timeout", "1s", "configmap/edited")
		u.fed(0, "status", "--check", "configmap/same")
	})
}

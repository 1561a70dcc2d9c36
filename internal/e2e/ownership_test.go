package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
)

const (
	autoscaler = "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web}, spec: {maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}"
	theWidget  = "widget.$NS.example.com/first"
	mainPath   = ".spec.template.spec.containers[0]"
)

func migration(spec, image string) string {
	return fmt.Sprintf("{apiVersion: batch/v1, kind: Job, metadata: {name: migrate}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: %q}]}}, %s}}", image, spec)
}

func TestAnAutoscalersReplicasAreLeftAlone(t *testing.T) {
	for _, where := range []string{"in the files", "live"} {
		t.Run(where, func(t *testing.T) {
			u := newUser(t)
			common := app("us")
			if where == "live" {
				u.colleague("us", "apply", namespace, autoscaler)
			} else {
				common += "\n---\n" + autoscaler
			}
			u.files(common, deployment("web", "replicas: 2", ""))
			u.fed(0, "apply")
			u.wantField("us", "deployment/web", ".spec.replicas", "2")
			u.files(common, deployment("web", "replicas: 3", "args: [a]"))
			u.json(0, "apply").has("us", "deployment/web", "configured")
			u.wantField("us", "deployment/web", ".spec.replicas", "2")

			u.kubectl("us", "scale", "deployment/web", "--replicas=4")
			u.wantNoWrite(func() {
				u.json(0, "apply").all("unchanged")
				u.json(0, "status").all("InSync")
			})
			u.files(common, deployment("web", "replicas: 3", "args: [b]"))
			u.fed(0, "apply", "--force-conflicts", "--adopt")
			u.wantField("us", "deployment/web", ".spec.replicas", "4")
		})
	}
}

func TestHandingOverToAnAutoscalerKeepsTheReplicas(t *testing.T) {
	u := newUser(t)
	u.files(app("us"), deployment("web", "replicas: 3", ""))
	u.fed(0, "apply")
	for _, container := range []string{"", "args: [a]"} {
		u.files(app("us"), deployment("web", "", container), autoscaler)
		u.fed(0, "apply")
		u.wantField("us", "deployment/web", ".spec.replicas", "3")
	}
	u.wantField("us", "deployment/web", ".metadata.generation", "2")
	u.wantNoWrite(func() { u.json(0, "apply").all("unchanged") })
}

func TestUnreadableAutoscalersResetNoReplicas(t *testing.T) {
	u := newUser(t)
	u.files(app("us"), deployment("web", "replicas: 3", ""))
	u.fed(0, "apply")
	u.colleague("us", "create", autoscaler)
	u.files(app("us"), deployment("web", "", "args: [a]"))
	for _, c := range []struct{ status, exit int }{{http.StatusBadRequest, 1}, {http.StatusForbidden, 0}} {
		u.refuse("us", c.status, func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/horizontalpodautoscalers") })
		u.fed(c.exit, "apply").says("autoscaled", "not today")
		u.wantField("us", "deployment/web", ".spec.replicas", "3")
	}
}

// shapes has a scalar, a map entry, a struct and a list item, in a built-in and a custom kind.
func shapes(value int, action string) []string {
	documents := []string{
		app("us"), widgets("Namespaced"),
		widget("first", fmt.Sprintf("stays: %d, size: %[1]d, tags: {a: v%[1]d, b: b}, box: {depth: %[1]d}, parts: [{name: a, size: %[1]d}, {name: b}]", value)),
		withMetadata(deployment("web", fmt.Sprintf("replicas: 0, revisionHistoryLimit: %d, minReadySeconds: %[1]d", value),
			fmt.Sprintf("securityContext: {runAsUser: %d}, env: [{name: A, value: v%[1]d}, {name: B, value: b}]", value)), fmt.Sprintf("labels: {a: v%d}", value)),
	}
	if action == "" {
		return documents
	}
	const main = "/spec/template/spec/containers/name=main"
	return append(documents,
		ours("Override", "widget", "resources: [{kind: Widget}], "+action+": [/spec/size, /spec/tags/a, /spec/box, /spec/parts/name=a, /spec/nowhere/at/all]"),
		ours("Override", "web", "resources: [{kind: Deployment}], "+action+": [/spec/minReadySeconds, /metadata/labels/a, "+main+"/securityContext, "+main+"/env/name=A]"))
}

func (u *user) editShapes() {
	u.t.Helper()
	u.kubectl("us", "patch", theWidget, "--type=merge", "-p", `{"spec":{"size":7,"tags":{"a":"v7"},"box":{"depth":7},"parts":[{"name":"a","size":7},{"name":"b"}]}}`)
	u.kubectl("us", "patch", "deployment/web", "-p", `{"metadata":{"labels":{"a":"v7"}},"spec":{"minReadySeconds":7,
		"template":{"spec":{"containers":[{"name":"main","securityContext":{"runAsUser":7},"env":[{"name":"A","value":"v7"}]}]}}}}`)
}

func (u *user) wantShapes(widget, deployment string) {
	u.t.Helper()
	u.wantField("us", theWidget, ".spec.stays}|{.spec.size}|{.spec.tags.a}|{.spec.box}|{.spec.parts[*].name}|{.spec.parts[*].size", widget)
	u.wantField("us", "deployment/web", ".spec.revisionHistoryLimit}|{.spec.minReadySeconds}|{.metadata.labels.a}|{"+mainPath+".securityContext}|{"+mainPath+".env[*].value", deployment)
	u.wantNoWrite(func() {
		u.json(0, "apply").all("unchanged")
		u.json(0, "status").all("InSync")
	})
}

func TestAbsentRemovesAFieldWhoeverSetIt(t *testing.T) {
	u := newUser(t)
	u.files(shapes(1, "")...)
	u.fed(0, "apply")
	u.files(shapes(1, "absent")...)
	for range 2 {
		u.editShapes()
		u.diff(1).says("- minReadySeconds: 7", "- depth: 7")
		u.json(0, "apply").has("us", "widget/first", "configured").has("us", "deployment/web", "configured")
		u.wantShapes("1||||b|", "1||||b")
	}
}

func TestIgnoreSetsAFieldOnlyAtCreation(t *testing.T) {
	u := newUser(t)
	u.files(shapes(1, "ignore")...)
	u.fed(0, "apply")
	u.files(shapes(2, "ignore")...)
	u.fed(0, "apply")
	u.wantShapes(`2|1|v1|{"depth":1}|a b|1`, `2|1|v1|{"runAsUser":1}|v1 b`)
	u.editShapes()
	u.wantNoWrite(func() { u.json(0, "apply").all("unchanged") })
	u.files(shapes(3, "ignore")...)
	u.fed(0, "apply")
	u.wantShapes(`3|7|v7|{"depth":7}|a b|7`, `3|7|v7|{"runAsUser":7}|v7 b`)
}

func TestAfterAdoptionADroppedFieldReallyGoes(t *testing.T) {
	for name, c := range map[string]struct {
		command string
		flags   []string
	}{
		"client-side apply": {"apply", nil},
		"create":            {"create", []string{"--adopt"}},
		"helm 3":            {"create --field-manager helm", []string{"--adopt"}},
		"helm 4":            {"apply --server-side --field-manager helm", []string{"--adopt"}},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.colleague("us", "apply", namespace)
			u.colleague("us", c.command, deployment("web", "replicas: 0", "args: [old], env: [{name: A, value: a}, {name: B, value: b}]"))
			u.kubectl("us", "rollout", "restart", "deployment/web")
			u.kubectl("us", "annotate", "deployment/web", "seen=yes", "--field-manager", "some-operator")
			u.files(app("us"), deployment("web", "replicas: 0", "args: [new], env: [{name: A, value: a}]"))
			u.diff(1, c.flags...).says("name: B")
			u.json(0, append([]string{"apply"}, c.flags...)...).has("us", "deployment/web", "configured")
			u.wantField("us", "deployment/web", mainPath+".env[*].name", "A")

			u.files(app("us"), deployment("web", "replicas: 0", ""))
			u.fed(0, "apply")
			u.wantField("us", "deployment/web", mainPath+".env}{"+mainPath+".args", "")
			u.wantField("us", "deployment/web", ".metadata.annotations.seen", "yes")
			want(t, "the restart stays", strings.Contains(u.field("us", "deployment/web", ".spec.template.metadata"), "restartedAt"), true)
			u.wantNoWrite(func() { u.json(0, append([]string{"apply"}, c.flags...)...).all("unchanged") })
			u.files(app("us"))
			u.json(0, "apply", "--prune").has("us", "deployment/web", "deleted")
		})
	}
}

func TestWhatWasOrphanedAndAdoptedAgainFollowsTheFiles(t *testing.T) {
	u := newUser(t)
	service := func(ports string) string {
		return "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [" + ports + "]}}"
	}
	u.files(app("us"), configMap("settings", "changed: one, dropped: one"), service("{name: a, port: 80}, {name: b, port: 81}"))
	u.fed(0, "apply")
	u.fed(0, "delete", "--orphan", "--yes")
	u.fed(0, "apply", "--adopt")
	u.wantNoWrite(func() { u.fed(0, "apply") })

	u.files(app("us"), configMap("settings", "changed: two"), service("{name: a, port: 80}"))
	u.diff(1).says("dropped", "port: 81").omits("conflict")
	u.fed(0, "apply")
	u.wantField("us", "configmap/settings", ".data", `{"changed":"two"}`)
	u.wantField("us", "service/web", ".spec.ports[*].port", "80")
}

func TestAnObjectAdoptedByAnotherFederationIsNotPruned(t *testing.T) {
	u := newUser(t)
	u.files(app("us"), configMap("settings", "a: one, b: two"))
	u.fed(0, "apply")
	u.write("other.yaml", clusters("us"), configMap("settings", "a: three"))
	u.fed(0, "apply", "-f", "other.yaml", "--name", "other", "--adopt")
	u.files(app("us"))
	u.fed(0, "apply", "--prune")
	u.wantField("us", "configmap/settings", ".data", `{"a":"three"}`)
	u.json(0, "delete", "-f", "other.yaml", "--name", "other", "--yes").all("deleted")
}

func TestSwitchingToRecreateAndDroppingASecretKeyJustWork(t *testing.T) {
	u := newUser(t)
	u.files(app("us"), deployment("web", "", ""), secret("db", "a: one, b: two"))
	u.fed(0, "apply")
	u.files(app("us"), deployment("web", "strategy: {type: Recreate}", ""), secret("db", "a: one"))
	u.diff(1).says("+ type: Recreate")
	u.json(0, "apply").has("us", "deployment/web", "configured").has("us", "secret/db", "configured")
	u.wantField("us", "deployment/web", ".spec.strategy", `{"type":"Recreate"}`)
	u.wantField("us", "secret/db", ".data", `{"a":"b25l"}`)
	u.wantNoWrite(func() { u.json(0, "apply").all("unchanged") })
}

func TestAnImmutableChangeIsRecreatedOnlyWhenAsked(t *testing.T) {
	u := newUser(t)
	binding := func(role string) string {
		return "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: reader}, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: " + role + "}}"
	}
	u.files(app("us"), migration("", "one"), binding("one"), claim)
	u.fed(0, "apply")
	uid := u.field("us", "job/migrate", ".metadata.uid")

	u.files(app("us"), migration("", "two"), binding("two"), claim)
	u.fed(1, "apply").says("job/migrate", "rolebinding/reader", "immutable", "--recreate")
	u.diff(1, "--recreate", "-o", "json").has("us", "job/migrate", "recreated")
	u.files(app("us"), migration("backoffLimit: -1", "two"), binding("one"), claim)
	u.json(1, "apply", "--recreate").has("us", "job/migrate", "failed").says("backoffLimit")
	u.wantField("us", "job/migrate", ".metadata.uid", uid)

	u.files(app("us"), migration("", "two"), withMetadata(binding("two"), `annotations: {kubectl-fed.dev/recreate: "true"}`), claim)
	u.json(1, "apply").has("us", "rolebinding/reader", "recreated").has("us", "job/migrate", "failed")
	u.files(app("us"), migration("", "two"), strings.Replace(claim, "ReadWriteOnce", "ReadWriteMany", 1))
	u.json(1, "apply", "--recreate").has("us", "job/migrate", "recreated").says("--allow-data-loss")
	u.wantField("us", "persistentvolumeclaim/data", ".spec.accessModes[0]", "ReadWriteOnce")
	u.json(0, "apply", "--recreate", "--allow-data-loss").has("us", "persistentvolumeclaim/data", "recreated")
	u.files(app("us"))
	u.json(0, "apply", "--prune").has("us", "job/migrate", "deleted")
}

func TestANewJobWaitsForTheOneThatIsRemovingItself(t *testing.T) {
	job := func(version string) string {
		return strings.Replace(migration("ttlSecondsAfterFinished: 1000", "one"), "name: migrate", "name: migrate, annotations: {version: "+version+"}", 1)
	}
	for name, begins := range map[string]func(*http.Request) bool{
		"before the read":  func(r *http.Request) bool { return strings.Contains(r.URL.Path, "/jobs") },
		"before the write": isWriteTo("/jobs/migrate"),
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.files(app("us"), job("one"))
			u.fed(0, "apply")
			u.kubectl("us", "patch", "job/migrate", "-p", "metadata: {finalizers: [example.com/hold]}")
			var begun atomic.Bool
			var looks atomic.Int32
			u.proxy("us", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if begun.Load() && strings.Contains(r.URL.Path, "/jobs") && looks.Add(1) == 2 {
					u.kubectl("us", "patch", "job/migrate", "-p", "metadata: {finalizers: null}")
				} else if begins(r) && !begun.Swap(true) {
					u.kubectl("us", "delete", "job/migrate", "--wait=false")
				}
				next.ServeHTTP(w, r)
			})
			u.files(app("us"), job("two"))
			u.json(0, "apply").has("us", "job/migrate", "created")
			u.wantField("us", "job/migrate", ".metadata.annotations.version", "two")
		})
	}
}

func TestAJobThatRemovedItselfRunsOnlyOnce(t *testing.T) {
	u := newUser(t)
	for _, image := range []string{"one", "two"} {
		u.files(app("us"), migration("ttlSecondsAfterFinished: 0", image))
		u.json(0, "apply").has("us", "job/migrate", "created")
		eventually(t, "the Job has removed itself", func() bool { return !u.exists("us", "job/migrate") })
		u.wantNoWrite(func() {
			u.json(0, "apply", "--wait").all("unchanged")
			u.json(0, "status", "--check").all("Ready").all("InSync")
			u.wantEmptyDiff()
		})
	}
}

package e2e

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
)

func withRollback() string { return inWaves("onFailure: Rollback, " + canaryWave("")) }

func TestABadReleaseStopsAtTheCanaryAndIsRolledBack(t *testing.T) {
	u := newUser(t)
	good := []string{withRollback(), webRelease("1", ""), configMap("c", "a: old, gone: old"), secret("s", "a: old"), configMap("leaving", "")}
	u.files(good...)
	u.fed(0, "apply")
	recorded := u.recordText("us")

	u.files(withRollback(), webRelease("2", tooBig), configMap("c", "a: new, added: new"), secret("s", "a: new"), configMap("new", ""))
	u.wantNoWrite(func() {
		u.json(1, "apply", "--prune", "--timeout=5s").says("wave canary: us: waiting for deployment/web", "Insufficient cpu", "wave canary: rolled back").
			has("us", "deployment/web", "rolledBack").has("us", "configmap/new", "rolledBack").
			has("us", "configmap/leaving", "stale").has("eu", "deployment/web", "skipped")
	}, "eu", "ap")
	u.wantRelease("us", "1")
	u.wantField("us", "deployment/web", ".spec.template.spec.containers[0].resources", "{}")
	u.wantField("us", "configmap/c", ".data", `{"a":"old","gone":"old"}`)
	u.wantField("us", "secret/s", ".data.a", "b2xk")
	u.wantExists("us", "configmap/new", false)
	want(t, "the record", u.recordText("us"), recorded)
	u.json(0, "status").has("us", "deployment/web", "Outdated")

	u.files(good...)
	u.wantNoWrite(func() { u.json(0, "apply", "--prune").all("unchanged") })
}

func TestRollbackGivesBackWhatItTookFromOthers(t *testing.T) {
	for _, flag := range []string{"--force-conflicts", "--adopt"} {
		t.Run(flag, func(t *testing.T) {
			u := newUser(t)
			good := []string{withRollback(), configMap("shared", "ours: old")}
			u.files(good...)
			u.fed(0, "apply")
			u.colleague("us", "apply --server-side --field-manager=helm", secret("token", "a: old"),
				configMap("shared", "theirs: old"), configMap("foreign", "a: old, extra: old"), configMap("same", "a: b"))
			recorded := u.recordText("us")

			u.files(withRollback(), webRelease("2", tooBig), secret("token", "a: new"),
				configMap("shared", "ours: new, theirs: new"), configMap("foreign", "a: new"), configMap("same", "a: b"))
			u.json(1, "apply", flag, "--timeout=2s").has("us", "configmap/shared", "rolledBack").has("us", "configmap/foreign", "rolledBack")
			u.wantReleased("us", "configmap/foreign")
			u.wantReleased("us", "configmap/same")
			u.wantField("us", "configmap/foreign", ".metadata.managedFields[*].manager", "helm")
			want(t, "the record", u.recordText("us"), recorded)

			u.files(good...)
			u.wantNoWrite(func() { u.json(0, "apply", "--prune").all("unchanged") })
			u.wantField("us", "configmap/shared", ".data", `{"ours":"old","theirs":"old"}`)
			u.wantField("us", "configmap/foreign", ".data", `{"a":"old","extra":"old"}`)
			u.wantField("us", "secret/token", ".data.a", "b2xk")
		})
	}
}

func TestRollbackKeepsToTheDataLossRule(t *testing.T) {
	u := newUser(t)
	u.files(withRollback(), claim, configMap("c", ""))
	u.json(1, "apply", "--timeout=1s").says("not rolled back", "--allow-data-loss").
		has("us", "configmap/c", "rolledBack").has("us", "persistentvolumeclaim/data", "created")
	u.wantExists("us", "pvc/data", true)
	want(t, "whether the record lists the claim", strings.Contains(u.recordText("us"), "PersistentVolumeClaim"), true)

	u.files(withRollback(), claim, strings.Replace(claim, "name: data", "name: more", 1))
	u.json(1, "apply", "--timeout=5s", "--allow-data-loss").has("us", "persistentvolumeclaim/more", "rolledBack")
	u.wantExists("us", "pvc/more", false)
	u.wantExists("us", "pvc/data", true)
}

func TestAFailedRollbackSaysWhatRemains(t *testing.T) {
	u := newUser(t)
	u.files(withRollback(), configMap("stuck", "a: old"), configMap("free", "a: old"))
	u.fed(0, "apply")
	u.files(withRollback(), configMap("stuck", "a: new"), configMap("free", "a: new"), webRelease("2", tooBig))
	var writes atomic.Int64
	u.refuse("us", http.StatusForbidden, func(r *http.Request) bool { return isWriteTo("/configmaps/stuck")(r) && writes.Add(1) > 1 })
	u.fed(1, "apply", "--timeout=2s").says("configmap/free rolledBack us", "us FAILED: 1 created, 1 rolledBack, 1 unchanged, 1 failed\n",
		"configmap/stuck", "the rollback failed, so it stays as this run configured it", "not today", "not rolled back")
	u.wantField("us", "configmap/stuck", ".data.a", "new")
	u.wantField("us", "configmap/free", ".data.a", "old")
	u.json(0, "status").has("us", "configmap/stuck", "InSync").has("us", "configmap/free", "Outdated").has("us", "deployment/web", "InSync")
}

func TestARollbackThatCannotReadTheClusterKeepsTheRecord(t *testing.T) {
	u := newUser(t)
	u.files(withRollback(), configMap("c", "a: old"))
	u.fed(0, "apply")
	u.files(withRollback(), configMap("c", "a: new"), configMap("refused", ""))
	var blind atomic.Bool
	u.refuse("us", http.StatusForbidden, func(r *http.Request) bool {
		if isWriteTo("/configmaps/refused")(r) {
			blind.Store(true)
			return true
		}
		return blind.Load() && r.Method == http.MethodGet
	})
	u.json(1, "apply").has("us", "configmap/c", "failed").says("it stays as this run configured it", "not everything was rolled back on us")
	u.actAs("us", u.accounts["us"])
	u.json(0, "status").has("us", "configmap/c", "InSync").has("us", "namespace/$NS", "InSync")
}

func TestRollbackUndoesAFailedStageButNeverRunsAnOldJobAgain(t *testing.T) {
	u := newUser(t)
	first := func(document string) string {
		return withMetadata(document, `annotations: {kubectl-fed.dev/stage: "-1", kubectl-fed.dev/recreate: "true"}`)
	}
	u.files(withRollback(), first(migration("", "job:1")), first(webRelease("1", "")), configMap("c", "a: old"))
	u.fed(0, "apply", "--until-wave=canary")
	u.files(withRollback(), first(migration("suspend: true", "job:2")), first(webRelease("2", tooBig)), configMap("c", "a: new"))
	u.json(1, "apply", "--timeout=3s").has("us", "deployment/web", "rolledBack").has("us", "configmap/c", "skipped").says("would run the old Job again")
	u.wantRelease("us", "1")
	u.wantField("us", "job/migrate", ".spec.template.spec.containers[0].image", "job:2")
}

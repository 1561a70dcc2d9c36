package e2e

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

func TestAStatefulSetThatDeletesItsClaimsHoldsData(t *testing.T) {
	u := newUser(t)
	set := strings.Replace(deployment("db", "persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}", ""), "Deployment", "StatefulSet", 1)
	u.files(app("us"), set)
	u.fed(0, "apply")
	u.files(app("us"))
	u.json(0, "apply", "--prune").has("us", "statefulset/db", "stale").says("--allow-data-loss")
}

func TestAMoveWaitsForAllOfItsDestination(t *testing.T) {
	u := newUser(t)
	u.files(app("us", "eu"), deployment("web", "", ""), place("Deployment", "web", "us"))
	u.fed(0, "apply")
	u.files(app("us", "eu"), deployment("web", "", ""), place("Deployment", "web", "eu"), configMap("bad", `"no spaces": a`), place("ConfigMap", "bad", "eu"))
	u.json(1, "apply", "--prune").has("eu", "deployment/web", "created").has("us", "deployment/web", "stale")
}

func TestAnObjectReleasedEarlierKeepsItsNamespace(t *testing.T) {
	u := newUser(t)
	u.files(app("us"), withMetadata(configMap("precious", "a: b"), `annotations: {kubectl-fed.dev/keep: "true"}`))
	u.fed(0, "apply")
	u.files(app("us"))
	u.json(0, "apply", "--prune").has("us", "configmap/precious", "released")
	u.json(0, "delete", "--yes", "--allow-data-loss").has("us", "namespace/$NS", "released")
	u.wantExists("us", "configmap/precious", true)
}

func TestAdoptingMixedUpContextsPrunesNothing(t *testing.T) {
	u := newUser(t)
	u.files(app("us", "eu"), configMap("personal", "a: b"), place("ConfigMap", "personal", "eu"))
	u.fed(0, "apply")
	u.setContext("us", u.accounts["eu"].Config)
	u.setContext("eu", u.accounts["us"].Config)
	u.wantNoWrite(func() { u.fed(1, "apply", "--adopt", "--prune").says(`recorded as "eu"`) })
	u.wantExists("eu", "configmap/personal", true)
}

func TestAJobThatFailsAndRemovesItselfIsNoSuccess(t *testing.T) {
	u := newUser(t)
	u.files(app("us"), strings.NewReplacer("spec: {ttl", "spec: {activeDeadlineSeconds: 1, ttl", "name: main,", "name: main, "+tooBig+",").Replace(job("migrate", "1")))
	u.json(1, "apply", "--wait").has("us", "job/migrate", "Failed")
	eventually(t, "the Job has removed itself", func() bool { return !u.exists("us", "job/migrate") })
	u.json(1, "status", "--check").has("us", "job/migrate", "Missing")
	u.json(0, "apply").has("us", "job/migrate", "created")
}

func TestPreflightChecksTheRecordToo(t *testing.T) {
	u := newUser(t)
	u.colleague("us", "apply", namespace)
	u.files(federation(""), clusters("us", "eu"), withMetadata(configMap("$NS", "a: b"), "namespace: default"))
	u.fed(1, "apply", "--preflight").says(`namespace "$NS" does not exist`)
	u.kubectlWith("us", "", "get", "configmap/$NS", "-n", "default").wantExit(1)
}

func TestALostRecordIsNoSuccess(t *testing.T) {
	u := newUser(t)
	u.files(app("us"), configMap("settings", "a: b"))
	u.fed(0, "apply", "--forget", "nobody").says(`lists no cluster "nobody"`)
	u.kubectl("us", "delete", "configmap/kubectl-fed.app")
	u.fed(1, "status", "--check").says("the record is missing")
	u.fed(1, "delete", "--yes").says("there is no record")
	u.fed(0, "delete", "--yes", "--name", "typo", "--contexts", "us").says(`no record of "typo" in namespace default`)
}

func TestAnObjectThatGoesByItselfDoesNotHoldItsNamespace(t *testing.T) {
	u := newUser(t)
	u.files(app("us"), configMap("fleeting", "a: b"))
	u.fed(0, "apply")
	var reads atomic.Int64
	u.proxy("us", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		// It is there when the run first looks, and gone when it looks again.
		if strings.HasSuffix(r.URL.Path, "/configmaps/fleeting") && reads.Add(1) == 2 {
			remove := r.Clone(r.Context())
			remove.Method = http.MethodDelete
			next.ServeHTTP(httptest.NewRecorder(), remove)
		}
		next.ServeHTTP(w, r)
	})
	u.json(0, "delete", "--yes", "--allow-data-loss").all("deleted")
}

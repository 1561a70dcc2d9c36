package e2e

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"
)

const lockPath = `.metadata.annotations.kubectl-fed\.dev/lock`

// breakLock spares a test the wait for a killed run's lock, if it left one.
func (u *user) breakLock(cluster string) {
	u.t.Helper()
	u.kubectlWith(cluster, "", "annotate", recordObject, "kubectl-fed.dev/lock-").exit()
}

func TestASecondRunStopsAndNamesTheHolder(t *testing.T) {
	u := newUser(t)
	u.files(app("us"), deployment("web", "", tooBig))
	first := u.start("apply", "--wait")
	eventually(t, "the first run waits", func() bool { return u.exists("us", "deployment/web") })
	lock := u.field("us", recordObject, lockPath)
	_, holder, _ := strings.Cut(lock, `"holder":"`)
	holder, _, _ = strings.Cut(holder, `"`)
	if holder == "" {
		t.Fatalf("the lock %q names no holder", lock)
	}

	u.files(app("us"), configMap("second", "a: b"))
	second, removal := u.start("apply", "--prune"), u.start("delete", "--yes")
	second.wantExit(1).says(holder)
	removal.wantExit(1).says(holder)
	u.wantExists("us", "configmap/second", false)
	u.wantExists("us", "deployment/web", true)
	want(t, "the lock was renewed", u.field("us", recordObject, lockPath) != lock, true)

	must(t, first.cmd.Process.Kill())
	first.exit()
	killed := time.Now()
	eventually(t, "the lock lapses", func() bool { return u.start("apply", "--prune").exit() == 0 })
	t.Logf("the next apply was done %s after the kill", time.Since(killed))
	u.wantExists("us", "deployment/web", false)
}

func TestARunThatWaitedForTheLockSeesWhatTheHolderDid(t *testing.T) {
	u := newUser(t)
	u.files(app("us"))
	u.fed(0, "apply")
	held, proceed := make(chan struct{}), make(chan struct{})
	hold := sync.OnceFunc(func() { close(held); <-proceed })
	release := sync.OnceFunc(func() { close(proceed) })
	defer release()
	u.proxy("us", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if isWriteTo("/configmaps/first")(r) {
			hold()
		}
		next.ServeHTTP(w, r)
	})
	u.files(app("us"), configMap("first", "a: b"))
	first := u.start("apply")
	select {
	case <-held:
	case <-time.After(time.Minute):
		t.Fatalf("nothing was written: %s", first)
	}

	u.actAs("us", u.cluster("us").NewAdmin())
	u.files(app("us"), configMap("second", "a: b"))
	second := u.start("apply", "--prune")
	eventually(t, "the second run has read the record", func() bool {
		sent, err := u.cluster("us").Requests(u.accounts["us"].Name)
		must(t, err)
		return len(sent) > 4
	})
	u.wantExists("us", "configmap/second", false)
	release()
	first.wantExit(0)
	second.wantExit(0)
	u.wantExists("us", "configmap/first", false)
	u.wantExists("us", "configmap/second", true)
}

func TestAUIDCatchesAContextThatLeadsElsewhere(t *testing.T) {
	u := newUser(t)
	uid := u.field("us", "namespace/kube-system", ".metadata.uid")
	u.files(federation(""), ours("Cluster", "us", "uid: "+uid), namespace, configMap("settings", "a: b"))
	u.fed(0, "apply")

	u.setContext("us", u.accounts["eu"].Config)
	u.wantNoWrite(func() {
		u.fed(1, "apply", "--adopt").says(uid)
		u.fed(1, "delete", "--yes").says(uid)
		u.fed(1, "status").says(uid)
		u.fed(2, "diff").says(uid)
	})
}

func TestTheRecordsClusterNameCatchesAContextThatLeadsElsewhere(t *testing.T) {
	u := newUser(t)
	u.files(app("us"), configMap("settings", "a: b"))
	u.fed(0, "apply")

	u.files(federation(""), ours("Cluster", "america", "context: us"), namespace)
	u.wantNoWrite(func() {
		u.fed(1, "apply", "--prune").says("america", `"us"`, "formerly")
		u.fed(1, "apply", "--adopt")
		u.fed(1, "delete", "--yes")
	})
	u.files(federation(""), ours("Cluster", "america", "context: us, formerly: [us]"), namespace)
	u.fed(0, "apply")
	u.wantField("us", recordObject, ".data.cluster", "america")
	u.json(0, "apply", "--prune").has("america", "configmap/settings", "deleted")
}

func TestEveryApplyMentionsAClusterThatLeftTheFiles(t *testing.T) {
	u := newUser(t)
	u.files(app("us", "eu"), configMap("settings", "a: b"))
	u.fed(0, "apply")

	u.files(app("us"), configMap("settings", "a: b"))
	sent := u.requests("eu", func() {
		u.fed(0, "apply", "--prune").says("--forget eu", "delete")
		u.wantNoWrite(func() { u.fed(0, "apply").says("--forget eu") }, "us")
		u.fed(0, "apply", "--forget", "eu")
		u.fed(0, "apply").omits("--forget")
	})
	want(t, "requests to the cluster that left", len(sent), 0)

	u.write("fed.yaml", "not: [yaml")
	u.json(0, "delete", "--name", "app", "-n", "$NS", "--contexts", "eu", "--yes").has("eu", "configmap/settings", "deleted")
	u.wantExists("us", "configmap/settings", true)
}

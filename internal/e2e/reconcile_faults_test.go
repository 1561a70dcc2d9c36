package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/kubectl-fed/kubectl-fed/internal/testfleet"
)

// line is the way to a cluster, which a test can cut.
type line struct {
	cut   atomic.Bool
	proxy *testfleet.Proxy
}

func (u *user) lineTo(cluster string) *line {
	l := &line{}
	l.proxy = u.proxy(cluster, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if l.cut.Load() {
			panic(http.ErrAbortHandler)
		}
		next.ServeHTTP(w, r)
	})
	return l
}

func (l *line) set(cut bool) {
	if l.cut.Store(cut); cut {
		l.proxy.CutConnections()
	}
}

func (p *process) kill() {
	p.u.t.Helper()
	must(p.u.t, p.cmd.Process.Kill())
	p.exit()
}

// wantRepaired deletes the ConfigMap settings, and waits until it is back with a value.
func (u *user) wantRepaired(cluster, value string) {
	u.t.Helper()
	u.kubectl(cluster, "delete", "configmap/settings")
	u.awaitField(cluster, "configmap/settings", ".data.a", value)
}

func failover(total int) string {
	return deployment("web", "", "") + "\n---\n" + ours("Schedule", "web", fmt.Sprintf("resources: [{kind: Deployment}], total: %d, mode: Adaptive, failoverAfter: 3s", total))
}

func TestReconcileRetriesWhatMayPass(t *testing.T) {
	u := newUser(t)
	var refusing atomic.Bool
	refusing.Store(true)
	u.refuse("us", http.StatusServiceUnavailable, func(r *http.Request) bool {
		return refusing.Load() && r.Method == http.MethodPatch && strings.HasSuffix(r.URL.Path, "/settings")
	})
	u.files(app("us"), configMap("settings", "a: one"))
	p := u.reconcile().logs("waiting for clusters", 2)
	refusing.Store(false)
	p.logs("the revision is applied", 1).says("app=app revision=" + u.history()[0].ID)
	u.wantStory("succeeded us")
}

func TestReconcileConvergesOnceAClusterOfAWaveIsBack(t *testing.T) {
	u := newUser(t)
	eu := u.lineTo("eu")
	files := func(value string) {
		u.files(inWaves("onFailure: Rollback, waves: [{name: first, clusters: {names: [us, eu]}}]"), configMap("settings", "a: "+value))
	}
	files("one")
	p := u.reconcile("--interval", "500ms")
	eu.set(true)
	files("two")
	p.logs("waiting for clusters", 6)
	u.wantField("us", "configmap/settings", ".data.a", "one")
	eu.set(false)
	u.awaitField("ap", "configmap/settings", ".data.a", "two")
}

func TestReconcileStartedWithTheCanaryDownKeepsTheOthers(t *testing.T) {
	u := newUser(t)
	u.files(inWaves(canaryWave("")), configMap("settings", "a: one"), secret("db", "password: one"), failover(6))
	u.fed(0, "apply")
	u.lineTo("us").set(true)
	u.files(inWaves(canaryWave("")), configMap("settings", "a: two"), secret("db", "password: two"), failover(6))
	u.reconcile()
	u.awaitField("eu", "deployment/web", ".spec.replicas", "3")
	u.kubectl("eu", "delete", "secret/db")
	u.wantRepaired("eu", "one")
	u.awaitField("eu", "secret/db", ".data.password", "b25l")
}

func TestReconcileRestartedAfterAFailedCanaryDoesNotTryAgain(t *testing.T) {
	u := newUser(t)
	files := func(value, container string) {
		u.files(inWaves("timeout: 4s, onFailure: Rollback, "+canaryWave("")), configMap("settings", "a: "+value), deployment("web", "replicas: 0", ""), deployment("new", "", container))
	}
	files("one", "")
	u.fed(0, "apply", "--timeout=1m")
	files("two", tooBig)
	u.start("reconcile").logs("is not tried again", 1).kill()
	u.wantNoWrite(func() { u.reconcile().says("is not tried again") })
	u.wantRepaired("us", "one")
	u.wantRepaired("ap", "one")
}

func TestReconcileRepairsPrunesAndFailsOverDuringASoak(t *testing.T) {
	u := newUser(t)
	ap := u.lineTo("ap")
	waves := func(soak string) string {
		return inWaves("waves: [{name: first, clusters: {names: [us]}}, {name: second, clusters: {names: [eu]}" + soak + "}]")
	}
	u.files(waves(""), configMap("settings", "a: one"), configMap("old", "a: b"), failover(6))
	p := u.reconcile("--prune")
	u.files(waves(", soak: 1h"), configMap("settings", "a: two"), failover(6))
	p.logs("soaking", 1)
	u.wantExists("us", "configmap/old", false)
	u.wantRepaired("us", "two")
	u.wantRepaired("ap", "one")
	ap.set(true)
	u.awaitField("eu", "deployment/web", ".spec.replicas", "3")
	u.awaitField("us", "deployment/web", ".spec.replicas", "3")
	u.wantRepaired("eu", "two")
}

func TestReconcileGoesOnWhenTheCanaryIsScaledDuringItsSoak(t *testing.T) {
	u := newUser(t)
	u.files(inWaves(canaryWave("soak: 4s")), failover(6))
	p := u.start("reconcile").logs("soaking", 1)
	u.kubectl("us", "scale", "deployment/web", "--replicas=1")
	p.logs("the revision is applied", 1)
	u.awaitField("us", "deployment/web", ".spec.replicas", "2")
	p.kill()
}

func TestReconcileMovesReplicasOnlyOnceTheyAreAvailable(t *testing.T) {
	u := newUser(t)
	files := func(to string) {
		u.files(app("us", "eu"), deployment("web", "minReadySeconds: 4", ""),
			ours("Schedule", "web", "resources: [{kind: Deployment}], total: 3, shares: [{clusters: {names: ["+to+"]}}, {weight: 0}]"))
	}
	files("us")
	u.reconcile()
	u.awaitField("us", "deployment/web", ".status.availableReplicas", "3")
	files("eu")
	eventually(t, "the replicas have left us", func() bool { return u.field("us", "deployment/web", ".spec.replicas") != "3" })
	want(t, "whether any is available on eu by then", u.field("eu", "deployment/web", ".status.availableReplicas") != "", true)
	u.awaitField("us", "deployment/web", ".spec.replicas", "0")
	u.wantField("eu", "deployment/web", ".status.availableReplicas", "3")
}

func TestReconcileFinishesAPruneThatAFinalizerHeldUp(t *testing.T) {
	u := newUser(t)
	u.files(app("us"), configMap("settings", ""), configMap("old", "a: b"), withMetadata(deployment("slow", "replicas: 0", ""), "finalizers: [example.com/hold]"))
	p := u.reconcile("--prune")
	u.files(app("us"), configMap("settings", ""))
	p.logs("waiting for objects to go", 1)
	want(t, "how often it was applied", strings.Count(p.printed(), "the revision is applied"), 1)
	u.kubectl("us", "patch", "deployment/slow", "--type=merge", "-p", `{"metadata": {"finalizers": null}}`)
	p.logs("the revision is applied", 2)
	u.wantExists("us", "configmap/old", false)
}

func TestReconcileDoesNotFailOverWhenAllComeBackAtOnce(t *testing.T) {
	u := newUser(t)
	us, eu, ap := u.lineTo("us"), u.lineTo("eu"), u.lineTo("ap")
	u.files(app("us", "eu", "ap"), failover(3))
	p := u.reconcile("--wait")
	u.wantNoWrite(func() {
		us.set(true)
		eu.set(true)
		p.logs("the cluster is down", 2)
		ap.set(true)
		p.logs("the cluster is down", 3)
		time.Sleep(4 * time.Second)
		for _, l := range []*line{us, eu, ap} {
			l.set(false)
		}
		p.logs("the cluster is back", 3)
		time.Sleep(2 * time.Second)
	})
}

func TestReconcileSeesASwappedLinkAndANewKubeconfig(t *testing.T) {
	u := newUser(t)
	checkOut := func(value string) {
		u.write("commits/"+value+"/app/fed.yaml", app("us"), configMap("settings", "a: "+value))
		must(t, os.MkdirAll(filepath.Join(u.dir, "git"), 0o700))
		must(t, os.Symlink("../commits/"+value, filepath.Join(u.dir, "git/next")))
		must(t, os.Rename(filepath.Join(u.dir, "git/next"), filepath.Join(u.dir, "git/current")))
	}
	checkOut("one")
	old := u.lineTo("us")
	p := u.reconcile("-f", "git/current/app/fed.yaml", "--interval", "1h")
	for _, value := range []string{"two", "three"} {
		checkOut(value)
		u.awaitField("us", "configmap/settings", ".data.a", value)
	}
	old.set(true)
	p.logs("the cluster is down", 1)
	u.setContext("us", u.accounts["us"].Config)
	p.logs("the cluster is back", 1)
	u.wantRepaired("us", "three")
}

func TestReconcileRefusesAPipe(t *testing.T) {
	u := newUser(t)
	must(t, makePipe(filepath.Join(u.dir, "pipe")))
	u.fed(2, "reconcile", "-f", "pipe").says("is a pipe")
}

func TestReconcileLeavesARollbackUntilTheFilesChange(t *testing.T) {
	u := newUser(t)
	files := func(value string) { u.files(app("us"), configMap("settings", "a: "+value)) }
	files("one")
	u.fed(0, "apply")
	files("two")
	first := u.start("reconcile").logs("the revision is applied", 1)
	u.fed(0, "rollback")
	first.logs("was rolled back", 1).kill()
	u.wantField("us", "configmap/settings", ".data.a", "one")
	u.reconcile().says("was rolled back")
	u.wantRepaired("us", "one")
	files("three")
	u.awaitField("us", "configmap/settings", ".data.a", "three")
}

func TestReconcileBacksOffFromAFightAndNamesTheOtherWriter(t *testing.T) {
	u := newUser(t)
	u.files(app("us"), configMap("settings", "a: one"))
	p := u.reconcile()
	eventually(t, "it backs off", func() bool {
		u.kubectl("us", "patch", "configmap/settings", "--field-manager=rival", "-p", "data: {a: theirs}")
		return strings.Contains(p.printed(), "writer=rival")
	})
	u.awaitField("us", "configmap/settings", ".data.a", "one")
}

func TestReconcileStandbyGoesOnWithARollout(t *testing.T) {
	u := newUser(t)
	u.colleague("ap", "apply", namespace)
	u.files(inWaves(canaryWave("soak: 3s")), configMap("settings", "a: one"))
	args := []string{"reconcile", "--leader-elect", "--leader-elect-context", "ap", "--leader-elect-namespace", "$NS"}
	leader := u.start(args...).logs("msg=leading", 1)
	standby := u.start(args...).logs("standing by", 1)
	leader.logs("soaking", 1).kill()
	standby.omits("applying").logs("the revision is applied", 1)
	u.wantField("eu", "configmap/settings", ".data.a", "one")
	must(t, standby.cmd.Process.Signal(syscall.SIGTERM))
	standby.wantExit(0)
	u.wantField("ap", "lease/kubectl-fed.app", ".spec.holderIdentity", "")
}

func TestReconcileKeepsManyApps(t *testing.T) {
	u := company(t)
	u.appIn("a", needsPlatform, widget("first", "size: 1"), configMap("settings", "a: one"))
	p := u.reconcile("--apps", "apps", "-f", "clusters.yaml", "--prune").logs("the revision is applied", 2).omits("level=ERROR")
	uid := u.field("eu", "configmap/settings", ".metadata.uid")
	u.appIn("b", needsPlatform, configMap("settings", "a: one"))
	u.appIn("a", needsPlatform, widget("first", "size: 1"))
	p.logs("handed over to the app b", 2)
	u.wantField("eu", "configmap/settings", ".metadata.uid", uid)
	u.wantRepaired("eu", "one")
}

package e2e

import (
	"strings"
	"syscall"
	"testing"
	"time"
)

const imagePath = ".spec.template.spec.containers[0].image"

// wantRestored deletes the ConfigMap settings, and checks what the reconciler puts back.
func (u *user) wantRestored(cluster, key, value string) {
	u.t.Helper()
	u.remove(cluster, "configmap/settings")
	soon(u.t, "the ConfigMap is repaired", func() bool { return u.exists(cluster, "configmap/settings") })
	u.wantSetting(key, value, cluster)
}

// settled waits until the reconciler has said, that many times in all, how a try of the files ended.
func (p *process) settled(times int) *process {
	p.u.t.Helper()
	return p.logs(`msg="the revision`, times)
}

// wantObjectsLeftAlone checks that the reconciler changes no object during act, nor in several resyncs after it.
func (u *user) wantObjectsLeftAlone(cluster string, act func()) {
	u.t.Helper()
	changes := u.changes(cluster, func() {
		act()
		time.Sleep(2 * time.Second)
	})
	if len(changes) > 0 {
		u.t.Errorf("%s got %d changes, want none; the first: %+v", cluster, len(changes), changes[0])
	}
}

func (p *process) terminate() {
	p.u.t.Helper()
	must(p.u.t, p.cmd.Process.Signal(syscall.SIGTERM))
	p.wantExit(0)
}

func TestReconcileDoesNotRepairTowardAReleaseWhoseHookFailed(t *testing.T) {
	u := newUser(t)
	u.chart(valueMap(), secret("login", `password: "{{ .Values.password }}"`), asHook(barePod("migrate"), "pre-upgrade"))
	u.useChart("v: one, password: old", "us")
	p := u.reconcile("--interval", "300ms")
	u.useChart("v: two, password: new", "us")
	u.endPod("migrate", "Failed")
	p.logs("the revision failed", 1)

	staysAtWhatItRuns := func() {
		u.wantRestored("us", "v", "one")
		u.wantPassword("old", "us")
		u.remove("us", "secret/login")
		soon(t, "the Secret is repaired", func() bool { return u.exists("us", "secret/login") })
		u.wantPassword("old", "us")
	}
	staysAtWhatItRuns()
	p.terminate()
	u.reconcile("--interval", "300ms")
	staysAtWhatItRuns()
}

func TestReconcileRepairsAndLetsARollbackInAfterAStageHasFailed(t *testing.T) {
	u := newUser(t)
	files := func(version, container string) {
		first := withMetadata(webRelease(version, container), `annotations: {kubectl-fed.dev/stage: "-1"}`)
		u.files(app("us"), first, configMap("settings", "v: "+version), secret("login", "password: "+version))
	}
	files("one", "")
	u.fed(0, "apply")
	files("two", tooBig)
	u.reconcile("--timeout=2s").terminate()
	// The default timeout is long, so a repair that waited for the stage would hold up all that follows.
	u.reconcile("--interval", "300ms")

	u.wantRestored("us", "v", "one")
	u.wantPassword("one", "us")
	u.remove("us", "deployment/web")
	soon(t, "the first stage is repaired", func() bool { return u.exists("us", "deployment/web") })
	u.wantRestored("us", "v", "one")

	u.fed(0, "rollback", "--wait")
	u.wantRelease("us", "one")
	u.wantRestored("us", "v", "one")
	u.wantPassword("one", "us")
}

func TestReconcileHeedsAnIgnoreThatWritesNoObject(t *testing.T) {
	u := newUser(t)
	objects := []string{app("us"), deployment("web", "replicas: 1", ""), configMap("settings", "v: one")}
	u.files(objects...)
	p := u.reconcile("--interval", "300ms")
	u.files(append(objects, ours("Override", "scaled", "resources: [{kind: Deployment}], ignore: [/spec/replicas]"))...)
	p.settled(2)

	u.wantObjectsLeftAlone("us", func() { u.kubectl("us", "scale", "deployment/web", "--replicas=2") })
	u.wantRestored("us", "v", "one")
	u.wantField("us", "deployment/web", ".spec.replicas", "2")
}

func TestReconcileHeedsAnAbsentThatWritesNoObject(t *testing.T) {
	u := newUser(t)
	objects := []string{app("us"), configMap("settings", "v: one")}
	u.files(objects...)
	p := u.reconcile("--interval", "300ms")
	u.files(append(objects, ours("Override", "quiet", "resources: [{kind: ConfigMap}], absent: [/data/debug]"))...)
	p.settled(2)

	u.kubectl("us", "patch", "configmap/settings", "-p", "data: {debug: loud}")
	soon(t, "the field is removed", func() bool { return u.field("us", "configmap/settings", ".data.debug") == "" })
}

func TestResumingAfterAHotFixThatIsInTheFilesChangesNothing(t *testing.T) {
	u := newUser(t)
	u.files(app("us", "eu"), webRelease("bad", ""), configMap("settings", "v: one"))
	p := u.reconcile("--interval", "300ms")
	u.fed(0, "suspend", "--clusters", "eu", "--reason", "it crashes")
	u.kubectl("eu", "set", "image", "deployment/web", "main=registry.example/web:fixed")
	u.files(app("us", "eu"), webRelease("fixed", ""), configMap("settings", "v: one"))
	u.awaitField("us", "deployment/web", imagePath, "registry.example/web:fixed")
	p.settled(2)
	generation := u.field("eu", "deployment/web", ".metadata.generation")

	u.fed(0, "resume", "--clusters", "eu")
	u.wantRestored("eu", "v", "one")
	eventually(t, "the cluster is in sync", func() bool { return u.start("status", "--check").exit() == 0 })
	u.wantRelease("eu", "fixed")
	u.wantField("eu", "deployment/web", ".metadata.generation", generation)
}

func TestARollbackHoldsThroughEditsThatGiveTheAppNothingNew(t *testing.T) {
	u := newUser(t)
	files := func(version, fleet string) {
		u.files(federation(""), fleet, namespace, configMap("settings", "v: "+version))
	}
	fleet := clusters("us", "eu")
	files("good", fleet)
	u.fed(0, "apply")
	files("bad", fleet)
	p := u.reconcile("--interval", "300ms")
	u.fed(0, "rollback")
	p.settled(2)

	relabelled := strings.Replace(fleet, "region: eu", "region: eu, team: blue", 1)
	u.wantObjectsLeftAlone("us", func() { files("bad", relabelled) })
	u.wantSetting("v", "good", "us", "eu")
	p.terminate()
	u.reconcile("--interval", "300ms")
	u.wantRestored("eu", "v", "good")
	u.wantSetting("v", "good", "us")

	files("mended", relabelled)
	u.awaitField("us", "configmap/settings", ".data.v", "mended")
	u.awaitField("eu", "configmap/settings", ".data.v", "mended")
}

func TestARollbackHoldsAgainstTheSameVariableButNotAgainstANewOne(t *testing.T) {
	u := newUser(t)
	u.taggedOn("", "us")
	u.fed(0, "apply", "--set", "tag=1")
	u.fed(0, "apply", "--set", "tag=2")
	u.fed(0, "rollback")

	same := u.reconcile("--set", "tag=2")
	u.wantRestored("us", "tag", "1")
	same.terminate()

	u.reconcile("--set", "tag=3")
	soon(t, "the new value is applied", func() bool { return u.field("us", "configmap/settings", ".data.tag") == "3" })
}

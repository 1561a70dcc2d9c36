package e2e

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// inWaves is a federation on three clusters, with a rollout.
func inWaves(rollout string) string {
	return strings.Join([]string{federation("rollout: {" + rollout + "}"), clusters("us", "eu", "ap"), namespace}, "\n---\n")
}

func canaryWave(fields string) string {
	return "waves: [{name: canary, clusters: {names: [us]}, " + fields + "}]"
}

// webRelease is a Deployment whose pods carry a version.
func webRelease(version, container string) string {
	return strings.Replace(deployment("web", "", container), "web:1", "web:"+version, 1)
}

func (u *user) wantRelease(cluster, version string) {
	u.t.Helper()
	u.wantField(cluster, "deployment/web", ".spec.template.spec.containers[0].image", "registry.example/web:"+version)
}

func (p *process) awaitLine(text string) *process {
	p.u.t.Helper()
	eventually(p.u.t, "the run says "+text, func() bool { return strings.Contains(p.stderr.String(), text) })
	return p
}

// statusWidgets is widgets with a status that only a controller, here the test, can write.
func statusWidgets() string {
	return strings.ReplaceAll(widgets("Namespaced"), "served: true,", "served: true, subresources: {status: {}},")
}

func (u *user) setWidgetStatus(cluster, status string) {
	u.t.Helper()
	u.kubectl(cluster, "patch", "widgets.$NS.example.com/w", "--subresource=status", "--type=merge", "-p", "status: {"+status+"}")
}

func TestWavesGoInOrderAndResumeWithoutAWrite(t *testing.T) {
	u := newUser(t)
	u.files(inWaves(canaryWave("soak: 2s")), webRelease("1", ""))
	u.wantNoWrite(func() {
		u.fed(2, "apply", "--until-wave", "canry").says(`did you mean "canary"?`)
		u.json(0, "apply", "--until-wave", "canary").says("soaking for 2s").
			has("us", "deployment/web", "created", "Ready").has("eu", "deployment/web", "skipped")
	}, "eu", "ap")
	u.wantNoWrite(func() { u.fed(0, "apply").says("wave canary: passed", "wave rest: passed").omits("soaking") }, "us")
	u.wantRelease("ap", "1")
	u.wantNoWrite(func() { u.json(0, "apply").all("unchanged") })
}

func TestAStaleReadyNeverOpensTheGate(t *testing.T) {
	u := newUser(t)
	release := func(size string) {
		u.files(inWaves(canaryWave("")), statusWidgets(), widget("w", "size: "+size), place("Widget", "w", "us"), configMap("c", "size: '"+size+"'"))
	}
	release("1")
	u.fed(1, "apply", "--timeout=2s")
	u.setWidgetStatus("us", "observedGeneration: 1, conditions: [{type: Ready, status: 'True'}]")
	u.fed(0, "apply")

	release("2")
	u.wantNoWrite(func() {
		u.fed(1, "apply", "--timeout=1s").says("wave canary: failed on us")
		u.setWidgetStatus("us", "observedGeneration: null, conditions: [{type: Ready, status: 'True', observedGeneration: 1}]")
		u.fed(1, "apply", "--timeout=1s").says("wave canary: failed on us")
	}, "eu", "ap")
	u.setWidgetStatus("us", "conditions: [{type: Ready, status: 'True', observedGeneration: 2}]")
	u.json(0, "apply").has("eu", "configmap/c", "configured")
}

func TestASoakThatIsCutShortOrFailsIsNotSkipped(t *testing.T) {
	u := newUser(t)
	u.files(inWaves(canaryWave("soak: 5m")), webRelease("1", ""), configMap("c", "a: b"))
	u.wantNoWrite(func() {
		killed := u.start("apply").awaitLine("soaking")
		must(t, killed.cmd.Process.Kill())
		killed.exit()
		u.breakLock("us")

		resumed := u.start("apply").awaitLine("soaking")
		u.kubectl("us", "patch", "deployment/web", "-p", "spec: {template: {spec: {nodeSelector: {no-such: node}}}}")
		resumed.wantExit(1).says("during the soak, deployment/web")
	}, "eu", "ap")
	u.kubectl("us", "patch", "deployment/web", "-p", "spec: {template: {spec: {nodeSelector: null}}}")

	u.files(inWaves(canaryWave("soak: 1s")), webRelease("1", ""), configMap("c", "a: b"))
	u.fed(0, "apply").says("soaking")
	u.wantNoWrite(func() { u.fed(0, "apply").omits("soaking") })
}

func TestMaxConcurrentLimitsTheClustersInFlight(t *testing.T) {
	u := newUser(t)
	u.files(inWaves("waves: [{name: all, maxConcurrent: 25%}]"), configMap("c", "a: b"))
	var inFlight, overlaps atomic.Int64
	for _, name := range []string{"us", "eu", "ap"} {
		u.proxy(name, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if isWriteTo("/configmaps/c")(r) {
				overlaps.Add(inFlight.Add(1) - 1)
				time.Sleep(500 * time.Millisecond)
				inFlight.Add(-1)
			}
			next.ServeHTTP(w, r)
		})
	}
	u.json(0, "apply").all("created")
	want(t, "the number of overlapping writes", overlaps.Load(), 0)
}

func TestMaxFailuresAndNoPruneUntilAllHasSucceeded(t *testing.T) {
	u := newUser(t)
	release := func(maxFailures, document string) {
		u.files(inWaves("waves: [{name: first, clusters: {names: [us, eu]}, maxConcurrent: 1, maxFailures: "+maxFailures+"}]"), document)
	}
	release("0", configMap("old", "a: b"))
	u.fed(0, "apply")

	release("0", configMap("new", "a: b"))
	u.refuse("us", http.StatusForbidden, isWriteTo("/configmaps/new"))
	u.wantNoWrite(func() {
		u.json(1, "apply", "--prune").has("eu", "configmap/new", "skipped").says("wave first: failed on us: configmap/new")
	}, "eu", "ap")

	release("1", configMap("new", "a: b"))
	u.json(1, "apply", "--prune").has("ap", "configmap/new", "created").has("eu", "configmap/old", "stale").
		says("nothing is pruned until the whole rollout has succeeded")
	u.actAs("us", u.accounts["us"])
	u.json(0, "apply", "--prune", "--until-wave=first").has("us", "configmap/old", "stale")
	for _, name := range []string{"us", "eu", "ap"} {
		u.wantExists(name, "configmap/old", true)
	}
	u.json(0, "apply", "--prune").has("us", "configmap/old", "deleted").has("ap", "configmap/old", "deleted")
}

package e2e

import (
	"strings"
	"testing"
)

func TestASuspendedClusterIsLeftAlone(t *testing.T) {
	u := newUser(t)
	u.files(app("us", "eu"), configMap("settings", "a: one"), configMap("mover", ""), place("ConfigMap", "mover", "us"))
	u.fed(1, "suspend", "--clusters", "eu", "--reason", "early").says("there is no record")
	u.fed(0, "apply")
	u.files(app("us", "eu"), configMap("settings", "a: two"), configMap("mover", ""), place("ConfigMap", "mover", "us"))
	u.fed(0, "apply")
	u.fed(2, "suspend", "--reason", "all").says("needs --clusters")
	u.fed(2, "suspend", "--clusters", "eu").says("needs a --reason")
	u.write("bare.yaml", federation(""), clusters("us", "eu"))
	u.fed(0, "suspend", "-f", "bare.yaml", "--clusters", "eu", "--reason", "disk \x1b[2Jswap").says("eu suspended by").omits("\x1b")

	u.files(app("us", "eu"), configMap("settings", "a: three"), configMap("mover", ""), place("ConfigMap", "mover", "eu"))
	u.wantNoWrite(func() {
		u.fed(1, "diff").says("warning: eu: left alone", "swap")
		applied := u.json(1, "apply", "--prune", "--preflight").has("eu", "configmap/settings", "skipped").has("us", "configmap/settings", "configured")
		applied.has("us", "configmap/mover", "stale").says("because eu is suspended")
		want(t, "eu is suspended and has no error", applied.cluster("eu").Suspension != nil && applied.cluster("eu").Error == "", true)
		u.fed(1, "apply").says("eu SUSPENDED: 3 skipped").omits("FAILED")
		u.fed(1, "delete", "--yes", "--clusters", "eu").says("left alone")
		u.fed(0, "status", "--problems").says("eu (cluster) suspended by").omits("namespace/")
		u.fed(0, "list").says("app -n $NS on eu: suspended by")
	}, "eu")

	u.fed(0, "rollback", "--clusters", "eu").says("it stays suspended")
	u.wantField("eu", "configmap/settings", ".data.a", "one")
	u.fed(1, "apply")
	u.fed(0, "resume", "--clusters", "*").says("us: it was not suspended")
	u.json(0, "apply", "--prune").has("eu", "configmap/settings", "configured").has("us", "configmap/mover", "deleted")
	u.fed(0, "status", "--problems").says("No problems on 2 clusters")
}

func TestSuspendingDuringASoak(t *testing.T) {
	u := newUser(t)
	u.files(inWaves(canaryWave("soak: 10m")), configMap("settings", "a: one"))
	run := u.start("apply").awaitLine("soaking")
	u.fed(0, "suspend", "--clusters", "us", "--reason", "paged")
	run.wantExit(1).says("wave canary: proves nothing", "us SUSPENDED").omits("FAILED")
	u.wantExists("eu", "namespace/$NS", false)
	want(t, "the suspension outlasts the run", u.json(0, "status", "--clusters", "us").cluster("us").Suspension != nil, true)
}

func TestASuspendedClusterFailsNoWave(t *testing.T) {
	u := newUser(t)
	waves := inWaves("waves: [{name: canary, clusters: {names: [us, eu]}}, {name: last, clusters: {names: [ap]}}]")
	u.files(waves, configMap("settings", "a: one"))
	u.fed(0, "apply")
	u.fed(0, "suspend", "--clusters", "eu", "--reason", "paged")
	u.files(waves, configMap("settings", "a: two"))
	u.fed(1, "apply", "--wave", "canary").says("wave canary: passed")
	u.json(0, "apply", "--wave", "last").has("ap", "configmap/settings", "configured")
	u.fed(0, "suspend", "--clusters", "us", "--reason", "paged")
	u.fed(2, "apply", "--wave", "last").says("proves nothing")
}

func TestRestartGoesInWavesAndIsNoDrift(t *testing.T) {
	u := newUser(t)
	u.files(inWaves(canaryWave("")), deployment("web", "", ""), configMap("settings", ""))
	u.fed(0, "apply")
	deployer := u.cluster("us").NewUser()
	u.colleague("us", "apply", u.fed(0, "rbac", "--clusters", "us", "--user", deployer.Name).stdout.String())
	u.actAs("us", deployer)
	u.fed(0, "suspend", "--clusters", "ap", "--reason", "paged")
	u.fed(2, "restart", "configmap/settings").says("cannot be restarted")
	u.wantNoWrite(func() {
		u.fed(1, "restart", "deploy/web").says("wave canary: passed", "deployment/web restarted us, eu", "ap SUSPENDED")
	}, "ap")
	u.fed(0, "resume", "--clusters", "ap")
	u.wantNoWrite(func() {
		u.json(0, "status", "--check").all("InSync")
		u.json(0, "apply").all("unchanged")
	})
	u.wantField("us", "deployment/web", ".metadata.generation", "2")
}

func TestProblemsNameAPodAndItsWarning(t *testing.T) {
	u := newUser(t)
	u.files(app("us"), deployment("web", "", tooBig), configMap("settings", ""))
	u.fed(0, "apply")
	eventually(t, "the scheduler warns", func() bool { return strings.Contains(u.fed(0, "status", "--problems").printed(), "FailedScheduling") })
	pod := u.kubectl("us", "get", "pods", "-o", "name")
	u.fed(0, "status", "--problems").says("1 pod unschedulable", pod+" on us: FailedScheduling").omits("configmap")
}

func TestMessagesSayWhatIsSo(t *testing.T) {
	u := newUser(t)
	// The files take the clusters for older than they are, so that only the servers can object.
	older := strings.ReplaceAll(app("us", "eu"), "spec: {namespace: $NS}", "spec: {namespace: $NS, kubeVersion: v1.24.0}")
	u.files(older, configMap("settings", ""), "{apiVersion: batch/v1beta1, kind: CronJob, metadata: {name: old}}")
	u.fed(1, "apply").says("has removed that API").omits("CRD")

	u.files(federation(""), clusters("us"), ours("Cluster", "eu", "namespace: $NS, drain: true"), namespace, configMap("settings", ""))
	u.fed(0, "apply").says("its cluster is drained").omits("no longer in the files")
	u.fed(0, "status").says("its cluster is drained").omits("no longer in the files")

	viewer := u.cluster("us").NewUser()
	u.colleague("us", "apply", u.fed(0, "rbac", "--clusters", "us", "--role", "viewer", "--user", viewer.Name).stdout.String())
	u.actAs("us", viewer)
	u.fed(1, "delete", "--yes", "--clusters", "us").says("us FAILED: 2 not removed").omits(" 2 stale")
}

func TestAHealthyClusterThatIsRolledBackHasNotFailed(t *testing.T) {
	u := newUser(t)
	u.files(inWaves("onFailure: Rollback, waves: [{name: canary, clusters: {names: [us, eu]}}]"), configMap("settings", ""),
		deployment("web", "", tooBig), place("Deployment", "web", "eu"))
	u.fed(1, "apply", "--timeout", "3s").says("us rolled back with its wave", "eu FAILED").omits("us FAILED")
}

func TestNoReplicaLeavesForASuspendedCluster(t *testing.T) {
	u := newUser(t)
	split := ours("Schedule", "web", "resources: [{kind: Deployment, name: web}], total: 4")
	u.files(app("us", "eu"), deployment("web", "", ""), split)
	u.fed(0, "apply", "--wait")
	u.fed(0, "suspend", "--clusters", "eu", "--reason", "paged")
	u.kubectl("eu", "scale", "deployment/web", "--replicas", "4")
	u.kubectl("eu", "rollout", "status", "deployment/web")
	u.files(federation(""), ours("Cluster", "us", "namespace: $NS, drain: true"), clusters("eu"), namespace, deployment("web", "", ""), split)
	u.fed(1, "apply", "--wait", "--timeout", "2s")
	u.wantField("us", "deployment/web", ".spec.replicas", "2")
}

func TestTheCommentOnManyAppsNamesASuspendedOne(t *testing.T) {
	u := company(t)
	u.appIn("shop", needsPlatform, configMap("settings", "a: b"))
	u.apps(0, "apply")
	u.fed(0, "suspend", "-f", "apps/shop/fed.yaml", "-f", "clusters.yaml", "--clusters", "eu", "--reason", "paged")
	u.apps(0, "diff", "-o", "markdown").omits("No change").says("suspended apps left out on 1", "eu: shop: left alone, because it is suspended by")
}

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/kubectl-fed/kubectl-fed/internal/testfleet"
)

func webSchedule(total int, fields string) string {
	return ours("Schedule", "web", fmt.Sprintf("resources: [{kind: Deployment, name: web}], total: %d, %s", total, fields))
}

const adaptiveMode = "mode: Adaptive, unschedulableAfter: 2s"

// allowPods gives the user's namespace a quota.
func (u *user) allowPods(cluster string, pods int) {
	u.t.Helper()
	u.colleague(cluster, "apply --server-side", namespace, fmt.Sprintf("{apiVersion: v1, kind: ResourceQuota, metadata: {name: room}, spec: {hard: {pods: %d}}}", pods))
	eventually(u.t, "the quota is in force", func() bool { return u.field(cluster, "quota/room", ".status.hard.pods") == fmt.Sprint(pods) })
}

// wantSplit checks deployment/web's replicas, given as in "us=8 eu=12".
func (u *user) wantSplit(split string) {
	u.t.Helper()
	for part := range strings.FieldsSeq(split) {
		cluster, replicas, _ := strings.Cut(part, "=")
		u.wantField(cluster, "deployment/web", ".spec.replicas", replicas)
	}
}

func (u *user) wantAtRest() {
	u.t.Helper()
	u.wantEmptyDiff()
	u.wantNoWrite(func() {
		u.json(0, "status", "--check").all("InSync")
		u.json(0, "apply").all("unchanged")
		u.json(0, "apply", "--wait").all("unchanged")
	})
}

// cutOff makes a cluster unreachable for the user alone.
func (u *user) cutOff(cluster string) { u.t.Helper(); u.proxy(cluster, nil).Close() }

func TestReplicasThatAQuotaRefusesMoveAndComeBackOnlyWithRebalance(t *testing.T) {
	u := newUser(t)
	u.allowPods("us", 8)
	u.files(app("us", "eu"), webRelease("1", ""), webSchedule(20, adaptiveMode))
	u.fed(0, "apply", "--wait", "--timeout=1m").says("adapted to 8", "adapted to 12")
	u.wantSplit("us=8 eu=12")
	u.wantAtRest()

	u.allowPods("us", 20)
	u.wantNoWrite(func() { u.fed(0, "apply", "--wait") })
	u.files(app("us", "eu"), webRelease("1", ""), webSchedule(20, adaptiveMode+", rebalance: true"))
	u.keepingReady(20, func() { u.fed(0, "apply", "--wait", "--timeout=1m").omits("adapted") })
	u.wantSplit("us=10 eu=10")
	u.wantAtRest()
}

func TestReplicasThatTheSchedulerRefusesMoveAndComeBack(t *testing.T) {
	needServers(t)
	t.Parallel()
	u := userOf(t, ownFleet(t, "us", "eu"))
	must(t, u.cluster("eu").AddNode("node-1", 8))
	u.files(app("us", "eu"), webRelease("1", "resources: {requests: {cpu: 1}}"), webSchedule(20, adaptiveMode+", rebalance: true"))
	u.fed(0, "apply", "--wait", "--timeout=1m")
	u.wantSplit("us=8 eu=12")
	u.wantAtRest()

	must(t, u.cluster("us").AddNode("node-1", 8))
	u.keepingReady(20, func() { u.fed(0, "apply", "--wait", "--timeout=1m") })
	u.wantSplit("us=10 eu=10")
	u.wantAtRest()
}

func TestAFullFleetSaysForHowManyAndRests(t *testing.T) {
	u := newUser(t)
	u.allowPods("us", 2)
	u.allowPods("eu", 5)
	u.files(app("us", "eu"), webRelease("1", ""), webSchedule(8, adaptiveMode+", rebalance: true"))
	u.fed(1, "apply", "--wait", "--timeout=1m").says("no room for 1 of the 8 replicas")
	u.wantField("eu", "deployment/web", ".status.readyReplicas", "5")
	u.wantNoWrite(func() { u.fed(1, "apply", "--wait", "--timeout=1m").says("no room for 1 of the 8 replicas") })
	u.wantEmptyDiff()
	u.json(0, "status").all("InSync")
}

func TestACrashingPodIsNoLackOfRoom(t *testing.T) {
	u := newUser(t)
	held := ours("Override", "held", "resources: [{kind: Deployment}], clusters: {names: [us]}, patch: {spec: {template: {metadata: {annotations: {"+testfleet.HoldAnnotation+": 'yes'}}}}}")
	u.files(app("us", "eu"), webRelease("1", ""), held, webSchedule(2, "mode: Adaptive, unschedulableAfter: 0s"))
	u.fed(0, "apply")
	var pod string
	eventually(t, "the pod has a node", func() bool {
		pod = u.kubectl("us", "get", "pods", "--field-selector=spec.nodeName!=", "-o", "name")
		return pod != ""
	})
	u.kubectl("us", "patch", pod, "--subresource=status", "-p",
		"status: {phase: Running, containerStatuses: [{name: main, image: web, imageID: '', ready: false, restartCount: 3, state: {waiting: {reason: CrashLoopBackOff}}}]}")
	u.wantNoWrite(func() { u.fed(1, "apply", "--wait", "--timeout=2s").says("CrashLoopBackOff").omits("no room") })
	u.wantSplit("us=1 eu=1")
}

func TestAnUnreadableClustersShareStaysUnlessItFailsOver(t *testing.T) {
	u := newUser(t)
	u.files(app("us", "eu", "ap"), webRelease("1", ""), webSchedule(6, adaptiveMode))
	u.fed(0, "apply", "--wait")

	u.refuse("ap", http.StatusForbidden, func(r *http.Request) bool { return strings.Contains(r.URL.Path, "/deployments") })
	u.wantNoWrite(func() { u.fed(1, "apply", "--wait", "--failover") }, "us", "eu")
	u.cutOff("ap")
	u.wantNoWrite(func() { u.fed(1, "apply", "--wait") }, "us", "eu")
	u.cutOff("eu")
	u.wantNoWrite(func() { u.fed(1, "apply", "--failover").says("no failover: 2 of 3 clusters are unreachable") }, "us")

	u.actAs("eu", u.accounts["eu"])
	u.fed(1, "apply", "--wait", "--failover")
	u.wantSplit("us=3 eu=3 ap=2")
	u.wantNoWrite(func() { u.fed(1, "apply") }, "us", "eu")

	u.actAs("ap", u.accounts["ap"])
	u.keepingReady(6, func() { u.fed(0, "apply", "--wait") })
	u.wantSplit("us=2 eu=2 ap=2")
}

func TestPartOfTheFleetKeepsToTheAdaptedSplit(t *testing.T) {
	u := newUser(t)
	u.allowPods("us", 2)
	u.files(app("us", "eu"), webRelease("1", ""), webSchedule(6, adaptiveMode))
	u.wantNoWrite(func() { u.fed(0, "apply", "--wait", "--clusters=eu") }, "us")
	u.wantSplit("eu=3")
	u.wantNoWrite(func() { u.fed(0, "apply", "--wait", "--clusters=us").says("eu was not chosen", "4 replicas") }, "eu")
	u.fed(0, "apply", "--wait", "--clusters=eu")
	u.wantSplit("us=2 eu=4")
	u.wantNoWrite(func() {
		for _, name := range []string{"us", "eu"} {
			u.json(0, "apply", "--clusters", name).all("unchanged")
			u.fed(0, "status", "--check", "--clusters", name)
		}
	})
}

func TestAReleaseThatFitsNowhereIsNotTakenForAFullCanary(t *testing.T) {
	u := newUser(t)
	release := func(container string) {
		u.files(inWaves(canaryWave("")), deployment("web", "strategy: {type: Recreate}", container), webSchedule(3, "mode: Adaptive, unschedulableAfter: 0s"))
	}
	release("")
	u.fed(0, "apply")
	release(tooBig)
	u.wantNoWrite(func() {
		for range 2 {
			u.fed(1, "apply", "--timeout=4s").says("wave canary: failed on us")
		}
	}, "eu", "ap")

	release("")
	u.fed(0, "apply", "--timeout=1m")
	u.wantSplit("us=1 eu=1 ap=1")

	// A release that runs elsewhere is not to blame.
	u.allowPods("us", 0)
	u.kubectl("us", "delete", "pods", "--all")
	eventually(t, "the pod is refused", func() bool { return strings.Contains(u.field("us", "deployment/web", ".status"), "exceeded quota") })
	u.fed(0, "apply", "--timeout=1m")
	u.wantSplit("us=0")
}

func TestAFullClusterDoesNotHoldUpALaterStage(t *testing.T) {
	u := newUser(t)
	u.allowPods("us", 0)
	u.files(inWaves(canaryWave("")), webRelease("1", ""), webSchedule(4, adaptiveMode),
		withMetadata(configMap("later", ""), `annotations: {kubectl-fed.dev/stage: "1"}`))
	u.json(0, "apply", "--timeout=1m").has("us", "configmap/later", "created")
	u.wantSplit("us=0 eu=2 ap=2")
}

func TestAFullCanaryDoesNotStopTheRollout(t *testing.T) {
	u := newUser(t)
	u.allowPods("us", 1)
	u.files(inWaves("timeout: 1m, "+canaryWave("soak: 1s")), webRelease("1", ""), webSchedule(9, adaptiveMode))
	u.fed(0, "apply")
	u.wantSplit("us=1 eu=4 ap=4")
	u.wantAtRest()
}

package e2e

import (
	"testing"
	"time"
)

func withStandby(terms string) string {
	return ours("Schedule", "web", "resources: [{kind: Deployment}], total: 4, mode: Adaptive, "+terms+
		", shares: [{clusters: {names: [eu]}}, {clusters: {names: [us]}, tier: 2, min: 1}]")
}

func TestAStandbyTakesOverAndGivesBackOnceThePrimaryHasProvedItself(t *testing.T) {
	u := newUser(t)
	const failbackAfter = 6 * time.Second
	u.files(app("us", "eu"), deployment("web", "", ""), withStandby("failoverAfter: 1s, failbackAfter: "+failbackAfter.String()))
	u.fed(0, "why", "deployment/web").says("gives it 1 of 4, since it is in tier 2", "gives it 3 of 4, for weight 1 of 1 in tier 1")
	u.fed(1, "diff", "--without", "eu").says("us 1 → 4 (tier 2)")
	eu := u.lineTo("eu")
	p := u.reconcile("--request-timeout", "3s")
	u.awaitField("eu", "deployment/web", ".status.readyReplicas", "3")

	eu.set(true)
	u.awaitField("us", "deployment/web", ".status.readyReplicas", "4")
	eu.set(false)
	p.logs("the cluster is back", 1)
	u.fed(0, "status", "--check").says("it is in tier 2, and runs 3 replicas for earlier tiers")
	eu.set(true)
	p.logs("the cluster is down", 2)
	u.wantField("us", "deployment/web", ".spec.replicas", "4")

	mended := time.Now()
	eu.set(false)
	u.awaitField("us", "deployment/web", ".spec.replicas", "1")
	if took := time.Since(mended); took < failbackAfter {
		t.Errorf("the replicas returned after %s", took)
	}
	u.wantField("eu", "deployment/web", ".status.readyReplicas", "3")
}

func TestASingleRunJudgesAPrimaryByItsPods(t *testing.T) {
	u := newUser(t)
	files := func(after string) {
		u.files(app("us", "eu"), deployment("web", "", ""), withStandby("failbackAfter: "+after))
	}
	files("1h")
	u.fed(0, "apply", "--wait")
	eu := u.lineTo("eu")
	eu.set(true)
	u.fed(1, "apply", "--failover", "--request-timeout", "1s")
	u.awaitField("us", "deployment/web", ".status.readyReplicas", "4")
	eu.set(false)
	u.fed(0, "apply", "--wait").says("until those have had room and been healthy for 1h")
	u.wantField("us", "deployment/web", ".spec.replicas", "4")
	files("1s")
	soon(t, "an apply takes the replicas back", func() bool {
		u.fed(0, "apply", "--wait")
		return u.field("us", "deployment/web", ".spec.replicas") == "1"
	})
}

func frozen(clusters string) string {
	return ours("Freeze", "sale", "clusters: {names: ["+clusters+"]}, reason: the sale, windows: [{cron: '@daily', duration: 24h}]")
}

func TestNoReplicaIsGivenUpForAClusterThatIsLeftAlone(t *testing.T) {
	for _, mode := range []string{"Static", "Adaptive"} {
		for _, how := range []string{"frozen", "suspended"} {
			t.Run(mode+" and "+how, func(t *testing.T) {
				u := newUser(t)
				files := func(shares string, more ...string) {
					split := ours("Schedule", "web", "resources: [{kind: Deployment}], total: 4, mode: "+mode+", shares: ["+shares+"]")
					u.files(append(more, app("us", "eu"), deployment("web", "", ""), split)...)
				}
				files("{clusters: {names: [us]}, weight: 3}, {}")
				u.fed(0, "apply", "--wait")
				if how == "frozen" {
					files("{clusters: {names: [eu]}}", frozen("eu"))
				} else {
					files("{clusters: {names: [eu]}}")
					u.fed(0, "suspend", "--clusters", "eu", "--reason", "paged")
				}
				args := []string{"apply"}
				if mode == "Static" && how == "suspended" {
					// Without a wait or a Freeze, a static split reads no other cluster.
					args = append(args, "--wait")
				}
				u.fed(1, args...).says(how)
				u.wantField("us", "deployment/web", ".spec.replicas", "3")
				u.wantField("eu", "deployment/web", ".spec.replicas", "1")
			})
		}
	}
}

func TestReplicasFailOverToAFrozenStandbyInTheVersionThatItRuns(t *testing.T) {
	u := newUser(t)
	u.files(app("us", "eu"), deployment("web", "", "env: [{name: V, value: old}]"), withStandby("failbackAfter: 1h"))
	u.fed(0, "apply", "--wait")
	u.files(app("us", "eu"), deployment("web", "", "env: [{name: V, value: new}]"), withStandby("failbackAfter: 1h"), frozen("us, eu"))
	u.lineTo("eu").set(true)
	u.fed(1, "apply", "--failover", "--request-timeout", "1s").says("fails over to it in the version that it runs").omits("no room")
	u.wantField("us", "deployment/web", ".spec.replicas", "4")
	u.wantField("us", "deployment/web", ".spec.template.spec.containers[0].env[0].value", "old")
}

func TestNoWaveHoldsBackOrUndoesAFailover(t *testing.T) {
	const (
		together     = "rollout: {onFailure: Rollback, waves: [{name: all}]}"
		primaryFirst = "rollout: {waves: [{name: canary, clusters: {names: [eu]}}, {name: rest}]}"
	)
	for name, c := range map[string]struct{ spec, next string }{
		"the lost cluster's wave is undone": {together, "1"},
		"a new release is undone with it":   {together, "2"},
		"the lost cluster is the canary":    {primaryFirst, "2"},
		"no history is kept":                {together + ", history: 0", "1"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			release := func(version string) {
				u.files(federation(c.spec), clusters("us", "eu"), namespace, webRelease(version, ""), withStandby("failbackAfter: 1h"))
			}
			release("1")
			u.fed(0, "apply")
			release(c.next)
			u.lineTo("eu").set(true)
			u.fed(1, "apply", "--failover", "--request-timeout", "1s").says("fails over to it in the version that it runs: 4 replicas")
			u.wantField("us", "deployment/web", ".spec.replicas", "4")
			u.wantRelease("us", "1")
		})
	}
}

func TestARollbackKeepsTheReplicasThatHaveFailedOver(t *testing.T) {
	for clusters, exit := range map[string]int{"us,eu": 1, "us": 0} {
		t.Run(clusters, func(t *testing.T) {
			u := newUser(t)
			for _, version := range []string{"1", "2"} {
				u.files(app("us", "eu"), webRelease(version, ""), withStandby("failbackAfter: 1h"))
				u.fed(0, "apply", "--wait")
			}
			u.lineTo("eu").set(true)
			u.fed(1, "apply", "--failover", "--request-timeout", "1s")
			u.fed(exit, "rollback", "--yes", "--wait", "--clusters", clusters, "--request-timeout", "1s")
			u.wantRelease("us", "1")
			u.wantField("us", "deployment/web", ".spec.replicas", "4")
		})
	}
}

func TestARollbackOfOneClusterUndoesALargerTotal(t *testing.T) {
	u := newUser(t)
	for _, total := range []int{2, 6} {
		u.files(app("us", "eu"), failover(total))
		u.fed(0, "apply", "--wait")
	}
	u.fed(0, "rollback", "--yes", "--wait", "--clusters", "us")
	u.wantField("us", "deployment/web", ".spec.replicas", "1")
}

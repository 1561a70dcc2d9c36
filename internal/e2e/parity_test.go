package e2e

import (
	"net/http"
	"sync"
	"testing"
)

// A scenario is one release to us, eu and ap. Every way in must leave the clusters as it says.
type scenario struct {
	name string

	// first are the documents that run before the release, and next those of the release.
	// Each also gets the ConfigMap settings, whose value goes from 1 to 2.
	first, next []string
	// spec is the Federation's spec in the release.
	spec  string
	prune bool
	// policy is the content of a file for --policy. A plan is saved without it, and meets it when it is applied.
	policy string
	// encrypted is the content of sealed.yaml, whose secret word no way in may print.
	encrypted string
	// rego is the content of rules.rego.
	rego string
	// only keeps --apps from applying the other apps in the folder.
	only bool

	// disturb runs after the first release.
	disturb func(*user)
	// planFirst saves the plan before the disturbance, which would stop the diff.
	planFirst bool

	want ending
	// except holds the differences that are intended, by the name of the way in.
	except map[string]ending
}

// An ending is an exit code, and each cluster's ConfigMaps as "NAME=VALUE ...", sorted by name. The replicas of the Deployment worker follow.
// The reconciler has an exit code only if it is 2, since it otherwise keeps running.
type ending struct {
	exit       int
	us, eu, ap string
}

const (
	oldSettings = "settings=1"
	newSettings = "settings=2"

	canaryOfOne = "waves: [{name: canary, clusters: {names: [us]}}]"
	canaryOfTwo = "waves: [{name: canary, clusters: {names: [us, eu]}, maxFailures: 1}]"
)

var (
	neverReadyOnUS = []string{deployment("web", "", tooBig), place("Deployment", "web", "us")}
	movingOnUS     = []string{configMap("moving", "v: '1'"), place("ConfigMap", "moving", "us")}
	movingOnEU     = []string{configMap("moving", "v: '1'"), place("ConfigMap", "moving", "eu")}
	notInUS        = ours("Policy", "not-in-us", "resources: [{name: settings}], allow: {names: [eu, ap]}, action: Deny")
)

var scenarios = []scenario{
	{
		name: "a failed canary halts the release",
		spec: "rollout: {timeout: 2s, " + canaryOfOne + "}",
		next: neverReadyOnUS,
		want: ending{exit: 1, us: newSettings, eu: oldSettings, ap: oldSettings},
	},
	{
		name: "a failed canary is rolled back if the files ask for it",
		spec: "rollout: {timeout: 2s, onFailure: Rollback, " + canaryOfOne + "}",
		next: neverReadyOnUS,
		want: ending{exit: 1, us: oldSettings, eu: oldSettings, ap: oldSettings},
	},
	{
		name:    "a suspended canary halts the release",
		spec:    "rollout: {" + canaryOfOne + "}",
		disturb: func(u *user) { u.fed(0, "suspend", "-f", appFile, "--clusters", "us", "--reason", "paged") },
		want:    ending{exit: 1, us: oldSettings, eu: oldSettings, ap: oldSettings},
	},
	{
		name: "a frozen cluster holds back no other",
		next: []string{frozen("eu")},
		want: ending{exit: 1, us: newSettings, eu: oldSettings, ap: newSettings},
	},
	{
		name: "a frozen canary halts the release",
		spec: "rollout: {" + canaryOfOne + "}",
		next: []string{frozen("us")},
		want: ending{exit: 1, us: oldSettings, eu: oldSettings, ap: oldSettings},
	},
	{
		name:  "a move to a frozen cluster keeps its source",
		first: movingOnUS,
		next:  append([]string{frozen("eu")}, movingOnEU...),
		prune: true,
		want:  ending{exit: 1, us: "moving=1 settings=2", eu: oldSettings, ap: newSettings},
	},
	{
		name:  "a new decision moves an object",
		first: movingOnUS,
		next: []string{
			movingOnUS[0], ours("Placement", "decided", "resources: [{name: moving}], clusters: {decision: chosen}"),
			"{apiVersion: multicluster.x-k8s.io/v1alpha1, kind: PlacementDecision, metadata: {name: chosen}, decisions: [{clusterProfileRef: {name: eu}}]}",
		},
		prune: true,
		want:  ending{exit: 0, us: newSettings, eu: "moving=1 settings=2", ap: newSettings},
	},
	{
		name:    "failures within maxFailures let the release through",
		spec:    "rollout: {" + canaryOfTwo + "}",
		disturb: func(u *user) { u.refuseConfigMap("us", "settings", http.StatusUnprocessableEntity) },
		want:    ending{exit: 1, us: oldSettings, eu: newSettings, ap: newSettings},
	},
	{
		name: "failures beyond maxFailures halt the release",
		spec: "rollout: {" + canaryOfTwo + "}",
		disturb: func(u *user) {
			u.refuseConfigMap("us", "settings", http.StatusUnprocessableEntity)
			u.refuseConfigMap("eu", "settings", http.StatusUnprocessableEntity)
		},
		want: ending{exit: 1, us: oldSettings, eu: oldSettings, ap: oldSettings},
	},
	{
		name: "a lasting and a passing failure count towards the same maxFailures",
		spec: "rollout: {" + canaryOfTwo + "}",
		disturb: func(u *user) {
			u.refuseConfigMap("us", "settings", http.StatusUnprocessableEntity)
			u.refuseConfigMap("eu", "settings", http.StatusForbidden)
		},
		want: ending{exit: 1, us: oldSettings, eu: oldSettings, ap: oldSettings},
	},
	{
		name:    "a halted release prunes nothing",
		spec:    "rollout: {" + canaryOfOne + "}",
		first:   []string{configMap("old", "v: '1'")},
		prune:   true,
		disturb: func(u *user) { u.refuseConfigMap("eu", "settings", http.StatusUnprocessableEntity) },
		want:    ending{exit: 1, us: "old=1 settings=2", eu: "old=1 settings=1", ap: "old=1 settings=2"},
		except: map[string]ending{
			// The reconciler prunes each wave once it has passed.
			byReconcile: {us: "settings=2", eu: "old=1 settings=1", ap: "old=1 settings=2"},
		},
	},
	{
		name:  "a move prunes its source",
		first: movingOnUS,
		next:  movingOnEU,
		prune: true,
		want:  ending{exit: 0, us: newSettings, eu: "moving=1 settings=2", ap: newSettings},
	},
	{
		name:  "a move into a later wave prunes its source",
		spec:  "rollout: {" + canaryOfOne + "}",
		first: movingOnUS,
		next:  movingOnEU,
		prune: true,
		want:  ending{exit: 0, us: newSettings, eu: "moving=1 settings=2", ap: newSettings},
	},
	{
		name:    "a move whose destination fails keeps its source",
		first:   movingOnUS,
		next:    movingOnEU,
		prune:   true,
		disturb: func(u *user) { u.refuseConfigMap("eu", "moving", http.StatusUnprocessableEntity) },
		want:    ending{exit: 1, us: "moving=1 settings=2", eu: newSettings, ap: newSettings},
	},
	{
		name:    "a dependency that is there lets the release through",
		spec:    "dependsOn: [base-$NS]",
		disturb: func(u *user) { u.applyBase(0) },
		want:    ending{exit: 0, us: "base=1 settings=2", eu: "base=1 settings=2", ap: "base=1 settings=2"},
	},
	{
		name:    "a missing dependency holds back that cluster",
		spec:    "dependsOn: [base-$NS]",
		only:    true,
		disturb: func(u *user) { u.applyBase(0, "--clusters", "us,ap") },
		want:    ending{exit: 1, us: "base=1 settings=2", eu: oldSettings, ap: "base=1 settings=2"},
	},
	{
		name: "a failing dependency holds back that cluster",
		spec: "dependsOn: [base-$NS]",
		disturb: func(u *user) {
			u.refuseConfigMap("eu", "base", http.StatusUnprocessableEntity)
			u.applyBase(1)
		},
		want: ending{exit: 1, us: "base=1 settings=2", eu: oldSettings, ap: "base=1 settings=2"},
	},
	{
		name: "a cluster that missed a variable catches up",
		spec: "vars: {v: '0'}",
		next: []string{configMap("tagged", ""), ours("Override", "tag", "resources: [{name: tagged}], patch: {data: {v: '${vars.v}'}}")},
		disturb: func(u *user) {
			u.fed(0, "suspend", "-f", appFile, "--clusters", "eu", "--reason", "paged")
			u.fed(1, "apply", "-f", appFile, "--set", "v=5")
			u.fed(0, "resume", "-f", appFile, "--clusters", "eu")
		},
		want: ending{exit: 0, us: "settings=2 tagged=5", eu: "settings=2 tagged=5", ap: "settings=2 tagged=5"},
	},
	{
		name: "what a failed release took over is given back, and not pruned",
		disturb: func(u *user) {
			u.write("other.yaml", configMap("theirs", "v: '7'"))
			u.fed(0, "apply", "-f", "other.yaml", "--contexts", "us", "-n", u.ns)
			u.write("failing.yaml", federation(""), clusters("us", "eu", "ap"), namespace,
				configMap("settings", "v: '1'"), configMap("theirs", "v: '8'"), neverReadyOnUS[0])
			u.fed(1, "apply", "-f", "failing.yaml", "--clusters", "us", "--wait", "--timeout", "1s")
		},
		prune: true,
		want:  ending{exit: 0, us: "settings=2 theirs=7", eu: newSettings, ap: newSettings},
	},
	{
		name:      "a release that Helm has installed holds back that cluster",
		spec:      "sources: [{helm: {chart: ../../chart}}]",
		disturb:   func(u *user) { u.helm(0, "install", "app", "chart", "--set", "v=7") },
		planFirst: true,
		want:      ending{exit: 1, us: "charted=7 settings=1", eu: "charted=2 settings=2", ap: "charted=2 settings=2"},
		except: map[string]ending{
			// The plan was saved for a first install.
			bySavedPlan: {exit: 2, us: "charted=7 settings=1", eu: oldSettings, ap: oldSettings},
		},
	},
	{
		name: "a chart keeps the value that it has looked up",
		spec: "sources: [{helm: {chart: ../../chart}}]",
		disturb: func(u *user) {
			u.fed(0, "apply", "-f", appFile)
			u.kubectl("us", "patch", "configmap/charted", "-p", "data: {v: '5'}")
		},
		want: ending{exit: 0, us: "charted=5 settings=2", eu: "charted=2 settings=2", ap: "charted=2 settings=2"},
	},
	{
		name:      "a decrypted value reaches the clusters, and is not printed when one quotes it",
		spec:      "sources: [{path: ../../sealed.yaml}]",
		encrypted: configMap("sealed", "v: swordfish"),
		disturb:   func(u *user) { u.refuseQuoting("eu", isWriteOf("configmaps", "sealed")) },
		planFirst: true,
		want:      ending{exit: 1, us: "sealed=swordfish settings=2", eu: newSettings, ap: "sealed=swordfish settings=2"},
	},
	{
		name:    "a hook of Argo CD that fails holds back that cluster, and a delete hook does not run",
		next:    []string{asArgoHook(configMap("migrate", "v: '1'"), "PreSync"), asArgoHook(configMap("wipe", "v: '1'"), "PostDelete")},
		disturb: func(u *user) { u.refuseConfigMap("eu", "migrate", http.StatusUnprocessableEntity) },
		want:    ending{exit: 1, us: "migrate=1 settings=2", eu: oldSettings, ap: "migrate=1 settings=2"},
	},
	{
		name: "a source fills in inherited values, and an inherited prune keeps what Flux would",
		spec: "sources: [{path: ../../filled.yaml, substitute: true}]",
		first: []string{
			configMap("old", "v: '1'"), withMetadata(configMap("kept", "v: '1'"), "labels: {kustomize.toolkit.fluxcd.io/prune: disabled}"),
		},
		next: []string{
			ours("Defaults", "all", "values: {v: a}, federation: {prune: true}"),
			ours("Defaults", "eu", "clusters: {names: [eu]}, values: {v: b}"),
		},
		want: ending{exit: 0, us: "filled=a kept=1 settings=2", eu: "filled=b kept=1 settings=2", ap: "filled=a kept=1 settings=2"},
	},
	{
		name: "a Policy in the files refuses the whole release",
		next: []string{notInUS},
		want: ending{exit: 2, us: oldSettings, eu: oldSettings, ap: oldSettings},
	},
	{
		name:   "a Policy from the flag refuses the whole release",
		policy: notInUS,
		want:   ending{exit: 2, us: oldSettings, eu: oldSettings, ap: oldSettings},
	},
	{
		name: "a rule on totals refuses the whole release",
		rego: "package cluster\ndeny contains \"too many\" if count([o | some o in input; o.kind == \"ConfigMap\"]) > 1",
		next: append([]string{ours("Policy", "few", "rego: [../../rules.rego]")}, movingOnEU...),
		want: ending{exit: 2, us: oldSettings, eu: oldSettings, ap: oldSettings},
	},
	{
		name: "a later tier gets what the first cannot hold",
		next: []string{deployment("worker", "", ""), ours("Schedule", "worker", `resources: [{kind: Deployment}], total: 4, shares: [
			{clusters: {names: [us]}, max: 3}, {clusters: {names: [eu]}, tier: 2}, {clusters: {names: [ap]}, tier: 3}]`)},
		want: ending{exit: 0, us: "settings=2 worker=3", eu: "settings=2 worker=1", ap: "settings=2 worker=0"},
	},
	{
		name:    "another run's lock holds back that cluster",
		disturb: func(u *user) { u.lockAsAnotherRun("eu") },
		want:    ending{exit: 1, us: newSettings, eu: oldSettings, ap: newSettings},
	},
	{
		name:      "a cluster that is down holds back no other",
		disturb:   func(u *user) { u.cutOff("eu") },
		planFirst: true,
		want:      ending{exit: 1, us: newSettings, eu: oldSettings, ap: newSettings},
		except: map[string]ending{
			// A plan is refused as a whole if a cluster cannot be read.
			bySavedPlan: {exit: 2, us: oldSettings, eu: oldSettings, ap: oldSettings},
		},
	},
	{
		name:      "a canary that is down halts the release",
		spec:      "rollout: {" + canaryOfOne + "}",
		disturb:   func(u *user) { u.cutOff("us") },
		planFirst: true,
		want:      ending{exit: 1, us: oldSettings, eu: oldSettings, ap: oldSettings},
		except: map[string]ending{
			// A plan is refused as a whole if a cluster cannot be read.
			bySavedPlan: {exit: 2, us: oldSettings, eu: oldSettings, ap: oldSettings},
		},
	},
}

func TestEveryWayInLeavesTheClustersAlike(t *testing.T) {
	needServers(t)
	t.Parallel()
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()

			// The ways mostly wait, for a timeout or a lock, so they share one of the test runner's slots.
			var running sync.WaitGroup
			for name, way := range waysIn {
				running.Go(func() {
					t.Run(name, func(t *testing.T) { s.play(t, name, way) })
				})
			}
			running.Wait()
		})
	}
}

package e2e

import (
	"testing"
)

const stagingFirst = "waves: [{name: staging, clusters: {names: [us]}}, {name: prod, clusters: {names: [eu]}}]"

// dropContext takes a cluster out of the user's kubeconfig.
func (u *user) dropContext(cluster string) {
	delete(u.contexts, cluster)
	for name, context := range u.contexts {
		u.setContext(name, context.Config)
	}
}

func TestPromotionWaitsForTheEarlierWaves(t *testing.T) {
	u := newUser(t)
	release := func(version string) {
		u.files(inWaves(stagingFirst), configMap("c", "v: '"+version+"'"), secret("s", "v: '"+version+"'"))
	}
	release("1")
	u.dropContext("ap")
	u.wantNoWrite(func() {
		u.fed(2, "apply", "--wave", "prd").says(`did you mean "prod"?`)
		u.fed(2, "apply", "--wave", "").says("has an empty value")
		u.fed(2, "apply", "--skip-earlier-waves").says("needs --wave")
		u.fed(2, "apply", "--wave", "prod", "--clusters", "us").says("none of the chosen clusters")
		u.fed(2, "reconcile", "--wave", "prod").says("reconcile runs every wave")
		u.fed(2, "apply", "--wave", "prod").says("wave staging has not passed", "us: it has no record")
	})
	u.wantNoWrite(func() { u.fed(0, "apply", "--wave", "staging").omits("warning") }, "eu")

	viewer := u.cluster("us").NewUser()
	u.colleague("us", "apply", u.fed(0, "rbac", "--role", "viewer", "--user", viewer.Name).stdout.String())
	eventually(t, "the role holds", func() bool {
		return u.kubectlWith("us", "", "auth", "can-i", "--as", viewer.Name, "list", "configmaps").exit() == 0
	})
	u.actAs("us", viewer)
	u.wantNoWrite(func() {
		u.fed(1, "diff", "--wave", "prod")
		u.json(0, "apply", "--wave", "prod").all("created").omits("warning")
	}, "us")

	release("2")
	u.wantNoWrite(func() { u.fed(2, "apply", "--wave", "prod").says("us: configmap/c is Outdated") })
	u.dropContext("us")
	u.fed(2, "apply", "--wave", "prod").says(`cluster "us"`, "--skip-earlier-waves")
	u.json(0, "apply", "--wave", "prod", "--skip-earlier-waves").has("eu", "configmap/c", "configured")
	u.fed(0, "apply", "--clusters", "eu").says("--clusters skips wave staging")
}

func TestPromotionPrunesButKeepsTheLastCopy(t *testing.T) {
	u := newUser(t)
	u.files(inWaves(stagingFirst), configMap("old", "a: b"), configMap("moving", "a: b"), place("ConfigMap", "moving", "us"))
	u.fed(0, "apply")
	u.files(inWaves(stagingFirst), configMap("moving", "a: b"), place("ConfigMap", "moving", "eu"))
	u.dropContext("eu")
	u.json(0, "apply", "--wave", "staging", "--prune").has("us", "configmap/old", "deleted").has("us", "configmap/moving", "stale")
	u.actAs("eu", u.accounts["eu"])
	u.json(0, "apply", "--wave", "staging", "--prune").has("us", "configmap/moving", "stale")
	u.json(0, "apply", "--wave", "prod", "--prune").has("eu", "configmap/old", "deleted").has("eu", "configmap/moving", "created")
	u.json(0, "apply", "--wave", "staging", "--prune").has("us", "configmap/moving", "deleted")
	u.wantExists("ap", "configmap/old", true)
}

func TestPromotionRendersChartsForTheEarlierWavesOnline(t *testing.T) {
	u := newUser(t)
	u.write("chart/Chart.yaml", "{apiVersion: v2, name: chart, version: 1.0.0}")
	u.write("chart/templates/c.yaml", configMap("c", `uid: '{{ dig "metadata" "uid" "offline" (lookup "v1" "Namespace" "" "kube-system") }}'`))
	u.files(federation("sources: [{helm: {chart: chart}}], rollout: {"+stagingFirst+"}"), clusters("us", "eu", "ap"), namespace)
	u.dropContext("ap")
	u.fed(0, "apply", "--wave", "staging")
	u.wantNoWrite(func() { u.fed(0, "apply", "--wave", "prod") }, "us")
	u.wantField("us", "configmap/c", ".data.uid", u.field("us", "namespace/kube-system", ".metadata.uid"))
}

package e2e

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// rebuild leaves nothing of the app on a cluster.
func (u *user) rebuild(cluster string) {
	u.t.Helper()
	for _, kind := range []string{"configmap", "secret"} {
		must(u.t, u.resource(cluster, kind).DeleteCollection(u.t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	}
}

func TestAClusterGetsTheVariableThatItWasMeantToHave(t *testing.T) {
	// Each leaves us with tag=2, and eu without a record of it.
	mishaps := map[string]func(*user){
		"missed": func(u *user) {
			u.fed(0, "apply", "--set", "tag=1")
			u.cutOff("eu")
			u.fed(1, "apply", "--set", "tag=2")
			u.actAs("eu", u.accounts["eu"])
			u.json(1, "status", "--check").has("us", "configmap/settings", "InSync").has("eu", "configmap/settings", "Outdated")
		},
		"added": func(u *user) {
			u.taggedOn("", "us")
			u.fed(0, "apply", "--set", "tag=2")
			u.taggedOn("", "us", "eu")
		},
		"rebuilt": func(u *user) {
			u.fed(0, "apply", "--set", "tag=2")
			u.rebuild("eu")
		},
		"record lost": func(u *user) {
			u.fed(0, "apply", "--set", "tag=2")
			u.remove("eu", recordObject)
		},
	}
	verbs := map[string]func(*user){
		"apply": func(u *user) { u.fed(0, "apply") },
		"reconcile": func(u *user) {
			p := u.reconcile()
			p.logs("the revision is applied", 1).terminate()
		},
	}
	for mishap, bringAbout := range mishaps {
		for verb, catchUp := range verbs {
			t.Run(mishap+" and "+verb, func(t *testing.T) {
				u := newUser(t)
				u.taggedOn("", "us", "eu")
				bringAbout(u)

				catchUp(u)
				u.wantSetting("tag", "2", "us", "eu")
				u.wantNoWrite(func() {
					u.json(0, "status", "--check").all("InSync")
					u.fed(0, "apply")
				})
			})
		}
	}
}

func TestARunningReconcilerGivesAClusterTheVariableThatItMissed(t *testing.T) {
	u := newUser(t)
	u.taggedOn("", "us", "eu")
	u.fed(0, "apply", "--set", "tag=1")
	eu := u.lineTo("eu")
	u.reconcile()
	eu.set(true)
	u.fed(1, "apply", "--set", "tag=2", "--request-timeout", "2s")
	eu.set(false)

	soon(t, "the cluster catches up", func() bool { return u.field("eu", "configmap/settings", ".data.tag") == "2" })
	u.wantSetting("tag", "2", "us")
}

func TestAVariableIsNotMeantForAClusterThatItsRunLeftOut(t *testing.T) {
	u := newUser(t)
	u.taggedOn("", "us", "eu")
	u.fed(0, "apply", "--set", "tag=1")
	u.fed(0, "apply", "--set", "tag=2", "--clusters", "us")
	u.wantNoWrite(func() {
		u.json(0, "status", "--check").all("InSync")
		u.fed(0, "apply")
	})
	u.wantSetting("tag", "1", "eu")
}

func TestANewClusterTakesTheVariableOfItsWave(t *testing.T) {
	u := newUser(t)
	const waves = "rollout: {waves: [{name: staging, clusters: {names: [us]}}, {name: production}]}"
	u.taggedOn(waves, "us", "eu")
	u.fed(0, "apply", "--set", "tag=1")
	u.fed(0, "apply", "--set", "tag=2", "--wave", "staging")

	u.taggedOn(waves, "us", "eu", "ap")
	u.fed(0, "apply")
	u.wantSetting("tag", "2", "us")
	u.wantSetting("tag", "1", "eu", "ap")
}

func TestANewClusterAsksForAVariableThatIsInDoubt(t *testing.T) {
	for name, sowDoubt := range map[string]func(*user){
		"the others differ": func(u *user) { u.fed(0, "apply", "--set", "tag=2", "--clusters", "us") },
		"the others cannot be read": func(u *user) {
			u.cutOff("us")
			u.cutOff("eu")
		},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.taggedOn("", "us", "eu")
			u.fed(0, "apply", "--set", "tag=1")
			sowDoubt(u)

			u.taggedOn("", "us", "eu", "ap")
			u.wantNoWrite(func() {
				p := u.start("apply")
				want(t, "whether the apply fails", p.exit() != 0, true)
				p.says("ap", "--set")
			}, "ap")
			u.fed(0, "apply", "--set", "tag=3", "--clusters", "ap")
			u.wantSetting("tag", "3", "ap")
		})
	}
}

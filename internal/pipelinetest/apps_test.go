package pipelinetest

import (
	"testing"
)

// twoApps writes the app base, and the app addon, which has the banner and depends on base.
// By name, addon would come first.
func twoApps(w *world, base ...string) {
	w.t.Helper()
	w.write("apps/base/fed.yaml", append(base, app("base", ""), plainClusters)...)
	w.write("apps/addon/fed.yaml", app("addon", "dependsOn: [base]"), banner, plainClusters)
}

func TestAnAppComesAfterItsDependencyAndGoesBeforeIt(t *testing.T) {
	w := newWorld(t)
	twoApps(w, web("1"))
	w.run(0, "apply --apps apps")
	for _, c := range w.all {
		wantOrder(t, "base, then addon", c.firstWrite(webKey), c.firstWrite(configMapKey("kubectl-fed.addon")))
	}
	w.run(0, "delete --apps apps --yes")
	for _, c := range w.all {
		wantOrder(t, "addon, then base", c.firstWrite(bannerKey), c.firstWrite(webKey))
	}
}

func TestAFailedDependencyHoldsAnAppBackOnThatCluster(t *testing.T) {
	w := newWorld(t)
	twoApps(w, web("1"), brokenOn("us"))
	w.eu.refuse(webKey)
	w.run(1, "apply --apps apps")
	w.ap.wantPresent(bannerKey)
	w.us.wantAbsent(bannerKey)
	w.eu.wantAbsent(bannerKey)
}

func TestAFailureOfAnyAppFailsTheRun(t *testing.T) {
	for _, failing := range []string{"first", "last"} {
		t.Run(failing, func(t *testing.T) {
			w := newWorld(t)
			for _, name := range []string{"first", "last"} {
				w.write("apps/"+name+"/fed.yaml", app(name, ""), configMap(name, ""), plainClusters)
			}
			w.us.refuse(configMapKey(failing))
			w.run(1, "apply --apps apps")
			w.eu.wantPresent(configMapKey("first"), configMapKey("last"))
		})
	}
}

func TestADependencyStaysWhileItsDependantCannotBeDeleted(t *testing.T) {
	w := newWorld(t)
	twoApps(w, web("1"))
	w.run(0, "apply --apps apps")
	w.us.refuse(bannerKey)
	w.run(1, "delete --apps apps --yes")
	w.wantTags("", "1", "")
}

func TestAnAppAloneNeedsItsDependencyOnTheCluster(t *testing.T) {
	w := newWorld(t)
	twoApps(w, web("1"))
	w.run(0, "apply --apps apps --only base --clusters us")
	w.wantTags("", "1", "")
	w.us.wantAbsent(bannerKey)

	w.run(1, "apply -f apps/addon/fed.yaml")
	w.us.wantPresent(bannerKey)
	w.ap.wantNoWrites()
	w.eu.wantNoWrites()
}

func TestOnlyLeavesTheOtherAppsAlone(t *testing.T) {
	w := newWorld(t)
	twoApps(w, web("1"))
	w.run(0, "apply --apps apps")
	twoApps(w, web("2"))
	w.run(0, "apply --apps apps --only addon")
	w.wantNoWrites()
	w.run(0, "delete --apps apps --only addon --yes")
	w.us.wantAbsent(bannerKey)
	w.wantTags("1", "1", "1")
}

func TestNoAppIsWrittenByADryRunOrAfterAFailedPreflight(t *testing.T) {
	w := newWorld(t)
	twoApps(w, web("1"))
	w.run(0, "apply --apps apps --dry-run=server")
	w.wantNoWrites()
	w.run(1, "diff --apps apps")
	w.wantNoWrites()
	w.us.refuse(bannerKey)
	w.run(1, "apply --apps apps --preflight")
	w.wantNoWrites()
}

func TestAMistakeInOneAppStopsThemAll(t *testing.T) {
	w := newWorld(t)
	twoApps(w, web("1"))
	for _, mistake := range []string{join(secret, placed("database", "mars")), web("2")} {
		w.write("apps/other/fed.yaml", app("other", ""), mistake, plainClusters)
		w.run(2, "apply --apps apps")
		w.wantNoWrites()
	}
}

func TestAnObjectMovesBetweenAppsWithoutBeingDeleted(t *testing.T) {
	w := newWorld(t)
	twoApps(w, web("1"), secret)
	w.run(0, "apply --apps apps")
	uid := w.us.Get(webKey).GetUID()
	twoApps(w, secret)
	w.write("apps/other/fed.yaml", app("other", "dependsOn: [base]"), web("1"), plainClusters)
	w.run(0, "apply --apps apps --prune --yes")
	moved := w.us.Get(webKey)
	if moved == nil || moved.GetUID() != uid {
		t.Error("web was deleted on its way to the other app")
	}
}

func TestAnAppThatLacksTheWaveIsLeftOut(t *testing.T) {
	for _, flag := range []string{"--wave", "--until-wave"} {
		t.Run(flag, func(t *testing.T) {
			w := newWorld(t)
			w.write("apps/shop/fed.yaml", rollout(canaryFirst), web("1"), plainClusters)
			w.write("apps/other/fed.yaml", app("other", ""), banner, plainClusters)
			w.run(0, "apply --apps apps "+flag+" canary")
			w.wantTags("1", "", "")
			for _, c := range w.all {
				c.wantAbsent(bannerKey)
			}
		})
	}
}

func TestADependencyThatIsLeftAloneFailsNoWave(t *testing.T) {
	undoing := "dependsOn: [base], rollout: {onFailure: Rollback, waves: [{name: first, clusters: {names: [ap, us]}}, {name: rest}]}"
	w := newWorld(t)
	release := func(tag string) {
		w.write("apps/base/fed.yaml", app("base", ""), banner, plainClusters)
		w.write("apps/addon/fed.yaml", app("addon", undoing), web(tag), plainClusters)
	}
	release("1")
	w.run(0, "apply --apps apps")
	release("2")
	w.run(0, "suspend --apps apps --only base --clusters us --reason test")
	w.run(1, "apply --apps apps")
	w.wantTags("2", "1", "2")

	// A wave in which no cluster got the release has tested nothing.
	release("3")
	w.run(0, "suspend --apps apps --only base --clusters ap --reason test")
	w.run(1, "apply --apps apps")
	w.wantTags("2", "1", "2")
}

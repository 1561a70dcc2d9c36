package pipelinetest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestWavesGoInOrder(t *testing.T) {
	w := deployed(t, rollout(threeWaves), web("1"))
	wantOrder(t, "ap, us, then eu", w.ap.firstWrite(webKey), w.us.firstWrite(webKey), w.eu.firstWrite(webKey))
	w.run(0, "restart deployment/web")
	wantOrder(t, "ap, us, then eu", w.ap.firstWrite(webKey), w.us.firstWrite(webKey), w.eu.firstWrite(webKey))
}

func TestAFailedCanaryStopsTheRollout(t *testing.T) {
	for name, fail := range map[string]func(*world){
		"not Ready":  func(w *world) { w.files(rollout(canaryFirst), web("broken")) },
		"refused":    func(w *world) { w.ap.refuse(webKey) },
		"unreadable": func(w *world) { w.ap.refuseEverything() },
		"suspended":  func(w *world) { w.run(0, "suspend --clusters ap --reason test") },
	} {
		t.Run(name, func(t *testing.T) {
			w := deployed(t, shop, web("1"))
			w.files(rollout(canaryFirst), web("2"))
			fail(w)
			for _, command := range []string{"apply", "restart deployment/web"} {
				w.run(1, command)
				w.us.wantNoWrites()
				w.eu.wantNoWrites()
			}
		})
	}
}

func TestMaxFailures(t *testing.T) {
	for _, test := range []struct{ limit, broken, tagOnEU string }{
		{"0", "ap", ""},
		{"1", "ap", "1"},
		{"1", "ap, us", ""},
		{"49%", "ap", ""},
		{"50%", "ap", "1"},
	} {
		t.Run(test.limit+" with "+test.broken, func(t *testing.T) {
			w := newWorld(t)
			waves := "waves: [{name: first, clusters: {names: [ap, us]}, maxFailures: " + test.limit + "}]"
			w.files(rollout(waves), web("1"), brokenOn(test.broken))
			w.run(1, "apply")
			w.eu.wantTag(test.tagOnEU)
		})
	}
}

func TestASuspendedClusterIsNoFailureOfItsWave(t *testing.T) {
	w := deployed(t, shop, web("1"))
	w.run(0, "suspend --clusters ap --reason test")
	w.files(rollout("waves: [{name: first, clusters: {names: [ap, us]}}]"), web("2"))
	w.run(1, "apply")
	w.wantTags("1", "2", "2")
}

func TestMaxConcurrentKeepsAFailureFromTheRestOfItsWave(t *testing.T) {
	w := newWorld(t)
	w.files(rollout("waves: [{name: all, maxConcurrent: 1}]"), web("broken"))
	w.run(1, "apply")
	reached := w.ap.tag() + w.us.tag() + w.eu.tag()
	if reached != "broken" {
		t.Errorf("want the release on one cluster, but the tags add up to %q", reached)
	}
}

func TestNothingIsPrunedUntilTheWholeRolloutHasSucceeded(t *testing.T) {
	w := deployed(t, shop, web("1"), banner)
	w.files(rollout(canaryFirst), web("2"))
	w.run(0, "apply --prune --yes --until-wave canary")
	w.ap.wantPresent(bannerKey)

	w.files(rollout(canaryFirst), web("2"), brokenOn("eu"))
	w.run(1, "apply --prune --yes")
	w.ap.wantPresent(bannerKey)

	w.files(rollout("waves: [{name: all, maxFailures: 1}]"), web("2"), brokenOn("eu"))
	w.run(1, "apply --prune --yes")
	w.ap.wantPresent(bannerKey)

	w.files(rollout(canaryFirst), web("2"))
	w.run(0, "apply --prune --yes")
	w.ap.wantAbsent(bannerKey)
}

func TestOnFailure(t *testing.T) {
	t.Run("Stop", func(t *testing.T) {
		w := deployed(t, shop, web("1"))
		w.files(rollout(threeWaves), web("2"), brokenOn("us"))
		w.run(1, "apply")
		w.wantTags("2", "broken", "1")
	})
	t.Run("Rollback", func(t *testing.T) {
		w := deployed(t, shop, web("1"))
		w.files(rollout("onFailure: Rollback, "+threeWaves), web("2"), banner, claim, brokenOn("us"))
		w.run(1, "apply")
		w.wantTags("2", "1", "1")
		w.ap.wantPresent(bannerKey)
		w.us.wantAbsent(bannerKey)
		w.us.wantPresent(claimKey)
		w.eu.wantNoWrites()
	})
}

func TestUntilWaveStops(t *testing.T) {
	w := newWorld(t)
	w.files(rollout(threeWaves), web("1"))
	w.run(0, "apply --until-wave middle")
	w.wantTags("1", "1", "")
	w.eu.wantNoWrites()
}

func TestAWaveStartsOnlyAfterTheEarlierOnesHavePassed(t *testing.T) {
	w := deployed(t, rollout(threeWaves), web("1"))
	refused := func(command string) {
		t.Helper()
		w.run(2, command)
		w.wantNoWrites()
	}
	w.files(rollout(threeWaves), web("2"))
	refused("apply --wave middle")
	refused("apply --wave middle --clusters us")
	w.run(0, "apply --wave canary")
	w.wantTags("2", "1", "1")
	refused("apply --wave last")

	w.ap.refuseEverything()
	refused("apply --wave middle")
	w.ap.Intercept(nil)
	w.run(0, "apply --wave middle")
	w.ap.wantNoWrites()
	w.wantTags("2", "2", "1")

	w.files(rollout(threeWaves), web("3"), brokenOn("ap"))
	w.run(1, "apply --wave canary")
	refused("apply --wave middle")
	w.run(0, "apply --wave middle --skip-earlier-waves")
	w.wantTags("broken", "3", "1")
}

func TestAFailedCheckStopsTheRolloutAndThePromotion(t *testing.T) {
	prometheus := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"status": "success", "data": {"resultType": "scalar", "result": [0, "5"]}}`)
	}))
	defer prometheus.Close()
	check := fmt.Sprintf("{name: errors, prometheus: {address: %q, query: errors, max: 1}}", prometheus.URL)
	w := newWorld(t)
	w.files(rollout("waves: [{name: canary, clusters: {names: [ap]}, checks: ["+check+"]}]"), web("1"))
	w.run(1, "apply")
	w.run(2, "apply --wave rest")
	// The canary is now unchanged and Ready, which must not count as having passed.
	w.run(1, "apply")
	w.wantTags("1", "", "")
}

func TestACommandCheckNeedsEnableExec(t *testing.T) {
	w := newWorld(t)
	w.files(rollout("waves: [{name: all, checks: [{name: smoke, command: [./smoke-test]}]}]"), web("1"))
	w.run(2, "apply")
	w.wantNoWrites()
}

package pipelinetest

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"os"
	"strings"
	"testing"
)

// planned returns a world that runs release 1, with a saved plan for release 2.
func planned(t *testing.T, flags string) *world {
	t.Helper()
	w := deployed(t, shop, web("1"), banner)
	w.files(shop, web("2"))
	w.run(1, "diff --save-plan saved.plan "+flags)
	return w
}

func TestAPlanDoesWhatWasReviewed(t *testing.T) {
	w := planned(t, "--prune --clusters us")
	w.files(shop, web("3"), banner)
	w.run(0, "apply --plan saved.plan")
	w.wantTags("1", "2", "1")
	w.us.wantAbsent(bannerKey)
	w.eu.wantNoWrites()
}

func TestAPlanThatNoLongerHoldsWritesNowhere(t *testing.T) {
	for name, disturb := range map[string]func(*world){
		"a field changed":    func(w *world) { w.eu.setTag("fix") },
		"unreadable cluster": func(w *world) { w.eu.refuseEverything() },
		"contexts swapped":   func(w *world) { w.connect(w.ap, w.eu, w.us) },
		"an object added": func(w *world) {
			w.files(shop, web("1"), banner, claim)
			w.run(0, "apply --clusters eu")
		},
		"cut short": func(w *world) { must(w.t, os.Truncate("saved.plan", 200)) },
	} {
		t.Run(name, func(t *testing.T) {
			w := planned(t, "--force-conflicts")
			disturb(w)
			w.run(2, "apply --plan saved.plan")
			w.wantNoWrites()
		})
	}
}

func TestAPlanIsCheckedAgainWhenItsWaveStarts(t *testing.T) {
	w := deployed(t, shop, web("1"))
	w.files(rollout(canaryFirst), web("2"))
	w.run(1, "diff --save-plan saved.plan --force-conflicts")
	w.ap.beforeWriteOf(webKey, func() { w.eu.setTag("fix") })
	wantText(t, w.run(1, "apply --plan saved.plan"), "the plan is stale")
	w.ap.wantTag("2")
	w.eu.wantTag("fix")
	w.eu.wantNoWrites()
}

// Before the first apply there is no record, so only the UIDs in the plan tell the clusters apart.
func TestAPlanForAFirstInstallKnowsItsClusters(t *testing.T) {
	w := newWorld(t)
	w.files(shop, web("1"))
	w.run(1, "diff --save-plan saved.plan")
	w.connect(w.ap, w.eu, w.us)
	w.run(2, "apply --plan saved.plan")
	w.wantNoWrites()
}

func TestAPlanKeepsToItsWaves(t *testing.T) {
	w := deployed(t, shop, web("1"))
	w.files(rollout(canaryFirst), web("broken"))
	w.run(1, "diff --save-plan rest.plan --wave rest")
	w.run(1, "diff --save-plan all.plan")
	w.run(2, "apply --plan rest.plan")
	w.run(1, "apply --plan all.plan")
	w.wantTags("broken", "1", "1")
}

func TestAPlanHoldsSecretsInTheClearOnlyOnRequest(t *testing.T) {
	w := newWorld(t)
	w.files(shop, secret)
	w.run(2, "diff --save-plan saved.plan")
	_, err := os.Stat("saved.plan")
	if err == nil {
		t.Error("the plan was saved")
	}
	w.run(1, "diff --save-plan saved.plan --secrets include")
	if !inTheClear(t, "saved.plan") {
		t.Error("the plan is not gzipped JSON, so this test cannot tell whether a plan is encrypted")
	}

	t.Setenv(planKeyVariable, "a long passphrase")
	w.run(2, "apply --plan saved.plan")
	w.wantNoWrites()
	w.run(1, "diff --save-plan encrypted.plan")
	if inTheClear(t, "encrypted.plan") {
		t.Error("the plan is not encrypted")
	}
}

func inTheClear(t *testing.T, path string) bool {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	_, rest, _ := bytes.Cut(content, []byte("\n"))
	_, err = gzip.NewReader(bytes.NewReader(rest))
	return err == nil
}

func TestADiffMasksSecrets(t *testing.T) {
	w := newWorld(t)
	w.files(shop, secret)
	encoded := base64.StdEncoding.EncodeToString([]byte(password))
	for command, wanted := range map[string]bool{"diff": false, "diff -o json": false, "diff --show-secrets": true} {
		output := w.run(1, command)
		shown := strings.Contains(output, password) || strings.Contains(output, encoded)
		if shown != wanted {
			t.Errorf("%q shows the password: %t, want %t", command, shown, wanted)
		}
	}
}

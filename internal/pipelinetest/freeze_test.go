package pipelinetest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/kubectl-fed/kubectl-fed/internal/deploy"
)

func freezeOf(clusters, window string) string {
	return fmt.Sprintf("{apiVersion: kubectl-fed.dev/v1alpha1, kind: Freeze, metadata: {name: sale}, "+
		"spec: {clusters: {names: [%s]}, reason: the sale is on, windows: [%s]}}", clusters, window)
}

const thisCentury = "{from: '2000-01-01T00:00:00Z', until: '2100-01-01T00:00:00Z'}"

func wantSaid(t *testing.T, output string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(output, text) {
			t.Errorf("the output lacks %q", text)
		}
	}
}

func TestAFreezeKeepsAReleaseOffItsClustersAndServesTheOthers(t *testing.T) {
	w := deployed(t, shop, web("1"), banner)
	frozen := freezeOf("eu", thisCentury)
	const why = `frozen until 2100-01-01T00:00:00Z by Freeze "sale": the sale is on`
	w.files(shop, web("1"), banner, frozen)
	w.run(0, "apply")
	w.wantNoWrites()
	wantSaid(t, w.run(0, "status"), why)

	w.files(shop, web("2"), banner, frozen)
	wantSaid(t, w.run(1, "diff --stat"), why, "3 of 3 clusters would change; 1 frozen for now")
	wantSaid(t, w.run(1, "diff -o markdown"), "the sale is on")
	wantSaid(t, w.run(0, "apply --dry-run=server"), "FROZEN")
	wantSaid(t, w.run(1, "apply"), why, "FROZEN")
	w.wantTags("2", "2", "1")
	w.eu.wantNoWrites()

	wantSaid(t, w.run(2, "apply --despite-freeze"), "--message")
	w.run(0, "apply --despite-freeze --message hotfix")
	w.wantTags("2", "2", "2")
	wantSaid(t, w.run(0, "history --clusters eu"), "despite the Freeze sale")
	if strings.Contains(w.run(0, "history --clusters us"), "despite") {
		t.Error("a cluster that was not frozen is said to have been")
	}
}

func TestRepairsAndRollbacksGoOnInAFreezeAndRemovalsDoNot(t *testing.T) {
	w := deployed(t, shop, web("1"), banner, configMap("stale", ""))
	w.files(shop, web("2"), banner)
	w.run(0, "apply")
	w.files(shop, web("2"), banner, freezeOf("'*'", thisCentury))
	w.eu.Delete(bannerKey)
	w.run(0, "apply")
	w.eu.wantPresent(bannerKey)
	for _, command := range []string{"apply --prune --yes", "delete --yes"} {
		wantSaid(t, w.run(1, command), "FROZEN")
		w.wantNoWrites()
	}
	w.run(0, "rollback --yes")
	w.wantTags("1", "1", "1")
	w.run(1, "apply")
	w.wantTags("1", "1", "1")
	w.run(0, "delete --yes --despite-freeze")
	w.wantTags("", "", "")
}

func TestANewPasswordIsAReleaseToAFreeze(t *testing.T) {
	password := func(value string) string {
		return "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: " + value + "}}"
	}
	w := deployed(t, shop, password("first"))
	w.files(shop, password("second"), freezeOf("eu", thisCentury))
	w.run(1, "apply")
	w.eu.wantNoWrites()
}

func TestAFrozenCanaryHoldsTheLaterWaves(t *testing.T) {
	w := deployed(t, shop, web("1"))
	w.files(rollout(canaryFirst), web("2"), freezeOf("ap", thisCentury))
	wantSaid(t, w.run(1, "apply"), "is frozen, so nothing has tested this change")
	wantSaid(t, w.run(2, "apply --wave rest"), "ap: it is frozen until")
	w.wantTags("1", "1", "1")
}

func TestAPlanMeetsAFreezeWhenItIsApplied(t *testing.T) {
	w := deployed(t, shop, web("1"))
	w.files(shop, web("2"), freezeOf("eu", thisCentury))
	w.run(1, "diff --save-plan first.plan")
	w.run(1, "diff --save-plan second.plan --clusters eu")
	w.run(1, "apply --plan first.plan")
	w.wantTags("2", "2", "1")
	w.run(0, "apply --plan second.plan --despite-freeze --message approved")
	w.wantTags("2", "2", "2")
}

func TestASavedPlanShowsTheWindowsThatAreOpenWhenItIsRead(t *testing.T) {
	w := deployed(t, shop, web("1"))
	w.files(shop, web("2"), freezeOf("eu", "{from: '2098-01-01T00:00:00Z', until: '2099-01-01T00:00:00Z'}"))
	w.run(1, "diff --save-plan later.plan")
	saved, err := deploy.ReadPlan("later.plan")
	must(t, err)
	for year, want := range map[int]string{2097: "[]", 2098: "[eu]", 2099: "[]"} {
		var frozen []string
		for _, c := range saved.Changes(time.Date(year, time.June, 1, 0, 0, 0, 0, time.UTC)).Whole().Clusters {
			if c.Frozen() {
				frozen = append(frozen, c.Name)
			}
		}
		if fmt.Sprint(frozen) != want {
			t.Errorf("in %d it shows %v as frozen, want %s", year, frozen, want)
		}
	}
}

func TestAFreezeWithAMistakeStopsTheRun(t *testing.T) {
	w := deployed(t, shop, web("1"))
	tomorrow := time.Now().Add(24 * time.Hour).Format(time.RFC3339)
	for document, want := range map[string]string{
		freezeOf("eu", "{from: '"+tomorrow+"', until: '2020-01-01T00:00:00Z'}"):        "ends before it starts",
		freezeOf("eu", "{from: '2020-01-01', until: '2020-01-02T00:00:00Z'}"):          "is not a moment",
		freezeOf("eu", "{cron: '0 18 * * FRI', duration: 1h, timeZone: Europe/Berln}"): `no time zone "Europe/Berln"`,
		freezeOf("eu", "{cron: '0 18 * *', duration: 1h}"):                             "windows[0].cron",
		freezeOf("eu", "{cron: '@daily'}"):                                             "is incomplete",
		freezeOf("eu", ""):                                                             "spec.windows",
		freezeOf("ue", thisCentury):                                                    `no cluster "ue"`,
	} {
		w.files(document, shop, web("2"))
		wantSaid(t, w.run(2, "apply"), "fed.yaml:1", want)
		w.wantNoWrites()
	}
}

package pipelinetest

import (
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubectl-fed/kubectl-fed/internal/testfleet/standin"
)

func TestASecondApplyWritesNothing(t *testing.T) {
	w := deployed(t, shop, web("1"), banner, secret)
	w.wantTags("1", "1", "1")
	w.run(0, "apply")
	w.wantNoWrites()
}

func TestTheRecordIsWrittenBeforeTheObjects(t *testing.T) {
	w := deployed(t, shop, web("1"), banner)
	wantOrder(t, "the record, config, then workloads", w.us.firstWrite(recordKey), w.us.firstWrite(bannerKey), w.us.firstWrite(webKey))

	w.files(shop, web("2"), banner)
	w.us.refuse(recordKey)
	w.run(1, "apply")
	w.wantTags("2", "1", "2")
}

func TestDryRunsWriteNothing(t *testing.T) {
	w := deployed(t, shop, web("1"))
	w.files(shop, web("2"), banner)
	w.run(0, "apply")
	w.files(rollout(canaryFirst), web("3"), secret, namespace("extra"))
	for _, test := range []struct {
		command string
		code    int
	}{
		{"apply --prune --dry-run=client", 0},
		{"apply --prune --dry-run=server", 0},
		{"diff --prune", 1},
		{"diff --prune --dry-run=client", 1},
		{"diff --prune --secrets include --save-plan saved.plan", 1},
		{"rollback --prune --dry-run=client", 0},
		{"rollback --prune --dry-run=server", 0},
		{"delete --dry-run=client", 0},
		{"delete --orphan --dry-run=client", 0},
		{"status", 0},
		{"status --check", 1},
	} {
		w.run(test.code, test.command)
		w.wantNoWrites()
		for _, r := range w.us.Requests() {
			if r.DryRun && strings.HasSuffix(test.command, "=client") {
				t.Errorf("%q needs the right to write: %v", test.command, r)
			}
		}
	}
}

func TestExitCodesOfDiff(t *testing.T) {
	w := deployed(t, shop, web("1"), banner)
	w.run(0, "diff")

	w.files(shop, web("1"))
	w.run(0, "diff")
	w.run(1, "diff --prune")

	w.files(shop, web("2"))
	w.run(1, "diff")
	w.us.refuse(webKey)
	w.run(2, "diff")
	w.us.refuseEverything()
	w.run(2, "diff --dry-run=client")
}

func TestAFailedClusterFailsTheRunAndNoOtherCluster(t *testing.T) {
	for name, fail := range map[string]func(*cluster){
		"one write": func(c *cluster) { c.refuse(webKey) },
		"all":       (*cluster).refuseEverything,
	} {
		t.Run(name, func(t *testing.T) {
			w := deployed(t, shop, web("1"))
			w.files(shop, web("2"))
			w.run(0, "apply")
			fail(w.us)
			w.files(shop, web("3"))
			w.run(1, "apply")
			w.wantTags("3", "2", "3")
			w.run(1, "restart deployment/web")
			w.run(1, "delete --yes")
			w.wantTags("", "2", "")
		})
	}
}

func TestWaitFailsOnWhatIsNotReady(t *testing.T) {
	w := deployed(t, shop, web("1"), brokenOn("us"))
	w.run(1, "apply --wait")
	w.run(1, "status --check")
	w.run(0, "status --check --clusters ap,eu")
}

func TestOnlyTheChosenClustersAreWritten(t *testing.T) {
	w := deployed(t, shop, web("1"), banner)
	w.files(shop, web("2"))
	for _, command := range []string{
		"apply --prune --yes", "restart deployment/web", "rollback --yes", "suspend --reason test", "resume", "delete --yes",
	} {
		w.run(0, command+" --clusters us")
		if len(w.us.writes()) == 0 {
			t.Errorf("%q wrote nothing to the chosen cluster", command)
		}
		w.ap.wantNoWrites()
		w.eu.wantNoWrites()
	}
}

func TestABadChoiceNeverMeansAllClusters(t *testing.T) {
	w := newWorld(t)
	w.files(rollout(canaryFirst), web("1"))
	for _, flag := range []string{
		"--clusters=", "--clusters=mars", "--cluster-selector=", "--cluster-selector=ring=none",
		"--wave=", "--wave=none", "--until-wave=", "--until-wave=none",
	} {
		w.run(2, "apply "+flag)
		w.wantNoWrites()
	}
}

func TestAFailedPreflightWritesNowhere(t *testing.T) {
	w := deployed(t, shop, web("1"))
	w.files(shop, web("2"), banner)
	w.eu.refuse(webKey)
	w.run(1, "apply --preflight")
	w.wantNoWrites()

	w.eu.Intercept(nil)
	w.run(0, "apply --preflight")
	w.wantTags("2", "2", "2")
}

func TestAPolicyRestricts(t *testing.T) {
	policy := document("Policy", "residency", "resources: [{name: web}], allow: {names: [eu]}")
	w := deployed(t, shop, web("1"), banner, policy)
	w.wantTags("", "", "1")
}

func TestAPolicyDenies(t *testing.T) {
	w := newWorld(t)
	policy := document("Policy", "residency", "resources: [{name: web}], allow: {names: [eu]}, action: Deny")
	w.files(shop, web("1"), policy)
	w.run(2, "apply --clusters eu")
	w.wantNoWrites()

	w.files(shop, web("1"))
	w.write("policy.yaml", policy)
	w.write("rules.rego", "package main\n\ndeny contains \"no workloads\" if input.kind == \"Deployment\"")
	for _, command := range []string{"apply --policy policy.yaml", "apply --policy rules.rego"} {
		w.run(2, command)
		w.wantNoWrites()
	}
}

func TestAColleaguesFieldIsTakenOnlyByForce(t *testing.T) {
	w := deployed(t, shop, web("1"))
	w.us.setTag("fix")
	w.run(1, "apply")
	w.us.wantTag("fix")
	w.run(0, "apply --force-conflicts")
	w.us.wantTag("1")
}

func TestAnObjectIsRecreatedOnlyOnRequest(t *testing.T) {
	w := deployed(t, shop, web("1"))
	w.files(shop, strings.ReplaceAll(web("2"), "app: web", "app: store"))
	w.run(1, "apply")
	w.wantTags("1", "1", "1")
	w.run(0, "apply --recreate --dry-run=server")
	w.wantNoWrites()
	w.run(0, "apply --recreate --yes")
	w.wantTags("2", "2", "2")
}

func TestAnObjectIsNotDeletedForARecreationThatWouldBeRefused(t *testing.T) {
	w := deployed(t, shop, web("1"))
	w.files(shop, strings.ReplaceAll(web("2"), "app: web", "app: store"))
	w.us.Intercept(func(r standin.Request) error {
		creates := r.Method == http.MethodPost || r.Method == http.MethodPatch && w.us.Get(webKey) == nil
		if r.Resource == webKey.Resource && creates {
			return r.Forbidden()
		}
		return nil
	})
	w.run(1, "apply --recreate --yes")
	w.wantTags("2", "1", "2")
}

func TestAFailedStageHoldsTheNext(t *testing.T) {
	w := deployed(t, shop, web("1"), migration("1"))
	w.files(shop, web("2"), migration("broken"))
	w.run(1, "apply")
	w.wantTags("1", "1", "1")
}

func TestVariablesAreStoredAndRestored(t *testing.T) {
	w := newWorld(t)
	release := document("Override", "release", `images: [{name: web, newTag: "${vars.tag}"}]`)
	w.files(federation("vars: {tag: default}"), web("1"), release)
	w.run(0, "apply --set tag=a")
	w.run(0, "apply --set tag=b --clusters us")
	w.run(0, "apply")
	w.wantTags("a", "b", "a")

	w.run(0, "rollback --yes --clusters us")
	w.run(0, "apply")
	w.wantTags("a", "a", "a")

	w.run(2, "apply --set undeclared=c")
	w.wantNoWrites()
	w.run(0, "apply --unset tag")
	w.wantTags("default", "default", "default")
}

func TestADiffHidesAPasswordThatSomeoneElseWrote(t *testing.T) {
	w := newWorld(t)
	w.us.Create(bannerKey, &corev1.ConfigMap{Data: map[string]string{"text": "redis://:" + password + "@cache"}})
	w.files(shop, banner)
	if shown := w.run(1, "diff --adopt"); strings.Contains(shown, password) || !strings.Contains(shown, "*** (before)") {
		t.Error("the password is not masked")
	}
	if shown := w.run(1, "diff --adopt --show-secrets"); !strings.Contains(shown, password) {
		t.Error("--show-secrets does not show it")
	}
}

package pipelinetest

import (
	"testing"
)

func TestRollbackPassesOverAFailedRevision(t *testing.T) {
	w := deployed(t, shop, web("1"))
	w.files(shop, web("broken"))
	w.run(1, "apply --wait")
	w.files(shop, web("3"))
	w.run(0, "apply --wait")
	w.run(0, "rollback --yes")
	w.wantTags("1", "1", "1")
}

func TestASecondRollbackUndoesTheFirst(t *testing.T) {
	w := withPendingChange(t)
	w.run(0, "rollback --yes")
	w.wantTags("1", "1", "1")
	w.run(0, "rollback --yes")
	w.wantTags("2", "2", "2")
}

func TestRollbackLeavesTheClustersThatAFailedReleaseNeverReached(t *testing.T) {
	w := withPendingChange(t)
	w.files(rollout(canaryFirst), web("broken"))
	w.run(1, "apply")
	w.run(0, "rollback --yes")
	w.wantTags("2", "2", "2")
}

func TestRollbackPrunesOnlyOnRequest(t *testing.T) {
	w := deployed(t, shop, web("1"))
	w.files(shop, web("2"), banner, claim)
	w.run(0, "apply")
	w.run(0, "rollback --yes --clusters us")
	w.us.wantPresent(bannerKey)
	w.run(0, "rollback --yes --clusters eu --prune")
	w.eu.wantAbsent(bannerKey)
	w.eu.wantPresent(claimKey)
}

func TestAFailedRollbackFailsTheRun(t *testing.T) {
	w := withPendingChange(t)
	w.us.refuse(webKey)
	w.eu.setTag("fix")
	w.run(1, "rollback --yes")
	w.wantTags("1", "2", "fix")
}

package pipelinetest

import (
	"testing"
)

// removals are the two ways to remove what the files had, once only web is left in them.
var removals = map[string]string{"prune": "apply --prune --yes", "delete": "delete --yes"}

func TestPruningMustBeAskedFor(t *testing.T) {
	w := deployed(t, shop, web("1"), banner)
	w.files(shop, web("2"))
	w.run(0, "apply --yes")
	w.us.wantPresent(bannerKey)
	w.run(0, "apply --prune --yes --clusters us")
	w.us.wantAbsent(bannerKey)

	w.files(federation("prune: true"), web("2"))
	w.run(0, "apply --prune=false --yes")
	w.eu.wantPresent(bannerKey)
	w.run(0, "apply --yes")
	w.eu.wantAbsent(bannerKey)
}

func TestDeleteMustBeConfirmed(t *testing.T) {
	w := deployed(t, shop, web("1"))
	w.run(2, "delete")
	w.wantNoWrites()
	w.run(0, "delete --yes")
	w.us.wantAbsent(webKey, recordKey)
}

func TestOrphanLeavesEverythingRunning(t *testing.T) {
	w := deployed(t, shop, web("1"))
	w.run(0, "delete --orphan --yes")
	w.wantTags("1", "1", "1")
	w.us.wantAbsent(recordKey)
}

func TestFilesWithoutTemplatesPruneNothing(t *testing.T) {
	w := deployed(t, shop, web("1"))
	w.files(shop)
	w.run(2, "apply --prune --yes")
	w.wantNoWrites()
}

func TestNoPruneFollowsAFailedWrite(t *testing.T) {
	w := deployed(t, shop, web("1"), banner)
	w.files(shop, web("2"))
	w.us.refuse(webKey)
	w.run(1, "apply --prune --yes")
	w.us.wantPresent(bannerKey)
	w.eu.wantAbsent(bannerKey)
}

func TestNoPruneWhereAWaitFailed(t *testing.T) {
	w := deployed(t, shop, web("1"), banner)
	w.files(shop, web("2"), brokenOn("us"))
	w.run(1, "apply --prune --wait --yes")
	w.us.wantPresent(bannerKey)
	w.eu.wantAbsent(bannerKey)
}

func TestDataIsLostOnlyIfAllowed(t *testing.T) {
	for name, command := range removals {
		t.Run(name, func(t *testing.T) {
			w := deployed(t, shop, web("1"), claim, namespace("extra"))
			w.files(shop, web("1"))
			w.run(0, command)
			w.us.wantPresent(claimKey, namespaceKey("extra"))
			w.run(0, command+" --allow-data-loss")
			w.us.wantAbsent(claimKey, namespaceKey("extra"))
		})
	}
}

func TestAKeptObjectAndItsNamespaceStay(t *testing.T) {
	for name, command := range removals {
		t.Run(name, func(t *testing.T) {
			w := deployed(t, shop, web("1"), banner, namespace("extra"), configMap("kept", "namespace: extra, "+keep))
			w.us.Patch(bannerKey, `{"metadata": {"annotations": {"helm.sh/resource-policy": "keep"}}}`)
			w.files(shop, web("1"))
			w.run(0, command+" --allow-data-loss")
			kept := configMapKey("kept")
			kept.Namespace = "extra"
			w.us.wantPresent(bannerKey, kept)
			w.eu.wantAbsent(bannerKey)
		})
	}
}

func TestDeleteHeedsAKeepThatIsOnlyInTheFiles(t *testing.T) {
	w := deployed(t, shop, web("1"), banner)
	w.files(shop, web("1"), configMap("banner", keep))
	w.run(0, "delete --yes")
	w.us.wantPresent(bannerKey)
	w.us.wantAbsent(webKey)
}

func TestAColleaguesObjectIsNotDeleted(t *testing.T) {
	for name, command := range removals {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.ap.createBanner()
			w.files(shop, web("1"), banner)
			w.run(0, "apply")
			w.us.Delete(bannerKey)
			w.us.createBanner()
			w.files(shop, web("1"))
			w.run(0, command)
			w.ap.wantPresent(bannerKey)
			w.us.wantPresent(bannerKey)
			w.eu.wantAbsent(bannerKey)
		})
	}
}

func TestAnObjectThatChangesJustBeforeItsDeletionIsJudgedAgain(t *testing.T) {
	for name, command := range removals {
		t.Run(name, func(t *testing.T) {
			w := deployed(t, shop, web("1"), banner)
			w.ap.beforeWriteOf(bannerKey, func() {
				w.ap.Patch(bannerKey, `{"metadata": {"annotations": {"kubectl-fed.dev/keep": "true"}}}`)
			})
			w.us.beforeWriteOf(bannerKey, func() {
				w.us.Delete(bannerKey)
				w.us.createBanner()
			})
			w.files(shop, web("1"))
			w.run(0, command)
			w.ap.wantPresent(bannerKey)
			w.us.wantPresent(bannerKey)
			w.eu.wantAbsent(bannerKey)
		})
	}
}

func TestAnObjectThatAnotherFederationHoldsIsNotDeleted(t *testing.T) {
	w := deployed(t, shop, web("1"), banner)
	w.write("other.yaml", app("other", ""), banner, plainClusters)
	w.run(0, "apply -f other.yaml --clusters us")
	w.run(0, "delete --yes")
	w.us.wantPresent(bannerKey)
	w.eu.wantAbsent(bannerKey)
}

func TestADamagedRecordFailsItsCluster(t *testing.T) {
	w := deployed(t, shop, web("1"), banner)
	w.us.Patch(recordKey, `{"binaryData": {"record.json.gz": "AAAA"}}`)
	w.eu.Patch(recordKey, `{"data": {"version": "99"}}`)
	w.files(shop, web("2"))
	for _, command := range []string{"apply --prune --yes", "delete --yes"} {
		w.run(1, command)
		w.us.wantNoWrites()
		w.eu.wantNoWrites()
	}
}

func TestFinalizersAreStrippedOnlyOnRequest(t *testing.T) {
	w := deployed(t, shop, web("1"), banner)
	w.us.Patch(bannerKey, `{"metadata": {"finalizers": ["example.com/backup"]}}`)
	w.files(shop, web("1"))
	for _, command := range []string{"apply --prune --wait", "delete"} {
		w.run(1, command+" --yes --timeout 50ms --clusters us")
		w.us.wantPresent(bannerKey)
	}
	w.run(0, "delete --abandon --yes --timeout 50ms --clusters us")
	w.us.wantAbsent(bannerKey)
}

package pipelinetest

import (
	"testing"
	"time"
)

// moving returns a world where web runs on us, and the files want it on other clusters.
func moving(t *testing.T, to string, more ...string) *world {
	t.Helper()
	w := deployed(t, shop, banner, web("1"), placed("web", "us"))
	w.files(append(more, shop, banner, web("1"), placed("web", to))...)
	return w
}

func TestAMoveCreatesBeforeItDeletes(t *testing.T) {
	w := moving(t, "eu")
	w.run(0, "apply --prune --wait --yes")
	w.wantTags("", "", "1")
	wantOrder(t, "the creation, then the deletion", w.eu.firstWrite(webKey), w.us.firstWrite(webKey))
}

// The last look before a deletion is content with one destination. So with a second one that is sound,
// only the hold can save the old copy.
func TestTheOldCopyStaysUntilEveryNewOneHasArrived(t *testing.T) {
	t.Run("refused", func(t *testing.T) {
		w := moving(t, "ap, eu")
		w.eu.refuse(webKey)
		w.run(1, "apply --prune --yes")
		w.wantTags("1", "1", "")
	})
	t.Run("not Ready", func(t *testing.T) {
		w := moving(t, "ap, eu", brokenOn("eu"))
		w.run(1, "apply --prune --wait --yes")
		w.wantTags("1", "1", "broken")
	})
	t.Run("not chosen", func(t *testing.T) {
		w := moving(t, "ap, eu")
		w.run(0, "apply --prune --yes --clusters ap,us")
		w.wantTags("1", "1", "")
		w.eu.wantNoWrites()
	})
	t.Run("suspended", func(t *testing.T) {
		w := moving(t, "ap, eu")
		w.run(0, "apply")
		w.run(0, "suspend --clusters eu --reason test")
		w.run(1, "apply --prune --yes")
		w.run(0, "apply --prune --yes --clusters ap,us")
		w.wantTags("1", "1", "1")
	})
}

// The run locks the source by writing its record, and must look at the destination after that.
func TestTheDestinationIsReadAgainBeforeTheDeletion(t *testing.T) {
	for name, disturb := range map[string]func(*cluster){
		"gone":       func(c *cluster) { c.Delete(webKey) },
		"changed":    func(c *cluster) { c.setTag("other") },
		"unreadable": (*cluster).refuseEverything,
	} {
		t.Run(name, func(t *testing.T) {
			w := moving(t, "eu")
			w.run(0, "apply")
			w.us.beforeWriteOf(recordKey, func() { disturb(w.eu) })
			w.run(1, "apply --prune --yes --clusters us")
			w.us.wantTag("1")
		})
	}
}

func TestARollbackLeavesTheLastCopy(t *testing.T) {
	w := moving(t, "eu")
	w.run(0, "apply --prune --yes")
	w.run(0, "rollback --prune --yes --clusters eu")
	w.wantTags("", "", "1")
}

// The other run may be relying on the copy that this one is about to remove.
func TestAMoveWaitsForAnotherRunOnTheDestination(t *testing.T) {
	w := moving(t, "eu")
	w.run(0, "apply")
	w.us.beforeWriteOf(recordKey, func() {
		w.eu.lock(time.Now())
		time.AfterFunc(200*time.Millisecond, func() {
			w.eu.Delete(webKey)
			w.eu.unlock()
		})
	})
	w.run(1, "apply --prune --yes --clusters us")
	w.us.wantTag("1")
}

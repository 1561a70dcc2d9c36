package plan

import (
	"testing"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/fields"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// byHand has a person set a field with kubectl.
func byHand(path string, value any) edit {
	return all(theirs("kubectl-set", path, value), lastManager("operation", "Update"))
}

func TestAHotFixThatWasPutIntoTheFilesFollowsThem(t *testing.T) {
	for name, c := range map[string]struct {
		object *thing
		owners string
	}{
		"it has left them":        {object(config, byHand("data.fix", "x"), live("data.fix", "x")), shop.Manager()},
		"they have changed it":    {object(config, byHand("data.fix", "x"), live("data.fix", "x"), files("data.fix", "y")), shop.Manager()},
		"they never agreed":       {object(config, byHand("data.fix", "x"), files("data.fix", "y")), ""},
		"it is still in them":     {object(config, changed, byHand("data.fix", "x"), both("data.fix", "x")), ""},
		"it never was in them":    {object(config, changed, byHand("data.fix", "x")), ""},
		"a controller sets it":    {object(config, theirs("operator", "data.fix", "x"), live("data.fix", "x")), ""},
		"the object is only lent": {object(config, labelled(record.Borrowed), byHand("data.fix", "x"), live("data.fix", "x")), ""},
	} {
		owners := ""
		if patch := must(c.object.planned(run).ClaimPatch()); patch != nil {
			owners = ownersIn(patch, pathOf("data.fix"))
		}
		equal(t, name, owners, c.owners)
	}
}

func TestFieldsThatHadNoOwnerFollowTheFilesOnceAdopted(t *testing.T) {
	nobodys := all(theirs(fields.Nobody, "data.old", "x"), lastManager("operation", "Update"))
	for name, c := range map[string]struct {
		object *thing
		owners string
	}{
		"it has left them":        {object(config, nobodys, live("data.old", "x")), shop.Manager()},
		"they have changed it":    {object(config, nobodys, live("data.old", "x"), files("data.old", "y")), shop.Manager()},
		"it never was in them":    {object(config, changed, nobodys), ""},
		"the object is only lent": {object(config, labelled(record.Borrowed), nobodys, live("data.old", "x")), ""},
	} {
		owners := ""
		if patch := must(c.object.planned(run).ClaimPatch()); patch != nil {
			owners = ownersIn(patch, pathOf("data.old"))
		}
		equal(t, name, owners, c.owners)
	}
}

func TestAFieldThatAWaveRemovedStaysRemoved(t *testing.T) {
	release := object(config, live("data.old", "x"))
	equal(t, "without waves", release.planned(run).Removed, "")
	removal := release.planned(Request{Federation: shop, InWave: true}).Removed
	afterwards := func(o *thing) {
		settled(o)
		o.entry.Removed = removal
	}
	for name, c := range map[string]struct {
		object   *thing
		verb     Verb
		disputed bool
	}{
		"nobody minds":          {object(config, afterwards), None, false},
		"a person puts it back": {object(config, afterwards, byHand("data.old", "x")), Update, true},
		"a controller sets it":  {object(config, afterwards, theirs("operator", "data.old", "x")), None, false},
		"other files have come": {object(config, afterwards, byHand("data.old", "x"), changed), Update, false},
	} {
		op := c.object.planned(run)
		equal(t, name, op.Verb, c.verb)
		equal(t, name+", disputed", len(op.Claim.Disputes()) > 0, c.disputed)
		sync, _ := op.Sync()
		equal(t, name+", drifted", sync == report.Drifted, c.disputed)
	}
}

func TestALaterRunCanUndoATakeOver(t *testing.T) {
	op := object(config, madeBy("helm"), files("data.theirs", "ours")).planned(allowing(Permissions{Adopt: true}))
	equal(t, "it takes over", op.TakesOver(), true)
	equal(t, "so does an update of our own", object(config, changed).planned(run).TakesOver(), false)
	stored := []fleet.TakeOver{op.TakeOver()}

	taken := object(config, both("data.theirs", "ours")).read()
	change := Recall(taken, stored)
	equal(t, "the earlier values", text(change.Restored().Object["data"]), `{"theirs":"x"}`)
	equal(t, "the earlier owner", ownersIn(must(change.GiveBack(taken)), pathOf("data.theirs")), "helm")
	equal(t, "a successor", Recall(object(config, uid("other")).read(), stored), nil)
	equal(t, "one that we no longer hold", Recall(object(config, madeBy("helm")).read(), stored), nil)
}

func TestValuesThatHadNoOwnerAreGivenBackToo(t *testing.T) {
	op := object(config, madeBy("operator"), unowned("data.free", "earlier"), files("data.free", "ours")).planned(run)
	taken := object(config, both("data.free", "ours")).read()
	for name, change := range map[string]*Change{
		"by the same run": {Before: op, Taken: taken.Ours()},
		"by a later one":  Recall(taken, []fleet.TakeOver{op.TakeOver()}),
	} {
		equal(t, name, text(change.Restored().Object["data"]), `{"free":"earlier"}`)
	}
}

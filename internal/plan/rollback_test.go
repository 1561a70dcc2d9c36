package plan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
)

// undo plans the way back from one change, given what the cluster has now.
func undo(change Change, now *thing, r Request) (Plan, Request) {
	if restored := change.Restored(); restored != nil {
		now.Wanted = restored
	}
	return Rollback([]Change{change}, cluster(now), r)
}

func changeTo(name string, edits ...edit) Change {
	return Change{Before: object(name, edits...).planned(run)}
}

func TestRestoredHasWhatTheRunCouldReach(t *testing.T) {
	change := changeTo(config, changed, theirs("other", "data.forced", "was"), files("data.forced", "is"), theirs("other", "data.theirs", "x"), files("data.added", "x"))
	equal(t, "restored", text(change.Restored().Object), `{"apiVersion":"v1","data":{"forced":"was","key":"old"},"kind":"ConfigMap","metadata":{"name":"a","namespace":"ns"}}`)
	equal(t, "labels", changeTo(config, both("metadata.labels.app", "web")).Restored().GetLabels()["app"], "web")
}

func TestRollback(t *testing.T) {
	applied := live("data.key", "new")
	for name, c := range map[string]struct {
		object string
		now    edit
		want   Verb
	}{
		"updated":                      {config, applied, Update},
		"never arrived":                {config, live("data.key", "old"), None},
		"recreated":                    {config, all(applied, uid("recreated")), Update},
		"deleted, and not yet created": {config, gone, Create},
		"replaced by another":          {config, all(madeBy("other"), uid("other")), Hold},
		"unreadable":                   {job, unreadable, Refuse},
		"an updated Job":               {job, applied, Update},
		"a recreated Job":              {job, uid("recreated"), Hold},
	} {
		change := changeTo(c.object, changed)
		change.Created = "recreated"
		plan, _ := undo(change, object(c.object, c.now), run)
		equal(t, name, plan.Writes[0].Verb, c.want)
		if c.want == Update || c.want == Create {
			equal(t, name+", data", text(plan.Writes[0].Body["data"]), `{"key":"old"}`)
		}
	}
	plan, _ := undo(changeTo(config, gone, unrecorded), object(config), run)
	equal(t, "a new object is stale", fmt.Sprint(len(plan.Writes), len(plan.Stale)), "0 1")
}

func TestRollbackHasNoPermissionOfItsOwn(t *testing.T) {
	change := changeTo(config, changed)
	plan, back := undo(change, object(config), run)
	equal(t, "permissions", back.Permissions, Permissions{})
	equal(t, "forced", plan.Writes[0].Force, false)
	plan, back = undo(change, object(config), allowing(Permissions{Recreate: true}))
	equal(t, "what the run did not recreate", back.Recreation(plan.Writes[0], "immutable").Verb, Hold)
	change.Created = "recreated"
	plan, back = undo(change, object(config, uid("recreated")), run)
	equal(t, "what the run recreated", back.Recreation(plan.Writes[0], "immutable").Verb, Recreate)
	grown := changeTo(database, losesClaims, live("spec.replicas", int64(1)), files("spec.replicas", int64(3)))
	for allowed, want := range map[bool]Verb{false: Refuse, true: Update} {
		plan, _ = undo(grown, object(database, losesClaims, live("spec.replicas", int64(3))), allowing(Permissions{AllowDataLoss: allowed}))
		equal(t, "scaling back deletes claims", plan.Writes[0].Verb, want)
	}
}

func TestGiveBack(t *testing.T) {
	equal(t, "nothing changed hands", must(changeTo(config, changed).GiveBack(object(config, changed).read())) == nil, true)
	patch := text(must(changeTo(config, madeBy("helm")).GiveBack(object(config, live("data.theirs", "x")).read())))
	if !strings.Contains(patch, `"helm"`) || !strings.Contains(patch, text(shop.Label())+":null") || strings.Contains(patch, text(shop.Manager())) {
		t.Errorf("an adopted object gets %s", patch)
	}
	if patch = text(must(changeTo(config, labelled(record.Borrowed)).GiveBack(object(config).read()))); !strings.Contains(patch, text(shop.Label())+":"+text(record.Borrowed)) {
		t.Errorf("a borrowed object gets %s", patch)
	}
}

func TestUnrestored(t *testing.T) {
	port := func(n int64) edit { return func(o *thing) { put(o.Live.Object, n, "spec", "nodePort") } }
	change := changeTo("Service/ns/a", port(30001))
	left := func(edits ...edit) string {
		return strings.Join(change.Unrestored(object("Service/ns/a", edits...).read()), " ")
	}
	equal(t, "as it was", left(port(30001)), "")
	equal(t, "a new port", left(port(30002)), ".spec.nodePort")
	equal(t, "another's addition", left(port(30001), theirs("other", "spec.extra", "x")), "")
	equal(t, "a controller's counter", left(port(30001), annotated("deployment.kubernetes.io/revision", "3")), "")
}

func TestRestoreEntry(t *testing.T) {
	id, old, written := idOf(config), record.Entry{UID: config}, record.Entry{UID: config, Manifest: "new"}
	for name, c := range map[string]struct {
		before edit
		now    *thing
		want   record.Entry
	}{
		"updated":                           {changed, object(config), old},
		"recreated":                         {changed, object(config, uid("recreated")), written},
		"new, and perhaps still there":      {all(gone, unrecorded), object(config), written},
		"ours, but missing from the record": {unrecorded, object(config), written},
		"adopted":                           {madeBy("helm"), object(config), record.Entry{}},
	} {
		next, found := recordOf(), recordOf()
		next.Entries[id], found.Released[id] = written, old
		changeTo(config, c.before).RestoreEntry(next, found, c.now.Live.GetUID())
		equal(t, name, next.Entries[id], c.want)
		equal(t, name+", released again", len(next.Released) == 1, name == "adopted")
	}
}

func TestRestoreJobs(t *testing.T) {
	found := recordOf(object(job), object(config), object("Job/ns/again"))
	next := recordOf(object("Job/ns/again", uid("newer"), settled))
	RestoreJobs(next, found, []manifest.ID{idOf(job), idOf(config), idOf("Job/ns/again"), idOf("Job/ns/unknown")})
	equal(t, "entries", len(next.Entries), 2)
	equal(t, "the finished Job", next.Entries[idOf(job)].UID, job)
	equal(t, "the Job that ran again", next.Entries[idOf("Job/ns/again")].UID, "newer")
}

// BenchmarkRollback undoes a run that created half of its objects and updated the rest.
func BenchmarkRollback(b *testing.B) {
	for _, count := range []int{1500, 15000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			changes, now := make([]Change, count), make([]*thing, count)
			for i := range count {
				name := fmt.Sprintf("ConfigMap/ns/%d", i)
				changes[i], now[i] = changeTo(name, []edit{changed, gone}[i%2]), object(name, live("data.key", "new"))
			}
			seen := cluster(now...)
			for b.Loop() {
				for i, change := range changes {
					if restored := change.Restored(); restored != nil {
						seen.Items[i].Wanted = restored
					}
				}
				if plan, _ := Rollback(changes, seen, run); len(plan.Writes) != count/2 || len(plan.Stale) != count/2 {
					b.Fatalf("%d writes and %d stale objects", len(plan.Writes), len(plan.Stale))
				}
			}
		})
	}
}

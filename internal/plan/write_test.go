package plan

import (
	"errors"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
	"github.com/kubectl-fed/kubectl-fed/internal/snapshot"
)

const config, job, database = "ConfigMap/ns/a", "Job/ns/a", "StatefulSet/ns/a"

func unreadable(o *thing)            { o.Live, o.Err = nil, errors.New("forbidden") }
func allowing(p Permissions) Request { return Request{Federation: shop, Permissions: p} }

func TestMake(t *testing.T) {
	going := func(o *thing) { put(o.Live.Object, "2026-01-01T00:00:00Z", "metadata", "deletionTimestamp") }
	approving := func(a Approved) Request { return Request{Federation: shop, Approved: Approval{idOf(config): a}} }
	for name, c := range map[string]struct {
		object   *thing
		request  Request
		want     Verb
		borrowed bool
	}{
		"new":                      {object(config, gone, unrecorded), run, Create, false},
		"deleted by hand":          {object(config, settled, gone), run, Create, false},
		"as recorded":              {object(config, both("data.key", "x"), settled), run, None, false},
		"changed":                  {object(config, changed), run, Update, false},
		"unreadable":               {object(config, unreadable), run, Refuse, false},
		"terminating":              {object(config, going), run, Refuse, false},
		"metadata only":            {object(config, changed, func(o *thing) { o.Partial = true }), run, Reread, false},
		"Helm's":                   {object(config, madeBy("helm")), run, Update, true},
		"Helm's, adopted":          {object(config, madeBy("helm")), allowing(Permissions{Adopt: true}), Update, false},
		"client-side applied":      {object(config, madeBy("kubectl-client-side-apply")), run, Update, false},
		"applied without a name":   {object(config, madeBy("kubectl-fed")), run, Update, false},
		"a copied label":           {object(config, unrecorded, unmanaged), run, Update, true},
		"still borrowed":           {object(config, labelled(record.Borrowed), changed), run, Update, true},
		"a finished Job":           {object(job, ttl, settled, gone), run, None, false},
		"a changed Job":            {object(job, ttl, settled, gone, files("spec.parallelism", int64(2))), run, Create, false},
		"a Job that is going":      {object(job, ttl, settled, going), run, None, false},
		"changed as it goes":       {object(job, ttl, settled, going, files("spec.parallelism", int64(2))), run, Reread, false},
		"a Job that was deleted":   {object(job, settled, going), run, Refuse, false},
		"confirmed":                {object(config, changed), approving(Approved{Verb: Update, UID: config}), Update, false},
		"changed after the prompt": {object(config, changed), approving(Approved{Verb: None, UID: config}), Refuse, false},
		"replaced after it":        {object(config, changed), approving(Approved{Verb: Update, UID: "earlier"}), Refuse, false},
		"deleted after it":         {object(config, gone), approving(Approved{Verb: Update, UID: config}), Refuse, false},
	} {
		op := c.object.planned(c.request)
		equal(t, name, op.Verb, c.want)
		equal(t, name+", borrowed", op.Borrowed, c.borrowed)
		equal(t, name+", must be absent", op.Requires.Absent, c.want == Create)
		if c.want == Update {
			equal(t, name+", UID", op.Requires.UID, config)
			equal(t, name+", forced", op.Force, c.request.Adopt)
		}
	}
}

func TestMakeDeletesNothing(t *testing.T) {
	seen := cluster(object(config))
	for _, o := range []*thing{object("Secret/ns/stale"), object("Secret/ns/unread", unreadable), object("Secret/ns/gone", gone), object("Widget/ns/alias", uid(config))} {
		seen.Stale = append(seen.Stale, &o.Item)
	}
	plan := Make(seen, run)
	equal(t, "stale", text(verbsByName(plan.Stale)), `{"stale":"hold","unread":"refuse"}`)
	equal(t, "gone", text(plan.Gone), text([]manifest.ID{idOf("Secret/ns/gone"), idOf("Widget/ns/alias")}))
	twins := Make(&snapshot.Snapshot{Items: []*snapshot.Item{&object(config).Item, &object(config).Item}}, run)
	equal(t, "the second of two twins", twins.Writes[1].Verb, Refuse)
}

func TestPreconditionIsInTheBody(t *testing.T) {
	body := object(config).Wanted.Object
	before := text(body)
	sent := unstructured.Unstructured{Object: Unchanged(object(config).Live).On(body)}
	equal(t, "unchanged", Unchanged(&sent), Precondition{UID: config, ResourceVersion: "7"})
	sent.Object = Precondition{Absent: true}.On(body)
	equal(t, "absent", Unchanged(&sent), Precondition{ResourceVersion: "1"})
	equal(t, "the original", text(body), before)
}

func TestReplanNeverTakesAnothersObjectForOurs(t *testing.T) {
	create, update := object(config, gone, unrecorded).planned(run), object(config, changed).planned(run)
	stranger := object(config, madeBy("operator"), uid("other")).read()
	equal(t, "created by another meanwhile", run.Replan(create, stranger).Borrowed, true)
	equal(t, "replaced meanwhile", run.Replan(update, stranger).Borrowed, true)
	equal(t, "its precondition", run.Replan(update, stranger).Requires.UID, "other")
	equal(t, "our own create arrived", run.Replan(create, object(config, unrecorded).read()).Borrowed, false)
	equal(t, "deleted meanwhile", run.Replan(update, object(config, gone).read()).Verb, Create)
	confirmed := Request{Federation: shop, Approved: Approval{idOf(config): {Verb: Create}}}
	equal(t, "only a create was confirmed", confirmed.Replan(create, stranger).Verb, Refuse)
}

var losesClaims = both("spec.persistentVolumeClaimRetentionPolicy.whenScaled", "Delete")

func TestAScaleDownThatDeletesClaimsNeedsPermission(t *testing.T) {
	for name, c := range map[string]struct {
		policy           edit
		to               int64
		allowed, refused bool
	}{
		"down":            {losesClaims, 2, false, true},
		"to zero":         {losesClaims, 0, false, true},
		"allowed":         {losesClaims, 0, true, false},
		"up":              {losesClaims, 4, false, false},
		"the same":        {losesClaims, 3, false, false},
		"claims retained": {all(), 0, false, false},
	} {
		o, request := object(database, c.policy, live("spec.replicas", int64(3)), files("spec.replicas", c.to)), allowing(Permissions{AllowDataLoss: c.allowed})
		equal(t, name+", by the user, refused", o.planned(request).Verb == Refuse, false)
		request.Scheduled = sets.New(idOf(database))
		equal(t, name+", scheduled, refused", o.planned(request).Verb == Refuse, c.refused)
		op := request.Scale(Operation{Object: o.read()}, manifest.Replicas, c.to)
		equal(t, name+", drained, refused", op.Verb == Refuse, c.refused)
		if !c.refused {
			replicas, _ := manifest.Replicas.Get(op.Body)
			equal[any](t, name+", replicas", replicas, c.to)
			equal(t, name+", precondition", op.Requires, Unchanged(o.Live))
		}
	}
	equal(t, "a successor", run.Scale(Operation{Object: object(database, uid("other")).read()}, manifest.Replicas, 0).Verb, Hold)
}

func TestRecreation(t *testing.T) {
	for name, c := range map[string]struct {
		object *thing
		may    Permissions
		want   Verb
	}{
		"not asked for":   {object(config), Permissions{AllowDataLoss: true, Adopt: true}, Refuse},
		"by flag":         {object(config), Permissions{Recreate: true}, Recreate},
		"by annotation":   {object(config, annotated("kubectl-fed.dev/recreate", "true")), Permissions{}, Recreate},
		"data":            {object("PersistentVolumeClaim/ns/a"), Permissions{Recreate: true}, Refuse},
		"data, allowed":   {object("PersistentVolumeClaim/ns/a"), Permissions{Recreate: true, AllowDataLoss: true}, Recreate},
		"two federations": {object(config, shared), Permissions{Recreate: true}, Refuse},
	} {
		op := allowing(c.may).Recreation(c.object.planned(run), "immutable")
		equal(t, name, op.Verb, c.want)
		equal(t, name+", conditional", op.Requires == Unchanged(c.object.Live), c.want == Recreate)
	}
}

func TestAwaitsSuccess(t *testing.T) {
	complete := func(o *thing) {
		put(o.Live.Object, []any{map[string]any{"type": "Complete", "status": "True"}}, "status", "conditions")
	}
	for name, c := range map[string]struct {
		object     *thing
		wait, want bool
	}{
		"new and awaited":               {object(job, ttl, gone, unrecorded), true, true},
		"new, without a wait":           {object(job, ttl, gone, unrecorded), false, false},
		"without a TTL":                 {object(job, gone, unrecorded), true, false},
		"an earlier wait was cut short": {object(job, ttl), false, true},
		"seen to succeed":               {object(job, ttl, complete), true, false},
		"finished and gone":             {object(job, ttl, settled, gone), true, false},
	} {
		equal(t, name, c.object.planned(Request{Federation: shop, Wait: c.wait}).AwaitsSuccess(), c.want)
	}
}

package plan

import (
	"testing"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kubectl-fed/kubectl-fed/internal/record"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

func TestADryRunReportsOnlyTheConflictsThatAClaimLeaves(t *testing.T) {
	for maker, want := range map[string]string{"kubectl-client-side-apply": ".data.key", "helm": ".data.theirs .data.key"} {
		op := object(config, madeBy(maker), theirs("operator", "data.key", "x"), files("data.theirs", "new"), files("data.key", "new")).planned(run)
		equal(t, maker, fieldsOf(op.Contested(conflictsOver(".data.theirs", ".data.key"))), want)
	}
}

func TestADryRunPredictsWhatAnAdoptionRemoves(t *testing.T) {
	before := all(madeBy("helm"), theirs("helm", "data.key", "old"), theirs("helm", "data.shared", "x"), theirs("operator", "data.shared", "x"), files("data.key", "new"))
	op := object(config, before).planned(allowing(Permissions{Adopt: true}))
	applied := object(config, before, live("data.key", "new"), unowned("metadata.resourceVersion", "8"), unowned("status.phase", "x"))
	equal(t, "patch", text(op.PredictedPatch(applied.read())), `{"data":{"key":"new","theirs":null},"metadata":{}}`)
}

func TestADryRunPredictsASwitchOfStrategy(t *testing.T) {
	o := object(workload, toRecreate(shop.Manager()))
	op := o.planned(run)
	equal(t, "a body that is valid beside the default", text(op.BodyWithoutClaim()["spec"]), `{"strategy":{"rollingUpdate":{"maxSurge":"25%"}}}`)
	equal(t, "the real body", text(op.Body["spec"]), `{"strategy":{"type":"Recreate"}}`)
	equal(t, "patch", text(op.PredictedPatch(o.read())["spec"]), `{"strategy":{"rollingUpdate":null,"type":"Recreate"}}`)
}

func TestOutcome(t *testing.T) {
	old, helms := both("data.key", "old"), all(madeBy("helm"), both("data.key", "old"), unmanaged, theirs("helm", "data.key", "old"))
	for name, c := range map[string]struct {
		before, after *thing
		adopt         bool
		want          report.Action
		note          string
	}{
		"new":                    {object(config, gone), object(config), false, report.Created, ""},
		"another value":          {object(config, changed), object(config, live("data.key", "new")), false, report.Configured, ""},
		"a field has gone":       {object(config, live("data.key", "old")), object(config), false, report.Configured, ""},
		"a webhook put it back":  {object(config, changed), object(config, old), false, report.Unchanged, ""},
		"a controller wrote too": {object(config, changed), object(config, old, shared, unowned("metadata.resourceVersion", "8")), false, report.Unchanged, ""},
		"only borrowed":          {object(config, helms), object(config, old, labelled(record.Borrowed)), false, report.Unchanged, BorrowedNote},
		"only adopted":           {object(config, helms), object(config, old), true, report.Unchanged, "adopted"},
		"borrowed all along":     {object(config, labelled(record.Borrowed), changed), object(config, labelled(record.Borrowed), live("data.key", "new")), false, report.Configured, ""},
	} {
		op := c.before.planned(allowing(Permissions{Adopt: c.adopt}))
		got, note := op.Outcome(c.before.Live, c.after.Live, fieldpath.NewSet(pathOf("data.key"), op.LabelPath()))
		equal(t, name, got, c.want)
		equal(t, name+", note", note, c.note)
	}
}

package plan

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/drift"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/fields"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/health"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// write decides on an object of the files.
func (r Request) write(op Operation) Operation {
	if r.leavesToOthers(op.Object) {
		op.Borrowed = true
		return op.as(None, drift.InstalledByOthersMessage)
	}
	switch {
	case op.Live == nil, r.Adopt, r.Federation.Name == "", r.inherits(op.Object):
		op.Borrowed = false
	case known(op.Object):
		op.Borrowed = wasBorrowed(op.Object)
	default:
		op.Borrowed = !freelyAdopted(op.Object) && !r.holdsRelease(op.Object)
	}
	op.TakenOver = op.Live != nil && !op.Borrowed && cameFromOthers(op.Object)
	op = r.compare(op)
	op.Removed = op.Removals(r.InWave && op.Verb == Update)
	approved := r.Approved[op.ID()]
	unseen := r.Approved != nil && (approved.Verb != op.Verb || approved.UID != op.UID())
	// The numbers of a Schedule follow what is Ready, so no preview can fix them.
	if unseen && (op.Verb == Create || op.Verb == Update) && !r.Scheduled.Has(op.ID()) {
		return op.refused("it changed after you confirmed the plan; run again")
	}
	return op
}

// Replan decides again on an object of the files, which was not as an operation required.
func (r Request) Replan(op Operation, current *drift.Object) Operation {
	same := op.Verb != Reread && op.Concerns(current)
	if op.Object = current; !same {
		return r.write(op)
	}
	op.Borrowed = op.Borrowed || !r.Adopt && current.Label() == record.Borrowed
	return r.compare(op)
}

// Concerns reports whether a newer reading is of the object that the operation was
// decided on, or of the one that it created, and not of someone else's.
func (op Operation) Concerns(current *drift.Object) bool {
	return current.UID() == op.UID() || op.Live == nil && current.Held()
}

func (r Request) compare(op Operation) Operation {
	switch {
	case op.Finished():
		return op.asRecorded()
	case op.Live == nil:
		return r.Apply(op)
	case op.Terminating():
		return op.refused(Terminating(op.Live).Error())
	}
	nothingToClaim := op.Served() && !slices.ContainsFunc(op.Managers, r.yields(op.Object)) && len(op.Lingering())+len(op.PutBack()) == 0
	switch {
	case nothingToClaim && op.Label() == op.label() && op.MarksMatch() && op.HashesMatch():
		return op.asRecorded()
	case op.Partial:
		return op.as(Reread, "its metadata does not show whether it is as in the files")
	case nothingToClaim && len(op.FieldsToRemove()) == 0 && op.Compare(op.label()).Settled():
		return op.as(None, "")
	}
	return r.guardDefinition(r.Apply(op))
}

func (op Operation) asRecorded() Operation {
	op = op.as(None, "")
	op.AsRecorded = true
	return op
}

// Terminating explains why an object that is being deleted cannot be applied.
func Terminating(live *unstructured.Unstructured) error {
	return fmt.Errorf("it is being deleted%s; apply again once it is gone", manifest.HeldBy(live))
}

// Apply returns the Create or the Update that brings an object to the files.
func (r Request) Apply(op Operation) Operation {
	if op.Live == nil {
		op = op.as(Create, "it is not in the cluster")
		op.Body, _ = op.Object.Body(op.label())
		op.Requires.Absent = true
		return op
	}
	op = op.as(Update, "it is not as in the files")
	op.Claim, op.Force, op.Requires.UID = r.claim(op.Object), r.forces(), op.UID()
	// Ignored fields are sent as they are live if they are ours, which the claim can make them.
	claimed := *op.Object
	claimed.Managers = op.Claim.managers
	var echoes bool
	if op.Body, echoes = claimed.Body(op.label()); echoes {
		op.Requires = Unchanged(op.Live)
	}
	op.Body = fields.WithResets(op.Body, op.Live, claimed.Managers, op.Federation.Manager())
	if r.Scheduled.Has(op.ID()) || r.undoing != nil {
		return r.guardClaims(op)
	}
	return op
}

// Scale returns the operation that sets the replicas of a stale workload.
func (r Request) Scale(op Operation, path manifest.Path, replicas int64) Operation {
	if op.Live == nil || !ours(op.Object) {
		return op.as(Hold, "")
	}
	body, err := path.With(manifest.Identified(fields.Extract(op.Live.Object, op.Ours()), op.Live.Object), replicas)
	if err != nil {
		return op.refused(err.Error())
	}
	op = op.as(Scale, "its cluster is drained")
	op.Body, op.Force, op.Requires = body, r.forces(), Unchanged(op.Live)
	return r.guardClaims(op)
}

// WhyStale says why an object is stale, and what would remove it. A stale object that a Schedule knows is on a drained cluster.
func (r Request) WhyStale(o *drift.Object) string {
	const drained = "its cluster is drained; --prune removes it"
	if !r.Scheduled.Has(o.ID()) || o.Live == nil {
		switch {
		case r.Drained:
			return drained
		case r.GoesBack:
			return "that revision does not have it; --prune removes it"
		}
		return "it is no longer in the files; --prune removes it"
	}
	switch replicas, _ := manifest.Replicas.Get(o.Live.Object); {
	case replicas == int64(0):
		return drained
	case manifest.LosesClaimsWhenScaled(o.Live.Object):
		return drained + "\n--wait scales it down, which deletes volume claims and so needs --allow-data-loss"
	}
	return drained + ", and --wait scales it down"
}

// guardClaims refuses a scale-down that the user did not write, if it deletes volume claims.
func (r Request) guardClaims(op Operation) Operation {
	deletes := manifest.LosesClaimsWhenScaled(op.Live.Object) || manifest.LosesClaimsWhenScaled(op.Body)
	if !deletes || r.AllowDataLoss {
		return op
	}
	from, _, _ := unstructured.NestedInt64(op.Live.Object, "spec", "replicas")
	if to, set, _ := unstructured.NestedInt64(op.Body, "spec", "replicas"); set && to < from {
		return op.refused(fmt.Sprintf("scaling it down from %d to %d deletes volume claims, so that needs --allow-data-loss", from, to))
	}
	op.Requires = Unchanged(op.Live)
	return op
}

// Recreation decides on an object whose Update the server has refused as immutable.
func (r Request) Recreation(op Operation, refusal string) Operation {
	asked := r.Recreate || manifest.Recreates(&op.Wanted.Unstructured)
	switch {
	case r.undoing != nil && r.undoing[op.ID()].Created != op.UID():
		// A failure also keeps the run's new objects, which a workload that stays may need.
		verb := Hold
		if runsPods(op.Object) {
			verb = Refuse
		}
		return op.as(verb, refusal+", and a rollback recreates only what its run recreated")
	case r.undoing == nil && !asked:
		return op.refused(fmt.Sprintf("%s\nundo it, or delete and create the object: pass --recreate, or annotate it %s: \"true\"",
			refusal, manifest.RecreateAnnotation))
	case manifest.HoldsData(op.Live) && !r.AllowDataLoss:
		return op.refused(fmt.Sprintf("%s, and recreating this %s can lose data; that needs --allow-data-loss", refusal, op.ID().Kind))
	case otherFederation(op.Object) != "":
		return op.refused(fmt.Sprintf("%s, and the federation %s holds the object too; --adopt takes it over", refusal, otherFederation(op.Object)))
	}
	op = op.as(Recreate, refusal)
	op.Requires = Unchanged(op.Live)
	return op
}

// AwaitsSuccess reports whether the object is a Job that removes itself, and whose
// disappearance may count as success only once that success has been seen.
func (op Operation) AwaitsSuccess() bool {
	if !drift.RemovesItself(op.Wanted) || op.Finished() || op.Live != nil && health.Of(op.Live, false).State == report.StateReady {
		return false
	}
	recorded := op.Live != nil && op.Entry != nil && op.Entry.UID == op.UID()
	return recorded && op.Entry.Manifest == "" || op.Awaited && (op.Verb != None || !recorded)
}

func (r Request) forces() bool { return r.ForceConflicts || r.Adopt }

func (op Operation) label() string {
	if op.Borrowed {
		return record.Borrowed
	}
	return record.Owned
}

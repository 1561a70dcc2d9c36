package rollout

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/apply"
	"github.com/kubectl-fed/kubectl-fed/internal/inspect/history"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/plan"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/gate"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// conclude says in the history how the run has ended on the cluster.
func (m *member) conclude(ctx context.Context) {
	switch {
	case m.rolledBack:
		m.session.Conclude(record.RolledBack, m.failedForGood())
	case ctx.Err() != nil, m.suspended() && m.Problem() == "" && !m.passed:
	case m.Problem() != "" || m.wave != nil && !m.passed:
		m.session.Conclude(record.Failed, m.failedForGood())
	default:
		m.session.Conclude(record.Succeeded, false)
	}
}

// failedForGood reports whether the release itself has failed here, as opposed to the cluster, or someone's meddling.
func (m *member) failedForGood() bool {
	if m.final || m.checks.failure != "" || m.session.FailedForGood() {
		return true
	}
	return m.notReadyReason != "" && !m.health.Any(func(o report.Object) bool {
		return o.State == report.StateUnknown || o.State == report.StateMissing && o.Kind != manifest.Job.Kind || gate.Meddled(o.Message)
	})
}

// goodBeforeEarlierRun returns the last good revision, if undoing this run is not enough
// to get there: an earlier run was stopped, or failed with these very files.
func (m *member) goodBeforeEarlierRun() (good record.Revision, due bool) {
	found := m.session.Found().History
	good, running := found.Last(record.Revision.Good), found.Running()
	leftBehind := running.Outcome == record.Unfinished || running.Outcome == record.Failed && running.ID == m.Revision
	return good, m.session.Planned() && good.Number > 0 && leftBehind
}

// restore takes the cluster to a stored revision, in a session of its own. It returns the objects that it changed.
func (m *member) restore(ctx context.Context, good record.Revision) (changed []*manifest.Object, complete bool) {
	m.session.Conclude(record.Failed, m.failedForGood())
	m.session.Close(ctx)
	target, err := history.Cluster{Target: m.Target, Record: m.session.Record()}.Back(ctx, good)
	if err != nil {
		m.warnings = append(m.warnings, "what an earlier run changed is not rolled back: "+err.Error())
		return nil, false
	}
	options := m.run.Options.Options
	options.Wait, options.Adopt, options.Recreate, options.Run.Time = false, false, false, time.Now().UTC().Round(0)
	target.Undoes, options.Run.Restores = "", true
	session := apply.Open(ctx, target, options, plan.Request{Scheduled: m.run.scheduled[m.Name]})
	session.Apply(ctx)

	// Only what the failed files have added goes, unless the good revision has it on another cluster.
	added, elsewhere := sets.New[manifest.ID](), sets.New(target.Elsewhere...)
	for _, object := range m.Objects {
		if !elsewhere.Has(object.ID().WithoutNamespace()) {
			added.Insert(object.ID(), object.ID().WithoutNamespace())
		}
	}
	session.FinishReleases(ctx)
	session.Prune(ctx, apply.Removal{Removal: plan.Removal{Only: added}, Timeout: m.run.Timeout, Insist: true})
	if complete = !session.Failed(); complete {
		session.Record().Unsoaked = false
		session.Conclude(record.Succeeded, false)
	} else {
		session.Conclude(record.Failed, false)
		m.warnings = append(m.warnings, fmt.Sprintf("the way back to revision %s failed: %s", good.ID, session.Failure()))
	}
	session.Close(ctx)
	m.restored = session.Report()
	for i, object := range target.Objects {
		if m.restored.Objects[i].Action.Changes() {
			changed = append(changed, object)
		}
	}
	return changed, complete
}

// addRestored marks what restore has changed as rolled back.
func (m *member) addRestored(result *report.Cluster) {
	for _, restored := range m.restored.Objects {
		if !restored.Action.Changes() {
			continue
		}
		i := slices.IndexFunc(result.Objects, func(o report.Object) bool { return o.ID() == restored.ID() })
		if i < 0 {
			i, result.Objects = len(result.Objects), append(result.Objects, restored)
		}
		result.Objects[i].Action, result.Objects[i].State = report.RolledBack, ""
	}
}

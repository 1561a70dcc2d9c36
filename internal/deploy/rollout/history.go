package rollout

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/inspect/history"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/state"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// conclude says in the history how the run has ended on the cluster.
func (m *member) conclude(ctx context.Context) {
	if m.passed && m.Problem() == "" {
		return // Pass has said so.
	}
	m.session.Rejoin(ctx)
	switch {
	case m.rolledBack:
		m.session.Conclude(record.RolledBack, m.failedForGood())
	case ctx.Err() != nil, m.leftAlone() && m.Problem() == "" && !m.passed:
	case m.Problem() != "" || m.wave != nil && !m.passed:
		m.session.Conclude(record.Failed, m.failedForGood())
	default:
		if m.run.restoring != nil {
			// The revision that it returns to has passed its soak.
			m.session.Record().Unsoaked = false
		}
		m.session.Conclude(record.Succeeded, false)
	}
}

// failedForGood reports whether the release itself has failed here, as opposed to the cluster, or someone's meddling.
func (m *member) failedForGood() bool {
	if m.final || m.checks.failure != "" || m.session.FailedForGood() {
		return true
	}
	return m.notReadyReason != "" && !m.health.Any(func(o report.Object) bool {
		return o.State == report.StateUnknown || o.State == report.StateMissing && o.Kind != manifest.Job.Kind || o.Meddled
	})
}

// goodBeforeEarlierRun returns the last good revision, if undoing this run is not enough to get there.
func (m *member) goodBeforeEarlierRun() (good record.Revision, due bool) {
	found := state.Of(m.session.Found())
	return found.Good, m.session.Planned() && found.LeftBehind(m.Revision, m.Release)
}

// restore takes the cluster to a stored revision, in the way of the rollback command. It returns the objects that it changed.
func (m *member) restore(ctx context.Context, good record.Revision) (changed []*manifest.Object, complete bool) {
	m.session.Conclude(record.Failed, m.failedForGood())
	m.session.Close(ctx)
	stored := history.Cluster{Target: m.Target, Record: m.session.Record()}
	target, err := stored.Back(ctx, good)
	if err != nil {
		m.warnings = append(m.warnings, "what an earlier run changed is not rolled back: "+err.Error())
		return nil, false
	}
	target.Undoes = ""
	target.OnProgress = nil
	// Rollback hooks are for the rollback command, whether or not an earlier run was stopped.
	target.Hooks = nil
	target.Releases = slices.Clone(target.Releases)
	for i := range target.Releases {
		target.Releases[i].Hooks = nil
	}

	options := Options{Options: m.run.Options.Options, Concurrency: 1, Prune: true, DespiteFreeze: true, restoring: m}
	options.Workloads = stored.LoneShares(ctx, target, nil)
	options.Wait = false
	options.Adopt = false
	options.Recreate = false
	options.Run.Time = time.Now().UTC().Round(0)
	options.Run.Restores = true
	result := Run(ctx, []live.Target{target}, options)

	m.restored = result.Clusters[0]
	for i, object := range target.Objects {
		if m.restored.Objects[i].Action.Changes() {
			changed = append(changed, object)
		}
	}
	if !result.Succeeded {
		m.warnings = append(m.warnings, fmt.Sprintf("the way back to revision %s failed: %s", good.ID, failureIn(m.restored)))
	}
	return changed, result.Succeeded
}

func failureIn(c report.Cluster) string {
	if i := slices.IndexFunc(c.Objects, func(o report.Object) bool { return o.Action == report.Failed }); i >= 0 && c.Error == "" {
		return c.Objects[i].ID().String() + ": " + c.Objects[i].Message
	}
	return c.Error
}

// added returns the identities of what the files have on the cluster, each with and without its namespace.
func (m *member) added() sets.Set[manifest.ID] {
	added := sets.New[manifest.ID]()
	for _, object := range m.Objects {
		added.Insert(object.ID(), object.ID().WithoutNamespace())
	}
	return added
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

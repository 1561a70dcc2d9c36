package status

import (
	"context"
	"slices"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/gate"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
	"github.com/kubectl-fed/kubectl-fed/internal/secret"
)

// Standings reads every cluster once, with its record, and returns them by name.
func (r Reader) Standings(ctx context.Context) map[string]gate.Standing {
	plan := r.adapted(ctx)
	standings := make([]gate.Standing, len(r.Targets))
	parallel.Each(r.Targets, r.Concurrency, func(i int, target live.Target) {
		defer target.Client.Disconnect()
		target.Objects = plan.Objects(target)
		standings[i].Cluster, standings[i].Record = readWithRecord(ctx, target)
		excuseSealed(target, standings[i])
	})
	byName := map[string]gate.Standing{}
	for _, standing := range standings {
		byName[standing.Name] = standing
	}
	return byName
}

// excuseSealed lets the revision's id, which covers the ciphertext, vouch for a
// cluster whose files were not all decrypted. What others have changed there still counts.
func excuseSealed(target live.Target, standing gate.Standing) {
	sealed := len(target.Unseen) > 0 ||
		slices.ContainsFunc(target.Objects, func(o *manifest.Object) bool { return secret.HasPlaceholder(o.Object) })
	if !sealed || standing.Record == nil || standing.Record.History.Running().ID != target.Revision {
		return
	}
	for i, object := range standing.Objects {
		if object.Sync == report.Outdated {
			standing.Objects[i].Sync = report.InSync
		}
	}
}

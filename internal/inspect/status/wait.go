package status

import (
	"context"
	"slices"
	"time"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/readiness"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// settled reports the progress of a wait, and whether more of it would be pointless.
func settled(target live.Target, result report.Cluster, good func(report.Object) bool) bool {
	pending := slices.DeleteFunc(slices.Clone(result.Objects), good)
	readiness.ShowPending(target, pending, len(result.Objects))
	return len(pending) == 0 || result.Any(func(o report.Object) bool { return o.State == report.StateFailed })
}

func healthy(object report.Object) bool {
	return object.State == report.StateReady && (object.Sync == "" || object.Sync == report.InSync)
}

// waitHealthy waits until every object is Ready and in sync, and returns the last state seen.
func waitHealthy(ctx context.Context, target live.Target, deadline time.Time) (result report.Cluster) {
	readiness.Poll(ctx, deadline, func() bool {
		if seen := Read(ctx, target); ctx.Err() == nil || result.Name == "" {
			result = seen
		}
		return settled(target, result, healthy)
	})
	return result
}

// Package rollout runs an apply over many clusters.
package rollout

import (
	"context"
	"time"

	"github.com/kubectl-fed/kubectl-fed/internal/apply"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster"
	"github.com/kubectl-fed/kubectl-fed/internal/live"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
	"github.com/kubectl-fed/kubectl-fed/internal/status"
)

// Options are the user's choices for a run.
type Options struct {
	apply.Options
	Concurrency int
	Wait        bool
	Timeout     time.Duration
}

// Run applies the files to every target. No cluster waits for another.
func Run(ctx context.Context, targets []live.Target, options Options) report.Fleet {
	fleet := report.Fleet{Clusters: make([]report.Cluster, len(targets))}
	cluster.Each(targets, options.Concurrency, func(i int, target live.Target) {
		plan := apply.NewPlan(ctx, target, options.Options)
		plan.Apply(ctx)
		result := plan.Report()
		if options.Wait && !result.Failed() {
			seen := (&status.Waiter{Target: target, JustApplied: true}).Wait(ctx, time.Now().Add(options.Timeout))
			result.Error = seen.Error
			for n, object := range seen.Objects {
				object.Action, object.Status = result.Objects[n].Action, nil
				result.Objects[n] = object
			}
		}
		fleet.Clusters[i] = result
		target.Finish()
	})
	return fleet
}

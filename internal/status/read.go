// Package status reports the health of a federation on its clusters, from reads alone.
package status

import (
	"context"
	"errors"
	"fmt"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster"
	"github.com/kubectl-fed/kubectl-fed/internal/health"
	"github.com/kubectl-fed/kubectl-fed/internal/live"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// Read returns the state of every object on one cluster, in the target's order.
func Read(ctx context.Context, target live.Target) report.Cluster {
	items := live.Read(ctx, target.Client, target.Objects, live.Options{Label: target.Holder.Label()})
	healths := make([]health.Health, len(items))
	for i, item := range items {
		healths[i] = healthOf(item)
	}
	explain(ctx, target.Client, items, healths)

	result := report.Cluster{Name: target.Name, Objects: make([]report.Object, len(items))}
	for i, item := range items {
		object := report.For(item.Wanted)
		object.State, object.Message = healths[i].State, healths[i].Message
		object.Ready, object.Desired = healths[i].Ready, healths[i].Desired
		if item.Live != nil {
			object.Status = item.Live.Object["status"]
		}
		result.Objects[i] = object
	}
	if err := errors.Join(context.Cause(ctx), target.Client.Lost()); err != nil && !result.Read() {
		result.Error = err.Error()
	}
	return result
}

func healthOf(item *live.Item) health.Health {
	switch {
	case item.Err != nil:
		return health.Health{State: report.StateUnknown, Message: item.Err.Error()}
	case item.Live != nil:
		return health.Of(item.Live, item.Resource.ReportsStatus)
	}
	missing := health.Health{State: report.StateMissing}
	if !item.Served() {
		missing.Message = fmt.Sprint(cluster.NotServed(item.Wanted.GroupVersionKind()))
	}
	if wanted := health.Of(&item.Wanted.Unstructured, false); wanted.Desired != nil {
		missing.Ready, missing.Desired = new(int64), wanted.Desired
	}
	return missing
}

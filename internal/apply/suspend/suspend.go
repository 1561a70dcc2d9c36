// Package suspend pauses a federation on a cluster, and lets it go on.
package suspend

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/store"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// ErrNoRecord means that the federation has never been applied to the cluster, or has nothing there.
var ErrNoRecord = errors.New("there is no record")

// Set suspends the federation on a cluster, or resumes it if suspension is nil.
// A run that holds the lock there has seen a suspension by the time that Set returns.
func Set(ctx context.Context, target live.Target, suspension *report.Suspension) report.Cluster {
	defer target.Finish()
	result := report.Cluster{Name: target.Name, Objects: []report.Object{}}
	if err := set(ctx, target, suspension, &result); err != nil {
		result.Cause = cmp.Or(context.Cause(ctx), target.Client.Lost(), err)
		result.Error = result.Cause.Error()
	}
	return result
}

func set(ctx context.Context, target live.Target, suspension *report.Suspension, result *report.Cluster) error {
	stores, err := storesOf(ctx, target)
	if err != nil {
		return err
	}
	for _, s := range stores {
		switch earlier := s.Suspension(); {
		case earlier == nil && suspension == nil:
			result.Hint = "it was not suspended"
			result.AlreadyResumed = true
			continue
		case earlier != nil && suspension != nil:
			result.Hint = "it was already " + earlier.String()
		}
		if err := s.SetSuspension(ctx, suspension); err != nil {
			return err
		}
		result.Suspension = suspension
		if holder := s.LockHolder(); holder != "" && suspension != nil {
			target.Progress("waiting for "+holder, 0, 0)
			if err := s.AwaitHolder(ctx); err != nil {
				return fmt.Errorf("it is suspended, but this run may not have seen that yet: %s: %w", holder, err)
			}
			result.Warnings = append(result.Warnings, "a run was at work here, and what it has changed stays: "+holder)
		}
	}
	return nil
}

// storesOf returns the federation's records, those under former names included, once the cluster is known to be the right one.
func storesOf(ctx context.Context, target live.Target) (stores []*store.Store, _ error) {
	if err := target.CheckUID(ctx); err != nil {
		return nil, err
	}
	records, err := target.Records(ctx)
	if err != nil {
		return nil, err
	}
	if records.Store.Record() != nil {
		stores = append(stores, records.Store)
	}
	for _, former := range records.Unmoved {
		stores = append(stores, former.Store)
	}
	if stores == nil {
		return nil, fmt.Errorf("%w of %q in namespace %s\ncheck the name and -n; 'kubectl fed list' shows what the clusters have",
			ErrNoRecord, target.Federation.Name, target.Federation.Namespace)
	}
	return stores, target.CheckNames(records)
}

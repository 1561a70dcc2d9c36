package status

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/kubectl-fed/kubectl-fed/internal/load/workspace"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// readerOf returns one for an app. A named app without templates is judged by what its records list.
func readerOf(app *workspace.App, concurrency int) Reader {
	targets := slices.Clone(app.Targets)
	for i := range targets {
		targets[i].FromRecord = goesByRecord(app)
	}
	return Reader{Targets: targets, Unselected: app.Unselected, Workloads: app.Workloads, Concurrency: concurrency}
}

func goesByRecord(app *workspace.App) bool { return app.Templates == 0 && app.Name != "" }

func resultsFor(list *workspace.List) (results report.Apps) {
	for _, app := range list.Apps {
		results.Federations = append(results.Federations, report.AppResult{Name: app.Name, Namespace: app.Namespace})
	}
	return results
}

// OfApps reads the status of every app. Given a time to wait, it waits until all is Ready and in sync.
func OfApps(ctx context.Context, list *workspace.List, concurrency int, wait *time.Duration) report.Apps {
	began := time.Now()
	fleets := workspace.ReadEach(list, func(app *workspace.App) report.Fleet {
		reader := readerOf(app, concurrency)
		if wait == nil {
			return reader.Read(ctx)
		}
		return reader.Wait(ctx, *wait-time.Since(began))
	})
	results := resultsFor(list)
	for i, seen := range fleets {
		results.Federations[i].Fleet = seen
	}
	return results
}

// NothingFound fails if the one app of a list has neither templates nor a record, so that its status says nothing.
func NothingFound(list *workspace.List, results report.Apps) error {
	empty := results.All(func(c report.Cluster) bool { return c.Read() && len(c.Objects) == 0 })
	if list.Many || !goesByRecord(list.Apps[0]) || !empty {
		return nil
	}
	return fmt.Errorf("the files hold no template, and no cluster has a record of %q\n"+
		"  check the name and -n; 'kubectl fed list' shows what the clusters have", list.Apps[0].Name)
}

// WatchApps calls show with the state of all apps, one call at a time, until the context ends or show fails.
func WatchApps(ctx context.Context, list *workspace.List, concurrency int, show func(report.Apps) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var mu sync.Mutex
	latest := resultsFor(list)
	errs := make([]error, len(list.Apps))
	parallel.Each(list.Apps, len(list.Apps), func(i int, app *workspace.App) {
		defer parallel.StopOnPanic(cancel)
		errs[i] = readerOf(app, concurrency).Watch(ctx, func(seen report.Fleet) error {
			mu.Lock()
			defer mu.Unlock()
			latest.Federations[i].Fleet = seen
			if slices.ContainsFunc(latest.Federations, func(app report.AppResult) bool { return app.Clusters == nil }) {
				return nil
			}
			return show(report.Apps{Federations: slices.Clone(latest.Federations)})
		})
		if errs[i] != nil {
			cancel(errs[i])
		}
	})
	return cmp.Or(errs...)
}

package deploy

import (
	"context"
	"errors"
	"slices"

	"github.com/kubectl-fed/kubectl-fed/internal/apply"
	"github.com/kubectl-fed/kubectl-fed/internal/apply/suspend"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/deploy/rollout"
	"github.com/kubectl-fed/kubectl-fed/internal/deploy/together"
	"github.com/kubectl-fed/kubectl-fed/internal/load/workspace"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// Result is how a deployment went, for each app in its order.
type Result struct {
	report.Apps
	// Many is set for a folder of apps.
	Many      bool
	Succeeded bool

	runs []rollout.Result
}

// Confirm shows the changes of a run, and returns an error unless a person agrees to them.
type Confirm func(changes report.Fleet) error

// Run carries the deployment out. With a Confirm, it asks before it removes anything or goes back, and
// then does nothing that was not shown. An error means that nothing was written.
func (d *Deployment) Run(ctx context.Context, confirm Confirm) (Result, error) {
	if d.request.Preflight && d.request.writes() {
		if preview := d.preview(ctx, apply.DryRunServer); !preview.Succeeded {
			for _, run := range preview.runs {
				run.StoppedByPreflight()
			}
			return preview, nil
		}
	}
	if confirm != nil && d.request.writes() && d.mayNeedConsent() {
		if err := d.approve(d.preview(ctx, apply.DryRunClient), confirm); err != nil {
			return Result{}, err
		}
	}
	return d.perform(ctx, d.Runs()), nil
}

// mayNeedConsent reports whether the run goes back, or may remove something that no saved plan has shown.
func (d *Deployment) mayNeedConsent() bool {
	removes := func(app *workspace.App) bool { return d.options[app].Prune && d.options[app].Approved == nil }
	return d.goesBack || d.request.Verb == Delete || slices.ContainsFunc(d.Apps, removes)
}

// approve holds each app to its preview. It asks once for all, if there is reason to.
func (d *Deployment) approve(preview Result, confirm Confirm) error {
	changes := preview.Whole()
	removes := func(o report.Object) bool { return o.Action == report.Deleted || o.Action == report.Released }
	losesObjects := func(c report.Cluster) bool { return slices.ContainsFunc(c.Objects, removes) }
	asks := d.goesBack || slices.ContainsFunc(changes.Clusters, losesObjects)
	if asks {
		if err := confirm(changes); err != nil {
			return err
		}
	}
	for i, app := range d.Apps {
		preview.runs[i].Plan.Confirmed = asks
		d.options[app].Approved = preview.runs[i].Plan
	}
	return nil
}

// Whole returns the result of the one app, or those of all apps merged.
func (r Result) Whole() report.Fleet {
	if r.Many {
		return r.Merged()
	}
	return r.Federations[0].Fleet
}

// Describes reports whether the result has the text of each change, as that of a diff or of a rollback's dry run has.
func (d *Deployment) Describes() bool { return d.request.Diff || d.goesBack && !d.request.writes() }

// Runs returns each app with its targets and options.
func (d *Deployment) Runs() []together.App {
	runs := make([]together.App, len(d.Apps))
	for i, app := range d.Apps {
		runs[i] = together.App{Fleet: app.Fleet, Targets: app.Targets, Options: *d.options[app]}
	}
	return runs
}

func (d *Deployment) preview(ctx context.Context, dryRun apply.DryRun) Result {
	runs := d.Runs()
	for i := range runs {
		runs[i].Options.DryRun = dryRun
	}
	return d.perform(ctx, runs)
}

func (d *Deployment) perform(ctx context.Context, runs []together.App) Result {
	order, work := d.work()
	result := Result{Many: d.Many, Succeeded: true, runs: together.NewGroup(runs, d.LeftOut, order, nil).Run(ctx, work)}
	for i, app := range d.Apps {
		run := result.runs[i]
		result.Federations = append(result.Federations, report.AppResult{Name: app.Name, Namespace: app.Namespace, Fleet: run.Fleet})
		result.Succeeded = result.Succeeded && run.Succeeded
	}
	return result
}

// work returns what the verb does with one app, and which apps go first.
func (d *Deployment) work() (together.Order, together.Work) {
	switch d.request.Verb {
	case Delete:
		return together.DependantsFirst, func(ctx context.Context, targets []live.Target, options rollout.Options) rollout.Result {
			removal := d.request.Removal
			removal.Timeout = options.Timeout
			return rollout.Delete(ctx, targets, options, removal)
		}
	case Restart:
		return together.DependenciesFirst, rollout.Restart
	case Suspend:
		return together.DependenciesFirst, d.setSuspension
	}
	return together.DependenciesFirst, rollout.Run
}

// setSuspension waits for no other app.
func (d *Deployment) setSuspension(ctx context.Context, targets []live.Target, options rollout.Options) (result rollout.Result) {
	result.Clusters = make([]report.Cluster, len(targets))
	parallel.Each(targets, options.Concurrency, func(i int, target live.Target) {
		result.Clusters[i] = suspend.Set(ctx, target, d.request.Suspension)
		// Not every app of a folder has objects on each of its clusters.
		if d.Many && errors.Is(result.Clusters[i].Cause, suspend.ErrNoRecord) {
			result.Clusters[i] = report.Cluster{Name: target.Name, Objects: []report.Object{}, Unrecorded: true}
		}
	})
	recorded := slices.ContainsFunc(result.Clusters, func(c report.Cluster) bool { return !c.Unrecorded })
	if !recorded {
		result.Clusters[0].Warnings = []string{"there is no record of this app, so it has nothing to suspend or resume"}
	}
	result.Succeeded = result.All(report.Cluster.Read)
	return result
}

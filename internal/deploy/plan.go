package deploy

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster/facts"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/deploy/rollout"
	"github.com/kubectl-fed/kubectl-fed/internal/deploy/saved"
	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/freeze"
	"github.com/kubectl-fed/kubectl-fed/internal/inspect/history"
	"github.com/kubectl-fed/kubectl-fed/internal/load/workspace"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/plan"
	"github.com/kubectl-fed/kubectl-fed/internal/release"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
	"github.com/kubectl-fed/kubectl-fed/internal/revision"
	"github.com/kubectl-fed/kubectl-fed/internal/secret"
)

// SavedPlan is the source that gives what a diff has shown. It fails unless that still holds on every cluster.
type SavedPlan struct{ *revision.Plan }

// ReadPlan opens a plan's file.
func ReadPlan(path string) (SavedPlan, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return SavedPlan{}, fmt.Errorf("--plan: %w", err)
	}
	opened, err := revision.DecodePlan(content, os.Getenv(revision.KeyVariable))
	if err != nil {
		return SavedPlan{}, fmt.Errorf("%s %w", path, err)
	}
	return SavedPlan{opened}, nil
}

// Changes returns the diff that was saved with the plan, and the Freezes that an apply would meet at some time.
func (p SavedPlan) Changes(now time.Time) Result {
	result := Result{Many: p.Many}
	for _, app := range p.Apps {
		result.Federations = append(result.Federations,
			report.AppResult{Name: app.Fleet.Name, Namespace: app.Fleet.Namespace, Fleet: withFreezes(app, now)})
	}
	return result
}

// withFreezes returns an app's changes with the windows that are open now, in place of those of the time when they were saved.
func withFreezes(app *revision.AppPlan, now time.Time) report.Fleet {
	open := map[string]*report.Freeze{}
	for _, c := range app.Fleet.Clusters {
		open[c.Name] = freeze.At(c.Freezes, now)
	}
	changes := app.Changes
	changes.Clusters = slices.Clone(changes.Clusters)
	for i, c := range changes.Clusters {
		changes.Clusters[i].Freeze = open[c.Name]
		if open[c.Name] != nil {
			open[c.Name].Holds = c.Differs()
		}
	}
	return changes
}

func (p SavedPlan) apps(ctx context.Context, connector *workspace.Connector, request *Request) (*workspace.List, error) {
	request.Choices = p.Choices
	request.Run.Commit = p.Run.Commit
	list := &workspace.List{Many: p.Many}
	if p.Many {
		connector.ShareConnections()
	}
	if p.LeftOut != nil {
		list.LeftOut = func() ([]*fleet.Fleet, error) { return p.LeftOut, nil }
	}
	for _, app := range p.Apps {
		app.Fleet.TellSecrets(secret.RedactorOf(ctx))
		chosen := slices.DeleteFunc(slices.Clone(app.Fleet.Clusters), func(c *fleet.Cluster) bool {
			_, found := app.Found[c.Name]
			return !found
		})
		list.Apps = append(list.Apps, workspace.NewApp(app.Fleet, chosen, workspace.Files{Waves: p.Choices.Waves}, connector))
	}
	return list, list.Each((*workspace.App).SelectWaves)
}

func (p SavedPlan) complete(ctx context.Context, d *Deployment) error {
	return d.Each(func(app *workspace.App) error {
		found := p.Apps[slices.Index(d.Apps, app)].Found
		d.options[app].Approved = approvalIn(found)
		return d.eachReached(app, func(i int) error { return d.checkHolds(ctx, app, i, found[app.Chosen[i].Name]) })
	})
}

// approvalIn returns the removals that a plan has shown, which are the only ones that it may make.
func approvalIn(found map[string]revision.Found) *rollout.Approval {
	approvals := map[string]plan.Approval{}
	for name, cluster := range found {
		approvals[name] = plan.Approval{}
		for _, removal := range cluster.Removals {
			approvals[name][removal.ID] = removal.Approved
		}
	}
	return rollout.NewApproval(approvals)
}

// checkHolds fails unless the plan holds on one of an app's targets, and has the run check that again once it has the lock.
func (d *Deployment) checkHolds(ctx context.Context, app *workspace.App, i int, found revision.Found) error {
	if err := d.savedCluster(app, i).Check(ctx, found); err != nil {
		return err
	}
	target := &app.Targets[i]
	err := history.RestoreReleases(ctx, *target, app.Chosen[i], asPlanned)
	target.Want(app.Chosen[i])
	target.Expect = d.savedCluster(app, i).Holds(found)
	return err
}

// asPlanned returns a plan's state of a release as it is to be stored, unless the plan is stale.
func asPlanned(read *facts.Cluster, state release.State) (release.State, error) {
	found := read.Releases[state.ID]
	next, holds := found.Planned(state)
	switch {
	case found.Forbidden:
		return state, release.NoRights(state.ID)
	case state.Output == nil:
		return state, saved.Stale("it was saved without the Helm release " + state.Name)
	case !holds:
		return state, saved.Stale("another run has upgraded the Helm release " + state.Name)
	}
	return next, nil
}

func (d *Deployment) savedCluster(app *workspace.App, i int) saved.Cluster {
	c := saved.Cluster{Target: app.Targets[i], Server: app.Server(app.Chosen[i]), Workloads: app.Workloads}
	for _, other := range d.Apps {
		if n := slices.IndexFunc(other.Targets, func(t live.Target) bool { return t.Name == c.Name }); n >= 0 {
			c.Apps = append(c.Apps, other.Targets[n].Federation)
		}
	}
	return c
}

// eachReached works on the targets that the run will reach, and returns the errors with their clusters' names.
func (d *Deployment) eachReached(app *workspace.App, work func(i int) error) error {
	reached := sets.New(workspace.Names(app.Reached())...)
	errs := make([]error, len(app.Targets))
	parallel.Each(app.Targets, d.connector.Concurrency, func(i int, target live.Target) {
		if !reached.Has(target.Name) {
			return
		}
		if err := work(i); err != nil {
			errs[i] = fmt.Errorf("%s: %w", target.Name, err)
		}
		if len(app.Targets) > d.connector.Concurrency {
			target.Client.Disconnect()
		}
	})
	return errors.Join(errs...)
}

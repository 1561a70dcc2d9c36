package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/inspect/history"
	"github.com/kubectl-fed/kubectl-fed/internal/load/workspace"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/revisions"
	"github.com/kubectl-fed/kubectl-fed/internal/render/schedule"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// Revision is the source that gives what the clusters have stored of an earlier release.
type Revision struct {
	// Files only have to name the apps and their clusters.
	Files workspace.Files
	// To is the start of an id or of a commit. If it is "", the last release is undone.
	To string
}

func (r Revision) apps(ctx context.Context, connector *workspace.Connector, _ *Request) (*workspace.List, error) {
	r.Files.Purpose = workspace.ToReach
	return r.Files.Apps(ctx, connector)
}

// complete gives each cluster the objects of the revision that it goes back to.
func (r Revision) complete(ctx context.Context, d *Deployment) error {
	read, histories := d.readHistories(ctx, d.Apps)
	if !slices.ContainsFunc(histories, func(app revisions.App) bool { return len(app.Clusters) > 0 }) {
		for i, app := range d.Apps {
			d.warnOfMissingHistories(app, read[i])
		}
		return cmp.Or(history.Unread(slices.Concat(read...)), errNoWayBack)
	}
	route, err := r.route(ctx, d, histories)
	if err != nil {
		return err
	}
	apps := slices.Clone(d.Apps)
	err = d.Each(func(app *workspace.App) error {
		i := slices.Index(apps, app)
		if r.To == "" && route.Finishes.Time.IsZero() {
			if err := checkWavesRead(read[i], route.Apps[i]); err != nil {
				return err
			}
		}
		_, silent := history.Names(read[i])
		d.options[app].Missed = sets.List(silent)
		run := &d.options[app].Run
		run.Rollback = route.Rollback
		run.Key = cmp.Or(route.Finishes.Key, run.Key)
		run.Message = cmp.Or(run.Message, route.Finishes.Message)
		return d.goBack(ctx, app, read[i], route.Apps[i])
	})
	if err != nil {
		return err
	}
	for i, app := range apps {
		for _, line := range route.Apps[i].Describe() {
			d.connector.Observer.Note(d.about(app, line))
		}
	}
	d.Apps = slices.DeleteFunc(d.Apps, func(app *workspace.App) bool { return len(app.Targets) == 0 })
	if len(d.Apps) == 0 {
		return errNoWayBack
	}
	// What the files of the other apps want says nothing of what those run.
	d.LeftOut = nil
	return nil
}

// checkWavesRead fails if the clusters that are to go back may not have the last release, because it ended in a wave that is down.
func checkWavesRead(clusters []history.Cluster, choices revisions.Choices) error {
	read, unread := history.Names(clusters)
	for _, c := range clusters {
		_, goesBack := choices.On[c.Name]
		if wave := revisions.HiddenWave(c.Record.Ahead, read, unread); goesBack && wave != "" {
			return fmt.Errorf("wave %s cannot be read, so it is not known how far the last release got\n%w\n"+
				"name a revision with --to, or leave that wave out with --clusters", wave, history.Unread(clusters))
		}
	}
	return nil
}

var errNoWayBack = errors.New("there is no revision to go back to")

// route chooses the revisions. A commit that changed none of the named apps is looked for in the others.
func (r Revision) route(ctx context.Context, d *Deployment, histories []revisions.App) (revisions.Route, error) {
	goal := revisions.Goal{To: r.To, Many: d.Many, Named: r.Files.Only != nil, Now: d.request.Run.Time}
	route, err := goal.Choose(histories)
	if goal.Named && (errors.Is(err, revisions.ErrUnknown) || goal.NamesOnlyEdits(histories)) {
		var unread error
		goal.Others, unread = r.historiesOfFolder(ctx, d)
		if unread != nil {
			return route, errors.Join(err, fmt.Errorf("cannot look for %s in the other apps' histories: %w", r.To, unread))
		}
		route, err = goal.Choose(histories)
	}
	if err == nil && goal.NamesOnlyEdits(histories) {
		d.connector.Observer.Warning("the commit " + r.To + " was only ever applied with uncommitted edits, so those come back too")
	}
	return route, err
}

// historiesOfFolder reads those of all apps, whatever --only says.
func (r Revision) historiesOfFolder(ctx context.Context, d *Deployment) ([]revisions.App, error) {
	r.Files.Only = nil
	all, err := r.apps(ctx, d.connector, nil)
	if err != nil {
		return nil, err
	}
	if err := all.Connect(ctx); err != nil {
		return nil, err
	}
	_, histories := d.readHistories(ctx, all.Apps)
	return histories, nil
}

// readHistories returns each app's clusters as they were read, and the same for the choice of revisions.
func (d *Deployment) readHistories(ctx context.Context, apps []*workspace.App) ([][]history.Cluster, []revisions.App) {
	read := make([][]history.Cluster, len(apps))
	histories := make([]revisions.App, len(apps))
	parallel.Each(apps, appsReadAtOnce, func(i int, app *workspace.App) {
		read[i] = history.Read(ctx, app.Targets, d.connector.Concurrency)
		histories[i] = revisions.App{Name: app.Name, Clusters: history.Histories(read[i]), Unread: history.Unread(read[i]) != nil}
	})
	return read, histories
}

// appsReadAtOnce bounds the requests while histories are read.
const appsReadAtOnce = 8

func (d *Deployment) warnOfMissingHistories(app *workspace.App, clusters []history.Cluster) {
	for _, c := range clusters {
		if c.Err == nil && len(c.Record.History) == 0 && !d.Many {
			d.warn(app, fmt.Sprintf("%s: there is no history of %q in namespace %s, so it is left as it is",
				c.Name, c.Federation.Name, c.Federation.Namespace))
		}
	}
}

// goBack replaces an app's targets by those that lead to the chosen revisions, and holds their objects to the
// Policies. A cluster that cannot be read fails alone, since an outage is when a rollback is needed.
func (d *Deployment) goBack(ctx context.Context, app *workspace.App, clusters []history.Cluster, choices revisions.Choices) error {
	d.warnOfMissingHistories(app, clusters)
	errs := make([]error, len(clusters))
	parallel.Each(clusters, d.connector.Concurrency, func(i int, c history.Cluster) {
		defer c.Client.Disconnect()
		choice, goesBack := choices.On[c.Name]
		switch {
		case c.Err != nil:
			c.Client.Fail(c.Err)
			c.Want(&fleet.Cluster{})
			c.Part = nil
			app.Targets[i] = c.Target
		case goesBack:
			app.Targets[i], errs[i] = c.Back(ctx, choice.Revision)
		case len(choices.On) > 0:
			app.Targets[i] = c.AsItIs(ctx)
		}
		if errs[i] != nil {
			errs[i] = fmt.Errorf("%s: %w\nname another revision with --to, or leave the cluster out with --clusters", c.Name, errs[i])
		}
	})
	if err := errors.Join(errs...); err != nil {
		return err
	}
	objects := map[string][]*manifest.Object{}
	var targets []live.Target
	var chosen []*fleet.Cluster
	for i, target := range app.Targets {
		if _, goesBack := choices.On[target.Name]; goesBack || clusters[i].Err != nil {
			c := app.Chosen[i]
			objects[c.Name] = target.AllObjects()
			// Without Cluster documents, a cluster has the name that its record gives it.
			c.Name = target.Name
			c.Objects = target.Objects
			c.Releases = target.Releases
			c.Hooks = target.Hooks
			c.Skipped = target.Skipped
			c.Err = clusters[i].Err
			if target.Part != nil {
				c.Masked = target.Part().Clusters[0].Masked
			}
			targets = append(targets, target)
			chosen = append(chosen, c)
		} else if len(choices.On) > 0 && target.Part != nil {
			d.options[app].Unselected = append(d.options[app].Unselected, target)
		}
	}
	app.Targets = targets
	app.Chosen = chosen
	if err := app.CheckPolicies(objects); err != nil {
		return fmt.Errorf("%s cannot go back to revision %s\n%w", app.Name, spec.FirstFew(choices.IDs(), 6), err)
	}
	d.setWayBack(ctx, app, clusters, choices)
	return nil
}

// setWayBack completes the options from the revisions that were opened.
func (d *Deployment) setWayBack(ctx context.Context, app *workspace.App, clusters []history.Cluster, choices revisions.Choices) {
	options := d.options[app]
	options.DespiteSuspension = true
	options.DespiteFreeze = true
	options.Describe = d.Describes()
	options.Run.Commit = choices.Commit()
	var parts []*fleet.Fleet
	for _, target := range slices.Concat(app.Targets, options.Unselected) {
		if target.Part != nil {
			parts = append(parts, target.Part())
		}
	}
	whole := fleet.JoinWorkloads(parts)
	lone := make([][]*schedule.Workload, len(app.Targets))
	parallel.Each(app.Targets, d.connector.Concurrency, func(i int, target live.Target) {
		defer target.Client.Disconnect()
		if target.Part != nil {
			own := slices.IndexFunc(clusters, func(c history.Cluster) bool { return c.Name == target.Name })
			lone[i] = clusters[own].LoneShares(ctx, target, whole)
		}
	})
	options.Workloads = append(whole, slices.Concat(lone...)...)
	if app.Origin.File == "" {
		// There is no Federation to say how many revisions are kept.
		options.History = revisions.Limit(history.Histories(clusters), parts)
	}
}

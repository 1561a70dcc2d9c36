package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kubectl-fed/kubectl-fed/internal/apply"
	"github.com/kubectl-fed/kubectl-fed/internal/deploy/rollout"
	"github.com/kubectl-fed/kubectl-fed/internal/deploy/together"
	"github.com/kubectl-fed/kubectl-fed/internal/load"
	"github.com/kubectl-fed/kubectl-fed/internal/load/base"
	"github.com/kubectl-fed/kubectl-fed/internal/render/compare"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
	"github.com/kubectl-fed/kubectl-fed/internal/revision"
)

func (a *app) diffApps(ctx context.Context, flags diffFlags, args []string) error {
	flags.fleet.readOnly = true
	all, err := a.planApps(ctx, flags.planFlags, args)
	defer a.printer.Progress().Stop()
	if err != nil {
		return err
	}
	var saving *revision.Plan
	if flags.fleet.command.Flags().Changed("save-plan") {
		saving = &revision.Plan{}
		for _, p := range all {
			part, err := p.beginPlan(ctx, p.Targets, flags.secrets.value == "include")
			if err != nil {
				return aboutApp(p.loaded, err)
			}
			saving.Run, saving.Flags, saving.Apps = part.Run, part.Flags, append(saving.Apps, part)
		}
	}
	results := together.Apply(ctx, runsOf(all, func(o *rollout.Options) { o.DryRun, o.Diff = cmp.Or(dryRunOf(flags.dryRun), apply.DryRunServer), true }))
	a.printer.Progress().Stop()
	apps, _ := resultsOf(all, results)
	shown := a.showAppsDiff(apps, flags.look)
	if saving == nil {
		return shown
	}
	for i, part := range saving.Apps {
		completePlan(part, results[i])
	}
	return a.savePlan(flags.savePlan, saving, shown)
}

// showAppsDiff is showDiff for several apps. They share one comment, so that it keeps to the limit.
func (a *app) showAppsDiff(apps report.Apps, look diffLook) error {
	var notices []report.Notice
	for i := range apps.Federations {
		app := &apps.Federations[i]
		app.Notices = compare.Notices(app.Fleet)
		notices = append(notices, app.Notices...)
	}
	merged := apps.Merged()
	var err error
	switch merged.Notices = notices; {
	case look.isData():
		err = a.printer.Data(look.format.value, apps)
	case look.format.value == "markdown":
		err = a.printer.DiffMarkdown(merged, *look.stat)
	default:
		a.printer.DiffApps(apps, merged, *look.stat)
	}
	return cmp.Or(err, a.diffOutcome(merged))
}

func (a *app) diffAppsBase(ctx context.Context, flags diffFlags, args []string) error {
	if len(args) > 0 {
		return errors.New("--apps takes whole apps; choose among them with --only")
	}
	flags.fleet.online, flags.fleet.noDecryption = false, true
	// That also finds what only shows between apps.
	loads, found, err := a.loadApps(ctx, flags.fleet, nil)
	if err != nil {
		return err
	}
	tree, err := base.Open(ctx, flags.base, flags.fleet.apps.folder)
	if err != nil {
		return err
	}
	defer tree.Close()
	var apps report.Apps
	for _, f := range loads {
		_, request, err := a.request(f.flags)
		if err != nil {
			return err
		}
		result, _, err := a.compareWith(ctx, tree, request, compare.Options{Clusters: f.flags.clusters, Selector: f.flags.selector, ShowSecrets: flags.options.ShowSecrets})
		if err != nil {
			return aboutApp(f, err)
		}
		apps.Federations = append(apps.Federations, f.reportOf(result))
	}
	if flags.fleet.apps.only == nil {
		left, err := a.appsThatLeft(ctx, tree, *flags.fleet, found)
		if err != nil {
			return err
		}
		apps.Federations = append(apps.Federations, left...)
	}
	return a.showAppsDiff(apps, flags.look)
}

// appsThatLeft returns a result for each app that only the base has.
func (a *app) appsThatLeft(ctx context.Context, tree *base.Tree, flags fleetFlags, current []*appFiles) (left []report.AppResult, _ error) {
	earlier, err := tree.Request(load.Request{Paths: []string{flags.apps.folder}})
	if err != nil || !earlier.Exists {
		return nil, err
	}
	paths, err := load.AppFiles(earlier.Paths[0], nil)
	if errors.Is(err, load.ErrNoApps) {
		return nil, nil
	}
	shared := flags.paths
	for _, path := range paths {
		flags.paths = append([]string{path}, shared...)
		was, err := a.outline(ctx, flags)
		if err != nil {
			return nil, fmt.Errorf("the files at the base cannot be read:\n%s", tree.Describe(err.Error()))
		}
		if slices.ContainsFunc(current, func(app *appFiles) bool { return app.Name == was.Name }) {
			continue
		}
		app := report.AppResult{Name: was.Name, Namespace: was.Namespace}
		for _, c := range was.Clusters {
			app.Clusters = append(app.Clusters, report.Cluster{Name: c.Name, Objects: []report.Object{{
				APIVersion: spec.APIVersion, Kind: "Federation", Name: was.Name, Action: report.Released,
				Message: "the app leaves the files, and keeps running until 'kubectl fed delete' removes it",
			}}})
		}
		left = append(left, app)
	}
	return left, err
}

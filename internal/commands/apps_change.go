package commands

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kubectl-fed/kubectl-fed/internal/apply"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/deploy/rollout"
	"github.com/kubectl-fed/kubectl-fed/internal/deploy/together"
	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/output"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
	"github.com/kubectl-fed/kubectl-fed/internal/revision"
)

// prepared is an app with all that its run needs.
type prepared struct {
	*loaded
	together.App
}

func runsOf(all []prepared, change func(*rollout.Options)) (runs []together.App) {
	for _, p := range all {
		change(&p.Options)
		runs = append(runs, p.App)
	}
	return runs
}

func resultsOf(all []prepared, results []rollout.Result) (_ report.Apps, succeeded bool) {
	apps := report.Apps{}
	for i, p := range all {
		apps.Federations = append(apps.Federations, p.reportOf(results[i].Fleet))
	}
	return apps, !slices.ContainsFunc(results, func(r rollout.Result) bool { return !r.Succeeded })
}

func (f *loaded) reportOf(result report.Fleet) report.AppResult {
	return report.AppResult{Name: f.Name, Namespace: f.Namespace, Fleet: result}
}

// inGroup returns an app's run, with its name in its progress and its events.
func (a *app) inGroup(f *loaded, targets []live.Target, options rollout.Options) prepared {
	for i := range targets {
		targets[i].OnProgress = func(p report.Progress) {
			if p.Cluster != "" {
				p.Cluster, p.Wave = f.Name+" on "+p.Cluster, ""
				f.progress.Update(p)
			}
		}
	}
	options.OnEvent = func(line string) { a.printer.Note(f.Name + ": " + line) }
	return prepared{f, together.App{Fleet: f.Fleet, Targets: targets, Options: options}}
}

// planApps is plan for each app.
func (a *app) planApps(ctx context.Context, flags *planFlags, args []string) (all []prepared, _ error) {
	loads, _, err := a.loadApps(ctx, flags.fleet, args)
	if err != nil {
		return nil, err
	}
	var errs []error
	for _, f := range loads {
		own := *flags
		own.fleet = f.flags
		targets, options, err := a.prepare(ctx, &own, f)
		all, errs = append(all, a.inGroup(f, targets, options)), append(errs, aboutApp(f, err))
	}
	return all, joinDistinct(errs)
}

// aboutApp adds an app's name to an error that does not name a file.
func aboutApp(f *loaded, err error) error {
	if _, located := errors.AsType[*manifest.Invalid](err); located || err == nil {
		return err
	}
	return fmt.Errorf("%s: %w", f.Name, err)
}

// openAppsPlan is openPlan for each app of a saved plan.
func (a *app) openAppsPlan(ctx context.Context, flags *planFlags, p *revision.Plan) ([]prepared, error) {
	a.shareKubeconfig(flags.fleet)
	var all []prepared
	var errs []error
	for _, part := range p.Apps {
		f, targets, options, err := a.openPlan(ctx, flags, part)
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", part.Fleet.Name, err))
			continue
		}
		all = append(all, a.inGroup(f, targets, options))
	}
	return all, errors.Join(errs...)
}

func (a *app) applyApps(ctx context.Context, flags applyFlags, all []prepared) error {
	defer a.printer.Progress().Stop()
	forReal, format := flags.options.DryRun == apply.ForReal, flags.output.value
	var errs []error
	for _, p := range all {
		errs = append(errs, a.confirmFindings(ctx, p.loaded, p.Targets, p.Options, p.providedCRDs()...))
	}
	if err := joinDistinct(errs); err != nil {
		return err
	}
	if flags.preflight && forReal {
		results := together.Apply(ctx, runsOf(all, func(o *rollout.Options) { o.DryRun = apply.DryRunServer }))
		if _, succeeded := resultsOf(all, results); !succeeded {
			for _, result := range results {
				result.Preflighted()
			}
			return a.concludeApps(all, results, format, apply.ForReal)
		}
	}
	prunes := slices.ContainsFunc(all, func(p prepared) bool { return p.Options.Prune && p.Options.Approved == nil })
	if prunes && forReal && !flags.yes && a.terminal() != nil {
		previews := together.Apply(ctx, runsOf(all, func(o *rollout.Options) { o.DryRun = apply.DryRunClient }))
		if err := a.confirmApps(ctx, all, previews, "Make these changes?"); err != nil {
			return err
		}
	}
	return a.concludeApps(all, together.Apply(ctx, runsOf(all, func(*rollout.Options) {})), format, flags.options.DryRun)
}

// confirmApps asks once for all apps, and holds each to its preview.
func (a *app) confirmApps(ctx context.Context, all []prepared, previews []rollout.Result, question string) error {
	shown, _ := resultsOf(all, previews)
	whole := rollout.Result{Fleet: shown.Merged(), Plan: &rollout.Approval{}}
	var err error
	if slices.ContainsFunc(previews, removesAny) {
		err = a.ask(ctx, all[0].loaded, whole, question)
	}
	for i, preview := range previews {
		preview.Plan.Confirmed, all[i].Options.Approved = whole.Plan.Confirmed, preview.Plan
	}
	return err
}

func (a *app) concludeApps(all []prepared, results []rollout.Result, format string, dryRun apply.DryRun) error {
	a.printer.Progress().Stop()
	apps, succeeded := resultsOf(all, results)
	if format != "" {
		return a.conclude(succeeded, a.printer.Data(format, apps))
	}
	a.printer.AppliedApps(apps, output.AppliedOptions{DryRun: string(dryRun)})
	return a.conclude(succeeded, nil)
}

func (a *app) deleteApps(ctx context.Context, flags deleteFlags, options rollout.Options, ask bool) error {
	loads, found, err := a.loadApps(ctx, flags.fleet, nil)
	if err != nil {
		return err
	}
	if ask && a.terminal() == nil {
		return errNeedsYes
	}
	defer a.printer.Progress().Stop()
	var all []prepared
	for _, f := range loads {
		targets, err := a.connect(ctx, f)
		if err != nil {
			return err
		}
		options.Dependants = nil
		for _, other := range found {
			if !flags.removal.Orphan && slices.ContainsFunc(other.DependsOn, func(d fleet.Dependency) bool { return d.Name == f.Name }) {
				options.Dependants = append(options.Dependants, other.Name)
			}
		}
		all = append(all, a.inGroup(f, targets, options))
	}
	if ask {
		previews := together.Delete(ctx, runsOf(all, func(o *rollout.Options) { o.DryRun = apply.DryRunClient }), flags.removal)
		if err := a.confirmApps(ctx, all, previews, "Remove these?"); err != nil {
			return err
		}
	}
	return a.concludeApps(all, together.Delete(ctx, runsOf(all, func(*rollout.Options) {}), flags.removal), flags.output.value, options.DryRun)
}

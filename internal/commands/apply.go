package commands

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"
	"k8s.io/kubectl/pkg/util/templates"

	"github.com/kubectl-fed/kubectl-fed/internal/apply"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/readiness"
	"github.com/kubectl-fed/kubectl-fed/internal/deploy/rollout"
	"github.com/kubectl-fed/kubectl-fed/internal/output"
)

type applyFlags struct {
	*planFlags
	output, dryRun *choice
	preflight, yes bool
	plan           string
}

func (a *app) applyCommand() *cobra.Command {
	var flags applyFlags
	command := &cobra.Command{
		Use:   "apply",
		Short: "Apply the files to every cluster",
		Long: long(`
			Apply the files to every cluster at once, with server-side apply.

			Nothing is written anywhere if the files have a mistake. After that each cluster
			succeeds or fails alone, and running again is always safe.`),
		Example: templates.Examples(`
			# Apply ./fed.yaml, and wait until everything is Ready
			kubectl fed apply --wait

			# Apply plain manifests to every context whose name starts with prod-
			kubectl fed apply -f manifests/ --contexts 'prod-*' --name shop

			# Also delete what has left the files
			kubectl fed apply --prune

			# Have the European clusters check the change, and store nothing
			kubectl fed apply --cluster-selector region=europe --dry-run=server`),
		Args: noArgs("name files with -f"),
		RunE: func(command *cobra.Command, _ []string) error { return a.apply(command.Context(), flags) },
	}
	flags.planFlags, flags.output = addPlanFlags(command), addOutputFlag(command)
	flags.dryRun = addChoice(command, "dry-run", "", "Store nothing: client only reads, server has each change checked too.", "none", "client", "server")
	addExecFlag(command, &flags.options)
	set := command.Flags()
	set.BoolVar(&flags.preflight, "preflight", false, "Dry-run every change on every cluster first, and write nothing anywhere if one fails.")
	addMessageFlag(command, &flags.options.Run)
	set.StringVar(&flags.plan, "plan", "", "Apply a plan that diff --save-plan wrote, in place of the files.")
	set.BoolVarP(&flags.yes, "yes", "y", false, "Do not ask before pruning.")
	set.BoolVar(&flags.options.Wait, "wait", false, "Wait until every object is Ready.")
	set.DurationVar(&flags.options.Timeout, "timeout", readiness.DefaultTimeout, "How long to wait for each cluster. If given, it replaces the rollout's.")
	return command
}

func dryRunOf(flag *choice) apply.DryRun {
	if flag.value == "none" {
		return apply.ForReal
	}
	return apply.DryRun(flag.value)
}

func (a *app) apply(ctx context.Context, flags applyFlags) error {
	flags.options.DryRun = dryRunOf(flags.dryRun)
	if err := checkWait(flags.options); err != nil {
		return err
	}
	if flags.fleet.command.Flags().Changed("plan") {
		return a.applyPlan(ctx, flags)
	}
	if err := describeRun(ctx, &flags.options.Run, flags.fleet.folder()); err != nil {
		return err
	}
	if flags.fleet.manyApps() {
		all, err := a.planApps(ctx, flags.planFlags, nil)
		if err != nil {
			return err
		}
		return a.applyApps(ctx, flags, all)
	}
	f, targets, options, err := a.plan(ctx, flags.planFlags, nil)
	if err != nil {
		return err
	}
	return a.applyOne(ctx, flags, f, targets, options)
}

func (a *app) applyPlan(ctx context.Context, flags applyFlags) error {
	p, err := readPlan(flags.fleet.command, flags.plan)
	if err := cmp.Or(err, describeRun(ctx, &flags.options.Run, "")); err != nil {
		return err
	}
	if p.Apps != nil {
		all, err := a.openAppsPlan(ctx, flags.planFlags, p)
		if err != nil {
			return err
		}
		return a.applyApps(ctx, flags, all)
	}
	f, targets, options, err := a.openPlan(ctx, flags.planFlags, p)
	if err != nil {
		return err
	}
	return a.applyOne(ctx, flags, f, targets, options)
}

func (a *app) applyOne(ctx context.Context, flags applyFlags, f *loaded, targets []live.Target, options rollout.Options) error {
	defer f.progress.Stop()
	forReal := options.DryRun == apply.ForReal
	if err := a.confirmFindings(ctx, f, targets, options); err != nil {
		return err
	}
	if flags.preflight && forReal {
		if result := rollout.Preflight(ctx, targets, options); !result.Succeeded {
			f.progress.Stop()
			return a.concludeRun(result, flags.output.value, apply.ForReal)
		}
	}
	if options.Prune && forReal && !flags.yes && options.Approved == nil && a.terminal() != nil {
		preview := previewOf(ctx, targets, options)
		if err := a.confirm(ctx, f, preview, "Make these changes?"); err != nil {
			return err
		}
		options.Approved = preview.Plan
	}
	options.OnEvent = a.printer.Note
	result := rollout.Run(ctx, targets, options)
	f.progress.Stop()
	return a.concludeRun(result, flags.output.value, options.DryRun)
}

// concludeRun prints the result of an apply or a delete.
func (a *app) concludeRun(result rollout.Result, format string, dryRun apply.DryRun) error {
	if format != "" {
		return a.conclude(result.Succeeded, a.printer.Data(format, result.Fleet))
	}
	a.printer.Applied(result.Fleet, output.AppliedOptions{DryRun: string(dryRun)})
	return a.conclude(result.Succeeded, nil)
}

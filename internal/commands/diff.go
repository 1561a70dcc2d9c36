package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/kubectl/pkg/util/templates"

	"github.com/kubectl-fed/kubectl-fed/internal/apply"
	"github.com/kubectl-fed/kubectl-fed/internal/deploy/rollout"
	"github.com/kubectl-fed/kubectl-fed/internal/render/compare"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
	"github.com/kubectl-fed/kubectl-fed/internal/revision"
)

// diff's exit codes are those of kubectl diff.
const (
	exitDiffers    exitCode = 1
	exitDiffFailed exitCode = 2
)

func (a *app) diffCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "diff [TYPE/NAME...]",
		Short: "Show what apply would change",
		Long: long(`
			Show what apply would change with the same flags, as checked by a server-side dry run.
			With --base, compare the files with an earlier version of them, and contact no cluster.

			It exits with 0 if nothing would change, 1 if something would, and 2 on any error.`),
		Example: templates.Examples(`
			# Review a change to the whole fleet, removals included
			kubectl fed diff --prune

			# Write a comment for a pull request, with no credentials
			kubectl fed diff --base origin/main -o markdown

			# See who changed a ConfigMap on one cluster
			kubectl fed diff configmap/settings --clusters eu`),
	}
	flags := diffFlags{planFlags: addPlanFlags(command), look: addDiffLook(command)}
	flags.dryRun = addChoice(command, "dry-run", "", "client only reads, so a viewer's role is enough. (default server)", "client", "server")
	command.Flags().BoolVar(&flags.options.ShowSecrets, "show-secrets", false, "Show Secrets' values instead of masking them.")
	command.Flags().StringVar(&flags.base, "base", "", "Compare with the files at this git revision, or in this folder, and not with the clusters.")
	command.Flags().StringVar(&flags.savePlan, "save-plan", "", "Also write the change to this file, for apply --plan.")
	command.Flags().StringVar(&flags.plan, "plan", "", "Show a saved plan, and contact no cluster.")
	flags.secrets = addChoice(command, "secrets", "", "Let a saved plan hold secret values without being encrypted.", "include")
	command.PreRunE = refuseClashes(append(baseClashes(),
		clash{"plan", "save-plan", "one reads a plan, and the other writes one"},
		clash{"plan", "base", "a plan has its own changes"},
		clash{"base", "save-plan", "a plan is made against the clusters"},
		clash{"show-secrets", "save-plan", "a plan is shown to others"},
		clash{"show-secrets", "plan", "a plan's changes are stored masked"})...)
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := flags.look.validate(); err != nil {
			return err
		}
		run := a.diff
		switch changed := command.Flags().Changed; {
		case changed("plan"):
			return a.diffPlan(flags, args)
		case changed("base") && flags.fleet.manyApps():
			run = a.diffAppsBase
		case changed("base"):
			run = a.diffBase
		case flags.fleet.manyApps():
			run = a.diffApps
		}
		return run(command.Context(), flags, args)
	}
	return command
}

type diffFlags struct {
	*planFlags
	look                 diffLook
	dryRun, secrets      *choice
	base, plan, savePlan string
}

func (a *app) diff(ctx context.Context, flags diffFlags, args []string) error {
	flags.fleet.readOnly = true
	f, targets, options, err := a.plan(ctx, flags.planFlags, args)
	if err != nil {
		return err
	}
	options.DryRun, options.Diff = cmp.Or(dryRunOf(flags.dryRun), apply.DryRunServer), true
	defer f.progress.Stop()
	var saving *revision.Plan
	if flags.fleet.command.Flags().Changed("save-plan") {
		if err := a.confirmFindings(ctx, f, targets, options); err != nil {
			return err
		}
		if saving, err = f.beginPlan(ctx, targets, flags.secrets.value == "include"); err != nil {
			return err
		}
	}
	result := rollout.Run(ctx, targets, options)
	f.progress.Stop()
	shown := a.showDiff(result.Fleet, flags.look)
	if saving == nil {
		return shown
	}
	completePlan(saving, result)
	return a.savePlan(flags.savePlan, saving, shown)
}

func (a *app) diffPlan(flags diffFlags, args []string) error {
	if len(args) > 0 {
		return errors.New("a saved plan is shown whole; leave out the arguments")
	}
	p, err := readPlan(flags.fleet.command, flags.plan)
	if err != nil {
		return err
	}
	a.printer.Note(describePlan(p))
	if p.Apps == nil {
		return a.showDiff(p.Changes, flags.look)
	}
	var apps report.Apps
	for _, part := range p.Apps {
		apps.Federations = append(apps.Federations, report.AppResult{Name: part.Fleet.Name, Namespace: part.Fleet.Namespace, Fleet: part.Changes})
	}
	return a.showAppsDiff(apps, flags.look)
}

// diffLook is the flags that say how a diff is printed.
type diffLook struct {
	format *choice
	stat   *bool
}

func addDiffLook(command *cobra.Command) diffLook {
	return diffLook{
		format: addChoice(command, "output", "o", "Print the result as data, or as a comment for a pull request.", "json", "yaml", "markdown"),
		stat:   command.Flags().Bool("stat", false, "Print one line for each change, without its text."),
	}
}

func (l diffLook) isData() bool { return l.format.value == "json" || l.format.value == "yaml" }

func (l diffLook) validate() error {
	if *l.stat && l.isData() {
		return fmt.Errorf("give --stat or -o %s, not both: data always has the whole change", l.format)
	}
	return nil
}

// showDiff prints any form of diff, and returns its exit code. It works out the notices itself.
func (a *app) showDiff(result report.Fleet, look diffLook) error {
	result.Notices = compare.Notices(result)
	var err error
	switch {
	case look.isData():
		err = a.printer.Data(look.format.value, result)
	case look.format.value == "markdown":
		err = a.printer.DiffMarkdown(result, *look.stat)
	case *look.stat:
		a.printer.DiffStat(result)
	default:
		a.printer.Diff(result)
	}
	return cmp.Or(err, a.diffOutcome(result))
}

func (a *app) diffOutcome(result report.Fleet) error {
	switch {
	case a.lacksContext, slices.ContainsFunc(result.Clusters, report.Cluster.Failed):
		return exitDiffFailed
	case slices.ContainsFunc(result.Clusters, report.Cluster.Differs):
		return exitDiffers
	}
	return nil
}

package commands

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
	"k8s.io/kubectl/pkg/util/templates"

	"github.com/kubectl-fed/kubectl-fed/internal/apply"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/readiness"
	"github.com/kubectl-fed/kubectl-fed/internal/deploy/rollout"
)

type deleteFlags struct {
	fleet          *fleetFlags
	output, dryRun *choice
	options        rollout.Options
	removal        apply.Removal
	yes            bool
}

func (a *app) deleteCommand() *cobra.Command {
	var flags deleteFlags
	command := &cobra.Command{
		Use:   "delete",
		Short: "Remove the federation from its clusters",
		Long: long(`
			Remove the federation from its clusters, and wait until its objects are gone.

			It deletes what each cluster's record lists; without a Federation or --name, what the
			files render. Objects that are marked keep, or were there before, keep running.`),
		Example: templates.Examples(`
			# Take the app off one cluster
			kubectl fed delete --clusters eu

			# Remove everything, Namespaces and volumes included, without a question
			kubectl fed delete --allow-data-loss --yes

			# Stop managing the app, and leave it running
			kubectl fed delete --orphan`),
		Args: noArgs("it removes the whole federation; to remove one object, take it out of the files and apply with --prune"),
		RunE: func(command *cobra.Command, _ []string) error { return a.delete(command.Context(), flags) },
	}
	flags.fleet, flags.output = addFleetFlags(command), addOutputFlag(command)
	flags.dryRun = addChoice(command, "dry-run", "", "Only show what would be removed.", "none", "client")
	addAppsFlags(command, flags.fleet)
	addDataLossFlag(command, &flags.options)
	set := command.Flags()
	set.BoolVarP(&flags.yes, "yes", "y", false, "Do not ask for confirmation.")
	set.BoolVar(&flags.removal.Orphan, "orphan", false, "Release every object and remove the record; everything keeps running.")
	set.BoolVar(&flags.removal.Abandon, "abandon", false, "After --timeout, strip the finalizers that hold a deletion.")
	set.BoolVar(&flags.removal.SkipHooks, "no-hooks", false, "Do not run the delete hooks of Helm charts.")
	set.DurationVar(&flags.removal.Timeout, "timeout", readiness.DefaultTimeout, "How long to wait for each cluster.")
	command.PreRunE = refuseClashes(clash{"orphan", "abandon", "one deletes nothing, and the other forces a deletion"})
	return command
}

var errNeedsYes = errors.New("delete needs --yes, since there is no terminal to confirm on")

func (a *app) delete(ctx context.Context, flags deleteFlags) error {
	options := flags.options
	options.Concurrency, options.Runner = flags.fleet.concurrency, runner(flags.fleet.command)
	options.DryRun = dryRunOf(flags.dryRun)
	ask := !flags.yes && options.DryRun == apply.ForReal
	if err := checkTimeout(flags.removal.Timeout); err != nil {
		return err
	}
	flags.fleet.clustersOnly, flags.fleet.forRemoval = flags.fleet.name != "", true
	flags.fleet.vars.stored, flags.fleet.vars.lenient = true, true
	if flags.fleet.manyApps() {
		return a.deleteApps(ctx, flags, options, ask)
	}
	f, err := a.load(ctx, flags.fleet, nil)
	if err != nil {
		return err
	}
	if ask && a.terminal() == nil {
		return errNeedsYes
	}
	targets, err := a.connect(ctx, f)
	if err != nil {
		return err
	}
	defer f.progress.Stop()
	if ask {
		reading := options
		reading.DryRun = apply.DryRunClient
		preview := rollout.Delete(ctx, targets, reading, flags.removal)
		if err := a.confirm(ctx, f, preview, "Remove these?"); err != nil {
			return err
		}
		options.Approved = preview.Plan
	}
	result := rollout.Delete(ctx, targets, options, flags.removal)
	f.progress.Stop()
	return a.concludeRun(result, flags.output.value, options.DryRun)
}

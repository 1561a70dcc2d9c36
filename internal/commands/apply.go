package commands

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
	"k8s.io/kubectl/pkg/util/templates"

	"github.com/kubectl-fed/kubectl-fed/internal/apply"
	"github.com/kubectl-fed/kubectl-fed/internal/output"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
	"github.com/kubectl-fed/kubectl-fed/internal/rollout"
	"github.com/kubectl-fed/kubectl-fed/internal/status"
)

type applyFlags struct {
	fleet          *fleetFlags
	output, dryRun *choice
	options        rollout.Options
}

func (a *app) applyCommand() *cobra.Command {
	var flags applyFlags
	command := &cobra.Command{
		Use:   "apply",
		Short: "Apply the files to every cluster",
		Long: templates.LongDesc(`
			Apply the files to every cluster at once, with server-side apply.

			Nothing is written anywhere if the files have a mistake. After that each cluster
			succeeds or fails alone, and running again is always safe.`),
		Example: templates.Examples(`
			# Apply ./fed.yaml, and wait until everything is Ready
			kubectl fed apply --wait

			# Apply plain manifests to every context whose name starts with prod-
			kubectl fed apply -f manifests/ --contexts 'prod-*' --name shop

			# Have the European clusters check the change, and store nothing
			kubectl fed apply --cluster-selector region=europe --dry-run=server`),
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return a.apply(command.Context(), flags) },
	}
	flags.fleet, flags.output = addFleetFlags(command), addOutputFlag(command)
	flags.dryRun = addChoice(command, "dry-run", "", "Store nothing: client only reads, server has each change checked too.", "none", "client", "server")
	set := command.Flags()
	set.BoolVar(&flags.options.ForceConflicts, "force-conflicts", false, "Take the fields that the files set from other managers.")
	set.BoolVar(&flags.options.CreateNamespace, "create-namespace", false, "Create missing namespaces that the files do not define.")
	set.BoolVar(&flags.options.Wait, "wait", false, "Wait until every object is Ready.")
	set.DurationVar(&flags.options.Timeout, "timeout", status.DefaultTimeout, "How long to wait for each cluster.")
	return command
}

func (a *app) apply(ctx context.Context, flags applyFlags) error {
	options := flags.options
	options.Concurrency = flags.fleet.concurrency
	if flags.dryRun.value != "none" {
		options.DryRun = apply.DryRun(flags.dryRun.value)
	}
	if options.Wait && options.DryRun != apply.ForReal {
		return errors.New("--wait cannot be used with --dry-run, which leaves nothing to wait for")
	}
	if err := checkTimeout(options.Timeout); err != nil {
		return err
	}
	f, err := a.load(flags.fleet, nil)
	if err != nil {
		return err
	}
	targets, err := a.connect(f)
	if err != nil {
		return err
	}
	result := rollout.Run(ctx, targets, options)
	f.progress.Stop()

	succeeded := result.All(func(c report.Cluster) bool { return !c.Failed() && (!options.Wait || c.Ready()) })
	if flags.output.value != "" {
		return a.conclude(succeeded, a.printer.Data(flags.output.value, result))
	}
	a.printer.Applied(result, output.AppliedOptions{DryRun: string(options.DryRun)})
	return a.conclude(succeeded, nil)
}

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

type restartFlags struct {
	fleet   *fleetFlags
	output  *choice
	options rollout.Options
}

func (a *app) restartCommand() *cobra.Command {
	var flags restartFlags
	command := &cobra.Command{
		Use:   "restart TYPE/NAME...",
		Short: "Replace the pods of a workload on every cluster",
		Long: long(`
			Replace the pods of a Deployment, StatefulSet or DaemonSet, as kubectl rollout restart does.

			It goes through the waves if there are any, and leaves suspended clusters alone. It causes no drift.`),
		Example: templates.Examples(`
			# Restart everywhere, and wait for the new pods
			kubectl fed restart deployment/frontend --wait`),
		RunE: func(command *cobra.Command, args []string) error { return a.restart(command.Context(), flags, args) },
	}
	flags.fleet, flags.output = addFleetFlags(command), addOutputFlag(command)
	flags.fleet.online, flags.fleet.keyless = true, true
	set := command.Flags()
	set.BoolVar(&flags.options.Wait, "wait", false, "Wait until the new pods are Ready. Waves always wait.")
	set.DurationVar(&flags.options.Timeout, "timeout", readiness.DefaultTimeout, "How long to wait for each cluster. If given, it replaces the rollout's.")
	return command
}

func (a *app) restart(ctx context.Context, flags restartFlags, args []string) error {
	options := flags.options
	if len(args) == 0 {
		return errors.New("restart needs a workload, as in deployment/frontend")
	}
	if err := checkTimeout(options.Timeout); err != nil {
		return err
	}
	f, targets, err := a.open(ctx, flags.fleet, args)
	if err != nil {
		return err
	}
	defer f.progress.Stop()
	options.Concurrency, options.Rollout, options.OnEvent = flags.fleet.concurrency, f.Rollout, a.printer.Note
	if f.Rollout != nil && f.Rollout.Timeout > 0 && !flags.fleet.command.Flags().Changed("timeout") {
		options.Timeout = f.Rollout.Timeout
	}
	result, err := rollout.Restart(ctx, targets, options)
	if err != nil {
		return err
	}
	f.progress.Stop()
	return a.concludeRun(result, flags.output.value, apply.ForReal)
}

package commands

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/kubectl/pkg/util/templates"

	"github.com/kubectl-fed/kubectl-fed/internal/apply/suspend"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

func (a *app) suspendCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "suspend --clusters NAME --reason TEXT",
		Short: "Keep apply and reconcile away from some clusters",
		Long: long(`
			Keep apply, reconcile, restart and delete away from some clusters, until resume.

			The app keeps running there, and rollback still works. It needs no manifests.`),
		Example: templates.Examples(`
			# Work on one cluster by hand
			kubectl fed suspend --clusters eu --reason "database failover"`),
		Args: noArgs("name clusters with --clusters"),
	}
	flags, format := addFleetFlags(command), addOutputFlag(command)
	reason := command.Flags().String("reason", "", "Why, for everyone who finds the cluster suspended.")
	command.RunE = func(command *cobra.Command, _ []string) error {
		switch {
		case len(flags.clusters) == 0 && flags.selector == "":
			return errors.New("suspend needs --clusters or --cluster-selector\n  --clusters '*' suspends the whole fleet")
		case strings.TrimSpace(*reason) == "":
			return errors.New("suspend needs a --reason, for everyone who finds the cluster suspended")
		case len(*reason) > maxMessage:
			return fmt.Errorf("--reason may have at most %d bytes, not %d", maxMessage, len(*reason))
		}
		var run record.Run
		if err := describeRun(command.Context(), &run, ""); err != nil {
			return err
		}
		return a.setSuspension(command.Context(), flags, format.value, &report.Suspension{User: run.User, Time: run.Time.Truncate(time.Second), Reason: *reason})
	}
	return command
}

func (a *app) resumeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "resume --clusters NAME",
		Short: "Lift the suspension of some clusters",
		Long: long(`
			Lift the suspension of some clusters. It changes no object.

			The next apply, or a running reconcile, brings them back to the files.`),
		Example: templates.Examples(`
			# Hand a cluster back
			kubectl fed resume --clusters eu`),
		Args: noArgs("name clusters with --clusters"),
	}
	flags, format := addFleetFlags(command), addOutputFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		if len(flags.clusters) == 0 && flags.selector == "" {
			return errors.New("resume needs --clusters or --cluster-selector\n  --clusters '*' resumes the whole fleet")
		}
		return a.setSuspension(command.Context(), flags, format.value, nil)
	}
	return command
}

func (a *app) setSuspension(ctx context.Context, flags *fleetFlags, format string, suspension *report.Suspension) error {
	flags.clustersOnly = true
	f, targets, err := a.open(ctx, flags, nil)
	if err != nil {
		return err
	}
	defer f.progress.Stop()
	if f.Name == "" {
		return errors.New("a suspension is kept in the federation's record\n  add a Federation to the files, or pass --name")
	}
	result := report.Fleet{Clusters: make([]report.Cluster, len(targets))}
	parallel.Each(targets, flags.concurrency, func(i int, target live.Target) { result.Clusters[i] = suspend.Set(ctx, target, suspension) })
	f.progress.Stop()
	succeeded := result.All(report.Cluster.Read)
	if format != "" {
		return a.conclude(succeeded, a.printer.Data(format, result))
	}
	a.printer.Suspensions(result)
	return a.conclude(succeeded, nil)
}

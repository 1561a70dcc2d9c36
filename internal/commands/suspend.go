package commands

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/kubectl/pkg/util/templates"

	"github.com/kubectl-fed/kubectl-fed/internal/deploy"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

func (c *cli) suspendCommand() *cobra.Command {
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
	flags := &requestFlags{fleetFlags: addFleetFlags(command)}
	format := addOutputFlag(command)
	reason := command.Flags().String("reason", "", "Why, for everyone who finds the cluster suspended.")
	command.RunE = func(command *cobra.Command, _ []string) error {
		switch {
		case firstGiven(command, "clusters", "cluster-selector") == "":
			return errors.New("suspend needs --clusters or --cluster-selector\n  --clusters '*' suspends the whole fleet")
		case strings.TrimSpace(*reason) == "":
			return errors.New("suspend needs a --reason, for everyone who finds the cluster suspended")
		case len(*reason) > maxMessage:
			return fmt.Errorf("--reason may have at most %d bytes, not %d", maxMessage, len(*reason))
		}
		run := deploy.NewRun(command.Context(), "", "")
		flags.chosen.Suspension = &report.Suspension{User: run.User, Time: run.Time.Truncate(time.Second), Reason: *reason}
		return c.setSuspension(command.Context(), flags, format.value)
	}
	return command
}

func (c *cli) resumeCommand() *cobra.Command {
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
	flags := &requestFlags{fleetFlags: addFleetFlags(command)}
	format := addOutputFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		if firstGiven(command, "clusters", "cluster-selector") == "" {
			return errors.New("resume needs --clusters or --cluster-selector\n  --clusters '*' resumes the whole fleet")
		}
		return c.setSuspension(command.Context(), flags, format.value)
	}
	return command
}

func (c *cli) setSuspension(ctx context.Context, flags *requestFlags, format string) error {
	flags.chosen.Verb = deploy.Suspend
	deployment, err := c.prepareFiles(ctx, flags, nil)
	if err != nil {
		return err
	}
	result, err := deployment.Run(ctx, nil)
	if err != nil {
		return err
	}
	c.progress.Stop()
	if format != "" {
		return c.conclude(result.Succeeded, c.printer.Data(format, dataOf(result)))
	}
	for _, app := range result.Federations {
		c.heading(result.Many, app.Name)
		c.printer.Suspensions(app.Fleet)
	}
	return c.conclude(result.Succeeded, nil)
}

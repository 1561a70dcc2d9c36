package commands

import (
	"errors"

	"github.com/spf13/cobra"
	"k8s.io/kubectl/pkg/util/templates"

	"github.com/kubectl-fed/kubectl-fed/internal/deploy"
)

func (c *cli) restartCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "restart TYPE/NAME...",
		Short: "Replace the pods of a workload on every cluster",
		Long: long(`
			Replace the pods of a Deployment, StatefulSet or DaemonSet, as kubectl rollout restart does.

			It goes through the waves if there are any, and leaves suspended clusters alone. It causes no drift.`),
		Example: templates.Examples(`
			# Restart everywhere, and wait for the new pods
			kubectl fed restart deployment/frontend --wait`),
	}
	flags := &requestFlags{fleetFlags: addRenderFlags(command), chosen: deploy.Request{Verb: deploy.Restart}}
	format := addOutputFlag(command)
	flags.addTimeoutFlag(rolloutTimeoutUsage)
	command.Flags().BoolVar(&flags.chosen.Wait, "wait", false, "Wait until the new pods are Ready. Waves always wait.")
	command.RunE = func(command *cobra.Command, args []string) error {
		if len(args) == 0 {
			return errors.New("restart needs a workload, as in deployment/frontend")
		}
		if name := firstGiven(command, "set", "unset"); name != "" {
			c.printer.Warning("--" + name + " only helps to find the workload; a restart changes no variable")
		}
		deployment, err := c.prepareFiles(command.Context(), flags, args)
		if err != nil {
			return err
		}
		return c.run(command.Context(), flags, deployment, "", format.value)
	}
	return command
}

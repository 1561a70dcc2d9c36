package commands

import (
	"github.com/spf13/cobra"
	"k8s.io/kubectl/pkg/util/templates"

	"github.com/kubectl-fed/kubectl-fed/internal/inspect/listing"
	"github.com/kubectl-fed/kubectl-fed/internal/load/workspace"
)

func (c *cli) describeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "describe TYPE/NAME",
		Short: "Show an object's details and events on each cluster",
		Long: long(`
			Show an object's details and events on each cluster, as kubectl does.

			It never prints a Secret's values. A cluster that lacks the object is a
			warning, unless all do.`),
		Example: templates.Examples(`
			# One Deployment, everywhere
			kubectl fed describe deployment/web

			# Its pods on one cluster
			kubectl fed describe pods -l app=web --clusters eu`),
	}
	query := listing.Query{Describe: true}
	flags := addListingFlags(command, &query)
	command.Flags().BoolVar(&query.Events, "show-events", true, "Show each object's events.")
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := completeQuery(&query, flags, args); err != nil {
			return err
		}
		whole, namespaces, err := c.openClusters(command.Context(), flags, workspace.ToLook)
		if err != nil {
			return err
		}
		query.Defaults = namespaces
		result, nowhere := listing.Fleet(command.Context(), whole.Targets, flags.concurrency, query)
		c.progress.Stop()
		return c.conclude(listedAll(result, nowhere), c.printer.Descriptions(result))
	}
	return command
}

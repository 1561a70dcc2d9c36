package commands

import (
	"context"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/kubectl/pkg/util/templates"

	"github.com/kubectl-fed/kubectl-fed/internal/inspect/probe"
	"github.com/kubectl-fed/kubectl-fed/internal/load/workspace"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

func (c *cli) clustersCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "clusters",
		Short: "List the fleet, and check that each cluster answers",
		Example: templates.Examples(`
			# List the clusters of ./fed.yaml
			kubectl fed clusters

			# Check every context in the kubeconfig
			kubectl fed clusters --contexts '*'

			# Print what charts ask of a cluster, to paste into its Cluster
			kubectl fed clusters --capabilities --clusters eu`),
		Args: cobra.NoArgs,
	}
	flags := addFleetFlags(command)
	format := addOutputFlag(command)
	capabilities := command.Flags().Bool("capabilities", false,
		"Print each cluster's kubeVersion and apiVersions, to paste into its Cluster's spec.")
	command.RunE = func(command *cobra.Command, _ []string) error {
		return c.clusters(command.Context(), flags, format.value, *capabilities)
	}
	return command
}

func (c *cli) clusters(ctx context.Context, flags *fleetFlags, format string, capabilities bool) error {
	whole, _, err := c.openClusters(ctx, flags, workspace.ToLook)
	if err != nil {
		return err
	}
	probes := probe.Fleet(ctx, whole, flags.concurrency, capabilities)
	c.progress.Stop()
	succeeded := !slices.ContainsFunc(probes, func(probe report.Probe) bool { return probe.Error != "" })
	switch {
	case format != "":
		return c.conclude(succeeded, c.printer.Data(format, map[string][]report.Probe{"clusters": probes}))
	case capabilities:
		return c.conclude(succeeded, c.printer.Capabilities(probes))
	}
	return c.conclude(succeeded, c.printer.Probes(probes))
}

package commands

import (
	"context"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/kubectl/pkg/util/templates"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

func (a *app) clustersCommand() *cobra.Command {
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
	flags, format := addFleetFlags(command), addOutputFlag(command)
	flags.clustersOnly, flags.readOnly = true, true
	capabilities := command.Flags().Bool("capabilities", false, "Print each cluster's kubeVersion and apiVersions, to paste into its Cluster's spec.")
	command.RunE = func(command *cobra.Command, _ []string) error {
		return a.clusters(command.Context(), flags, format.value, *capabilities)
	}
	return command
}

func (a *app) clusters(ctx context.Context, flags *fleetFlags, format string, capabilities bool) error {
	f, targets, err := a.open(ctx, flags, nil)
	if err != nil {
		return err
	}
	probes := make([]report.Probe, len(targets))
	parallel.Each(targets, flags.concurrency, func(i int, target live.Target) {
		target.Progress("connecting", 0, 0)
		defer target.Finish()
		c := f.chosen[i]
		probes[i] = report.Probe{Name: c.Name, Context: c.Context, Namespace: c.Namespace, Labels: c.Labels}
		if version, latency, err := target.Client.Probe(ctx); err != nil {
			probes[i].Error = err.Error()
		} else {
			probes[i].Reachable, probes[i].Version, probes[i].LatencyMillis = true, version, max(1, latency.Milliseconds())
		}
		if capabilities && probes[i].Reachable {
			served, err := target.Client.Capabilities(ctx)
			if err != nil {
				probes[i].Error = err.Error()
			}
			probes[i].KubeVersion, probes[i].APIVersions = served.KubeVersion, served.APIVersions
		}
	})
	f.progress.Stop()

	succeeded := !slices.ContainsFunc(probes, func(probe report.Probe) bool { return probe.Error != "" })
	if format != "" {
		return a.conclude(succeeded, a.printer.Data(format, map[string][]report.Probe{"clusters": probes}))
	}
	if capabilities {
		return a.conclude(succeeded, a.printer.Capabilities(probes))
	}
	return a.conclude(succeeded, a.printer.Probes(probes))
}

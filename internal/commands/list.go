package commands

import (
	"context"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/kubectl/pkg/util/templates"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/inspect/status"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

func (a *app) listCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "list",
		Short: "List every app on every cluster",
		Long: long(`
			List the apps that the clusters have a record of, with health, revision and age.
			It needs only --contexts, or a file of Clusters.`),
		Example: templates.Examples(`
			# What runs where
			kubectl fed list --contexts us,eu`),
		Args: noArgs("it lists all apps; 'kubectl fed status --name APP' shows one"),
	}
	flags, format := addFleetFlags(command), addOutputFlag(command)
	flags.clustersOnly, flags.readOnly = true, true
	addAppsFlags(command, flags)
	_ = command.Flags().MarkHidden("only")
	command.RunE = func(command *cobra.Command, _ []string) error {
		if flags.manyApps() {
			return a.listApps(command.Context(), flags, format.value)
		}
		f, err := a.load(command.Context(), flags, nil)
		if err != nil {
			return err
		}
		return a.list(command.Context(), f, format.value, nil)
	}
	return command
}

// list shows the records on the chosen clusters. Declared is nil without --apps. Namespaces are
// searched, besides each cluster's default one, for a user who may not look in all.
func (a *app) list(ctx context.Context, f *loaded, format string, declared func(cluster string, id record.FederationID) bool, namespaces ...string) error {
	targets, err := a.connect(ctx, f)
	if err != nil {
		return err
	}
	result := report.AppList{Clusters: make([]report.ClusterApps, len(targets))}
	parallel.Each(targets, f.flags.concurrency, func(i int, target live.Target) {
		target.Progress("reading", 0, 0)
		defer target.Finish()
		result.Clusters[i] = status.Apps(ctx, target, namespaces)
	})
	f.progress.Stop()

	read := true
	for _, c := range result.Clusters {
		read = read && c.Error == ""
		for i, found := range c.Federations {
			read = read && !found.Incomplete
			c.Federations[i].Undeclared = declared != nil && !declared(c.Name, record.FederationID{Name: found.Name, Namespace: found.Namespace})
		}
	}
	if format != "" {
		return a.conclude(read, a.printer.Data(format, result))
	}
	return a.conclude(read, a.printer.AppList(result))
}

// listApps lists what runs on the clusters of any app under --apps.
func (a *app) listApps(ctx context.Context, flags *fleetFlags, format string) error {
	found, err := a.findApps(ctx, flags)
	if err != nil {
		return err
	}
	f, _, err := a.request(flags)
	if err != nil {
		return err
	}
	type place struct {
		cluster string
		record.FederationID
	}
	declared, listed, namespaces := sets.New[place](), sets.New[string](), sets.New[string]()
	f.Fleet = &fleet.Fleet{Declared: true}
	for _, app := range found {
		for _, c := range app.Clusters {
			declared.Insert(place{c.Name, record.FederationID{Name: app.Name, Namespace: c.Namespace}})
			if namespaces.Insert(c.Namespace); !listed.Has(c.Name) {
				listed, f.Clusters = listed.Insert(c.Name), append(f.Clusters, c)
			}
		}
	}
	if f.chosen, err = f.Choose(flags.clusters, flags.selector); err != nil {
		return err
	}
	return a.list(ctx, f, format, func(cluster string, id record.FederationID) bool { return declared.Has(place{cluster, id}) }, sets.List(namespaces)...)
}

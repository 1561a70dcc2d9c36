package commands

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster"
	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/load/workspace"
)

// completeFrom returns a completion that offers words from the files. It never
// contacts a cluster, reads standard input or prints.
func completeFrom(flags *fleetFlags, purpose workspace.Purpose, words func(*fleet.Fleet) []string) cobra.CompletionFunc {
	return func(command *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		var all []string
		for _, app := range appsToComplete(command.Context(), flags, purpose) {
			all = append(all, words(app.Fleet)...)
		}
		return completeList(all, typed), cobra.ShellCompDirectiveNoFileComp
	}
}

// appsToComplete returns none after a mistake, since a completion has nowhere to show one.
func appsToComplete(ctx context.Context, flags *fleetFlags, purpose workspace.Purpose) []*workspace.App {
	// The flag that is being completed has no proper value yet, so no choice counts.
	files := flags.given
	files.Purpose = purpose
	files.Namespace = *flags.kube.Namespace
	files.Stdin = strings.NewReader("")
	files.Only = nil
	files.Clusters = nil
	files.Selector = ""
	files.Unset = nil
	files.Set, _ = parseSettings(flags.settings, nil)
	list, err := files.Apps(ctx, &workspace.Connector{
		Kubeconfig:  sync.OnceValues(func() (*cluster.Kubeconfig, error) { return cluster.Load(flags.kube, cluster.Options{}) }),
		Concurrency: 1, Observer: workspace.Silence{},
	})
	if err != nil {
		return nil
	}
	return list.Apps
}

// completeList completes the last item of a comma-separated list.
func completeList(words []string, typed string) (completions []cobra.Completion) {
	cut := strings.LastIndex(typed, ",") + 1
	for _, word := range sets.List(sets.New(words...)) {
		if strings.HasPrefix(word, typed[cut:]) && !slices.Contains(strings.Split(typed[:cut], ","), word) {
			completions = append(completions, typed[:cut]+word)
		}
	}
	return completions
}

func clusterNames(f *fleet.Fleet) []string { return workspace.Names(f.Clusters) }

func objectNames(f *fleet.Fleet) (names []string) {
	for _, c := range f.Clusters {
		for _, object := range c.Objects {
			names = append(names, object.ID().String())
		}
	}
	return names
}

func typeNames(f *fleet.Fleet) []string {
	names := []string{"pods", "nodes", "events", "namespaces", "all"}
	for _, object := range objectNames(f) {
		kind, _, _ := strings.Cut(object, "/")
		names = append(names, kind)
	}
	return names
}

// addCompletions completes the arguments that a command's usage line promises, and its fleet flags.
func addCompletions(command *cobra.Command, flags *fleetFlags) {
	switch {
	case strings.Contains(command.Use, "TYPE/NAME"):
		command.ValidArgsFunction = completeFrom(flags, workspace.ToComplete, objectNames)
	case strings.Contains(command.Use, "TYPE"):
		command.ValidArgsFunction = completeFrom(flags, workspace.ToComplete, typeNames)
	default:
		command.ValidArgsFunction = cobra.NoFileCompletions
	}
	_ = command.RegisterFlagCompletionFunc("contexts", completeContexts(flags))
}

func completeContexts(flags *fleetFlags) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		kubeconfig, err := cluster.Load(flags.kube, cluster.Options{})
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return completeList(kubeconfig.Contexts(), typed), cobra.ShellCompDirectiveNoFileComp
	}
}

// completeVariables completes --set and --unset.
func completeVariables(flags *fleetFlags) {
	command := flags.command
	variables := completeFrom(flags, workspace.ToReach, func(f *fleet.Fleet) []string { return f.Vars })
	_ = command.RegisterFlagCompletionFunc("unset", variables)
	_ = command.RegisterFlagCompletionFunc("set", func(
		command *cobra.Command, args []string, typed string,
	) ([]cobra.Completion, cobra.ShellCompDirective) {
		names, directive := variables(command, args, typed)
		for i := range names {
			names[i] += "="
		}
		return names, directive | cobra.ShellCompDirectiveNoSpace
	})
}

// completeApps offers the names of the apps under --apps.
func completeApps(flags *fleetFlags) cobra.CompletionFunc {
	return completeFrom(flags, workspace.ToReach, func(f *fleet.Fleet) []string {
		if flags.given.AppsFolder == "" {
			return nil
		}
		return []string{f.Name}
	})
}

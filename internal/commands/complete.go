package commands

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster"
	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/load"
)

// completeFrom returns a completion that offers words from the files. It never
// contacts a cluster, reads standard input or prints.
func completeFrom(flags *fleetFlags, words func(*fleet.Fleet) []string) cobra.CompletionFunc {
	return completeLoaded(flags, false, words)
}

// completeClusters offers the names of the clusters, for which no chart is built.
func completeClusters(flags *fleetFlags) cobra.CompletionFunc {
	return completeLoaded(flags, true, clusterNames)
}

func completeLoaded(flags *fleetFlags, clustersOnly bool, words func(*fleet.Fleet) []string) cobra.CompletionFunc {
	return func(command *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		// The flag that is being completed has no proper value yet.
		unchecked := *flags
		unchecked.command = &cobra.Command{}
		unchecked.clustersOnly, unchecked.online = clustersOnly, false
		unchecked.keyless = true
		unchecked.vars = varFlags{set: flags.vars.set, lenient: true}
		_, request, err := new(app).request(&unchecked)
		if request.Stdin = strings.NewReader(""); err == nil {
			if f, _, err := load.Fleet(command.Context(), request); err == nil {
				return completeList(words(f), typed), cobra.ShellCompDirectiveNoFileComp
			}
		}
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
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

func clusterNames(f *fleet.Fleet) (names []string) {
	for _, c := range f.Clusters {
		names = append(names, c.Name)
	}
	return names
}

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

func waveNames(f *fleet.Fleet) (names []string) {
	if f.Rollout != nil {
		for _, wave := range f.Rollout.Waves {
			names = append(names, wave.Name)
		}
	}
	return names
}

// addCompletions completes the arguments that a command's usage line promises, and its fleet flags.
func addCompletions(command *cobra.Command, flags *fleetFlags) {
	switch {
	case strings.Contains(command.Use, "TYPE/NAME"):
		command.ValidArgsFunction = completeFrom(flags, objectNames)
	case strings.Contains(command.Use, "TYPE"):
		command.ValidArgsFunction = completeFrom(flags, typeNames)
	default:
		command.ValidArgsFunction = cobra.NoFileCompletions
	}
	contexts := func(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		kubeconfig, err := cluster.Load(flags.kube, cluster.Options{})
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return completeList(kubeconfig.Contexts(), typed), cobra.ShellCompDirectiveNoFileComp
	}
	_ = command.RegisterFlagCompletionFunc("contexts", contexts)
	_ = command.RegisterFlagCompletionFunc("clusters", completeClusters(flags))
	variables := completeLoaded(flags, true, func(f *fleet.Fleet) []string { return f.Vars })
	_ = command.RegisterFlagCompletionFunc("unset", variables)
	_ = command.RegisterFlagCompletionFunc("set", func(command *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		names, directive := variables(command, args, typed)
		for i := range names {
			names[i] += "="
		}
		return names, directive | cobra.ShellCompDirectiveNoSpace
	})
}

// completeApps offers the names of the apps under --apps.
func completeApps(flags *fleetFlags) cobra.CompletionFunc {
	return func(command *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		all := *flags
		all.command, all.apps.only, all.keyless = &cobra.Command{}, nil, true
		found, _ := new(app).findApps(command.Context(), &all) // Completion has nowhere to show an error.
		var names []string
		for _, one := range found {
			names = append(names, one.Name)
		}
		return completeList(names, typed), cobra.ShellCompDirectiveNoFileComp
	}
}

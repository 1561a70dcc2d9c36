package status

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/load/workspace"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// List returns the apps that each chosen cluster has a record of, and whether all could be read. For a folder,
// it marks the apps that are not in it. With onlyListed, it keeps just those of the list.
func List(ctx context.Context, list *workspace.List, concurrency int, onlyListed bool) (_ report.AppList, read bool, _ error) {
	whole, namespaces := list.Whole()
	if err := whole.Connect(ctx); err != nil {
		return report.AppList{}, false, err
	}
	targets := whole.Apps[0].Targets
	result := report.AppList{Clusters: make([]report.ClusterApps, len(targets))}
	parallel.Each(targets, concurrency, func(i int, target live.Target) {
		target.Progress("reading", 0, 0)
		defer target.Finish()
		result.Clusters[i] = Apps(ctx, target, namespaces[target.Name])
	})
	type place struct{ cluster, name, namespace string }
	declared := sets.New[place]()
	for _, app := range list.Apps {
		for _, c := range app.Chosen {
			declared.Insert(place{c.Name, app.Name, c.Namespace})
		}
	}
	read = true
	for i := range result.Clusters {
		c := &result.Clusters[i]
		for n, found := range c.Federations {
			c.Federations[n].Undeclared = list.Many && !declared.Has(place{c.Name, found.Name, found.Namespace})
		}
		if onlyListed {
			c.Federations = slices.DeleteFunc(c.Federations, func(app report.App) bool { return app.Undeclared })
		}
		read = read && c.Error == "" && !slices.ContainsFunc(c.Federations, func(app report.App) bool { return app.Incomplete })
	}
	return result, read, nil
}

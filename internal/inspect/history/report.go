package history

import (
	"context"
	"errors"
	"slices"

	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/revisions"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// Report joins the clusters' histories. Given the start of an id or of a commit, it has
// only that revision, and also reads what it changed.
func Report(ctx context.Context, clusters []Cluster, concurrency int, revision string) (report.PastChanges, error) {
	result := report.PastChanges{History: report.History{Revisions: revisions.Table(Histories(clusters))}}
	for _, c := range clusters {
		if c.Err != nil {
			result.Unread = append(result.Unread, report.Cluster{Name: c.Name, Error: c.Err.Error()})
		}
	}
	if revision == "" {
		return result, nil
	}
	wanted, err := revisions.Find(Histories(clusters), revision)
	if err != nil {
		return result, errors.Join(Unread(clusters), err)
	}
	result.Revisions = slices.DeleteFunc(result.Revisions, func(r report.Revision) bool { return r.ID != wanted.ID })
	result.Clusters = make([]report.Cluster, len(clusters))
	parallel.Each(clusters, concurrency, func(i int, c Cluster) {
		defer c.Client.Disconnect()
		result.Clusters[i] = c.Changes(ctx, wanted.ID)
	})
	return result, nil
}

package revisions

import (
	"cmp"
	"maps"
	"slices"

	"github.com/kubectl-fed/kubectl-fed/internal/record"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// worstFirst orders the outcomes.
var worstFirst = []record.Outcome{record.Failed, record.RolledBack, record.Unfinished, record.Succeeded}

// Table joins the clusters' histories into a row for each run, the newest first. It has only the entries that are shown.
func Table(clusters []Cluster, shown func(record.Revision) bool) []report.Revision {
	type run struct {
		key, release string
		time         int64
	}
	labels := labelsIn(clusters)
	rows, index := []report.Revision{}, map[run]int{}
	for _, c := range clusters {
		for _, r := range c.History {
			if !shown(r) {
				continue
			}
			key := run{r.Identity(), r.ReleaseID(), r.Time.UnixNano()}
			if _, known := index[key]; !known {
				index[key] = len(rows)
				row := newRow(r)
				row.ID = labels[r.ReleaseID()]
				row.Undoes = cmp.Or(labels[undoneBy(r, c.History).ReleaseID()], r.Undoes)
				rows = append(rows, row)
			}
			addToRow(&rows[index[key]], c, r)
		}
	}
	slices.SortStableFunc(rows, func(a, b report.Revision) int { return b.Time.Compare(a.Time) })
	return rows
}

func newRow(r record.Revision) report.Revision {
	return report.Revision{
		Release: r.ReleaseID(), Key: r.Identity(), Time: r.Time, User: r.User, Commit: r.Commit, Job: r.Job, Message: r.Message,
		SkippedWaves: r.SkippedWaves, DespiteFreeze: r.DespiteFreeze, Outcome: string(r.Outcome),
		Outcomes: map[string]string{}, IDs: map[string]string{}, Vars: map[string]string{},
	}
}

func addToRow(row *report.Revision, c Cluster, r record.Revision) {
	maps.Copy(row.Vars, r.Vars)
	row.Clusters = append(row.Clusters, c.Name)
	row.IDs[c.Name] = r.ID
	row.Outcomes[c.Name] = string(r.Outcome)
	if slices.Index(worstFirst, r.Outcome) < slices.Index(worstFirst, record.Outcome(row.Outcome)) {
		row.Outcome = string(r.Outcome)
	}
	for _, neighbour := range []record.Revision{c.History.Numbered(r.Number - 1), c.History.Numbered(r.Number + 1)} {
		row.NeedsKey = row.NeedsKey || neighbour.ID == r.ID && neighbour.Good() && r.Good()
	}
}

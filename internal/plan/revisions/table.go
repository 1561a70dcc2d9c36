package revisions

import (
	"maps"
	"slices"

	"github.com/kubectl-fed/kubectl-fed/internal/record"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// worstFirst orders the outcomes.
var worstFirst = []record.Outcome{record.Failed, record.RolledBack, record.Unfinished, record.Succeeded}

// Table joins the clusters' histories into a row for each run, the newest first.
func Table(clusters []Cluster) []report.Revision {
	type run struct {
		id, user string
		time     int64
	}
	rows, index := []report.Revision{}, map[run]int{}
	for _, c := range clusters {
		for _, r := range c.History {
			key := run{r.ID, r.User, r.Time.UnixNano()}
			if _, known := index[key]; !known {
				index[key] = len(rows)
				rows = append(rows, report.Revision{
					ID: r.ID, Time: r.Time, User: r.User, Commit: r.Commit, Job: r.Job, Message: r.Message, Vars: map[string]string{},
					Undoes: r.Undoes, SkippedWaves: r.SkippedWaves, Outcome: string(r.Outcome), Outcomes: map[string]string{},
				})
			}
			row := &rows[index[key]]
			maps.Copy(row.Vars, r.Vars)
			row.Clusters, row.Outcomes[c.Name] = append(row.Clusters, c.Name), string(r.Outcome)
			if slices.Index(worstFirst, r.Outcome) < slices.Index(worstFirst, record.Outcome(row.Outcome)) {
				row.Outcome = string(r.Outcome)
			}
		}
	}
	slices.SortStableFunc(rows, func(a, b report.Revision) int { return b.Time.Compare(a.Time) })
	return rows
}

package output

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// unsynced are the ways to be out of sync, in the order that they are counted.
var unsynced = []report.Sync{report.Drifted, report.Outdated, report.SyncStale}

// syncCauses stand in for an object's message.
var syncCauses = map[report.Sync]string{
	report.Drifted:   "drifted: the cluster has changed",
	report.Outdated:  "outdated: the files have changed",
	report.SyncStale: "stale: it is no longer in the files",
}

// syncOf lets nothing on a cluster that failed pass for in sync.
func syncOf(cluster report.Cluster, object report.Object) report.Sync {
	if cluster.Error != "" {
		return ""
	}
	return object.Sync
}

func outOfSync(cluster report.Cluster, object report.Object) bool {
	return slices.Contains(unsynced, syncOf(cluster, object))
}

func hasSync(fleet report.Fleet) bool {
	return !fleet.All(func(cluster report.Cluster) bool {
		return !slices.ContainsFunc(cluster.Objects, func(object report.Object) bool { return syncOf(cluster, object) != "" })
	})
}

// syncCell is the one sync of all the objects, or counts of those out of sync.
// An object whose sync is not known never adds to InSync.
func (s stream) syncCell(t *tally) string {
	total := t.objects + t.leaving
	var parts []string
	for _, sync := range unsynced {
		if n := t.syncs[sync]; n > 0 && n == total {
			parts = append(parts, string(sync))
		} else if n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, sync))
		}
	}
	switch n := t.syncs[report.InSync]; {
	case parts != nil:
		return s.paint(yellow, strings.Join(parts, ", "))
	case n == 0:
		return none
	case n < total:
		return fmt.Sprintf("%d %s", n, report.InSync)
	}
	return s.paint(green, string(report.InSync))
}

// syncIfAny drops the SYNC column unless some object has one.
func (t table) syncIfAny(fleet report.Fleet) table {
	if hasSync(fleet) {
		return t
	}
	column := slices.Index(t[0], "SYNC")
	for i, row := range t {
		t[i] = slices.Delete(row, column, column+1)
	}
	return t
}

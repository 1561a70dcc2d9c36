package output

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

const noticesTitle = "Easy to miss"

// noticePhrases take the clusters.
var noticePhrases = map[report.NoticeKind]string{
	report.NoticeData:                    "would lose its data on %s",
	report.NoticeMoves:                   "moves from %s",
	report.NoticeDeleted:                 "goes from %s",
	report.NoticeReleased:                "leaves the federation and keeps running on %s",
	report.NoticeRecreated:               "is deleted and created again on %s",
	report.NoticeReplicas:                "changes its replicas on %s",
	report.NoticeKind(report.Joins):      "new in the fleet: %s",
	report.NoticeKind(report.Leaves):     "out of the fleet, with everything left running: %s",
	report.NoticeKind(report.Retargeted): "given another context, uid or namespace: %s",
	report.NoticeKind(report.Renamed):    "the federation has another name, and so starts a new record on %s",
}

// noticeLines words each notice, with at most so many clusters in a list. All of the user's text goes through quote.
func noticeLines(fleet report.Fleet, most int, quote func(string) string) (lines []string) {
	names := nameObjects(fleet)
	clusters := func(all []string) string {
		switch {
		case len(all) > maxNamed && len(all) == len(fleet.Clusters):
			return fmt.Sprintf("all %d clusters", len(all))
		case len(all) > most:
			return fmt.Sprintf("%s and %d more", quote(strings.Join(all[:most], ", ")), len(all)-most)
		}
		return quote(strings.Join(all, ", "))
	}
	for _, notice := range fleet.Notices {
		line := fmt.Sprintf(noticePhrases[notice.Kind], clusters(notice.Clusters))
		if notice.Object != nil {
			line = quote(names.of(*notice.Object)) + " " + line
		}
		if notice.To != nil {
			line += " to " + clusters(notice.To)
		}
		if shift := notice.Replicas; shift != nil {
			line += ": " + replicaCount(shift.From) + " → " + replicaCount(shift.To)
		}
		lines = append(lines, line)
	}
	return lines
}

func replicaCount(count *int64) string {
	if count == nil {
		return "unset"
	}
	return strconv.FormatInt(*count, 10)
}

package output

import (
	"fmt"
	"iter"

	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// change is what is done to an object, on any number of clusters.
type change struct {
	object, note string
	action       report.Action
}

// changes lists the chosen objects with their actions.
func (s stream) changes(fleet report.Fleet, names objectNames, suffix string, chosen func(report.Object) bool) string {
	var changes findings[change]
	for _, cluster := range fleet.Clusters {
		for _, object := range cluster.Objects {
			if chosen(object) {
				changes.add(change{names.of(object), noteOf(object), object.Action}, cluster.Name)
			}
		}
	}
	return s.changeList(changes.all(len(fleet.Clusters)), "", suffix)
}

// noteOf leaves out a message that is listed as the cause of a problem.
func noteOf(object report.Object) string {
	if unreadyAfterWrite(object) {
		return ""
	}
	return object.Message
}

// changeList gives each change a row. Objects that leave for the same reason
// stand together, above one note.
func (s stream) changeList(changes iter.Seq2[change, string], tense, suffix string) string {
	type group struct {
		note string
		rows [][]string
	}
	var groups []*group
	byReason := map[change]*group{}
	for c, clusters := range changes {
		reason := change{note: c.note, action: c.action}
		g := byReason[reason]
		if g == nil {
			g = &group{note: c.note}
			groups = append(groups, g)
		}
		if (report.Object{Action: c.action}).Leaving() && c.note != "" {
			byReason[reason] = g
		}
		g.rows = append(g.rows, []string{c.object, s.paint(actionColour(c.action), tense+string(c.action)), clusters + suffix})
	}
	var rows [][]string
	for _, g := range groups {
		rows = append(rows, g.rows...)
		switch last := rows[len(rows)-1]; {
		case len(g.rows) > 1:
			last[2] += fmt.Sprintf("\nnote on these %d: %s", len(g.rows), escapeLines(g.note))
		case g.note != "":
			last[2] += "\nnote: " + escapeLines(g.note)
		}
	}
	return s.list(rows)
}

func actionColour(action report.Action) colour {
	switch action {
	case report.Created:
		return green
	case report.Unchanged:
		return plain
	case report.Failed, report.Deleted, report.Recreated:
		return red
	case report.Released:
		return cyan
	default:
		return yellow
	}
}

package plan

import (
	"testing"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

func TestMoves(t *testing.T) {
	for _, c := range []struct {
		leaving, wanted string
		moves           bool
	}{
		{"Secret/ns/a", "Secret/ns/a", true},
		{"Secret/ns/a", "Secret/ns/b", false},
		{"Secret/ns/a", "ConfigMap/ns/a", false},
		{"Secret/ns/a", "Secret/other/a", false},
		{"Widget/a", "Widget/stamped/a", true},
		{"Secret/ns/a", "Secret/a", true},
		{"Secret/here/a", "Secret/there/a", true},
		{"Secret/here/a", "Secret/other/a", false},
		{"Secret/ns/a", "Secret/there/a", false},
	} {
		wanted := []*manifest.Object{object(c.wanted).Wanted}
		arrivals := NewMoves([]Destination{{"here", wanted}, {"there", wanted}}, []manifest.ID{idOf(c.leaving)}).Of(0, idOf(c.leaving))
		equal(t, c.leaving+" to "+c.wanted, len(arrivals) > 0, c.moves)
		for _, arrival := range arrivals {
			equal(t, "destination", arrival, Arrival{1, wanted[0]})
		}
	}
}

func TestLack(t *testing.T) {
	const unapplied, unready = "it stays until it has been applied to b", "it stays until it is Ready on b"
	for _, c := range []struct {
		state          report.State
		sync           report.Sync
		plain, waiting string
	}{
		{report.StateReady, report.InSync, "", ""},
		{report.StateProgressing, report.InSync, "", unready},
		{report.StateFailed, report.InSync, "", unready},
		{report.StateUnknown, report.InSync, unapplied, unapplied},
		{report.StateReady, report.Outdated, unapplied, unapplied},
		{report.StateReady, report.Drifted, unapplied, unapplied},
	} {
		seen := report.Object{State: c.state, Sync: c.sync}
		equal(t, text(seen), LackIn("b", seen, false), c.plain)
		equal(t, text(seen)+" with a wait", LackIn("b", seen, true), c.waiting)
	}
}

package revisions

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kubectl-fed/kubectl-fed/internal/record"
)

// fleetOf reads histories such as "A1 B2! A3<B". Each revision is an id and a time, then ! if it
// failed, ? if it is unfinished or ~ if it was rolled back, then < and the id that it undoes.
func fleetOf(histories ...string) (clusters []Cluster) {
	for i, text := range histories {
		c := Cluster{Name: fmt.Sprint("c", i)}
		for n, word := range strings.Fields(text) {
			word, undoes, _ := strings.Cut(word, "<")
			outcome := map[string]record.Outcome{"": record.Succeeded, "!": record.Failed, "?": record.Unfinished, "~": record.RolledBack}[word[2:]]
			r := record.Revision{Number: n + 1, ID: idOf(word[:1]), Outcome: outcome, Undoes: idOf(undoes), Waited: true}
			r.Time, r.Commit = time.Unix(int64(word[1]), 0), "9999"+word[1:2]
			c.History = append(c.History, r)
		}
		clusters = append(clusters, c)
	}
	return clusters
}

func idOf(letter string) string { return strings.Repeat(strings.ToLower(letter), 10) }

func TestChoose(t *testing.T) {
	for _, c := range []struct {
		name      string
		histories []string
		to, want  string
	}{
		{"the one before", []string{"A1 B2", "A1 B2"}, "", "a1 a1"},
		{"past one that failed", []string{"A1 B2! C3"}, "", "a1"},
		{"past one that was rolled back", []string{"A1 B2 C3~"}, "", "a1"},
		{"a killed canary", []string{"A1 B2 C3?", "A1 B2"}, "", "b2 b2"},
		{"a wave that failed after one that passed", []string{"A1 B2", "A1 B2!", "A1"}, "", "a1 a1 a1"},
		{"a wave that was rolled back after one that passed", []string{"A1 B2", "A1 B2~"}, "", "a1 a1"},
		{"a failed change of a password", []string{"A1 B2 B3!", "A1 B2"}, "", "b2 b2"},
		{"a release on part of the fleet", []string{"A1 B2 C3", "A1 B2"}, "", "disagree"},
		{"nothing before", []string{"A1", "A1"}, "", "no earlier revision"},
		{"a rollback is undone", []string{"A1 B2 A3<B"}, "", "b2"},
		{"a killed rollback goes on", []string{"A1 B2 A3?<B", "A1 B2"}, "", "a1 a1"},
		{"a rollback that missed a cluster goes on", []string{"A1 B2 A3<B", "A1 B2"}, "", "a3 a1"},
		{"by id", []string{"A1 B2 C3"}, "AAAA", "a1"},
		{"by commit", []string{"A1 B2 C3"}, "99992", "b2"},
		{"a cluster that it did not change", []string{"A1 B2 C3", "A1 C3"}, "bbbb", "b2 a1"},
		{"a cluster that came later", []string{"A1 B2", "B2"}, "aaaa", "c1: its history has neither"},
		{"several", []string{"A1 B2"}, "9999", "several revisions"},
		{"too short", []string{"A1 B2"}, "a", "no revision"},
	} {
		choices, err := Choose(fleetOf(c.histories...), c.to)
		var got []string
		for _, choice := range choices {
			got = append(got, fmt.Sprintf("%.1s%c", choice.ID, rune(choice.Time.Unix())))
		}
		if err == nil && strings.Join(got, " ") != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, %v; want %s", c.name, got, err, c.want)
		}
	}
}

func TestNothingStandsInAcrossAGap(t *testing.T) {
	clusters := fleetOf("A1 B3 C5", "A1 C5")
	clusters[1].History[1].Number = 3
	if choices, err := Choose(clusters, "bbbb"); err == nil {
		t.Errorf("chose %v, though the revision in between is no longer kept", choices)
	}
}

func TestEntry(t *testing.T) {
	for _, c := range []struct {
		name, history string
		run           Run
		sameContent   bool
		want          Entry
	}{
		{"a first change", "", Run{ID: "A", Changes: true}, false, Append},
		{"nothing to do, and no history", "", Run{ID: "A", Waits: true}, false, NoEntry},
		{"other files that change nothing here", "A1", Run{ID: "B"}, false, NoEntry},
		{"a repair", "A1", Run{ID: "A", Changes: true}, true, NoEntry},
		{"a new password", "A1", Run{ID: "A", Changes: true}, false, Append},
		{"after a kill", "A1 B2?", Run{ID: "B"}, true, Resume},
		{"a wait that failed, and none now", "A1 B2!", Run{ID: "B"}, true, NoEntry},
		{"a wait that failed, and another", "A1 B2!", Run{ID: "B", Waits: true}, true, Resume},
		{"other files after a failure", "A1 B2!", Run{ID: "C", Waits: true}, false, NoEntry},
		{"the same in a wave", "A1 B2!", Run{ID: "C", Waits: true, InWave: true}, false, Append},
		{"again after it was rolled back", "A1 B2~", Run{ID: "B", Changes: true}, true, Append},
		{"a rollback that changes no object", "A1 B2", Run{ID: "A", Undoes: true}, false, Append},
	} {
		history, got := fleetOf(c.history)[0].History, NoEntry
		if c.run.ID = idOf(c.run.ID); c.run.Concerns(history) {
			got = c.run.Entry(history, func() bool { return c.sameContent })
		}
		if got != c.want {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

func TestTableHasARowForEachRunWithItsWorstOutcome(t *testing.T) {
	var got []string
	for _, row := range Table(fleetOf("A1 B2", "A1 B2! B3")) {
		got = append(got, fmt.Sprintf("%.1s %s %v", row.ID, row.Outcome, row.Clusters))
	}
	if want := []string{"b succeeded [c1]", "b failed [c0 c1]", "a succeeded [c0 c1]"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

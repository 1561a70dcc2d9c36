package revisions

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/kubectl-fed/kubectl-fed/internal/record"
)

func TestAGoalChoosesForEachApp(t *testing.T) {
	for _, c := range []struct {
		name string
		// histories has one for each app, on one cluster.
		histories []string
		goal      Goal
		want      string
	}{
		{"only the apps of the last release", []string{"A1 B3", "C1 D2", "E1 F3"}, Goal{Many: true}, "a1 - e1"},
		{"each named app's own", []string{"A1 B3", "C1 D2"}, Goal{Many: true, Named: true}, "a1 c1"},
		{"a commit that did not change an app", []string{"A1 B2 C3", "D1 E3"}, Goal{Many: true, To: "99992"}, "b2 d1"},
		{"an app that came later stays", []string{"A1 B2 C3", "E3"}, Goal{Many: true, To: "99992"}, "b2 -"},
		{"one that had failed by then", []string{"A1 B2 C3", "D1! E3"}, Goal{Many: true, To: "99992"}, "app1: c0: its history has"},
		{"an app that the last release added", []string{"A1 B2", "C2"}, Goal{Many: true}, "a1 -"},
		{"a named app that has nothing before", []string{"A1 B2", "C2"}, Goal{Many: true, Named: true}, "app1: there is no earlier"},
		{"a commit that was undone in one app", []string{"A1 B2 C3", "D1 E2~ F3"}, Goal{Many: true, To: "99992"}, "b2 d1"},
		{"a commit that was applied twice", []string{"A1 B2 C2 D3"}, Goal{Many: true, To: "99992"}, "as several revisions: bbbbbbbbbb, cccccccccc"},
		{"a commit that only another app knows", []string{"D1 E3"}, Goal{Many: true, To: "99992", Others: appsOf("A1 B2")}, "d1"},
		{"an app without a history", []string{"A1 B2", ""}, Goal{Many: true}, "a1 -"},
		{"an unknown commit", []string{"A1 B2"}, Goal{Many: true, To: "7777"}, "no revision"},
	} {
		route, err := c.goal.Choose(appsOf(c.histories...))
		got := firstClusters(route)
		if err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, %v; want %s", c.name, got, err, c.want)
		}
	}
}

// shortly writes a choice as fleetOf reads a revision, or - for none.
func shortly(choice Choice) string {
	if choice.Number == 0 {
		return "-"
	}
	return fmt.Sprintf("%.1s%c", choice.ID, rune(choice.Time.Unix()))
}

// appsOf returns an app for each history, on one cluster.
func appsOf(histories ...string) (apps []App) {
	for i, history := range histories {
		app := App{Name: fmt.Sprint("app", i)}
		if history != "" {
			app.Clusters = fleetOf(history)
		}
		apps = append(apps, app)
	}
	return apps
}

func firstClusters(route Route) string {
	var choices []string
	for _, app := range route.Apps {
		choices = append(choices, shortly(app.On["c0"]))
	}
	return strings.Join(choices, " ")
}

func TestASecondRollbackOfAppsFinishesTheFirstOrElseUndoesIt(t *testing.T) {
	for _, c := range []struct {
		name      string
		histories []string
		// to is what the first rollback, of the first two apps and at time 5, was given.
		to       string
		unread   bool
		want     string
		finishes bool
	}{
		{"one app has failed", []string{"A1 B2 A5<B", "C1 D2 C5!<D"}, "", false, "a1 c1", true},
		{"one app was not reached", []string{"A1 B2 A5<B", "C1 D2", "E0 F1"}, "", false, "a1 c1 -", true},
		{"it left out an app of the same release", []string{"A1 B2 A5!<B", "C1 D2 C5<D", "E1 F2"}, "", false, "a1 c1 e1", true},
		{"not reached, on the way to a commit", []string{"A1 B2 A5<B", "C1 D3 E4"}, "99991", false, "a1 c1", true},
		{"a cluster does not answer", []string{"A1 B2 A5<B", "C1 D2 C5<D"}, "", true, "a1 c1", true},
		{"both got through", []string{"A1 B2 A5<B", "C1 D2 C5<D"}, "", false, "b2 d2", false},
		{"both got through, in two tries", []string{"A1 B2 A5<B", "C1 D2 C6<D"}, "", false, "b2 d2", false},
		{"one app was there already", []string{"A1 B2 A5<B", "C1"}, "99991", false, "b2 -", false},
	} {
		first := &record.Rollback{Began: time.Unix('5', 0), Apps: []string{"app0", "app1"}, To: c.to}
		apps := appsOf(c.histories...)
		apps[1].Unread = c.unread
		for _, app := range apps {
			for i, r := range app.Clusters[0].History {
				if r.Undoes != "" {
					app.Clusters[0].History[i].Rollback = first
				}
			}
		}
		route, err := Goal{Many: true, Now: time.Unix('9', 0)}.Choose(apps)
		if got := firstClusters(route); err != nil || got != c.want || route.Rollback.Began.Equal(first.Began) != c.finishes {
			t.Errorf("%s: got %s and %+v, %v; want %s", c.name, got, route.Rollback, err, c.want)
		}
	}
}

func TestARollbackDoesNotTurnAroundWhileAClusterIsSilent(t *testing.T) {
	apps := appsOf("A1 B2 A3<B")
	apps[0].Unread = true
	if route, err := (Goal{}).Choose(apps); err != nil || firstClusters(route) != "a1" {
		t.Errorf("got %s, %v", firstClusters(route), err)
	}
}

func TestACommitIsNotWhatWasEditedOnTopOfIt(t *testing.T) {
	apps := appsOf("A1 B2 C3 D4")
	apps[0].Clusters[0].History[2].Commit = "99992-dirty"
	if route, err := (Goal{Many: true, To: "99992"}).Choose(apps); err != nil || firstClusters(route) != "b2" {
		t.Errorf("got %s, %v", firstClusters(route), err)
	}
}

func TestAnAppThatIsNamedJoinsAnUnfinishedRollback(t *testing.T) {
	apps := appsOf("A1 B3 A5!<B", "C1 D2")
	apps[0].Clusters[0].History[2].Rollback = &record.Rollback{Began: time.Unix('5', 0), Apps: []string{"app0"}}
	route, err := Goal{Many: true, Named: true}.Choose(apps)
	if err != nil || firstClusters(route) != "a1 c1" || len(route.Rollback.Apps) != 2 {
		t.Errorf("got %s and %+v, %v", firstClusters(route), route.Rollback, err)
	}
}

func TestAnotherAppCanKnowACommitWithoutItsEdits(t *testing.T) {
	apps := appsOf("C1 D3 E4")
	apps[0].Clusters[0].History[1].Commit = "99992-dirty"
	goal := Goal{Many: true, Named: true, To: "99992"}
	if !goal.NamesOnlyEdits(apps) {
		t.Error("the app's own history has the commit only with edits")
	}
	goal.Others = appsOf("A1 B2")
	if route, err := goal.Choose(apps); err != nil || firstClusters(route) != "c1" || goal.NamesOnlyEdits(apps) {
		t.Errorf("got %s, %v", firstClusters(route), err)
	}
}

func TestARunThatWasRepeatedIsOneRelease(t *testing.T) {
	apps := appsOf("A1 B2", "C1 D4", "E1 F3")
	resumed := &apps[1].Clusters[0].History[1]
	*resumed = Resumed(record.Revision{Run: apps[0].Clusters[0].History[1].Run, Number: 2}, *resumed)
	if route, err := (Goal{Many: true}).Choose(apps); err != nil || firstClusters(route) != "a1 c1 -" {
		t.Errorf("got %s, %v", firstClusters(route), err)
	}
}

func TestARollbackCallsARevisionAsTheHistoryDoes(t *testing.T) {
	// The first release gave the clusters different ids, and the second reached only one.
	clusters := fleetOf("A1 B2", "C1")
	clusters[0].History[0].Release = "0123456789"
	clusters[1].History[0].Release = "0123456789"
	route, err := Goal{}.Choose([]App{{Clusters: clusters}})
	if err != nil {
		t.Fatal(err)
	}
	rows := Table(clusters, func(record.Revision) bool { return true })
	if got := route.Apps[0].Describe()[0]; got != "c0: back to revision 0123456789" || rows[1].ID != "0123456789" {
		t.Errorf("the rollback says %q, and the history %s", got, rows[1].ID)
	}
}

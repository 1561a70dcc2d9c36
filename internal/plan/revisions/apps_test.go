package revisions

import (
	"fmt"
	"strings"
	"testing"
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
		{"an app that had failed by then", []string{"A1 B2 C3", "D1! E3"}, Goal{Many: true, To: "99992"}, "app1: c0: its history does not have"},
		{"an app without a history", []string{"A1 B2", ""}, Goal{Many: true}, "a1 -"},
		{"an unknown commit", []string{"A1 B2"}, Goal{Many: true, To: "7777"}, "no revision"},
	} {
		var apps []App
		for i, history := range c.histories {
			app := App{Name: fmt.Sprint("app", i)}
			if history != "" {
				app.Clusters = fleetOf(history)
			}
			apps = append(apps, app)
		}
		choices, err := c.goal.Choose(apps)
		var got []string
		for _, app := range choices {
			got = append(got, shortly(app.On["c0"]))
		}
		if err == nil && strings.Join(got, " ") != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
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

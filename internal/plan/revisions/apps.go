package revisions

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/record"
)

// App is the histories of one app, on those of the chosen clusters that have one.
type App struct {
	Name     string
	Clusters []Cluster
	// Unread is set if some of its clusters did not answer.
	Unread bool
}

// Goal is what the user asks of a rollback.
type Goal struct {
	// To is the start of an id or of a commit. If it is "", the last release is undone.
	To string
	// Many is set for a folder of apps, and Named if the user has named each app.
	Many, Named bool
	// Others are apps of the folder that stay as they are. Their histories can tell when a commit was applied.
	Others []App
	// Now is when the rollback begins.
	Now time.Time
}

// Route is where a rollback takes some apps.
type Route struct {
	// Apps has the choices for each, in their order.
	Apps []Choices
	// Rollback is what the histories are to say of it. It is nil for a single app.
	Rollback *record.Rollback
}

// chooser decides for one app that has a history.
type chooser func(App) (Choices, error)

// Choose decides for each app.
func (g Goal) Choose(apps []App) (Route, error) {
	if !g.Many {
		return route(apps, func(app App) (Choices, error) { return app.choose(g.To) }, false)
	}
	if last, isRollback := lastRollback(apps); isRollback && g.To == "" {
		if rest, unfinished, err := g.finish(apps, last); unfinished {
			return rest, err
		}
	}
	choose, err := g.chooser(apps)
	if err != nil {
		return Route{}, err
	}
	chosen, err := route(apps, choose, true)
	chosen.Rollback = &record.Rollback{Began: g.Now, To: g.To, Apps: chosen.touched(apps)}
	return chosen, err
}

// route asks a chooser about each app. With many, an error has the app's name.
func route(apps []App, choose chooser, many bool) (Route, error) {
	choices := make([]Choices, len(apps))
	errs := make([]error, len(apps))
	for i, app := range apps {
		if len(app.Clusters) == 0 {
			choices[i].Untouched = "it has no history"
			if app.Unread {
				choices[i].Untouched = "its history cannot be read"
			}
			continue
		}
		choices[i], errs[i] = choose(app)
		for _, c := range app.Clusters {
			choices[i].order = append(choices[i].order, c.Name)
		}
		if errs[i] != nil && many {
			errs[i] = fmt.Errorf("%s: %w", app.Name, errs[i])
		}
	}
	return Route{Apps: choices}, errors.Join(errs...)
}

// chooser returns the one for a new rollback of a folder of apps.
func (g Goal) chooser(apps []App) (chooser, error) {
	switch {
	case g.To != "":
		release, err := findRelease(slices.Concat(apps, g.Others), g.To)
		return release.choose, err
	case g.Named:
		return func(app App) (Choices, error) { return app.choose("") }, nil
	}
	// The last release of any other app may be months old, and is not what has just gone wrong.
	began := latestOf(apps...).Time
	if last, isRollback := lastRollback(apps); isRollback {
		began = last.Began
	}
	return func(app App) (Choices, error) {
		if latestOf(app).Time.Before(began) {
			return Choices{Untouched: "the last release did not change it; name it with --only to undo its own"}, nil
		}
		return app.undoIfPossible()
	}, nil
}

// finish returns the rest of the way of an earlier rollback, and whether there is any. An app that
// the earlier one left out joins it if the user names it now, or if it has the release that was being undone.
func (g Goal) finish(apps []App, earlier record.Rollback) (rest Route, unfinished bool, _ error) {
	release, unknown := findRelease(slices.Concat(apps, g.Others), earlier.To)
	takesPart := func(app App) bool { return slices.Contains(earlier.Apps, app.Name) }
	isEarlier := func(r record.Revision) bool { return r.Time.Before(earlier.Began) }
	var undone time.Time
	for _, r := range revisionsOf(slices.DeleteFunc(slices.Clone(apps), func(app App) bool { return !takesPart(app) }), isEarlier) {
		undone = later(undone, r.Time)
	}
	rest, err := route(apps, func(app App) (choices Choices, err error) {
		latest, clean := latestIn(app.Clusters)
		reached := !latest.Time.Before(earlier.Began)
		switch {
		case !takesPart(app) && g.Named:
			return app.choose("")
		case !takesPart(app) && earlier.To == "" && latest.Time.Equal(undone):
			return app.undoIfPossible()
		case !takesPart(app):
			return Choices{Untouched: "this finishes the last rollback, which left it out; name it with --only"}, nil
		case unknown == nil:
			choices, err = release.choose(app)
		case reached:
			choices, err = app.choose(latest.ID)
		case earlier.To == "":
			choices, err = app.choose("")
		default:
			err = unknown
		}
		unfinished = unfinished || err != nil || app.Unread || reached && !clean || !app.runs(choices)
		return choices, err
	}, true)
	names := sets.New(earlier.Apps...).Insert(rest.touched(apps)...)
	rest.Rollback = &record.Rollback{Began: earlier.Began, To: earlier.To, Apps: sets.List(names)}
	return rest, unfinished, err
}

// touched names the apps that go back.
func (r Route) touched(apps []App) (names []string) {
	for i, choices := range r.Apps {
		if choices.Untouched == "" {
			names = append(names, apps[i].Name)
		}
	}
	return names
}

// undoIfPossible undoes an app's last release, unless that was its first.
func (a App) undoIfPossible() (Choices, error) {
	choices, err := a.choose("")
	if errors.Is(err, errNoEarlier) {
		return Choices{Untouched: "it has no earlier revision that succeeded; 'kubectl fed delete' removes it"}, nil
	}
	return choices, err
}

// lastRollback returns what the last run has set out to do, if that was a rollback.
func lastRollback(apps []App) (_ record.Rollback, isRollback bool) {
	last := latestOf(apps...)
	if last.Rollback == nil {
		return record.Rollback{}, false
	}
	return *last.Rollback, true
}

func latestOf(apps ...App) record.Revision {
	var all []Cluster
	for _, app := range apps {
		all = append(all, app.Clusters...)
	}
	latest, _ := latestIn(all)
	return latest
}

// choose is Choose for the app alone.
func (a App) choose(to string) (Choices, error) {
	if latest := latestOf(a); to == "" && latest.Undoes != "" && a.Unread {
		// The last rollback may have missed the very clusters that do not answer, so this one does not turn around.
		to = latest.ID
	}
	chosen, err := Choose(a.Clusters, to)
	choices := Choices{On: map[string]Choice{}}
	for i, choice := range chosen {
		choices.On[a.Clusters[i].Name] = choice
	}
	return choices, err
}

// runs reports whether each cluster has what was chosen for it.
func (a App) runs(choices Choices) bool {
	return !slices.ContainsFunc(a.Clusters, func(c Cluster) bool {
		choice, goesBack := choices.On[c.Name]
		return goesBack && choice.ID != c.History.Running().ID
	})
}

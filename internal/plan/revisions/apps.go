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
	// Rollback is what the histories are to say of it.
	Rollback *record.Rollback
	// Finishes is the run of the rollback that this one finishes, or zero.
	Finishes record.Run
}

// chooser decides for one app that has a history.
type chooser func(App) (Choices, error)

// Choose decides for each app.
func (g Goal) Choose(apps []App) (Route, error) {
	if last, isRollback := lastRollback(apps); isRollback && g.To == "" {
		if rest, unfinished, err := g.finish(apps, last); unfinished {
			return rest, err
		}
	}
	choose, err := g.chooser(apps)
	if err != nil {
		return Route{}, err
	}
	chosen, err := route(apps, choose, g.Many)
	chosen.Rollback = &record.Rollback{Began: g.Now, To: g.To, Apps: chosen.touched(apps), Unread: anyUnread(apps)}
	return chosen, err
}

func anyUnread(apps []App) bool {
	return slices.ContainsFunc(apps, func(app App) bool { return app.Unread })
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
		choices[i].labels = labelsIn(app.Clusters)
		for _, c := range app.Clusters {
			choices[i].order = append(choices[i].order, c.Name)
			if choice, wanted := choices[i].On[c.Name], c.History.Wanted(); choice.ID == wanted.ID && choice.Origin() != wanted.Origin() {
				choice.SharesID = true
				choices[i].On[c.Name] = choice
			}
		}
		if errs[i] != nil && many {
			errs[i] = fmt.Errorf("%s: %w", app.Name, errs[i])
		}
	}
	return Route{Apps: choices}, errors.Join(errs...)
}

// chooser returns the one for a new rollback.
func (g Goal) chooser(apps []App) (chooser, error) {
	switch {
	case g.To != "":
		release, err := findRelease(slices.Concat(apps, g.Others), g.To)
		return release.choose, err
	case g.Named || !g.Many:
		return App.undoLast, nil
	}
	// The last release of any other app may be months old, and is not what has just gone wrong.
	began := lastReleased(apps...)
	if last, isRollback := lastRollback(apps); isRollback {
		began = last.Rollback.Began
	}
	// A run that had to be repeated may have got through with some apps on its first try.
	firstTries := sets.New[string]()
	for _, r := range revisionsOf(apps, func(r record.Revision) bool { return r.Resumes != "" && !r.Time.Before(began) }) {
		firstTries.Insert(r.Resumes)
	}
	return func(app App) (Choices, error) {
		if last := app.lastRelease().Newest(); last.Time.Before(began) && !firstTries.HasAny(last.Key, last.Resumes) {
			return Choices{Untouched: "the last release did not change it; name it with --only to undo its own"}, nil
		}
		return app.undoIfPossible()
	}, nil
}

// lastReleased returns when the last release of some apps began.
func lastReleased(apps ...App) (began time.Time) {
	for _, app := range apps {
		began = later(began, app.lastRelease().Newest().Time)
	}
	return began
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

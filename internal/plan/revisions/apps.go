package revisions

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/record"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// App is the histories of one app, on those of the chosen clusters that have one.
type App struct {
	Name     string
	Clusters []Cluster
}

// Goal is what the user asks of a rollback.
type Goal struct {
	// To is the start of an id or of a commit. If it is "", the last release is undone.
	To string
	// Many is set for a folder of apps, and Named if the user has named each app.
	Many, Named bool
}

// Choices is where a rollback takes one app.
type Choices struct {
	// On has the clusters that go back, by name.
	On map[string]Choice
	// order has the names of the app's clusters, as the files list them.
	order []string
	// Untouched says why the app is left as it is, or is "".
	Untouched string
}

// Choose returns the choices for each app.
func (g Goal) Choose(apps []App) ([]Choices, error) {
	var all []Cluster
	for _, app := range apps {
		all = append(all, app.Clusters...)
	}
	choose := func(app App) (Choices, error) { return chooseFor(app, g.To) }
	switch {
	case g.Many && g.To != "":
		release, err := findRelease(all, g.To)
		if err != nil {
			return nil, err
		}
		choose = release.chooseFor
	case g.Many && !g.Named:
		// The last release of any other app may be months old, and is not what has just gone wrong.
		last, _ := latestIn(all)
		choose = func(app App) (Choices, error) {
			if own, _ := latestIn(app.Clusters); !own.Time.Equal(last.Time) {
				return Choices{Untouched: "the last release did not change it; name it with --only to undo its own"}, nil
			}
			return chooseFor(app, "")
		}
	}
	choices := make([]Choices, len(apps))
	errs := make([]error, len(apps))
	for i, app := range apps {
		if len(app.Clusters) == 0 {
			choices[i].Untouched = "it has no history"
			continue
		}
		choices[i], errs[i] = choose(app)
		for _, c := range app.Clusters {
			choices[i].order = append(choices[i].order, c.Name)
		}
		if errs[i] != nil && g.Many {
			errs[i] = fmt.Errorf("%s: %w", app.Name, errs[i])
		}
	}
	return choices, errors.Join(errs...)
}

func chooseFor(app App, to string) (Choices, error) {
	chosen, err := Choose(app.Clusters, to)
	choices := Choices{On: map[string]Choice{}}
	for i, choice := range chosen {
		choices.On[app.Clusters[i].Name] = choice
	}
	return choices, err
}

// pastRelease is when a commit, or a revision of one app, was last applied.
type pastRelease struct {
	// on has the time for each cluster that it changed, and last is the latest of those.
	on   map[string]time.Time
	last time.Time
	// is reports whether a revision is part of it.
	is func(record.Revision) bool
}

// findRelease looks for the start of an id or of a commit in the histories of several apps.
func findRelease(all []Cluster, text string) (pastRelease, error) {
	for _, key := range revisionKeys {
		// A rollback repeats the id and the commit of the revision that it returns to, at another time.
		is := func(r record.Revision) bool { return r.Undoes == "" && !r.Restores && startsWith(key(r), text) }
		release := pastRelease{on: map[string]time.Time{}, is: is}
		found := sets.New[string]()
		for _, c := range all {
			r := c.History.Last(is)
			if r.Number == 0 {
				continue
			}
			found.Insert(strings.TrimSuffix(key(r), "-dirty"))
			release.on[c.Name] = later(release.on[c.Name], r.Time)
			release.last = later(release.last, r.Time)
		}
		if len(found) > 1 {
			return release, fmt.Errorf("%q stands for several: %s\ngive more digits", text, spec.FirstFew(sets.List(found), 6))
		} else if len(found) == 1 {
			return release, nil
		}
	}
	return pastRelease{}, noRevision(text)
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// chooseFor takes each cluster of an app to what it ran once the release was applied there.
func (p pastRelease) chooseFor(app App) (Choices, error) {
	choices := Choices{On: map[string]Choice{}}
	var errs []error
	for _, c := range app.Clusters {
		then := cmp.Or(p.on[c.Name], p.last)
		own := c.History.Last(p.is)
		switch first := c.History[0]; {
		case own.Number > 0:
			choices.On[c.Name] = Choice{Revision: own}
		case first.Number == 1 && first.Time.After(then):
			// It came later, and a rollback deletes no app.
		case c.ranAt(then).Number > 0:
			choices.On[c.Name] = c.ranAt(then)
		default:
			errs = append(errs, fmt.Errorf("%s: its history does not have what it ran at that time; leave it out with --only or --clusters", c.Name))
		}
	}
	if len(choices.On) == 0 {
		choices.Untouched = "it was first applied later; 'kubectl fed delete' removes it"
	}
	return choices, errors.Join(errs...)
}

// Commit returns that of the revision which was asked for, or "".
func (c Choices) Commit() (commit string) {
	for _, name := range slices.Sorted(maps.Keys(c.On)) {
		if !c.On[name].StandsIn {
			commit = c.On[name].Commit
		}
	}
	return commit
}

// Describe returns a line for each revision that some clusters go to.
func (c Choices) Describe() (lines []string) {
	if c.Untouched != "" {
		return []string{"left as it is, because " + c.Untouched}
	}
	askedFor := sets.New[string]()
	for _, choice := range c.On {
		if !choice.StandsIn {
			askedFor.Insert(choice.ID)
		}
	}
	clusters := map[string][]string{}
	for _, name := range c.order {
		if _, goesBack := c.On[name]; !goesBack {
			continue
		}
		text := "revision " + c.On[name].ID
		if !askedFor.Has(c.On[name].ID) {
			text += ", as it was at that time"
		}
		clusters[text] = append(clusters[text], name)
	}
	for _, text := range slices.Sorted(maps.Keys(clusters)) {
		lines = append(lines, spec.FirstFew(clusters[text], 6)+": back to "+text)
	}
	return lines
}

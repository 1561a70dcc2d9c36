package revisions

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/record"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// pastRelease is when a commit, or a revision of one app, was last applied.
type pastRelease struct {
	// name is what the user has called it.
	name string
	// on has the time for each cluster that it changed, and last is the latest of those.
	on   map[string]time.Time
	last time.Time
	// is reports whether a revision is part of it.
	is func(record.Revision) bool
}

// dirtyMark ends the commit of files that had been edited.
const dirtyMark = "-dirty"

// findRelease looks for the start of an id or of a commit in the histories of several apps.
func findRelease(apps []App, text string) (pastRelease, error) {
	for _, key := range revisionKeys {
		// A rollback repeats the id and the commit of the revision that it returns to, at another time.
		matches := func(r record.Revision) bool { return r.Undoes == "" && !r.Restores && startsWith(key(r), text) }
		keys := sets.New[string]()
		names := sets.New[string]()
		for _, r := range revisionsOf(apps, matches) {
			keys.Insert(key(r))
			names.Insert(strings.TrimSuffix(key(r), dirtyMark))
		}
		switch found := sets.List(names); {
		case len(found) > 1:
			return pastRelease{}, fmt.Errorf("%q stands for several: %s\ngive more digits", text, spec.FirstFew(found, 6))
		case len(found) == 1:
			// What was applied from edited files stands for a commit only if the commit itself never was.
			onlyDirty := !keys.Has(found[0])
			return newPastRelease(apps, text, func(r record.Revision) bool { return matches(r) && (onlyDirty || key(r) == found[0]) }), nil
		}
	}
	return pastRelease{}, noRevision(text)
}

func revisionsOf(apps []App, matches func(record.Revision) bool) (found []record.Revision) {
	for _, app := range apps {
		for _, c := range app.Clusters {
			for _, r := range c.History {
				if matches(r) {
					found = append(found, r)
				}
			}
		}
	}
	return found
}

func newPastRelease(apps []App, name string, is func(record.Revision) bool) pastRelease {
	release := pastRelease{name: name, on: map[string]time.Time{}, is: is}
	for _, app := range apps {
		for _, c := range app.Clusters {
			applied := c.History.Last(is).Time
			release.on[c.Name] = later(release.on[c.Name], applied)
			release.last = later(release.last, applied)
		}
	}
	return release
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// choose takes each cluster of an app to what it ran once the release was applied there.
func (p pastRelease) choose(app App) (Choices, error) {
	choices := Choices{On: map[string]Choice{}}
	var errs []error
	for _, c := range app.Clusters {
		choice, err := p.chooseOn(c)
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", c.Name, err))
		} else if choice.Number > 0 {
			choices.On[c.Name] = choice
		}
	}
	if len(choices.On) == 0 {
		choices.Untouched = "it was first applied later; 'kubectl fed delete' removes it"
	}
	return choices, errors.Join(errs...)
}

// chooseOn returns zero for a cluster that got the app later, since a rollback deletes no app.
func (p pastRelease) chooseOn(c Cluster) (Choice, error) {
	then := cmp.Or(p.on[c.Name], p.last)
	var own Choice
	ids := sets.New[string]()
	for i, r := range c.History {
		// A failed wave that was undone did not stay, so the cluster then ran what came before it.
		restored := i+1 < len(c.History) && c.History[i+1].Restores
		switch {
		case !p.is(r) || r.Outcome == record.RolledBack:
		case restored:
			then = later(then, c.History[i+1].Time)
		default:
			own.Revision = r
			ids.Insert(r.ID)
		}
	}
	first := c.History[0]
	ranThen := c.ranAt(then)
	switch {
	case len(ids) > 1:
		return Choice{}, fmt.Errorf("%q was applied as several revisions: %s; name one by its id", p.name, spec.FirstFew(sets.List(ids), 6))
	case own.Number > 0:
		return own, nil
	case first.Number == 1 && first.Time.After(then):
		return Choice{}, nil
	case ranThen.Number > 0:
		return ranThen, nil
	}
	return Choice{}, errors.New("its history does not have what it ran at that time; leave it out with --only or --clusters")
}

// NamesOnlyEdits reports whether some apps have had the goal's commit only together with uncommitted edits.
func (g Goal) NamesOnlyEdits(apps []App) bool {
	ofCommit := revisionsOf(slices.Concat(apps, g.Others), func(r record.Revision) bool { return startsWith(r.Commit, g.To) })
	isClean := func(r record.Revision) bool { return !strings.HasSuffix(r.Commit, dirtyMark) }
	return len(ofCommit) > 0 && !slices.ContainsFunc(ofCommit, isClean)
}

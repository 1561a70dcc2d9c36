package revisions

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/record"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// pastRelease is when a commit, or a revision of one app, was last applied.
type pastRelease struct {
	Name
	// on has the time for each cluster that it changed, and last is the latest of its revisions.
	on   map[string]time.Time
	last record.Revision
	// is reports whether a revision is part of it.
	is func(record.Revision) bool
}

// findRelease looks for a name in the histories of several apps.
func findRelease(apps []App, text string) (pastRelease, error) {
	name, err := Find(apps, text)
	if err != nil {
		return pastRelease{}, err
	}
	// A way back repeats the id and the commit of the revision that it returns to, at another time.
	isFirst := func(r record.Revision) bool { return name.Names(r) && r.Undoes == "" && !r.Restores }
	release := pastRelease{Name: name, on: map[string]time.Time{}, is: isFirst}
	if len(revisionsOf(apps, isFirst)) == 0 {
		release.is = name.Names
	}
	for _, app := range apps {
		for _, c := range app.Clusters {
			applied := c.History.Last(release.is)
			release.on[c.Name] = later(release.on[c.Name], applied.Time)
			if applied.Time.After(release.last.Time) {
				release.last = applied
			}
		}
	}
	return release, nil
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// choose takes each cluster of an app to what it ran once the release was applied there.
func (p pastRelease) choose(app App) (Choices, error) {
	choices := newChoices()
	var errs []error
	for _, c := range app.Clusters {
		switch choice, err := p.chooseOn(c); {
		case err != nil:
			errs = append(errs, fmt.Errorf("%s: %w", c.Name, err))
		case choice.Number > 0:
			choices.On[c.Name] = choice
		default:
			choices.leave(c, "it got the app later")
		}
	}
	if len(choices.On) == 0 {
		choices.Untouched = "it was first applied later"
	}
	return choices, errors.Join(errs...)
}

// chooseOn returns zero for a cluster that got the app later, since a rollback deletes no app.
func (p pastRelease) chooseOn(c Cluster) (Choice, error) {
	find := p.revisionOn
	if p.naming == byCommit {
		find = p.commitOn
	}
	own, err := find(c)
	if err != nil || own.Number > 0 {
		return Choice{Revision: own}, err
	}
	then := cmp.Or(p.on[c.Name], p.last.Time)
	if first := c.History[0]; first.Number == 1 && first.Time.After(then) {
		return Choice{}, nil
	}
	if ranThen := c.ranAt(then); ranThen.Number > 0 {
		return Choice{Revision: ranThen, StandsIn: true}, nil
	}
	return Choice{}, errors.New("its history has neither that revision nor what it ran at that time; " +
		"leave it out with --clusters or --only")
}

// revisionOn returns the cluster's own entry for an id or a key, or zero. One that succeeded comes first.
func (p pastRelease) revisionOn(c Cluster) (record.Revision, error) {
	// Another cluster's id stands for the release that it was part of.
	ofRelease := func(r record.Revision) bool { return p.naming == byID && r.ReleaseID() == p.last.ReleaseID() }
	for _, matches := range []func(record.Revision) bool{p.is, p.Names, ofRelease} {
		own := c.History.Last(func(r record.Revision) bool { return matches(r) && r.Good() })
		if own.Number == 0 {
			own = c.History.Last(matches)
		}
		before := c.History.Numbered(own.Number - 1)
		switch {
		case own.Number == 0:
		case p.naming != byKey && own.Number == c.History.Wanted().Number && before.Good() && before.ID == own.ID:
			return own, fmt.Errorf("it runs revision %s, and the one before differs only in secret values\n"+
				"name that one by its key, %s, or this one by %s", own.ID, before.Identity(), own.Identity())
		default:
			return own, nil
		}
	}
	return record.Revision{}, nil
}

// commitOn returns the cluster's own entry for a commit, or zero. A release that onFailure has undone is none.
func (p pastRelease) commitOn(c Cluster) (record.Revision, error) {
	lasting := c.lasting()
	ids := sets.New[string]()
	for _, r := range lasting {
		if p.is(r) {
			ids.Insert(r.ID)
		}
	}
	if len(ids) > 1 {
		return record.Revision{}, fmt.Errorf("the commit %.7s was applied as several revisions: %s; name one by its id",
			p.text, spec.FirstFew(sets.List(ids), 6))
	}
	return lasting.Last(p.is), nil
}

// ranAt returns what the cluster ran at some time, or zero if that is not known or had not succeeded.
func (c Cluster) ranAt(moment time.Time) record.Revision {
	isPast := func(r record.Revision) bool { return !r.Time.After(moment) }
	last := c.History.Last(isPast)
	// After a gap in the numbers, it is not known what ran.
	gap := last.Number < c.History.Newest().Number && c.History.Numbered(last.Number+1).Number == 0
	if then := c.lasting().Last(isPast); then.Good() && !gap {
		return then
	}
	return record.Revision{}
}

package revisions

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/record"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// naming is one way to name a revision.
type naming int

// The ways, in the order in which they are tried.
const (
	byID naming = iota
	byRelease
	byKey
	byCommit
)

// of returns a revision's name.
func (n naming) of(r record.Revision) string {
	switch n {
	case byID:
		return r.ID
	case byRelease:
		return r.ReleaseID()
	case byKey:
		return r.Identity()
	}
	return r.Commit
}

// Name is what the user's text has turned out to stand for.
type Name struct {
	naming naming
	text   string
}

// Names reports whether a revision has the name.
func (n Name) Names(r record.Revision) bool { return n.naming.of(r) == n.text }

// dirtyMark ends the commit of files that had been edited.
const dirtyMark = "-dirty"

// Find looks for the start of an id, of a key or of a commit in the histories of some apps.
func Find(apps []App, text string) (Name, error) {
	for _, way := range []naming{byID, byRelease, byKey, byCommit} {
		whole := sets.New[string]()
		names := sets.New[string]()
		for _, r := range revisionsOf(apps, func(r record.Revision) bool { return startsWith(way.of(r), text) }) {
			whole.Insert(way.of(r))
			names.Insert(strings.TrimSuffix(way.of(r), dirtyMark))
		}
		switch found := sets.List(names); {
		case len(found) > 1:
			return Name{}, fmt.Errorf("%q stands for several revisions: %s\ngive more digits", text, spec.FirstFew(found, 6))
		case len(found) == 1:
			// What was applied from edited files stands for a commit only if the commit itself never was.
			return Name{way, slices.Min(whole.UnsortedList())}, nil
		}
	}
	return Name{}, fmt.Errorf("%w %q\n'kubectl fed history' lists them; give at least %d digits of an id or a commit",
		ErrUnknown, text, shortestName)
}

// ErrUnknown means that no cluster has a revision of some id or commit.
var ErrUnknown = errors.New("there is no revision")

// shortestName is how many digits of an id or a commit must be given.
const shortestName = 4

func startsWith(name, text string) bool {
	return len(text) >= shortestName && strings.HasPrefix(name, strings.ToLower(text))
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

// NamesOnlyEdits reports whether some apps have had the goal's commit only together with uncommitted edits.
func (g Goal) NamesOnlyEdits(apps []App) bool {
	name, err := Find(slices.Concat(apps, g.Others), g.To)
	return err == nil && strings.HasSuffix(name.text, dirtyMark)
}

// Label returns what a release is called: the id that its clusters share, or else its own.
func Label(ids []string, release string) string {
	if len(sets.New(ids...)) == 1 {
		return ids[0]
	}
	return release
}

// labelsIn returns the Label of each release in the histories of an app's clusters.
func labelsIn(clusters []Cluster) map[string]string {
	ids := map[string][]string{}
	for _, c := range clusters {
		for _, r := range c.History {
			ids[r.ReleaseID()] = append(ids[r.ReleaseID()], r.ID)
		}
	}
	labels := map[string]string{}
	for release := range ids {
		labels[release] = Label(ids[release], release)
	}
	return labels
}

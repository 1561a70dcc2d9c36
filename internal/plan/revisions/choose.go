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

// Cluster is the history of one cluster.
type Cluster struct {
	Name    string
	History record.History
}

// Choice is where a rollback takes one cluster.
type Choice struct {
	record.Revision
	// StandsIn is set if the wanted revision did not change this cluster, so that it goes to what it ran at that time.
	StandsIn bool
}

// Choose returns a choice for each cluster. To is the start of an id or of a commit. If it is "", the
// clusters must agree on the last earlier revision that succeeded. Each has at least one revision.
func Choose(clusters []Cluster, to string) ([]Choice, error) {
	if to == "" {
		latest, clean := latestIn(clusters)
		if latest.Undoes == "" || clean {
			return previous(clusters, latest, clean)
		}
		// A rollback that did not get through goes on, and does not turn around.
		to = latest.ID
	}
	wanted, err := Find(clusters, to)
	if err != nil {
		return nil, err
	}
	choices := make([]Choice, len(clusters))
	var errs []error
	for i, c := range clusters {
		if choices[i] = c.at(wanted); choices[i].Number == 0 {
			errs = append(errs, fmt.Errorf("%s: its history has neither revision %s nor what it ran at that time; leave it out with --clusters", c.Name, wanted.ID))
		}
	}
	return choices, errors.Join(errs...)
}

// latestIn returns the newest revision that any cluster runs, and whether it got through.
func latestIn(clusters []Cluster) (latest record.Revision, clean bool) {
	for _, c := range clusters {
		if running := c.History.Running(); running.Time.After(latest.Time) {
			latest = running
		}
	}
	return latest, !slices.ContainsFunc(clusters, func(c Cluster) bool {
		running, newest := c.History.Running(), c.History.Newest()
		failed := newest.ID == latest.ID && !newest.Good() || running.ID == latest.ID && !running.Good()
		notUndone := latest.Undoes != latest.ID && running.ID == latest.Undoes
		return failed || notUndone
	})
}

var errNoEarlier = errors.New("there is no earlier revision that succeeded\n'kubectl fed history' lists the revisions")

func previous(clusters []Cluster, latest record.Revision, clean bool) ([]Choice, error) {
	choices, wishes := make([]Choice, len(clusters)), map[string][]string{}
	for i, c := range clusters {
		running := c.History.Running()
		if !clean && running.Good() && (running.ID != latest.ID || running.Time.Before(latest.Time) && secretOnly(clusters, latest)) {
			// The release that failed never came here.
			choices[i] = Choice{running, true}
			continue
		}
		choices[i].Revision = c.History.Last(func(r record.Revision) bool { return r.Good() && r.Number < running.Number })
		wish := cmp.Or(choices[i].ID, "none")
		wishes[wish] = append(wishes[wish], c.Name)
	}
	if len(wishes) == 1 && wishes["none"] == nil {
		return choices, nil
	}
	if len(wishes) == 1 {
		return nil, errNoEarlier
	}
	text := "the clusters disagree on the last earlier revision that succeeded"
	for _, id := range slices.Sorted(maps.Keys(wishes)) {
		text += fmt.Sprintf("\n%s on %s", id, spec.FirstFew(wishes[id], 6))
	}
	return nil, errors.New(text + "\nname one with --to; 'kubectl fed history' lists them")
}

// secretOnly reports whether a revision followed one with the same id, and so changed only secret values.
func secretOnly(clusters []Cluster, latest record.Revision) bool {
	return slices.ContainsFunc(clusters, func(c Cluster) bool {
		n := len(c.History)
		return n > 1 && c.History[n-1].Time.Equal(latest.Time) && c.History[n-2].ID == latest.ID
	})
}

// Find returns the newest revision whose id, or else whose commit, starts with some text.
func Find(clusters []Cluster, text string) (record.Revision, error) {
	for _, key := range revisionKeys {
		var found record.Revision
		ids := sets.New[string]()
		for _, c := range clusters {
			for _, r := range c.History {
				if startsWith(key(r), text) {
					if ids.Insert(r.ID); !r.Time.Before(found.Time) {
						found = r
					}
				}
			}
		}
		if len(ids) > 1 {
			return found, fmt.Errorf("%q stands for several revisions: %s\nname one by its id", text, spec.FirstFew(sets.List(ids), 6))
		} else if len(ids) == 1 {
			return found, nil
		}
	}
	return record.Revision{}, noRevision(text)
}

// at returns the cluster's own entry for a revision, or else what it ran when that was made.
func (c Cluster) at(wanted record.Revision) Choice {
	same := func(r record.Revision) bool { return r.ID == wanted.ID }
	if own := c.History.Last(func(r record.Revision) bool { return same(r) && r.Good() }); own.Number > 0 {
		return Choice{Revision: own}
	}
	if own := c.History.Last(same); own.Number > 0 {
		return Choice{Revision: own}
	}
	return c.ranAt(wanted.Time)
}

// ranAt returns what the cluster ran at some time, or zero if that is not known or had not succeeded.
func (c Cluster) ranAt(moment time.Time) Choice {
	later := slices.IndexFunc(c.History, func(r record.Revision) bool { return r.Time.After(moment) })
	if later < 0 {
		later = len(c.History)
	}
	then := c.History[:later].Running()
	// After a gap in the numbers, it is not known what ran.
	if later > 0 && later < len(c.History) && c.History[later].Number != c.History[later-1].Number+1 || !then.Good() {
		return Choice{}
	}
	return Choice{then, true}
}

// revisionKeys are what a revision can be named by, the first before the second.
var revisionKeys = []func(record.Revision) string{
	func(r record.Revision) string { return r.ID },
	func(r record.Revision) string { return r.Commit },
}

// shortestName is how many digits of an id or a commit must be given.
const shortestName = 4

func startsWith(key, text string) bool {
	return len(text) >= shortestName && strings.HasPrefix(key, strings.ToLower(text))
}

// ErrUnknown means that no cluster has a revision of some id or commit.
var ErrUnknown = errors.New("there is no revision")

func noRevision(text string) error {
	return fmt.Errorf("%w %q\n'kubectl fed history' lists them; give at least %d digits of an id or a commit", ErrUnknown, text, shortestName)
}

package revisions

import (
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/record"
)

// Cluster is the history of one cluster.
type Cluster struct {
	Name    string
	History record.History
}

// lasting returns the history without the releases that onFailure has undone.
func (c Cluster) lasting() (kept record.History) {
	for _, r := range c.History {
		good := kept.Last(record.Revision.Good).Number
		switch {
		case r.Outcome == record.RolledBack:
		case r.Restores && r.Good() && good > 0:
			kept = slices.DeleteFunc(kept, func(failed record.Revision) bool { return failed.Number > good })
		default:
			kept = append(kept, r)
		}
	}
	return kept
}

// lastRelease returns the lasting history of the cluster that was changed last. A cluster
// that only joined the others, by getting its first revision after them, has had no release.
func (a App) lastRelease() (last record.History) {
	var first time.Time
	for i, c := range a.Clusters {
		if i == 0 || c.History[0].Time.Before(first) {
			first = c.History[0].Time
		}
	}
	for _, c := range a.Clusters {
		history := c.lasting()
		newest := history.Newest()
		joined := newest.Number == 1 && newest.Good() && newest.Time.After(first)
		if !joined && newest.Time.After(last.Newest().Time) {
			last = history
		}
	}
	return last
}

// sameRelease reports whether two histories end in the same release. That may have taken several
// runs, as in a promotion or after a kill. Last is the history whose end is the newest of all.
func sameRelease(last, other record.History) bool {
	newest, candidate := last.Newest(), other.Newest()
	switch {
	case candidate.Number == 0:
		return false
	case candidate.Identity() == newest.Identity():
		return true
	case candidate.ReleaseID() != newest.ReleaseID(), (candidate.Undoes == "") != (newest.Undoes == ""):
		return false
	case !candidate.Time.After(last[:len(last)-1].Newest().Time):
		// The files have returned to what they were, and this cluster had stayed there.
		return false
	case rotations(last) == 0:
		return true
	}
	// Only secret values have changed, which no id shows.
	return rotations(other) >= rotations(last) && candidate.Commit == newest.Commit
}

// rotations counts the revisions at the end of a history that have the same ids as the one before them.
func rotations(history record.History) (count int) {
	for i := len(history) - 1; i > 0 && history[i].ReleaseID() == history[i-1].ReleaseID(); i-- {
		count++
	}
	return count
}

var errNoEarlier = errors.New("there is no earlier revision that succeeded\n'kubectl fed history' lists the revisions")

// undoLast takes each cluster that the last release reached to the last earlier revision that succeeded there.
func (a App) undoLast() (Choices, error) {
	last := a.lastRelease()
	choices := newChoices()
	for _, c := range a.Clusters {
		history := c.lasting()
		earlier := history.Last(func(r record.Revision) bool { return r.Good() && r.Number < history.Newest().Number })
		switch {
		case history.Newest().Time.After(last.Newest().Time):
			choices.leave(c, "it has only joined the others, and has no earlier revision")
		case !sameRelease(last, history):
			choices.leave(c, "the last release did not reach it")
		case earlier.Number == 0:
			choices.leave(c, "it has no earlier revision that succeeded")
		default:
			choices.On[c.Name] = Choice{Revision: earlier}
		}
	}
	if len(choices.On) == 0 {
		return choices, errNoEarlier
	}
	return choices, nil
}

// undoIfPossible undoes an app's last release, unless that was its first.
func (a App) undoIfPossible() (Choices, error) {
	choices, err := a.undoLast()
	if errors.Is(err, errNoEarlier) {
		choices.Untouched = "it has no earlier revision that succeeded"
		return choices, nil
	}
	return choices, err
}

// HiddenWave returns one of some waves of which no cluster could be read, or "".
// The last release may have ended there, so that the later waves have nothing of it.
func HiddenWave(waves []record.Wave, read, unread sets.Set[string]) string {
	for _, wave := range waves {
		if unread.HasAny(wave.Clusters...) && !read.HasAny(wave.Clusters...) {
			return wave.Name
		}
	}
	return ""
}

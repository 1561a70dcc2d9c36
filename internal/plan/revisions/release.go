package revisions

import (
	"maps"
	"reflect"
	"slices"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
	"github.com/kubectl-fed/kubectl-fed/internal/release"
)

// Release is some files that a reconciler is to bring to a cluster.
type Release struct {
	// ID, Files and Vars are as in record.Revision.
	ID, Files string
	Vars      map[string]string
	// Since is the cluster's newest revision when the reconciler first read it with these files.
	Since int
	// HasPast is set if the reconciler started with them. Otherwise they have just changed, which is a wish for a new try.
	HasPast bool
}

// Verdict is what a cluster's history says of a release.
type Verdict int

// The verdicts.
const (
	Due Verdict = iota
	// Spent means that it has failed here in a way that another try would not mend.
	Spent
	// Undone means that someone has rolled it back.
	Undone
)

// Judge reads a history. Ids leave out secret values, so sameSecrets says whether a stored revision has the release's.
func (r Release) Judge(history record.History, sameSecrets func(record.Revision) bool) Verdict {
	if running := history.Running(); running.Undoes != "" {
		undone := history.Last(func(earlier record.Revision) bool {
			return earlier.ID == running.Undoes && earlier.Number < running.Number
		})
		// A rollback takes the variables back too, and with them what a chart is given.
		if running.Number > r.Since || r.HasPast && running.Files == r.Files && (!maps.Equal(undone.Vars, r.Vars) || sameSecrets(undone)) {
			return Undone
		}
	}
	tried := history.Last(func(earlier record.Revision) bool { return !earlier.Restores })
	if tried.Final && tried.ID == r.ID && (tried.Number > r.Since || r.HasPast) && sameSecrets(tried) {
		return Spent
	}
	return Due
}

// SameSecrets reports whether two versions of a cluster agree on what an id leaves out. A chart's
// Secrets may be made at random, so its values stand for them.
func SameSecrets(a, b *fleet.Cluster) bool {
	if !slices.EqualFunc(a.Releases, b.Releases, func(x, y release.Release) bool { return x.Inputs == y.Inputs }) {
		return false
	}
	contents := map[manifest.ID]map[string]any{}
	for _, object := range a.Objects {
		contents[object.ID()] = object.Object
	}
	return !slices.ContainsFunc(b.Objects, func(object *manifest.Object) bool {
		built := len(b.Releases) > 0 && object.Origin.Line == 0
		return !built && object.ID().GroupKind() == manifest.Secret && !reflect.DeepEqual(contents[object.ID()], object.Object)
	})
}

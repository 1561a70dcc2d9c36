// Package revisions decides what a run adds to a cluster's history, and where a rollback leads.
package revisions

import (
	"github.com/kubectl-fed/kubectl-fed/internal/record"
)

// Run is a run on one cluster.
type Run struct {
	// ID is that of its revision.
	ID string
	// Changes is set if it writes or removes an object, or sets a variable.
	Changes bool
	// Undoes is set for a rollback.
	Undoes        bool
	Waits, InWave bool
}

// Entry is what a run does to the history.
type Entry int

// The entries.
const (
	NoEntry Entry = iota
	// Resume takes over the newest revision, which is the same, and has not succeeded or not been waited for.
	Resume
	Append
)

// settles reports whether the run can say more of the running revision than the history does.
func (r Run) settles(running record.Revision) bool {
	switch {
	case running.Number == 0:
		return false
	case running.Good():
		return r.InWave && !running.Waited
	case running.ID != r.ID && !r.InWave:
		// Other files that change nothing are worth a write only where a promotion depends on it.
		return false
	}
	// Only a wait can overrule one that failed.
	return r.Waits || !running.Waited || running.Outcome == record.Unfinished
}

// Concerns reports whether the run may have something to add to a history.
func (r Run) Concerns(history record.History) bool {
	running := history.Running()
	return r.Changes || r.settles(running) || r.Undoes && running.ID != r.ID
}

// Entry decides for a run that Concerns the history. It asks whether the run has
// the same content as the newest revision only if the two have the same id.
func (r Run) Entry(history record.History, sameContent func() bool) Entry {
	switch newest := history.Newest(); {
	case newest.ID != r.ID || newest.Outcome == record.RolledBack || !sameContent():
		return Append
	case !newest.Good() || r.settles(newest):
		return Resume
	}
	// The repair of drift is no revision.
	return NoEntry
}

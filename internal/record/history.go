package record

import (
	"slices"
	"time"
)

// Outcome is how a revision ended on a cluster.
type Outcome string

// The outcomes.
const (
	// Unfinished is what a run leaves that is still going, or was stopped.
	Unfinished Outcome = "unfinished"
	Succeeded  Outcome = "succeeded"
	Failed     Outcome = "failed"
	// RolledBack means that it failed, and the run put back what was there before.
	RolledBack Outcome = "rolledBack"
)

// Revision is one run that changed the cluster. Its objects are in Secrets of their own.
type Revision struct {
	Run
	// Number counts the cluster's revisions.
	Number int `json:"number"`
	// ID is the same for the same files and variables, whatever the values of their Secrets.
	ID string `json:"id"`
	// Vars are the values of all variables.
	Vars    map[string]string `json:"vars,omitempty"`
	Outcome Outcome           `json:"outcome"`
	// Waited is set if the run waited for the objects to be Ready.
	Waited bool `json:"waited,omitempty"`
	// Undoes is set by a rollback, to the ID that the files gave last.
	Undoes string `json:"undoes,omitempty"`
	// Files is a digest of the files without the variables. A rollback keeps that of the revision which it undoes.
	Files string `json:"files,omitempty"`
	// Final is set if it failed in a way that another try would not mend.
	Final bool `json:"final,omitempty"`
	// NotesTakeOvers is set if the run has marked the objects that it took over. The first release of the plugin did not.
	NotesTakeOvers bool `json:"notesTakeOvers,omitempty"`
	// Content is zero if the objects could not be stored.
	Content Content `json:"content,omitzero"`
}

// Run says who made a revision, and from what. It is the same on all clusters of the run.
type Run struct {
	Time   time.Time `json:"time"`
	User   string    `json:"user,omitempty"`
	Commit string    `json:"commit,omitempty"`
	// Job is the address of the CI run.
	Job     string `json:"job,omitempty"`
	Message string `json:"message,omitempty"`
	// Restores is set if a failed wave went back to this revision.
	Restores bool `json:"restores,omitempty"`
	// SkippedWaves are the earlier waves that the run went ahead of.
	SkippedWaves []string `json:"skippedWaves,omitempty"`
	// Rollback is set by a rollback of a folder of apps.
	Rollback *Rollback `json:"rollback,omitempty"`
}

// Rollback is what a rollback of several apps has set out to do, so that another can finish it.
// An app that it never reached has no entry to tell of that.
type Rollback struct {
	// Began is the time of its first try.
	Began time.Time `json:"began"`
	Apps  []string  `json:"apps"`
	// To is the id or the commit that it was given, or "".
	To string `json:"to,omitempty"`
}

// Content says where a revision's objects are.
type Content struct {
	// Slot is in the names of the Secrets. There are few, so that a role can name them all.
	Slot  int `json:"slot"`
	Parts int `json:"parts"`
	// Token is in each part, and tells it from whatever else has used the slot.
	Token string `json:"token"`
}

// History is a cluster's revisions, the oldest first.
type History []Revision

// Newest returns the last revision, which is zero if there is none.
func (h History) Newest() Revision {
	if len(h) == 0 {
		return Revision{}
	}
	return h[len(h)-1]
}

// Running returns the last revision that was not rolled back, or zero.
func (h History) Running() Revision {
	return h.Last(func(r Revision) bool { return r.Outcome != RolledBack })
}

// Last returns the newest revision that matches, or zero.
func (h History) Last(matches func(Revision) bool) Revision {
	for _, revision := range slices.Backward(h) {
		if matches(revision) {
			return revision
		}
	}
	return Revision{}
}

// UnmarkedSince returns when the first run after a revision began that may have taken objects over without marking them, or zero.
func (h History) UnmarkedSince(id string) time.Time {
	after := h[slices.IndexFunc(h, func(r Revision) bool { return r.ID == id })+1:]
	first := slices.IndexFunc(after, func(r Revision) bool { return !r.NotesTakeOvers })
	if first < 0 {
		return time.Time{}
	}
	return after[first].Time
}

// Good reports whether the revision succeeded.
func (r Revision) Good() bool { return r.Outcome == Succeeded }

// With returns the history with one more revision, which it numbers and gives a free slot. Of
// the earlier ones it keeps the newest, up to limit in all, and always the last good one.
func (h History) With(next Revision, limit int) History {
	next.Number, next.Content.Slot = h.Newest().Number+1, 1
	for slices.ContainsFunc(h, func(r Revision) bool { return r.Content.Slot == next.Content.Slot }) {
		next.Content.Slot++
	}
	good := h.Last(Revision.Good).Number
	kept := slices.DeleteFunc(slices.Clone(h), func(r Revision) bool { return r.Number <= next.Number-limit && r.Number != good })
	return append(kept, next)
}

// Slots returns how many a history with some limit can use.
func Slots(limit int) int { return limit + 2 }

// historyIn reads a stored history. A damaged one is none, since it must block no apply.
func historyIn(encoded string) History {
	history, err := unpack[History](encoded)
	if err != nil {
		return nil
	}
	for i, r := range history {
		if r.Number <= history[:i].Newest().Number || r.Content.Parts < 0 || r.Content.Parts > MaxParts {
			return nil
		}
	}
	return history
}

// MaxParts is the most Secrets that one revision may take.
const MaxParts = 256

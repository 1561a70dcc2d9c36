package apply

import (
	"context"
	"fmt"
	"slices"

	"github.com/kubectl-fed/kubectl-fed/internal/fields"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// undo is how an object stood before this run first wrote it.
type undo struct {
	// object is nil if it did not exist.
	object *manifest.Object
	entry  *record.Entry
}

// remember keeps what a write is about to change: our fields, and those that it takes over.
func (s *Session) remember(st *step) {
	if !s.options.Undoable || st.undo != nil {
		return
	}
	if st.undo = (&undo{entry: st.Entry}); st.Live == nil {
		return
	}
	scope := st.Ours().Union(s.claim(st).taken).Union(st.stated(st.Managers.All().Leaves()))
	content := manifest.PathOf("metadata", "labels", st.Holder.Label()).Without(fields.Extract(st.Live.Object, scope))
	for _, path := range []manifest.Path{{"apiVersion"}, {"kind"}, {"metadata", "name"}, {"metadata", "namespace"}} {
		content = path.CopyFrom(content, st.Live.Object)
	}
	if labels, ok := manifest.PathOf("metadata", "labels").Get(content); ok && len(labels.(map[string]any)) == 0 {
		content = manifest.PathOf("metadata", "labels").Without(content)
	}
	st.undo.object = st.Wanted.WithContent(content)
	st.undo.object.Absent = nil
}

// Rollback returns the cluster to what the federation had there before this run.
// It returns the objects that it restored, for the caller to wait for.
func (s *Session) Rollback(ctx context.Context, removal Removal) (restored []*manifest.Object) {
	touched := slices.DeleteFunc(slices.Clone(s.steps), func(st *step) bool { return st.undo == nil || !st.uncertain })
	if len(touched) == 0 {
		return nil
	}
	back := &Session{target: s.target, options: s.options, store: s.store, ledger: s.ledger, ungated: true}
	back.target.Objects = nil
	back.options.Undoable, back.options.Adopt, back.options.Soak, back.options.Recreate = false, false, false, false
	removal.Only = map[manifest.ID]bool{}
	for _, st := range touched {
		switch {
		case st.undo.object == nil:
			removal.Only[st.ID()] = true
		case st.ID().GroupKind() == manifest.Job && st.action == report.Recreated:
			st.note("not rolled back, because that would run the old Job again")
		case st.action != report.Unchanged:
			back.target.Objects = append(back.target.Objects, st.undo.object)
			back.options.Recreate = back.options.Recreate || st.action != report.Configured
		}
	}
	back.resurvey(ctx)
	back.Apply(ctx)
	back.Prune(ctx, removal)
	s.ledger = back.ledger

	outcomes := map[manifest.ID]*step{}
	for _, st := range slices.Concat(back.steps, back.stale) {
		outcomes[st.ID()] = st
	}
	for _, st := range touched {
		if outcome := outcomes[st.ID()]; st.undo.object == nil || slices.Contains(back.target.Objects, st.undo.object) {
			s.concludeUndo(st, outcome, back.err)
		}
		if st.action == report.RolledBack && st.undo.object != nil {
			restored = append(restored, st.undo.object)
		}
	}
	return restored
}

// concludeUndo says what state an object is left in. Without an outcome it is gone, or was never read.
func (s *Session) concludeUndo(st, outcome *step, failure error) {
	action, message := report.Deleted, ""
	if outcome != nil {
		action, message = outcome.action, outcome.message
	}
	remains := "it stays as this run " + string(st.action) + " it"
	if st.action == report.Failed {
		remains = "it stays as the failed write left it"
	}
	switch {
	case failure != nil && (outcome == nil || action == "" || action == report.Stale):
		st.end(report.Failed, fmt.Sprintf("the rollback failed, so %s: %v", remains, failure))
	case action == report.Failed || action == report.Skipped:
		st.end(report.Failed, fmt.Sprintf("the rollback failed, so %s: %s", remains, message))
	case action == report.Stale || action == report.Released:
		st.note("not rolled back: " + message)
	case st.action == report.Failed:
		// The write's own failure is the news.
	case action == report.Deleted:
		st.end(report.RolledBack, "removed")
		if st.undo.entry != nil && st.ID().GroupKind() == manifest.Job {
			// The Job before it had removed itself, and is still done.
			s.ledger.Entries[st.ID()] = *st.undo.entry
		}
	default:
		st.end(report.RolledBack, "")
	}
}

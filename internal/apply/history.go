package apply

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster/archive"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/plan"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/revisions"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
	"github.com/kubectl-fed/kubectl-fed/internal/revision"
)

// chronicle is a run's entry in the cluster's history.
type chronicle struct {
	// decided is set once the run has chosen whether it makes an entry, and open if the newest is its own.
	decided, open bool
	// packed is the revision's content until that is stored, and dropped the entries that make room for it.
	packed   []byte
	dropped  record.History
	trimming parallel.Group
	trimErr  error
}

func (s *Session) archive() archive.Archive {
	return archive.Archive{Client: s.target.Client, Federation: s.target.Federation}
}

// noteRevision puts the run's revision into the next record, if the history has to tell of it.
func (s *Session) noteRevision(ctx context.Context, busy bool) error {
	next, run := s.journal.next, revisions.Run{
		ID: s.target.Revision, Undoes: s.target.Undoes != "", Waits: s.options.Wait, InWave: s.options.Wave != nil,
	}
	// An object that someone has taken over only leaves the record.
	removes := func(t *task) bool { return t.Verb == plan.Delete || t.Body != nil }
	sends := len(pending(s.writes)) > 0 || s.releasesDue() || slices.ContainsFunc(s.stale, removes)
	run.Changes = busy && sends || !maps.Equal(s.found.Vars, next.Vars)
	if s.target.Part == nil || s.chronicle.decided || !run.Concerns(next.History) {
		return nil
	}
	packed, err := revision.Pack(s.target.Part())
	if err != nil {
		return fmt.Errorf("cannot encode the revision: %w", err)
	}
	entry := record.Revision{
		Run: s.options.Run, ID: run.ID, Files: s.target.Files, Vars: s.target.Vars.Values, Outcome: record.Unfinished, Waited: run.Waits, Undoes: s.target.Undoes,
	}
	s.chronicle.decided = true
	newest := next.History.Newest()
	switch run.Entry(next.History, func() bool { return s.isStoredAs(ctx, newest, packed) }) {
	case revisions.NoEntry:
		return nil
	case revisions.Resume:
		entry.Number, entry.Content, entry.Undoes = newest.Number, newest.Content, cmp.Or(entry.Undoes, newest.Undoes)
		next.History[len(next.History)-1] = entry
	case revisions.Append:
		if s.options.History > 0 {
			s.chronicle.packed, entry.Content = packed, record.Content{Parts: revision.Parts(packed), Token: rand.Text()}
		}
		before := next.History
		next.History = before.With(entry, max(1, s.options.History))
		s.chronicle.dropped = slices.DeleteFunc(slices.Clone(before), func(r record.Revision) bool {
			return slices.ContainsFunc(next.History, func(kept record.Revision) bool { return kept.Number == r.Number })
		})
	}
	s.chronicle.open = true
	return nil
}

// isStoredAs tells apart revisions of one id, which differ only in secret values.
func (s *Session) isStoredAs(ctx context.Context, r record.Revision, packed []byte) bool {
	stored, err := s.archive().Packed(ctx, r.Content)
	if errors.Is(err, archive.ErrNotStored) || apierrors.IsForbidden(err) {
		return !slices.ContainsFunc(pending(s.writes), func(t *task) bool { return t.ID().GroupKind() == manifest.Secret })
	}
	return err == nil && bytes.Equal(stored, packed)
}

// lockWithRevision takes the lock, and stores the revision's content in the same round trip.
func (s *Session) lockWithRevision(ctx context.Context) error {
	packed, at := s.chronicle.packed, s.journal.next.History.Newest().Content
	s.chronicle.packed = nil
	undo, storing := func(context.Context) {}, error(nil)
	err := s.lock(ctx, func() {
		if packed != nil {
			undo, storing = s.archive().Create(ctx, at, packed)
		}
	})
	if err != nil {
		undo(ctx)
		return err
	}
	if storing != nil && !apierrors.IsForbidden(storing) {
		// The slot has something that a killed run left, or the namespace was still to be created.
		storing = s.archive().Replace(ctx, at, packed)
	}
	if storing != nil {
		s.journal.next.History[len(s.journal.next.History)-1].Content = record.Content{}
		s.warnings = append(s.warnings, notStored(storing))
	}
	if dropped := s.chronicle.dropped; len(dropped) > 0 {
		s.chronicle.dropped = nil
		s.chronicle.trimming.Go(func() { s.chronicle.trimErr = s.archive().Remove(ctx, dropped) })
	}
	return nil
}

func notStored(cause error) string {
	const text = "this revision is not stored, so no rollback can return to it"
	if apierrors.IsForbidden(cause) && !strings.Contains(cause.Error(), "quota") {
		return text + ": you have no right to the Secrets of the history\n'kubectl fed rbac' prints a role that has; spec.history: 0 does without them"
	}
	return text + ": " + cause.Error()
}

// Conclude says how the run's revision has ended. The next write of the record stores that.
func (s *Session) Conclude(outcome record.Outcome, final bool) {
	if history := s.journal.next.History; s.chronicle.open && s.Locked() {
		history[len(history)-1].Outcome, history[len(history)-1].Final = outcome, final
	}
}

// closeHistory ends the work that needs the lock. A record that goes takes its history along.
func (s *Session) closeHistory(ctx context.Context) {
	s.chronicle.trimming.Wait()
	err := s.chronicle.trimErr
	if s.chronicle.trimErr = nil; s.Locked() && len(s.journal.next.Entries) == 0 {
		err = s.archive().Remove(ctx, s.journal.next.History)
	} else if apierrors.IsForbidden(err) {
		return // The run has warned that it could store nothing.
	}
	if err != nil && s.journal.interruption(ctx) == nil {
		s.warnings = append(s.warnings, fmt.Sprintf("some Secrets of old revisions, named %s.history.*, are left: %v", s.target.Federation.RecordID().Name, err))
	}
}

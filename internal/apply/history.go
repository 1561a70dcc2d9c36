package apply

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster/archive"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/revisions"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
	"github.com/kubectl-fed/kubectl-fed/internal/revision"
)

// historyWriter makes a run's entry in the cluster's history, and stores the revision's objects.
type historyWriter struct {
	journal  *journal
	warnings *warnings
	// decided is set once the run has chosen whether it makes an entry, and open if the newest is its own.
	decided, open bool
	// packed is the revision's content until that is stored, and dropped the entries that make room for it.
	packed   []byte
	dropped  record.History
	trimming parallel.Group
	trimErr  error
}

// work is what a run is about to do.
type work struct {
	// changes is set if it writes or removes an object, or sets a variable.
	changes      bool
	writesSecret bool
}

func (h *historyWriter) archive() archive.Archive {
	return archive.Archive{Client: h.journal.target.Client, Federation: h.journal.target.Federation}
}

// note puts the run's revision into the next record, if the history has to tell of it.
func (h *historyWriter) note(ctx context.Context, doing work) error {
	next, target, options := h.journal.next, h.journal.target, h.journal.options
	run := revisions.Run{
		ID: target.Revision, Changes: doing.changes, Undoes: target.Undoes != "", Waits: options.Wait, InWave: options.Wave != nil,
	}
	if target.Part == nil || h.decided || !run.Concerns(next.History) {
		return nil
	}
	packed, err := revision.Pack(target.Part())
	if err != nil {
		return fmt.Errorf("cannot encode the revision: %w", err)
	}
	entry := record.Revision{
		Run: options.Run, ID: run.ID, Files: target.Files, Vars: target.Vars.Values,
		Outcome: record.Unfinished, Waited: run.Waits, Undoes: target.Undoes, NotesTakeOvers: true,
	}
	h.decided = true
	newest := next.History.Newest()
	switch run.Entry(next.History, func() bool { return h.isStoredAs(ctx, newest, packed, doing) }) {
	case revisions.NoEntry:
		return nil
	case revisions.Resume:
		entry.Number, entry.Content, entry.Undoes = newest.Number, newest.Content, cmp.Or(entry.Undoes, newest.Undoes)
		entry.NotesTakeOvers = newest.NotesTakeOvers
		next.History[len(next.History)-1] = entry
	case revisions.Append:
		if options.History > 0 {
			h.packed, entry.Content = packed, record.Content{Parts: revision.Parts(packed), Token: rand.Text()}
		}
		before := next.History
		next.History = before.With(entry, max(1, options.History))
		h.dropped = slices.DeleteFunc(slices.Clone(before), func(r record.Revision) bool {
			return slices.ContainsFunc(next.History, func(kept record.Revision) bool { return kept.Number == r.Number })
		})
	}
	h.open = true
	return nil
}

// isStoredAs tells apart revisions of one id, which differ only in secret values.
func (h *historyWriter) isStoredAs(ctx context.Context, r record.Revision, packed []byte, doing work) bool {
	stored, err := h.archive().Packed(ctx, r.Content)
	if errors.Is(err, archive.ErrNotStored) || apierrors.IsForbidden(err) {
		return !doing.writesSecret
	}
	return err == nil && bytes.Equal(stored, packed)
}

// storeWhile takes the lock, and stores the revision's content in the same round trip.
func (h *historyWriter) storeWhile(ctx context.Context, lock func(ctx context.Context, alongside func()) error) error {
	packed, at := h.packed, h.journal.next.History.Newest().Content
	h.packed = nil
	undo, storing := func(context.Context) {}, error(nil)
	err := lock(ctx, func() {
		if packed != nil {
			undo, storing = h.archive().Create(ctx, at, packed)
		}
	})
	if err != nil {
		undo(ctx)
		return err
	}
	if storing != nil && !apierrors.IsForbidden(storing) {
		// The slot has something that a killed run left, or the namespace was still to be created.
		storing = h.archive().Replace(ctx, at, packed)
	}
	if storing != nil {
		h.journal.next.History[len(h.journal.next.History)-1].Content = record.Content{}
		h.warnings.add(notStored(storing))
	}
	if dropped := h.dropped; len(dropped) > 0 {
		h.dropped = nil
		h.trimming.Go(func() { h.trimErr = h.archive().Remove(ctx, dropped) })
	}
	return nil
}

func notStored(cause error) string {
	const text = "this revision is not stored, so no rollback can return to it"
	if apierrors.IsForbidden(cause) && !strings.Contains(cause.Error(), "quota") {
		return text + ": you have no right to the Secrets of the history\n" +
			"'kubectl fed rbac' prints a role that has; spec.history: 0 does without them"
	}
	return text + ": " + cause.Error()
}

// conclude says how the run's revision has ended. The next write of the record stores that.
func (h *historyWriter) conclude(outcome record.Outcome, final bool) {
	if history := h.journal.next.History; h.open && h.journal.store.Held() {
		history[len(history)-1].Outcome, history[len(history)-1].Final = outcome, final
	}
}

// close ends the work that needs the lock. A record that goes takes its history along.
func (h *historyWriter) close(ctx context.Context) {
	h.trimming.Wait()
	err := h.trimErr
	if h.trimErr = nil; h.journal.store.Held() && len(h.journal.next.Entries) == 0 {
		err = h.archive().Remove(ctx, h.journal.next.History)
	} else if apierrors.IsForbidden(err) {
		return // The run has warned that it could store nothing.
	}
	if err != nil && h.journal.interruption(ctx) == nil {
		h.warnings.add(fmt.Sprintf("some Secrets of old revisions, named %s.history.*, are left: %v",
			h.journal.target.Federation.RecordID().Name, err))
	}
}

// Package apply carries plans out on one cluster: it takes the lock, sends each
// operation under its precondition, and keeps the record. Package plan decides.
package apply

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/readiness"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/store"
	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/plan"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
	"github.com/kubectl-fed/kubectl-fed/internal/release"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
	"github.com/kubectl-fed/kubectl-fed/internal/secret"
	"github.com/kubectl-fed/kubectl-fed/internal/snapshot"
)

// DryRun says how much of a run is real.
type DryRun string

// The kinds of run.
const (
	ForReal DryRun = ""
	// DryRunClient only reads.
	DryRunClient DryRun = "client"
	// DryRunServer has the server check every change, and store none.
	DryRunServer DryRun = "server"
)

// Options are the user's choices for a run.
type Options struct {
	plan.Permissions
	DryRun          DryRun
	CreateNamespace bool
	// Diff describes each change of a dry run, and ShowSecrets does not mask it.
	Diff, ShowSecrets bool
	// Wait prepares for a wait after the apply. Timeout is how long objects may take to become Ready.
	Wait    bool
	Timeout time.Duration
	// Runner tells a second run who holds the lock.
	Runner     string
	Membership *record.Membership
	// UnderLockOf names a run of this process with which the caller takes turns. This one need not wait for its lock.
	UnderLockOf string
	// Run is what the history is to say of this run.
	Run record.Run
	// History is how many revisions the cluster keeps.
	History int
	// HandedBy, if set, is as in plan.Request, for any cluster.
	HandedBy func(cluster, manager string, id manifest.ID) bool
	// SkipWait, if set, names the workloads that need not be waited for.
	SkipWait func(manifest.ID) bool
	// Wave is set if the cluster is in one. Undoable keeps what RollBack needs.
	Wave     *fleet.Wave
	Undoable bool
	// DespiteSuspension lets a rollback write to a suspended cluster, which stays suspended.
	DespiteSuspension bool
}

// Session is one run on one cluster. Open comes first and Close last. In between it
// may Apply, and then ApplyReplicas, Shrink, and either Prune or RollBack. It takes the
// lock before its first write. Once the cluster has failed as a whole, only Close acts.
type Session struct {
	*pass
	// found is the record as this run found it, and gone the objects on it that no longer existed.
	found *record.Record
	gone  []manifest.ID
	// planned is set if the cluster was read as the right one, and as free of other runs.
	planned bool
	// renamed is set if the record had the name of another cluster of the fleet.
	renamed  bool
	waiting  *readiness.Waiter
	warnings []string
	// secrets are those that the server may quote.
	secrets []map[string]any
	// releases are the target's, as far as the run has got. storedReleases are those whose Secret it has written.
	releases       []release.Release
	storedReleases sets.Set[release.ID]
	hooks          []*task
	chronicle      *chronicle
	lineage        lineage
	err            error
}

// Open reads a cluster, carries over the records of former names, and plans the apply. The request's permissions are those of the options.
func Open(ctx context.Context, target live.Target, options Options, request plan.Request) *Session {
	s := open(ctx, target, options, request)
	s.finishRename(ctx)
	return s
}

// open only reads.
func open(ctx context.Context, target live.Target, options Options, request plan.Request) *Session {
	request.Federation, request.Permissions, request.Wait = target.Federation, options.Permissions, options.Wait
	request.Drained = target.Drained
	if options.HandedBy != nil {
		request.HandedBy = func(manager string, id manifest.ID) bool { return options.HandedBy(target.Name, manager, id) }
	}
	s := &Session{pass: &pass{
		executor: executor{target, options, request}, gated: true,
		journal: &journal{target: target, options: options, lockDeadline: time.Now().Add(store.Patience)},
	}}
	s.releases, s.storedReleases = slices.Clone(target.Releases), sets.New[release.ID]()
	s.err = s.replan(ctx)
	return s
}

// replan reads the cluster, and replaces the plan.
func (s *Session) replan(ctx context.Context) error {
	survey, err := s.journal.survey(ctx, s.target)
	if !s.journal.store.Held() {
		err = cmp.Or(err, s.checkVars(survey.Record))
		s.journal.store, s.found, s.warnings = survey.Store, cmp.Or(survey.Record, &record.Record{}), survey.Warnings
		s.journal.next, s.chronicle = s.options.Membership.Next(survey.Record, s.target.Name), &chronicle{}
		s.takeName(survey)
		if err == nil && s.target.Expect != nil {
			err = s.target.Expect(&survey.Snapshot)
		}
		s.planned = err == nil
	}
	planned, gated := plan.Make(&survey.Snapshot, s.request), s.gated
	if err != nil {
		// What was read may be of the wrong cluster, so the objects are only listed as skipped.
		s.pass = &pass{executor: s.executor, journal: s.journal, writes: make([]*task, len(planned.Writes))}
		for _, op := range planned.Writes {
			s.writes[op.Position] = &task{Operation: op}
		}
		return err
	}
	if holder := survey.Store.LockHolder(); holder != "" && !s.real() {
		s.warnings = append(s.warnings, "another run is changing this cluster right now: "+holder)
	}
	if !s.journal.store.Held() {
		s.lineage.shared = s.request.Shared(planned)
	}
	s.pass, s.gone = newPass(ctx, s.executor, s.journal, planned), append(s.gone, planned.Gone...)
	s.gated = gated
	for _, t := range slices.Concat(s.writes, s.stale) {
		if t.Verb != plan.None {
			s.secrets = append(s.secrets, t.secrets()...)
		}
	}
	return s.journal.interruption(ctx)
}

// begin takes the lock and records what is about to be written, unless there
// is nothing to do. If another run got in first, it plans again.
func (s *Session) begin(ctx context.Context, busy func() bool) error {
	for s.journal.stores() {
		s.updateEntries(true)
		s.storeVars()
		if s.options.Wave != nil && s.options.Wave.Watched() && s.gated && len(pending(s.writes)) > 0 {
			s.journal.next.Unsoaked = true
		}
		for _, r := range s.releases {
			if r.Pending != release.None {
				s.journal.next.SetRevision(r.ID, r.Revision)
			}
		}
		changes := busy()
		if err := s.noteRevision(ctx, changes); err != nil {
			return err
		}
		if !changes && !s.journal.behind() {
			break
		}
		err := s.lockWithRevision(ctx)
		if !errors.Is(err, store.ErrChanged) || s.journal.store.Held() || time.Now().After(s.journal.lockDeadline) {
			return err
		}
		if err := s.replan(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Apply carries out the writes of the plan.
func (s *Session) Apply(ctx context.Context) {
	defer s.lookForNamesakes(ctx)()
	if s.err == nil {
		s.err = s.begin(ctx, func() bool { return len(pending(s.writes)) > 0 || s.gated && s.releasesDue() })
	}
	if s.gated && len(s.releases) > 0 {
		s.beforeContent = func() (string, error) { return s.beginReleases(ctx) }
	}
	if s.err == nil {
		s.err = s.writeAll(ctx)
	}
	s.updateEntries(false)
	if s.options.Wait && !s.Failed() {
		s.waiting = s.waiter(s.writes, s.options.Wave != nil)
		s.Checkpoint(ctx)
	}
	// Memory must grow with the clusters in flight, and not with the fleet.
	for _, t := range s.writes {
		object := *t.Object
		object.Item, object.Managers = &snapshot.Item{Wanted: t.Wanted, Resource: t.Resource}, nil
		t.Operation, t.before, t.scope = plan.Operation{Object: &object, Verb: t.Verb, Requires: t.Requires, Borrowed: t.Borrowed}, nil, nil
	}
}

// Checkpoint stores the record and keeps the lock, before a long wait.
func (s *Session) Checkpoint(ctx context.Context) {
	if s.err == nil {
		s.err = s.journal.checkpoint(ctx)
	}
}

// Waiter follows the objects that were applied last. It is nil unless the run waits, and has not failed.
func (s *Session) Waiter() *readiness.Waiter { return s.waiting }

// Observe takes in what that waiter has seen.
func (s *Session) Observe(ctx context.Context) {
	s.noteJobs(s.waiting.Result())
	if s.journal.interruption(ctx) == nil {
		s.Checkpoint(ctx)
	}
}

// Record returns the record as Close is going to store it. The caller may change what it says of the fleet and the soak.
func (s *Session) Record() *record.Record { return s.journal.next }

// Found returns the record as the run found it, which is empty if there was none. It must not be changed.
func (s *Session) Found() *record.Record { return s.found }

// Planned reports whether the run got as far as a plan. If not, what it found may be the work of a run that is still going.
func (s *Session) Planned() bool { return s.planned }

// Locked reports whether the run holds the cluster's lock.
func (s *Session) Locked() bool { return s.journal.store.Held() }

// Vacant reports whether the federation has nothing on the cluster, and no record.
func (s *Session) Vacant() bool {
	return !s.Failed() && s.journal.stores() && s.journal.store.Record() == nil
}

// Failed reports whether the cluster, or reading or writing any object, failed.
func (s *Session) Failed() bool {
	return s.err != nil || s.Suspension() != nil || s.failed() || slices.ContainsFunc(s.hooks, (*task).failed)
}

// FailedForGood reports whether objects have failed, and none in a way that may pass.
func (s *Session) FailedForGood() bool {
	failed := slices.DeleteFunc(slices.Concat(s.writes, s.stale, s.hooks), func(t *task) bool { return !t.failed() })
	return s.err == nil && len(failed) > 0 && !slices.ContainsFunc(failed, func(t *task) bool { return !t.final && t.notReady == "" })
}

// Failure describes the first thing that failed, or is "".
func (s *Session) Failure() string {
	if s.failure() != nil {
		return s.err.Error()
	}
	for _, t := range slices.Concat(s.writes, s.stale, s.hooks) {
		if t.failed() {
			return t.ID().String() + ": " + t.message
		}
	}
	return ""
}

// Close stores the record and gives up the lock. It may be called again, to store a later change.
func (s *Session) Close(ctx context.Context) {
	for _, t := range pending(s.stale) {
		t.end(report.Stale, s.request.WhyStale(t.Object))
	}
	s.closeHistory(ctx)
	if s.Locked() || s.err == nil && s.journal.stores() && s.journal.store.Record() != nil && s.journal.behind() {
		s.err = cmp.Or(s.failure(), s.journal.close(ctx), s.err)
	}
}

// Unlock is Close after a panic. It stores nothing, since the session's state cannot be trusted.
func (s *Session) Unlock(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeGrace)
	defer cancel()
	if s.Locked() {
		_ = s.journal.store.Unlock(ctx)
	}
}

// Approval returns the operations of a dry run, for a later run to keep to.
func (s *Session) Approval() plan.Approval {
	approval := plan.Approval{}
	for _, t := range slices.Concat(s.writes, s.stale) {
		verb := t.Verb
		if t.action == report.Stale || t.action == report.Failed || t.pending() {
			// Whatever was planned, the person was not shown it.
			verb = plan.Hold
		}
		approval[t.ID()] = plan.Approved{Verb: verb, UID: t.Requires.UID, Reason: t.message}
	}
	return approval
}

// Report returns what has happened so far: the files' objects in their order,
// then the stale ones, then the hooks that ran.
func (s *Session) Report() report.Cluster {
	s.warnings = append(s.warnings, secret.Redact(s.target.Client.Warnings(), s.secrets...)...)
	result := report.Cluster{Name: s.target.Name, Warnings: slices.Clone(s.warnings)}
	if s.failure() != nil {
		result.Error = s.err.Error()
	} else if s.err == nil {
		result.Warnings = append(result.Warnings, s.options.Membership.Departures(s.journal.next)...)
	}
	for _, t := range s.writes {
		result.Objects = append(result.Objects, t.report(report.Skipped))
	}
	for _, t := range slices.Concat(s.stale, s.hooks) {
		result.Objects = append(result.Objects, t.report(report.Stale))
	}
	s.lineage.tell(&result)
	s.tellSuspension(&result)
	if !s.options.ShowSecrets {
		s.target.Redactor.Cluster(&result)
	}
	return result
}

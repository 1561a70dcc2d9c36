package rollout

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/kubectl-fed/kubectl-fed/internal/apply"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/balance"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/readiness"
	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/plan"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/gate"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/health"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// member is one chosen cluster during a run.
type member struct {
	live.Target
	run     *run
	wave    *fleet.Wave
	session *apply.Session
	closed  bool
	// passed is set once its wave has, and rolledBack once nothing of the run remains.
	passed, rolledBack bool
	// final is as in report.Cluster. A rollback notes it before it changes the outcomes.
	final bool
	// restored is the way back to a stored revision, if that was needed.
	restored report.Cluster

	// health is what the wait saw last, in the order of the objects.
	health report.Cluster
	// notReadyReason says why the cluster does not count as Ready, or is "".
	notReadyReason string
	soak           gate.Soak
	checks         checks
	// notes are the orders that say what became of each workload's number.
	notes    map[manifest.ID]balance.Order
	warnings []string
}

func (m *member) String() string { return m.Name }

func (m *member) started() bool { return m.session != nil }

// Problem says what has gone wrong on a cluster that was started, or is "".
func (m *member) Problem() string {
	if m.notReadyReason != "" || !m.started() {
		return m.notReadyReason
	}
	return m.session.Failure()
}

// Apply brings the cluster to the files, and waits for it if the run waits.
func (m *member) Apply(ctx context.Context) {
	r := m.run
	defer parallel.StopOnPanic(r.cancel)
	defer m.admit(ctx)()
	options := r.Options.Options
	options.Wave, options.Undoable = m.wave, m.wave != nil && r.Rollout.Rollback
	options.SkipWait = func(id manifest.ID) bool { return r.balancer.Crowded(ctx, m.Name, id) }
	m.Objects, m.soak.Recovery = r.orders.Objects(m.Target), r.Timeout
	done := sync.OnceFunc(m.turn())
	defer done()
	m.session = apply.Open(ctx, m.Target, options, plan.Request{Scheduled: r.scheduled[m.Name], Approved: r.Approved.writes(m.Name)})
	m.session.Apply(ctx)
	r.follow(ctx, m)
	done()
	if r.Wait && !m.session.Failed() {
		m.wait(ctx, r.Timeout)
	}
	if !m.StandsAside(ctx) && m.Problem() == "" {
		m.session.FinishReleases(ctx)
	}
}

// turn keeps the caller's other runs from writing to the cluster.
func (m *member) turn() (done func()) {
	if m.run.Turn == nil {
		return func() {}
	}
	return m.run.Turn(m.Name)
}

func (m *member) wait(ctx context.Context, timeout time.Duration) {
	waiter := m.session.Waiter()
	waiter.GiveUp = m.suspended
	waiter.Wait(ctx, time.Now().Add(timeout))
	if m.suspended() {
		return
	}
	m.session.Observe(ctx)
	m.health = waiter.Result()
	m.notReadyReason = m.health.Error
	if pending := waiter.Pending(); m.notReadyReason == "" && len(pending) > 0 {
		m.notReadyReason = pending[0].ID().String() + " " + gate.Describe(pending[0])
	}
}

// Look reads the cluster once more, and reports whether all is Ready. What cannot recover becomes its Problem.
func (m *member) Look(ctx context.Context) (ready bool) {
	failure, ready := m.soak.Look(time.Now(), m.session.Waiter().Look(ctx))
	m.health = m.session.Waiter().Result()
	if m.notReadyReason = cmp.Or(m.health.Error, failure); m.notReadyReason != "" && m.wave.Soak > 0 {
		m.notReadyReason = "during the soak, " + m.notReadyReason
	}
	return ready
}

// Unsoaked reports whether the cluster has a change, from this run or an earlier one, that has not been through its soak.
func (m *member) Unsoaked() bool { return m.session.Record().Unsoaked }

// Pass records that it has.
func (m *member) Pass(ctx context.Context) {
	m.session.Record().Unsoaked, m.passed = false, true
	m.session.Conclude(record.Succeeded, false)
	m.session.Checkpoint(ctx)
	m.tellSiblings()
}

// RollBack undoes the run on the cluster, waits for what it restored, and reports whether nothing of the run remains.
func (m *member) RollBack(ctx context.Context) (complete bool) {
	m.Progress("rolling back", 0, 0)
	waiter := &readiness.Waiter{Target: m.Target}
	m.final = m.failedForGood()
	done := sync.OnceFunc(m.turn())
	defer done()
	waiter.Objects, complete = m.session.RollBack(ctx, apply.Removal{Timeout: m.run.Timeout, Insist: true})
	if good, due := m.goodBeforeEarlierRun(); due && complete {
		waiter.Objects, complete = m.restore(ctx, good)
	} else {
		m.rolledBack = complete
		m.conclude(ctx)
		m.session.Checkpoint(ctx)
	}
	done()
	waiter.Wait(ctx, time.Now().Add(m.run.Timeout))
	for _, object := range waiter.Pending() {
		m.warnings = append(m.warnings, fmt.Sprintf("%s is rolled back, but %s: %s", object.ID(), object.State, object.Message))
	}
	return complete
}

// closeIfDone keeps the lock of a cluster to which the run may still write.
func (m *member) closeIfDone(ctx context.Context) {
	if m.StandsAside(ctx) {
		return
	}
	if r := m.run; r.Prune && len(m.session.Stale()) > 0 || len(m.bequests()) > 0 || r.Wait && r.balancer.Involves(m.Name) {
		m.session.Checkpoint(ctx)
		m.Progress("done, and waiting for the other clusters", 0, 0)
	} else {
		m.close(ctx)
	}
}

func (m *member) close(ctx context.Context) {
	if m.closed || !m.started() {
		return
	}
	m.closed = true
	m.conclude(ctx)
	m.session.Close(ctx)
	m.Finish()
	if m.run.OnResult != nil {
		m.run.OnResult(m.report())
	}
}

// abort is close after a panic.
func (m *member) abort(ctx context.Context) {
	if m.started() {
		m.session.Unlock(ctx)
	}
}

func (m *member) report() report.Cluster {
	result := report.Cluster{Name: m.Name}
	if m.started() {
		result = m.session.Report()
		result.Final = m.failedForGood()
	} else {
		for _, object := range m.Objects {
			skipped := report.For(object)
			skipped.Action, skipped.Message = report.Skipped, m.run.halted
			result.Objects = append(result.Objects, skipped)
		}
	}
	if m.wave != nil {
		result.Wave = m.wave.Name
	}
	if result.Warnings = append(result.Warnings, m.warnings...); result.Error == "" {
		result.Error = m.health.Error
	}
	if m.checks.failure != "" {
		result.Error, result.CheckFailed = lines(m.checks.failure, result.Error), true
	}
	for i, seen := range m.health.Objects {
		object := &result.Objects[i]
		if object.Action != report.RolledBack {
			object.State, object.Ready, object.Desired, object.Pod = seen.State, seen.Ready, seen.Desired, seen.Pod
		}
		if seen.State != report.StateReady && object.Action == report.RolledBack {
			object.Message = lines(object.Message, "it was "+string(seen.State)+": "+seen.Message)
		} else if seen.State != report.StateReady || seen.Message == health.NotJudged {
			object.Message = lines(seen.Message, object.Message)
		}
	}
	m.addRestored(&result)
	result.Bystander = m.Problem() == "" && result.Any(func(o report.Object) bool { return o.Action == report.RolledBack })
	for i := range result.Objects {
		if object := &result.Objects[i]; len(m.notes) > 0 && object.Action != report.Deleted && object.Action != report.RolledBack {
			object.Message = lines(object.Message, cmp.Or(m.notes[object.ID()].Unfinished, m.notes[object.ID()].Note))
		}
	}
	return result
}

func lines(first, second string) string { return strings.TrimSpace(first + "\n" + second) }

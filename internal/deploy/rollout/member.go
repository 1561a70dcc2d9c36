package rollout

import (
	"cmp"
	"context"
	"fmt"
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
	"github.com/kubectl-fed/kubectl-fed/internal/plan/outcome"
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
	// heldBack is as in outcome.Cluster.
	heldBack bool
	// failedOver are the workloads that were given the replicas of a lost cluster, apart from the release.
	failedOver []manifest.ID
	// passed is set once its wave has, and rolledBack once nothing of the run remains.
	passed, rolledBack bool
	// final is set if it had failed for good when a rollback began, which changes the outcomes of its objects.
	final bool
	// undone is set once a rollback has begun.
	undone bool
	// moveUnfinished is set if an object stays because its destination changed during the run.
	moveUnfinished bool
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

func (m *member) suspended() bool { return m.started() && m.session.Suspension() != nil }

func (m *member) frozen() bool { return m.started() && m.session.Freeze() != nil }

func (m *member) leftAlone() bool { return m.suspended() || m.frozen() }

// Facts returns what is known of the cluster so far.
func (m *member) Facts() outcome.Cluster {
	if !m.started() {
		return outcome.Cluster{}
	}
	if m.heldBack {
		return outcome.Cluster{Started: true, HeldBack: true}
	}
	failed := m.Problem() != ""
	return outcome.Cluster{
		Started: true, Suspended: m.suspended(), Frozen: m.frozen(), Failed: failed, Final: failed && m.failedForGood(),
		NotReady:   m.run.Wait && !m.session.Failed() && !m.health.Ready(),
		RolledBack: m.undone, Unfinished: m.moveUnfinished,
	}
}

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
	leave := m.admit(ctx, func() error { return m.checkDependencies(ctx) })
	defer leave()

	options := m.sessionOptions()
	options.Removes = r.Prune
	options.Wave = m.wave
	options.Undoable = m.wave != nil && r.Rollout.Rollback
	options.SkipWait = func(id manifest.ID) bool { return r.balancer.Crowded(ctx, m.Name, id) }
	m.Objects = r.orders.Objects(m.Target)
	m.soak.Recovery = r.Timeout

	m.session = apply.Open(ctx, m.Target, options, plan.Request{Scheduled: r.scheduled[m.Name], Approved: r.Approved.writes(m.Name)})
	m.session.Apply(ctx)
	r.follow(ctx, m)

	if (r.Wait || m.session.WaitsForHooks()) && !m.session.Failed() {
		m.wait(ctx, r.Timeout)
	}
	if m.frozen() && (m.wave == nil || !r.real()) {
		m.failOver(ctx)
	}
	if m.leftAlone() {
		m.Close(ctx)
	} else if m.Problem() == "" {
		m.session.FinishReleases(ctx)
	}
	if m.wave != nil {
		m.session.StandBy(ctx)
	}
}

func (m *member) wait(ctx context.Context, timeout time.Duration) {
	waiter := m.session.Waiter()
	waiter.GiveUp = func() bool { return m.session.Disturbed(ctx) }
	m.session.StandBy(ctx)
	waiter.Wait(ctx, time.Now().Add(timeout))
	if m.session.Failed() {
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
	if m.session.Disturbed(ctx) {
		return false
	}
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
	m.session.Rejoin(ctx)
	m.session.Record().Unsoaked = false
	m.passed = true
	m.session.Conclude(record.Succeeded, false)
	m.session.Checkpoint(ctx)
	m.tellSiblings()
}

// RollBack undoes the run on the cluster, waits for what it restored, and reports whether nothing of the run remains.
func (m *member) RollBack(ctx context.Context) (complete bool) {
	m.Progress("rolling back", 0, 0)
	waiter := &readiness.Waiter{Target: m.Target}
	m.final = m.failedForGood()
	m.undone = true
	waiter.Objects, complete = m.session.RollBack(ctx, apply.Removal{Timeout: m.run.Timeout, Insist: true})
	if good, due := m.goodBeforeEarlierRun(); due && complete {
		waiter.Objects, complete = m.restore(ctx, good)
	} else {
		m.rolledBack = complete
		m.conclude(ctx)
		m.session.Checkpoint(ctx)
	}
	waiter.Wait(ctx, time.Now().Add(m.run.Timeout))
	for _, object := range waiter.Pending() {
		m.warnings = append(m.warnings, fmt.Sprintf("%s is rolled back, but %s: %s", object.ID(), object.State, object.Message))
	}
	return complete
}

// closeIfDone keeps a cluster open if the run may still write to it.
func (m *member) closeIfDone(ctx context.Context) {
	r := m.run
	mayRemove := m.mayPrune() || len(m.wantedBySiblings()) > 0 || m.session.Owes()
	mayWrite := mayRemove || r.Wait && r.balancer.Involves(m.Name)
	if m.leftAlone() || !mayWrite {
		m.Close(ctx)
		return
	}
	m.session.Checkpoint(ctx)
	m.Progress("done, and waiting for the other clusters", 0, 0)
}

// Close stores the record, and gives up the lock.
func (m *member) Close(ctx context.Context) {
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

// Package rollout runs an apply or a delete over many clusters, and decides what
// on one cluster has to wait for another.
package rollout

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/clock"

	"github.com/kubectl-fed/kubectl-fed/internal/apply"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/balance"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/waves"
	"github.com/kubectl-fed/kubectl-fed/internal/render/schedule"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// Options are the user's choices for a run.
type Options struct {
	apply.Options
	Concurrency int
	Prune       bool
	// Approved, if not nil, is the preview that this run keeps to.
	Approved *Approval
	// Unselected are the fleet's clusters that were not chosen. One is read, and
	// never written, if an object or a replica may be moving there.
	Unselected []live.Target

	// Rollout, if set, takes the clusters in waves, up to UntilWave if that is given.
	Rollout   *fleet.Rollout
	UntilWave string
	// Earlier has how the same rollout has gone on clusters that are not among the targets.
	// Their failures count against their waves, and hold back the prune.
	Earlier waves.Outcomes
	// EnableExec lets checks run commands. Kubeconfig, if set, is the file that those are to use.
	EnableExec bool
	Kubeconfig string
	// OnEvent, if set, hears how the waves go, a line at a time.
	OnEvent func(line string)

	// Workloads are the scheduled ones, and Balance says how far their numbers may
	// be changed. Waiting paces static Schedules, and lets full clusters be tried again.
	Workloads []*schedule.Workload
	Balance   balance.Options

	// DependsOn names the apps that must be on a cluster first.
	DependsOn []string
	// Dependants names the apps whose files say that they depend on this one. A delete also asks the records.
	Dependants []string
	// Siblings is nil if there is no other app.
	Siblings Siblings
	// OnResult, if set, hears of each cluster once the run is done with it.
	OnResult func(report.Cluster)

	// DespiteFreeze lets the run change frozen clusters. Clock, if set, stands in for the machine's in telling which are.
	DespiteFreeze bool
	Clock         clock.PassiveClock
	// restoring is set in the way back of a failed wave, to the cluster's part in that wave.
	restoring *member
}

type run struct {
	Options
	members  []*member
	balancer *balance.Balancer
	orders   balance.Plan
	// scheduled has each cluster's workloads whose replicas a Schedule decides.
	scheduled map[string]sets.Set[manifest.ID]
	// ended is how the waves have ended.
	ended  ending
	began  beginnings
	cancel context.CancelCauseFunc
}

// perform runs work, and closes every cluster afterwards. After a panic it only gives up the locks.
func perform(ctx context.Context, targets []live.Target, options Options, work func(context.Context, *run)) Result {
	r := &run{Options: options}
	r.Wait = r.real() && (r.Wait || r.Rollout != nil)
	for _, target := range targets {
		r.members = append(r.members, &member{Target: target, run: r})
	}
	ctx, r.cancel = context.WithCancelCause(ctx)
	defer func() {
		r.cancel(nil)
		r.each(where(r.members, func(m *member) bool { return !m.closed }), func(m *member) { m.abort(ctx) })
		for _, target := range slices.Concat(targets, r.Unselected) {
			target.Client.Disconnect()
		}
	}()
	work(ctx, r)
	r.each(r.members, func(m *member) { m.Close(ctx) })
	r.forgetVacant(ctx)
	return r.result()
}

func (r *run) real() bool { return r.DryRun == apply.ForReal }

// Run applies the files to every target. Without waves or moving replicas no
// cluster waits for another, except to prune.
func Run(ctx context.Context, targets []live.Target, options Options) Result {
	return perform(ctx, targets, options, func(ctx context.Context, r *run) {
		r.startBalancing(ctx, slices.Concat(targets, r.Unselected))
		if r.Rollout == nil {
			r.each(r.members, func(m *member) {
				m.Apply(ctx)
				m.tellSiblings()
				m.closeIfDone(ctx)
			})
		} else {
			r.ended = r.inWaves(ctx)
		}
		if r.ended.complete() {
			r.rebalance(ctx, true)
		}
		r.handOver(ctx)
		r.giveBack(ctx)
		r.prune(ctx)
	})
}

// inWaves applies the members a wave at a time.
func (r *run) inWaves(ctx context.Context) ending {
	s := newSequence(r.Options)
	for _, m := range r.members {
		m.wave = s.add(m, &m.Target)
	}
	if !r.real() {
		return s.preview(func(w *wave) {
			r.each(r.membersOf(w), func(m *member) {
				m.Apply(ctx)
				m.tellSiblings()
			})
		})
	}
	r.failOver(ctx)
	return s.run(ctx, func(w *wave) {
		// What is Ready has changed while the earlier waves ran.
		if slices.ContainsFunc(r.members, (*member).started) {
			r.observeReplicas(ctx, false)
		}
		w.rollsBack = r.Rollout.Rollback
		w.rebalance = func(ctx context.Context) { r.rebalance(ctx, false) }
		w.run(ctx)
		r.each(where(r.membersOf(w), (*member).started), func(m *member) { m.closeIfDone(ctx) })
	})
}

func (r *run) membersOf(w *wave) []*member {
	return where(r.members, func(m *member) bool { return m.wave == w.Wave })
}

func (r *run) each(members []*member, work func(*member)) {
	parallel.Each(members, r.Concurrency, func(_ int, m *member) {
		defer parallel.StopOnPanic(r.cancel)
		work(m)
	})
}

func where[T any](items []T, holds func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !holds(item) })
}

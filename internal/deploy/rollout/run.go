// Package rollout runs an apply or a delete over many clusters, and decides what
// on one cluster has to wait for another.
package rollout

import (
	"context"
	"slices"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/apply"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/balance"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/plan"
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
	// EnableExec lets checks run commands. Kubeconfig, if set, is the file that those are to use.
	EnableExec bool
	Kubeconfig string
	// OnEvent, if set, hears how the waves go, a line at a time.
	OnEvent func(line string)

	// Workloads are the scheduled ones, and Balance says how far their numbers may
	// be changed. Waiting paces static Schedules, and lets full clusters be tried again.
	Workloads []*schedule.Workload
	Balance   balance.Options

	// DependsOn names the federations that must be on a cluster first, and Dependants those that must be gone before a delete.
	DependsOn, Dependants []string
	// Siblings is nil unless the run is one of several.
	Siblings Siblings
	// Turn, if set, is called before the run writes to a cluster, and what it returns before the run waits or goes on.
	Turn func(cluster string) (done func())
	// OnResult, if set, hears of each cluster once the run is done with it.
	OnResult func(report.Cluster)
}

// Approval is the plan that a preview made for each cluster. A run removes nothing else.
type Approval struct {
	plans map[string]plan.Approval
	// failures say why a cluster's plan is incomplete.
	failures map[string]string
	// Confirmed is set if a person has seen it. Then the run writes nothing else either.
	Confirmed bool
}

// NewApproval returns one for what a saved plan does on each cluster.
func NewApproval(plans map[string]plan.Approval) *Approval { return &Approval{plans: plans} }

// On returns the operations on one cluster.
func (a *Approval) On(cluster string) plan.Approval { return a.plans[cluster] }

func (a *Approval) removals(cluster string) plan.Approval {
	if a == nil {
		return nil
	}
	return a.plans[cluster]
}

func (a *Approval) writes(cluster string) plan.Approval {
	if a == nil || !a.Confirmed {
		return nil
	}
	return a.plans[cluster]
}

// Result is how a run went.
type Result struct {
	report.Fleet
	// Succeeded is set if all that was asked for is done.
	Succeeded bool
	// Settled is set if no replica is still to move or to become Ready.
	Settled bool
	// Halted says why later waves were not started, or is "".
	Halted string
	// Plan is set by a dry run.
	Plan *Approval
}

type run struct {
	Options
	members  []*member
	balancer *balance.Balancer
	orders   balance.Plan
	// scheduled has each cluster's workloads whose replicas a Schedule decides.
	scheduled map[string]sets.Set[manifest.ID]
	// halted says why the remaining waves were not started.
	halted string
	failed atomic.Bool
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
	r.each(r.members, func(m *member) { m.close(ctx) })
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
			r.waves(ctx)
		}
		if r.halted == "" {
			r.rebalance(ctx, true)
		}
		r.handOver(ctx)
		r.prune(ctx)
	})
}

// Delete removes the federation from every target.
func Delete(ctx context.Context, targets []live.Target, options Options, removal apply.Removal) Result {
	return perform(ctx, targets, options, func(ctx context.Context, r *run) {
		r.each(r.members, func(m *member) {
			defer m.admit(ctx)()
			defer m.tellSiblings()
			deleting := options.Options
			deleting.Timeout = removal.Timeout
			m.session = apply.OpenForDeletion(ctx, m.Target, deleting)
			removal := removal
			removal.Kept, removal.Approved, removal.Insist = sets.New[manifest.ID](), r.Approved.removals(m.Name), true
			for _, object := range m.Objects {
				if manifest.Kept(&object.Unstructured) {
					// The files may give a namespace to a kind that turns out to have none.
					removal.Kept.Insert(object.ID(), object.InNamespace("").ID())
				}
			}
			m.session.Prune(ctx, removal)
			m.close(ctx)
		})
	})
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

func (r *run) result() Result {
	warnings := slices.Concat(r.orders.Warnings, r.unchosenShares(), r.unknownToForget())
	result := Result{Succeeded: !r.failed.Load(), Settled: true, Halted: r.halted}
	if !r.real() {
		result.Plan = &Approval{plans: map[string]plan.Approval{}, failures: map[string]string{}}
	}
	for _, m := range r.members {
		c := m.report()
		c.Warnings = append(c.Warnings, warnings...)
		if r.Approved != nil && r.Approved.failures[m.Name] != "" && !c.Failed() {
			c.Error = "nothing was removed, because the preview failed; run again\n" + r.Approved.failures[m.Name]
		}
		result.Clusters = append(result.Clusters, c)
		if c.Suspension != nil {
			// A dry run only warns, so that a preflight does not hold the other clusters.
			result.Succeeded = result.Succeeded && !r.real() && !c.Failed()
		} else if m.started() && (c.Failed() || r.Wait && (!c.Ready() || m.notReadyReason != "")) {
			result.Succeeded = false
		}
		if m.started() && result.Plan != nil {
			result.Plan.plans[m.Name] = m.session.Approval()
			result.Plan.failures[m.Name] = m.session.Failure()
		}
		for _, order := range r.orders.On(m.Name) {
			result.Settled = result.Settled && order.Resting && !order.Changes && !order.Needed
			if r.Wait && order.Unfinished != "" && r.halted == "" {
				result.Succeeded = false
			}
		}
	}
	return result
}

// Preflight dry-runs every change on every cluster. If one fails, its result is
// the one to show instead of a run.
func Preflight(ctx context.Context, targets []live.Target, options Options) Result {
	options.DryRun = apply.DryRunServer
	result := Run(ctx, targets, options)
	result.Preflighted()
	return result
}

// Preflighted turns the result of a dry run into that of a run that it has stopped.
func (result Result) Preflighted() {
	for _, c := range result.Clusters {
		for i := range c.Objects {
			if object := &c.Objects[i]; object.Action.Changes() {
				object.Action, object.Message = report.Skipped, "the preflight failed, so nothing was written to any cluster"
			}
		}
	}
}

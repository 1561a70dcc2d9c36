package rollout

import (
	"slices"

	"github.com/kubectl-fed/kubectl-fed/internal/plan"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/outcome"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// Result is how a run went.
type Result struct {
	report.Fleet
	// Succeeded is set if all that was asked for is done.
	Succeeded bool
	// Facts has what the run knows of each cluster, by name.
	Facts map[string]outcome.Cluster
	// Plan is set by a dry run.
	Plan *Approval
}

// facts returns what the run knows of itself so far.
func (r *run) facts() outcome.Run {
	facts := outcome.Run{DryRun: !r.real(), InWaves: r.Rollout != nil, Halted: r.ended.halted(), Stopped: r.ended.stopped()}
	for _, m := range r.members {
		facts.Clusters = append(facts.Clusters, m.Facts())
	}
	for _, earlier := range r.Earlier {
		facts.FailedElsewhere = facts.FailedElsewhere || earlier.IsFailure()
	}
	return facts
}

func (r *run) result() Result {
	warnings := slices.Concat(r.orders.Warnings, r.unchosenShares(), r.unknownToForget())
	facts := r.facts()
	result := Result{Facts: map[string]outcome.Cluster{}}
	if !r.real() {
		result.Plan = &Approval{plans: map[string]plan.Approval{}, failures: map[string]string{}}
	}
	for i, m := range r.members {
		c := m.report()
		c.Warnings = append(c.Warnings, warnings...)
		if r.Approved != nil && r.Approved.failures[m.Name] != "" && !c.Failed() {
			c.Error = "nothing was removed, because the preview failed; run again\n" + r.Approved.failures[m.Name]
		}
		known := &facts.Clusters[i]
		known.Failed = known.Failed || c.Failed()
		known.Unfinished = known.Unfinished || r.replicasUnfinished(m)
		result.Clusters = append(result.Clusters, c)
		result.Facts[m.Name] = *known
		if m.started() && result.Plan != nil {
			result.Plan.plans[m.Name] = m.session.Approval()
			result.Plan.failures[m.Name] = m.session.Failure()
		}
	}
	result.Succeeded = facts.Succeeded()
	return result
}

// replicasUnfinished reports whether a run that waits has left replicas of a cluster still to move.
func (r *run) replicasUnfinished(m *member) bool {
	if !r.Wait || !r.ended.complete() {
		return false
	}
	for _, order := range r.orders.On(m.Name) {
		if order.Unfinished != "" {
			return true
		}
	}
	return false
}

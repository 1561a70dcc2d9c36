package rollout

import (
	"github.com/kubectl-fed/kubectl-fed/internal/plan"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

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

// StoppedByPreflight turns the result of a dry run into that of a run which it has kept from starting.
func (result Result) StoppedByPreflight() {
	for _, c := range result.Clusters {
		for i := range c.Objects {
			if object := &c.Objects[i]; object.Action.Changes() {
				object.Action = report.Skipped
				object.Message = "the preflight failed, so nothing was written to any cluster"
			}
		}
	}
}

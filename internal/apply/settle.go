package apply

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-fed/kubectl-fed/internal/plan"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/drift"
)

// settle goes on after an apply was refused for conflicts. A forced dry run shows which
// of them are over different values. If none is, the apply is forced, on that very object.
func (e *executor) settle(ctx context.Context, t *task, refusal error) (after *drift.Object, contested []metav1.StatusCause, err error) {
	contested = t.Contested(conflicts(refusal))
	trial, requires := e.writeOptionsFor(t, true), t.Requires
	trial.DryRun = true
	if len(contested) > 0 {
		requires = plan.Unchanged(t.Live)
	}
	forced, err := e.collection(t.Operation).Apply(ctx, t.ID().Name, requires.On(t.BodyWithoutClaim()), trial)
	var body map[string]any
	if err == nil {
		contested, body = t.Disagreements(contested, forced)
	}
	switch {
	case outdated(t.Operation, err):
		return nil, nil, err
	case len(contested) > 0 && !e.options.Diff:
		return nil, contested, apierrors.NewApplyConflict(contested, refusal.Error())
	case err != nil:
		return nil, contested, err
	case e.real():
		t.Requires = requires
		after, err = e.serverSideApply(ctx, t, body, true)
	default:
		after, err = t.At(forced)
	}
	return after, contested, err
}

// markAdmitted keeps later runs from taking a webhook's values for leftovers.
func (e *executor) markAdmitted(ctx context.Context, t *task, after *drift.Object) (*drift.Object, error) {
	patch, err := plan.AdmittedPatch(after)
	if err != nil || patch == nil {
		return after, err
	}
	requires := plan.Precondition{ResourceVersion: after.Live.GetResourceVersion()}
	marked, err := e.collection(t.Operation).Patch(ctx, t.ID().Name, requires.On(patch), e.writeOptionsFor(t, false))
	if err != nil {
		return nil, err
	}
	return t.At(marked)
}

package apply

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/plan"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// goneTimeout is how long a recreation waits for the old object to go.
const goneTimeout = 2 * time.Minute

var (
	errHalfRecreated = errors.New("has not been created again")
	errMaybeDeleted  = fmt.Errorf("it may have been deleted for recreation, and %w", errHalfRecreated)
)

// recreate deletes and creates an object whose immutable fields changed, if the
// planner allows that and the new object is sure to be accepted.
func (e *executor) recreate(ctx context.Context, t *task, refusal error) error {
	if err := e.checkAsNew(ctx, t); err != nil {
		return fmt.Errorf("%s, and a new object would be refused too: %w", immutableChange(refusal), err)
	}
	op := e.request.Recreation(t.Operation, immutableChange(refusal))
	switch {
	case op.Verb == plan.Refuse:
		return errors.New(op.Reason)
	case op.Verb == plan.Hold:
		t.end(report.Stale, op.Reason)
		return nil
	case !e.real():
		e.endUnchecked(t, report.Recreated, op.Reason)
		return nil
	}
	err := e.delete(ctx, op)
	if neverLanded(err) {
		return fmt.Errorf("cannot delete it for recreation: %w", err)
	}
	if apierrors.IsConflict(err) {
		// Either someone has changed it, or an earlier attempt has begun the deletion.
		current, readErr := e.read(ctx, t)
		if readErr == nil && current.Live != nil && !current.Terminating() {
			return err
		}
		err = readErr
	}
	t.touched = true
	if err != nil {
		return fmt.Errorf("%w: %w", errMaybeDeleted, err)
	}
	if err := e.createAgain(ctx, t); err != nil {
		return fmt.Errorf("it was deleted for recreation, and %w: %s", errHalfRecreated, explain(err))
	}
	t.end(report.Recreated, "")
	return nil
}

// awaitDeleted waits until an object whose deletion was accepted has gone.
func (e *executor) awaitDeleted(ctx context.Context, t *task) error {
	old := t.UID()
	err := poll(ctx, goneTimeout, func() (bool, error) {
		current, err := e.read(ctx, t)
		if err == nil && current.UID() == old {
			return false, plan.Terminating(current.Live)
		}
		return true, err
	})
	if err == nil {
		t.Object, err = t.At(nil)
	}
	return err
}

func (e *executor) createAgain(ctx context.Context, t *task) error {
	if err := e.awaitDeleted(ctx, t); err != nil {
		return err
	}
	t.Operation, t.before = e.request.Apply(t.Operation), nil
	// A node port or an address is free again only a moment later.
	return poll(ctx, 5*time.Second, func() (bool, error) {
		err := e.untilCurrent(ctx, t, e.replanWrite, e.send)
		return !apierrors.IsInvalid(err), err
	})
}

// checkAsNew has the server validate the manifest as a new object, under a name that is taken.
func (e *executor) checkAsNew(ctx context.Context, t *task) error {
	body := t.Manifest()
	if t.ID().GroupKind() == manifest.Service {
		body = withoutAllocations(body, t.Live)
	}
	options := cluster.WriteOptions{Manager: t.Federation.Manager(), DryRun: true}
	if _, err := e.collection(t.Operation).Create(ctx, body, options); !apierrors.IsAlreadyExists(err) {
		return err
	}
	return nil
}

// withoutAllocations leaves out the ports and the address that the old Service still holds.
func withoutAllocations(service map[string]any, old *unstructured.Unstructured) map[string]any {
	ports, _, _ := unstructured.NestedSlice(old.Object, "spec", "ports")
	for _, port := range ports {
		if fields, _ := port.(map[string]any); fields["nodePort"] != nil {
			service = manifest.PathOf("spec", "ports", fmt.Sprint("nodePort=", fields["nodePort"]), "nodePort").Without(service)
		}
	}
	address := manifest.PathOf("spec", "clusterIP")
	was, _ := address.Get(old.Object)
	if is, _ := address.Get(service); is == was && is != "None" {
		service = manifest.WithoutPaths(service, address, manifest.Path{"spec", "clusterIPs"})
	}
	return service
}

package apply

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/plan"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/drift"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
	"github.com/kubectl-fed/kubectl-fed/internal/snapshot"
)

// prerequisites is how the earlier steps went, for the objects that build on them.
// It has copies of their tasks.
type prerequisites struct {
	namespaces map[string]task
	crds       map[schema.GroupKind]task
	anyFailed  bool
	// firstChanged is the lowest stage in which the run has changed something.
	firstChanged int
}

func prerequisitesIn(tasks []*task) prerequisites {
	p := prerequisites{namespaces: map[string]task{}, crds: map[schema.GroupKind]task{}, firstChanged: math.MaxInt}
	for _, t := range tasks {
		p.anyFailed = p.anyFailed || t.failed()
		if t.action.Changes() {
			p.firstChanged = min(p.firstChanged, t.Stage)
		}
		switch id := t.ID(); id.GroupKind() {
		case manifest.Namespace:
			p.namespaces[id.Name] = *t
		case manifest.CRD:
			kind, _ := manifest.Defines(&t.Wanted.Unstructured)
			p.crds[kind] = *t
		}
	}
	return p
}

// prerequisites leaves out the tasks in flight. For a dry run, it adds what other apps would have applied by now.
func (p *pass) prerequisites(inFlight []*task) prerequisites {
	var provided []*task
	for _, object := range p.target.Provided {
		item := &drift.Object{Item: &snapshot.Item{Wanted: object}}
		t := &task{Operation: plan.Operation{Object: item, Order: plan.Order{Stage: math.MaxInt}}, action: report.Created}
		if !p.real() {
			provided = append(provided, t)
		}
	}
	return prerequisitesIn(slices.DeleteFunc(append(provided, p.writes...), sets.New(inFlight...).Has))
}

// obstacle says why an earlier failure has made a write pointless or harmful, or is "".
func (p prerequisites) obstacle(t *task) string {
	switch namespace := p.namespaces[t.ID().Namespace]; {
	case t.Live != nil:
	case namespace.failed() && namespace.Live == nil && namespace.Err == nil:
		return "its Namespace could not be created"
	case p.crds[t.ID().GroupKind()].action == report.Failed && !t.Served():
		return "its CRD could not be applied"
	case p.anyFailed && plan.IsInterceptor(t.ID()):
		return "held back until the rest has been applied, since it could block the next try"
	}
	return ""
}

// defines reports whether this run applies a CRD that serves the object's version.
func (p prerequisites) defines(t *task) bool {
	crd, ok := p.crds[t.ID().GroupKind()]
	if !ok {
		return false
	}
	served, _ := manifest.PathOf("spec", "versions", "name="+t.Wanted.GroupVersionKind().Version, "served").Get(crd.Wanted.Object)
	return served == true
}

// mayBring reports whether an earlier stage has changed, which may make an operator define the object's kind.
func (p prerequisites) mayBring(t *task) bool {
	return p.firstChanged < t.Stage && !manifest.BuiltIn(t.ID().GroupKind())
}

// schemaMayExplain reports whether a refusal may be that of a schema which this run replaces.
func (p prerequisites) schemaMayExplain(t *task, err error) bool {
	return p.crds[t.ID().GroupKind()].action == report.Configured && (apierrors.IsInvalid(err) || apierrors.IsInternalError(err))
}

// unchecked says why a dry run's failure would not befall the real run, or is "".
func (p prerequisites) unchecked(t *task, err error, createNamespace bool) string {
	switch {
	case errors.Is(err, cluster.ErrNotServed) && p.defines(t):
		return "its CRD is still to be applied"
	case errors.Is(err, cluster.ErrNotServed) && p.mayBring(t):
		return "the cluster does not serve its kind yet; an earlier stage may bring that"
	case p.schemaMayExplain(t, err):
		return "its CRD is still to be changed; as it stands, the server says: " + explain(err)
	case p.willCreate(missingNamespace(err), createNamespace):
		return "its Namespace is still to be created"
	case apierrors.IsInvalid(err) && len(t.FieldsToRemove()) > 0:
		return "it is valid only once its absent fields are gone"
	}
	return ""
}

func (p prerequisites) willCreate(namespace string, createNamespace bool) bool {
	return namespace != "" && (createNamespace || p.namespaces[namespace].action == report.Created)
}

// poll calls check until it is done or the time is up, and returns its last error.
func poll(ctx context.Context, timeout time.Duration, check func() (done bool, err error)) error {
	return pollAtLeastEvery(ctx, time.Second, timeout, check)
}

// pollAtLeastEvery is poll with pauses that grow no longer than longestPause.
func pollAtLeastEvery(ctx context.Context, longestPause, timeout time.Duration, check func() (done bool, err error)) error {
	deadline := time.Now().Add(timeout)
	for pause := 25 * time.Millisecond; ; pause = min(2*pause, longestPause) {
		done, err := check()
		if done || !time.Now().Before(deadline) {
			return err
		}
		if err := parallel.Sleep(ctx, min(pause, time.Until(deadline))); err != nil {
			return err
		}
	}
}

package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/plan"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/health"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// crdTimeout is how long a new CRD may take to be served. It takes 300 ms as a rule.
const crdTimeout = 30 * time.Second

// discoveryPause spaces the looks for a new CRD in discovery. It is short, since each
// look is small and the workloads wait for the answer.
const discoveryPause = 200 * time.Millisecond

// crdReadPause spaces the reads of a CRD that is not served yet, which say why.
const crdReadPause = 3 * time.Second

// schemaTimeout is how long a server may go on with a CRD's old schema. Nothing says when it has the new one.
const schemaTimeout = 5 * time.Second

// serve finds the object's resource, waiting for a CRD that this run has applied or may have brought about.
func (e *executor) serve(ctx context.Context, t *task, before prerequisites) error {
	kind := t.Wanted.GroupVersionKind()
	if t.Served() {
		return nil
	}
	if !e.real() || manifest.BuiltIn(kind.GroupKind()) {
		return cluster.NotServed(kind)
	}
	var patience time.Duration
	if before.defines(t) || before.mayBring(t) {
		patience = crdTimeout
	}
	var resource manifest.Resource
	err := poll(ctx, patience, func() (done bool, err error) {
		resource, err = e.target.Client.Resource(ctx, kind)
		return !errors.Is(err, cluster.ErrNotServed), err
	})
	if err != nil {
		return err
	}
	t.Resource = resource
	if !resource.Namespaced && t.Wanted.GetNamespace() != "" {
		t.formerID, t.Object = t.ID(), t.WithoutNamespace()
		t.Operation = e.request.Apply(t.Operation)
	}
	return nil
}

// mustSeeServed reports whether to wait for a CRD. Helm waits for a chart's, which its hooks may use.
func (e *executor) mustSeeServed(ctx context.Context, t *task) bool {
	if t.Verb != plan.Create || len(e.target.Releases) > 0 || plan.MustSeeServed(t.Wanted, e.target.Objects, nil) {
		return true
	}
	kind, _ := manifest.Defines(t.Live)
	group, err := e.target.Client.Group(ctx, kind.Group)
	return err != nil || plan.MustSeeServed(t.Wanted, nil, group)
}

// awaitEstablished waits until the server has accepted a CRD's names.
func (e *executor) awaitEstablished(ctx context.Context, t *task) error {
	lastRead, state := time.Now(), health.Of(t.Live, false)
	return pollAtLeastEvery(ctx, discoveryPause, crdTimeout, func() (bool, error) {
		if state.State == report.StateReady || e.discovers(ctx, t.Live) {
			return true, nil
		}
		if time.Since(lastRead) >= crdReadPause {
			current, err := e.read(ctx, t)
			if err != nil || current.Live == nil {
				return true, cmp.Or(err, errors.New("it was deleted right after it was applied"))
			}
			lastRead, state = time.Now(), health.Of(current.Live, false)
		}
		return state.State == report.StateFailed, fmt.Errorf("it was stored, but is not served: %s", state.Message)
	})
}

// discovers reports whether a CRD's resource is in discovery, which it enters once
// it is established. That answer is small, where the CRD can be megabytes.
func (e *executor) discovers(ctx context.Context, crd *unstructured.Unstructured) bool {
	kind, _ := manifest.Defines(crd)
	version, _ := manifest.PathOf("spec", "versions", "storage=true", "name").Get(crd.Object)
	resource, err := e.target.Client.Resource(ctx, kind.WithVersion(fmt.Sprint(version)))
	return err == nil && resource.Plural == manifest.PluralOf(crd)
}

// retiredVersions returns the API versions that an object's managers name and its CRD
// has dropped, if they can be the cause of a failed apply.
func (e *executor) retiredVersions(ctx context.Context, t *task, failure error) []string {
	if !apierrors.IsInternalError(failure) || t.Live == nil || manifest.BuiltIn(t.ID().GroupKind()) {
		return nil
	}
	return slices.DeleteFunc(t.OtherVersions(), func(version string) bool {
		_, err := e.target.Client.Resource(ctx, schema.FromAPIVersionAndKind(version, t.ID().Kind))
		return !errors.Is(err, cluster.ErrNotServed)
	})
}

// leaveRetired takes retired versions out of an object's managers, and sends it again.
func (e *executor) leaveRetired(ctx context.Context, t *task, retired []string) error {
	if !e.real() {
		e.endUnchecked(t, t.Expected(), "not checked by the server, because it was last written as "+retired[0]+", which is no longer served")
		return nil
	}
	patch, err := t.RetirePatch(retired)
	if err == nil {
		err = e.patch(ctx, t, patch)
	}
	if err != nil {
		return err
	}
	t.Operation = e.request.Apply(t.Operation)
	return e.send(ctx, t)
}

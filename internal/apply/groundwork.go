package apply

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster"
	"github.com/kubectl-fed/kubectl-fed/internal/health"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// crdTimeout is how long a new CRD may take to be served. It takes 300 ms as a rule.
const crdTimeout = 30 * time.Second

// groundwork is how the earlier phases went, for the objects that build on them.
type groundwork struct {
	namespaces      map[string]step
	crds            map[schema.GroupKind]step
	anyFailed       bool
	createNamespace bool
}

func (p *Plan) groundwork() groundwork {
	g := groundwork{namespaces: map[string]step{}, crds: map[schema.GroupKind]step{}, createNamespace: p.options.CreateNamespace}
	for _, s := range p.steps {
		g.anyFailed = g.anyFailed || s.action == report.Failed
		switch s.id().GroupKind() {
		case manifest.Namespace:
			g.namespaces[s.id().Name] = *s
		case manifest.CRD:
			kind, _ := manifest.Defines(&s.Wanted.Unstructured)
			g.crds[kind] = *s
		}
	}
	return g
}

// blocks skips a step that an earlier failure has made pointless or harmful.
func (g groundwork) blocks(s *step) bool {
	namespace, crd := g.namespaces[s.id().Namespace], g.crds[s.id().GroupKind()]
	switch {
	case s.Live != nil:
	case namespace.action == report.Failed && namespace.Live == nil && namespace.Err == nil:
		s.end(report.Skipped, "its Namespace could not be created")
	case crd.action == report.Failed && !s.Served():
		s.end(report.Skipped, "its CRD could not be applied")
	case g.anyFailed && phaseOf(s.id()) == interceptors:
		s.end(report.Skipped, "held back until the rest has been applied, since it could block the next try")
	}
	return s.action != ""
}

// defines reports whether this run applies a CRD that serves the step's version.
func (g groundwork) defines(s *step) bool {
	crd, ok := g.crds[s.id().GroupKind()]
	if !ok {
		return false
	}
	found, _ := manifest.PathOf("spec", "versions", "name="+s.Wanted.GroupVersionKind().Version, "served").Get(crd.Wanted.Object)
	return found == true
}

func (g groundwork) willCreate(namespace string) bool {
	return namespace != "" && (g.createNamespace || g.namespaces[namespace].action == report.Created)
}

// serve finds the step's resource, waiting for a CRD that was just applied.
func (p *Plan) serve(ctx context.Context, s *step, before groundwork) error {
	kind := s.Wanted.GroupVersionKind()
	if s.Served() {
		return nil
	}
	if !before.defines(s) || p.options.DryRun != ForReal {
		return cluster.NotServed(kind)
	}
	return poll(ctx, crdTimeout, func() (bool, error) {
		resource, err := p.target.Client.Resource(ctx, kind)
		if err == nil {
			s.Resource = resource
		}
		return !errors.Is(err, cluster.ErrNotServed), err
	})
}

// awaitEstablished waits until the server has accepted a CRD's names.
func (p *Plan) awaitEstablished(ctx context.Context, s *step, crd *unstructured.Unstructured) error {
	if s.id().GroupKind() != manifest.CRD {
		return nil
	}
	return poll(ctx, crdTimeout, func() (_ bool, err error) {
		if health.Of(crd, false).State == report.StateReady {
			return true, nil
		}
		if crd, err = p.target.Client.In(s.Resource, "").Get(ctx, s.id().Name); err != nil {
			return true, err
		} else if crd == nil {
			return true, errors.New("it was deleted right after it was applied")
		}
		state := health.Of(crd, false)
		if state.State == report.StateReady {
			return true, nil
		}
		return state.State == report.StateFailed, fmt.Errorf("it was stored, but is not served: %s", state.Message)
	})
}

// poll calls check until it is done or the time is up, and returns its last error.
func poll(ctx context.Context, timeout time.Duration, check func() (done bool, err error)) error {
	deadline := time.Now().Add(timeout)
	for pause := 25 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		done, err := check()
		if done || !time.Now().Before(deadline) {
			return err
		}
		if err := cluster.Sleep(ctx, min(pause, time.Until(deadline))); err != nil {
			return err
		}
	}
}

// createNamespaces makes the missing namespaces that no template defines. They
// do not belong to the federation.
func (p *Plan) createNamespaces(ctx context.Context, steps []*step) error {
	if p.options.DryRun != ForReal {
		return nil
	}
	needed := sets.New[string]()
	for _, s := range steps {
		if s.Live == nil {
			needed.Insert(s.id().Namespace)
		}
	}
	needed = needed.Delete("").Difference(sets.KeySet(p.groundwork().namespaces))
	namespaces := p.target.Client.In(cluster.BuiltIn(manifest.Namespace, "v1"), "")
	errs := make([]error, len(needed))
	cluster.Each(sets.List(needed), len(needed), func(i int, name string) {
		// Someone who may not read it may well have it already.
		if found, err := namespaces.Get(ctx, name); found != nil || apierrors.IsForbidden(err) {
			return
		}
		namespace := map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": name}}
		_, err := namespaces.Create(ctx, namespace, cluster.WriteOptions{Manager: "kubectl-create"})
		if err != nil && !apierrors.IsAlreadyExists(err) {
			errs[i] = fmt.Errorf("cannot create namespace %q: %w", name, err)
		}
	})
	return errors.Join(errs...)
}

package facts

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

// Lookups answers the lookups of one rendering, and notes what came of them.
type Lookups struct {
	// Masked are the values of the Secrets that were found.
	Masked sets.Set[string]
	// Forbidden describes the lookups that the user has no right to.
	Forbidden sets.Set[string]
	// Err is a lookup that failed, which is the cluster's fault and not the chart's.
	Err error

	client *cluster.Client
}

// Lookups starts a rendering.
func (c *Cluster) Lookups() *Lookups {
	return &Lookups{Masked: sets.New[string](), Forbidden: sets.New[string](), client: c.target.Client}
}

// Find is Helm's lookup: an object, a list if name is "", or an empty map.
func (l *Lookups) Find(ctx context.Context, apiVersion, kind, namespace, name string) (map[string]any, error) {
	found, err := l.find(ctx, schema.FromAPIVersionAndKind(apiVersion, kind), namespace, name)
	what := kind + " objects"
	if name != "" {
		what = manifest.ID{Kind: kind, Name: name}.String()
	}
	if namespace != "" {
		what += " in namespace " + namespace
	}
	switch {
	case apierrors.IsForbidden(err):
		l.Forbidden.Insert(what)
	case err != nil && !errors.Is(err, cluster.ErrNotServed):
		l.Err = fmt.Errorf("cannot look up %s for a chart: %w", what, err)
		return nil, l.Err
	case found != nil:
		return found, nil
	}
	return map[string]any{}, nil
}

func (l *Lookups) find(ctx context.Context, kind schema.GroupVersionKind, namespace, name string) (map[string]any, error) {
	resource, err := l.client.Resource(ctx, kind)
	if err != nil {
		return nil, err
	}
	objects := l.client.In(resource, namespace)
	if name != "" {
		object, err := objects.Get(ctx, name)
		if object == nil || err != nil {
			return nil, err
		}
		return l.note(object), nil
	}
	list, err := objects.List(ctx, cluster.ListOptions{})
	if err != nil {
		return nil, err
	}
	items := make([]any, len(list.Items))
	for i, object := range list.Items {
		items[i] = l.note(object)
	}
	return map[string]any{
		"apiVersion": kind.GroupVersion().String(), "kind": kind.Kind + "List",
		"metadata": map[string]any{"resourceVersion": list.ResourceVersion}, "items": items,
	}, nil
}

func (l *Lookups) note(object *unstructured.Unstructured) map[string]any {
	if manifest.IDOf(object).GroupKind() == manifest.Secret {
		data, _, _ := unstructured.NestedStringMap(object.Object, "data")
		for _, encoded := range data {
			if value, _ := base64.StdEncoding.DecodeString(encoded); len(value) > 0 {
				l.Masked.Insert(string(value))
			}
		}
	}
	return object.Object
}

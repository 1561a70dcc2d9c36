package live

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

// List reads a core kind as its Go type. An empty namespace means all.
func List[T any](ctx context.Context, client *cluster.Client, kind schema.GroupKind, namespace string, options cluster.ListOptions) ([]T, error) {
	list, err := client.In(manifest.BuiltInResource(kind, "v1"), namespace).List(ctx, options)
	if err != nil {
		return nil, err
	}
	typed := make([]T, len(list.Items))
	for i, item := range list.Items {
		item.SetManagedFields(nil)
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, &typed[i]); err != nil {
			return nil, err
		}
	}
	return typed, nil
}

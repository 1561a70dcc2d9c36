package live

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
)

// Landmarks are the UIDs of objects that every cluster has: kube-system, the
// federation's namespace, and the ConfigMap kube-root-ca.crt in that, which someone
// with rights in one namespace can read. One that is missing or unread is "".
type Landmarks [3]string

// Compare tells whether two contexts with one namespace lead to the same cluster.
// That is known only if both have read the same landmark.
func (l Landmarks) Compare(other Landmarks) (same, known bool) {
	for i, uid := range l {
		if uid != "" && other[i] != "" {
			same, known = same || uid == other[i], true
		}
	}
	return same, known
}

// Differ reports whether two contexts are known to lead to different clusters.
func (l Landmarks) Differ(other Landmarks) bool {
	same, known := l.Compare(other)
	return known && !same
}

// Landmarks reads them in one round trip. A pinned UID stands in for one that
// cannot be read, since nothing is written until CheckUID has confirmed it.
func (t Target) Landmarks(ctx context.Context) (found Landmarks) {
	type landmark struct {
		kind schema.GroupKind
		name string
	}
	namespace := t.Federation.Namespace
	wanted := []landmark{{manifest.Namespace, "kube-system"}, {manifest.Namespace, namespace}, {schema.GroupKind{Kind: "ConfigMap"}, "kube-root-ca.crt"}}
	parallel.Each(wanted, len(wanted), func(i int, l landmark) {
		if object, err := t.Client.In(manifest.BuiltInResource(l.kind, "v1"), namespace).Get(ctx, l.name); err == nil && object != nil {
			found[i] = string(object.GetUID())
		}
	})
	found[0] = cmp.Or(found[0], t.UID)
	return found
}

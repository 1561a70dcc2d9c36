package status

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/health"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// addEvents gives each object that names a pod that pod's latest warning.
func addEvents(ctx context.Context, client *cluster.Client, objects []report.Object) {
	var ailing []*report.Object
	for i := range objects {
		if objects[i].Pod != "" {
			ailing = append(ailing, &objects[i])
		}
	}
	parallel.Together(ailing, func(object *report.Object) {
		about := fields.Set{"type": corev1.EventTypeWarning, "involvedObject.kind": "Pod", "involvedObject.name": object.Pod}
		options := cluster.ListOptions{Fields: about.String()}
		events, err := live.List[corev1.Event](ctx, client, schema.GroupKind{Kind: "Event"}, object.Namespace, options)
		switch {
		case err == nil:
			object.Event = health.LatestWarning(events)
		case apierrors.IsForbidden(err):
			object.Event = "(you may not list its events)"
		case ctx.Err() == nil:
			object.Event = "(cannot read its events: " + err.Error() + ")"
		}
	})
}

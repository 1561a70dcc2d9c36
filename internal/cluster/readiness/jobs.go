package readiness

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/drift"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/health"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// MarkFinished says of a Job that it has succeeded, and removed itself.
func MarkFinished(object *report.Object) {
	object.State, object.Message, object.Ready, object.Desired = report.StateReady, drift.FinishedMessage, nil, nil
}

// recall finds out how a Job ended that has removed itself since it was last
// seen. The server's recent history still has its final status.
func (w *Waiter) recall(ctx context.Context, object *report.Object) {
	MarkFinished(object)
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	var last *unstructured.Unstructured
	err := w.Client.In(manifest.BuiltInResource(manifest.Job, "v1"), object.Namespace).Watch(ctx,
		cluster.ListOptions{Fields: "metadata.name=" + object.Name}, w.Jobs[object.ID()],
		func(event watch.EventType, job *unstructured.Unstructured) bool {
			if event == watch.Deleted {
				last = job
			}
			return last == nil
		})
	if last == nil {
		object.State, object.Message = report.StateUnknown, "it removed itself, and it is not known whether it succeeded; the next apply runs it again"
		if err != nil && ctx.Err() == nil {
			object.Message += "\ncannot read its last state: " + err.Error()
		}
		return
	}
	last.SetDeletionTimestamp(nil)
	// Deletion raises the generation, and the outcome stands all the same.
	last.SetGeneration(0)
	switch end := health.Of(last, false); end.State {
	case report.StateReady:
	case report.StateFailed:
		object.State, object.Message = report.StateFailed, end.Message+"; it has removed itself"
	default:
		object.State, object.Message = report.StateFailed, "it was deleted before it finished"
	}
}

package status

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster"
	"github.com/kubectl-fed/kubectl-fed/internal/live"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// DefaultTimeout is how long a wait lasts unless the user says otherwise.
const DefaultTimeout = 5 * time.Minute

// Waiter polls one cluster. Lists, unlike watches, need no extra right, survive
// a server's restart, and always show the generation that was just applied.
type Waiter struct {
	live.Target
	// JustApplied says that the objects existed a moment ago.
	JustApplied bool

	result report.Cluster
}

// Pacing returns the pauses between polls: short at first, for what is Ready at once.
func Pacing() wait.DelayFunc {
	return wait.Backoff{Duration: 100 * time.Millisecond, Factor: 1.5, Jitter: 0.1, Steps: 20, Cap: 2 * time.Second}.DelayFunc()
}

// Wait polls until every object is Ready, one has failed for good, the cluster
// is lost or the deadline has passed. It returns the last state that it saw.
func (w *Waiter) Wait(ctx context.Context, deadline time.Time) report.Cluster {
	for pause := Pacing(); !w.Poll(ctx) && time.Now().Before(deadline); {
		if cluster.Sleep(ctx, min(pause(), time.Until(deadline))) != nil {
			break
		}
	}
	return w.Result()
}

// Result returns the last state seen.
func (w *Waiter) Result() report.Cluster { return w.result }

// Poll reads once, and reports whether more waiting would be pointless. After the
// first read it leaves out what is Ready and has no replicas that could fail again.
func (w *Waiter) Poll(ctx context.Context) (over bool) {
	first := w.result.Objects == nil
	if first {
		w.result = report.Cluster{Name: w.Name, Objects: make([]report.Object, len(w.Objects))}
	}
	var indexes []int
	part := w.Target
	part.Objects = nil
	for i, object := range w.result.Objects {
		if object.State != report.StateReady || object.Desired != nil {
			indexes, part.Objects = append(indexes, i), append(part.Objects, w.Objects[i])
		}
	}
	seen := Read(ctx, part)
	if ctx.Err() != nil && !first {
		return true
	}
	w.result.Error = seen.Error
	for n, object := range seen.Objects {
		if w.JustApplied && object.State == report.StateMissing && RemovesItself(part.Objects[n]) {
			object.State, object.Message, object.Ready, object.Desired = report.StateReady, removedMessage, nil, nil
		}
		w.result.Objects[indexes[n]] = object
	}
	pending := slices.DeleteFunc(slices.Clone(w.result.Objects), func(o report.Object) bool { return o.State == report.StateReady })
	if len(pending) > 0 {
		w.Progress("waiting for "+pending[0].ID().String(), len(w.Objects)-len(pending), len(w.Objects))
	}
	return len(pending) == 0 || w.result.Any(func(o report.Object) bool { return o.State == report.StateFailed })
}

const removedMessage = "finished, and removed itself"

// RemovesItself reports whether an object is a Job that is deleted once it has finished.
func RemovesItself(object *manifest.Object) bool {
	ttl, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "ttlSecondsAfterFinished")
	return object.ID().GroupKind() == manifest.Job && ttl != nil
}

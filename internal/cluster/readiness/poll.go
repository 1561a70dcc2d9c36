package readiness

import (
	"context"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// DefaultTimeout is how long a wait lasts unless the user says otherwise.
const DefaultTimeout = 5 * time.Minute

// Poll calls read until it reports that it is done, the deadline has passed or
// the context ends. Lists, unlike watches, need no extra right, survive a
// server's restart, and always show the generation that was just applied.
func Poll(ctx context.Context, deadline time.Time, read func() (done bool)) {
	pause := wait.Backoff{Duration: 100 * time.Millisecond, Factor: 1.5, Jitter: 0.1, Steps: 20, Cap: 2 * time.Second}.DelayFunc()
	for !read() && time.Now().Before(deadline) {
		if parallel.Sleep(ctx, min(pause(), time.Until(deadline))) != nil {
			return
		}
	}
}

// ShowPending reports the first of the objects that a wait is for.
func ShowPending(target live.Target, pending []report.Object, total int) {
	if len(pending) > 0 {
		cause, _, _ := strings.Cut(pending[0].Message, "\n")
		target.Progress(strings.TrimSuffix("waiting for "+pending[0].ID().String()+": "+cause, ": "), total-len(pending), total)
	}
}

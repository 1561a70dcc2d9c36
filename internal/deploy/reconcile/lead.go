package reconcile

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordination "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
)

// Election is the Lease that several reconcilers share.
type Election struct {
	// Cluster is the one that has the Lease.
	Cluster         *rest.Config
	Namespace, Name string
	// Identity is this process, and no other.
	Identity string
	Log      *slog.Logger
	Metrics  *Metrics
}

// ErrLeadLost means that the Lease could not be renewed, so that another process may be leading.
var ErrLeadLost = errors.New("the Lease could not be renewed, so this process has stopped writing")

// Lead waits for the Lease, and calls run until that is lost or the context ends. The times are Kubernetes' own:
// a standby leads at most 19 seconds after the last renewal, and a cluster's lock lapses after 20.
func (e Election) Lead(ctx context.Context, run func(context.Context)) error {
	config := rest.CopyConfig(e.Cluster)
	config.Timeout = 5 * time.Second
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return complaining{next, e.Log} })
	leases, err := coordination.NewForConfig(config)
	if err != nil {
		return err
	}
	elected := make(chan context.Context, 1)
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: &resourcelock.LeaseLock{
			LeaseMeta:  metav1.ObjectMeta{Namespace: e.Namespace, Name: e.Name},
			Client:     leases,
			LockConfig: resourcelock.ResourceLockConfig{Identity: e.Identity},
		},
		LeaseDuration: 15 * time.Second, RenewDeadline: 10 * time.Second, RetryPeriod: 1500 * time.Millisecond, ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(leading context.Context) { elected <- leading },
			OnStoppedLeading: func() { e.Metrics.leading.Set(0) },
			OnNewLeader: func(leader string) {
				if leader != e.Identity && leader != "" {
					e.Log.Info("standing by", "leader", leader)
				}
			},
		},
	})
	if err != nil {
		return err
	}
	// The Lease is given up only once the run has given up its locks.
	electing, resign := context.WithCancel(context.WithoutCancel(ctx))
	var group parallel.Group
	defer group.Wait()
	defer resign()
	e.Metrics.leading.Set(0)
	e.Log.Info("waiting for the Lease", "lease", e.Namespace+"/"+e.Name)
	group.Go(func() { elector.Run(electing) })
	select {
	case <-ctx.Done():
		return nil
	case leading := <-elected:
		e.Log.Info("leading")
		e.Metrics.leading.Set(1)
		working, stop := context.WithCancelCause(ctx)
		defer stop(nil)
		defer context.AfterFunc(leading, func() { stop(ErrLeadLost) })()
		if run(working); ctx.Err() == nil {
			return ErrLeadLost
		}
		return nil
	}
}

// complaining logs what keeps a process from the Lease, which the elector would only retry.
type complaining struct {
	next http.RoundTripper
	log  *slog.Logger
}

func (c complaining) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := c.next.RoundTrip(request)
	switch {
	case err != nil && request.Context().Err() == nil:
		c.log.Warn("cannot reach the Lease", "error", err)
	case err == nil && (response.StatusCode == http.StatusForbidden || response.StatusCode == http.StatusUnauthorized ||
		response.StatusCode == http.StatusNotFound && request.Method == http.MethodPost):
		c.log.Warn("cannot use the Lease; check the namespace, and the right to get, create and update leases there", "status", response.Status)
	}
	return response, err
}

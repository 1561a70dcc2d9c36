package logs

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
)

const retryPause = time.Second

// Follow passes on lines until ctx ends, from the pods that come later too. What fails
// is tried again. It returns false at once if no cluster has anything to wait for.
func (s *Search) Follow(ctx context.Context, listener Listener) bool {
	s.listener = listener
	if !slices.Contains(s.errs, nil) {
		return s.Read(ctx, listener)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	group := &parallel.Group{OnPanic: cancel}
	for i, target := range s.targets {
		f := &follower{Search: s, target: target, group: group, pods: map[types.UID][]*source{}}
		group.Go(func() { f.run(ctx, s.found[i], s.errs[i]) })
	}
	group.Wait()
	return true
}

// follower keeps a stream open for each container of one cluster.
type follower struct {
	*Search
	target live.Target
	group  *parallel.Group
	pods   map[types.UID][]*source
	// listed is set once the pods that were there at the start are known.
	listed bool

	mu sync.Mutex
	// trouble is the cluster's own failure, which its streams need not repeat.
	trouble error
}

func (f *follower) run(ctx context.Context, now found, err error) {
	if err == nil && len(now.pods) == 0 {
		f.listener.Warning(f.target.Name + ": no pod matches yet")
	}
	for {
		if err == nil {
			err = f.watch(ctx, now)
		}
		if err != nil && ctx.Err() == nil && !apierrors.IsResourceExpired(err) {
			f.setTrouble(err)
		}
		f.listed = f.listed || isAbsent(err)
		if parallel.Sleep(ctx, retryPause) != nil {
			return
		}
		// A watch that was refused will be again, which leaves listing to find new pods.
		refused := apierrors.IsForbidden(err)
		f.target.Client = f.target.Client.Revived()
		if now, err = f.query.find(ctx, f.target); err == nil && !refused {
			f.setTrouble(nil)
		}
	}
}

// setTrouble tells when a failure begins and when it ends.
func (f *follower) setTrouble(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case err != nil && f.trouble == nil:
		f.listener.Warning(fmt.Sprintf("%s: %v; trying again", f.target.Name, err))
	case err == nil && f.trouble != nil:
		f.listener.Warning(f.target.Name + ": following again")
	}
	f.trouble = err
}

func (f *follower) watch(ctx context.Context, now found) error {
	present := map[types.UID]bool{}
	for _, pod := range now.pods {
		present[pod.UID] = true
		f.update(ctx, pod)
	}
	for uid := range f.pods {
		if !present[uid] {
			f.forget(uid)
		}
	}
	f.listed = true
	var unreadable error
	pods := f.target.Client.In(podResource, f.query.namespace(f.target))
	err := pods.Watch(ctx, now.options, now.version, func(event watch.EventType, object *unstructured.Unstructured) bool {
		var pod *corev1.Pod
		if pod, unreadable = podOf(object); unreadable != nil {
			return false
		}
		if event == watch.Deleted {
			f.forget(pod.UID)
		} else {
			f.update(ctx, pod)
		}
		return true
	})
	return cmp.Or(unreadable, err)
}

func (f *follower) update(ctx context.Context, pod *corev1.Pod) {
	f.mu.Lock()
	defer f.mu.Unlock()
	sources, known := f.pods[pod.UID]
	names, err := f.query.containers(pod)
	if err != nil && !known {
		f.listener.Warning(fmt.Sprintf("%s: %v", f.target.Name, err))
	}
	for _, name := range names {
		if !slices.ContainsFunc(sources, func(s *source) bool { return s.container == name }) {
			added := f.sourceOf(f.target, pod, name)
			added.whole, sources = f.listed, append(sources, added)
			f.group.Go(func() { f.stream(ctx, added) })
		}
	}
	for _, s := range sources {
		s.client, s.status = f.target.Client, statusOf(pod, s.container)
	}
	f.pods[pod.UID] = sources
}

// forget lets a pod's streams run to their end, and opens them no more.
func (f *follower) forget(uid types.UID) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, s := range f.pods[uid] {
		s.gone = true
	}
	delete(f.pods, uid)
}

// stream reads one container's log, through its restarts, until its pod is gone.
func (f *follower) stream(ctx context.Context, s *source) {
	// finished is the run, by its restart count, whose log has been read to its end.
	finished := int32(-1)
	var failed error
	var told string
	for {
		f.mu.Lock()
		client, status, gone, trouble := s.client, s.status, s.gone, f.trouble
		f.mu.Unlock()
		if gone {
			return
		}
		problem := ""
		// A failure is told only after the pause, by when it may prove to be the cluster's.
		if failed != nil && (trouble == nil || apierrors.IsForbidden(failed)) {
			problem = fmt.Sprintf("%s: %v; trying again", s, failed)
		}
		failed = nil
		switch {
		case !hasLog(status, false) || status.State.Running == nil && status.RestartCount == finished:
		case !f.slots.TryAcquire(1):
			problem = fmt.Sprintf("%s waits, since %d logs are open; raise --max-log-requests", s, f.query.MaxStreams)
		default:
			told = f.tell(problem, told)
			failed = f.copy(ctx, client, s)
			f.slots.Release(1)
			if failed == nil && status.State.Running == nil {
				finished = status.RestartCount
			}
		}
		told = f.tell(problem, told)
		if parallel.Sleep(ctx, retryPause) != nil {
			return
		}
	}
}

// tell warns of a problem unless it is the one last told, which it returns.
func (f *follower) tell(problem, told string) string {
	if problem != "" && problem != told {
		f.listener.Warning(problem)
	}
	return cmp.Or(problem, told)
}

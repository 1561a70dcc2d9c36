package status

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

const (
	watchInterval = time.Second
	noAnswerYet   = "no answer yet"
)

// Watch calls show with the fleet's state until the context ends or show fails.
// Each cluster is read at its own pace, so a hung one holds up no other.
func (r Reader) Watch(ctx context.Context, show func(report.Fleet) error) error {
	targets := r.Targets
	ctx, cancel := context.WithCancelCause(ctx)
	readers := parallel.Group{OnPanic: cancel}
	defer readers.Wait()
	defer cancel(nil)

	var mu sync.Mutex
	latest := make([]report.Cluster, len(targets))
	slots := make(chan struct{}, r.Concurrency)
	unanswered, answered := len(targets), make(chan struct{})
	plan := r.adapted(ctx)
	readers.Go(func() {
		r.Targets, r.Unselected = slices.Clone(r.Targets), slices.Clone(r.Unselected)
		for parallel.Sleep(ctx, watchInterval) == nil {
			for _, group := range [][]live.Target{r.Targets, r.Unselected} {
				for i := range group {
					group[i].Client = group[i].Client.Revived()
				}
			}
			next := r.adapted(ctx)
			mu.Lock()
			plan = next
			mu.Unlock()
		}
	})
	for i, target := range targets {
		latest[i] = unread(target, noAnswerYet)
		readers.Go(func() {
			defer func() { target.Client.Disconnect() }()
			for first := true; ctx.Err() == nil; first = false {
				slots <- struct{}{}
				adapted := target
				mu.Lock()
				adapted.Objects = plan.Objects(target)
				mu.Unlock()
				result := Read(ctx, adapted)
				<-slots
				if ctx.Err() != nil {
					return
				}
				mu.Lock()
				if first {
					if unanswered--; unanswered == 0 {
						close(answered)
					}
				}
				latest[i] = result
				mu.Unlock()
				target.Client = target.Client.Revived()
				_ = parallel.Sleep(ctx, watchInterval)
			}
		})
	}
	select {
	case <-answered:
	case <-ctx.Done():
	case <-time.After(watchInterval):
	}
	for more := true; more; more = parallel.Sleep(ctx, watchInterval) == nil {
		mu.Lock()
		fleet := report.Fleet{Clusters: append([]report.Cluster(nil), latest...)}
		mu.Unlock()
		if err := show(fleet); err != nil {
			return err
		}
	}
	return nil
}

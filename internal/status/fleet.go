package status

import (
	"context"
	"sync"
	"time"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster"
	"github.com/kubectl-fed/kubectl-fed/internal/live"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// Fleet reads every cluster once.
func Fleet(ctx context.Context, targets []live.Target, concurrency int) report.Fleet {
	return each(targets, concurrency, func(target live.Target) report.Cluster { return Read(ctx, target) })
}

// WaitFleet waits for every cluster, until one deadline for all.
func WaitFleet(ctx context.Context, targets []live.Target, concurrency int, timeout time.Duration) report.Fleet {
	deadline := time.Now().Add(timeout)
	return each(targets, concurrency, func(target live.Target) report.Cluster {
		return waitHealthy(ctx, target, deadline)
	})
}

func each(targets []live.Target, concurrency int, read func(live.Target) report.Cluster) report.Fleet {
	fleet := report.Fleet{Clusters: make([]report.Cluster, len(targets))}
	cluster.Each(targets, concurrency, func(i int, target live.Target) {
		target.Progress("reading", 0, 0)
		fleet.Clusters[i] = read(target)
		target.Finish()
	})
	return fleet
}

const (
	watchInterval = time.Second
	noAnswerYet   = "no answer yet"
)

// Watch calls show with the fleet's state until the context ends or show fails.
// Each cluster is read at its own pace, so a hung one holds up no other.
func Watch(ctx context.Context, targets []live.Target, concurrency int, show func(report.Fleet) error) error {
	var readers sync.WaitGroup
	defer readers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	var mu sync.Mutex
	latest := make([]report.Cluster, len(targets))
	slots := make(chan struct{}, concurrency)
	unanswered, answered := len(targets), make(chan struct{})
	for i, target := range targets {
		latest[i] = unread(target, noAnswerYet)
		readers.Go(func() {
			defer func() { target.Client.Disconnect() }()
			for ctx.Err() == nil {
				slots <- struct{}{}
				result := Read(ctx, target)
				<-slots
				if ctx.Err() != nil {
					return
				}
				mu.Lock()
				if latest[i].Error == noAnswerYet {
					if unanswered--; unanswered == 0 {
						close(answered)
					}
				}
				latest[i] = result
				mu.Unlock()
				target.Client = target.Client.Revived()
				_ = cluster.Sleep(ctx, watchInterval)
			}
		})
	}
	select {
	case <-answered:
	case <-ctx.Done():
	case <-time.After(watchInterval):
	}
	for more := true; more; more = cluster.Sleep(ctx, watchInterval) == nil {
		mu.Lock()
		fleet := report.Fleet{Clusters: append([]report.Cluster(nil), latest...)}
		mu.Unlock()
		if err := show(fleet); err != nil {
			return err
		}
	}
	return nil
}

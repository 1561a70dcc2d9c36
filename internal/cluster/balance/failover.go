package balance

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/render/schedule"
)

// failsOver never holds when more than half of the fleet is unreachable, since
// the fault is then likely on our side.
func (b *Balancer) failsOver(name string, terms *schedule.Adaptive) bool {
	return b.Failover != nil && b.sites[name][0].seen.unreachable && !b.cutOff && b.Failover(name, terms)
}

// checkMajority reaches out to the rest of the fleet once a failover is in question.
func (b *Balancer) checkMajority(ctx context.Context) {
	var mu sync.Mutex
	var unreachable int
	inQuestion := false
	for _, sites := range b.sites {
		inQuestion = inQuestion || sites[0].seen.unreachable
	}
	if !inQuestion || b.Failover == nil {
		return
	}
	parallel.Each(slices.Collect(maps.Values(b.targets)), b.Concurrency, func(_ int, target live.Target) {
		if !b.Involves(target.Name) {
			_, _, _ = target.Client.Probe(ctx)
		}
		mu.Lock()
		defer mu.Unlock()
		if errors.Is(target.Client.Lost(), cluster.ErrUnreachable) {
			unreachable++
		}
	})
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.cutOff, b.warnings = 2*unreachable > len(b.targets), nil; b.cutOff {
		b.warnings = []string{
			fmt.Sprintf("no failover: %d of %d clusters are unreachable, so the fault is likely on this side", unreachable, len(b.targets)),
		}
	}
}

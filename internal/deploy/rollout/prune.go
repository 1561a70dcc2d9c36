package rollout

import (
	"context"
	"slices"
	"time"

	"github.com/kubectl-fed/kubectl-fed/internal/apply"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

// pruneTimeout is how long a prune waits for finalizers when --wait is not given.
const pruneTimeout = 10 * time.Second

func (r *run) prune(ctx context.Context) {
	pruning := where(r.members, func(m *member) bool { return r.Prune && m.started() && !m.closed && len(m.session.Stale()) > 0 })
	if len(pruning) == 0 {
		return
	}
	if r.Rollout != nil && (r.halted != "" || slices.ContainsFunc(r.members, func(m *member) bool { return !sound(m) })) {
		r.each(pruning, func(m *member) { m.session.Hold("nothing is pruned until the whole rollout has succeeded") })
		return
	}
	moves := r.findMoves(ctx, pruning)
	r.each(pruning, func(m *member) {
		removal := apply.Removal{Removal: moves.removal(m), Timeout: pruneTimeout}
		removal.Approved = r.Approved.removals(m.Name)
		removal.Confirm = func(ctx context.Context, leaving []manifest.ID) map[manifest.ID]string {
			return moves.confirm(ctx, m, leaving)
		}
		if r.Siblings != nil {
			removal.Needed = r.Siblings.Needed(m.Name)
		}
		if r.Wait {
			removal.Timeout, removal.Insist = r.Timeout, true
		}
		for id, order := range r.orders.On(m.Name) {
			if order.Drained && order.Needed {
				removal.Holds[id] = "it stays until its replicas are Ready elsewhere"
			}
		}
		if r.Wait && !m.session.Failed() && !m.health.Ready() {
			m.session.Hold("not pruned, because this cluster is not Ready")
		}
		defer m.turn()()
		m.session.Prune(ctx, removal)
		m.close(ctx)
	})
}

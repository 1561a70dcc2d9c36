package rollout

import (
	"context"
	"fmt"
	"slices"
)

func (m *member) suspended() bool { return m.started() && m.session.Suspension() != nil }

// StandsAside reports whether the cluster is suspended. If so it gives up the lock at once, for a rollback to take.
func (m *member) StandsAside(ctx context.Context) bool {
	if m.suspended() {
		m.close(ctx)
	}
	return m.suspended()
}

// takingPart returns the started clusters that are not suspended.
func (w *wave) takingPart(ctx context.Context) []waveCluster {
	return where(w.started, func(c waveCluster) bool { return !c.StandsAside(ctx) })
}

// provesNothing reports whether suspensions have left the wave without a cluster that passed.
func (w *wave) provesNothing(ctx context.Context) bool {
	left := w.takingPart(ctx)
	return len(left) < len(w.started) && !slices.ContainsFunc(left, sound)
}

// passOver ends a wave that proves nothing. It holds the later ones, which would go untested.
func (w *wave) passOver() (halted string) {
	w.announce("proves nothing, because its clusters are suspended")
	if w.last {
		return ""
	}
	return fmt.Sprintf("wave %s is suspended, so nothing has tested this change\nresume one of its clusters, or leave it out with --clusters", w.Name)
}

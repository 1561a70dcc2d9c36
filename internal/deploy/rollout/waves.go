package rollout

import (
	"context"
	"fmt"
	"slices"

	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// waves runs one wave after the other, until one fails or the user wants to stop.
func (r *run) waves(ctx context.Context) {
	waves := make([]*wave, len(r.Rollout.Waves))
	for rank := range waves {
		waves[rank] = r.newWave(rank)
	}
	for _, w := range waves {
		members := where(r.members, func(m *member) bool { return m.wave == w.Wave })
		switch {
		case len(members) == 0 || r.halted != "":
		case !r.real():
			r.each(members, func(m *member) { m.Apply(ctx); m.tellSiblings() })
		default:
			// What is Ready has changed while the earlier waves ran.
			if slices.ContainsFunc(r.members, (*member).started) {
				r.observeReplicas(ctx, false)
			}
			w.last = len(where(r.members, (*member).started))+len(members) == len(r.members)
			r.halted = w.run(ctx)
			r.failed.Store(r.halted != "")
			r.each(where(members, (*member).started), func(m *member) { m.closeIfDone(ctx) })
		}
		if w.Name == r.UntilWave && r.halted == "" && len(where(r.members, (*member).started)) < len(r.members) {
			r.halted = "the rollout stops after wave " + w.Name
		}
	}
}

// newWave gives a wave its chosen clusters, and both their place in the live view.
func (r *run) newWave(rank int) *wave {
	w := &wave{Wave: &r.Rollout.Waves[rank], rollsBack: r.Rollout.Rollback, concurrency: r.Concurrency, show: func(string) {}}
	w.rebalance = func(ctx context.Context) { r.rebalance(ctx, false) }
	w.announce = func(text string) {
		w.show(text)
		if r.OnEvent != nil {
			r.OnEvent(fmt.Sprintf("wave %s: %s", w.Name, text))
		}
	}
	for _, m := range where(r.members, func(m *member) bool { return w.Clusters.Has(m.Name) }) {
		m.wave, w.clusters = w.Wave, append(w.clusters, m)
		if onProgress := m.OnProgress; onProgress != nil && r.real() {
			m.OnProgress = func(p report.Progress) { p.Wave, p.Rank = w.Name, rank; onProgress(p) }
			w.show = func(activity string) { onProgress(report.Progress{Wave: w.Name, Rank: rank, Activity: activity}) }
		}
	}
	w.show("not started")
	return w
}

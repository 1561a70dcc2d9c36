package together

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/apps"
)

func (r *run) Admit(ctx context.Context, cluster string) (leave func(), _ error) {
	here := r.byName[cluster]
	for _, name := range r.after {
		other := r.runs[name].byContext[here.context]
		if other == nil {
			continue
		}
		here.Progress("waiting for the app "+name, 0, 0)
		// A diff shows all that it can.
		if !other.await(ctx, true) && !r.Options.Diff {
			return func() {}, cmp.Or(context.Cause(ctx), fmt.Errorf("held back, because the app %s is not %s here", name, r.verb))
		}
	}
	select {
	case r.turns <- struct{}{}:
		return func() { <-r.turns }, nil
	case <-ctx.Done():
		return func() {}, context.Cause(ctx)
	}
}

func (r *run) Covers(federation, cluster string) bool {
	other := r.runs[federation]
	return other != nil && other.byContext[r.byName[cluster].context] != nil
}

func (r *run) Finished(cluster string, succeeded bool) {
	if r.board != nil {
		r.board.Finished(r.Fleet.Name, cluster, succeeded)
	}
	s := r.byName[cluster]
	s.once.Do(func() {
		s.succeeded = succeeded
		close(s.done)
	})
}

// heirs returns the other apps' wishes for an object: those for the same cluster, if there are any. A
// wish for another cluster counts only if this app has none left, since it is otherwise a plain move.
func (r *run) heirs(cluster string, id manifest.ID) (wishes []apps.Wish, sameCluster bool) {
	all, context := r.wishes.For(id, r.namespaces), r.byName[cluster].context
	here := slices.DeleteFunc(slices.Clone(all), func(w apps.Wish) bool { return w.Cluster.Context != context || w.App == r.Fleet.Name })
	if len(here) > 0 || slices.ContainsFunc(all, func(w apps.Wish) bool { return w.App == r.Fleet.Name }) {
		return here, true
	}
	return all, false
}

func (r *run) Wanted(cluster string, id manifest.ID) bool {
	wishes, _ := r.heirs(cluster, id)
	return len(wishes) > 0
}

func (r *run) AwaitHeir(ctx context.Context, cluster string, id manifest.ID) (heir, hold string) {
	wishes, sameCluster := r.heirs(cluster, id)
	for _, wish := range wishes {
		if s := r.runs[wish.App].byName[wish.Cluster.Name]; s == nil || !s.await(ctx, false) {
			return "", fmt.Sprintf("it stays until the app %s has it on %s", wish.App, wish.Cluster.Name)
		}
	}
	if sameCluster {
		return wishes[0].App, ""
	}
	return "", ""
}

func (r *run) Needed(cluster string) (ids []manifest.ID) {
	context := r.byName[cluster].context
	for id, wishes := range r.wishes {
		if slices.ContainsFunc(wishes, func(w apps.Wish) bool { return w.Cluster.Context == context && w.App != r.Fleet.Name }) {
			ids = append(ids, id)
		}
	}
	return ids
}

// handedBy reports whether a field manager is that of another app of this run, which no longer wants an object on a cluster.
func (r *run) handedBy(cluster, manager string, id manifest.ID) bool {
	context := r.byName[cluster].context
	for name, other := range r.runs {
		s := other.byContext[context]
		if s == nil || !s.writesAs(manager) || s.guessed {
			continue
		}
		return !slices.ContainsFunc(r.wishes.For(id, r.namespaces), func(w apps.Wish) bool { return w.App == name && w.Cluster.Context == context })
	}
	return false
}

package rollout

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/outcome"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/waves"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// soakPoll is how often a soaking wave is looked at.
const soakPoll = time.Second

// waveCluster is what a wave needs of a cluster. Its String is the cluster's name.
type waveCluster interface {
	fmt.Stringer
	Progress(activity string, done, total int)
	Apply(ctx context.Context)
	Facts() outcome.Cluster
	// Problem says in words why it has failed.
	Problem() string
	// Close gives up its lock.
	Close(ctx context.Context)
	Look(ctx context.Context) (ready bool)
	Check(ctx context.Context, soakEnd time.Time) (passed bool)
	Unsoaked() bool
	Pass(ctx context.Context)
	RollBack(ctx context.Context) (complete bool)
}

// wave takes its chosen clusters through the apply, the soak and, if it fails, the rollback.
type wave struct {
	*fleet.Wave
	clusters  []waveCluster
	rollsBack bool
	// earlier has how the same rollout has gone on clusters that this run does not take.
	earlier     waves.Outcomes
	concurrency int
	// show sets the wave's line in the live view, and announce logs it too.
	show, announce func(text string)
	// rebalance moves replicas, once the wave is Ready.
	rebalance func(ctx context.Context)

	started []waveCluster
	// judged are the outcomes on which the wave has passed or failed.
	judged waves.Outcomes
}

func (w *wave) run(ctx context.Context) {
	w.announce("starting on " + names(w.clusters))
	w.show("in progress")
	w.apply(ctx)
	if !w.hasFailed() {
		w.rebalance(ctx)
		w.soak(ctx)
	}
	w.judged = w.outcomes()
	failed := where(w.started, hasFailed)
	switch verdict := waves.Judge(w.Wave, w.judged); {
	case ctx.Err() != nil:
		w.announce("interrupted")
		return
	case verdict == waves.Untested:
		w.announce("proves nothing, because its clusters are suspended")
		return
	case verdict == waves.Frozen:
		w.announce("frozen")
		return
	case verdict == waves.HeldBack:
		w.announce("held back by another app")
		return
	case verdict != waves.Passed:
		w.announce("failed on " + causes(failed))
		w.rollBack(ctx)
		return
	case len(failed) > 0:
		w.announce("passed, within maxFailures; it failed on " + causes(failed))
	default:
		w.announce("passed")
	}
	parallel.Each(w.healthy(ctx), w.concurrency, func(_ int, c waveCluster) { c.Pass(ctx) })
}

// outcomes returns where each of the wave's clusters stands.
func (w *wave) outcomes() waves.Outcomes {
	outcomes := waves.Outcomes{}
	for name, earlier := range w.earlier {
		if w.Clusters.Has(name) {
			outcomes[name] = earlier
		}
	}
	for _, c := range w.clusters {
		outcomes[c.String()] = c.Facts().Outcome()
	}
	return outcomes
}

func (w *wave) hasFailed() bool { return waves.Judge(w.Wave, w.outcomes()).IsFailure() }

// takingPart returns the started clusters that are not left alone. The others
// give up their locks at once, for a rollback to take.
func (w *wave) takingPart(ctx context.Context) (clusters []waveCluster) {
	for _, c := range w.started {
		if c.Facts().LeftAlone() {
			c.Close(ctx)
		} else {
			clusters = append(clusters, c)
		}
	}
	return clusters
}

// healthy returns those that take part, and have not failed.
func (w *wave) healthy(ctx context.Context) []waveCluster {
	return slices.DeleteFunc(w.takingPart(ctx), hasFailed)
}

// apply starts no more clusters once the wave has failed.
func (w *wave) apply(ctx context.Context) {
	for _, c := range w.clusters {
		c.Progress("waiting for its turn", 0, 0)
	}
	var mu sync.Mutex
	var lost atomic.Bool
	outcomes := w.outcomes()
	parallel.Each(w.clusters, min(w.MaxConcurrent, w.concurrency), func(_ int, c waveCluster) {
		if lost.Load() || ctx.Err() != nil {
			return
		}
		c.Apply(ctx)
		switch result := c.Facts().Outcome(); result {
		case outcome.Suspended:
			c.Progress("suspended", 0, 0)
		case outcome.Frozen:
			c.Progress("frozen", 0, 0)
		case outcome.HeldBack:
			c.Progress("held back", 0, 0)
		case outcome.Passed:
			c.Progress("Ready", 0, 0)
		default:
			mu.Lock()
			outcomes[c.String()] = result
			lost.Store(waves.Judge(w.Wave, outcomes).IsFailure())
			mu.Unlock()
			c.Progress("failed", 0, 0)
		}
	})
	w.started = where(w.clusters, func(c waveCluster) bool { return c.Facts().Started })
}

func hasFailed(c waveCluster) bool { return c.Facts().Failed }

// soak watches the wave until each cluster has been seen Ready at the end of the soak, or
// later. Without a soak that is one more look, since the first cluster was Ready long before the last.
// Checks run, like the soak, only while some cluster has a change that has yet to pass.
func (w *wave) soak(ctx context.Context) {
	end := time.Now()
	watched := w.healthy(ctx)
	unproven := !w.hasFailed() && slices.ContainsFunc(watched, waveCluster.Unsoaked)
	checking := unproven && len(w.Checks) > 0
	switch {
	case unproven && w.Soak > 0:
		w.announce(fmt.Sprintf("Ready; soaking for %s", w.Soak))
		end = end.Add(w.Soak)
	case checking:
		w.announce("Ready; running its checks")
	case len(w.started) == 1:
		return
	}
	for len(watched) > 0 && !w.hasFailed() {
		left := time.Until(end)
		if left > 0 {
			w.show(fmt.Sprintf("soaking, %s to go", left.Round(time.Second)))
		} else if checking {
			w.show("waiting for its checks")
		}
		watched = w.lookOnce(ctx, watched, end, checking)
		if len(watched) == 0 || w.hasFailed() {
			return
		}
		pause := soakPoll
		if left > 0 {
			pause = min(pause, time.Until(end))
		}
		if parallel.Sleep(ctx, pause) != nil {
			return
		}
	}
}

// lookOnce looks at some clusters, and returns those that have neither passed, failed nor been suspended.
func (w *wave) lookOnce(ctx context.Context, watched []waveCluster, end time.Time, checking bool) (rest []waveCluster) {
	over := !time.Now().Before(end)
	done := make([]bool, len(watched))
	parallel.Each(watched, w.concurrency, func(i int, c waveCluster) {
		if c.Facts().LeftAlone() {
			c.Close(ctx)
			done[i] = true
			return
		}
		// A check can take long, so the look comes after it.
		checked := !checking || c.Check(ctx, end)
		ready := !hasFailed(c) && c.Look(ctx)
		done[i] = hasFailed(c) || ready && checked && over
	})
	for i, c := range watched {
		if !done[i] {
			rest = append(rest, c)
		}
	}
	return rest
}

func (w *wave) rollBack(ctx context.Context) {
	if !w.rollsBack {
		return
	}
	undone := w.takingPart(ctx)
	if len(undone) == 0 {
		return
	}
	w.announce("rolling back " + names(undone))
	partly := make([]waveCluster, len(undone))
	parallel.Each(undone, w.concurrency, func(i int, c waveCluster) {
		if !c.RollBack(ctx) {
			partly[i] = c
		}
	})
	if partly = where(partly, func(c waveCluster) bool { return c != nil }); len(partly) > 0 {
		w.announce("not everything was rolled back on " + names(partly))
	} else {
		w.announce("rolled back")
	}
}

func names(clusters []waveCluster) string {
	var all []string
	for _, c := range clusters {
		all = append(all, c.String())
	}
	return spec.FirstFew(all, 6)
}

// causes names the failed clusters, and says what went wrong on the first.
func causes(failed []waveCluster) string {
	cause, _, _ := strings.Cut(failed[0].Problem(), "\n")
	return names(failed) + ": " + cause
}

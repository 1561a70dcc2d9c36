package rollout

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// soakPoll is how often a soaking wave is looked at.
const soakPoll = time.Second

// waveCluster is what a wave needs of a cluster. The methods are those of member.
type waveCluster interface {
	fmt.Stringer
	Progress(activity string, done, total int)
	Apply(ctx context.Context)
	Problem() string
	StandsAside(ctx context.Context) bool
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
	// last is set if no chosen cluster is in a later wave.
	last        bool
	concurrency int
	// show sets the wave's line in the live view, and announce logs it too.
	show, announce func(text string)
	// rebalance moves replicas, once the wave is Ready.
	rebalance func(ctx context.Context)

	started []waveCluster
}

// run returns why no later wave may start, or "".
func (w *wave) run(ctx context.Context) (halted string) {
	w.announce("starting on " + names(w.clusters))
	w.show("in progress")
	w.apply(ctx)
	if w.holds() {
		w.rebalance(ctx)
		w.soak(ctx)
	}
	switch failed := w.failed(); {
	case ctx.Err() != nil:
		w.announce("interrupted")
		return "the rollout was interrupted in wave " + w.Name
	case !w.holds():
		w.announce("failed on " + causes(failed))
		w.rollBack(ctx)
		return "wave " + w.Name + " failed"
	case w.provesNothing(ctx):
		return w.passOver()
	case len(failed) > 0:
		w.announce("passed, within maxFailures; it failed on " + causes(failed))
	default:
		w.announce("passed")
	}
	parallel.Each(where(w.takingPart(ctx), sound), w.concurrency, func(_ int, c waveCluster) { c.Pass(ctx) })
	return ""
}

// apply starts no more clusters once too many have failed.
func (w *wave) apply(ctx context.Context) {
	for _, c := range w.clusters {
		c.Progress("waiting for its turn", 0, 0)
	}
	var failures atomic.Int64
	w.started = make([]waveCluster, len(w.clusters))
	parallel.Each(w.clusters, min(w.MaxConcurrent, w.concurrency), func(i int, c waveCluster) {
		if failures.Load() > int64(w.MaxFailures) || ctx.Err() != nil {
			return
		}
		w.started[i] = c
		c.Apply(ctx)
		if c.StandsAside(ctx) && sound(c) {
			c.Progress("suspended", 0, 0)
		} else if sound(c) {
			c.Progress("Ready", 0, 0)
		} else {
			failures.Add(1)
			c.Progress("failed", 0, 0)
		}
	})
	w.started = where(w.started, func(c waveCluster) bool { return c != nil })
}

func sound(c waveCluster) bool { return c.Problem() == "" }

func (w *wave) failed() []waveCluster {
	return where(w.started, func(c waveCluster) bool { return !sound(c) })
}

func (w *wave) holds() bool { return len(w.failed()) <= w.MaxFailures }

// soak watches the wave until each cluster has been seen Ready at the end of the soak, or
// later. Without a soak that is one more look, since the first cluster was Ready long before the last.
// Checks run, like the soak, only while some cluster has a change that has yet to pass.
func (w *wave) soak(ctx context.Context) {
	end := time.Now()
	unproven := w.holds() && slices.ContainsFunc(where(w.takingPart(ctx), sound), waveCluster.Unsoaked)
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
	for watched := where(w.takingPart(ctx), sound); len(watched) > 0 && w.holds(); {
		left := time.Until(end)
		if left > 0 {
			w.show(fmt.Sprintf("soaking, %s to go", left.Round(time.Second)))
		} else if checking {
			w.show("waiting for its checks")
		}
		through := make([]bool, len(watched))
		parallel.Each(watched, w.concurrency, func(i int, c waveCluster) {
			if through[i] = c.StandsAside(ctx); through[i] {
				return
			}
			// A check can take long, so the look comes after it.
			passed := !checking || c.Check(ctx, end)
			through[i] = sound(c) && c.Look(ctx) && passed && left <= 0
		})
		var rest []waveCluster
		for i, c := range watched {
			if !through[i] && sound(c) {
				rest = append(rest, c)
			}
		}
		pause := soakPoll
		if left > 0 {
			pause = min(pause, time.Until(end))
		}
		if watched = rest; len(watched) > 0 && w.holds() && parallel.Sleep(ctx, pause) != nil {
			return
		}
	}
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

package rollout

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/kubectl-fed/kubectl-fed/internal/apply"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/outcome"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/waves"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// sequence takes the clusters of an apply or a restart through the waves. Package waves says which comes next.
type sequence struct {
	Options
	waves []*wave
}

// ending is how a sequence has ended. The zero value is that of one which got through.
type ending struct {
	waves.Step
	interrupted bool
}

func (e ending) halted() bool   { return e.interrupted || e.Blocked() }
func (e ending) stopped() bool  { return e.Action == waves.Stop }
func (e ending) complete() bool { return !e.halted() && !e.stopped() }

// reason says why the remaining clusters were not started, or is "".
func (e ending) reason() string {
	switch {
	case e.interrupted:
		return "the rollout was interrupted in wave " + e.Wave.Name
	case e.complete():
		return ""
	case e.stopped():
		return "the rollout stops after wave " + e.Wave.Name
	case e.Verdict == waves.Frozen:
		return fmt.Sprintf("wave %s is frozen, so nothing has tested this change", e.Wave.Name)
	case e.Verdict == waves.HeldBack:
		return fmt.Sprintf("wave %s is held back by another app, so nothing has tested this change", e.Wave.Name)
	case e.Verdict == waves.Untested:
		return fmt.Sprintf("wave %s is suspended, so nothing has tested this change\n"+
			"resume one of its clusters, or leave it out with --clusters", e.Wave.Name)
	}
	return "wave " + e.Wave.Name + " failed"
}

func newSequence(options Options) *sequence {
	s := &sequence{Options: options}
	for rank := range options.Rollout.Waves {
		w := &wave{
			Wave: &options.Rollout.Waves[rank], earlier: options.Earlier, concurrency: options.Concurrency,
			show: func(string) {}, rebalance: func(context.Context) {},
		}
		w.announce = func(text string) {
			w.show(text)
			if options.OnEvent != nil {
				options.OnEvent(fmt.Sprintf("wave %s: %s", w.Name, text))
			}
		}
		s.waves = append(s.waves, w)
	}
	return s
}

// add puts a cluster into its wave, which it returns, and gives both their place in the live view.
func (s *sequence) add(c waveCluster, target *live.Target) *fleet.Wave {
	rank := s.Rollout.Rank(target.Name)
	w := s.waves[rank]
	w.clusters = append(w.clusters, c)
	onProgress := target.OnProgress
	if onProgress == nil || s.DryRun != apply.ForReal {
		return w.Wave
	}
	target.OnProgress = func(p report.Progress) {
		p.Wave = w.Name
		p.Rank = rank
		onProgress(p)
	}
	w.show = func(activity string) { onProgress(report.Progress{Wave: w.Name, Rank: rank, Activity: activity}) }
	w.show("not started")
	return w.Wave
}

// run starts one wave after the other, for as long as each passes.
func (s *sequence) run(ctx context.Context, start func(*wave)) ending {
	outcomes := s.outcomes()
	for {
		step := waves.Next(s.Rollout, outcomes, s.UntilWave)
		if step.Action != waves.Start {
			return ending{Step: step}
		}
		w := s.waveOf(step)
		start(w)
		if ctx.Err() != nil {
			return ending{Step: step, interrupted: true}
		}
		maps.Copy(outcomes, w.judged)
	}
}

// preview is run for a dry run, in which no wave can prove anything, and so none holds another back.
func (s *sequence) preview(start func(*wave)) ending {
	return s.run(context.Background(), func(w *wave) {
		start(w)
		w.judged = waves.Outcomes{}
		for _, c := range w.clusters {
			w.judged[c.String()] = outcome.Passed
		}
	})
}

func (s *sequence) outcomes() waves.Outcomes {
	outcomes := waves.Outcomes{}
	for _, w := range s.waves {
		maps.Copy(outcomes, w.outcomes())
	}
	return outcomes
}

func (s *sequence) waveOf(step waves.Step) *wave {
	return s.waves[slices.IndexFunc(s.waves, func(w *wave) bool { return w.Wave == step.Wave })]
}

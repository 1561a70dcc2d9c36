// Package waves decides which clusters a rollout takes next. Every command that goes
// through waves asks here, so that a canary holds all of them back alike.
package waves

import (
	"maps"
	"slices"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/outcome"
)

// Outcomes has the clusters that take part in a rollout, by name.
type Outcomes map[string]outcome.Outcome

// Verdict is where one wave stands.
type Verdict int

// The verdicts.
const (
	// Open waves have clusters to start, and have not failed.
	Open Verdict = iota
	Passed
	// Untested waves have suspended clusters, and none that has passed.
	Untested
	// Frozen waves have frozen clusters, and none that has passed.
	Frozen
	// HeldBack waves have clusters that wait for another app, and none that has passed.
	HeldBack
	// Failed waves have more failures than they allow, and may pass on another try.
	Failed
	FailedForGood
)

// IsFailure reports whether more clusters have failed than the wave allows.
func (v Verdict) IsFailure() bool { return v == Failed || v == FailedForGood }

// ProvesNothing reports whether the wave has not failed, only because its clusters were left alone.
func (v Verdict) ProvesNothing() bool { return v == Untested || v == Frozen || v == HeldBack }

// Judge gives the verdict on a wave.
func Judge(wave *fleet.Wave, outcomes Outcomes) Verdict {
	count := map[outcome.Outcome]int{}
	for name := range wave.Clusters {
		if result, takesPart := outcomes[name]; takesPart {
			count[result]++
		}
	}
	// A wave that is sure to fail is not started, only to be rolled back again.
	failures := count[outcome.FailedForGood] + count[outcome.Failed] + count[outcome.Unreachable]
	switch {
	case count[outcome.FailedForGood] > wave.MaxFailures:
		return FailedForGood
	case failures > wave.MaxFailures:
		return Failed
	case count[outcome.Due]+count[outcome.Unreachable] > 0:
		return Open
	case count[outcome.Passed] > 0:
		return Passed
	case count[outcome.HeldBack] > 0:
		return HeldBack
	case count[outcome.Frozen] > 0:
		return Frozen
	case count[outcome.Suspended] > 0:
		return Untested
	}
	return Passed
}

// Action is what a rollout does next.
type Action int

// The actions.
const (
	// Done means that no cluster is left to start.
	Done Action = iota
	Start
	// Stop means that the user asked for no further wave.
	Stop
	// Wait means that a wave has not passed, and may yet. A command that runs once ends here.
	Wait
	// Halt means that a wave cannot pass with these files.
	Halt
)

// Step is an action, and what it is about.
type Step struct {
	Action Action
	// Wave is the one to start, or the one at which the rollout ends. It is nil without a rollout.
	Wave    *fleet.Wave
	Verdict Verdict
	// Clusters are those to start, sorted.
	Clusters []string
}

// Blocked reports whether a wave keeps the rollout from going on.
func (s Step) Blocked() bool { return s.Action == Wait || s.Action == Halt }

// Next returns the next step. Without a rollout all clusters start at once. Last, unless it is "", names the last wave to start.
func Next(rollout *fleet.Rollout, outcomes Outcomes, last string) Step {
	unstarted := slices.DeleteFunc(slices.Sorted(maps.Keys(outcomes)), func(name string) bool {
		return outcomes[name] != outcome.Due && outcomes[name] != outcome.Unreachable
	})
	if rollout == nil {
		if len(unstarted) == 0 {
			return Step{Action: Done}
		}
		return Step{Action: Start, Clusters: unstarted}
	}
	for i := range rollout.Waves {
		wave := &rollout.Waves[i]
		step := Step{Wave: wave, Verdict: Judge(wave, outcomes)}
		switch {
		case step.Verdict == Open:
			step.Action = Start
			step.Clusters = slices.DeleteFunc(unstarted, func(name string) bool { return !wave.Clusters.Has(name) })
		case step.Verdict == FailedForGood:
			step.Action = Halt
		case step.Verdict == Failed, step.Verdict.ProvesNothing() && len(unstarted) > 0:
			step.Action = Wait
		case wave.Name == last && len(unstarted) > 0:
			step.Action = Stop
		default:
			continue
		}
		return step
	}
	return Step{Action: Done}
}

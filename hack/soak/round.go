package main

import (
	"context"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// round plays one script in a world.
type round struct {
	*world
	script
	story
	seed uint64

	// turn is held for each write to an object, by the plugin or the colleague,
	// with the reads around it. So the model knows exactly what a write met.
	turn  sync.Mutex
	model *model

	runs     int
	lastRuns []*process
	// seen is the live objects, if they were read after the last step.
	seen snapshot
}

func newRound(w *world, seed uint64) *round {
	return &round{world: w, script: newScript(seed, w.namespace), story: story{started: time.Now()}, seed: seed, model: newModel()}
}

// play stops at the first step with a violation, as all that follows would be in doubt.
func (r *round) play(ctx context.Context) error {
	for _, s := range r.steps {
		if len(r.violations) > 0 || r.soak.over() {
			break
		}
		if _, err := r.playStep(ctx, s); err != nil {
			return err
		}
	}
	if err := r.converge(ctx); err != nil {
		return err
	}
	changed, err := r.changedWitnesses(ctx)
	if err != nil {
		return err
	}
	r.accuse(changed...)
	r.soak.tally.add(countRounds, fmt.Sprintf("on %d clusters", len(r.clusters)))
	r.conclude(r.soak.tally, r.seed, "-kind "+kindCommands, r.lastRuns)
	return r.empty(ctx, r.script)
}

// converge checks that one clean apply mends everything, and that the next has nothing to do.
func (r *round) converge(ctx context.Context) error {
	clean := step{command: command{verb: verbApply, files: r.last, prune: true, force: true}, mustSucceed: true}
	for _, mayWrite := range []bool{true, false} {
		if len(r.violations) > 0 {
			return nil
		}
		ended, err := r.playStep(ctx, clean)
		if err != nil {
			return err
		}
		if writes := ended.writes.Load(); writes > 0 && !mayWrite {
			r.accuse(violation{ruleIdle, fmt.Sprintf("the second clean apply sent %d writes", writes)})
		}
	}
	return nil
}

func (r *round) playStep(ctx context.Context, s step) (*run, error) {
	before, err := r.settle(ctx)
	if err != nil {
		return nil, err
	}
	r.seen = nil
	r.model.beginStep(s.command, before)
	first := r.newRun(s.command)
	r.lastRuns = []*process{&first.process}
	faults := newFaults(first, s)
	first.execute(ctx, faults)
	faults.rivalRunning.Wait()
	if r.err != nil {
		return nil, r.err
	}
	if faults.interrupted {
		if err := r.unlock(ctx, r.clusters); err != nil {
			return nil, err
		}
	}
	if first.exit != 0 && s.mustSucceed {
		r.accuse(violation{ruleConverge, "a clean " + s.command.verb + " failed"})
	}
	if first.exit == 0 && !faults.disturbed && s.command.verb != verbSavePlan {
		if r.seen, err = r.snapshot(ctx, r.objects, r.clusters); err != nil {
			return nil, err
		}
		r.model.noteSuccess(first.command, r.seen)
		r.accuse(outcome{first.command, r.clusters, before, r.seen, first.stdout.Bytes()}.judge()...)
	}
	return first, nil
}

// settle returns the live objects once none is terminating.
func (r *round) settle(ctx context.Context) (live snapshot, err error) {
	if r.seen != nil && r.seen.settled() {
		return r.seen, nil
	}
	err = wait.PollUntilContextTimeout(ctx, time.Second, 3*time.Minute, true, func(ctx context.Context) (bool, error) {
		live, err = r.snapshot(ctx, r.objects, r.clusters)
		return live.settled(), err
	})
	if err != nil {
		return nil, fmt.Errorf("waiting for deletions to end: %w", err)
	}
	return live, nil
}

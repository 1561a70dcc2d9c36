package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster/archive"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/deploy/rollout"
	"github.com/kubectl-fed/kubectl-fed/internal/inspect/history"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/revisions"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// lookAgain is the longest pause while a deletion or a move is under way.
const lookAgain = 2 * time.Second

// try is one try at a release.
type try struct {
	*app
	revision *Revision
	attempt  *attempt
	keepers  map[string]*keeper
	// skipped are the clusters on which it has failed for good, and unread those that did not answer.
	skipped, unread sets.Set[string]
	// owed are still to get it. On lingering ones, objects are still to go.
	owed, lingering sets.Set[string]
	changed, moving bool
}

// release takes the clusters to the files, as far as they can go now.
func (a *app) release(ctx context.Context) next {
	a.mu.Lock()
	t := &try{app: a, revision: a.revision, attempt: a.attempt, keepers: a.keepers, skipped: a.attempt.gaveUp.Clone()}
	t.unread, t.owed, t.lingering = sets.New[string](), sets.New[string](), sets.New[string]()
	stale := t.revision.sawClusters() && t.revision.loaded.Before(a.outdated)
	a.releasing, t.attempt.run = true, time.Now().UTC().Truncate(time.Millisecond)
	a.mu.Unlock()

	reached := waiting
	if !stale || t.reload() {
		reached = t.run(ctx)
	}

	a.mu.Lock()
	a.releasing, a.outdated, t.attempt.state = false, time.Now(), reached
	t.attempt.gaveUp = t.skipped
	switch {
	case reached == held:
		a.inForce = nil
	case reached == applied || t.revision.Options.Rollout == nil:
		a.inForce = t.revision
	}
	superseded := a.attempt != t.attempt
	a.mu.Unlock()
	if ctx.Err() != nil || superseded && reached == waiting {
		return next{}
	}
	t.announce(reached)
	a.repairAll()
	if t.moving {
		return next{backOff: true, after: 5 * lookAgain}
	}
	return next{backOff: len(t.owed) > 0 || reached == waiting}
}

// reload renders the same files again, now that the clusters have changed.
func (t *try) reload() bool {
	began := time.Now()
	fresh, err := t.revision.Reload()
	if err == nil && !t.files.stillAt(t.revision.edition) {
		err = errors.New("the files are changing")
	}
	if err != nil {
		t.log.Warn("the files cannot be rendered again yet", "error", err)
		return false
	}
	old := t.revision.Options
	fresh.Options.Siblings, fresh.Options.HandedBy, fresh.Options.Wait = old.Siblings, old.HandedBy, old.Wait
	fresh.loaded, fresh.edition = began, t.revision.edition
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.app.revision == t.revision {
		t.app.revision = fresh
	}
	t.revision = fresh
	return true
}

// targets returns some of the revision's clusters, with clients of their own, and the others.
func (t *try) targets(chosen func(name string) bool) (targets, others []live.Target) {
	for _, target := range t.revision.Targets {
		target.Client = t.sight.client(target)
		if err := t.revision.Unread[target.Name]; err != nil {
			target.Client.Fail(err)
		}
		if chosen(target.Name) {
			targets = append(targets, target)
		} else {
			others = append(others, target)
		}
	}
	return targets, others
}

func (t *try) run(ctx context.Context) state {
	if t.judgePast(ctx) {
		return held
	}
	all := func(name string) bool { return !t.skipped.Has(name) }
	if t.revision.Options.Rollout == nil {
		t.apply(ctx, all)
	} else if halted := t.waves(ctx); halted != "" {
		return halted
	} else if len(t.lingering) > 0 {
		// What an earlier wave had to keep may have arrived in a later one.
		lingering := t.lingering
		t.lingering, t.moving = sets.New[string](), false
		t.apply(ctx, lingering.Has)
	}
	switch {
	case len(t.skipped) > 0:
		return failed
	case len(t.owed) > 0 || t.moving:
		return waiting
	}
	return applied
}

// waves runs each wave by itself, so that one which has passed is pruned and unlocked while the next soaks.
func (t *try) waves(ctx context.Context) (halted state) {
	for _, wave := range t.revision.Options.Rollout.Waves {
		spent := func() bool { return len(wave.Clusters.Intersection(t.skipped)) > wave.MaxFailures }
		missing := wave.Clusters.Intersection(t.unread.Union(t.skipped))
		t.mu.Lock()
		superseded := t.app.attempt != t.attempt
		t.mu.Unlock()
		switch {
		case spent():
			return failed
		case superseded:
			return waiting
		case len(missing) > wave.MaxFailures:
			// The wave could only fail, and be rolled back again.
			t.owed = t.owed.Union(missing)
			return waiting
		}
		if passed := t.apply(ctx, func(name string) bool { return wave.Clusters.Has(name) && !t.skipped.Has(name) }); spent() {
			return failed
		} else if !passed {
			return waiting
		}
	}
	return ""
}

// apply runs the revision on some clusters, and reports whether later waves may start.
func (t *try) apply(ctx context.Context, chosen func(name string) bool) (passed bool) {
	targets, others := t.targets(chosen)
	if len(targets) == 0 {
		return true
	}
	options := t.runOptions(t.revision, t.keepers)
	options.Unselected, options.Run.Time = append(options.Unselected, others...), t.attempt.run
	options.OnEvent = func(line string) { t.log.Info(line, "revision", t.revision.id()) }
	byName := map[string]live.Target{}
	for _, target := range targets {
		byName[target.Name] = target
	}
	options.OnResult = func(result report.Cluster) { t.keepers[result.Name].given(ctx, byName[result.Name], result) }
	result := rollout.Run(ctx, targets, options)
	for i, c := range result.Clusters {
		t.changed = t.changed || slices.ContainsFunc(c.Objects, func(o report.Object) bool { return o.Action.Changes() })
		switch {
		case c.Suspension != nil:
			if t.keepers[c.Name].noteSuspended(); result.Halted != "" {
				t.owed.Insert(c.Name)
			}
		case c.Final:
			t.skipped.Insert(c.Name)
		case c.Any(hasFailed):
			t.owed.Insert(c.Name)
			t.sight.check(targets[i])
		case c.Any(func(o report.Object) bool { return o.Action == report.Stale }) && (options.Prune || options.Siblings != nil):
			t.lingering.Insert(c.Name)
			t.moving = t.moving || c.Any(func(o report.Object) bool { return o.Pending })
		}
	}
	return result.Halted == ""
}

// hasFailed counts an object that was waited for in vain, too.
func hasFailed(o report.Object) bool {
	return o.Action == report.Failed || o.Action == report.RolledBack || o.State != "" && o.State != report.StateReady && !o.Leaving()
}

// judgePast reads what the histories say of this release. It notes where that has failed, and reports whether it was rolled back.
func (t *try) judgePast(ctx context.Context) (rolledBack bool) {
	targets, _ := t.targets(func(string) bool { return true })
	for i, c := range history.Read(ctx, targets, t.revision.Options.Concurrency, t.revision.Options.Adopt) {
		target := targets[i]
		if c.Err != nil {
			t.unread.Insert(target.Name)
			t.sight.check(target)
			if t.revision.Options.Rollout != nil {
				t.keepers[target.Name].report(report.Cluster{Error: c.Err.Error()}, "applied", target.Revision, ctx.Err() != nil)
			}
			continue
		}
		t.mu.Lock()
		if _, known := t.attempt.since[target.Name]; !known {
			t.attempt.since[target.Name] = c.Record.History.Newest().Number
		}
		release := revisions.Release{ID: target.Revision, Files: target.Files, Vars: target.Vars.Values, Since: t.attempt.since[target.Name], HasPast: t.attempt.first}
		t.mu.Unlock()
		switch release.Judge(c.Record.History, func(r record.Revision) bool {
			stored, err := archive.Archive{Client: target.Client, Federation: target.Federation}.Read(ctx, r)
			target.Client.Disconnect()
			return err != nil || revisions.SameSecrets(stored.Clusters[0], wanted(target))
		}) {
		case revisions.Undone:
			rolledBack = true
		case revisions.Spent:
			t.skipped.Insert(target.Name)
		}
	}
	return rolledBack
}

func (t *try) announce(reached state) {
	id := t.revision.id()
	news := fmt.Sprintf("%p %s %s", t.attempt, id, reached)
	if news == t.announced && !t.changed && reached != waiting {
		return
	}
	t.announced = news
	t.Metrics.released(t.name, id, reached)
	switch log := t.log.With("revision", id); {
	case reached == held:
		log.Warn("the revision was rolled back, and is not applied again until the files change")
	case reached == failed:
		log.Error("the revision failed, and is not tried again until the files change")
	case reached == applied:
		log.Info("the revision is applied")
	case len(t.owed) == 0 && t.moving:
		log.Info("the revision is waiting for objects to go", "clusters", sets.List(t.lingering))
	default:
		log.Warn("the revision is waiting for clusters", "clusters", sets.List(t.owed))
	}
}
